//! What a program runs on. Nothing outside this folder asks which runtime it is.

pub mod catalog;
mod command;
mod go;
pub mod interface;
pub mod jvm;
pub mod modules;
mod node;
mod other;
pub mod probe;
mod python;
pub mod terms;
pub mod trace;
pub mod tuner;
pub mod words;

use crate::model::{Environment, Run, Step, StepKind, Steps};
use interface::Runtime;
use words::Words;

/// The first that recognises a run is its runtime.
pub const ALL: &[&dyn Runtime] = &[&python::Python, &node::Node, &go::Go, &jvm::Jvm, &other::Other];

pub fn of(run: &Run, environment: &Environment) -> &'static dyn Runtime {
    let own = ALL.iter().find(|runtime| runtime.recognises(run, environment));
    *own.expect("the last one recognises any run")
}

/// By the name that an environment or an entry of a history has stored.
pub fn words(name: Option<&str>) -> &'static Words {
    ALL.iter().map(|it| it.words()).find(|it| Some(it.name) == name).unwrap_or(&Words::JVM)
}

/// For a reader, which has its steps before their runtime can be known.
pub fn classify<'a>(steps: &'a Steps, step: &Step) -> Option<(StepKind, &'a str)> {
    ALL.iter().find_map(|runtime| runtime.classify(steps, step))
}

pub fn is_executable(program: &str) -> bool {
    ALL.iter().any(|runtime| runtime.is_executable(program))
}
