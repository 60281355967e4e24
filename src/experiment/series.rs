//! Several starts of a command, each of which counts by itself: as it is given, or under several CPU limits.

use super::scheduler::{Experiment, Order, Plan, Result, Scheduler};
use super::side::{self, Side};
use crate::launch::{self, LaunchError, Program, Start};
use crate::model::launch::Launch;
use crate::model::{Code, Cpus, Outcome, Recording, Warning};

#[derive(Clone, Copy, Debug)]
pub struct Series {
    pub runs: u32,
    pub warmups: u32,
    /// Leave the last run's program running.
    pub keep_running: bool,
}

pub struct Recorded {
    pub recording: Recording,
    pub running: Option<Program>,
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
    pub fn record(self, scheduler: &mut Scheduler, launch: &Launch) -> launch::Result<Recorded> {
        let mut sides = [Side::new("", launch.clone())];
        let cut_short_by = self.run(scheduler, &mut sides).err().map(LaunchError::from);
        let [mut side] = sides;
        let unfinished = side.interrupted.take().filter(|start| !start.run.is_ready());
        let unfinished = unfinished.map(|Start { head, run, .. }| Recording::new(head, run));
        let Some(mut recording) = side.take_all().or(unfinished) else {
            return Err(cut_short_by.unwrap_or(LaunchError::Interrupted));
        };
        recording.head.commit = launch::commit(launch.settings.cwd.as_deref());
        if cut_short_by.is_some() {
            let finished = recording.runs().iter().filter(|run| run.is_ready()).count();
            let message = format!("interrupted after {finished} of {} runs", self.runs);
            recording.head.warnings.push(Warning::new(Code::Interrupted, message));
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
        let cut_short_by = self.run(scheduler, &mut sides).err().map(LaunchError::from);
        let port = sides.iter().find_map(|side| side.port);
        let failure = is_broken(&sides).then(|| sides[0].failure.take()).flatten();
        let measured = limits.iter().zip(sides.iter_mut().rev());
        let limits = measured.filter_map(|(limit, side)| Some((*limit, side.take_all()?)));
        UnderLimits { limits: limits.collect(), port, failure, cut_short_by }
    }

    fn run(self, scheduler: &mut Scheduler, sides: &mut [Side]) -> Result<()> {
        let most_rounds = self.warmups.saturating_add(self.runs);
        let plan = Plan { sides: sides.len(), most_rounds, order: Order::Fixed };
        scheduler.run(&mut Runs { series: self, sides }, plan)
    }
}

/// Whether the only start so far has failed, and not for want of time, so that no other side is worth a try.
fn is_broken(sides: &[Side]) -> bool {
    let all = sides.iter().flat_map(|side| side.recording.iter().chain(&side.failure));
    let outcomes = Vec::from_iter(all.flat_map(Recording::runs).take(2).map(|run| run.outcome));
    matches!(outcomes[..], [only] if !matches!(only, Outcome::Ready | Outcome::TimedOut))
}

/// Its first rounds are the warm-ups, which only the first side has. A side is named for its limit, if it has one.
struct Runs<'a> {
    series: Series,
    sides: &'a mut [Side],
}

impl Experiment for Runs<'_> {
    fn narrow(&mut self, _: &Scheduler, sides: &mut Vec<usize>) {
        sides.retain(|at| self.sides[*at].failure.is_none());
    }

    fn turn(&mut self, scheduler: &mut Scheduler, at: usize, round: u32) -> Result<bool> {
        let (Series { runs, warmups, keep_running }, side) = (self.series, &mut self.sides[at]);
        let (run, is_alone) = (round.saturating_sub(warmups), side.name.is_empty());
        let label = match run {
            0 if at > 0 => return Ok(true),
            0 if is_alone => format!("warm-up {round} of {warmups}"),
            0 => format!("warm-up at {}", side.name),
            _ if is_alone => format!("run {run} of {runs}"),
            _ => format!("run {run} of {runs} at {}", side.name),
        };
        side.keep_running = keep_running && run == runs;
        let started = scheduler.start(side, &label);
        // Ctrl-C may have come only as the program was being stopped.
        let late = side.interrupted.take_if(|start| start.run.is_ready());
        let (start, stop) = started.map_or_else(|stop| (late, Some(stop)), |start| (start, None));
        match (&start, &side.failure) {
            (Some(_), _) if is_alone && (warmups, runs) == (0, 1) => {}
            (Some(start), _) => scheduler.note(&format!("{label}: {}", start.run.total)),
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
