//! Tells the starts of a log apart, where the probes have had no coldstart to watch them.

use std::ops::Range;

use foldhash::HashMap;

use crate::model::{Clock, Extent, Nanos, Outcome, RuntimeKind};
use crate::runtime::trace::Trace;

/// The system counts a process's start in these, so it may seem that much earlier than it was.
const TICK: Nanos = Nanos::from_millis(10);
/// Two tellings of it may be so far apart.
const TICKS: Nanos = Nanos::from_millis(30);

pub struct LastStart {
    pub extent: Extent,
    /// How many the log has.
    pub starts: usize,
    /// Two processes had one id at once.
    pub is_mixed: bool,
}

/// When its process began, which is before its runtime did if a script replaced itself with that.
fn birth(trace: &Trace) -> Nanos {
    trace.facts.time("bornAt").filter(|born| *born + TICKS < trace.start).unwrap_or(trace.start)
}

/// Drops the traces of all others. One that merely exited, as a health check does, counts only if all did.
/// None where lines of it are lost, since it would seem to have done less.
pub fn keep_last(traces: &mut Vec<Trace>) -> Option<LastStart> {
    let mut all = split(traces);
    let is_telling = |it: &Trace| {
        it.listen.is_some() || !it.exception.is_empty() || (it.exit.is_none() && it.fork.is_none())
    };
    let tells = |(start, _): &(Range<usize>, bool)| traces[start.clone()].iter().any(is_telling);
    if all.iter().any(tells) {
        all.retain(tells);
    }
    let (last, is_mixed) = all.last().cloned()?;
    *traces = traces.drain(last).collect();
    if traces.iter().any(|it| it.has_gap || it.runtime() == RuntimeKind::Other) {
        return None;
    }

    let end_of = |it: &Trace| it.exit.unwrap_or(it.last_event);
    let latest = traces.iter().max_by_key(|it| end_of(it))?;
    let (outcome, end) = match traces.iter().filter_map(|it| it.listen).min() {
        Some(listen) => (Outcome::Ready, listen),
        None if latest.exception.is_empty() => (Outcome::Unknown, end_of(latest)),
        None => (Outcome::Exited, end_of(latest)),
    };
    traces.iter_mut().for_each(|it| it.is_alive = it.exit.is_none_or(|exit| exit > end));
    let extent = Extent {
        zero: traces.iter().map(birth).min()?,
        end,
        clock: Clock::Process,
        outcome,
        is_inexact: true,
        has_exited: !traces.iter().any(|it| it.is_alive),
        ..Extent::default()
    };
    Some(LastStart { extent, starts: all.len(), is_mixed })
}

/// A process is of the start before it if it began while that went on, or as a child of one of its processes.
fn split(traces: &[Trace]) -> Vec<(Range<usize>, bool)> {
    let mut all = Vec::<(Range<usize>, bool)>::new();
    let (mut births, mut time) = (HashMap::<u32, Nanos>::default(), Nanos::MAX..Nanos::ZERO);
    for (index, trace) in traces.iter().enumerate() {
        let is_near = |one: Nanos, other: Nanos| (one - other).max(other - one) <= TICKS;
        let parent = trace.parent().and_then(|pid| births.get(&pid));
        let told = trace.facts.time("parentBornAt");
        let is_child = parent.zip(told).is_some_and(|(one, other)| is_near(*one, other));
        let is_during = birth(trace) + TICK <= time.end && trace.attached >= time.start;
        if all.is_empty() || !(is_child || is_during || trace.fork.is_some()) {
            all.push((index..index, false));
            (births, time) = (HashMap::default(), birth(trace)..trace.last_event);
        }
        let (start, is_mixed) = all.last_mut().expect("there is one");
        let forked = trace.fork.as_ref().map(|it| it.at);
        let born = forked.or(trace.facts.time("bornAt")).unwrap_or(trace.start);
        *is_mixed |= births.insert(trace.pid, born).is_some_and(|earlier| !is_near(earlier, born));
        (start.end, time.end) = (index + 1, time.end.max(trace.last_event));
    }
    all
}

#[cfg(test)]
mod tests {
    use super::super::lines::tests::traces;
    use super::*;
    use crate::made_up::ms;

    /// The header of a Node, with its times in milliseconds.
    fn node(pid: u32, born: i64, at: i64, (parent, parent_born): (u32, i64)) -> String {
        let (born, parent_born) = (ms(born).0, ms(parent_born).0);
        let facts = [("bornAt", born), ("parent", parent.into()), ("parentBornAt", parent_born)];
        let facts = facts.map(|(key, value)| format!("{at} {pid} fact {key} {value},")).concat();
        format!("{at} {pid} process {}, {facts} {at} {pid} fact runtime node", ms(at - 10).0)
    }

    fn last(lines: &[&str]) -> (Nanos, Nanos, Outcome, usize, bool) {
        let LastStart { extent, starts, is_mixed } =
            keep_last(&mut traces(&lines.join(","))).unwrap();
        (extent.zero, extent.end, extent.outcome, starts, is_mixed)
    }

    #[test]
    fn an_entrypoint_and_its_helper_are_one_start_and_a_restart_is_another() {
        let first =
            [&*node(7, 90, 100, (1, 0)), "200 7 exit", &node(1, 0, 300, (0, 0)), "400 1 listen"];
        assert_eq!(last(&first), (ms(0), ms(400), Outcome::Ready, 1, false));
        let helper_hangs = [&first.join(","), &*node(8, 5090, 5100, (1, 5000)), "5600 8 load a"];
        assert_eq!(last(&helper_hangs), (ms(5090), ms(5600), Outcome::Unknown, 2, false));
    }

    #[test]
    fn a_restart_within_a_tick_of_a_crash_is_another_start() {
        let crashed = [&*node(5, 0, 10, (0, 0)), "208 5 failed Error"].join(",");
        let again = [&crashed, &*node(6, 200, 250, (0, 0)), "400 6 listen"];
        assert_eq!(last(&again), (ms(200), ms(400), Outcome::Ready, 2, false));
    }

    #[test]
    fn an_idle_parents_child_is_of_its_start_and_a_later_health_check_is_none() {
        let served = [&*node(1, 0, 10, (0, 0)), &node(9, 900, 910, (1, 0)), "1000 9 listen"];
        let checked = [&served.join(","), &*node(30, 7000, 7010, (0, 0)), "7100 30 exit"];
        assert_eq!(last(&checked), (ms(0), ms(1000), Outcome::Ready, 1, false));
    }

    #[test]
    fn a_start_is_not_timed_from_a_worker_where_its_parents_first_lines_are_lost() {
        let lines = ["50 1 load a", &node(9, 900, 910, (1, 0)), "1000 1 listen"];
        assert!(keep_last(&mut traces(&lines.join(","))).is_none());
    }

    #[test]
    fn two_that_have_one_id_at_once_are_known_to_be_mixed() {
        assert!(last(&[&node(1, 0, 10, (0, 0)), "205 1 load a", &node(1, 150, 210, (0, 0))]).4);
    }
}
