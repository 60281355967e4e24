//! How a runtime's probe travels to a program.

use std::ffi::OsString;
use std::path::Path;

use crate::model::{Environment, Facts, Warning};

/// A program that is about to be started, for a probe to put itself into.
pub struct Spawn<'a> {
    /// The launcher's private folder, where the probe was installed.
    pub folder: &'a Path,
    pub events: &'a Path,
    /// The folder for the traces of this start.
    pub traces: &'a Path,
    pub words: Vec<OsString>,
    pub variables: Vec<(&'static str, OsString)>,
    /// False where a daemon would keep whatever the command inherits of the run.
    pub is_inherited: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum AttachError {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Unwritten(#[from] std::io::Error),
}

/// A probe that was attached to one start.
pub trait Probe {
    /// Why no process has told of a start-up, if there is a sign that its runtime ran. `heard` is from
    /// each that had a probe in it, and `is_needed` is false where a flag says when it is ready.
    fn silence(&self, heard: &[&Facts], output: &[String], is_needed: bool) -> Option<Warning>;

    /// Why the start may not have been as its command meant it. `complaint` is the first line
    /// of output that a runtime knows for one.
    fn doubt(
        &self,
        facts: &Facts,
        environment: &Environment,
        complaint: Option<&str>,
    ) -> Option<Warning>;
}
