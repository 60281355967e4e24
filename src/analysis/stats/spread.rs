//! How far the runs of one recording lie apart.

use itertools::{Itertools, MinMaxResult};
use schemars::JsonSchema;
use serde::Serialize;

use super::median::median;
use crate::model::{Nanos, Recording};

/// Past this share of the median, the spread is as large as the default gate's limit.
const NOISY: f64 = 0.2;

/// Of the runs that became ready.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Spread {
    pub runs: usize,
    #[serde(rename = "minNs")]
    pub min: Nanos,
    #[serde(rename = "medianNs")]
    pub median: Nanos,
    #[serde(rename = "maxNs")]
    pub max: Nanos,
}

impl Spread {
    /// One run has no spread.
    pub fn of(recording: &Recording) -> Option<Self> {
        let ready = recording.runs().iter().filter(|run| run.is_ready());
        let totals = Vec::from_iter(ready.map(|run| run.total));
        let MinMaxResult::MinMax(&min, &max) = totals.iter().minmax() else { return None };
        Some(Self { runs: totals.len(), min, median: median(totals)?, max })
    }

    /// The range, as a share of the median.
    pub fn relative(&self) -> f64 {
        (self.max - self.min).share_of(self.median)
    }

    pub fn is_noisy(&self) -> bool {
        self.relative() > NOISY
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::{self, ms};

    #[test]
    fn only_ready_runs_spread_and_a_fifth_is_not_yet_noisy() {
        let mut recording = made_up::events(&["100 1 ready"]);
        recording.push(made_up::events(&["900 1 failed no"]).reported().clone());
        assert!(Spread::of(&recording).is_none());
        recording.push(made_up::events(&["120 1 ready"]).reported().clone());
        let spread = Spread::of(&recording).unwrap();
        assert_eq!((spread.runs, spread.max, spread.is_noisy()), (2, ms(120), false));
        assert!(Spread { max: ms(121), ..spread }.is_noisy());
    }
}
