//! What a command that exited with success has left running, as `nohup server &` does.

use std::fs;
use std::path::PathBuf;

use super::os::{self, proc};
use super::{Program, ports};
use crate::model::Nanos;
use crate::model::launch::Readiness;
use crate::read::events::{EVENTS_VARIABLE, EventLog};
use crate::runtime;

const LOOK_EVERY: Nanos = Nanos::from_millis(100);
/// How long they are waited for while they do nothing, unless they seem to know of event lines.
const LONGEST_WAIT: Nanos = Nanos::from_secs(5);
/// A program that uses no more than a tick or two in that time is idle.
const IDLE_CHECK_EVERY: Nanos = Nanos::from_secs(1);
const IDLE_CPU: Nanos = Nanos::from_millis(30);

/// A larger file is data, and no program.
const LARGEST_PROGRAM: u64 = 128 << 20;

pub struct Survivors {
    /// When the command exited, and how they stood then.
    exit: Nanos,
    had_port: bool,
    had_used: Nanos,
    /// When they were last seen to have worked, and the CPU time that they had used.
    last_busy: (Nanos, Nanos),
    last_idle_check: (Nanos, Nanos),
    next_look: Nanos,
    is_ready_expected: bool,
    /// They went on with the start, so the command's exit was not its end.
    pub are_starting: bool,
}

impl Survivors {
    pub fn of(program: &Program, exit: Nanos) -> Self {
        // A look takes milliseconds, so of a very short command it cannot tell which came first.
        let had_port = exit - program.spawned > LOOK_EVERY && has_port(program);
        let had_used = used(program);
        Self {
            exit,
            had_port,
            had_used,
            last_busy: (exit, had_used),
            last_idle_check: (exit, had_used),
            // One may be just about to become a runtime with the probe in it.
            next_look: exit + LOOK_EVERY,
            is_ready_expected: false,
            are_starting: false,
        }
    }

    /// Whether a sign of ready may still come from them.
    pub fn are_awaited(&mut self, program: &Program, log: &EventLog, deadline: Nanos) -> bool {
        let (now, family) = (os::now(), &program.family);
        if now < self.next_look.min(deadline) {
            return true;
        }
        self.next_look = now + LOOK_EVERY;
        if !matches!(program.launch.settings.readiness, Readiness::Own) {
            return !is_gone(program);
        }
        if now - self.last_idle_check.0 >= IDLE_CHECK_EVERY {
            let (_, before) = std::mem::replace(&mut self.last_idle_check, (now, used(program)));
            if self.last_idle_check.1 - before > IDLE_CPU {
                self.last_busy = self.last_idle_check;
            }
        }
        let is_gone = is_gone(program);
        let has_lasted = !is_gone && (now - self.exit > LONGEST_WAIT || now >= deadline);
        self.are_starting = self.are_starting || self.have_gone_on(program, log, has_lasted);
        let has_writer = log.processes().iter().any(|it| it.start.is_some());
        if is_gone || has_writer || family.has_process(runtime::is_executable) {
            return !is_gone;
        }
        let since = if self.are_starting { self.last_busy.0 } else { self.exit };
        let is_overdue = now - since > LONGEST_WAIT;
        if is_overdue && !self.is_ready_expected {
            self.is_ready_expected =
                log.has_events_after(self.exit) || family.pids().into_iter().any(knows_event_lines);
        }
        (!is_overdue || self.is_ready_expected) && now < deadline
    }

    /// A tool may leave a short errand behind, such as a look for updates. That is no part of its start.
    fn have_gone_on(&self, program: &Program, log: &EventLog, has_lasted: bool) -> bool {
        let traces = log.traces().iter();
        let loads = traces.flat_map(|it| it.loads.iter().map(|it| it.start).chain([it.attached]));
        let (late, early): (Vec<_>, Vec<_>) = loads.partition(|at| *at > self.exit);
        let has_worked = self.last_busy.1 - self.had_used > self.exit - program.spawned;
        log.has_events_after(self.exit)
            || late.len() > early.len()
            || (has_lasted && (has_worked || !late.is_empty()))
            || (!self.had_port && has_port(program))
    }
}

/// A daemon that forks during one look at the processes is seen in the next.
fn is_gone(program: &Program) -> bool {
    program.family.is_gone() && program.family.is_gone()
}

fn used(program: &Program) -> Nanos {
    program.family.usage(None).cpu.unwrap_or_default()
}

fn has_port(program: &Program) -> bool {
    ports::is_any_held_by(&program.family.pids())
}

/// By the variable's name in a process's arguments, in a file that they name, or in its executable.
/// Only Linux tells.
pub fn knows_event_lines(pid: u32) -> bool {
    let arguments = fs::read(proc::path(pid, "cmdline")).unwrap_or_default();
    let words = String::from_utf8_lossy(&arguments).into_owned();
    let named = words.split('\0').map(|word| proc::path(pid, "cwd").join(word));
    let is_program = |file: &PathBuf| {
        fs::metadata(file).is_ok_and(|it| it.is_file() && it.len() <= LARGEST_PROGRAM)
    };
    let files =
        named.chain([proc::path(pid, "exe")]).filter(is_program).filter_map(|it| fs::read(it).ok());
    let mut texts = std::iter::once(arguments).chain(files);
    texts.any(|text| memchr::memmem::find(&text, EVENTS_VARIABLE.as_bytes()).is_some())
}
