//! Holds a probe against a start, and finds the settings that fit one.

use super::curve::{Fate, Point};
use crate::model::{Nanos, Outcome, Patience};

const SECOND: Nanos = Nanos::from_secs(1);
const MEBIBYTE: u64 = 1 << 20;

/// What is asked for beyond the peak, and what that is rounded up to.
pub const MEMORY_MARGIN: f64 = 0.25;
const MEMORY_STEP: u64 = 16;

pub fn fate(point: &Point, patience: Patience) -> Fate {
    let [soonest, latest] = patience.last_try();
    match point.outcome {
        Outcome::Ready if point.slowest() <= soonest => Fate::Survives,
        Outcome::Ready if point.total <= latest => Fate::AtRisk,
        _ if point.total >= latest => Fate::Killed,
        _ => Fate::Unknown,
    }
}

/// The slowest run and the margin, in whole seconds.
pub fn allowance(point: &Point, margin: f64) -> u32 {
    (point.slowest().share_of(SECOND) * (1.0 + margin)).ceil().max(1.0) as u32
}

/// A short period has the pod ready sooner. One more try makes up for a first that comes at once.
pub fn patience(seconds: u32) -> Patience {
    let period_seconds = match seconds {
        ..=30 => 1,
        31..=120 => 2,
        _ => 5,
    };
    let failure_threshold = seconds.div_ceil(period_seconds) + 1;
    Patience { initial_delay_seconds: 0, period_seconds, failure_threshold }
}

pub fn mebibytes(point: &Point) -> Option<u64> {
    let bytes = (point.peak_memory_bytes? as f64 * (1.0 + MEMORY_MARGIN)) as u64;
    Some(bytes.div_ceil(MEBIBYTE).next_multiple_of(MEMORY_STEP))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    fn point(outcome: Outcome, total: i64) -> Point {
        Point { outcome, total: ms(total), ..Point::default() }
    }

    #[test]
    fn a_start_between_the_soonest_and_the_latest_last_try_is_at_risk() {
        let patience = "initialDelaySeconds=5".parse().unwrap();
        let fates = [25_000, 25_001, 35_000, 35_001]
            .map(|total| fate(&point(Outcome::Ready, total), patience));
        assert_eq!(fates, [Fate::Survives, Fate::AtRisk, Fate::AtRisk, Fate::Killed]);
        let fates = [34_000, 35_000].map(|total| fate(&point(Outcome::TimedOut, total), patience));
        assert_eq!(fates, [Fate::Unknown, Fate::Killed]);
    }

    #[test]
    fn a_start_that_uses_up_its_margin_survives_the_probe_that_was_written_for_it() {
        for total in (1..400_000).step_by(997) {
            let patience = patience(allowance(&point(Outcome::Ready, total), 0.5));
            assert_eq!(fate(&point(Outcome::Ready, total * 3 / 2), patience), Fate::Survives);
            assert!(patience.last_try()[0] <= ms(total * 3 / 2 + 6000));
        }
    }
}
