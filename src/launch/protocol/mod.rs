//! Plays the client or the platform of a program that is ready when it first speaks its protocol.

mod lambda;
mod lambda_error;
mod mcp;

use std::io;
use std::ops::Range;
use std::process::Command;
use std::sync::mpsc::Sender;

use super::output::Source;
use super::signal::Signal;
use crate::model::launch::{Readiness, Settings};
use crate::model::{Nanos, Run};

/// From a request to its answer, on the monotonic clock. Or else why there was none.
pub type Answered = Result<Range<Nanos>, String>;

pub trait Protocol {
    /// What its first request is called, where it has one to send.
    fn request(&self) -> Option<String>;

    /// Sends that request once. `has_exited` tells when no answer can come any more.
    fn send(&self, timeout: Nanos, has_exited: &dyn Fn() -> bool) -> Answered;

    /// What it has heard of a failure, or has to warn of.
    fn enter_into(&self, run: &mut Run);
}

/// Just before the spawn. `output` gets what the program prints beside its protocol.
pub fn connect(
    settings: &Settings,
    command: &mut Command,
    signals: Sender<Signal>,
    output: &mut Vec<Source>,
) -> io::Result<Option<Box<dyn Protocol>>> {
    Ok(match settings.readiness {
        Readiness::Lambda => Some(Box::new(lambda::Lambda::serve(settings, command, signals)?)),
        Readiness::Mcp => Some(Box::new(mcp::Mcp::connect(command, signals, output)?)),
        _ => None,
    })
}
