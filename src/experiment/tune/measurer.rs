//! Gets combinations of remedies ready, and measures them against a control.

use std::path::PathBuf;
use std::time::Duration;

use super::results::FirstRequest;
use crate::analysis::regression::requests;
use crate::analysis::stats::verdict::{Design, Finding};
use crate::experiment::pairs;
use crate::experiment::scheduler::{Deadline, EarlyStop, Scheduler};
use crate::experiment::side::Side;
use crate::model::launch::Launch;
use crate::model::{Code, Nanos, Recording, Run};
use crate::runtime::tuner::{Aids, Candidate, Rejection, Remedy, Result, Starter, Tuner};

pub struct Method {
    /// The names of the remedies that may change the application's behaviour.
    pub allowed: Vec<String>,
    pub aids: Aids,
    pub design: Design,
    pub warmups: u32,
    pub seed: u64,
}

/// Some remedies, ready to be measured.
#[derive(Clone)]
pub struct Combination {
    pub remedies: Vec<Remedy>,
    pub candidate: Candidate,
    /// What a start of it is likely to take.
    pub cost: Duration,
}

pub struct Measurer {
    pub method: Method,
    pub tuner: Box<dyn Tuner>,
    pub scheduler: Scheduler,
    /// The command as given, with its latest runs. Its failure ends the search.
    pub given: Side,
    pub first: Recording,
    /// Why the search ended early.
    pub stop: Option<EarlyStop>,
    /// What a start has read already.
    pub warm: Vec<PathBuf>,
}

pub fn first_requests(sides: [&Side; 2]) -> Option<FirstRequest> {
    let [without, with] = sides.map(|side| requests::total(side.recording.as_ref()?));
    Some(FirstRequest { first_ns: with?, without_ns: without? })
}

impl Combination {
    /// With no runs. It is called by its last remedy.
    pub fn side(&self) -> Side {
        let name = self.remedies.last().map_or("", |it| &it.name);
        Side { cost: self.cost, ..Side::new(name, self.candidate.launch.clone()) }
    }
}

impl Measurer {
    /// It is warmed up where it has files that no start has read, or `is_untried`.
    pub fn prepare(&mut self, remedies: Vec<Remedy>, is_untried: bool) -> Result<Combination> {
        if self.is_over() && !remedies.is_empty() {
            return Err(no_time());
        }
        let mut starts = Preparation {
            scheduler: &mut self.scheduler,
            name: remedies.last().map_or("", |it| &it.name),
            cost: Duration::ZERO,
            stop: &mut self.stop,
        };
        let candidate = self.tuner.prepare(&remedies, &mut starts)?;
        if is_untried || candidate.files.iter().any(|file| !self.warm.contains(file)) {
            // The start that checked an archive was a warm-up.
            let has_started = candidate.archive.is_some() && starts.cost > Duration::ZERO;
            for _ in u32::from(has_started)..self.method.warmups {
                let run = starts.start(candidate.launch.clone(), "warm-up")?;
                if !run.is_ready() {
                    return Err(Rejection::Failed(self.tuner.why_not_ready(&run)));
                }
            }
        }
        self.warm.extend(candidate.files.iter().cloned());
        Ok(Combination { cost: starts.cost, remedies, candidate })
    }

    fn is_over(&self) -> bool {
        self.given.failure.is_some()
            || matches!(self.stop, Some(EarlyStop::Interrupted | EarlyStop::Fault(..)))
    }

    /// In at most that share of the time that is left. Gives a side for the control, which is the command as
    /// given unless there is a `base`, and one for each combination.
    pub fn measure(
        &mut self,
        base: Option<&Combination>,
        combinations: &[Combination],
        share: f64,
        mut is_settled: impl FnMut(&[Side], usize) -> bool,
    ) -> Vec<Side> {
        let Side { name, launch, cost, .. } = &self.given;
        let given = || Side { cost: *cost, ..Side::new(name, launch.clone()) };
        let mut sides = vec![base.map_or_else(given, Combination::side)];
        sides.extend(combinations.iter().map(Combination::side));
        if self.is_over() || combinations.is_empty() {
            return sides;
        }
        let cost = sides[0].cost;
        sides.iter_mut().filter(|it| it.cost.is_zero()).for_each(|it| it.cost = cost);
        let (Method { design, seed, .. }, scheduler) = (&self.method, &mut self.scheduler);
        let whole = scheduler.deadline;
        let round: Duration = sides.iter().map(|side| side.cost).sum();
        // One round is worth more than any reserve.
        let allowed =
            scheduler.time_left().map(|left| left.mul_f64(share).max(round * 2).min(left));
        scheduler.deadline = allowed.map(|allowed| Deadline::Hard(scheduler.now() + allowed));
        let is_settled = |_: &_, sides: &[Side], at| is_settled(sides, at);
        let ended = pairs::alternate(scheduler, &mut sides, design.most_pairs(), *seed, is_settled);
        (scheduler.deadline, self.stop) = (whole, ended.err().or(self.stop.take()));
        if base.is_none() {
            self.given.failure = sides[0].failure.clone();
            self.given.recording = sides[0].recording.clone().or(self.given.recording.take());
        }
        sides
    }

    pub fn finding(&self, control: &Side, side: &Side) -> Result<Finding> {
        let is_unused = |run: &Run| run.warnings.iter().any(|it| it.is(Code::ArchiveUnused));
        if let Some(failure) = &side.failure {
            Err(Rejection::Failed(self.tuner.why_not_ready(failure.reported())))
        } else if let (Some(_), Some(Err(why))) =
            (requests::total(&self.first), side.recording.as_ref().map(requests::all_medians))
        {
            Err(Rejection::Failed(why))
        } else if !is_unused(self.first.reported()) && side.runs().iter().any(is_unused) {
            Err(Rejection::Unused)
        } else {
            self.method.design.judge(&side.pairs_with(control)).ok_or_else(no_time)
        }
    }
}

/// The starts that prepare one candidate. They count for no figure.
struct Preparation<'a> {
    scheduler: &'a mut Scheduler,
    name: &'a str,
    /// What the last start took.
    cost: Duration,
    /// Why the whole search has ended.
    stop: &'a mut Option<EarlyStop>,
}

pub fn no_time() -> Rejection {
    Rejection::Skipped("the search ended before it was measured".to_owned())
}

impl Preparation<'_> {
    fn end(&mut self, stop: EarlyStop) -> Rejection {
        *self.stop = Some(stop);
        no_time()
    }

    /// What cannot be launched rules out this candidate, and not the others.
    fn reject(&mut self, stop: EarlyStop, label: &str) -> Rejection {
        match stop {
            EarlyStop::Fault(_, fault) => Rejection::Failed(format!("{label}: {fault}")),
            stop => self.end(stop),
        }
    }
}

impl Starter for Preparation<'_> {
    fn start(&mut self, launch: Launch, label: &str) -> Result<Run> {
        let (mut side, title) = (Side::new(self.name, launch), format!("{label}: {}", self.name));
        let ready = self.scheduler.start(&mut side, &title);
        let ready = ready.map_err(|stop| self.reject(stop, label))?;
        self.cost = side.cost;
        let failed = side.failure.map(|failure| failure.reported().clone());
        Ok(failed.or(ready.map(|start| start.run)).expect("a start is ready or has failed"))
    }

    fn run_tool(&mut self, launch: &Launch, label: &str) -> Result<Run> {
        self.scheduler.run_tool(launch, label).map_err(|stop| self.reject(stop, label))
    }

    fn time_left(&mut self) -> Result<Nanos> {
        self.scheduler.limit().map_err(|stop| self.end(stop))
    }
}
