//! A forked process has its parent's past.

use crate::model::Nanos;
use crate::runtime::trace::{MAIN, Trace};

/// More forks in a row than any daemon makes.
const DEEPEST: usize = 16;

/// A trace and those that it was forked from, each with the instant up to which it counts.
pub fn lineage(traces: &[Trace], index: usize) -> impl Iterator<Item = (&Trace, Nanos)> {
    let line = std::iter::successors(Some((index, Nanos::MAX)), |(child, _)| {
        let fork = traces[*child].fork.as_ref()?;
        Some((child.checked_sub(fork.back)?, fork.at))
    });
    line.take(DEEPEST).map(|(index, until)| (&traces[index], until))
}

pub fn with_past(traces: &[Trace], index: usize) -> Trace {
    let mut whole = Trace::default();
    for (trace, until) in Vec::from_iter(lineage(traces, index)).into_iter().rev() {
        let mut past = std::mem::replace(&mut whole, trace.clone());
        let open = past.loads.iter_mut().rev().filter(|it| it.thread == MAIN && it.end.is_none());
        for (load, ended) in open.zip(trace.fork.iter().flat_map(|it| &it.ends)) {
            (load.end, load.has_failed) = (ended.end, ended.has_failed);
            load.file.clone_from(&ended.file);
        }
        let carried = past.readings.last().copied().unwrap_or_default();
        for reading in whole.readings.iter_mut().chain(&mut whole.last_reading) {
            *reading = reading.on_top_of(carried);
        }
        put_behind(past.loads, &mut whole.loads, |it| it.start < until);
        put_behind(past.pauses, &mut whole.pauses, |(_, time)| time.start < until);
        put_behind(past.samples, &mut whole.samples, |it| it.at < until);
        put_behind(past.calls, &mut whole.calls, |(call, _)| call.at < until);
        put_behind(past.strands, &mut whole.strands, |it| it.at < until);
        put_behind(past.readings, &mut whole.readings, |it| it.at < until);
        whole.loads.iter_mut().for_each(|it| it.end = it.end.filter(|end| *end < until));
    }
    whole
}

fn put_behind<T>(past: Vec<T>, own: &mut Vec<T>, counts: impl Fn(&T) -> bool) {
    *own = past.into_iter().chain(own.drain(..)).filter(counts).collect();
}

#[cfg(test)]
mod tests {
    use super::super::lines::tests::{loads, traces};
    use super::*;
    use crate::made_up::ms;

    #[test]
    fn a_fork_has_its_parents_past_and_not_its_future() {
        let all = traces(
            "10 1 process 0, 20 1 load a, 25 1 usage 9 1 9, 50 1 loaded a.py, 60 1 load later, \
             30 2 process 30, 30 2 fork 1, 40 2 loaded a.py, 41 2 usage 2 1 2, 45 2 load b",
        );
        let trace = with_past(&all, 1);
        assert_eq!(loads(&trace), [("a", ms(20), Some(ms(40))), ("b", ms(45), None)]);
        assert_eq!((trace.pid, trace.origin, trace.start), (2, 1, Nanos(0)));
        assert_eq!((trace.readings[1].cpu, trace.readings[1].queued), (Nanos(11), Some(Nanos(2))));
    }
}
