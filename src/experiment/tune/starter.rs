//! The starts that prepare one candidate. They count for no figure.

use std::time::Duration;

use crate::experiment::pairs::{Deadline, EarlyStop, Side};
use crate::launch::{Launcher, interrupt};
use crate::model::launch::Launch;
use crate::model::{Nanos, Run};
use crate::runtime::tuner::{Rejection, Starter};

pub const NO_TIME: &str = "the search ended before it was measured";

pub struct Preparation<'a, 'l> {
    pub launcher: &'a mut Launcher<'l>,
    pub deadline: Deadline,
    pub name: &'a str,
    /// What the last start took.
    pub cost: Duration,
    pub total: Nanos,
    /// Why the whole search has ended.
    pub stop: &'a mut Option<EarlyStop>,
}

impl Preparation<'_, '_> {
    fn end(&mut self, stop: EarlyStop) -> Rejection {
        *self.stop = Some(stop);
        Rejection::Skipped(NO_TIME.to_owned())
    }
}

impl Starter for Preparation<'_, '_> {
    fn start(&mut self, launch: Launch, label: &str) -> Result<Option<Run>, Rejection> {
        let mut side = Side::new(self.name, launch);
        let ready =
            side.start(self.launcher, label, self.deadline).map_err(|stop| self.end(stop))?;
        self.total = ready.map_or(self.total, |start| start.run.total);
        self.cost = side.cost;
        Ok(side.failure.map(|failure| failure.reported().clone()))
    }

    fn run_tool(&mut self, launch: &Launch, label: &str) -> Result<Run, Rejection> {
        match self.launcher.run_tool(launch, label) {
            _ if interrupt::is_requested() => Err(self.end(EarlyStop::Interrupted)),
            run => run.map_err(|fault| Rejection::Failed(format!("{label}: {fault}"))),
        }
    }

    fn last_total(&self) -> Nanos {
        self.total
    }

    fn time_left(&mut self) -> Result<Nanos, Rejection> {
        let left = self.deadline.limit(Nanos::MAX);
        if left > Nanos::ZERO { Ok(left) } else { Err(self.end(EarlyStop::OutOfTime)) }
    }
}
