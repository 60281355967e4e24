//! Measures each remedy against the command as given, and then the winners together.

use std::time::{Duration, Instant};

use super::folder::TuneError;
use super::starter::{NO_TIME, Preparation};
use super::{Best, Folder, Trial, Tuning, best_command};
use crate::analysis::profile::own_culprits::own_culprits;
use crate::analysis::profile::report;
use crate::analysis::stats::verdict::{Design, Finding, Verdict};
use crate::experiment::pairs::{self, Deadline, EarlyStop, Plan, Side};
use crate::launch::{Launcher, Start};
use crate::model::{Code, Nanos, Recording, Run};
use crate::runtime;
use crate::runtime::tuner::{Candidate, Rejection, Remedy, Starter, Tuner};

const BEST: &str = "best";

pub struct Request {
    pub remedies: Vec<Remedy>,
    /// The names of those that may change the application's behaviour.
    pub allowed: Vec<String>,
    pub design: Design,
    pub warmups: u32,
    pub seed: u64,
    pub deadline: Option<Instant>,
}

pub struct Search<'l> {
    request: Request,
    tuner: Box<dyn Tuner>,
    first: Recording,
    launcher: Launcher<'l>,
    /// The command as given. Its failure ends the search.
    control: Side,
    /// Why the search ended early.
    stop: Option<EarlyStop>,
    notes: Vec<String>,
}

/// A candidate that was measured.
struct Measured {
    remedies: Vec<Remedy>,
    candidate: Candidate,
    finding: Finding,
    recording: Recording,
    is_afresh: bool,
}

impl<'l> Search<'l> {
    /// `first` is a start of the control.
    pub fn new(
        mut request: Request,
        launcher: Launcher<'l>,
        control: Side,
        first: Start,
        folder: &Folder,
    ) -> Result<Self, TuneError> {
        let first = Recording::new(first.head, first.run);
        let runtime = runtime::of(first.reported(), &first.head.environment);
        let tuner =
            runtime.tuner(&control.launch, &first, &folder.path).ok_or(TuneError::NoRemedies)?;
        let its = runtime.remedies();
        request
            .remedies
            .retain(|it| !it.flags.is_empty() || its.iter().any(|own| own.name == it.name));
        Ok(Self { request, tuner, first, launcher, control, stop: None, notes: Vec::new() })
    }

    /// Says which remedies fit, and how many starts they take. `roughly` words the time of those.
    pub fn announce(&self, roughly: impl Fn(Duration, Duration) -> String) {
        let Request { remedies, design, warmups, .. } = &self.request;
        let fitting = remedies
            .iter()
            .filter_map(|it| Some((&*it.name, self.tuner.fit(it).ok()?.has_archive)));
        let (names, archives): (Vec<_>, Vec<_>) = fitting.unzip();
        // An archive takes a training run, and a start that checks it in place of one warm-up.
        let to_make = |has_archive: bool| if has_archive { 1 + *warmups.max(&1) } else { *warmups };
        let (making, sides) =
            (archives.iter().copied().map(to_make).sum::<u32>(), names.len() as u32 + 1);
        let fewest = making + design.soonest() * sides;
        let most = making + to_make(archives.contains(&true)) + design.most_pairs() * (sides + 2);
        if !names.is_empty() {
            let (names, time) =
                (names.join(", "), roughly(self.control.cost * fewest, self.control.cost * most));
            self.launcher
                .note(&format!("Trying {names}: {fewest} to {most} more starts, in {time}."));
        }
    }

    /// Also gives the control back, and why the search ended early.
    pub fn run(mut self, folder: &Folder) -> Result<(Tuning, Side, Option<EarlyStop>), TuneError> {
        folder.clear_but(&[], &*self.tuner)?;
        let as_given = self.prepare(BEST, &[]).ok().expect("the command as given needs no start").0;
        let (trials, winners) = self.screen();
        let of_control = self.control.recording.clone();
        let best = self.combine(winners);
        let measured = trials.iter().filter(|it| it.result.is_ok()).map(|it| &it.remedy);
        self.notes.extend(self.tuner.notes(&Vec::from_iter(measured)));

        let candidate = best.as_ref().map_or(&as_given, |best| &best.candidate);
        folder.clear_but(&candidate.files, &*self.tuner)?;
        let given = of_control.as_ref().unwrap_or(&self.first);
        let mut warnings = report::warnings(given);
        warnings.retain(|warning| !warning.is(Code::Noisy));
        let tuning = Tuning {
            environment: self.first.head.environment.clone(),
            given: given.reported().total,
            trials,
            culprits: own_culprits(
                best.as_ref().map_or(given, |best| &best.recording),
                &*self.tuner,
            ),
            best: Best {
                remedies: best
                    .iter()
                    .flat_map(|best| &best.remedies)
                    .map(|it| it.name.clone())
                    .collect(),
                is_afresh: best.as_ref().is_some_and(|best| best.is_afresh),
                archive: candidate.archive,
                command: best_command::write(&self.control.launch, candidate, folder)?,
                finding: best.map(|best| best.finding),
            },
            notes: self.notes,
            starts: self.launcher.starts(),
            warnings,
        };
        Ok((tuning, self.control, self.stop))
    }

    /// All the remedies share each round's start of the control, which nearly halves the starts.
    fn screen(&mut self) -> (Vec<Trial>, Vec<Measured>) {
        let (mut trials, mut entered, mut sides) = (Vec::new(), Vec::new(), Vec::new());
        for remedy in self.request.remedies.clone() {
            let fit = self.tuner.fit(&remedy).map_err(Rejection::Skipped);
            let result =
                fit.and_then(|_| self.prepare(&remedy.name, std::slice::from_ref(&remedy)));
            let result = result.and_then(|(candidate, side)| {
                entered.push((trials.len(), candidate));
                sides.push(side);
                Err(Rejection::Skipped(NO_TIME.to_owned()))
            });
            trials.push(Trial { remedy, result, archive: None, held_back: None });
        }
        // The two sides of the combination get their share of the time that is left.
        let share = (sides.len() + 1) as f64 / (sides.len() + 3) as f64;
        let mut winners = Vec::new();
        for ((at, candidate), side) in entered.into_iter().zip(self.measure(sides, share)) {
            let trial = &mut trials[at];
            (trial.result, trial.archive) = (self.result_of(&side), candidate.archive);
            let gain = trial.result.clone().ok().filter(is_a_gain);
            let Some((finding, recording)) = gain.zip(side.recording) else { continue };
            trial.held_back = self.reason_to_hold_back(&trial.remedy, recording.reported());
            if trial.held_back.is_none() {
                let remedies = vec![trial.remedy.clone()];
                winners.push(Measured {
                    remedies,
                    candidate,
                    finding,
                    recording,
                    is_afresh: false,
                });
            }
        }
        (trials, winners)
    }

    fn prepare(&mut self, name: &str, remedies: &[Remedy]) -> Result<(Candidate, Side), Rejection> {
        if self.is_over() {
            return Err(Rejection::Skipped(NO_TIME.to_owned()));
        }
        let deadline = self.request.deadline.map_or(Deadline::None, Deadline::Hard);
        let (launcher, stop) = (&mut self.launcher, &mut self.stop);
        let mut starts = Preparation {
            launcher,
            deadline,
            name,
            cost: Duration::ZERO,
            total: Nanos::ZERO,
            stop,
        };
        let candidate = self.tuner.prepare(name, remedies, &mut starts)?;
        // The start that checked an archive was a warm-up, and the control has had its own.
        let warmups = if remedies.is_empty() { 0 } else { self.request.warmups };
        for _ in u32::from(candidate.archive.is_some())..warmups {
            if let Some(run) = starts.start(candidate.launch.clone(), "warm-up")? {
                return Err(Rejection::Failed(self.tuner.why_not_ready(&run)));
            }
        }
        let side = Side { cost: starts.cost, ..Side::new(name, candidate.launch.clone()) };
        Ok((candidate, side))
    }

    fn is_over(&self) -> bool {
        self.control.failure.is_some()
            || matches!(self.stop, Some(EarlyStop::Interrupted | EarlyStop::Fault(..)))
    }

    /// In at most that share of the time that is left. The control's runs are new ones.
    fn measure(&mut self, mut sides: Vec<Side>, share: f64) -> Vec<Side> {
        if self.is_over() || sides.is_empty() {
            return sides;
        }
        let Request { design, seed, deadline, .. } = self.request;
        sides.insert(
            0,
            Side {
                cost: self.control.cost,
                ..Side::new(&self.control.name, self.control.launch.clone())
            },
        );
        let round: Duration = sides.iter().map(|side| side.cost).sum();
        let deadline = deadline.map_or(Deadline::None, |at| {
            let left = at.saturating_duration_since(Instant::now());
            // One round is worth more than any reserve.
            Deadline::Hard(Instant::now() + left.mul_f64(share).max(round * 2).min(left))
        });
        let plan = Plan { most_rounds: design.most_pairs(), seed, deadline };
        if let Err(stop) =
            pairs::alternate(&mut self.launcher, &mut sides, plan, |control, side| {
                design.is_settled(&side.pairs_with(control))
            })
        {
            self.stop = Some(stop);
        }
        self.control = sides.remove(0);
        sides
    }

    fn result_of(&self, side: &Side) -> Result<Finding, Rejection> {
        let is_unused = |run: &Run| run.warnings.iter().any(|it| it.is(Code::ArchiveUnused));
        if let Some(failure) = &side.failure {
            Err(Rejection::Failed(self.tuner.why_not_ready(failure.reported())))
        } else if !is_unused(self.first.reported())
            && side.recording.iter().flat_map(Recording::runs).any(is_unused)
        {
            Err(Rejection::Unused)
        } else {
            let finding = self.request.design.judge(&side.pairs_with(&self.control));
            finding.ok_or(Rejection::Skipped(NO_TIME.to_owned()))
        }
    }

    /// A remedy that loses something of the application's own changes behaviour, whatever it claims.
    fn reason_to_hold_back(&self, remedy: &Remedy, run: &Run) -> Option<String> {
        let lost = self.tuner.lost(run).map(|lost| format!("with it {lost} is gone"));
        let reason = lost.or(remedy.changes_behaviour.then(|| "it changes behaviour".to_owned()));
        reason.filter(|_| !self.request.allowed.contains(&remedy.name))
    }

    /// The best packaging with all the flags that won. Failing that, the best remedy by itself.
    fn combine(&mut self, mut winners: Vec<Measured>) -> Option<Measured> {
        winners.sort_by(|one, other| one.finding.ratio.total_cmp(&other.finding.ratio));
        let mut has_packaging = false;
        winners.retain(|it| {
            let repackages = self.tuner.fit(&it.remedies[0]).is_ok_and(|fit| fit.repackages);
            !repackages || !std::mem::replace(&mut has_packaging, true)
        });
        if winners.len() > 1 {
            let remedies: Vec<_> =
                winners.iter().map(|winner| winner.remedies[0].clone()).collect();
            let together = Vec::from_iter(remedies.iter().map(|it| &*it.name)).join(" + ");
            match self.prepare(BEST, &remedies).and_then(|it| self.confirm(remedies, it)) {
                Ok(best) if is_a_gain(&best.finding) && !is_plainly_worse(&best, &winners[0]) => {
                    return Some(best);
                }
                Ok(_) => self
                    .notes
                    .push(format!("Together, {together} did no better than the first alone.")),
                Err(rejection) => self.note_rejection(&together, rejection),
            }
        }
        let alone = winners.into_iter().next()?;
        let (name, side) =
            (&alone.remedies[0].name, Side::new(BEST, alone.candidate.launch.clone()));
        match self.confirm(alone.remedies.clone(), (alone.candidate.clone(), side)) {
            Ok(best) if best.finding.ratio < 1.0 && best.finding.verdict != Verdict::Same => {
                return Some(best);
            }
            Err(Rejection::Skipped(_)) => return Some(alone),
            Ok(_) => self.notes.push(format!("Measured afresh, {name} showed no gain.")),
            Err(rejection) => self.note_rejection(name, rejection),
        }
        None
    }

    fn confirm(
        &mut self,
        remedies: Vec<Remedy>,
        (candidate, side): (Candidate, Side),
    ) -> Result<Measured, Rejection> {
        let side = self.measure(vec![side], 1.0).remove(0);
        let finding = self.result_of(&side)?;
        let recording = side.recording.expect("a finding comes from runs");
        Ok(Measured { remedies, candidate, finding, recording, is_afresh: true })
    }

    fn note_rejection(&mut self, names: &str, rejection: Rejection) {
        self.notes.push(match rejection {
            Rejection::Failed(why) => format!("The command with {names} failed: {why}"),
            Rejection::Unused => format!("The command with {names} ran without its archive."),
            Rejection::Skipped(_) => {
                format!("The search ended before {names} could be measured together.")
            }
        });
    }
}

fn is_plainly_worse(one: &Measured, other: &Measured) -> bool {
    one.finding.interval.zip(other.finding.interval).is_some_and(|((low, _), (_, high))| low > high)
}

/// Where the pairs are too few for a verdict, a gain counts if each pair shows this much of it.
const PLAIN_GAIN: f64 = 0.1;

fn is_a_gain(finding: &Finding) -> bool {
    let is_plain = || finding.pairs.iter().all(|[a, b]| b.share_of(*a) <= 1.0 - PLAIN_GAIN);
    finding.verdict == Verdict::Faster || (finding.interval.is_none() && is_plain())
}
