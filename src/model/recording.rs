//! One or more runs of one command. Serialized, this is the stored format.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Environment, Failure, Nanos, Outcome, Run, Warning};

/// Raised only when an older coldstart would misread the file. New fields do not raise it.
pub const RECORDING_VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum SourceKind {
    /// coldstart launched the program.
    Launch,
    /// A dump of `/actuator/startup`.
    Actuator,
    /// A file of event lines.
    Events,
    /// A recording of the JVM's Flight Recorder.
    Jfr,
}

/// A saved recording that was used because nothing was named. It may be from long ago.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Found {
    pub file: String,
    pub age_seconds: i64,
}

/// All of a recording but its runs.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct RecordingHead {
    schema_version: u32,
    /// Always `recording`.
    kind: String,
    pub source: SourceKind,
    /// Milliseconds since 1970.
    pub recorded_at: Option<i64>,
    /// What git had checked out where the program ran.
    pub commit: Option<String>,
    /// With secrets masked.
    pub command: Option<Vec<String>>,
    #[serde(default)]
    pub environment: Environment,
    /// The modules that the JVM resolved, or the shared libraries that the process loaded.
    #[serde(default)]
    pub modules: Vec<String>,
    /// The libraries that the start seems to have loaded for nothing, each with the time of that.
    #[serde(rename = "unusedLibrariesNs", default, skip_serializing_if = "BTreeMap::is_empty")]
    pub unused_libraries: BTreeMap<String, Nanos>,
    /// About the series as a whole.
    #[serde(default)]
    pub warnings: Vec<Warning>,
    #[serde(skip)]
    pub found: Option<Found>,
}

impl RecordingHead {
    pub const KIND: &str = "recording";

    pub fn new(source: SourceKind) -> Self {
        Self {
            schema_version: RECORDING_VERSION,
            kind: Self::KIND.to_owned(),
            source,
            recorded_at: None,
            commit: None,
            command: None,
            environment: Environment::default(),
            modules: Vec::new(),
            unused_libraries: BTreeMap::new(),
            warnings: Vec::new(),
            found: None,
        }
    }
}

/// What `coldstart run` saves.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Recording {
    #[serde(flatten)]
    pub head: RecordingHead,
    /// In the order in which they ran. There is at least one.
    runs: Vec<Run>,
}

impl Recording {
    pub const SAID_READY: &str = "said that it was ready";

    pub fn new(head: RecordingHead, first: Run) -> Self {
        Self { head, runs: vec![first] }
    }

    pub fn push(&mut self, run: Run) {
        self.runs.push(run);
    }

    pub fn runs(&self) -> &[Run] {
        &self.runs
    }

    pub fn runs_mut(&mut self) -> &mut [Run] {
        &mut self.runs
    }

    /// What a run did to be ready, where that was more than to exit.
    pub fn sign_of_ready(&self) -> Option<&'static str> {
        let has = |is_it: fn(&Run) -> bool| self.runs.iter().any(is_it);
        let served = has(|run| run.ready_port.is_some()).then_some("served");
        has(|run| run.instants.own_ready.is_some()).then_some(Self::SAID_READY).or(served)
    }

    /// For a program that is known to give that sign, as `who` did: a run that only exited was not.
    pub fn require_sign(&mut self, sign: &str, who: &str) {
        if self.head.environment.readiness.as_deref() != Some("own") {
            return;
        }
        for run in self.runs.iter_mut().filter(|run| run.is_ready() && run.may_have_only_exited()) {
            let reason =
                Some(format!("The program exited with status 0, and never {sign}, as {who} did."));
            let output = std::mem::take(&mut run.last_output);
            run.failure =
                Some(Failure { reason, exit_code: Some(0), output, ..Failure::default() });
            run.outcome = Outcome::Exited;
        }
    }

    /// The run that stands for the recording: one that did not become ready, or else the lower
    /// middle one. It is a real run, so its numbers add up as averages would not.
    pub fn reported(&self) -> &Run {
        self.runs.iter().find(|run| !run.is_ready()).unwrap_or_else(|| {
            let mut runs: Vec<&Run> = self.runs.iter().collect();
            runs.sort_by_key(|run| run.total);
            runs[(runs.len() - 1) / 2]
        })
    }
}
