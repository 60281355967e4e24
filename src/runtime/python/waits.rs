//! Follows a wait of the start-up thread to the task or the thread that it was for.
//!
//! A join, a future and an `await` of a task say whom they wait for. An event, a lock and a queue do not, so
//! there it is one that ended with the wait, or then came to wait at a new place. An idle one does neither.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

use foldhash::HashMap;

use crate::model::Nanos;
use crate::runtime::trace::{
    Awaits, Glimpse, Home, MAIN, Place, Sources, Stand, State, Strand, Trace,
};

/// No chain of waits is followed further.
const LONGEST_CHAIN: usize = 32;
/// One that ends a wait may be seen to have gone on this long before the one that waited is.
const WAKING: Nanos = Nanos::from_millis(50);

/// An idle event loop's stack gets the coroutines that it waits for. A thread that is waited for becomes the
/// sample's holder, and is seen beside it.
pub fn follow(trace: &mut Trace, sources: &mut dyn Sources) {
    let strands = std::mem::take(&mut trace.strands);
    let mut follower = Follower::of(&strands, sources);
    let mut hung_in = None;
    for sample in trace.samples.iter_mut().filter(|it| it.state == State::Blocked) {
        let chain = follower.chain(sample.at);
        // The last look may be older than this wait.
        if chain.first().is_none_or(|main| main.stack != sample.stack) {
            continue;
        }
        let threads = Vec::from_iter(chain.chunk_by(|_, next| next.thread.is_none()));
        let is_as_printed =
            trace.exception.is_empty() && sample.stack.first() == trace.stack.first();
        sample.stack = with_tasks(threads[0]);
        hung_in = (is_as_printed && threads[0].len() > 1).then(|| sample.stack.clone());
        if let [_, .., last] = threads[..] {
            let (thread, stack) = (last[0].thread.clone().unwrap_or_default(), with_tasks(last));
            sample.holder = Some(thread.clone());
            trace.beside.push(Glimpse { at: sample.at, thread, state: last[0].state, stack });
        }
    }
    if let Some(stack) = hung_in {
        trace.stack = stack;
    }
}

/// Of a thread, and the tasks that its loop waits for. They take the place of its polling.
fn with_tasks(chain: &[&Stand]) -> Vec<Place> {
    let polls = |it: &&Place| chain.len() > 1 && it.source.ends_with("selectors.py");
    let tasks = chain[1..].iter().rev().flat_map(|it| &it.stack);
    tasks.chain(chain[0].stack.iter().skip_while(polls)).cloned().collect()
}

struct Follower<'a> {
    /// By strand, in time order.
    histories: BTreeMap<u64, Vec<&'a Strand>>,
    /// By strand: whom it was last found to wait for, and the time for which that holds.
    chosen: HashMap<u64, (Option<u64>, Range<Nanos>)>,
    sources: &'a mut dyn Sources,
}

impl<'a> Follower<'a> {
    fn of(strands: &'a [Strand], sources: &'a mut dyn Sources) -> Self {
        let mut histories = BTreeMap::<_, Vec<_>>::new();
        strands.iter().for_each(|it| histories.entry(it.id).or_default().push(it));
        Self { histories, chosen: HashMap::default(), sources }
    }

    /// From what held at this instant on.
    fn since(&self, id: u64, at: Nanos) -> &[&'a Strand] {
        let all = self.histories.get(&id).map_or(&[][..], Vec::as_slice);
        &all[all.partition_point(|it| it.at <= at).saturating_sub(1)..]
    }

    fn stand(&self, id: u64, at: Nanos) -> Option<&'a Stand> {
        self.since(id, at).first().filter(|it| it.at <= at)?.stand.as_ref()
    }

    /// The start-up thread, and then each that the one before waits for.
    fn chain(&mut self, at: Nanos) -> Vec<&'a Stand> {
        let (mut ids, mut chain, mut next) = (Vec::new(), Vec::new(), Some(MAIN));
        while let Some(id) = next.filter(|id| !ids.contains(id) && ids.len() < LONGEST_CHAIN) {
            let Some(stand) = self.stand(id, at) else { break };
            ids.push(id);
            chain.push(stand);
            if !self.chosen.get(&id).is_some_and(|(_, time)| time.contains(&at)) {
                let (awaited, until) = self.choose(&ids, stand, at);
                self.chosen.insert(id, (awaited, at..until));
            }
            next = self.chosen[&id].0;
        }
        chain
    }

    /// For the last of `path`, with the instant up to which that holds.
    fn choose(&mut self, path: &[u64], waiter: &Stand, at: Nanos) -> (Option<u64>, Nanos) {
        let id = path[path.len() - 1];
        let mut candidates = match &waiter.awaits {
            Awaits::These(ids) => ids.clone(),
            Awaits::Anyone => Vec::from_iter(self.histories.keys().copied()),
        };
        // Of several, the wait is for those that are the last to be done.
        let (start, mut end) = (self.since(id, at)[0].at, Nanos::MAX);
        for later in &self.since(id, at)[1..] {
            let still = later.stand.as_ref().filter(|it| it.stack == waiter.stack);
            match still.map(|it| &it.awaits) {
                Some(Awaits::Anyone) if waiter.awaits == Awaits::Anyone => {}
                Some(Awaits::These(ids))
                    if waiter.awaits != Awaits::Anyone
                        && candidates.iter().any(|it| ids.contains(it)) =>
                {
                    candidates.retain(|it| ids.contains(it));
                }
                _ => {
                    end = later.at;
                    break;
                }
            }
        }
        // As an event loop ends, so do all its tasks, idle or not.
        let has_seen_end = end != Nanos::MAX && self.stand(id, end).is_some();
        let ranked = candidates.into_iter().filter(|it| !path.contains(it)).filter_map(|other| {
            let (just_before, earlier) = (end - Nanos(1), start.max(end - WAKING));
            let last = self.stand(other, just_before).or(self.stand(other, earlier))?;
            let has_moved = [just_before, earlier]
                .map(|until| has_seen_end && self.has_moved_on(other, start..=until, end));
            let has_work = last.stack.iter().any(|it| self.home(it) != Home::Standard);
            let (is_task, is_idle) = (last.thread.is_none(), last.awaits == Awaits::Anyone);
            let is_kin = is_task && self.is_kin(waiter, last);
            let is_likely = is_task == waiter.thread.is_none()
                && has_work
                && (is_task || !is_idle)
                && (has_moved.contains(&true) || (is_kin && !has_seen_end));
            let rank = (has_moved.contains(&true), is_kin, has_moved, has_work, !is_idle);
            (is_likely || waiter.awaits != Awaits::Anyone).then_some((rank, other))
        });
        (ranked.max().map(|(_, other)| other), end)
    }

    /// Whether at `end` it is gone, or waits where it has not been in that time. It was there as that ended.
    fn has_moved_on(&self, id: u64, time: RangeInclusive<Nanos>, end: Nanos) -> bool {
        let during = self.since(id, *time.start()).iter().take_while(|it| it.at <= *time.end());
        let mut during = during.filter_map(|it| it.stand.as_ref());
        self.stand(id, *time.end()).is_some()
            && self.stand(id, end).is_none_or(|after| {
                after.state == State::Blocked && during.all(|it| it.stack != after.stack)
            })
    }

    /// Whether the task began in the file of a library that waits, as a server's task for the lifespan does.
    fn is_kin(&mut self, waiter: &Stand, task: &Stand) -> bool {
        let waits_in = waiter.stack.iter().find(|it| self.home(it) != Home::Standard);
        waits_in.zip(task.stack.last()).is_some_and(|(place, root)| {
            place.source == root.source && matches!(self.home(place), Home::Library(..))
        })
    }

    fn home(&mut self, place: &Place) -> Home {
        self.sources.of_source(&place.source).home
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;
    use crate::runtime::python::sources::PythonSources;
    use crate::runtime::trace::Sample;

    /// Of looks as `MILLIS ID KIND AWAITS FUNCTION`, between commas: the function that each of these instants is
    /// followed to. One in capitals is a library's.
    fn followed<const N: usize>(looks: &str, instants: [i64; N]) -> [String; N] {
        let stack = |function: &str| {
            let is_own = function.starts_with(char::is_lowercase);
            let file = if is_own { "/app/main.py" } else { "/lib/site-packages/server.py" };
            vec![Place::in_file(file, function, 1)]
        };
        let strands = looks.split(',').map(|look| {
            let words = Vec::from_iter(look.split_whitespace());
            let stand = words.get(4).map(|function| Stand {
                thread: (words[2] != "task").then(|| words[1].to_owned()),
                state: if words[2] == "busy" { State::Running } else { State::Blocked },
                awaits: match words[3] {
                    "?" => Awaits::Anyone,
                    ids => Awaits::These(ids.split('+').flat_map(str::parse).collect()),
                },
                stack: stack(function),
            });
            Strand { at: ms(words[0].parse().unwrap()), id: words[1].parse().unwrap(), stand }
        });
        let waiting = Sample { state: State::Blocked, stack: stack("main"), ..Sample::default() };
        let samples = instants.map(|at| Sample { at: ms(at), ..waiting.clone() }).into();
        let mut trace = Trace { strands: strands.collect(), samples, ..Trace::default() };
        trace.facts.add("stdlib", "/python".to_owned());
        let mut sources = PythonSources::of(&trace, false);
        follow(&mut trace, &mut sources);
        std::array::from_fn(|index| {
            let sample = &trace.samples[index];
            let beside = trace.beside.iter().find(|it| it.at == sample.at);
            beside.map_or(&sample.stack, |it| &it.stack)[0].function.clone()
        })
    }

    #[test]
    fn of_several_that_are_waited_for_it_is_the_last_to_be_done() {
        let looks = "0 0 idle 1+2 main, 0 1 busy - long, 0 2 busy - short, 40 2, 40 0 idle 1 main, \
                     80 1, 80 0 idle 3 main, 80 3 busy - next";
        assert_eq!(followed(looks, [20, 60, 100]), ["long", "long", "next"]);
    }

    #[test]
    fn an_event_is_for_the_thread_that_moves_on_with_it_and_else_for_none() {
        let during =
            "0 0 idle ? main, 0 1 idle - load, 0 2 idle - beat, 20 2 idle - send, 0 3 busy - spin";
        let after = "60 0 busy - later, 60 2 idle - beat, 60 3 busy - other";
        for (end, function) in [(", 60 1", "load"), (", 60 1 idle - serve", "load"), ("", "main")] {
            assert_eq!(followed(&format!("{during}, {after}{end}"), [40]), [function]);
        }
        assert_eq!(followed(during, [40]), ["main"]);
    }

    #[test]
    fn one_that_is_seen_to_end_just_before_the_wait_has_ended_it_and_not_one_long_before() {
        for (end, function) in [(180, "load"), (100, "main")] {
            let looks = format!("0 0 idle ? main, 0 1 idle - load, {end} 1, 200 0 busy - later");
            assert_eq!(followed(&looks, [40]), [function]);
        }
    }

    #[test]
    fn a_task_that_only_ends_with_its_loop_is_not_blamed() {
        let looks =
            "0 0 idle 1 main, 0 1 task ? start, 0 2 task - beat, 60 0 busy - later, 60 1, 60 2";
        assert_eq!(followed(looks, [40]), ["start"]);
    }

    #[test]
    fn a_server_that_hangs_waits_for_a_task_of_its_own() {
        let looks = "0 0 idle 1 main, 0 1 task ? STARTUP, 0 2 task - LIFESPAN, 0 3 task - beat";
        assert_eq!(followed(looks, [40]), ["LIFESPAN"]);
    }

    #[test]
    fn two_that_wait_for_each_other_end_the_chain() {
        assert_eq!(followed("0 0 idle 1 main, 0 1 idle 0 other", [40]), ["other"]);
    }
}
