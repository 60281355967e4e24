//! The one loop of starts, with their order, the deadline, Ctrl-C and what counts as a failure.

use std::path::Path;
use std::time::Duration;

use super::side::Side;
use crate::launch::{LaunchError, Launcher, Start};
use crate::model::launch::Launch;
use crate::model::{Nanos, Outcome, Recording, Run};
use crate::text::phrases;

/// Why the starts ended before they had an answer.
#[derive(Debug)]
pub enum EarlyStop {
    OutOfTime,
    Interrupted,
    /// With the name of the side, tool or hook that could not be run.
    Fault(String, LaunchError),
}

pub type Result<T, E = EarlyStop> = std::result::Result<T, E>;

impl EarlyStop {
    /// A hook's fault, as that of the side which it ran for.
    pub fn of(self, side: &str) -> Self {
        match self {
            Self::Fault(_, fault) => Self::Fault(side.to_owned(), fault),
            other => other,
        }
    }
}

/// On the launcher's clock.
#[derive(Clone, Copy)]
pub enum Deadline {
    /// No round but the first is begun that is expected to end later.
    Soft(Duration),
    /// The same for the first too, and a start that is still under way then is stopped.
    Hard(Duration),
}

/// The order of the sides within a round.
pub enum Order {
    Fixed,
    /// Each round is the reverse of the last, so that neither going first nor a steady drift favours a side.
    /// Each odd one goes in a random direction, and the middle stays in the middle.
    Reversing(fastrand::Rng),
    /// The same, but each odd round is in any order.
    Shuffled(fastrand::Rng),
}

pub struct Plan {
    pub sides: usize,
    pub most_rounds: u32,
    pub order: Order,
}

/// What is made of the rounds. A side is known by its index, and the rounds count from 1.
pub trait Experiment {
    /// Takes out the sides that need no further round. The rounds end when none is left.
    fn narrow(&mut self, scheduler: &Scheduler, sides: &mut Vec<usize>);

    /// Starts one side. False ends the rounds.
    fn turn(&mut self, scheduler: &mut Scheduler, side: usize, round: u32) -> Result<bool>;

    /// After each round that was not cut short.
    fn end_round(&mut self, _: &Scheduler, _round: u32) {}

    /// What a side's turn is expected to take. An experiment that has a use for part of a round expects nothing.
    fn cost(&self, _side: usize) -> Duration {
        Duration::ZERO
    }
}

/// The launcher's cleanup hook runs when it is dropped.
pub struct Scheduler {
    launcher: Box<dyn Launcher>,
    pub deadline: Option<Deadline>,
    /// Of the program, so far.
    pub starts: u32,
}

impl Scheduler {
    pub fn new(launcher: Box<dyn Launcher>) -> Self {
        Self { launcher, deadline: None, starts: 0 }
    }

    /// A round starts each side once, so that whatever the machine does meets them all alike.
    pub fn run(&mut self, experiment: &mut dyn Experiment, plan: Plan) -> Result<()> {
        let (mut sides, mut order) = (Vec::from_iter(0..plan.sides), plan.order);
        for round in 1..=plan.most_rounds {
            experiment.narrow(self, &mut sides);
            if sides.is_empty() {
                break;
            }
            let cost = sides.iter().map(|side| experiment.cost(*side)).sum();
            let is_owed = round == 1 && matches!(self.deadline, Some(Deadline::Soft(_)));
            if !is_owed && self.time_left().is_some_and(|left| left <= cost) {
                return Err(EarlyStop::OutOfTime);
            }
            match &mut order {
                Order::Fixed => {}
                Order::Shuffled(random) if round % 2 == 1 => random.shuffle(&mut sides),
                Order::Reversing(random) if round % 2 == 1 => {
                    if random.bool() {
                        sides.reverse();
                    }
                }
                _ => sides.reverse(),
            }
            for &side in &sides {
                if !experiment.turn(self, side, round)? {
                    return Ok(());
                }
            }
            experiment.end_round(self, round);
        }
        Ok(())
    }

    /// None for a start that did not become ready, which is then the side's failure.
    pub fn start(&mut self, side: &mut Side, label: &str) -> Result<Option<Start>> {
        let (mut launch, began) = (side.launch.clone(), self.now());
        if let Some((script, folder)) = side.prepare.as_deref().zip(launch.settings.cwd.as_deref())
        {
            self.run_script("prepare", Some(script), folder).map_err(|it| it.of(&side.name))?;
        }
        launch.settings.timeout = launch.settings.timeout.min(self.limit()?);
        let was_limited = launch.settings.timeout < side.launch.settings.timeout;
        let start = self.launcher.start(&launch, label, side.keep_running);
        side.cost = self.now() - began;
        self.starts += u32::from(start.is_ok());
        match start {
            start if self.launcher.is_interrupted() => {
                side.interrupted = start.ok();
                Err(EarlyStop::Interrupted)
            }
            Err(fault) => Err(EarlyStop::Fault(side.name.clone(), fault)),
            Ok(start) if start.run.is_ready() => {
                side.port = side.port.or(start.port);
                Ok(Some(start))
            }
            Ok(start) if was_limited && start.run.outcome == Outcome::TimedOut => {
                Err(EarlyStop::OutOfTime)
            }
            Ok(Start { head, run, .. }) => {
                side.failure = Some(Recording::new(head, run));
                Ok(None)
            }
        }
    }

    /// Runs a program that is not the one to measure.
    pub fn run_tool(&mut self, launch: &Launch, label: &str) -> Result<Run> {
        let run = self.launcher.run_tool(launch, label);
        self.checked(label, run)
    }

    /// The id of the image that a command for a container would run now.
    pub fn image(&self, launch: &Launch) -> Result<Option<String>> {
        self.checked("the image", self.launcher.image(launch))
    }

    /// Runs a hook that has a folder of its own, such as a build.
    pub fn run_script(
        &mut self,
        name: &'static str,
        script: Option<&str>,
        folder: &Path,
    ) -> Result<()> {
        let limit = self.limit()?.to_duration();
        let ran = script.map_or(Ok(()), |it| self.launcher.run_script(name, it, folder, limit));
        self.checked(name, ran)
    }

    /// Ctrl-C and the deadline come before a fault, which they may have caused.
    pub fn checked<T>(&self, name: &str, result: Result<T, LaunchError>) -> Result<T> {
        match result {
            _ if self.launcher.is_interrupted() => Err(EarlyStop::Interrupted),
            Ok(value) => Ok(value),
            Err(fault) => self.limit().and(Err(EarlyStop::Fault(name.to_owned(), fault))),
        }
    }

    /// What anything that is begun now may take at most.
    pub fn limit(&self) -> Result<Nanos> {
        match (self.deadline, self.time_left()) {
            (Some(Deadline::Hard(_)), Some(Duration::ZERO)) => Err(EarlyStop::OutOfTime),
            (Some(Deadline::Hard(_)), Some(left)) => Ok(left.into()),
            _ => Ok(Nanos::MAX),
        }
    }

    pub fn time_left(&self) -> Option<Duration> {
        let (Deadline::Soft(at) | Deadline::Hard(at)) = self.deadline?;
        Some(at.saturating_sub(self.now()))
    }

    /// Words a stretch of time that is known only roughly, and ends at the deadline at the latest.
    pub fn estimate(&self, bounds: [Duration; 2]) -> String {
        let left = self.time_left().unwrap_or(Duration::MAX);
        let [least, most] = bounds.map(|time| phrases::roughly(time.min(left)));
        if least == most { format!("about {most}") } else { format!("{least} to {most}") }
    }

    pub fn now(&self) -> Duration {
        self.launcher.now()
    }

    pub fn note(&self, text: &str) {
        self.launcher.note(text);
    }

    pub fn folder(&self) -> &Path {
        self.launcher.folder()
    }
}

impl From<EarlyStop> for LaunchError {
    /// For an experiment that has no deadline, and no use for its sides' names.
    fn from(stop: EarlyStop) -> Self {
        match stop {
            EarlyStop::Fault(_, fault) => fault,
            EarlyStop::OutOfTime | EarlyStop::Interrupted => Self::Interrupted,
        }
    }
}
