//! What a whole start did, over all its processes, and what the machine was like meanwhile.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Only a start that coldstart launches on Linux has these. A stored file leaves out what is not known.
#[serde_with::skip_serializing_none]
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// CPU time, without that of the threads which compile, collect garbage or are a probe's.
    pub program_cpu_ns: Option<i64>,
    /// How far that may be off, where the system has counted a part of it in ticks.
    pub cpu_grain_ns: Option<i64>,
    /// What a fixed workload took, on the program's processor while it computed.
    pub pace_ns: Option<i64>,
    /// The CPU time of all else on the machine.
    pub others_cpu_ns: Option<i64>,
    /// With shared pages counted once.
    pub peak_memory_bytes: Option<i64>,
    /// What it has stayed below, where the system tells no more than that.
    pub memory_below_bytes: Option<i64>,
    pub read_bytes: Option<i64>,
    pub read_calls: Option<i64>,
    pub page_faults: Option<i64>,
    /// These four are the waits of the critical path. A wait for a thread that computes is none of them.
    pub timer_wait_ns: Option<i64>,
    /// In one sleep after another.
    pub polling_wait_ns: Option<i64>,
    /// For the network, a disk, a pipe or a lock on a file.
    pub peer_wait_ns: Option<i64>,
    pub other_wait_ns: Option<i64>,
    /// The longest of the sleeps that were polling.
    pub polling_turn_ns: Option<i64>,
}

/// Picks one of the totals.
pub type Total = fn(&Totals) -> Option<i64>;

impl Totals {
    pub fn from_fn(amount: impl Fn(Total) -> Option<i64>) -> Self {
        Self {
            program_cpu_ns: amount(|it| it.program_cpu_ns),
            cpu_grain_ns: amount(|it| it.cpu_grain_ns),
            pace_ns: amount(|it| it.pace_ns),
            others_cpu_ns: amount(|it| it.others_cpu_ns),
            peak_memory_bytes: amount(|it| it.peak_memory_bytes),
            memory_below_bytes: amount(|it| it.memory_below_bytes),
            read_bytes: amount(|it| it.read_bytes),
            read_calls: amount(|it| it.read_calls),
            page_faults: amount(|it| it.page_faults),
            timer_wait_ns: amount(|it| it.timer_wait_ns),
            polling_wait_ns: amount(|it| it.polling_wait_ns),
            peer_wait_ns: amount(|it| it.peer_wait_ns),
            other_wait_ns: amount(|it| it.other_wait_ns),
            polling_turn_ns: amount(|it| it.polling_turn_ns),
        }
    }

    pub fn is_unknown(&self) -> bool {
        *self == Self::default()
    }

    /// Timers, polling, peers and the rest.
    pub fn waits(&self) -> Option<[i64; 4]> {
        Some([self.timer_wait_ns?, self.polling_wait_ns?, self.peer_wait_ns?, self.other_wait_ns?])
    }

    pub fn wait_ns(&self) -> Option<i64> {
        Some(self.waits()?.into_iter().fold(0, i64::saturating_add))
    }

    pub fn with_waits(self, waits: Option<[i64; 4]>) -> Self {
        let [timer_wait_ns, polling_wait_ns, peer_wait_ns, other_wait_ns] =
            waits.map_or([None; 4], |all| all.map(Some));
        Self { timer_wait_ns, polling_wait_ns, peer_wait_ns, other_wait_ns, ..self }
    }
}
