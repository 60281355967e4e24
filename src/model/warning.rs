//! What a reader of the numbers must know about them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The codes that this version gives. Scripts match on them, so they never change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    AfterReady,
    ApplicationClock,
    ArchiveUnused,
    Capped,
    CoarseGate,
    CutChunk,
    CutLine,
    FailedAfterReady,
    FewRuns,
    Interrupted,
    Launcher,
    MalformedLines,
    NoFacts,
    NoProcessStart,
    NoReady,
    NoSamples,
    NoSpring,
    Noisy,
    OutOfTime,
    OtherApplication,
    PartialTrace,
    ProbeError,
    SeveralStarts,
    SideFailed,
}

impl Code {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::AfterReady => "after-ready",
            Self::ApplicationClock => "application-clock",
            Self::ArchiveUnused => "archive-unused",
            Self::Capped => "capped",
            Self::CoarseGate => "coarse-gate",
            Self::CutChunk => "cut-chunk",
            Self::CutLine => "cut-line",
            Self::FailedAfterReady => "failed-after-ready",
            Self::FewRuns => "few-runs",
            Self::Interrupted => "interrupted",
            Self::Launcher => "launcher",
            Self::MalformedLines => "malformed-lines",
            Self::NoFacts => "no-facts",
            Self::NoProcessStart => "no-process-start",
            Self::NoReady => "no-ready",
            Self::NoSamples => "no-samples",
            Self::NoSpring => "no-spring",
            Self::Noisy => "noisy",
            Self::OutOfTime => "out-of-time",
            Self::OtherApplication => "other-application",
            Self::PartialTrace => "partial-trace",
            Self::ProbeError => "probe-error",
            Self::SeveralStarts => "several-starts",
            Self::SideFailed => "side-failed",
        }
    }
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
        Self { code: code.as_str().to_owned(), message: message.into() }
    }

    pub fn is(&self, code: Code) -> bool {
        self.code == code.as_str()
    }
}
