//! Turns steps as a source gives them (any order, any ids, any clock) into [`Steps`].

use foldhash::HashMap;

use super::steps::{NO_PARENT, TagText};
use super::texts::{Text, Texts};
use super::{Nanos, Step, StepKind, Steps, Thread, secrets};

pub const MAX_STEPS: usize = 5_000_000;

#[derive(Debug, thiserror::Error)]
#[error("it has more than five million steps, which is the limit")]
pub struct TooManySteps;

/// A step as its source tells it, on the source's clock.
#[derive(Clone, Copy, Debug)]
pub struct Draft {
    /// Of two steps that begin at one instant, the lower id began first.
    pub id: i64,
    pub parent: Option<i64>,
    pub thread: usize,
    pub start: Nanos,
    pub end: Option<Nanos>,
}

/// A [`Draft`] without the padding, since there can be millions.
#[derive(Clone, Copy)]
struct Pending {
    id: i64,
    parent: i64,
    start: Nanos,
    end: Nanos,
    name: Text,
    thread: u32,
    /// Its place in the order of adding, which its tags refer to.
    handle: u32,
    first_tag: u32,
    tag_count: u32,
}

pub type Classify = for<'a> fn(&'a Steps, &Step) -> Option<(StepKind, &'a str)>;

const ROOT: i64 = i64::MIN;
const NEVER: Nanos = Nanos::MAX;

#[derive(Default)]
pub struct StepsBuilder {
    pending: Vec<Pending>,
    tags: Vec<TagText>,
    texts: Texts,
    /// For each key of a tag: its masked form, and whether it is plain.
    keys: HashMap<String, (Text, bool)>,
}

/// The steps, and what had to be mended to make them.
pub struct Built {
    pub steps: Steps,
    /// Steps whose parent the source does not have. They are kept, as roots.
    pub orphans: usize,
    /// Steps that began after the run ended. They are left out.
    pub late: usize,
}

impl StepsBuilder {
    pub fn len(&self) -> usize {
        self.pending.len()
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    /// Returns a handle for [`Self::tag`] and [`Self::end`].
    pub fn add(&mut self, name: &str, draft: Draft) -> Result<usize, TooManySteps> {
        let handle = self.pending.len();
        if handle == MAX_STEPS {
            return Err(TooManySteps);
        }
        // Most steps have the name of the one before.
        let same = self.pending.last().map(|it| it.name).filter(|it| self.texts.get(*it) == name);
        self.pending.push(Pending {
            id: draft.id,
            parent: draft.parent.unwrap_or(ROOT),
            start: draft.start,
            end: draft.end.unwrap_or(NEVER),
            name: same.unwrap_or_else(|| self.texts.share(&secrets::mask(name))),
            thread: draft.thread as u32,
            handle: handle as u32,
            first_tag: 0,
            tag_count: 0,
        });
        Ok(handle)
    }

    pub fn tag(&mut self, handle: usize, key: &str, value: &str) {
        // A few keys come a million times, and most are neither secret nor a message's.
        let (shared, is_plain) = self.keys.get(key).copied().unwrap_or_else(|| {
            let known = (self.texts.share(&secrets::mask(key)), secrets::is_plain_key(key));
            *self.keys.entry(key.to_owned()).or_insert(known)
        });
        let value = if is_plain { secrets::mask(value) } else { secrets::mask_tag(key, value) };
        self.tags.push(TagText { step: handle as u32, key: shared, value: self.texts.add(&value) });
    }

    pub fn end(&mut self, handle: usize, at: Nanos) {
        self.pending[handle].end = at;
    }

    /// For a source that turns out to write "no parent" as an id.
    pub fn treat_as_no_parent(&mut self, id: i64) {
        for step in self.pending.iter_mut().filter(|step| step.parent == id) {
            step.parent = ROOT;
        }
    }

    /// Clips the steps to the run, which lasts from `zero` to `end` on the source's clock. The
    /// steps of a thread that is `None` belong to some other run.
    pub fn build(
        mut self,
        zero: Nanos,
        end: Nanos,
        threads: Vec<Option<Thread>>,
        classify: Classify,
    ) -> Built {
        self.attach_tags();
        let mut kept = 0..;
        let lanes: Vec<Option<u32>> =
            threads.iter().map(|thread| thread.as_ref().and_then(|_| kept.next())).collect();
        let lane = |step: &Pending| lanes.get(step.thread as usize).copied().flatten();
        self.pending.retain(|step| lane(step).is_some());
        let of_this_run = self.pending.len();
        self.pending.retain(|step| step.start <= end);
        let late = of_this_run - self.pending.len();
        self.pending.sort_unstable_by_key(|step| (step.start, step.id, step.handle));

        let total = (end - zero).max(Nanos::ZERO);
        let clip = |at: Nanos| (at - zero).clamp(Nanos::ZERO, total);
        let small = vec![NO_PARENT; self.pending.len() * 2];
        let mut indexes = Indexes { small, other: HashMap::default() };
        let mut orphans = 0;
        let steps = self.pending.into_iter().zip(0..).map(|(step, index)| {
            // Only earlier steps are known yet, so no chain of parents can close into a ring, and
            // a repeated id means its latest use.
            let parent = indexes.get(step.parent);
            orphans += usize::from(parent == NO_PARENT && step.parent != ROOT);
            indexes.set(step.id, index);
            Step {
                start: clip(step.start),
                end: clip(step.end.max(step.start)),
                open: step.end > end,
                kind: StepKind::Span,
                thread: lane(&step).unwrap_or_default(),
                parent,
                name: step.name,
                label: step.name,
                first_tag: step.first_tag,
                tag_count: step.tag_count,
            }
        });
        let mut steps = Steps {
            steps: steps.collect(),
            tags: self.tags,
            threads: threads.into_iter().flatten().collect(),
            texts: self.texts,
        };
        for index in 0..steps.len() {
            if let Some((kind, label)) = classify(&steps, &steps[index]) {
                (steps.steps[index].label, steps.steps[index].kind) =
                    (steps.texts.place_of(label), kind);
            }
        }
        Built { steps, orphans, late }
    }

    fn attach_tags(&mut self) {
        if !self.tags.is_sorted_by_key(|tag| tag.step) {
            self.tags.sort_by_key(|tag| tag.step);
        }
        for (index, tag) in self.tags.iter().enumerate().rev() {
            let step = &mut self.pending[tag.step as usize];
            step.first_tag = index as u32;
            step.tag_count += 1;
        }
    }
}

/// From a source's id to an index. Real ids count up from zero, and a table of those is much faster
/// than a map.
struct Indexes {
    small: Vec<u32>,
    other: HashMap<i64, u32>,
}

impl Indexes {
    fn get(&self, id: i64) -> u32 {
        let small = usize::try_from(id).ok().and_then(|id| self.small.get(id));
        *small.or_else(|| self.other.get(&id)).unwrap_or(&NO_PARENT)
    }

    fn set(&mut self, id: i64, index: u32) {
        match usize::try_from(id).map(|id| self.small.get_mut(id)) {
            Ok(Some(slot)) => *slot = index,
            _ if id == ROOT => {}
            _ => drop(self.other.insert(id, index)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    /// Each is an id, a parent, a start and an end, in a run from 10 to 100.
    fn build(drafts: &[(i64, Option<i64>, i64, i64)]) -> Built {
        let mut builder = StepsBuilder::default();
        for &(id, parent, start, end) in drafts {
            let draft = Draft { id, parent, thread: 0, start: ms(start), end: Some(ms(end)) };
            builder.add("step", draft).unwrap();
        }
        builder.build(ms(10), ms(100), vec![Some(Thread::only())], |_, _| None)
    }

    #[test]
    fn steps_are_sorted_and_clipped_to_the_run() {
        let built = build(&[(2, Some(1), 50, 150), (1, None, 0, 60), (3, None, 101, 102)]);
        let steps: Vec<_> =
            built.steps.iter().map(|it| (it.start, it.end, it.open, it.parent())).collect();
        assert_eq!(steps, [(ms(0), ms(50), false, None), (ms(40), ms(90), true, Some(0))]);
        assert_eq!(built.late, 1);
    }

    #[test]
    fn a_ring_of_parents_becomes_a_tree() {
        let built = build(&[(1, Some(2), 20, 90), (2, Some(1), 30, 80)]);
        let parents = (built.steps[0].parent(), built.steps[1].parent());
        assert_eq!((parents, built.orphans), ((None, Some(0)), 1));
    }
}
