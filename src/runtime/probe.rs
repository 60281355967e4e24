//! How a runtime's probe travels to a program.

use std::ffi::OsString;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::model::{Environment, Extent, Facts, Nanos, Warning};

/// What a timed event line starts with, before its version. It may stand anywhere in a line of a log.
pub const MARKER: &str = "@coldstart/";
/// What the thread of an event line starts with, if the line is about the program, and not the program's own word.
pub const PROBE_THREAD: &str = "probe:";
/// What follows that in the lines of the sampler of the system.
pub const SYSTEM_THREAD: &str = "system";
/// And in those of a coldstart that is a container's entrypoint.
pub const WRAPPER_THREAD: &str = "wrapper";

/// Such a line, for what coldstart has learnt of a process by itself.
pub fn line(at: Nanos, pid: u32, verb: &str, fields: &[&dyn Display]) -> String {
    line_on("main", at, pid, verb, fields)
}

pub fn system_line(at: Nanos, pid: u32, verb: &str, fields: &[&dyn Display]) -> String {
    line_on(SYSTEM_THREAD, at, pid, verb, fields)
}

pub fn wrapper_line(at: Nanos, pid: u32, verb: &str, fields: &[&dyn Display]) -> String {
    line_on(WRAPPER_THREAD, at, pid, verb, fields)
}

fn line_on(thread: &str, at: Nanos, pid: u32, verb: &str, fields: &[&dyn Display]) -> String {
    let escaped = fields.iter().map(|field| {
        let text = field.to_string().replace('\\', r"\\");
        format!(" {}", text.replace(' ', r"\s").replace('\n', r"\n").replace('\r', r"\r"))
    });
    format!(
        "{MARKER}1 {} {pid} {PROBE_THREAD}{thread} {verb}{}\n",
        at.0,
        String::from_iter(escaped)
    )
}

// The two flags that load a Java agent.
#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Loading {
    /// Through JAVA_TOOL_OPTIONS, to any JVM; switches off an AOT cache
    Javaagent,
    /// Through JDK_JAVA_OPTIONS, to `java` (9 and later); keeps an AOT cache in use
    Agentlib,
}

/// A program that is about to be started, for a probe to put itself into.
pub struct Spawn<'a> {
    /// Where the probe was installed. Any user can reach what is in it.
    pub folder: &'a Path,
    /// Its path is a secret, which must not stand on a command line.
    pub events: &'a Path,
    pub words: Vec<OsString>,
    pub variables: Vec<(&'static str, OsString)>,
    /// False where a daemon would keep whatever the command inherits of the run.
    pub is_inherited: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum AttachError {
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Unwritten(#[from] std::io::Error),
}

/// Whether a start depended on a probe to say that it is ready.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// A flag or a port has said so.
    None,
    MetByExit,
    Unmet,
}

/// A probe that was attached to one start.
#[allow(unused_variables, reason = "the defaults ignore what their names document")]
pub trait Probe: Send + Sync {
    /// Whether the command is its runtime, and no launcher before that.
    fn is_direct(&self) -> bool;

    /// Whether it was given to no process, and only looks out for one that it has missed.
    fn is_off(&self) -> bool {
        false
    }

    /// Whether this line of output, which may be unfinished, is there only for the probe.
    fn overhear(&self, line: &str, is_whole: bool, at: Nanos) -> bool {
        false
    }

    /// What it has overheard, as event lines. `living` has the id and the program of each process.
    fn relay(&self, extent: &Extent, living: &[(u32, PathBuf)]) -> String {
        String::new()
    }

    /// Why no process has told of a start-up, if there is a sign that its runtime ran. `heard` is from
    /// each that had a probe in it.
    fn silence(&self, heard: &[&Facts], output: &[String], need: Need) -> Option<Warning> {
        None
    }

    /// Why it could see no modules, where the command shows that.
    fn absence(&self) -> Option<Warning> {
        None
    }

    /// Why it was kept from a program that the command names. `heard` is as for [`Self::silence`].
    fn spared(&self, heard: &[&Facts]) -> Option<&str> {
        None
    }

    /// Why it may not have reached a living process of this name, if that is one of its runtime.
    fn missed(&self, name: &str) -> Option<&'static str> {
        None
    }

    /// Why the start may not have been as its command meant it. `complaint` is the first line
    /// of output that a runtime knows for one.
    fn doubt(
        &self,
        facts: &Facts,
        environment: &Environment,
        complaint: Option<&str>,
    ) -> Option<Warning> {
        None
    }
}
