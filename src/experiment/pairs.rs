//! Starts commands in turn with a control, so that each of their runs has one of the control's to be held against.

use std::time::Duration;

use super::scheduler::{Experiment, Order, Plan, Result, Scheduler};
use super::side::{self, Side};
use crate::launch::Start;

/// For a verdict on work. The lesser of a side's two starts counts.
pub const FEWEST_FOR_WORK: u32 = 2;

/// The first side is the control, which each other is paired with. A side leaves when it fails or
/// `is_settled` says so of its place, and the rounds end with the control or with the last of the others. A round
/// that is cut short counts for no side.
pub fn alternate(
    scheduler: &mut Scheduler,
    sides: &mut [Side],
    most_rounds: u32,
    seed: u64,
    is_settled: impl FnMut(&Scheduler, &[Side], usize) -> bool,
) -> Result<()> {
    let order = Order::Shuffled(fastrand::Rng::with_seed(seed));
    let plan = Plan { sides: sides.len(), most_rounds, order };
    scheduler.run(&mut Pairs { sides, is_settled, round: Vec::new() }, plan)
}

/// Starts that count for nothing, unless one fails. False if one did.
pub fn warm_up(scheduler: &mut Scheduler, sides: &mut [Side], count: u32) -> Result<bool> {
    for _ in 0..count {
        for side in sides.iter_mut() {
            if scheduler.start(side, &format!("warm-up: {}", side.name))?.is_none() {
                return Ok(false);
            }
        }
    }
    Ok(true)
}

/// Of the next round that counts.
pub fn label(sides: &[Side]) -> String {
    format!("{} {}", if sides.len() == 2 { "pair" } else { "round" }, sides[0].runs().len() + 1)
}

/// Makes a round count. Each start comes with the place of its side.
pub fn keep(
    scheduler: &Scheduler,
    sides: &mut [Side],
    round: impl Iterator<Item = (usize, Start)>,
) {
    let (label, mut times) = (label(sides), Vec::new());
    for (at, start) in round {
        times.push(format!("{} {}", sides[at].name, start.run.total));
        sides[at].keep(start);
    }
    scheduler.note(&format!("{label}: {}", times.join(", ")));
    side::require_ready_lines(sides, |side| &side.name);
}

struct Pairs<'a, F> {
    sides: &'a mut [Side],
    is_settled: F,
    /// The starts of the round that is under way, each with its side.
    round: Vec<(usize, Start)>,
}

impl<F: FnMut(&Scheduler, &[Side], usize) -> bool> Experiment for Pairs<'_, F> {
    fn narrow(&mut self, scheduler: &Scheduler, sides: &mut Vec<usize>) {
        sides.retain(|&at| {
            self.sides[at].failure.is_none()
                && (at == 0 || !(self.is_settled)(scheduler, self.sides, at))
        });
        if sides.len() < 2 || !sides.contains(&0) {
            sides.clear();
        }
    }

    fn turn(&mut self, scheduler: &mut Scheduler, at: usize, _: u32) -> Result<bool> {
        let label = format!("{}: {}", label(self.sides), self.sides[at].name);
        let start = scheduler.start(&mut self.sides[at], &label)?;
        self.round.extend(start.map(|start| (at, start)));
        let is_left = |side: &Side| side.failure.is_none();
        Ok(is_left(&self.sides[0]) && self.sides[1..].iter().any(is_left))
    }

    fn end_round(&mut self, scheduler: &Scheduler, _: u32) {
        self.round.sort_by_key(|(at, _)| *at);
        keep(scheduler, self.sides, self.round.drain(..));
    }

    fn cost(&self, side: usize) -> Duration {
        self.sides[side].cost
    }
}
