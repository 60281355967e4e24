//! One measure held against its limit, and whether another start may change the outcome.

use super::finding::Finding;
use crate::model::Measure;
use crate::runtime::words::Words;

/// An outcome is clear from this many times its noise.
const CLEAR: f64 = 2.0;
/// One start can be unlucky, so a noisy measure fails only after so many, or one fewer from so many times its limit.
const TO_FAIL: (usize, f64) = (3, 4.0);

/// How far one start moves a measure by chance, in multiples of its limit.
#[derive(Clone, Copy, Debug)]
pub enum Noise {
    /// Of a count.
    Little,
    /// Of a median.
    Much(f64),
}

impl Noise {
    const LITTLE: f64 = 0.15;
    /// For a measure whose spread is not known.
    pub const USUAL: f64 = 0.25;

    /// `spread` is the most less the least of a few starts.
    pub fn of_spread(spread: Option<i64>, limit: f64) -> f64 {
        spread.unwrap_or(0) as f64 / 3.0 / limit.max(1.0)
    }
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub measure: Measure,
    /// Before and after. CPU time is at the earlier side's pace. None for evidence from the steps.
    pub totals: Option<[i64; 2]>,
    /// The increase that is not allowed for, and what that may be.
    pub excess: f64,
    pub limit: f64,
    /// What a share of the start is, in this measure.
    pub whole: f64,
    pub noise: Noise,
    /// Only where it is over its limit.
    pub findings: Vec<Finding>,
}

impl Reading {
    /// `whole` is the earlier of the totals.
    pub fn of_total(
        measure: Measure,
        totals: [i64; 2],
        excess: f64,
        limit: f64,
        noise: Noise,
    ) -> Self {
        let (whole, totals, findings) = (totals[0] as f64, Some(totals), Vec::new());
        Self { measure, totals, excess, limit: limit.max(1.0), whole, noise, findings }
    }

    /// Only one that is over its limit is explained.
    pub fn explained_by(self, findings: impl FnOnce(&Self) -> Vec<Finding>) -> Self {
        if self.is_over() { Self { findings: findings(&self), ..self } } else { self }
    }

    pub fn strength(&self) -> f64 {
        self.excess / self.limit
    }

    pub fn is_over(&self) -> bool {
        self.strength() >= 1.0
    }

    pub fn is_near(&self, starts: usize) -> bool {
        let noise = match self.noise {
            Noise::Little => Noise::LITTLE,
            Noise::Much(noise) => noise,
        };
        (self.strength() - 1.0).abs() < CLEAR * noise / (starts.max(1) as f64).sqrt()
    }

    pub fn is_in_doubt(&self, starts: usize) -> bool {
        let needed = TO_FAIL.0 - usize::from(self.strength() >= TO_FAIL.1);
        let is_unconfirmed =
            self.is_over() && !matches!(self.noise, Noise::Little) && starts < needed;
        is_unconfirmed || self.is_near(starts)
    }

    /// The excess and the limit, in percent of the start.
    pub fn percents(&self) -> [f64; 2] {
        [self.excess, self.limit].map(|it| (it / self.whole.max(1.0) * 1000.0).round() / 10.0)
    }

    pub fn name(&self, words: &Words) -> String {
        match (self.measure, self.totals) {
            (Measure::Blocked, _) => "waits".to_owned(),
            (Measure::Cpu, None) => "the CPU time of a step".to_owned(),
            (measure, _) => words.name_of(measure),
        }
    }
}
