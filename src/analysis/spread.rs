//! How far the runs of one recording lie apart.

use schemars::JsonSchema;
use serde::Serialize;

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
        let mut totals: Vec<Nanos> = ready.map(|run| run.total).collect();
        totals.sort();
        match totals[..] {
            [min, .., max] => {
                Some(Self { runs: totals.len(), min, median: totals[(totals.len() - 1) / 2], max })
            }
            _ => None,
        }
    }

    /// The range, as a share of the median.
    pub fn relative(&self) -> f64 {
        (self.max - self.min).share_of(self.median)
    }

    pub fn is_noisy(&self) -> bool {
        self.relative() > NOISY
    }
}
