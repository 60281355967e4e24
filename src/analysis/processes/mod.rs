//! What the processes of a run did with its critical path.

pub mod findings;
pub mod idle;
mod labels;
pub mod rows;
mod steps;
pub mod waits;

pub use steps::{PROCESS_STEP, as_shown, as_steps};

use super::profile::Profile;
use crate::model::Nanos;
use findings::Hang;
use rows::ProcessRow;
use waits::{Part, WaitRow};

/// All empty for a run whose processes were not sampled.
#[derive(Default)]
pub struct Processes<'a> {
    /// In the order in which they began.
    pub rows: Vec<ProcessRow>,
    /// These three have the largest first.
    pub waits: Vec<WaitRow<'a>>,
    pub parts: Vec<Part<'a>>,
    /// The commands that ran before the program, each with its time.
    pub launcher: Vec<(String, Nanos)>,
    /// The command that has the start in the kernel for much of its time, and for how long.
    pub kernel: Option<(String, Nanos)>,
    pub hang: Option<Hang<'a>>,
}

impl<'a> Processes<'a> {
    pub fn of(profile: &'a Profile<'a>) -> Self {
        let run = profile.run;
        if run.critical_path.is_empty() {
            return Self::default();
        }
        let names = labels::of(run);
        let (rows, (waits, parts)) = (rows::of(run, &names), waits::of(profile, &names));
        Self {
            launcher: findings::launcher(run, &names),
            kernel: findings::kernel(run, &rows),
            hang: findings::hang(run, &names),
            rows,
            waits,
            parts,
        }
    }

    pub fn is_script(&self, label: &str) -> bool {
        self.rows.iter().any(|it| it.is_script && it.label == label)
    }

    /// How often a command was seen to be run, other than by itself, as a reloader does.
    pub fn times_run(&self, label: &str) -> usize {
        let is_copy = |row: &ProcessRow| row.parent.is_some_and(|it| self.rows[it].label == label);
        self.rows.iter().filter(|it| it.label == label && !is_copy(it)).map(|it| it.count).sum()
    }
}
