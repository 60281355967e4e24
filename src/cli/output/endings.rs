//! How `compare`, `tune` and `bisect` tell of starts that did not run their course.

use anyhow::{Result, anyhow, bail};

use super::destination::Destination;
use crate::cli::exit::Exit;
use crate::experiment::scheduler::EarlyStop;
use crate::launch::LaunchError;
use crate::model::{Code, Recording, Warning};
use crate::render::reports::wording;

/// `done` is what there was time for, such as "3 pairs".
pub fn stop_warning(stop: &Option<EarlyStop>, done: &str) -> Option<Warning> {
    let (code, what) = match stop.as_ref()? {
        EarlyStop::OutOfTime => (Code::OutOfTime, "--max-time ran out"),
        EarlyStop::Interrupted => (Code::Interrupted, "interrupted"),
        EarlyStop::Fault(..) => (Code::Interrupted, "ended by an error"),
    };
    Some(Warning::new(code, format!("{what} after {done}")))
}

/// For a report that has been delivered. The deadline leaves its exit code as it is, if the answer came in time.
pub fn exit_after(stop: Option<EarlyStop>, has_answer: bool, exit: Exit) -> Result<Exit> {
    match stop {
        Some(EarlyStop::OutOfTime) if !has_answer && exit == Exit::Done => {
            bail!("--max-time ran out before there was an answer\nRaise it, or leave it out.")
        }
        None | Some(EarlyStop::OutOfTime) => Ok(exit),
        Some(stop) => Err(as_error(stop)),
    }
}

pub fn as_error(stop: EarlyStop) -> anyhow::Error {
    match stop {
        EarlyStop::OutOfTime => anyhow!("--max-time ran out before the first start was ready"),
        EarlyStop::Interrupted => LaunchError::Interrupted.into(),
        EarlyStop::Fault(side, fault) => anyhow::Error::new(fault).context(side),
    }
}

/// The side's own report takes the place of the verdict.
pub fn report_failure(
    name: &str,
    mut failure: Recording,
    destination: &Destination,
) -> Result<Exit> {
    let command = wording::command(failure.head.command.as_deref().unwrap_or_default());
    let message = format!("{name} did not become ready, and this is its report: {command}");
    failure.head.warnings.push(Warning::new(Code::SideFailed, message));
    destination.deliver_failure(&failure)
}
