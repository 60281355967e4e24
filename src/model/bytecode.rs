//! What a start compiled because it found no bytecode for it.

use std::collections::BTreeMap;

use super::Nanos;

#[derive(Clone, Debug, Default)]
pub struct Bytecode {
    /// By module: the most that compiling it can have taken.
    pub compiled: BTreeMap<String, Nanos>,
    /// How many of them were not written, so that the next start compiles them again.
    pub unwritten: usize,
    /// The variable that names another folder for bytecode.
    pub folder_variable: &'static str,
    /// The one that forbids writing it, unless it is empty.
    pub forbidding_variable: &'static str,
}

impl Bytecode {
    /// The name of coldstart's own folder for it. The probe knows the folder by that.
    pub const FOLDER: &str = "coldstart-bytecode";
    /// The condition of a start that compiles most of its modules, and its value.
    pub const MOSTLY_COMPILED: (&str, &str) = ("bytecode", "compiled at the start");

    /// Whether the next start will compile less.
    pub fn was_written(&self) -> bool {
        self.compiled.len() > self.unwritten
    }
}
