//! What the operating system shows of a start: its processes, and which of them ready was waiting for.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Nanos;

/// How often the processes are looked at, while that is cheap.
pub const INTERVAL: Nanos = Nanos::from_millis(4);

/// One who waits for another goes on within this time of its end. Python polls for a child every 50 ms.
pub const HANDOVER: Nanos = Nanos::from_millis(60);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum WaitKind {
    Sleep,
    Network,
    Lock,
    Disk,
    Pipe,
    Thread,
    Other,
}

/// A wait as a sample shows it, before it is known what ended it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Blocked {
    On(WaitKind),
    Child,
    Signal,
    /// In a call that does not say for what.
    Event,
    /// The same, where its time-outs ended it.
    Timer,
    /// In one sleep after another.
    Polling,
    Hidden,
}

const BLOCKED: [(Blocked, &str); 6] = [
    (Blocked::Child, "child"),
    (Blocked::Signal, "signal"),
    (Blocked::Event, "event"),
    (Blocked::Timer, "timer"),
    (Blocked::Polling, "polling"),
    (Blocked::Hidden, "hidden"),
];

impl fmt::Display for Blocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::On(kind) => kind.fmt(f),
            _ => BLOCKED.iter().filter(|it| it.0 == *self).try_for_each(|it| f.write_str(it.1)),
        }
    }
}

impl FromStr for Blocked {
    type Err = strum::ParseError;

    fn from_str(word: &str) -> Result<Self, Self::Err> {
        BLOCKED.iter().find(|it| it.1 == word).map_or(word.parse().map(Self::On), |it| Ok(it.0))
    }
}

/// A process for as long as it ran one program, as the samples have it.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Life {
    /// Of the program, or of the script that it runs.
    pub name: String,
    /// With secrets masked. A long one is cut short.
    pub command: Vec<String>,
    /// It is a copy of its parent, and has run no program of its own.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_fork: bool,
    #[serde(rename = "startNs")]
    pub start: Nanos,
    /// Absent where it outlived the run.
    #[serde(rename = "endNs")]
    pub end: Option<Nanos>,
    /// Of all its threads, when it was last seen.
    #[serde(rename = "cpuNs")]
    pub cpu: Nanos,
    /// The part of that in the kernel. The system counts it in ticks, so it is absent for a short process.
    #[serde(rename = "kernelNs")]
    pub kernel: Option<Nanos>,
    /// Its leading thread's wait for a processor.
    #[serde(rename = "queuedNs")]
    pub queued: Nanos,
    pub exit_code: Option<i32>,
}

/// A stretch of the critical path, in which one process ran or waited for one thing.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Leg {
    #[serde(rename = "startNs")]
    pub start: Nanos,
    #[serde(rename = "endNs")]
    pub end: Nanos,
    /// An index into the run's processes.
    pub process: usize,
    /// Absent while it ran, or waited for a processor.
    pub wait: Option<WaitKind>,
    /// The peer, the file or the thread.
    pub on: Option<String>,
    /// Of one sleep after another: how long each was.
    #[serde(rename = "turnNs")]
    pub turn: Option<Nanos>,
}

impl Leg {
    pub fn total(&self) -> Nanos {
        self.end - self.start
    }
}
