//! How much more of a measure is too much. The `startup-time` gate and the trend share this.

use std::fmt;

use crate::model::Measure;

/// A change counts when it reaches both limits.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    pub measure: Measure,
    pub absolute: i64,
    pub percent: f64,
}

impl Limits {
    /// The smallest change from `earlier` that counts. No change at all never does.
    pub fn threshold(self, earlier: i64) -> i64 {
        // In millionths and integers, so that exactly 20% is not lost to rounding.
        let millionths = (self.percent * 1e4).round() as u64;
        let relative =
            (u128::from(earlier.unsigned_abs()) * u128::from(millionths)).div_ceil(1_000_000);
        i64::try_from(relative).unwrap_or(i64::MAX).max(self.absolute).max(1)
    }

    pub fn is_more(self, earlier: i64, later: i64) -> bool {
        later.saturating_sub(earlier) >= self.threshold(earlier)
    }

    /// The end of a gate's message.
    pub fn against(self, passed: bool) -> String {
        format!("{} {self}", if passed { "it fails at" } else { "that reaches" })
    }

    pub fn is_less(self, earlier: i64, later: i64) -> bool {
        earlier.saturating_sub(later) >= self.threshold(earlier)
    }
}

impl fmt::Display for Limits {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} and {}%", self.measure.amount(self.absolute), self.percent)
    }
}
