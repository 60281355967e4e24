//! All that an experiment needs of the place where a program runs.

use std::path::Path;
use std::time::Duration;

use super::launcher::{LocalLauncher, Stops};
use super::start::Start;
use super::{Result, interrupt};
use crate::model::Run;
use crate::model::launch::{ContainerRun, Launch, Requests};

/// `label` says what is going on, for the line of progress.
pub trait Launcher {
    /// Runs the prepare hook, and then the program until it is ready, fails or times out.
    fn start(&mut self, launch: &Launch, label: &str, keep_running: bool) -> Result<Start>;

    /// Runs a program that is not the one to measure, so no hook comes before it.
    fn run_tool(&mut self, launch: &Launch, label: &str) -> Result<Run>;

    /// Runs a shell command in that folder. Past the limit it is stopped, as by Ctrl-C.
    fn run_script(
        &mut self,
        name: &'static str,
        script: &str,
        folder: &Path,
        limit: Duration,
    ) -> Result<()>;

    /// The id of the image that a command for a container would run now.
    fn image(&self, _: &Launch) -> Result<Option<String>> {
        Ok(None)
    }

    /// It is private, and is removed however coldstart ends.
    fn folder(&self) -> &Path;

    /// The time since it was opened. Every deadline is on this clock.
    fn now(&self) -> Duration;

    fn is_interrupted(&self) -> bool;

    /// A line for the user that stays.
    fn note(&self, text: &str);
}

impl Launcher for LocalLauncher {
    /// The hooks are the launcher's, whatever the settings of this start say.
    fn start(&mut self, launch: &Launch, label: &str, keep_running: bool) -> Result<Start> {
        self.run_hook("prepare", self.settings.hooks.prepare.as_deref(), None, Stops::OnInterrupt)?;
        match ContainerRun::of(launch) {
            Some(run) => self.start_container(launch, &run, label, keep_running),
            None => self.start_here(launch, label, keep_running),
        }
    }

    fn run_tool(&mut self, launch: &Launch, label: &str) -> Result<Run> {
        let mut launch = launch.clone();
        launch.settings.requests = Requests::default();
        Ok(self.start_here(&launch, label, false)?.run)
    }

    fn run_script(
        &mut self,
        name: &'static str,
        script: &str,
        folder: &Path,
        limit: Duration,
    ) -> Result<()> {
        self.run_hook(name, Some(script), Some(folder), Stops::After(limit))
    }

    fn image(&self, launch: &Launch) -> Result<Option<String>> {
        ContainerRun::of(launch).map(|run| self.image_id(&run, &launch.settings)).transpose()
    }

    fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn now(&self) -> Duration {
        self.opened.elapsed()
    }

    fn is_interrupted(&self) -> bool {
        interrupt::is_requested()
    }

    fn note(&self, text: &str) {
        self.console.note(text);
    }
}
