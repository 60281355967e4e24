//! In place of the sampler, on a system that has no `/proc`.

use std::io;
use std::path::Path;

use crate::model::{Nanos, Totals, Usage};

pub struct Adoption;
pub struct Sampler;
#[derive(Clone)]
pub struct Meter;
pub struct Metered;

impl Adoption {
    pub fn where_needed() -> Self {
        Self
    }
}

impl Sampler {
    pub fn begin(_: u32, _: Nanos, _: &Path, _: &Path, _: Adoption, _: Meter) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn finish(self) -> String {
        String::new()
    }
}

impl Meter {
    pub fn new() -> Self {
        Self
    }

    pub fn workload() -> Option<String> {
        None
    }

    pub fn read(&self, _: &[u32]) -> Metered {
        Metered
    }
}

impl Metered {
    pub fn totals(&self) -> Totals {
        Totals::default()
    }

    pub fn add_lifetime(&mut self, _: Usage) {}

    pub fn allow_for_ended_commands(&mut self, _: Usage, _: Usage) {}
}
