//! In place of the sampler, on a system that has no `/proc`.

use std::io;
use std::path::Path;

use crate::model::Nanos;

pub struct Adoption;
pub struct Sampler;

impl Adoption {
    pub fn where_needed() -> Self {
        Self
    }
}

impl Sampler {
    pub fn begin(_: u32, _: Nanos, _: &Path, _: &Path, _: Adoption) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn finish(self) -> String {
        String::new()
    }
}
