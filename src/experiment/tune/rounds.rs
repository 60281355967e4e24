//! Gets candidates ready, and starts them in rounds.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::starter::{NO_TIME, Preparation};
use crate::analysis::regression::requests;
use crate::analysis::stats::verdict::{Design, Finding};
use crate::experiment::pairs::{self, Deadline, EarlyStop, Plan, Side};
use crate::launch::Launcher;
use crate::model::{Code, Nanos, Recording, Run};
use crate::runtime::tuner::{Candidate, Rejection, Remedy, Starter, Tuner};

#[derive(Clone, Copy)]
pub struct Method {
    pub design: Design,
    pub warmups: u32,
    pub seed: u64,
    pub deadline: Option<Instant>,
}

/// Some remedies, ready to be measured.
#[derive(Clone)]
pub struct Entrant {
    pub remedies: Vec<Remedy>,
    pub candidate: Candidate,
    /// What a start of it is likely to take.
    pub cost: Duration,
}

pub struct Rounds<'l> {
    pub method: Method,
    pub tuner: Box<dyn Tuner>,
    pub launcher: Launcher<'l>,
    /// The command as given, with its latest runs. Its failure ends the search.
    pub given: Side,
    pub first: Recording,
    /// Why the search ended early.
    pub stop: Option<EarlyStop>,
    /// What a start has read already.
    pub warm: Vec<PathBuf>,
}

pub fn no_time() -> Rejection {
    Rejection::Skipped(NO_TIME.to_owned())
}

pub fn first_requests(sides: [&Side; 2]) -> Option<[Nanos; 2]> {
    let [one, other] = sides.map(|side| requests::total(side.recording.as_ref()?));
    Some([one?, other?])
}

impl Entrant {
    /// With no runs. It is called by its last remedy.
    pub fn side(&self) -> Side {
        let name = self.remedies.last().map_or("", |it| &it.name);
        Side { cost: self.cost, ..Side::new(name, self.candidate.launch.clone()) }
    }
}

impl Rounds<'_> {
    /// It is warmed up where it has files that no start has read, or `is_untried`.
    pub fn prepare(
        &mut self,
        remedies: Vec<Remedy>,
        is_untried: bool,
    ) -> Result<Entrant, Rejection> {
        if self.is_over() && !remedies.is_empty() {
            return Err(no_time());
        }
        let mut starts = Preparation {
            launcher: &mut self.launcher,
            deadline: self.method.deadline.map_or(Deadline::None, Deadline::Hard),
            name: remedies.last().map_or("", |it| &it.name),
            cost: Duration::ZERO,
            total: Nanos::ZERO,
            stop: &mut self.stop,
        };
        let candidate = self.tuner.prepare(&remedies, &mut starts)?;
        if is_untried || candidate.files.iter().any(|file| !self.warm.contains(file)) {
            // The start that checked an archive was a warm-up.
            let has_started = candidate.archive.is_some() && starts.cost > Duration::ZERO;
            for _ in u32::from(has_started)..self.method.warmups {
                if let Some(run) = starts.start(candidate.launch.clone(), "warm-up")? {
                    return Err(Rejection::Failed(self.tuner.why_not_ready(&run)));
                }
            }
        }
        self.warm.extend(candidate.files.iter().cloned());
        let cost = starts.cost;
        Ok(Entrant { remedies, candidate, cost })
    }

    fn is_over(&self) -> bool {
        self.given.failure.is_some()
            || matches!(self.stop, Some(EarlyStop::Interrupted | EarlyStop::Fault(..)))
    }

    /// In at most that share of the time that is left. Gives a side for the control, which is the command as
    /// given unless there is a `base`, and one for each entrant.
    pub fn measure(
        &mut self,
        base: Option<&Entrant>,
        entrants: &[Entrant],
        share: f64,
        is_settled: impl FnMut(&[Side], usize) -> bool,
    ) -> Vec<Side> {
        let Side { name, launch, cost, .. } = &self.given;
        let control = base
            .map_or_else(|| Side { cost: *cost, ..Side::new(name, launch.clone()) }, Entrant::side);
        let mut sides = vec![control];
        sides.extend(entrants.iter().map(Entrant::side));
        if self.is_over() || entrants.is_empty() {
            return sides;
        }
        let cost = sides[0].cost;
        sides.iter_mut().filter(|it| it.cost.is_zero()).for_each(|it| it.cost = cost);
        let Method { design, seed, deadline, .. } = self.method;
        let round: Duration = sides.iter().map(|side| side.cost).sum();
        let deadline = deadline.map_or(Deadline::None, |at| {
            let left = at.saturating_duration_since(Instant::now());
            // One round is worth more than any reserve.
            Deadline::Hard(Instant::now() + left.mul_f64(share).max(round * 2).min(left))
        });
        let plan = Plan { most_rounds: design.most_pairs(), seed, deadline };
        if let Err(stop) = pairs::alternate(&mut self.launcher, &mut sides, plan, is_settled) {
            self.stop = Some(stop);
        }
        if base.is_none() {
            self.given.failure = sides[0].failure.clone();
            self.given.recording = sides[0].recording.clone().or(self.given.recording.take());
        }
        sides
    }

    pub fn finding(&self, control: &Side, side: &Side) -> Result<Finding, Rejection> {
        let is_unused = |run: &Run| run.warnings.iter().any(|it| it.is(Code::ArchiveUnused));
        if let Some(failure) = &side.failure {
            Err(Rejection::Failed(self.tuner.why_not_ready(failure.reported())))
        } else if let (Some(_), Some(Err(why))) =
            (requests::total(&self.first), side.recording.as_ref().map(requests::all_medians))
        {
            Err(Rejection::Failed(why))
        } else if !is_unused(self.first.reported())
            && side.recording.iter().flat_map(Recording::runs).any(is_unused)
        {
            Err(Rejection::Unused)
        } else {
            self.method.design.judge(&side.pairs_with(control)).ok_or_else(no_time)
        }
    }
}
