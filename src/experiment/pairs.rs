//! Starts several commands alternately, so that whatever the machine does meets them all alike.
//!
//! A round starts each side once. Its order is random, and the next round's is the reverse, so
//! that neither going first nor a steady drift favours a side.

use std::time::{Duration, Instant};

use crate::launch::{LaunchError, Launcher, Start, interrupt};
use crate::model::launch::Launch;
use crate::model::{Nanos, Outcome, Recording};

pub struct Side {
    pub name: String,
    pub launch: Launch,
    /// A run for each round that it took part in, from the first on.
    pub recording: Option<Recording>,
    /// The start that was not ready, which ended its part.
    pub failure: Option<Recording>,
    /// What its last start took, with the hook before it and the stop after it.
    pub cost: Duration,
}

/// Why the rounds ended before they had an answer.
#[derive(Debug)]
pub enum EarlyStop {
    OutOfTime,
    Interrupted,
    /// With the side's name.
    Fault(String, LaunchError),
}

#[derive(Clone, Copy)]
pub struct Plan {
    pub most_rounds: u32,
    pub seed: u64,
    pub deadline: Deadline,
}

#[derive(Clone, Copy)]
pub enum Deadline {
    None,
    /// No round but the first is begun that is expected to end later.
    Soft(Instant),
    /// The same for the first too, and a start that is still under way then is stopped.
    Hard(Instant),
}

impl Deadline {
    /// What a start may take at most.
    pub fn limit(self, timeout: Nanos) -> Nanos {
        match self {
            Self::Hard(at) => timeout.min(at.saturating_duration_since(Instant::now()).into()),
            _ => timeout,
        }
    }

    fn allows(self, cost: Duration, is_first: bool) -> bool {
        match self {
            Self::None => true,
            Self::Soft(_) if is_first => true,
            Self::Soft(at) | Self::Hard(at) => Instant::now() + cost < at,
        }
    }
}

impl Side {
    pub fn new(name: impl Into<String>, launch: Launch) -> Self {
        Self { name: name.into(), launch, recording: None, failure: None, cost: Duration::ZERO }
    }

    /// The control's time and its own, for each round that both took part in.
    pub fn pairs_with(&self, control: &Self) -> Vec<[Nanos; 2]> {
        let [controls, own] =
            [control, self].map(|side| side.recording.iter().flat_map(Recording::runs));
        controls.zip(own).map(|(a, b)| [a.total, b.total]).collect()
    }

    /// A start that counts for nothing, unless it fails. None if it did.
    pub fn start(
        &mut self,
        launcher: &mut Launcher,
        label: &str,
        deadline: Deadline,
    ) -> Result<Option<Start>, EarlyStop> {
        let mut launch = self.launch.clone();
        launch.settings.timeout = deadline.limit(launch.settings.timeout);
        if launch.settings.timeout == Nanos::ZERO {
            return Err(EarlyStop::OutOfTime);
        }
        let began = Instant::now();
        let start = launcher.start(&launch, &format!("{label}: {}", self.name), false);
        self.cost = began.elapsed();
        let was_limited = launch.settings.timeout < self.launch.settings.timeout;
        match start {
            _ if interrupt::is_requested() => Err(EarlyStop::Interrupted),
            Err(fault) => Err(EarlyStop::Fault(self.name.clone(), fault)),
            Ok(start) if start.run.is_ready() => Ok(Some(start)),
            Ok(start) if was_limited && start.run.outcome == Outcome::TimedOut => {
                Err(EarlyStop::OutOfTime)
            }
            Ok(Start { head, run, .. }) => {
                self.failure = Some(Recording::new(head, run));
                Ok(None)
            }
        }
    }

    /// To give up early would otherwise be to win.
    fn require_ready_line(&mut self, who: &str) {
        self.recording.iter_mut().for_each(|recording| recording.require_ready_line(who));
        if let Some(unready) = self.recording.take_if(|it| !it.reported().is_ready()) {
            self.failure = Some(unready);
        }
    }

    fn keep(&mut self, Start { mut head, run, .. }: Start) {
        match &mut self.recording {
            Some(recording) => recording.push(run),
            None => {
                head.commit = crate::launch::commit(self.launch.settings.cwd.as_deref());
                self.recording = Some(Recording::new(head, run));
            }
        }
    }
}

/// The first side is the control, which each other is paired with. A side leaves when it fails or
/// `is_settled` says so of its place, and the rounds end with the control or with the last of the others. A round
/// that is cut short counts for no side.
pub fn alternate(
    launcher: &mut Launcher,
    sides: &mut [Side],
    plan: Plan,
    mut is_settled: impl FnMut(&[Side], usize) -> bool,
) -> Result<(), EarlyStop> {
    let mut random = fastrand::Rng::with_seed(plan.seed);
    let mut order: Vec<usize> = (0..sides.len()).collect();
    for round in 0..plan.most_rounds {
        order.retain(|&at| sides[at].failure.is_none() && (at == 0 || !is_settled(sides, at)));
        if order.len() < 2 || !order.contains(&0) {
            break;
        }
        if !plan.deadline.allows(order.iter().map(|at| sides[*at].cost).sum(), round == 0) {
            return Err(EarlyStop::OutOfTime);
        }
        if round.is_multiple_of(2) {
            random.shuffle(&mut order)
        } else {
            order.reverse()
        }

        let noun = if sides.len() == 2 { "pair" } else { "round" };
        let label = format!("{noun} {}", round + 1);
        let mut starts = Vec::new();
        for &at in &order {
            match sides[at].start(launcher, &label, plan.deadline)? {
                Some(start) => starts.push((at, start)),
                None if at == 0 || sides[1..].iter().all(|side| side.failure.is_some()) => {
                    return Ok(());
                }
                None => {}
            }
        }
        starts.sort_by_key(|(at, _)| *at);
        let times: Vec<_> = starts
            .iter()
            .map(|(at, start)| format!("{} {}", sides[*at].name, start.run.total))
            .collect();
        launcher.note(&format!("{label}: {}", times.join(", ")));
        starts.into_iter().for_each(|(at, start)| sides[at].keep(start));
        // Another command may well have another way to be ready, and the report names that.
        let saying =
            sides.iter().filter(|side| side.recording.as_ref().is_some_and(Recording::says_ready));
        for (who, command) in
            Vec::from_iter(saying.map(|it| (it.name.clone(), it.launch.command.clone())))
        {
            let alike = sides.iter_mut().filter(|side| side.launch.command == command);
            alike.for_each(|side| side.require_ready_line(&who));
        }
    }
    Ok(())
}
