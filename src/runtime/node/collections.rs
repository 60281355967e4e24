//! When the garbage collector paused the program.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::borders::Borders;
use crate::model::Nanos;
use crate::runtime::trace::{MAIN, State, Trace};

/// The samples must be in order, and only the profiler's.
pub fn add(trace: &mut Trace) {
    let borders = Borders::of(trace);
    let mut pauses = Vec::<Range<Nanos>>::new();
    for (index, _) in
        trace.samples.iter().enumerate().filter(|(_, it)| it.state == State::Collecting)
    {
        let time = borders.reach(&trace.samples, index);
        match pauses.last_mut().filter(|last| last.end == time.start && !borders.has(time.start)) {
            Some(last) => last.end = time.end,
            None => pauses.push(time),
        }
    }
    let callbacks = &trace.event_loop.callbacks;
    let is_idle = |time: &Range<Nanos>| {
        let next = callbacks.get(callbacks.partition_point(|it| it.idle.end <= time.start));
        next.is_some_and(|it| it.idle.contains(&time.start))
    };
    let borders = borders.and(callbacks.iter().flat_map(|it| [it.idle.start, it.idle.end]));
    let mut placed_until = Nanos::ZERO;
    for (window, costs) in &trace.collected {
        let window = window.start.max(placed_until)..window.end;
        placed_until = placed_until.max(window.end);
        let busy = Vec::from_iter(borders.split(window).into_iter().filter(|it| !is_idle(it)));
        pauses.extend(placed(costs, &busy));
    }
    trace.pauses.extend(pauses.into_iter().filter(|it| !it.is_empty()).map(|it| (MAIN, it)));
}

/// Only their lengths are known. A collection makes long the stretch that it falls in, so each goes to the one that has
/// the most time left, and those of one stretch are spread evenly over it.
fn placed(costs: &[Nanos], stretches: &[Range<Nanos>]) -> Vec<Range<Nanos>> {
    let mut costs = costs.to_vec();
    costs.sort_by_key(|it| Reverse(*it));
    let mut left: BinaryHeap<_> = stretches.iter().map(|it| it.end - it.start).zip(0..).collect();
    let mut taken = vec![Vec::new(); stretches.len()];
    for cost in costs {
        let Some((free, index)): Option<(Nanos, usize)> = left.pop() else { break };
        taken[index].push(cost.min(free));
        left.push((free.since(cost), index));
    }
    let mut pauses = Vec::new();
    for (free, index) in left {
        let between = Nanos(free.0 / (taken[index].len() as i64 + 1));
        let mut at = stretches[index].start;
        for cost in &taken[index] {
            pauses.push(at + between..at + between + *cost);
            at += between + *cost;
        }
    }
    pauses
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    #[test]
    fn collections_go_into_the_stretch_that_has_room_for_them() {
        let pauses = placed(&[ms(10), ms(30)], &[ms(0)..ms(5), ms(5)..ms(105), ms(105)..ms(106)]);
        assert_eq!(pauses, [ms(25)..ms(55), ms(75)..ms(85)]);
    }

    #[test]
    fn a_collection_is_no_longer_than_the_time_that_there_was() {
        let stretches = [ms(0)..ms(5), ms(5)..ms(6)];
        assert_eq!(placed(&[ms(9)], &stretches), stretches[..1]);
    }
}
