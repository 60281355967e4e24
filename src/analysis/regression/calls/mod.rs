//! The calls to peers that only the later side makes.

// A call that only samples saw may have been missed on the other side. So it fails a check only if two of three or more
// starts waited for it, each for longer than for a processor, and if in every start the kernel counted more new
// connections than in the other side's quietest. A call from a library's own thread that the start did not wait for
// fails nothing, since a timer may set it off only in a slow start. Nor does one that replaces a call that is gone:
// whoever first needs a shared connection opens it.

pub mod callers;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::explanation::ENOUGH_RUNS;
use crate::model::{Caller, Summary};
use crate::text::phrases::some_of;
use callers::ARROW;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct NewCall {
    /// The program's own functions that led to it, else libraries, else a step or a command.
    pub caller: String,
    /// Where they are known, as are the next.
    pub peers: Vec<String>,
    /// Each line from which that caller calls, such as `flags.py:4`.
    pub lines: Vec<String>,
    /// Why it may not be new. Only one without a doubt fails a check.
    pub doubt: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct CallChanges {
    /// Those without a doubt first.
    pub new: Vec<NewCall>,
    /// Only samples told of them.
    pub can_be_missed: bool,
    /// More starts may show that a call is new.
    pub is_in_doubt: bool,
}

/// Which side cannot know of its calls as the other does, and why. The earlier is 0.
#[derive(Clone, Debug)]
pub struct Unheard {
    side: usize,
    lost_trace: Option<String>,
}

impl Unheard {
    /// Of one side, by itself.
    pub fn of(side: usize, summary: &Summary) -> Option<Self> {
        let lost_trace = summary.lost_trace.clone();
        (summary.peers.calls.is_none() || lost_trace.is_some()).then_some(Self { side, lost_trace })
    }

    /// With the cure. `names` are those of the sides.
    pub fn message(&self, names: [&str; 2]) -> String {
        let cure = match (&self.lost_trace, self.side) {
            (Some(why), _) => why,
            (None, 0) => {
                "Write it anew with `coldstart baseline`, from a start that has the probe in it."
            }
            (None, _) => {
                "Have coldstart launch the program, with its probe in it. A program without a probe \
                 needs Linux."
            }
        };
        format!("{} has no record of its calls to peers\n{cure}", names[self.side])
    }
}

impl NewCall {
    pub fn message(&self) -> String {
        let peers =
            if self.peers.is_empty() { "a peer".into() } else { some_of(&self.peers, ", ") };
        let at = if self.lines.is_empty() { "" } else { ", at " };
        format!("{} calls {peers}{at}{}", self.caller, some_of(&self.lines, ", "))
    }
}

impl CallChanges {
    pub fn between(before: &Summary, after: &Summary) -> Result<Self, Unheard> {
        if let Some(unheard) = Unheard::of(0, before).or_else(|| Unheard::of(1, after)) {
            return Err(unheard);
        }
        let (runs, before, after) = (after.runs, &before.peers, &after.peers);
        if before.hears_calls != after.hears_calls {
            return Err(Unheard { side: usize::from(before.hears_calls), lost_trace: None });
        }
        let none = BTreeMap::new();
        let [was, is] = [before, after].map(|side| side.calls.as_ref().unwrap_or(&none));
        // Samples see the same call in one start and miss it in the next. The kernel's count misses none.
        let opens_more = (before.connections_opened.zip(after.connections_opened))
            .is_some_and(|(before, after)| after > before);

        let count_in = |side: &BTreeMap<String, Caller>, name: &String| {
            side.get(name).map_or(0, |it| it.calls)
        };
        let gone =
            was.iter().map(|(name, it)| (name, it, it.calls.saturating_sub(count_in(is, name))));
        let mut gone = Vec::from_iter(gone.filter(|(.., count)| *count > 0));
        let mut new = Vec::new();
        for (name, caller) in is {
            let (mut known, mut moved_from) = (count_in(was, name), None);
            let made = caller.calls.saturating_sub(caller.late);
            if made <= known {
                continue;
            }
            for (old_name, old, count) in &mut gone {
                let taken = (*count).min(made - known);
                if taken > 0 && may_be_one([(old_name, old), (name, caller)]) {
                    (*count, known, moved_from) = (*count - taken, known + taken, Some(*old_name));
                }
            }
            let is_steady = caller.calls.saturating_sub(caller.unsteady) > known;
            let doubt = match moved_from.filter(|_| made == known) {
                Some(old_name) => Some(format!("it may only have moved from {old_name}")),
                None if caller.sampled && !(is_steady && opens_more && runs >= ENOUGH_RUNS) => {
                    Some("the other side's samples may have missed it".to_owned())
                }
                None if !is_steady => Some("it is made in the background".to_owned()),
                None => None,
            };
            let [peers, lines] =
                [&caller.peers, &caller.lines].map(|it| it.iter().cloned().collect());
            new.push(NewCall { caller: name.clone(), peers, lines, doubt });
        }
        new.sort_by_key(|it| it.doubt.is_some());
        let is_open = new.iter().all(|it| it.doubt.is_some());
        let is_in_doubt = is_open && opens_more && runs < ENOUGH_RUNS;
        Ok(Self { new, can_be_missed: !after.hears_calls, is_in_doubt })
    }

    /// Whether the gate passes, and why.
    pub fn judge(&self) -> (bool, String) {
        let (sure, doubtful): (Vec<_>, Vec<_>) = self.new.iter().partition(|it| it.doubt.is_none());
        if !sure.is_empty() {
            let messages = sure.iter().map(|it| it.message()).collect_vec();
            return (false, format!("a new call: {}", some_of(&messages, "; ")));
        }
        let found = if doubtful.is_empty() { "no new call" } else { "no call is surely new" };
        let limit =
            if self.can_be_missed { "; by samples alone, so calls can be missed" } else { "" };
        (true, format!("{found}{limit}"))
    }
}

/// Whether a call that is gone and one that has come may be the same. A shared connection is opened by whoever
/// needs it first.
fn may_be_one([(old_name, old), (new_name, new)]: [(&String, &Caller); 2]) -> bool {
    old_name.rsplit(ARROW).next() == new_name.rsplit(ARROW).next()
        || !old.peers.is_disjoint(&new.peers)
        || (old.through.is_some() && old.through == new.through)
        || (old.sampled && new.sampled)
}
