//! How a start's time falls as its CPU limit rises.

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::profile::Profile;
use crate::analysis::regression::requests;
use crate::analysis::stats::spread::Spread;
use crate::model::{Cpus, Nanos, Outcome, Recording, Throttling, Work};

/// More CPU pays if it gains this share of what it would gain a start that only computes, on all processors.
const PAYS: f64 = 0.25;

/// Two limits that are closer than this say nothing about that.
const APART: f64 = 1.25;

/// A start that waits for a processor, and uses less than this share of its limit, was on a busy machine.
const USED: f64 = 0.7;

/// One limit. Its figures are those of its median run, or of the one that was not ready.
#[derive(Clone, Debug, Default)]
pub struct Point {
    pub cpus: Cpus,
    pub outcome: Outcome,
    /// To the run's end, however that came.
    pub total: Nanos,
    pub runs: usize,
    pub spread: Option<Spread>,
    /// Of all its runs.
    pub peak_memory_bytes: Option<u64>,
    pub work: Work,
    pub throttling: Option<Throttling>,
    pub first_request: Option<Nanos>,
    /// Under the present probe, if there is one.
    pub fate: Option<Fate>,
    /// None without a budget.
    pub meets_budget: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "lowercase")]
pub enum Fate {
    Survives,
    /// It depends on the run, or on when the first try comes.
    #[strum(to_string = "may be killed")]
    AtRisk,
    Killed,
    /// It failed, or timed out while the probe would still wait.
    Unknown,
}

/// The part of a start that no CPU can shorten: all but the wait for a processor, under the largest limit.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Floor {
    #[serde(rename = "totalNs")]
    pub total: Nanos,
    /// The part of that in which it is blocked. The rest is the start-up thread's own computing.
    #[serde(rename = "blockedNs")]
    pub blocked: Option<Nanos>,
}

impl Point {
    pub fn of(cpus: Cpus, recording: &Recording) -> Self {
        let run = recording.reported();
        let peaks = recording.runs().iter().filter_map(|it| it.usage.peak_memory_bytes);
        Self {
            cpus,
            outcome: run.outcome,
            total: run.total,
            runs: recording.runs().len(),
            spread: Spread::of(recording).filter(|_| run.is_ready()),
            peak_memory_bytes: peaks.max(),
            work: Profile::of(recording).work(),
            throttling: run.throttling,
            first_request: requests::total(recording).filter(|_| run.is_ready()),
            ..Self::default()
        }
    }

    pub fn is_ready(&self) -> bool {
        self.outcome == Outcome::Ready
    }

    pub fn slowest(&self) -> Nanos {
        self.spread.map_or(self.total, |it| it.max)
    }

    pub fn uses_its_limit(&self) -> bool {
        Nanos(self.work.cpu_ns.unwrap_or(0)).share_of(self.total) >= USED * self.cpus.as_f64()
    }

    fn gains_from(&self, larger: &Self) -> Option<bool> {
        let ratio = larger.cpus.as_f64() / self.cpus.as_f64();
        (ratio >= APART)
            .then(|| 1.0 - larger.total.share_of(self.total) >= PAYS * (1.0 - 1.0 / ratio))
    }
}

/// The smallest limit beyond which more CPU was seen not to pay. `ready` is in rising order.
pub fn enough<'a>(ready: &[&'a Point]) -> Option<&'a Point> {
    ready.iter().copied().find(|point| {
        let mut verdicts = ready.iter().filter_map(|larger| point.gains_from(larger)).peekable();
        verdicts.peek().is_some() && !verdicts.any(|pays| pays)
    })
}

pub fn floor(ready: &[&Point]) -> Option<Floor> {
    let (top, fastest) = (ready.last()?, ready.iter().map(|it| it.total).min()?);
    let total = (top.total - Nanos(top.work.queued_ns.unwrap_or(0))).min(fastest);
    Some(Floor { total, blocked: top.work.blocked_ns.map(|blocked| Nanos(blocked).min(total)) })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    fn enough_of(curve: &[(u32, i64)]) -> Option<String> {
        let point = |cpus, total| Point { cpus, total, ..Point::default() };
        let points = curve.iter().map(|&(cpus, total)| point(Cpus::from_millis(cpus), ms(total)));
        let points = Vec::from_iter(points);
        enough(&Vec::from_iter(&points)).map(|it| it.cpus.to_string())
    }

    #[test]
    fn more_cpu_stops_paying_only_where_a_larger_limit_shows_that() {
        let levelling = [(250, 4500), (500, 2500), (1000, 1500), (2000, 1480)];
        assert_eq!(enough_of(&levelling).unwrap(), "1");
        assert_eq!(enough_of(&[(250, 5100), (500, 5050), (1000, 5000)]).unwrap(), "250m");
        assert_eq!(enough_of(&[(500, 32_000), (1000, 16_000), (2000, 9000)]), None);
        assert_eq!(enough_of(&[(900, 1600), (1000, 1590)]), None);
        assert_eq!(enough_of(&[(1000, 1500), (1500, 1490), (4000, 700)]), None);
    }
}
