//! What has been seen of one process: by the probe in it, if it starts by loading modules, and from outside.

use std::ops::Range;
use std::path::Path;
use std::time::SystemTime;

use crate::model::{
    Bytecode, Cause, CodeFile, Facts, Nanos, Outcome, PeerCall, RuntimeKind, Warning,
};

/// The start-up thread, among the threads of a trace.
pub const MAIN: u64 = 0;

/// Times are on the monotonic clock.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// 0 where it is not known.
    pub pid: u32,
    /// Itself, or the first of the processes that it was forked from.
    pub origin: u32,
    pub fork: Option<Fork>,
    pub start: Nanos,
    /// When the runtime was up, and the probe began to see.
    pub attached: Nanos,
    pub last_event: Nanos,
    /// When the program's own code had ended, and when the probe had written all.
    pub exit: Option<Nanos>,
    pub done: Option<Nanos>,
    /// When the start ended, and how, once that is known.
    pub end: Option<(Nanos, Outcome)>,
    /// When it ended by an exception or with an error status, where its probe can tell.
    pub failed: Option<Nanos>,
    /// When it was seen to hold a port, where a port is what ends the start.
    pub listen: Option<Nanos>,
    /// As the start ended, with its counters then.
    pub is_alive: bool,
    pub last_reading: Option<Reading>,
    /// Its probe has written lines that did not arrive.
    pub has_gap: bool,
    pub facts: Facts,
    /// In the order in which they began.
    pub loads: Vec<Load>,
    /// For garbage collection, each with its thread.
    pub pauses: Vec<(u64, Range<Nanos>)>,
    /// The lengths of collections, of which only a time is known that they fell in.
    pub collected: Vec<(Range<Nanos>, Vec<Nanos>)>,
    pub profiler_start: Option<Range<Nanos>>,
    /// When the profiler ran.
    pub profiled: Vec<Range<Nanos>>,
    pub event_loop: EventLoop,
    /// In time order.
    pub lulls: Vec<Lull>,
    /// Each with its stack, which has no names yet.
    pub calls: Vec<(PeerCall, Vec<Place>)>,
    pub readings: Vec<Reading>,
    pub samples: Vec<Sample>,
    pub beside: Vec<Glimpse>,
    /// In time order.
    pub strands: Vec<Strand>,
    pub exception: Vec<String>,
    /// Where that was thrown, or where a start that hung stood.
    pub stack: Vec<Place>,
    pub known: Option<Cause>,
    /// A stack as its runtime prints it.
    pub printed: Vec<String>,
    pub warnings: Vec<Warning>,
    /// What moves its counts of work, beside the runtime's version.
    pub conditions: Vec<(&'static str, &'static str)>,
    /// When coldstart spawned the command, for a process other than the one that is reported.
    pub spawned_on: Option<SystemTime>,
    pub bytecode: Option<Bytecode>,
}

impl Trace {
    /// `Other` for one that was seen only from outside.
    pub fn runtime(&self) -> RuntimeKind {
        self.facts.get("runtime").unwrap_or_default()
    }

    pub fn parent(&self) -> Option<u32> {
        self.facts.get("parent")
    }

    /// None unless its probe sampled.
    pub fn interval(&self) -> Option<Nanos> {
        self.facts.time("why.intervalNs").filter(|it| it.0 > 0)
    }
}

#[derive(Clone, Debug)]
pub struct Fork {
    /// How many places before this trace its parent's is.
    pub back: usize,
    pub at: Nanos,
    /// How the loads that were under way have ended in the child, the innermost first.
    pub ends: Vec<Load>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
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
    /// Its failure has ended the start.
    pub is_fatal: bool,
    /// The runtime's own start asked for it, before the program. It is no part of the program's counts.
    pub is_early: bool,
    /// It has packages in it, which its samples tell apart.
    pub is_bundle: bool,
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
    pub state: State,
    /// The thread that it waited for.
    pub holder: Option<String>,
    /// The innermost first, as in every stack.
    pub stack: Vec<Place>,
}

/// Of another thread than the start-up thread.
#[derive(Clone, Debug)]
pub struct Glimpse {
    pub at: Nanos,
    pub thread: String,
    pub state: State,
    pub stack: Vec<Place>,
}

/// A thread, or a task of an event loop, from this instant on.
#[derive(Clone, Debug)]
pub struct Strand {
    pub at: Nanos,
    pub id: u64,
    /// None once it has ended.
    pub stand: Option<Stand>,
}

#[derive(Clone, Debug)]
pub struct Stand {
    /// Its name, unless it is a task.
    pub thread: Option<String>,
    pub state: State,
    pub awaits: Awaits,
    pub stack: Vec<Place>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Awaits {
    /// The ids of strands, if any.
    These(Vec<u64>),
    /// Whichever ends its wait for an event, a lock or a queue.
    Anyone,
}

/// The callbacks of an event loop, and what the program had asked for to get each.
#[derive(Clone, Debug, Default)]
pub struct EventLoop {
    pub asks: Vec<Ask>,
    /// In time order. The first is the main script, and the last only ends the record.
    pub callbacks: Vec<Callback>,
}

/// A timer, a request, a write that awaits its answer, or anything else that the runtime will call back for.
#[derive(Clone, Debug, Default)]
pub struct Ask {
    pub at: Nanos,
    /// The runtime's word for it. A timer's has its delay after a colon.
    pub kind: String,
    /// It was still set, or unanswered, as the record ended.
    pub is_pending: bool,
    /// A timer that did not keep its program alive.
    pub is_unref: bool,
    /// The callback in which it was made.
    pub during: usize,
    /// The earlier ask whose callback or tick was running.
    pub within: Option<usize>,
    pub stack: Vec<Place>,
}

#[derive(Clone, Debug, Default)]
pub struct Callback {
    /// The loop's wait for it, which ends as it begins.
    pub idle: Range<Nanos>,
    pub ask: Option<usize>,
    /// It opened a port or printed something, so it may have ended the start.
    pub gives_sign: bool,
}

/// A time in which an event loop was idle, and the start awaited a peer, or a timer that was not yet due.
#[derive(Clone, Debug)]
pub struct Lull {
    pub time: Range<Nanos>,
    pub is_timer: bool,
}

/// What starts a program a second time, in a child, to restart it when a file changes.
#[derive(Clone, Copy, Debug)]
pub struct Reloader {
    pub name: &'static str,
    /// The beginning of a sentence on how to do without it.
    pub remedy: &'static str,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    #[default]
    Running,
    Blocked,
    /// Blocked, where it is known for what.
    Sleeping,
    Network,
    Disk,
    Compiling,
    /// V8 gives such a sample no stack.
    Collecting,
    /// Binding the imports of a whole graph of ES modules.
    Linking,
}

impl State {
    /// None where the stack has to tell.
    pub fn cause(self) -> Option<Cause> {
        match self {
            Self::Blocked => Some(Cause::Waiting),
            Self::Sleeping => Some(Cause::Sleeping),
            Self::Network => Some(Cause::Network),
            Self::Disk => Some(Cause::Disk),
            Self::Compiling => Some(Cause::Compiling),
            Self::Running | Self::Collecting | Self::Linking => None,
        }
    }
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
    pub fn in_file(url: &str, function: &str, line: impl std::fmt::Display) -> Self {
        let file = file_of(url);
        let location = format!("{}:{line}", file.rsplit(['/', '\\']).next().unwrap_or(url));
        Self { source: file, function: function.to_owned(), location }
    }
}

/// The file of a `file:` URL, as its system writes it, and anything else as it is.
pub fn file_of(url: &str) -> String {
    let Some(path) = url.strip_prefix("file://").and_then(|it| it.split(['?', '#']).next()) else {
        return url.to_owned();
    };
    let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy();
    match path.as_bytes() {
        [b'/', _, b':', b'/', ..] => path[1..].replace('/', "\\"),
        [b'/', ..] => path.into_owned(),
        _ => format!("//{path}").replace('/', "\\"),
    }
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

/// What a trace's modules are called, and whose they are.
pub trait Sources {
    fn of_source(&mut self, source: &str) -> Origin;
    /// Each own module with each module that its text imports. A trace has only the first import of a module.
    fn own_imports(&mut self, trace: &Trace) -> Vec<[Origin; 2]>;

    /// Where the modules that are no library's came from.
    fn own_code(&mut self, trace: &Trace) -> Vec<CodeFile> {
        let files = trace.loads.iter().filter(|it| Path::new(&it.name).is_absolute());
        let own = files.filter(|it| self.of_load(it).home == Home::Own);
        own.map(|it| CodeFile::at(&it.name)).collect()
    }

    fn of_load(&mut self, load: &Load) -> Origin {
        self.of_source(&load.name)
    }

    /// Those that are part of the program, whether or not anything of theirs was loaded.
    fn linked(&self) -> Vec<Home> {
        Vec::new()
    }

    /// What this other process of the runtime's is, if it is one.
    fn reloader(&self, _: &Trace) -> Option<Reloader> {
        None
    }
}

/// How a runtime prints its stacks when it is told to.
#[derive(Clone, Copy)]
pub struct StackDump {
    pub signal: StackSignal,
    /// Whether it begins one with this line.
    pub begins: fn(&str) -> bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum StackSignal {
    Urgent,
    Interrupt,
    Quit,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_the_name_that_commonjs_has_for_the_file() {
        for (url, file) in [
            ("file:///srv/my%20app/a.js?v=1", "/srv/my app/a.js"),
            ("file:///C:/my%20app/a.js", r"C:\my app\a.js"),
            ("file://server/share/a.js", r"\\server\share\a.js"),
            ("node:fs", "node:fs"),
        ] {
            assert_eq!(file_of(url), file);
        }
    }
}
