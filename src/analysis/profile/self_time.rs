//! Gives each instant of a thread to one step: the running one that began last.
//!
//! In a clean tree that is "total less direct children". Unlike that subtraction it also holds for
//! orphans and crossed spans, and is never negative.

use std::ops::Range;

use super::phases::Slice;
use crate::model::{Nanos, Run, Step};

pub struct Attribution {
    /// By step.
    pub self_times: Vec<Nanos>,
    /// The time of the start-up thread that no step covers, in order.
    pub uncovered: Vec<Range<Nanos>>,
}

/// A step or a gap, by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Item {
    Step(usize),
    Gap(usize),
}

impl Item {
    pub fn step(self) -> Option<usize> {
        if let Self::Step(step) = self { Some(step) } else { None }
    }
}

/// Time of one thread that belongs to one step or gap.
pub struct Stretch {
    pub item: Item,
    pub time: Range<Nanos>,
}

/// One thread, swept from its start.
#[derive(Clone, Default)]
struct Sweep {
    now: Nanos,
    /// Steps that have begun, the latest last. One that ends below the top goes when it surfaces.
    begun: Vec<u32>,
}

/// Calls `give` with each stretch of each thread, in that thread's order, and the step that owns it.
/// The start-up thread can move, so all threads that are not background are one, given as `None`.
fn sweep(
    run: &Run,
    counts: impl Fn(&Step) -> bool,
    mut give: impl FnMut(Option<usize>, Option<usize>, Range<Nanos>),
) {
    let steps = &run.steps;
    let start_up = steps.threads().len();
    let mut sweeps = vec![Sweep::default(); start_up + 1];
    let mut advance = |sweep: &mut Sweep, lane: usize, until: Nanos| {
        while sweep.now < until {
            let top = sweep.begun.last().map(|top| *top as usize);
            let reached = top.map_or(until, |top| steps[top].end.min(until));
            if reached > sweep.now {
                give((lane != start_up).then_some(lane), top, sweep.now..reached);
                sweep.now = reached;
            } else {
                sweep.begun.pop();
            }
        }
    };
    for (step, index) in steps.iter().zip(0..).filter(|(step, _)| counts(step)) {
        let lane = if steps.is_background(step) { step.thread() } else { start_up };
        advance(&mut sweeps[lane], lane, step.start);
        sweeps[lane].begun.push(index);
    }
    for (lane, sweep) in sweeps.iter_mut().enumerate() {
        advance(sweep, lane, run.total);
    }
}

/// As if the run had only the steps that count.
pub fn attribute(run: &Run, counts: impl Fn(&Step) -> bool) -> Attribution {
    let (mut self_times, mut uncovered) = (vec![Nanos::ZERO; run.steps.len()], Vec::new());
    sweep(run, counts, |thread, step, stretch| match (step, thread) {
        (Some(step), _) => self_times[step] += stretch.end - stretch.start,
        (None, None) => uncovered.push(stretch),
        (None, Some(_)) => {}
    });
    Attribution { self_times, uncovered }
}

/// The start-up thread's, as `None`, and then those of each background thread that took time.
pub fn stretches(run: &Run, gaps: &[Slice]) -> Vec<(Option<usize>, Vec<Stretch>)> {
    let threads = std::iter::once(None).chain((0..run.steps.threads().len()).map(Some));
    let mut all: Vec<_> = threads.map(|thread| (thread, Vec::new())).collect();
    let give = |thread: Option<usize>, step: Option<usize>, time| {
        let stretches = &mut all[thread.map_or(0, |thread| thread + 1)].1;
        stretches.extend(step.map(|step| Stretch { item: Item::Step(step), time }));
    };
    sweep(run, |_| true, give);
    let of_gap =
        |(at, gap): (_, &Slice)| Stretch { item: Item::Gap(at), time: gap.start..gap.end() };
    all[0].1.extend(gaps.iter().enumerate().map(of_gap));
    all[0].1.sort_by_key(|stretch| stretch.time.start);
    all.retain(|(thread, stretches)| thread.is_none() || !stretches.is_empty());
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::{self, ms};

    fn times(lines: &[&str]) -> (Vec<Nanos>, Vec<Range<Nanos>>) {
        let Attribution { self_times, uncovered } =
            attribute(made_up::events(lines).reported(), |_| true);
        (self_times, uncovered)
    }

    #[test]
    fn a_parent_keeps_what_its_children_leave() {
        let lines = ["10 1 begin a a", "20 1 begin b b", "50 1 end b", "90 1 end a", "100 1 ready"];
        assert_eq!(times(&lines), (vec![ms(50), ms(30)], vec![ms(0)..ms(10), ms(90)..ms(100)]));
    }

    #[test]
    fn of_two_crossed_steps_the_later_one_has_the_overlap() {
        let lines = ["0 1 begin a a", "40 1 begin b b", "60 1 end a", "100 1 end b", "100 1 ready"];
        assert_eq!(times(&lines), (vec![ms(40), ms(60)], vec![]));
    }

    #[test]
    fn a_background_step_takes_nothing_from_the_start_up_thread() {
        let lines = ["0 1 begin a a", "10 2 begin b b", "80 2 end b", "50 1 end a", "100 1 ready"];
        assert_eq!(times(&lines), (vec![ms(50), ms(70)], vec![ms(50)..ms(100)]));
    }

    #[test]
    fn an_open_step_ends_with_the_run() {
        assert_eq!(times(&["30 1 begin a a", "100 1 failed no"]).0, [ms(70)]);
    }
}
