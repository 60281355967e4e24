//! What `tune` has found.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::profile::own_culprits::OwnCulprit;
use crate::analysis::stats::verdict::Finding;
use crate::model::{Environment, Nanos, Warning};
use crate::runtime::tuner::{ArchiveUse, Difference, Rejection, Remedy};

/// One remedy, and what became of it.
pub struct Trial {
    pub remedy: Remedy,
    pub result: Result<Finding, Rejection>,
    pub archive: Option<ArchiveUse>,
    /// Why it may not be part of the best command, though it won.
    pub held_back: Option<String>,
    /// The remedies that both of its sides had.
    pub on_top_of: Vec<String>,
    pub dropped: Option<Dropped>,
    pub difference: Difference,
    pub first_request: Option<FirstRequest>,
    pub build: Vec<String>,
}

/// Why a remedy got too few pairs for a verdict.
#[derive(Clone)]
pub enum Dropped {
    /// This packaging is plainly better.
    Behind(String),
    SameWork,
    CannotWin,
}

/// A remedy of the best command, with all those before it.
pub struct Rung {
    pub remedy: Remedy,
    /// Against the command as given.
    pub whole: Finding,
    /// Against the rung below.
    pub step: Finding,
    /// Against the command as given.
    pub first_request: Option<FirstRequest>,
}

/// The medians of all the first requests together.
#[derive(Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "RequestJson")]
pub struct FirstRequest {
    pub first_ns: Nanos,
    pub without_ns: Nanos,
}

impl Trial {
    /// One that has no figure so far.
    pub fn new(remedy: Remedy, below: &[Remedy], why: Rejection) -> Self {
        Self {
            remedy,
            result: Err(why),
            archive: None,
            held_back: None,
            on_top_of: below.iter().map(|it| it.name.clone()).collect(),
            dropped: None,
            difference: Difference::default(),
            first_request: None,
            build: Vec::new(),
        }
    }

    pub fn verdict(&self) -> String {
        self.result.as_ref().map_or_else(Rejection::to_string, |it| it.verdict.to_string())
    }
}

pub struct Best {
    /// None of them, where the command as given is the best.
    pub remedies: Vec<String>,
    pub finding: Option<Finding>,
    /// Empty where the finding is from the pairs that chose the remedy, which flatter it.
    pub ladder: Vec<Rung>,
    pub archive: Option<ArchiveUse>,
    pub command: BestCommand,
    pub build: Vec<String>,
}

pub struct Tuning {
    pub environment: Environment,
    /// The median of the command as given.
    pub given: Nanos,
    pub trials: Vec<Trial>,
    pub best: Best,
    /// What a reader should know about the table, as sentences.
    pub notes: Vec<String>,
    pub culprits: Vec<OwnCulprit>,
    pub starts: u32,
    pub warnings: Vec<Warning>,
}

impl Tuning {
    /// By its ratio, which a drifting machine does not move. So one command has one time throughout.
    pub fn time_with(&self, finding: &Finding) -> Nanos {
        Nanos((self.given.0 as f64 * finding.ratio).round() as i64)
    }
}

#[derive(Serialize, JsonSchema)]
pub struct BestCommand {
    /// With secrets masked.
    #[serde(skip)]
    pub command: Vec<String>,
    /// The command for a shell, with its folder, and with variables in place of secrets.
    pub line: String,
    /// The variables that the line needs.
    pub variables: Vec<String>,
    /// Null where nothing was gained, as is the next.
    pub script: Option<PathBuf>,
    pub dockerfile: Option<PathBuf>,
    /// For `git apply`. The command gains what was measured only once that is done.
    pub patch: Option<PathBuf>,
}
