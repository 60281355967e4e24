//! A thread's counters, read as a step begins or ends.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nanos;

/// Each amount is the sum so far.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Gauge {
    #[serde(rename = "atNs")]
    pub at: Nanos,
    /// An index into the run's threads. Absent for the start-up thread.
    pub thread: Option<usize>,
    /// Of that thread.
    #[serde(rename = "cpuNs")]
    pub cpu: Option<Nanos>,
    /// Or modules, loaded by any thread.
    pub classes: i64,
    /// By that thread.
    #[serde(rename = "allocatedBytes")]
    pub allocated: Option<i64>,
    /// That thread's wait for a processor.
    #[serde(rename = "queuedNs")]
    pub queued: Option<Nanos>,
    /// The runtime's stops of all threads, as for garbage collection.
    #[serde(rename = "pausedNs")]
    pub paused: Option<Nanos>,
    /// The most that a hypervisor can have taken from that thread.
    #[serde(rename = "stolenNs")]
    pub stolen: Option<Nanos>,
    /// That thread's sleeps and its waits for other threads.
    #[serde(rename = "waitedNs")]
    pub waited: Option<Nanos>,
}

/// Keeps those that lie in the run, in order. `zero` is the run's start on their clock.
pub fn clip(gauges: &mut Vec<Gauge>, zero: Nanos, total: Nanos) {
    gauges.retain_mut(|gauge| {
        gauge.at = gauge.at - zero;
        (Nanos::ZERO..=total).contains(&gauge.at)
    });
    gauges.sort_by_key(|gauge| gauge.at);
}
