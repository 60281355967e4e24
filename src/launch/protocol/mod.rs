//! Plays the client or the platform of a program that is ready when it first speaks its protocol.

mod interface;
mod lambda;
mod lambda_error;
mod mcp;

use std::io;
use std::process::Command;
use std::sync::mpsc::Sender;

pub use interface::Protocol;

use super::output::Source;
use super::signal::Signal;
use crate::model::launch::{Readiness, Settings};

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
