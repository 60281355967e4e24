//! Completes the traces of a start that is over: with what its probes owe, and what is seen from outside.

use std::path::PathBuf;
use std::time::Duration;
use std::{fs, io};

use super::events_file::EventsFile;
use super::{Program, interrupt, os, ports};
use crate::model::launch::Wrapping;
use crate::model::{Extent, Nanos};
use crate::read::events::{EventLog, Process};
use crate::runtime::probe::line;
use crate::runtime::trace::Trace;
use crate::runtime::{self, command};

/// A program has settled when it loads nothing for this long. A probe writes more often than that.
const QUIET: Duration = Duration::from_millis(60);
const LONGEST_SETTLING: Nanos = Nanos::from_millis(600);
/// How long a program has for what its probe owes, and for its stack.
const LONGEST_ANSWER: Nanos = Nanos::from_secs(3);

/// The processes of a program at one instant.
#[derive(Default)]
pub struct Living {
    /// As event lines.
    lines: String,
    executables: Vec<(u32, PathBuf)>,
    /// Each with its parent.
    pub lineage: Vec<(u32, u32)>,
    /// Those that listened, where a port ended the start.
    pub servers: Vec<u32>,
}

impl Living {
    /// `is_by_port` says whether a port ended the start.
    pub fn now(program: &Program, is_by_port: bool) -> Self {
        let listeners = is_by_port.then(ports::listeners).flatten().unwrap_or_default();
        let mut living = Self { lineage: program.family.lineage(), ..Self::default() };
        for &(pid, parent) in &living.lineage {
            let (reading, at) = (os::reading(pid), os::now());
            let times = reading.map(|it| [Some(it.cpu), it.queued, Some(it.cpu_of_all)]);
            let [cpu, queued, of_all] =
                times.unwrap_or_default().map(|it| it.map_or(-1, |it| it.0));
            living.lines += &line(at, pid, "alive", &[&cpu, &queued, &of_all]);
            living.lines += &line(at, pid, "fact", &[&"parent", &parent]);
            let executable = os::as_its_user(pid, || os::executable(pid));
            if let Some(name) =
                executable.as_ref().and_then(|it| it.file_name()).map(|it| it.display())
            {
                living.lines += &line(at, pid, "fact", &[&"name", &name]);
            }
            if is_by_port && ports::held_by(&[pid], &listeners).is_some() {
                living.lines += &line(at, pid, "listen", &[]);
                living.servers.push(pid);
            }
            let named = os::as_its_user(pid, || os::proc::command(pid))
                .map(|(words, cwd)| command::code_in(&words, &cwd));
            for file in named.into_iter().flatten().chain(executable.clone()) {
                living.lines += &line(at, pid, "fact", &[&"code", &file.display()]);
            }
            living.executables.extend(executable.map(|file| (pid, file)));
        }
        living
    }

    /// Those that have no child.
    pub fn leaves(&self) -> Vec<u32> {
        let pids = self.lineage.iter().map(|(pid, _)| *pid);
        pids.filter(|pid| self.lineage.iter().all(|(_, parent)| parent != pid)).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }
}

/// Waits for what a program goes on to load just after the end.
pub fn settle(program: &Program, events: &mut EventsFile) -> io::Result<()> {
    let loads = |log: &EventLog| {
        log.traces().iter().map(|it| it.loads.len()).sum::<usize>() + program.probes.heard().lines
    };
    events.catch_up(os::now)?;
    let mut last = loads(&events.log);
    if last == 0 && events.log.traces().is_empty() {
        return Ok(());
    }
    wait(events, LONGEST_SETTLING, |log| std::mem::replace(&mut last, loads(log)) == last)
}

/// While the program lives. Nothing that its probes see after this counts.
pub fn collect(
    program: &Program,
    events: &mut EventsFile,
    extent: &Extent,
    living: &Living,
    has_hung: bool,
) -> io::Result<()> {
    // A probe that cannot be told goes on until the program is stopped.
    let _ = fs::write(super::program::finish_request(&events.path), "");
    events.catch_up(os::now)?;
    for probe in program.probes.iter() {
        events.log.push_seen(&probe.relay(extent, &living.executables));
    }
    events.log.push_seen(&living.lines);

    let is_unfinished =
        |trace: &&Trace| trace.done.is_none() && program.family.pids().contains(&trace.pid);
    // Of a start that hung, the answer also shows that its event loop turns.
    let owes = |log: &EventLog| {
        let owing = log.traced(extent).filter(|it| has_hung || !it.facts.all("owes").is_empty());
        owing.filter(is_unfinished).is_some()
    };
    if owes(&events.log) {
        wait(events, if has_hung { LONGEST_SETTLING } else { LONGEST_ANSWER }, |log| !owes(log))?;
    }
    let counts = |log: &EventLog| {
        let counting = log.processes().iter().filter(|it| it.is_still_counting());
        counting.filter_map(Process::local_pid).any(|pid| program.family.pids().contains(&pid))
    };
    if counts(&events.log) {
        wait(events, LONGEST_ANSWER, |log| !counts(log))?;
    }
    events.catch_up(os::now)?;
    events.log.close_traces();

    let Some(trace) = events.log.traced(extent) else { return Ok(()) };
    let (pid, dump) = (trace.pid, runtime::of(trace.runtime()).stack_dump());
    // The signal ends some runtimes.
    let may_signal = program.launch.settings.wrapping != Some(Wrapping::Deployed);
    if let Some(dump) = dump.filter(|_| has_hung && may_signal && is_unfinished(&trace)) {
        let busy = is_busy(pid).map(|it| line(extent.end, pid, "fact", &[&"busy", &it]));
        events.log.push_seen(&busy.unwrap_or_default());
        program.probes.heard().stack.clear();
        program.family.ask_for_stack(pid, dump.signal);
        let mut lines = 0;
        wait(events, LONGEST_ANSWER, |_| {
            std::mem::replace(&mut lines, program.probes.heard().stack.len()) == lines && lines > 0
        })?;
    }
    let stack = program.probes.heard().stack.join("\n");
    events.log.push_seen(&line(extent.end, pid, "stack", &[&stack]));
    Ok(())
}

/// Whether its first thread wants a processor for a good part of the time.
fn is_busy(pid: u32) -> Option<bool> {
    let wanted = || os::reading(pid).map(|it| (it.at, it.cpu + it.queued.unwrap_or_default()));
    let (from, before) = wanted()?;
    std::thread::sleep(QUIET);
    wanted().map(|(to, after)| (after - before).share_of(to - from) >= 0.25)
}

/// A Ctrl-C that comes meanwhile ends the wait.
fn wait(
    events: &mut EventsFile,
    at_most: Nanos,
    mut is_over: impl FnMut(&EventLog) -> bool,
) -> io::Result<()> {
    let (deadline, interrupts) = (os::now() + at_most, interrupt::count());
    loop {
        std::thread::sleep(QUIET);
        events.catch_up(os::now)?;
        if is_over(&events.log) || os::now() >= deadline || interrupt::count() != interrupts {
            return Ok(());
        }
    }
}
