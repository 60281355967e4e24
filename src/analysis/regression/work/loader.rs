//! What Boot's class loading allocates moves with no change to the program: with the length of the path
//! of each jar, and with whether the JIT gets to take the loader's allocations out.

use super::sides::{Pair, Sides};
use crate::model::{Measure, share};

/// Twice the most that one more character was measured to add.
const MOST_FOR_A_CHARACTER: f64 = 0.004;

/// The most that the JIT was measured to make of it, between two starts of one jar.
const MOST_BY_ITSELF: f64 = 0.04;

/// Steps differ in how much of their work is class loading, up to about twice the typical one.
const HEAVIEST: f64 = 2.0;

/// The share of its amount by which class loading may have moved a step that loads classes.
#[derive(Clone, Copy)]
pub struct Drift(f64);

impl Drift {
    pub fn between(sides: Sides, measure: Measure) -> Self {
        let lengths = sides.from.environment.path_length.zip(sides.to.environment.path_length);
        let Some((from, to)) = lengths.filter(|_| measure == Measure::Allocated) else {
            return Self(0.0);
        };
        // Only steps that load classes can show it, and each has as much say as it has classes.
        let of_step = |step: Pair| {
            let ([bytes, _], [one, other]) = (step.amounts(measure), step.amounts(Measure::Loaded));
            (bytes > 0).then(|| (share(step.increase(measure), bytes), one.min(other) as f64))
        };
        let mut rates = Vec::from_iter(sides.steps().filter_map(of_step));
        rates.sort_by(|(one, _), (other, _)| one.total_cmp(other));
        let half = rates.iter().map(|(_, classes)| classes).sum::<f64>() / 2.0;
        let mut left = half;
        let middle = rates.iter().find(|(_, classes)| {
            left -= classes;
            left < 0.0
        });
        // A step with half of the say would excuse its own increase.
        let itself = if rates.iter().all(|(_, say)| *say < half) { MOST_BY_ITSELF } else { 0.0 };
        let by_path = (f64::from(to) - f64::from(from)) * MOST_FOR_A_CHARACTER;
        let [least, most] = [by_path.min(0.0) - itself, by_path.max(0.0) + itself];
        Self(HEAVIEST * middle.map_or(0.0, |(rate, _)| rate.clamp(least, most)))
    }

    /// How much of the change from one amount to the other it accounts for.
    pub fn part_of(self, [from, to]: [i64; 2]) -> f64 {
        let most = from as f64 * self.0;
        (to as f64 - from as f64).clamp(most.min(0.0), most.max(0.0))
    }
}
