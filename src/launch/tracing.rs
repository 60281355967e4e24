//! The tracers of one start: what they overhear, and the trace that its report is about.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::interrupt;
use super::os::{self, Family};
use crate::model::launch::Launch;
use crate::model::{Cause, Nanos, Warning};
use crate::runtime;
use crate::runtime::modules::merge::Subject;
use crate::runtime::modules::subject;
use crate::runtime::modules::trace_file::{FINISH, TRACES_VARIABLE};
use crate::runtime::modules::vocabulary::Vocabulary;
use crate::runtime::probe::Spawn;
use crate::runtime::trace::{Scene, Trace, Tracer};

/// A program has settled when it loads nothing for this long. A probe writes more often than that.
const QUIET: Duration = Duration::from_millis(60);
const LONGEST_SETTLING: Nanos = Nanos::from_millis(600);
/// How long a program has for what its probe owes, and for its stack.
const LONGEST_ANSWER: Nanos = Nanos::from_secs(3);
const LONGEST_STACKS: usize = 2000;

pub struct Tracing {
    folder: PathBuf,
    tracers: Vec<(Box<dyn Tracer>, &'static Vocabulary)>,
    /// The output from the first line of a stack on.
    printed: Mutex<Vec<String>>,
}

impl Tracing {
    pub fn attach(launch: &Launch, spawn: &mut Spawn) -> std::io::Result<Self> {
        let tracers = Vec::from_iter(runtime::ALL.iter().filter_map(|it| it.trace(launch, spawn)));
        if !tracers.is_empty() {
            fs::create_dir(spawn.traces)?;
            spawn.variables.push((TRACES_VARIABLE, spawn.traces.into()));
        }
        Ok(Self { folder: spawn.traces.to_owned(), tracers, printed: Mutex::default() })
    }

    pub fn folder_for(events: &Path) -> PathBuf {
        events.with_extension("traces")
    }

    pub fn is_on(&self) -> bool {
        !self.tracers.is_empty()
    }

    fn printed(&self) -> MutexGuard<'_, Vec<String>> {
        self.printed.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether a line of output is there only for a tracer.
    pub fn overhear(&self, line: &str, is_whole: bool, at: Nanos) -> bool {
        let mut printed = self.printed();
        let is_of_stack =
            !printed.is_empty() || self.tracers.iter().any(|(it, _)| it.begins_stack(line));
        if is_whole && is_of_stack && printed.len() < LONGEST_STACKS {
            printed.push(line.to_owned());
        }
        self.tracers.iter().any(|(it, _)| it.overhear(line, is_whole, at))
    }

    /// Each with the index of its tracer.
    fn traces(&self, scene: &Scene) -> Vec<(usize, Trace)> {
        let all = self.tracers.iter().enumerate();
        all.flat_map(|(at, (it, _))| it.traces(scene).into_iter().map(move |trace| (at, trace)))
            .collect()
    }

    /// Whether a probe has written a trace, and so will find a file that is left for it.
    pub fn has_probe(&self) -> bool {
        fs::read_dir(&self.folder).is_ok_and(|mut files| files.next().is_some())
    }

    /// Waits for what a program goes on to load just after the end.
    pub fn settle(&self, scene: &Scene) {
        let loads =
            || self.traces(scene).iter().map(|it| it.1.loads.len()).reduce(|sum, it| sum + it);
        if let Some(mut last) = (!scene.living.is_empty()).then(loads).flatten() {
            wait(LONGEST_SETTLING, || std::mem::replace(&mut last, loads().unwrap_or(0)) == last);
        }
    }

    /// While the program lives. `speaker` is the process that said it was ready. It also tells
    /// whether the trace's runtime is the command itself.
    pub fn collect(
        &self,
        mut scene: Scene,
        family: &Family,
        speaker: Option<u32>,
        has_hung: bool,
    ) -> Option<(Subject, bool)> {
        let is_gone = family.is_gone();
        let mut traces = self.traces(&scene);
        scene.has_exited |= is_gone && !traces.is_empty();
        let chosen = |traces: &[(usize, Trace)]| {
            subject::choose(&Vec::from_iter(traces.iter().map(|it| &it.1)), &scene, speaker)
        };
        let _ = fs::write(self.folder.join(FINISH), "");
        // Of a start that hung, the answer also shows that its event loop turns.
        let owes = |traces: &[(usize, Trace)]| {
            chosen(traces).map(|at| &traces[at].1).is_some_and(|it| {
                (has_hung || !it.facts.all("owes").is_empty())
                    && it.finished.is_none()
                    && family.pids().contains(&it.pid)
            })
        };
        if owes(&traces) {
            wait(if has_hung { LONGEST_SETTLING } else { LONGEST_ANSWER }, || {
                traces = self.traces(&scene);
                !owes(&traces)
            });
        }
        let (owner, mut trace) = traces.remove(chosen(&traces)?);
        let (tracer, vocabulary) = &self.tracers[owner];
        if has_hung && trace.finished.is_none() {
            trace.known = self.ask_for_stack(&**tracer, family, trace.pid);
        }
        if trace.printed.is_empty() {
            trace.printed = self.printed().clone();
        }
        // A runtime knows its start only roughly.
        let is_direct = tracer.is_direct();
        let is_leader = is_direct && trace.origin == scene.leader;
        trace.start = if is_leader { scene.spawned } else { trace.start.max(scene.spawned) };
        let sources = tracer.complete(&mut trace, &scene);
        let others = traces.into_iter().filter(|it| it.0 == owner).map(|it| it.1).collect();
        Some((Subject { trace, others, sources, vocabulary, scene }, is_direct))
    }

    /// Gives what is seen from outside of what its first thread does.
    fn ask_for_stack(&self, tracer: &dyn Tracer, family: &Family, pid: u32) -> Option<Cause> {
        if !family.pids().contains(&pid) {
            return None;
        }
        let before = os::reading(pid);
        std::thread::sleep(QUIET);
        let busy = before.zip(os::reading(pid)).map(|(one, other)| {
            (other.cpu - one.cpu + other.queued.unwrap_or_default()
                - one.queued.unwrap_or_default())
            .share_of(other.at - one.at)
        });
        self.printed().clear();
        family.ask_for_stack(pid, tracer.stack_signal());
        let mut lines = 0;
        wait(LONGEST_ANSWER, || {
            std::mem::replace(&mut lines, self.printed().len()) == lines && lines > 0
        });
        busy.map(|share| if share < 0.25 { Cause::Waiting } else { Cause::Computing })
    }

    pub fn absence(&self) -> Option<Warning> {
        self.tracers.iter().find_map(|(it, _)| it.absence())
    }
}

/// A Ctrl-C that comes meanwhile ends the wait.
fn wait(at_most: Nanos, mut is_over: impl FnMut() -> bool) {
    let (deadline, interrupts) = (os::now() + at_most, interrupt::count());
    loop {
        std::thread::sleep(QUIET);
        if is_over() || os::now() >= deadline || interrupt::count() != interrupts {
            return;
        }
    }
}
