//! What a command has beside its own flags.

use std::sync::Arc;

use super::config::project::Project;
use super::output::console::Progress;
use super::output::destination::Destination;
use crate::experiment::scheduler::Scheduler;
use crate::launch::{self, Console, Launcher};
use crate::model::launch::Settings;

/// Decides where programs run, and runs the setup hook there.
pub type OpenLauncher<'a> =
    &'a dyn Fn(&Settings, Arc<dyn Console>) -> launch::Result<Box<dyn Launcher>>;

pub struct Invocation<'a> {
    pub cli: &'a clap::Command,
    pub project: Project,
    pub destination: Destination,
    pub open_launcher: OpenLauncher<'a>,
}

impl Invocation<'_> {
    /// Its line of progress goes when it is dropped, which must be before the report.
    pub fn scheduler(&self, settings: &Settings) -> launch::Result<Scheduler> {
        (self.open_launcher)(settings, Arc::new(Progress::new())).map(Scheduler::new)
    }
}
