//! What a tracer has seen of a process that starts by loading modules. Times are on the monotonic clock.
//!
//! A trace travels apart from the event lines, so a program says that it is ready as it would without one.

use std::ops::Range;
use std::path::PathBuf;
use std::time::SystemTime;

use crate::model::{Cause, Facts, Nanos, Warning};

/// The start-up thread, among the threads of a trace.
pub const MAIN: u64 = 0;

#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub pid: u32,
    /// Itself, or the first of the processes that it was forked from.
    pub origin: u32,
    pub start: Nanos,
    /// When the runtime was up, and the tracer began to see.
    pub attached: Nanos,
    /// When the program's own code had ended, and when the probe had written all.
    pub done: Option<Nanos>,
    pub finished: Option<Nanos>,
    pub facts: Facts,
    /// In the order in which they began.
    pub loads: Vec<Load>,
    /// For garbage collection, each with its thread.
    pub pauses: Vec<(u64, Range<Nanos>)>,
    pub profiler_start: Option<Range<Nanos>>,
    pub readings: Vec<Reading>,
    /// What the readings of a forked process go on from.
    pub carried: Reading,
    pub samples: Vec<Sample>,
    pub exception: Vec<String>,
    /// Where that was thrown, or where a start that hung stood.
    pub stack: Vec<Place>,
    pub known: Option<Cause>,
    /// A stack as its runtime prints it.
    pub printed: Vec<String>,
    pub warnings: Vec<Warning>,
    /// What moves its counts of work, beside the runtime's version.
    pub conditions: Vec<(&'static str, &'static str)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Part {
    /// Finding, compiling and running it.
    #[default]
    Whole,
    Compiling,
    Evaluation,
}

#[derive(Clone, Debug, Default)]
pub struct Load {
    pub name: String,
    pub file: Option<String>,
    /// The file that asked for it.
    pub importer: Option<String>,
    pub part: Part,
    pub has_failed: bool,
    pub thread: u64,
    pub start: Nanos,
    pub end: Option<Nanos>,
    pub bytes: Option<i64>,
}

/// Sums so far, of the start-up thread but for the last.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Reading {
    pub at: Nanos,
    pub cpu: Nanos,
    pub queued: Option<Nanos>,
    pub cpu_of_all: Nanos,
}

impl Reading {
    pub fn on_top_of(self, carried: Self) -> Self {
        Self {
            at: self.at,
            cpu: self.cpu + carried.cpu,
            queued: self.queued.map(|own| own + carried.queued.unwrap_or_default()),
            cpu_of_all: self.cpu_of_all + carried.cpu_of_all,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Sample {
    pub at: Nanos,
    pub cpu: Option<Nanos>,
    pub known: Option<Cause>,
    /// The innermost first, as in every stack.
    pub stack: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// What its module is known by: a file, or the path of a package.
    pub source: String,
    pub function: String,
    /// Such as `app.py:12`.
    pub location: String,
}

impl Place {
    pub fn in_file(file: &str, function: &str, line: impl std::fmt::Display) -> Self {
        let location = format!("{}:{line}", file.rsplit(['/', '\\']).next().unwrap_or(file));
        Self { source: file.to_owned(), function: function.to_owned(), location }
    }
}

/// What coldstart saw from outside as the start ended.
pub struct Scene {
    pub spawned: Nanos,
    pub spawned_on: SystemTime,
    pub end: Nanos,
    /// The process that coldstart started.
    pub leader: u32,
    pub has_exited: bool,
    /// The end was noticed from outside, and so a moment late.
    pub is_inexact: bool,
    pub living: Vec<Living>,
    /// When coldstart began to send requests. What is loaded from then on is not the start's.
    pub asked: Option<Nanos>,
}

pub struct Living {
    pub pid: u32,
    pub parent: u32,
    /// It holds a port, and a port is what ended the start.
    pub listens: bool,
    pub executable: Option<PathBuf>,
    pub reading: Option<Reading>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Home {
    Own,
    /// The runtime's own library.
    Standard,
    Library(String, Option<String>),
    /// Of a module that was not found.
    Unknown,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Origin {
    /// What a person calls the module.
    pub label: String,
    pub home: Home,
}

/// What the program's files tell, once its start is over.
pub trait Sources {
    fn of_load(&mut self, load: &Load) -> Origin;
    fn of_source(&mut self, source: &str) -> Origin;
    /// Each own module with each module that its text imports. A trace has only the first import of a module.
    fn own_imports(&mut self, trace: &Trace) -> Vec<[Origin; 2]>;

    /// Those that are part of the program, whether or not anything of theirs was loaded.
    fn linked(&self) -> Vec<Home> {
        Vec::new()
    }
}

/// The signal at which a runtime prints its stacks.
#[derive(Clone, Copy, PartialEq)]
pub enum StackSignal {
    Urgent,
    Interrupt,
    Quit,
}

/// One runtime's tracer in one start.
#[allow(unused_variables, reason = "the defaults ignore what their names document")]
pub trait Tracer: Send + Sync {
    /// Whether this line of output, which may be unfinished, is there only for the tracer.
    fn overhear(&self, line: &str, is_whole: bool, at: Nanos) -> bool {
        false
    }

    /// Of each process, so far.
    fn traces(&self, scene: &Scene) -> Vec<Trace>;

    /// Whether the command is the runtime, and no launcher before it.
    fn is_direct(&self) -> bool;

    fn stack_signal(&self) -> StackSignal;

    /// Whether the runtime begins to print a stack with this line.
    fn begins_stack(&self, line: &str) -> bool;

    /// Adds what takes analysis, to the trace that the report is about.
    fn complete(&self, trace: &mut Trace, scene: &Scene) -> Box<dyn Sources>;

    /// Why it saw nothing, where the command shows that.
    fn absence(&self) -> Option<Warning> {
        None
    }
}
