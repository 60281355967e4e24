//! What a reader of the numbers must know about them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The codes that this version gives. Scripts match on them, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Code {
    AfterReady,
    ApplicationClock,
    ArchiveUnused,
    ArchiveUnwritten,
    Capped,
    CoarseGate,
    CutChunk,
    CutLine,
    FailedAfterReady,
    FewRuns,
    FirstStart,
    Interrupted,
    Launcher,
    MalformedLines,
    NoBytecode,
    NoChange,
    NoFacts,
    NoProbe,
    NoProcessStart,
    NoReady,
    NoSamples,
    NoSpring,
    Noisy,
    NotProtocol,
    OnlyListens,
    OutOfTime,
    OtherApplication,
    OtherClock,
    OwnCheckout,
    PartialTrace,
    ProbeError,
    Reloader,
    RequestFailed,
    SeveralForks,
    SeveralServices,
    SeveralStarts,
    SideFailed,
    Starved,
    Traced,
    UnseenProcesses,
    UntracedHelper,
    WrongClock,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Warning {
    /// Stable, for scripts. Later versions may add codes.
    pub code: String,
    pub message: String,
}

impl Warning {
    /// The same, where a report is of several things.
    pub fn about(&self, subject: &str) -> Self {
        Self { code: self.code.clone(), message: format!("{subject}: {}", self.message) }
    }

    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code: code.to_string(), message: message.into() }
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == code.to_string()
    }
}
