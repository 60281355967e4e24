//! From all that the processes told, to one run.

use std::cmp::Reverse;

use super::log::{EventLog, Skipped};
use super::modules::{subject, traced};
use super::process::Process;
use super::{forks, tree};
use crate::model::{
    self, Code, Extent, Failure, FirstRequest, Instants, Mark, Nanos, Outcome, RecordingHead, Run,
    SourceKind, Thread, Usage, Warning, context, secrets,
};
use crate::runtime;
use crate::runtime::trace::Trace;

impl EventLog {
    /// The process that a live run is about, among a launcher's, a script's and the program's own.
    pub fn subject(&self, end: Nanos) -> Option<&Process> {
        self.subject_index(end).map(|index| &self.processes[index])
    }

    fn subject_index(&self, end: Nanos) -> Option<usize> {
        let begun = self.processes.iter().enumerate();
        let begun = begun.filter(|(_, process)| process.first_event <= end);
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

    /// None where the subject's own lines are a probe's, whatever else its command ran.
    fn traced_index(&self, subject: Option<usize>, extent: &Extent) -> Option<usize> {
        let subject = subject.map(|index| &self.processes[index]);
        let speaker = subject.and_then(Process::speaker);
        subject::choose(self.traces(), extent, speaker)
            .filter(|_| !subject.is_some_and(Process::has_probe))
    }

    /// A live run, which all the processes have a part in. Each request gets what it set off.
    pub fn into_launched_run(
        self,
        extent: &Extent,
        requests: Vec<FirstRequest>,
    ) -> (RecordingHead, Run) {
        let subject = self.subject_index(extent.end);
        self.into_run(SourceKind::Launch, subject, |_| true, extent, requests)
    }

    pub(super) fn into_run(
        mut self,
        source: SourceKind,
        subject: Option<usize>,
        takes_part: impl Fn(usize) -> bool,
        extent: &Extent,
        requests: Vec<FirstRequest>,
    ) -> (RecordingHead, Run) {
        let (traced, traces) =
            (self.traced_index(subject, extent), std::mem::take(&mut self.traces.all));
        let (mut head, mut run) = self.into_own_run(source, subject, takes_part, extent);
        run.first_requests = requests;
        if let Some(traced) = traced {
            traced::report(&traces, traced, extent, &mut run, &mut head.environment);
        }
        run.processes = tree::of(std::mem::take(&mut run.processes), &traces, traced, extent);
        (head, run)
    }

    /// By the processes' own lines.
    fn into_own_run(
        mut self,
        source: SourceKind,
        subject: Option<usize>,
        takes_part: impl Fn(usize) -> bool,
        extent: &Extent,
    ) -> (RecordingHead, Run) {
        let Extent { zero, end, .. } = *extent;
        let since_zero = |at: Nanos| (at - zero).max(Nanos::ZERO);
        let in_line = forks::in_line(&self.processes, subject);
        let threads = self.threads(subject, &in_line, &takes_part);
        let taking_part = (0..self.processes.len()).filter(|index| takes_part(*index));
        let taking_part = taking_part.map(|index| (&self.processes[index], in_line[index]));
        let mut contexts = forks::contexts(taking_part.clone());
        context::clip(&mut contexts, zero, since_zero(end));
        let is_suite = subject.is_some_and(|subject| self.processes[subject].is_suite());
        let suites_work =
            forks::work(taking_part.map(|it| it.0).filter(|it| is_suite && it.is_suite()));
        // Lines without a time do not say who wrote them, so the probe that was there stands in.
        let is_known = |subject: &usize| self.processes[*subject].pid.is_some();
        let described =
            subject.filter(is_known).or(self.processes.iter().rposition(Process::has_probe));
        let processes = self.writers(described, &threads, &takes_part, extent);
        let mut kept = 0..;
        let places: Vec<_> = (threads.iter().zip(&self.lanes))
            .map(|(thread, lane)| match thread {
                Some(thread) => Some(kept.next().filter(|_| thread.background)),
                None => lane.has_led.then_some(None),
            })
            .collect();
        let built = self.steps.build(zero, end, threads, runtime::classify);

        let mut marks: Vec<Mark> = (self.processes.iter_mut().enumerate())
            .filter(|(index, _)| takes_part(*index))
            .flat_map(|(_, process)| process.marks.drain(..))
            .filter(|mark| mark.at <= end)
            .map(|mark| Mark { at: since_zero(mark.at), ..mark })
            .collect();
        marks.sort_by_key(|mark| mark.at);

        let mut head = RecordingHead::new(source);
        let facts = described.map(|index| self.processes[index].facts.clone()).unwrap_or_default();
        head.modules = facts.all("module").to_vec();
        head.environment.processors = facts.get("processors");
        head.environment.path_length = facts.get("pathLength");
        let measures =
            described.map(|index| self.processes[index].take_measures(extent, |lane| places[lane]));
        let measures = measures.unwrap_or_default();
        let asked_for = measures.sampling.as_ref().filter(|it| !it.is_light);
        head.environment.sampling = asked_for.map(|it| format!("every {}", it.interval));
        head.modules.sort();
        head.modules.dedup();

        let wrong_clock = self.processes.iter_mut().find_map(|process| process.clock.fault.take());
        // A script may say that the program is ready. A framework's own ready ends its phases, and has no stand-in.
        let readies = self.processes.iter().enumerate().filter(|(index, _)| takes_part(*index));
        let any_ready = readies.filter_map(|(_, process)| process.ready).min();
        let process = subject.map_or_else(Process::default, |s| self.processes.swap_remove(s));
        let own_ready = process.ready.or(any_ready.filter(|_| !process.has_framework()));
        let dropped_marks = process.facts.get("marks.dropped").unwrap_or_default();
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
        if let (Outcome::Ready, Some(failed)) = (extent.outcome, process.failed) {
            let cause = process.exception.last().map_or("", String::as_str);
            let message = format!("it seemed ready, but failed {} later: {cause}", failed - end);
            warnings.push(Warning::new(Code::FailedAfterReady, message));
        }
        // A graph that was cut off would show cycles and edges as gone.
        let is_wired = !process.facts.all("wiring").is_empty();
        let has_conditions = process.is_done && !process.conditions.is_empty();
        // A program that gets KILL has no last words, but its last sample says the same.
        let is_killed = process.stack.is_empty() && process.exception.is_empty();
        let last_seen = measures
            .sampling
            .as_ref()
            .filter(|_| is_killed)
            .and_then(|it| it.stack_at(since_zero(end)));
        let mut run = Run {
            outcome: extent.outcome,
            clock: extent.clock,
            total: since_zero(end),
            instants: Instants {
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
            dropped_marks,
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
        described: Option<usize>,
        threads: &[Option<Thread>],
        takes_part: impl Fn(usize) -> bool,
        extent: &Extent,
    ) -> Vec<model::Process> {
        let mut own_threads = vec![Vec::new(); self.processes.len()];
        let shown = self.lanes.iter().zip(threads).filter(|(_, thread)| thread.is_some());
        shown.enumerate().for_each(|(thread, (lane, _))| own_threads[lane.process].push(thread));
        let all = self.processes.iter_mut().zip(own_threads).enumerate();
        let all = all.filter(|(index, (it, _))| takes_part(*index) && it.pid.is_some());
        let writers = all.map(|(index, (it, threads))| {
            let (reported, leading) =
                (Some(index) == described, |lane: usize| self.lanes[lane].has_led.then_some(None));
            model::Process {
                pid: it.pid,
                runtime: it.runtime(),
                start: it.start.map(|at| (at - extent.zero).max(Nanos::ZERO)),
                reported,
                threads,
                seen: (!reported && it.has_probe()).then(|| it.take_measures(extent, leading)),
                ..model::Process::default()
            }
        });
        writers.collect()
    }

    /// Another process's steps are on the start-up thread if they were over before the subject
    /// began, as a wrapper script's are. Otherwise they ran beside it.
    fn threads(
        &self,
        subject: Option<usize>,
        in_line: &[bool],
        takes_part: impl Fn(usize) -> bool,
    ) -> Vec<Option<Thread>> {
        let began = subject.map_or(Nanos::MAX, |subject| self.processes[subject].first_event);
        let has_steps = subject.is_some_and(|subject| self.processes[subject].has_steps);
        let threads = self.lanes.iter().map(|lane| {
            let leads =
                lane.has_led && (in_line[lane.process] || !has_steps || lane.is_idle_by(began));
            let is_shown = takes_part(lane.process) && self.processes[lane.process].has_steps;
            is_shown.then(|| Thread { name: lane.name.clone(), background: !leads })
        });
        threads.collect()
    }
}

impl Skipped {
    fn warnings(&self) -> Vec<Warning> {
        let mut warnings = Vec::new();
        if let Some(first) = self.first_malformed {
            let message = format!(
                "{} event lines could not be read and were skipped; the first is line {first}",
                self.malformed
            );
            warnings.push(Warning::new(Code::MalformedLines, message));
        }
        if self.capped > 0 {
            let message = format!(
                "the program wrote more events than a run keeps, and {} lines were dropped",
                self.capped
            );
            warnings.push(Warning::new(Code::Capped, message));
        }
        warnings
    }
}
