//! From all that the processes told, to one run.

use std::cmp::Reverse;

use super::log::{EventLog, Skipped};
use super::modules::{subject, traced};
use super::process::Process;
use super::{forks, system, tree};
use crate::model::{
    self, Code, Extent, Failure, FirstRequest, Instants, Mark, Nanos, Outcome, RecordingHead, Run,
    RuntimeKind, Sampling, SourceKind, Thread, Usage, Warning, context, secrets,
};
use crate::runtime;
use crate::runtime::trace::Trace;

/// What a run is made from.
pub(super) struct Scope<'a> {
    pub source: SourceKind,
    /// An index into the log's processes.
    pub subject: Option<usize>,
    pub extent: &'a Extent,
}

impl Scope<'_> {
    /// All processes have a part in a live run, and only the subject in that of a file.
    fn has(&self, process: usize) -> bool {
        self.source == SourceKind::Launch || Some(process) == self.subject
    }
}

impl EventLog {
    /// The process that a live run is about, among a launcher's, a script's and the program's own.
    pub fn subject(&self, end: Nanos) -> Option<&Process> {
        self.subject_index(end).map(|index| &self.processes[index])
    }

    fn subject_index(&self, end: Nanos) -> Option<usize> {
        let begun = self.processes.iter().enumerate();
        let begun = begun.filter(|(_, process)| process.first_event <= end && !process.is_job);
        // One that told of no start was only a helper, if another runtime began after its end.
        let traced = self.traces().iter().filter(|it| it.runtime() != RuntimeKind::Other);
        let last_traced = traced.map(|it| it.attached).filter(|at| *at <= end).max();
        let is_over = |it: &Process| it.is_done() && Some(it.last_event) <= last_traced;
        let begun = begun.filter(|(_, it)| it.has_timeline() || !is_over(it));
        let rank = |index: usize, process: &Process| {
            let timed = process.pid.is_some();
            let told = process.has_timeline();
            // Of a suite's forks it is the first, and of all others the last.
            let fork = Reverse(process.is_suite().then_some(index));
            (process.has_framework(), timed && process.is_over(), told, timed, fork)
        };
        let best = begun.max_by_key(|(index, process)| rank(*index, process));
        best.map(|(index, _)| index)
    }

    /// The trace that a live run is about.
    pub fn traced(&self, extent: &Extent) -> Option<&Trace> {
        Some(&self.traces()[self.traced_index(self.subject_index(extent.end), extent)?])
    }

    /// The names of the processes that may be the program, and were seen only from outside.
    pub fn untraced(&self, extent: &Extent) -> Vec<String> {
        let speaker = self.subject(extent.end).and_then(Process::speaker);
        let all = subject::candidates(self.traces(), extent, speaker)
            .into_iter()
            .map(|at| &self.traces()[at]);
        all.filter(|it| it.runtime() == RuntimeKind::Other)
            .filter_map(|it| it.facts.get("name"))
            .collect()
    }

    /// When the program of a live run told of a failure, though it had seemed ready.
    pub fn failure_after_ready(&self, extent: &Extent) -> Option<Nanos> {
        self.failure_of(self.subject_index(extent.end), extent)
    }

    pub(super) fn failure_of(&self, subject: Option<usize>, extent: &Extent) -> Option<Nanos> {
        // The command's own process has an exit status to be judged by.
        let leader = extent.launched.map(|it| it.leader);
        let trace = self.traced_index(subject, extent).map(|index| &self.traces()[index]);
        let traced = trace.filter(|it| Some(it.pid) != leader).and_then(|it| it.failed);
        subject.and_then(|it| self.processes[it].failed).or(traced.filter(|at| *at >= extent.end))
    }

    /// None where the subject's own lines are a probe's, whatever else its command ran.
    fn traced_index(&self, subject: Option<usize>, extent: &Extent) -> Option<usize> {
        let subject = subject.map(|index| &self.processes[index]);
        let speaker = subject.and_then(Process::speaker);
        subject::choose(self.traces(), extent, speaker)
            .filter(|_| !subject.is_some_and(Process::has_probe))
    }

    /// A live run. Each request gets what it set off.
    pub fn into_launched_run(
        self,
        extent: &Extent,
        requests: Vec<FirstRequest>,
    ) -> (RecordingHead, Run) {
        let subject = self.subject_index(extent.end);
        self.into_run(&Scope { source: SourceKind::Launch, subject, extent }, requests)
    }

    pub(super) fn into_run(
        mut self,
        scope: &Scope,
        requests: Vec<FirstRequest>,
    ) -> (RecordingHead, Run) {
        let extent = scope.extent;
        let traced = self.traced_index(scope.subject, extent);
        let traces = std::mem::take(&mut self.traces.all);
        let sampled = std::mem::take(&mut self.sampled);
        let (mut head, mut run) = self.into_own_run(scope);
        run.first_requests = requests;
        let report = |it| traced::report(&traces, it, extent, &mut run, &mut head.environment);
        let lulls = traced.map(report).unwrap_or_default();
        tree::complete(&mut run, &traces, traced, extent);
        let listeners = traces.iter().filter(|it| it.listen.is_some()).map(|it| it.pid);
        system::complete(&mut run, &sampled, &Vec::from_iter(listeners), &lulls, extent);
        (head, run)
    }

    /// By the processes' own lines.
    fn into_own_run(mut self, scope: &Scope) -> (RecordingHead, Run) {
        let Scope { source, subject, extent } = *scope;
        let Extent { zero, end, .. } = *extent;
        let since_zero = |at: Nanos| at.since(zero);
        let in_line = forks::in_line(&self.processes, subject);
        let threads = self.threads(scope, &in_line);
        let taking_part = (0..self.processes.len()).filter(|index| scope.has(*index));
        let members = taking_part.clone().map(|index| &self.processes[index]);
        let mut contexts = forks::contexts(members.clone().zip(taking_part.map(|it| in_line[it])));
        context::clip(&mut contexts, zero, since_zero(end));
        let is_suite = subject.is_some_and(|subject| self.processes[subject].is_suite());
        let suites_work = forks::work(members.clone().filter(|it| is_suite && it.is_suite()));
        let any_ready = members.clone().filter(|it| !it.is_job).filter_map(|it| it.ready).min();
        let marks = members.flat_map(|process| &process.marks).filter(|mark| mark.at <= end);
        let mut marks =
            Vec::from_iter(marks.map(|it| Mark { at: since_zero(it.at), ..it.clone() }));
        marks.sort_by_key(|mark| mark.at);

        // Lines without a time do not say who wrote them, so the probe that was there stands in.
        let is_known = |subject: &usize| self.processes[*subject].pid.is_some();
        let described = subject
            .filter(is_known)
            .or(self.processes.iter().rposition(|it| it.has_probe() && !it.is_job));
        let processes = self.writers(scope, described, &threads);
        let mut kept = 0..;
        let places: Vec<_> = (threads.iter().zip(&self.lanes))
            .map(|(thread, lane)| match thread {
                Some(thread) => Some(kept.next().filter(|_| thread.background)),
                None => lane.has_led.then_some(None),
            })
            .collect();
        let built = self.steps.build(zero, end, threads, runtime::classify);

        let mut head = RecordingHead::new(source);
        let facts = described.map(|index| self.processes[index].facts.clone()).unwrap_or_default();
        head.modules = facts.all("module").to_vec();
        head.environment.processors = facts.get("processors");
        head.environment.path_length = facts.get("pathLength");
        let measures = described
            .map(|index| self.processes[index].take_measures(extent, &|lane| places[lane]));
        let measures = measures.unwrap_or_default();
        head.environment.sampling = measures.sampling.as_ref().and_then(Sampling::asked_for);
        head.modules.sort();
        head.modules.dedup();

        let wrong_clock = self.processes.iter_mut().find_map(|process| process.clock.fault.take());
        let process = subject.map_or_else(Process::default, |s| self.processes.swap_remove(s));
        // A script may say that the program is ready. A framework's own ready ends its phases, and has no stand-in.
        let own_ready = process.ready.or(any_ready.filter(|_| !process.has_framework()));
        let mut warnings = self.skipped.warnings();
        warnings.extend(wrong_clock);
        warnings.extend(process.facts.all("probe.error").iter().map(|error| {
            let error = secrets::mask_message(error);
            let message =
                format!("the probe met an error, so facts or steps may be missing: {error}");
            Warning::new(Code::ProbeError, message)
        }));
        // Under a `--ready-*` flag, cutting the steps short is what was asked for.
        if built.late > 0 && source == SourceKind::Events && extent.outcome == Outcome::Ready {
            let message = format!("{} steps began after ready, and are left out", built.late);
            warnings.push(Warning::new(Code::AfterReady, message));
        }
        if let Some(at) = extent.seemed_ready {
            let message =
                format!("it seemed ready at {}, but failed {} later", since_zero(at), end - at);
            warnings.push(Warning::new(Code::FailedAfterReady, message));
        }
        // A graph that was cut off would show cycles and edges as gone.
        let is_wired = !process.facts.all("wiring").is_empty();
        let has_conditions = process.is_done() && !process.conditions.is_empty();
        // A program that gets KILL has no last words, but its last sample says the same.
        let is_killed = process.stack.is_empty() && process.exception.is_empty();
        let sampling = measures.sampling.as_ref().filter(|_| is_killed);
        let last_seen = sampling.and_then(|it| it.stack_at(since_zero(end)));
        let mut run = Run {
            outcome: extent.outcome,
            clock: extent.clock,
            total: since_zero(end),
            instants: Instants {
                engine_end: None,
                program_start: None,
                application_start: process.application_start().map(since_zero),
                own_ready: own_ready.map(since_zero),
            },
            usage: Usage {
                cpu: process.facts.time("cpuNs"),
                peak_memory_bytes: process.facts.get("peakBytes"),
            },
            work: suites_work.unwrap_or(measures.work),
            probe_cost: process.facts.time("probe.costNs"),
            failure: (extent.outcome != Outcome::Ready).then_some(Failure {
                exception: process.exception,
                stack: last_seen.unwrap_or(process.stack),
                waits: process.waits,
                ..Failure::default()
            }),
            warnings,
            marks,
            dropped_marks: process.facts.get("marks.dropped").unwrap_or_default(),
            beans: process.beans,
            edges: is_wired.then_some(process.edges),
            conditions: has_conditions.then_some(process.conditions),
            contexts,
            processes,
            steps: built.steps,
            ..measures
        };
        runtime::ALL.iter().for_each(|it| it.describe(&facts, &mut head.environment, &mut run));
        head.environment.runtime = runtime::recognise(&run, &head.environment);
        (head, run)
    }

    /// Those that wrote timed lines. All but the one that the run describes keep their own measures.
    fn writers(
        &mut self,
        scope: &Scope,
        described: Option<usize>,
        threads: &[Option<Thread>],
    ) -> Vec<model::Process> {
        let mut own_threads = vec![Vec::new(); self.processes.len()];
        let shown = self.lanes.iter().zip(threads).filter(|(_, thread)| thread.is_some());
        shown.enumerate().for_each(|(thread, (lane, _))| own_threads[lane.process].push(thread));
        let all = self.processes.iter_mut().zip(own_threads).enumerate();
        let all = all.filter(|(index, (it, _))| scope.has(*index) && it.pid.is_some());
        let leading = |lane: usize| self.lanes[lane].has_led.then_some(None);
        let writers = all.map(|(index, (it, threads))| {
            let reported = Some(index) == described;
            model::Process {
                pid: it.pid,
                runtime: it.runtime(),
                start: it.start.map(|at| at.since(scope.extent.zero)),
                reported,
                threads,
                seen: (!reported && it.has_probe())
                    .then(|| it.take_measures(scope.extent, &leading)),
                ..model::Process::default()
            }
        });
        writers.collect()
    }

    /// Another process's steps are on the start-up thread if they were over before the subject
    /// began, as a wrapper script's are. Otherwise they ran beside it.
    fn threads(&self, scope: &Scope, in_line: &[bool]) -> Vec<Option<Thread>> {
        let subject = scope.subject.map(|index| &self.processes[index]).filter(|it| it.has_steps);
        let threads = self.lanes.iter().map(|lane| {
            let is_before = subject.is_none_or(|subject| lane.is_idle_by(subject.first_event));
            let leads = lane.has_led && (in_line[lane.process] || is_before);
            let is_shown = scope.has(lane.process) && self.processes[lane.process].has_steps;
            is_shown.then(|| Thread { name: lane.name.clone(), background: !leads })
        });
        threads.collect()
    }
}

impl Skipped {
    fn warnings(&self) -> Vec<Warning> {
        let Self { malformed, capped, .. } = *self;
        let mut warnings = Vec::new();
        if let Some(first) = self.first_malformed {
            let message = format!(
                "{malformed} event lines could not be read and were skipped; the first is line {first}"
            );
            warnings.push(Warning::new(Code::MalformedLines, message));
        }
        if capped > 0 {
            let message = format!(
                "the program wrote more events than a run keeps, and {capped} lines were dropped"
            );
            warnings.push(Warning::new(Code::Capped, message));
        }
        warnings
    }
}
