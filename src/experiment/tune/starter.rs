//! The starts that prepare one candidate. They count for no figure.

use std::time::Duration;

use crate::experiment::scheduler::{EarlyStop, Scheduler};
use crate::experiment::side::Side;
use crate::model::launch::Launch;
use crate::model::{Nanos, Run};
use crate::runtime::tuner::{Rejection, Starter};

pub struct Preparation<'a> {
    pub scheduler: &'a mut Scheduler,
    pub name: &'a str,
    /// What the last start took.
    pub cost: Duration,
    /// Why the whole search has ended.
    pub stop: &'a mut Option<EarlyStop>,
}

pub fn no_time() -> Rejection {
    Rejection::Skipped("the search ended before it was measured".to_owned())
}

impl Preparation<'_> {
    fn end(&mut self, stop: EarlyStop) -> Rejection {
        *self.stop = Some(stop);
        no_time()
    }
}

impl Starter for Preparation<'_> {
    fn start(&mut self, launch: Launch, label: &str) -> Result<Run, Rejection> {
        let (mut side, label) = (Side::new(self.name, launch), format!("{label}: {}", self.name));
        let ready = self.scheduler.start(&mut side, &label).map_err(|stop| self.end(stop))?;
        self.cost = side.cost;
        let failed = side.failure.map(|failure| failure.reported().clone());
        Ok(failed.or(ready.map(|start| start.run)).expect("a start is ready or has failed"))
    }

    fn run_tool(&mut self, launch: &Launch, label: &str) -> Result<Run, Rejection> {
        self.scheduler.run_tool(launch, label).map_err(|stop| match stop {
            EarlyStop::Fault(_, fault) => Rejection::Failed(format!("{label}: {fault}")),
            stop => self.end(stop),
        })
    }

    fn time_left(&mut self) -> Result<Nanos, Rejection> {
        self.scheduler.limit().map_err(|stop| self.end(stop))
    }
}
