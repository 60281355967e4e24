//! Builds each commit once, starts it when asked, and keeps what came of that.

use std::path::PathBuf;

use crate::analysis::regression::summarize::summarize;
use crate::experiment::checkouts::{Paths, Ran, Setup, check_out};
use crate::experiment::scheduler::{EarlyStop, Experiment, Order, Plan, Result, Scheduler};
use crate::experiment::side::Side;
use crate::experiment::warming::Warming;
use crate::launch::{LaunchError, Start};
use crate::model::{Commit, Outcome, Recording, Summary, secrets};

/// A commit that has been tried.
pub struct Revision {
    pub commit: Commit,
    /// One for each start that became ready, in their order.
    recordings: Vec<Recording>,
    pub summaries: Vec<Summary>,
    pub skip: Option<Skip>,
    is_built: bool,
    warming: Warming,
}

#[derive(Clone)]
pub enum Skip {
    /// With all that is known of why.
    Unbuilt(String),
    NotReady(Box<Recording>),
    /// Its start ran this file, which is the user's or another commit's.
    RanAnothers(String),
}

pub struct Revisions {
    pub scheduler: Scheduler,
    pub setup: Setup,
    pub paths: Paths,
    /// In the order in which they were first tried.
    pub tried: Vec<Revision>,
    /// For the order of the starts.
    pub random: fastrand::Rng,
}

impl Skip {
    pub fn reason(&self) -> String {
        match self {
            Self::Unbuilt(why) => why.lines().next().unwrap_or_default().to_owned(),
            Self::NotReady(it) if it.reported().outcome == Outcome::TimedOut => {
                "its start timed out".to_owned()
            }
            Self::RanAnothers(file) => format!("it ran {file}, which is not its own"),
            Self::NotReady(_) => "it does not start".to_owned(),
        }
    }
}

impl Revisions {
    pub fn find(&self, commit: &Commit) -> Option<&Revision> {
        find(&self.tried, commit)
    }

    pub fn summaries(&self, commit: &Commit) -> &[Summary] {
        summaries(&self.tried, commit)
    }

    pub fn is_skipped(&self, commit: &Commit) -> bool {
        self.find(commit).is_some_and(|it| it.skip.is_some())
    }

    /// From the starts so far.
    pub fn limit_timeout(&mut self) {
        let totals = self.tried.iter().flat_map(|it| &it.summaries).map(|it| it.total);
        self.setup.launch.settings.limit_timeout(totals.max().unwrap_or_default());
    }

    /// False if it is skipped.
    pub fn build(&mut self, commit: &Commit) -> Result<bool> {
        let revision = entry(&mut self.tried, commit);
        let built = revision.build(&mut self.scheduler, &self.setup, &mut self.paths);
        revision.skip = or_unbuilt(built)?.err();
        Ok(revision.skip.is_none())
    }

    /// Until it has had so many starts. False if it is skipped.
    pub fn start_until(&mut self, commit: &Commit, starts: usize) -> Result<bool> {
        self.rounds([commit], Order::Fixed, |[all]| all.len() >= starts)
    }

    /// Until `is_enough` says so of all the starts that each has had. False if one of them is skipped.
    pub fn rounds<const N: usize>(
        &mut self,
        commits: [&Commit; N],
        order: Order,
        is_enough: impl FnMut([&[Summary]; N]) -> bool,
    ) -> Result<bool> {
        let Self { scheduler, setup, paths, tried, .. } = self;
        let mut rounds = Rounds { setup, paths, tried, commits, is_enough };
        scheduler.run(&mut rounds, Plan { sides: N, most_rounds: u32::MAX, order })?;
        Ok(!commits.iter().any(|it| self.is_skipped(it)))
    }
}

/// All have paths of one length, by which a JVM's allocation moves.
pub fn tree_of(commit: &Commit, scheduler: &Scheduler) -> PathBuf {
    scheduler.folder().join("commits").join(&commit.hash[..12])
}

fn find<'a>(tried: &'a [Revision], commit: &Commit) -> Option<&'a Revision> {
    tried.iter().find(|it| it.commit == *commit)
}

fn entry<'a>(tried: &'a mut Vec<Revision>, commit: &Commit) -> &'a mut Revision {
    match tried.iter().position(|it| it.commit == *commit) {
        Some(at) => &mut tried[at],
        None => tried.push_mut(Revision::of(commit.clone())),
    }
}

/// Parts a commit's own faults from those that end the search.
fn or_unbuilt<T>(result: Result<T>) -> Result<Result<T, Skip>> {
    use LaunchError::{Files, Hook, Spawn};
    match result {
        Err(EarlyStop::Fault(_, fault @ (Hook { .. } | Spawn { .. } | Files(_)))) => {
            Ok(Err(Skip::Unbuilt(fault.to_string())))
        }
        other => other.map(Ok),
    }
}

fn summaries<'a>(tried: &'a [Revision], commit: &Commit) -> &'a [Summary] {
    find(tried, commit).map_or(&[], |it| &it.summaries)
}

struct Rounds<'a, const N: usize, F> {
    setup: &'a Setup,
    paths: &'a mut Paths,
    tried: &'a mut Vec<Revision>,
    commits: [&'a Commit; N],
    is_enough: F,
}

impl<const N: usize, F: FnMut([&[Summary]; N]) -> bool> Experiment for Rounds<'_, N, F> {
    fn narrow(&mut self, _: &Scheduler, sides: &mut Vec<usize>) {
        let is_skipped = |it| find(self.tried, it).is_some_and(|it| it.skip.is_some());
        if self.commits.into_iter().any(is_skipped)
            || (self.is_enough)(self.commits.map(|it| summaries(self.tried, it)))
        {
            sides.clear();
        }
    }

    /// A commit that has started before is tried twice.
    fn turn(&mut self, scheduler: &mut Scheduler, side: usize, _: u32) -> Result<bool> {
        let (commit, tried) = (self.commits[side], &mut *self.tried);
        let sign =
            tried.iter().flat_map(|it| it.recordings.first()).find_map(Recording::sign_of_ready);
        let revision = entry(tried, commit);
        let mut started = revision.start(scheduler, self.setup, self.paths, sign)?;
        if started.is_err() && !revision.recordings.is_empty() {
            started = revision.start(scheduler, self.setup, self.paths, sign)?;
        }
        match started {
            Ok(recording) => {
                revision.summaries.push(summarize(&recording));
                revision.recordings.push(recording);
            }
            Err(skip) => {
                scheduler.note(&format!("{} is skipped: {}", commit.short(), skip.reason()));
                revision.skip = Some(skip);
            }
        }
        Ok(revision.skip.is_none())
    }
}

impl Revision {
    fn of(commit: Commit) -> Self {
        Self {
            commit,
            recordings: Vec::new(),
            summaries: Vec::new(),
            skip: None,
            is_built: false,
            warming: Warming::default(),
        }
    }

    /// Of its last so many starts.
    pub fn recording(&self, count: usize) -> Option<Recording> {
        let mut starts = self.recordings.iter().rev().take(count);
        let mut all = starts.next()?.clone();
        starts.for_each(|it| all.push(it.reported().clone()));
        Some(all)
    }

    /// `sign` is what any commit has done to be ready, so that this one must too.
    fn start(
        &mut self,
        scheduler: &mut Scheduler,
        setup: &Setup,
        paths: &mut Paths,
        sign: Option<&str>,
    ) -> Result<Result<Recording, Skip>> {
        let mut side = Side::new(self.commit.short(), setup.launch.clone());
        let label = format!("starting: {}", side.name);
        let tree = tree_of(&self.commit, scheduler);
        let started = self.build(scheduler, setup, paths).and_then(|()| {
            side.launch = self.warming.launch(&setup.launch_in(&tree, paths));
            side.prepare = setup.prepare.clone();
            scheduler.start(&mut side, &label)
        });
        let mut recording = match or_unbuilt(started)? {
            Ok(Some(Start { mut head, run, .. })) => {
                head.commit = Some(self.commit.hash.clone());
                Recording::new(head, run)
            }
            Ok(None) => side.failure.expect("a start that is not ready has one"),
            Err(skip) => return Ok(Err(skip)),
        };
        // Another's code may also be why it failed.
        match paths.review(&tree, &side.launch, &recording.reported().code) {
            Ran::Own => {}
            Ran::Redirected(variable) => {
                scheduler.note(&format!(
                    "It loaded another checkout's code, so each commit's own now goes first on {variable}."
                ));
                return self.start(scheduler, setup, paths, sign);
            }
            Ran::Another(file) => {
                return Ok(Err(Skip::RanAnothers(secrets::masked(&file.to_string_lossy()))));
            }
        }
        let run = recording.reported();
        if run.is_ready() && self.warming.is_warm_up(scheduler, &[run]) {
            return self.start(scheduler, setup, paths, sign);
        }
        if let Some(sign) = sign {
            recording.require_sign(sign, "another commit");
        }
        let is_ready = recording.reported().is_ready();
        Ok(if is_ready { Ok(recording) } else { Err(Skip::NotReady(recording.into())) })
    }

    /// Once.
    fn build(&mut self, scheduler: &mut Scheduler, setup: &Setup, paths: &mut Paths) -> Result<()> {
        if !self.is_built {
            let tree = tree_of(&self.commit, scheduler);
            let checked_out = check_out(&setup.repository.top, &self.commit.hash, &tree);
            setup
                .build_in(&tree, checked_out, scheduler, paths)
                .map_err(|it| it.of(self.commit.short()))?;
            self.is_built = true;
        }
        Ok(())
    }
}
