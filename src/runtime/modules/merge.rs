//! Adds a trace to the run that coldstart saw from outside.

use std::collections::BTreeSet;

use super::gauges;
use super::libraries::{self, Module};
use super::stacks::Namer;
use super::steps::{self, Span};
use super::vocabulary::{AFTER_EXIT, COLLECTION, EXIT, PROFILER, Vocabulary};
use crate::model::{Classify, Environment, Nanos, Run, Sampling, Work, secrets};
use crate::runtime::trace::{MAIN, Reading, Scene, Sources, Trace};

/// The trace that a report is about.
pub struct Subject {
    pub trace: Trace,
    /// Of the same runtime.
    pub others: Vec<Trace>,
    pub sources: Box<dyn Sources>,
    pub vocabulary: &'static Vocabulary,
    pub scene: Scene,
}

impl Subject {
    /// `is_light` is false where samples were asked for.
    pub fn merge_into(
        mut self,
        run: &mut Run,
        environment: &mut Environment,
        is_light: bool,
        classify: Classify,
    ) {
        self.forget_requests();
        self.reopen_what_threw();
        self.describe(environment);
        let Self { trace, others, sources, vocabulary, scene } = &mut self;
        let (zero, end) = (scene.spawned, scene.spawned + run.total);
        let (modules, mut libraries) = libraries::modules(trace, &mut **sources, end);

        let own = |label, thread, from: Nanos, to: Nanos| {
            Span::of_runtime(label, thread, from - zero..to - zero, vocabulary)
        };
        let mut spans = vec![own(vocabulary.start, MAIN, trace.start, trace.attached)];
        spans.extend(modules.iter().map(|it| Span::of_module(it, zero, vocabulary)));
        spans.extend(
            trace
                .pauses
                .iter()
                .map(|(thread, time)| own(COLLECTION, *thread, time.start, time.end)),
        );
        spans.extend(
            trace.profiler_start.iter().map(|time| own(PROFILER, MAIN, time.start, time.end)),
        );
        let exit = if trace.pid == scene.leader { EXIT } else { AFTER_EXIT };
        spans.extend(trace.done.filter(|done| *done < end).map(|done| own(exit, MAIN, done, end)));
        run.steps = steps::together(run, spans, classify);

        let readings = readings(trace, scene);
        run.gauges = gauges::at_steps(run, &modules, &readings, zero);
        let counted = Work {
            allocated_bytes: modules
                .iter()
                .filter_map(|it| it.load.bytes)
                .reduce(i64::saturating_add),
            loaded: Some(modules.iter().filter(|it| it.counts).count() as i64),
            cpu_ns: run.work.cpu_ns,
            ..Work::default()
        };
        run.work = if readings.is_empty() { counted.or(run.work) } else { counted };

        let mut namer = Namer { sources: &mut **sources, libraries: &mut libraries, vocabulary };
        let is_of_start = |it: &Sampling| scene.asked.is_none_or(|asked| it.from < asked);
        if let Some(sampling) = namer.sampling(trace).filter(is_of_start) {
            let sampling = sampling.clipped(zero, run.total);
            environment.sampling = (!is_light).then(|| format!("every {}", sampling.interval));
            run.sampling =
                Some(Sampling { is_light, gauges: std::mem::take(&mut run.gauges), ..sampling });
        }
        if let Some(failure) = run.failure.as_mut().filter(|it| it.exception.is_empty()) {
            failure.exception =
                trace.exception.iter().map(|it| secrets::mask_message(it)).collect();
            failure.stack = trace.stack.iter().map(|it| namer.frame(it).into()).collect();
            failure.known = trace.known;
        }
        run.libraries = libraries.finish();
        run.warnings.extend(trace.warnings.iter().cloned());
        if scene.is_inexact && run.is_ready() {
            run.loaded_outside = late(&modules, trace, others, &mut **sources);
        }
        let early = trace.facts.all("preloaded").iter().flat_map(|names| names.split(' '));
        run.loaded_outside.extend(early.map(secrets::masked));
    }

    fn forget_requests(&mut self) {
        let asked = self.scene.asked.unwrap_or(Nanos::MAX);
        for trace in self.others.iter_mut().chain([&mut self.trace]) {
            trace.loads.retain(|load| load.start < asked);
            trace.pauses.retain(|(_, time)| time.start < asked);
        }
    }

    fn describe(&self, environment: &mut Environment) {
        let words = &self.vocabulary.words;
        let version: Option<String> = self.trace.facts.get("version");
        environment.runtime = words.kind;
        let conditions =
            self.trace.conditions.iter().map(|(name, value)| (name.to_string(), value.to_string()));
        environment.counted_under = conditions.collect();
        let line = self.trace.facts.get::<String>("line").unwrap_or_default();
        environment.counted_under.insert("runtime".to_owned(), format!("{} {line}", words.title));
        environment.counted_under.insert("system".to_owned(), std::env::consts::OS.to_owned());
        environment.runtime_version = version;
    }

    /// An exception ends each import on its way out. Others fail in any start, and are caught, so only one
    /// that the exception or its stack names was open, with those around it.
    fn reopen_what_threw(&mut self) {
        let Trace { loads, exception, stack, .. } = &mut self.trace;
        let is_named = |name: &str| {
            let path = name.replace('.', "/");
            exception.iter().any(|it| it.contains(&format!("'{name}'")))
                || stack.iter().any(|it| {
                    it.source == name
                        || [".py", "/__init__.py"]
                            .iter()
                            .any(|end| it.source.ends_with(&format!("/{path}{end}")))
                })
        };
        let innermost =
            loads.iter().rfind(|it| it.has_failed && !exception.is_empty() && is_named(&it.name));
        let Some((thread, start, end)) = innermost.map(|it| (it.thread, it.start, it.end)) else {
            return;
        };
        for load in loads.iter_mut().filter(|it| it.has_failed && it.thread == thread) {
            load.end = load.end.filter(|_| load.start > start || load.end < end);
        }
    }
}

/// With one at its start, when nothing had been done, and one at the end.
fn readings(trace: &Trace, scene: &Scene) -> Vec<Reading> {
    let Some(first) = trace.readings.first() else { return Vec::new() };
    let zero = Reading {
        at: trace.start,
        queued: first.queued.map(|_| Nanos::ZERO),
        ..Reading::default()
    };
    let outside = scene.living.iter().find(|it| it.pid == trace.pid && trace.done.is_none());
    let outside = outside.and_then(|it| Some(it.reading?.on_top_of(trace.carried)));
    // A probe reads its counters just before it says that the program's code has ended.
    let at_exit = trace.readings.last().zip(trace.done).map(|(last, at)| Reading { at, ..*last });
    let mut all = Vec::from_iter(
        [zero].into_iter().chain(trace.readings.iter().copied()).chain(outside.or(at_exit)),
    );
    all.sort_by_key(|reading| reading.at);
    all
}

/// The modules that a start whose end is noticed a moment later would have.
fn late(
    modules: &[Module],
    trace: &Trace,
    others: &[Trace],
    sources: &mut dyn Sources,
) -> BTreeSet<String> {
    let forks =
        others.iter().filter(|it| it.origin == trace.origin || it.attached > trace.attached);
    let loads = forks.chain([trace]).flat_map(|it| &it.loads).filter(|it| !it.has_failed);
    let mut all: BTreeSet<_> = loads.map(|load| sources.of_load(load).label).collect();
    modules.iter().for_each(|it| _ = all.remove(&it.label));
    all.iter().map(|label| secrets::masked(label)).collect()
}
