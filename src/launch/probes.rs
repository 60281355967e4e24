//! The probes of one start, and what they overhear of its output.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Result;
use crate::model::launch::Launch;
use crate::model::{Code, Extent, Facts, Nanos, Outcome, RuntimeKind, Warning};
use crate::read::events::{EventLog, Process};
use crate::runtime;
use crate::runtime::interface::Runtime;
use crate::runtime::probe::{Need, Probe, Spawn};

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
        let on = self.attached.iter().filter(|(_, probe)| !probe.is_off());
        let (mut heard, mut dumps) = (self.heard(), on.filter_map(|(it, _)| it.stack_dump()));
        let is_of_stack = !heard.stack.is_empty() || dumps.any(|dump| (dump.begins)(line));
        if is_whole && is_of_stack && heard.stack.len() < LONGEST_STACKS {
            heard.stack.push(line.to_owned());
        }
        let is_ours = self.iter().any(|it| it.overhear(line, is_whole, at));
        heard.lines += usize::from(is_ours);
        is_ours
    }

    /// That the program, or else a helper, ran without its probe, and why, if the command shows that.
    pub fn absence(&self, log: &EventLog, extent: &Extent) -> Option<Warning> {
        let is_untold = log.traced(extent).is_none()
            && !log.subject(extent.end).is_some_and(Process::has_probe);
        let of_program = self.missed(log, extent, is_untold);
        of_program.or_else(|| is_untold.then(|| self.unheard(log, extent)).flatten()).or_else(
            || {
                let message = format!("a helper is not traced: {}", self.why_spared(log)?);
                Some(Warning::new(Code::UntracedHelper, message))
            },
        )
    }

    /// Of a probe that knows the processes of its runtime, or that was kept from one.
    fn missed(&self, log: &EventLog, extent: &Extent, is_untold: bool) -> Option<Warning> {
        if log.subject(extent.end).is_some_and(|it| it.has_probe() && it.has_timeline()) {
            return None;
        }
        // One that had the probe does not stand for the program if it has ended, or if another has the port.
        let anyone_listens = log.traces().iter().any(|it| it.listen.is_some());
        let living =
            log.traces().iter().filter(|it| it.is_alive && it.listen.is_some() == anyone_listens);
        let has_probe =
            |pid| log.processes().iter().any(|it| it.pid == Some(pid) && it.has_probe());
        let probed = living.filter(|it| has_probe(it.pid)).count();
        self.attached.iter().find_map(|(runtime, probe)| {
            let names = match log.traced(extent) {
                Some(trace) if trace.runtime() == runtime.words().kind => return None,
                // It may have replaced itself.
                Some(trace) => Vec::from_iter(trace.facts.get("name")),
                None => log.untraced(extent),
            };
            let spared = probe.spared(&heard_in(log));
            let why = match names.iter().filter_map(|it| probe.missed(it)).nth(probed) {
                Some(otherwise) => spared.unwrap_or(otherwise),
                None => spared.filter(|_| is_untold && extent.has_exited)?,
            };
            let message = format!("a {} process has no trace: {why}", runtime.words().title);
            Some(Warning::new(
                if probed == 0 { Code::NoProbe } else { Code::UntracedHelper },
                message,
            ))
        })
    }

    /// Of a probe that every process of its runtime should have inherited.
    fn unheard(&self, log: &EventLog, extent: &Extent) -> Option<Warning> {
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

    pub fn why_spared(&self, log: &EventLog) -> Option<&str> {
        self.iter().find_map(|it| it.spared(&heard_in(log)))
    }

    /// Why there is no word from a probe, where nothing else has told of a start-up either.
    pub fn silence(&self, log: &EventLog, output: &[String], need: Need) -> Option<Warning> {
        let heard = heard_in(log);
        let mut probes = self.iter().filter(|_| !log.has_timeline());
        probes.find_map(|it| it.silence(&heard, output, need))
    }
}

fn heard_in(log: &EventLog) -> Vec<&Facts> {
    log.processes().iter().filter(|it| it.has_probe()).map(|it| &it.facts).collect()
}
