//! Several starts of a command, each of which counts by itself: as it is given, or under several CPU limits.

use super::scheduler::{Experiment, Order, Plan, Result, Scheduler};
use super::side::{self, Side};
use super::warming::Warming;
use crate::analysis::regression::first_start;
use crate::launch::{self, LaunchError, Running, Start};
use crate::model::launch::Launch;
use crate::model::{Code, Cpus, Outcome, Recording, Run, Warning};
use crate::text::phrases::optional;

#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub runs: u32,
    pub warmups: u32,
    /// Leave the last run's program running.
    pub keep_running: bool,
}

/// What a gate adds to a series.
pub struct Gating<'a> {
    pub warming: Warming,
    /// The series goes on past its own runs, up to so many in all, while there is a reason.
    pub most_runs: u32,
    pub reason_to_go_on: &'a dyn Fn(&Recording) -> Option<String>,
}

pub struct Recorded {
    pub recording: Recording,
    pub running: Option<Box<dyn Running>>,
    /// Why the series ended early, where that was not the program's doing.
    pub cut_short_by: Option<LaunchError>,
}

pub struct UnderLimits {
    /// The smallest first. A start that was not ready is the last of its limit.
    pub limits: Vec<(Cpus, Recording)>,
    /// The one that the program served on.
    pub port: Option<u16>,
    /// The first start of all, if it failed for another reason than time.
    pub failure: Option<Recording>,
    pub cut_short_by: Option<LaunchError>,
}

impl Series {
    /// A start that is not ready ends the series and is recorded, even a warm-up. After Ctrl-C or
    /// a fault, the recording has the runs that were finished, or else the start that was cut short.
    pub fn record(
        self,
        scheduler: &mut Scheduler,
        launch: &Launch,
        gating: Option<Gating>,
    ) -> launch::Result<Recorded> {
        let mut sides = [Side::new("", launch.clone())];
        let mut gate = gating.map(|gating| Gate { gating, given: launch, warm_up: None });
        let cut_short_by =
            self.run(scheduler, &mut sides, gate.as_mut()).err().map(LaunchError::from);
        let [mut side] = sides;
        let unfinished = side.interrupted.take().filter(|start| !start.run.is_ready());
        let unfinished = unfinished.map(|Start { head, run, .. }| Recording::new(head, run));
        let Some(mut recording) = side.take_all().or(unfinished) else {
            return Err(cut_short_by.unwrap_or(LaunchError::Interrupted));
        };
        recording.head.commit = launch::commit(launch.settings.cwd.as_deref());
        if cut_short_by.is_some() {
            let finished = recording.runs().iter().filter(|run| run.is_ready()).count();
            let message =
                format!("interrupted after {finished} of {} runs", self.runs.max(finished as u32));
            recording.head.warnings.push(Warning::new(Code::Interrupted, message));
        }
        if let Some(Gate { gating, warm_up, .. }) = gate {
            let first = first_start::warning(&recording, warm_up.as_ref());
            recording.head.warnings.extend(gating.warming.warning.into_iter().chain(first));
        }
        Ok(Recorded { recording, running: side.running, cut_short_by })
    }

    /// `limits` are in rising order. The warm-ups have the largest, and each round begins with that.
    pub fn under(self, limits: &[Cpus], scheduler: &mut Scheduler, launch: &Launch) -> UnderLimits {
        let mut sides = Vec::from_iter(limits.iter().rev().map(|limit| {
            let mut side = Side::new(limit.to_string(), launch.clone());
            side.launch.settings.cpus = Some(*limit);
            side
        }));
        let cut_short_by = self.run(scheduler, &mut sides, None).err().map(LaunchError::from);
        let port = sides.iter().find_map(|side| side.port);
        let failure = is_broken(&sides).then(|| sides[0].failure.take()).flatten();
        let measured = limits.iter().zip(sides.iter_mut().rev());
        let limits = measured.filter_map(|(limit, side)| Some((*limit, side.take_all()?)));
        UnderLimits { limits: limits.collect(), port, failure, cut_short_by }
    }

    fn run(
        self,
        scheduler: &mut Scheduler,
        sides: &mut [Side],
        gate: Option<&mut Gate>,
    ) -> Result<()> {
        let most_runs = gate.as_ref().map_or(0, |it| it.gating.most_runs).max(self.runs);
        let most_rounds = self.warmups.saturating_add(most_runs);
        let plan = Plan { sides: sides.len(), most_rounds, order: Order::Fixed };
        scheduler.run(&mut Runs { series: self, most_runs, sides, gate }, plan)
    }
}

/// Whether the only start so far has failed, and not for want of time, so that no other side is worth a try.
fn is_broken(sides: &[Side]) -> bool {
    let all = sides.iter().flat_map(|side| side.recording.iter().chain(&side.failure));
    let outcomes = Vec::from_iter(all.flat_map(Recording::runs).take(2).map(|run| run.outcome));
    matches!(outcomes[..], [only] if !matches!(only, Outcome::Ready | Outcome::TimedOut))
}

struct Gate<'a> {
    gating: Gating<'a>,
    given: &'a Launch,
    /// The very first start, if it does not count.
    warm_up: Option<Run>,
}

impl Gate<'_> {
    /// Whether a start that was to count must be made again.
    fn repeats(&mut self, scheduler: &Scheduler, side: &mut Side, run: &Run, counts: bool) -> bool {
        let is_warm_up = self.gating.warming.is_warm_up(scheduler, &[run]);
        side.launch = self.gating.warming.launch(self.given);
        if is_warm_up || !counts {
            self.warm_up.get_or_insert_with(|| run.clone());
        }
        is_warm_up && counts
    }
}

/// Its first rounds are the warm-ups, which only the first side has. A side is named for its limit, if it has one.
struct Runs<'a, 'g> {
    series: Series,
    most_runs: u32,
    sides: &'a mut [Side],
    gate: Option<&'a mut Gate<'g>>,
}

impl Experiment for Runs<'_, '_> {
    fn narrow(&mut self, scheduler: &Scheduler, sides: &mut Vec<usize>) {
        sides.retain(|at| self.sides[*at].failure.is_none());
        if let Some((gate, recording)) = self.gate.as_ref().zip(self.sides[0].recording.as_ref())
            && !sides.is_empty()
            && recording.runs().len() >= self.series.runs as usize
        {
            match (gate.gating.reason_to_go_on)(recording) {
                Some(reason) => scheduler.note(&format!("Starting it again, since {reason}.")),
                None => sides.clear(),
            }
        }
    }

    fn turn(&mut self, scheduler: &mut Scheduler, at: usize, round: u32) -> Result<bool> {
        let (Series { runs, warmups, keep_running }, side) = (self.series, &mut self.sides[at]);
        let (run, is_alone) = (round.saturating_sub(warmups), side.name.is_empty());
        let label = match run {
            0 if at > 0 => return Ok(true),
            0 if is_alone => format!("warm-up {round} of {warmups}"),
            0 => format!("warm-up at {}", side.name),
            _ if run > runs => format!("run {run} of at most {}", self.most_runs),
            _ if is_alone => format!("run {run} of {runs}"),
            _ => format!("run {run} of {runs} at {}", side.name),
        };
        side.keep_running = keep_running && run == runs;
        let started = scheduler.start(side, &label);
        if let (Some(gate), Ok(Some(start))) = (&mut self.gate, &started)
            && gate.repeats(scheduler, side, &start.run, run > 0)
        {
            return self.turn(scheduler, at, round);
        }
        // Ctrl-C may have come only as the program was being stopped.
        let late = side.interrupted.take_if(|start| start.run.is_ready());
        let (start, stop) = started.map_or_else(|stop| (late, Some(stop)), |start| (start, None));
        match (&start, &side.failure) {
            (Some(_), _) if is_alone && (warmups, runs, run) == (0, 1, 1) => {}
            (Some(Start { run, .. }), _) => {
                let engine =
                    optional(run.engine_time.map(|it| format!(", after the engine's {it}")));
                scheduler.note(&format!("{label}: {}{engine}", run.total))
            }
            (_, Some(failure)) if !is_alone => {
                scheduler.note(&format!("{label}: not ready after {}", failure.reported().total))
            }
            _ => {}
        }
        start.filter(|_| run > 0).into_iter().for_each(|start| side.keep(start));
        side::require_ready_lines(self.sides, |_| "another run");
        stop.map_or(Ok(!is_broken(self.sides)), Err)
    }
}
