//! Builds each commit once, starts it when asked, and keeps what came of that.

use std::path::PathBuf;
use std::time::Instant;

use super::checkout::check_out;
use super::git::Repository;
use crate::analysis::regression::summarize::summarize;
use crate::experiment::pairs::{Deadline, EarlyStop, Side};
use crate::launch::{LaunchError, Launcher, Start, interrupt};
use crate::model::launch::Launch;
use crate::model::{Commit, Nanos, Outcome, Recording, Summary};

/// A commit between the ends has hung when it takes this many times as long as they did, and a little more.
const HUNG_AFTER: (i64, Nanos) = (5, Nanos::from_secs(20));

pub struct Recipe {
    /// Its folder is the user's, and is replaced by each commit's.
    pub launch: Launch,
    pub build: Option<String>,
    pub prepare: Option<String>,
    /// The way from the top of a checkout to where all of them run.
    pub folder: PathBuf,
    pub deadline: Option<Instant>,
}

pub struct Specimen {
    pub commit: Commit,
    /// Each that became ready, in their order.
    pub starts: Vec<(Recording, Summary)>,
    pub skip: Option<Skip>,
    /// None until it is built.
    folder: Option<PathBuf>,
}

pub enum Skip {
    /// With all that is known of why.
    Unbuilt(String),
    NotReady(Box<Recording>),
}

pub struct Lab<'l> {
    pub repository: Repository,
    pub launcher: Launcher<'l>,
    recipe: Recipe,
    /// In the order in which they were first tried.
    pub specimens: Vec<Specimen>,
}

impl Skip {
    pub fn reason(&self) -> String {
        match self {
            Self::Unbuilt(why) => why.lines().next().unwrap_or_default().to_owned(),
            Self::NotReady(it) if it.reported().outcome == Outcome::TimedOut => {
                "its start timed out".to_owned()
            }
            Self::NotReady(_) => "it does not start".to_owned(),
        }
    }
}

impl Specimen {
    /// Of its last so many starts.
    pub fn recording(&self, count: usize) -> Option<Recording> {
        let mut starts = self.starts.iter().rev().take(count).map(|(it, _)| it);
        let mut all = starts.next()?.clone();
        starts.for_each(|it| all.push(it.reported().clone()));
        Some(all)
    }
}

impl<'l> Lab<'l> {
    pub fn new(repository: Repository, launcher: Launcher<'l>, recipe: Recipe) -> Self {
        Self { repository, launcher, recipe, specimens: Vec::new() }
    }

    pub fn find(&self, commit: &Commit) -> Option<&Specimen> {
        self.specimens.iter().find(|it| it.commit == *commit)
    }

    pub fn summaries(&self, commit: &Commit) -> Vec<&Summary> {
        self.find(commit)
            .into_iter()
            .flat_map(|it| &it.starts)
            .map(|(_, summary)| summary)
            .collect()
    }

    pub fn is_skipped(&self, commit: &Commit) -> bool {
        self.find(commit).is_some_and(|it| it.skip.is_some())
    }

    /// From the starts so far.
    pub fn limit_timeout(&mut self) {
        let slowest = self
            .specimens
            .iter()
            .flat_map(|it| &it.starts)
            .map(|(_, it)| it.total)
            .max()
            .unwrap_or_default();
        let timeout = &mut self.recipe.launch.settings.timeout;
        *timeout = (*timeout).min(Nanos(slowest.0.saturating_mul(HUNG_AFTER.0)) + HUNG_AFTER.1);
    }

    /// None for a commit that is skipped. One that has started before is tried twice.
    pub fn start(&mut self, commit: &Commit) -> Result<Option<&Summary>, EarlyStop> {
        let at = self.specimens.iter().position(|it| it.commit == *commit).unwrap_or_else(|| {
            self.specimens.push(Specimen {
                commit: commit.clone(),
                starts: Vec::new(),
                skip: None,
                folder: None,
            });
            self.specimens.len() - 1
        });
        if self.specimens[at].skip.is_some() {
            return Ok(None);
        }
        let mut started = self.try_start(at)?;
        if started.is_err() && !self.specimens[at].starts.is_empty() {
            started = self.try_start(at)?;
        }
        let specimen = &mut self.specimens[at];
        match started {
            Ok(recording) => {
                let summary = summarize(&recording);
                specimen.starts.push((recording, summary));
                Ok(specimen.starts.last().map(|(_, summary)| summary))
            }
            Err(skip) => {
                self.launcher.note(&format!("{} is skipped: {}", commit.short(), skip.reason()));
                specimen.skip = Some(skip);
                Ok(None)
            }
        }
    }

    fn try_start(&mut self, at: usize) -> Result<Result<Recording, Skip>, EarlyStop> {
        let commit = self.specimens[at].commit.clone();
        let deadline = self.recipe.deadline.map_or(Deadline::None, Deadline::Hard);
        let started = self
            .prepared(at)
            .map_err(|fault| EarlyStop::Fault(commit.short().to_owned(), fault))
            .and_then(|launch| {
                let mut side = Side::new(commit.short(), launch);
                Ok(side.start(&mut self.launcher, "starting", deadline)?.ok_or(side.failure))
            });
        match started {
            _ if interrupt::is_requested() => Err(EarlyStop::Interrupted),
            Ok(Ok(Start { mut head, run, .. })) => {
                head.commit = Some(commit.hash);
                let mut recording = Recording::new(head, run);
                if self
                    .specimens
                    .iter()
                    .flat_map(|it| it.starts.first())
                    .any(|(it, _)| it.says_ready())
                {
                    recording.require_ready_line("another commit");
                }
                Ok(if recording.reported().is_ready() {
                    Ok(recording)
                } else {
                    Err(Skip::NotReady(recording.into()))
                })
            }
            Ok(Err(failure)) => {
                Ok(Err(Skip::NotReady(failure.expect("a start that is not ready has one").into())))
            }
            Err(_) if deadline.limit(Nanos::MAX) == Nanos::ZERO => Err(EarlyStop::OutOfTime),
            Err(EarlyStop::Fault(
                _,
                fault @ (LaunchError::Hook { .. }
                | LaunchError::Spawn { .. }
                | LaunchError::Files(_)),
            )) => Ok(Err(Skip::Unbuilt(fault.to_string()))),
            Err(stop) => Err(stop),
        }
    }

    fn prepared(&mut self, at: usize) -> Result<Launch, LaunchError> {
        let (Recipe { launch, build, prepare, folder: way, deadline }, specimen) =
            (&self.recipe, &mut self.specimens[at]);
        if deadline.is_some_and(|at| at <= Instant::now()) {
            return Err(LaunchError::Interrupted);
        }
        let folder = match specimen.folder.clone() {
            Some(folder) => folder,
            None => {
                // All have paths of one length, by which a JVM's allocation moves.
                let tree = self.launcher.folder().join(&specimen.commit.hash[..12]);
                check_out(&self.repository.top, &specimen.commit.hash, &tree).map_err(|error| {
                    LaunchError::Files(format!("it cannot be checked out: {error}"))
                })?;
                let folder = tree.join(way);
                if !folder.is_dir() {
                    return Err(LaunchError::Files(format!("it has no folder {}", way.display())));
                }
                self.launcher.run_hook_in("build", build, &folder, *deadline)?;
                specimen.folder.insert(folder).clone()
            }
        };
        self.launcher.run_hook_in("prepare", prepare, &folder, *deadline)?;
        let mut launch = launch.clone();
        launch.settings.cwd = Some(folder);
        Ok(launch)
    }
}
