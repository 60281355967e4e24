//! How `compare` and `tune` tell of rounds that did not run their course.

use anyhow::{Result, anyhow};

use super::destination::Destination;
use crate::analysis::report::View;
use crate::cli::exit::Exit;
use crate::cli::flags::view;
use crate::experiment::pairs::{EarlyStop, Side};
use crate::launch::LaunchError;
use crate::model::{Code, Warning};
use crate::render::reports::wording;

pub fn stop_warning(stop: &EarlyStop, when: &str) -> Warning {
    match stop {
        EarlyStop::OutOfTime => Warning::new(Code::OutOfTime, format!("--max-time ran out {when}")),
        _ => Warning::new(Code::Interrupted, format!("interrupted {when}")),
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
pub fn report_failure(name: &str, side: &mut Side, destination: &Destination) -> Result<Exit> {
    if let Some(recording) = &mut side.failure {
        let command = wording::command(recording.head.command.as_deref().unwrap_or_default());
        let message = format!("{name} did not become ready, and this is its report: {command}");
        recording.head.warnings.push(Warning::new(Code::SideFailed, message));
        view::report(recording, &View::default(), destination)?;
    }
    Ok(Exit::NotReady)
}
