//! Which stretch of a stream of events is a run, and how that ended.

use std::time::SystemTime;

use super::{Clock, Nanos, Outcome, RuntimeKind};

/// Times are on the stream's clock.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub zero: Nanos,
    pub end: Nanos,
    pub clock: Clock,
    pub outcome: Outcome,
    /// The end was found by looking for it, and so a moment late.
    pub is_inexact: bool,
    pub has_exited: bool,
    /// The sign of ready of a start that failed just after it.
    pub seemed_ready: Option<Nanos>,
    pub launched: Option<Launched>,
}

impl Extent {
    /// A program that fails later than this after its sign of ready has started all the same.
    pub const LONGEST_PROBATION: Nanos = Nanos::from_secs(2);

    /// Of a start that seemed ready.
    pub fn failed_at(self, at: Nanos) -> Self {
        Self { end: at, outcome: Outcome::Failed, seemed_ready: Some(self.end), ..self }
    }
}

/// What is known of a start that coldstart launched itself. Only then are the program's files at hand.
#[derive(Clone, Copy)]
pub struct Launched {
    /// The process that it started.
    pub leader: u32,
    pub on: SystemTime,
    /// The runtime that the command is, where no script or build tool comes before that.
    pub direct: Option<RuntimeKind>,
    /// When it began to send requests. What is loaded from then on is not the start's.
    pub asked: Option<Nanos>,
}
