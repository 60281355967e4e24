//! What the steps and phases of a runtime that loads modules are called.

use crate::runtime::words::Words;

/// Tags of its steps.
pub const MODULE: &str = "module";
pub const PART: &str = "part";
pub const IMPORTED_BY: &str = "importedBy";
pub const FAILED: &str = "failed";
/// On the module whose failure has ended the start.
pub const FATAL: &str = "fatal";
pub const BUNDLE: &str = "bundle";

/// Labels of the runtime's own steps.
pub const COLLECTION: &str = "garbage collection";
pub const PROFILER: &str = "coldstart's profiler starts";
pub const EXIT: &str = "exit";
pub const AFTER_EXIT: &str = "exit, and what follows it";

pub const STANDARD_LIBRARY: &str = "standard library";

pub struct Vocabulary {
    pub words: Words,
    /// The names of its steps: a module's, and one of the runtime's own.
    pub module_step: &'static str,
    pub runtime_step: &'static str,
    /// The label of the step before the first module.
    pub start: &'static str,
    /// The phase up to the end of the last module.
    pub loading: &'static str,
    /// The time in no module, and a few words on it.
    pub outside: [&'static str; 2],
    /// What a stack calls the code of a module's top level.
    pub top_level: &'static str,
    /// Whether a module's label is a file's name, to which a dot cannot join a function.
    pub is_file: fn(&str) -> bool,
}
