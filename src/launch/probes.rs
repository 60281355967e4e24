//! The probes of one start, and what they overhear of its output.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Result;
use crate::model::launch::Launch;
use crate::model::{Code, Extent, Nanos, Outcome, RuntimeKind, Warning};
use crate::read::events::{EventLog, Process};
use crate::runtime;
use crate::runtime::interface::Runtime;
use crate::runtime::probe::{Probe, Spawn};

const LONGEST_STACKS: usize = 2000;

pub struct Probes {
    attached: Vec<(&'static dyn Runtime, Box<dyn Probe>)>,
    heard: Mutex<Heard>,
}

#[derive(Default)]
pub struct Heard {
    /// How many lines were there only for a probe.
    pub lines: usize,
    /// The output from the first line of a stack on.
    pub stack: Vec<String>,
    /// A runtime complains as it starts, long before the last lines.
    pub complaint: Option<String>,
}

impl Probes {
    pub fn attach(launch: &Launch, spawn: &mut Spawn) -> Result<Self> {
        let mut attached = Vec::new();
        for runtime in runtime::ALL {
            attached.extend(runtime.attach(launch, spawn)?.map(|probe| (*runtime, probe)));
        }
        Ok(Self { attached, heard: Mutex::default() })
    }

    pub fn iter(&self) -> impl Iterator<Item = &dyn Probe> {
        self.attached.iter().map(|(_, probe)| &**probe)
    }

    /// The runtime that the command is, with no launcher before it.
    pub fn direct(&self) -> Option<RuntimeKind> {
        self.attached.iter().find(|(_, probe)| probe.is_direct()).map(|(it, _)| it.words().kind)
    }

    pub fn heard(&self) -> MutexGuard<'_, Heard> {
        self.heard.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a line of output is there only for a probe.
    pub fn overhear(&self, line: &str, is_whole: bool, at: Nanos) -> bool {
        let (mut heard, mut dumps) =
            (self.heard(), self.attached.iter().filter_map(|(it, _)| it.stack_dump()));
        let is_of_stack = !heard.stack.is_empty() || dumps.any(|dump| (dump.begins)(line));
        if is_whole && is_of_stack && heard.stack.len() < LONGEST_STACKS {
            heard.stack.push(line.to_owned());
        }
        let is_ours = self.iter().any(|it| it.overhear(line, is_whole, at));
        heard.lines += usize::from(is_ours);
        is_ours
    }

    /// That the program's runtime ran without its probe, and why, if the command shows that.
    pub fn absence(&self, log: &EventLog, extent: &Extent) -> Option<Warning> {
        if log.traced(extent).is_some() || log.subject(extent.end).is_some_and(Process::has_probe) {
            return None;
        }
        let names = log.untraced(extent);
        let has_run = |(runtime, probe): &&(&dyn Runtime, Box<dyn Probe>)| {
            let kind = runtime.words().kind;
            let is_unheard =
                probe.is_direct() && !log.traces().iter().any(|it| it.runtime() == kind);
            let is_it = |name: &String| {
                name.trim_end_matches(|it: char| it == '.' || it.is_ascii_digit()) == kind.name()
            };
            runtime.traces_loads() && (is_unheard || names.iter().any(is_it))
        };
        self.iter().find_map(|it| it.absence()).or_else(|| {
            let (runtime, _) = self.attached.iter().find(has_run).filter(|_| extent.outcome == Outcome::Ready)?;
            let message = format!(
                "{} ran without coldstart's probe, so its modules are not known. It may have run no code, be too old, or have started \
                 without coldstart's variables, as by `env -i` or `sudo`.",
                runtime.words().title
            );
            Some(Warning::new(Code::NoProbe, message))
        })
    }

    /// Why there is no word from a probe, where nothing else has told of a start-up either.
    pub fn silence(&self, log: &EventLog, output: &[String], is_needed: bool) -> Option<Warning> {
        let probed = log.processes().iter().filter(|it| it.has_probe());
        let heard = Vec::from_iter(probed.map(|it| &it.facts));
        let mut probes = self.iter().filter(|_| !log.has_timeline());
        probes.find_map(|it| it.silence(&heard, output, is_needed))
    }
}
