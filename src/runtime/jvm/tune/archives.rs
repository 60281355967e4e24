//! Trains the archives that recipes need, and checks each before it is measured.

use std::path::{Path, PathBuf};

use regex::Regex;

use super::application::Application;
use super::class_log::{self, shortfall};
use super::command::CommandEdit;
use super::recipe::{Archive, Paths, Recipe};
use super::tools::{Runner, why_not_ready};
use crate::model::launch::{Attach, Launch, Readiness};
use crate::model::{Outcome, Run};
use crate::runtime::jvm::spring;
use crate::runtime::tuner::{ArchiveUse, Rejection, Result, failed};

pub type Trained = (PathBuf, ArchiveUse);

#[derive(Default)]
pub struct Archives {
    /// Each with its training, less the name of its file.
    trained: Vec<(CommandEdit, Trained)>,
    tried: usize,
    /// Of the first that held too few of the classes.
    pub shortfall: Option<String>,
}

pub fn is_archive(file_name: &str) -> bool {
    // A training run that is cut short leaves NAME.aot.config.
    let extension = file_name.trim_end_matches(".config").rsplit_once('.').map(|it| it.1);
    [Archive::Cds, Archive::AotCache].iter().any(|it| Some(it.extension()) == extension)
}

/// With a time-out that fits the application.
pub fn launch_with(application: &Application, changes: &CommandEdit) -> Launch {
    let mut launch = application.command.launch_with(changes);
    launch.settings.limit_timeout(application.run.total);
    launch
}

impl Archives {
    /// `jar` is what the recipe runs.
    pub fn archive_for(
        &mut self,
        recipe: &Recipe,
        jar: Option<String>,
        runner: &mut Runner,
    ) -> Result<Option<Trained>> {
        let Some(archive) = recipe.archive else { return Ok(None) };
        let mut paths = Paths { jar, archive: String::new() };
        let Application { environment, folder, .. } = runner.application;
        let training = recipe.to_train(&paths, environment);
        if let Some((_, trained)) = self.trained.iter().find(|(known, _)| *known == training) {
            return Ok(Some(trained.clone()));
        }
        self.tried += 1;
        let file = folder.join(format!("classes-{}.{}", self.tried, archive.extension()));
        paths.archive = file.display().to_string();
        train(recipe, &paths, runner)?;
        let found = check(recipe.to_run(&paths), runner)?;
        self.shortfall = self.shortfall.take().or(shortfall(found, &folder.to_string_lossy()));
        self.trained.push((training, (file.clone(), found)));
        Ok(Some((file, found)))
    }
}

/// The JVM writes the archive as it goes down, and not if the probe is in it.
fn train(recipe: &Recipe, paths: &Paths, runner: &mut Runner) -> Result<()> {
    let application @ Application { environment, run: first, .. } = runner.application;
    let mut launch = launch_with(application, &recipe.to_train(paths, environment));
    let (settings, exits) = (&mut launch.settings, recipe.exits_on_refresh(environment));
    settings.attach = Attach::None;
    if exits {
        settings.readiness = Readiness::Exit;
        settings.timeout += runner.allowance();
    } else {
        settings.grace = runner.starter.time_left()?.min(runner.allowance());
        if spring::is_in(first) && matches!(settings.readiness, Readiness::Own) {
            let started = Regex::new(r"Started \S+ in \d").expect("it is fixed");
            settings.readiness = Readiness::Log(started);
        }
    }
    // An application that logs nothing is stopped at the time-out, and has been trained by then.
    let is_trained = |run: &Run| {
        let has_ended_well = run.failure.as_ref().is_some_and(|it| it.exit_code == Some(0));
        run.is_ready() || has_ended_well || (!exits && run.outcome == Outcome::TimedOut)
    };
    let failed = failed("training");
    let run = runner.starter.start(launch, "training")?;
    if !is_trained(&run) {
        return Err(failed(why_not_ready(&run)));
    }
    runner.starter.time_left()?;
    let is_written = Path::new(&paths.archive).is_file();
    if is_written { Ok(()) } else { Err(failed("the JVM wrote no archive".to_owned())) }
}

/// One start as it will be measured, but for the log.
fn check(mut changes: CommandEdit, runner: &mut Runner) -> Result<ArchiveUse> {
    let unreadable = failed("the log of loaded classes");
    let log = tempfile::Builder::new().prefix("coldstart-").tempdir().map_err(&unreadable)?;
    changes.flags.push(class_log::flag(log.path()));
    let launch = launch_with(runner.application, &changes);
    let run = runner.starter.start(launch, "checking the archive")?;
    if !run.is_ready() {
        return Err(Rejection::Failed(why_not_ready(&run)));
    }
    let found = class_log::read(log.path()).map_err(unreadable)?;
    if found.used { Ok(found) } else { Err(Rejection::Unused) }
}
