//! What a program runs on. Nothing outside this folder asks which runtime it is.

pub mod catalog;
pub mod command;
mod dockerfile;
mod go;
pub mod interface;
pub mod jvm;
pub mod locks;
pub mod modules;
mod node;
pub mod permissions;
pub mod probe;
mod python;
mod script;
mod shim;
pub mod terms;
pub mod toolchain;
pub mod trace;
pub mod tuner;
pub mod vocabulary;
pub mod words;

use std::path::Path;
use std::process::ExitCode;

use crate::model::{Environment, Run, RuntimeKind, Step, StepKind, Steps};
use interface::Runtime;
use terms::Threads;
use words::Words;

pub const ALL: &[&dyn Runtime] = &[&python::Python, &node::Node, &go::Go, &jvm::Jvm, &Other];

/// A program that is watched from outside, or tells of itself with marks.
struct Other;

impl Runtime for Other {
    fn words(&self) -> &'static Words {
        &Words::OTHER
    }
}

pub fn of(kind: RuntimeKind) -> &'static dyn Runtime {
    *ALL.iter().find(|runtime| runtime.words().kind == kind).expect("each kind is listed")
}

/// The one that the environment names, or else the first that knows the run for its own.
pub fn recognise(run: &Run, environment: &Environment) -> RuntimeKind {
    let own = || ALL.iter().find(|runtime| runtime.recognises(run, environment));
    match environment.runtime {
        RuntimeKind::Other => own().map(|runtime| runtime.words().kind).unwrap_or_default(),
        named => named,
    }
}

/// For a reader, which has its steps before their runtime can be known.
pub fn classify<'a>(steps: &'a Steps, step: &Step) -> Option<(StepKind, &'a str)> {
    ALL.iter().find_map(|runtime| runtime.classify(steps, step))
}

pub fn is_executable(program: &str) -> bool {
    ALL.iter().any(|runtime| runtime.is_executable(program))
}

pub fn threads_of(name: &str, file: &Path) -> Threads {
    ALL.iter().find_map(|runtime| runtime.threads(name, file)).unwrap_or_default()
}

/// Whether no program ever waits for a thread of this name, as for one of a probe's, or of the profiler that it starts.
pub fn is_housekeeping(thread: &str) -> bool {
    let mut starts =
        ALL.iter().flat_map(|runtime| runtime.housekeeping()).chain(&["coldstart", "v8:"]);
    starts.any(|start| thread.starts_with(start))
}

/// Whether the CPU time of a thread is the runtime's, and moves with the machine.
pub fn is_upkeep(thread: &str) -> bool {
    let mut starts = ALL.iter().flat_map(|runtime| runtime.collectors());
    is_housekeeping(thread) || starts.any(|start| thread.starts_with(start))
}

/// None unless this process has been started in a program's place. It then becomes that program, if it can.
pub fn run_as_shim() -> Option<ExitCode> {
    let mut shim = shim::Shim::current()?;
    match shim.program.ends_with("java") {
        true => jvm::attach::add_probe_to(&mut shim),
        false => go::take_variable_from(&mut shim),
    }
    Some(shim.run())
}
