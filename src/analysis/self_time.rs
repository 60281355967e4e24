//! Gives each instant of a thread to one step: the running one that began last.
//!
//! In a clean tree that is "total less direct children". Unlike that subtraction it also holds for
//! orphans and crossed spans, and is never negative.

use std::ops::Range;

use crate::model::{Nanos, Run, Steps};

pub struct Attribution {
    /// By step.
    pub self_times: Vec<Nanos>,
    /// The time of the start-up thread that no step covers, in order.
    pub uncovered: Vec<Range<Nanos>>,
}

/// One thread, swept from its start.
#[derive(Clone, Default)]
struct Sweep {
    now: Nanos,
    /// Steps that have begun, the latest last. One that ends below the top goes when it surfaces.
    begun: Vec<u32>,
}

impl Sweep {
    /// Returns the stretch, up to `until`, in which no step was left running.
    fn advance(&mut self, until: Nanos, steps: &Steps, self_times: &mut [Nanos]) -> Range<Nanos> {
        while let Some(&top) = self.begun.last() {
            let end = steps[top as usize].end;
            let reached = end.min(until).max(self.now);
            self_times[top as usize] += reached - self.now;
            self.now = reached;
            if end > until {
                break;
            }
            self.begun.pop();
        }
        std::mem::replace(&mut self.now, until)..until
    }
}

pub fn attribute(run: &Run) -> Attribution {
    let steps = &run.steps;
    let mut self_times = vec![Nanos::ZERO; steps.len()];
    let mut uncovered = Vec::new();
    // The start-up thread can move, so all threads that are not background share the last sweep.
    let start_up = steps.threads().len();
    let mut sweeps = vec![Sweep::default(); start_up + 1];
    let mut advance = |sweep: &mut Sweep, lane: usize, until: Nanos| {
        let idle = sweep.advance(until, steps, &mut self_times);
        if lane == start_up && !idle.is_empty() {
            uncovered.push(idle);
        }
    };
    for (step, index) in steps.iter().zip(0..) {
        let lane = if steps.is_background(step) { step.thread() } else { start_up };
        advance(&mut sweeps[lane], lane, step.start);
        sweeps[lane].begun.push(index);
    }
    for (lane, sweep) in sweeps.iter_mut().enumerate() {
        advance(sweep, lane, run.total);
    }
    Attribution { self_times, uncovered }
}
