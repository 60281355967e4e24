//! Only Linux has the calls to trace with.

use std::convert::Infallible;
use std::path::Path;
use std::process::Command;

use crate::launch::{LaunchError, Result};
use crate::model::{Nanos, Syscalls};

pub struct Tracer(Infallible);

impl Tracer {
    pub fn before(_: &mut Command, _: &str, _: &Path) -> Result<Self> {
        Err(LaunchError::Setting("--syscalls works only on Linux".to_owned()))
    }

    pub fn refusal(&self) -> Option<LaunchError> {
        match self.0 {}
    }

    pub fn finish(&self, _: Nanos) -> Result<Syscalls> {
        match self.0 {}
    }
}

pub fn serve() {}
