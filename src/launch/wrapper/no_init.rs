//! Containers are Linux's.

use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus};

use crate::launch::{LaunchError, Result};

pub struct Init;

impl Init {
    pub fn new() -> Result<Self> {
        Err(LaunchError::Setting("coldstart wraps a program only on Linux".to_owned()))
    }

    pub fn serve(self, _: u32) {}
}

pub fn discard_writes_to(_: &Path) {}

pub fn code_of(status: ExitStatus) -> u8 {
    status.code().unwrap_or(1) as u8
}

pub fn replace_with(_: &mut Command) -> io::Error {
    io::ErrorKind::Unsupported.into()
}
