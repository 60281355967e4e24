//! One command of an experiment, and what its starts have given.

use std::time::Duration;

use crate::launch::{Running, Start};
use crate::model::launch::Launch;
use crate::model::{Nanos, Recording, Run};

pub struct Side {
    pub name: String,
    pub launch: Launch,
    /// Runs in its own folder before each start, where the sides have folders of their own.
    pub prepare: Option<String>,
    /// The runs that count, in their order.
    pub recording: Option<Recording>,
    /// The start that was not ready, which ended its part.
    pub failure: Option<Recording>,
    /// The start during which Ctrl-C came.
    pub interrupted: Option<Start>,
    /// What its last start took, with the hook before it and the stop after it.
    pub cost: Duration,
    /// Whether its next start is left running, once it is ready.
    pub keep_running: bool,
    pub running: Option<Box<dyn Running>>,
    /// The one that it serves on, where that is known.
    pub port: Option<u16>,
}

impl Side {
    pub fn new(name: impl Into<String>, launch: Launch) -> Self {
        Self {
            name: name.into(),
            launch,
            prepare: None,
            recording: None,
            failure: None,
            interrupted: None,
            cost: Duration::ZERO,
            keep_running: false,
            running: None,
            port: None,
        }
    }

    pub fn runs(&self) -> &[Run] {
        self.recording.as_ref().map_or(&[], Recording::runs)
    }

    /// The control's time and its own, for each round that both took part in.
    pub fn pairs_with(&self, control: &Self) -> Vec<[Nanos; 2]> {
        control.runs().iter().zip(self.runs()).map(|(a, b)| [a.total, b.total]).collect()
    }

    /// Makes a start that became ready count.
    pub fn keep(&mut self, Start { head, run, running, .. }: Start) {
        self.running = running;
        match &mut self.recording {
            Some(recording) => {
                // A first start may have had caches to fill.
                recording.head.environment.counted_under = head.environment.counted_under;
                recording.push(run);
            }
            None => self.recording = Some(Recording::new(head, run)),
        }
    }

    /// Its runs, and after them the one that failed.
    pub fn take_all(&mut self) -> Option<Recording> {
        let Some(mut all) = self.recording.take() else { return self.failure.take() };
        if let Some(failure) = self.failure.take() {
            all.push(failure.reported().clone());
        }
        Some(all)
    }
}

/// Where one start of a command has served or has said that it is ready, another that only exited has failed: to give up
/// early would otherwise be to win. `who` is what the failure calls the side that said so.
///
/// Another command may well have another way to be ready, and the report names that.
pub fn require_ready_lines(sides: &mut [Side], who: impl Fn(&Side) -> &str) {
    let saying = Vec::from_iter(sides.iter().filter_map(|it| {
        let sign = it.recording.as_ref()?.sign_of_ready()?;
        Some((sign, who(it).to_owned(), it.launch.command.clone()))
    }));
    for (sign, who, command) in saying {
        for side in sides.iter_mut().filter(|side| side.launch.command == command) {
            side.recording.iter_mut().for_each(|recording| recording.require_sign(sign, &who));
            if !side.runs().iter().all(Run::is_ready) {
                side.failure = side.take_all();
            }
        }
    }
}
