//! From the trace of a process to the steps, gauges, samples and libraries of a run.

use std::collections::BTreeSet;
use std::ops::Range;

use super::stacks::Namer;
use super::steps::{self, Span};
use super::{forks, gauges, libraries};
use crate::model::launch::wrapper;
use crate::model::{
    Cause, Code, Environment, Extent, FirstRequest, Launched, Nanos, Outcome, PeerCall, Run,
    Sampling, Warning, Work, secrets,
};
use crate::read::events::{answering, calls};
use crate::runtime;
use crate::runtime::trace::{Load, Lull, MAIN, Reading, Reloader, Sources, Trace};
use crate::runtime::vocabulary::{AFTER_EXIT, COLLECTION, EXIT, PROFILER, Vocabulary};

/// Makes the run that of the process `subject`. The run's own spans nest with its modules.
/// Gives its lulls, on the run's clock.
pub fn report(
    traces: &[Trace],
    subject: usize,
    extent: &Extent,
    run: &mut Run,
    environment: &mut Environment,
) -> Vec<Lull> {
    let mut trace = forks::with_past(traces, subject);
    let is_direct = extent.launched.is_some_and(|it| it.direct == Some(trace.runtime()));
    // A runtime knows its start only roughly.
    let is_leader = is_direct && extent.launched.is_some_and(|it| it.leader == trace.origin);
    trace.start = if is_leader { extent.zero } else { trace.start.max(extent.zero) };
    trace.end = Some((extent.end, extent.outcome));
    // A program's marks have said what its phases are.
    if trace.start > extent.zero && run.marks.is_empty() {
        run.instants.program_start = Some(trace.start - extent.zero);
        let launcher = if is_direct { wrapper::PARENT } else { wrapper::SCRIPT };
        environment.launcher = extent.launched.map(|_| launcher.to_owned());
    }
    let others = traces[..subject].iter().chain(&traces[subject + 1..]);
    let kin = Vec::from_iter(others.filter(|it| it.runtime() == trace.runtime()));
    let Some(mut traced) = Traced::of(trace, extent.launched) else { return Vec::new() };
    for request in &mut run.first_requests {
        request.seen = request.time.clone().map(|time| traced.during(time, &kin));
    }
    traced.notice_reloader(&kin, extent.zero);
    traced.fill(run, extent);
    traced.describe(run, environment);
    if extent.is_inexact && run.is_ready() {
        run.loaded_outside = traced.late(extent, &kin);
    }
    if extent.launched.is_none() {
        traced.add_what_no_one_watched(run, extent, traces);
    }
    let early = traced.trace.facts.all("preloaded").iter().flat_map(|names| names.split(' '));
    run.loaded_outside.extend(early.map(secrets::masked));
    let lulls = traced.trace.lulls.into_iter();
    lulls
        .map(|it| Lull { time: it.time.start - extent.zero..it.time.end - extent.zero, ..it })
        .collect()
}

/// What any other process did. No file is read for it, so its libraries are named by their folders.
pub fn beside(trace: &Trace, extent: &Extent) -> Option<Run> {
    let mut trace = Trace { end: Some((extent.end, extent.outcome)), ..trace.clone() };
    trace.spawned_on = extent.launched.map(|it| it.on);
    if let Some(fork) = &trace.fork {
        (trace.start, trace.attached) = (fork.at, fork.at);
    }
    let mut run = Run { clock: extent.clock, total: extent.end - extent.zero, ..Run::default() };
    run.failure = (!trace.exception.is_empty()).then(Default::default);
    Traced::of(trace, None)?.fill(&mut run, extent);
    Some(run)
}

/// A trace that its runtime has interpreted.
struct Traced {
    trace: Trace,
    vocabulary: &'static Vocabulary,
    sources: Box<dyn Sources>,
    has_files: bool,
    /// With the time from that one's start to this process's.
    reloading: Option<(Reloader, Range<Nanos>)>,
}

/// From then on, what is loaded is a request's.
fn asked(extent: &Extent) -> Nanos {
    extent.launched.and_then(|it| it.asked).unwrap_or(Nanos::MAX)
}

impl Traced {
    fn of(mut trace: Trace, launched: Option<Launched>) -> Option<Self> {
        trace.loads.sort_by_key(|load| load.start);
        trace.known =
            trace.facts.get("busy").map(|it| if it { Cause::Computing } else { Cause::Waiting });
        let (vocabulary, sources) = runtime::of(trace.runtime()).interpret(&mut trace, launched)?;
        Some(Self { trace, vocabulary, sources, has_files: launched.is_some(), reloading: None })
    }

    fn notice_reloader(&mut self, kin: &[&Trace], zero: Nanos) {
        let Self { trace, sources, .. } = self;
        let parent =
            kin.iter().rfind(|it| Some(it.pid) == trace.parent() && it.start < trace.start);
        self.reloading =
            parent.and_then(|it| Some((sources.reloader(it)?, it.start.max(zero)..trace.start)));
        trace.warnings.extend(self.reloading.iter().map(|(Reloader { name, remedy }, time)| {
            let message = format!(
                "{name} took {} before it started the program again, in a second process. {remedy} to start it once.",
                time.end.since(time.start)
            );
            Warning::new(Code::Reloader, message)
        }));
    }

    fn fill(&mut self, run: &mut Run, extent: &Extent) {
        self.trace.loads.retain(|load| load.start < asked(extent));
        self.trace.pauses.retain(|(_, time)| time.start < asked(extent));
        self.mark_what_threw(run.failure.is_some());
        let Self { trace, sources, vocabulary, has_files, reloading } = self;
        let (zero, end) = (extent.zero, extent.zero + run.total);
        let (modules, mut libraries) = libraries::modules(trace, &mut **sources, end, *has_files);

        let own = |label, thread, time: &Range<Nanos>| {
            Span::of_runtime(
                vocabulary.runtime_step,
                label,
                thread,
                time.start - zero..time.end - zero,
            )
        };
        let mut spans = vec![own(vocabulary.start, MAIN, &(trace.start..trace.attached))];
        spans.extend(modules.iter().map(|it| Span::of_module(it, zero, vocabulary)));
        spans.extend(trace.pauses.iter().map(|(thread, time)| own(COLLECTION, *thread, time)));
        spans.extend(trace.profiler_start.iter().map(|time| own(PROFILER, MAIN, time)));
        if let Some(exit) = trace.exit.filter(|exit| *exit < end) {
            let is_leader = extent.launched.is_some_and(|it| it.leader == trace.pid);
            spans.push(own(if is_leader { EXIT } else { AFTER_EXIT }, MAIN, &(exit..end)));
        }
        spans.extend(reloading.iter().map(|(it, time)| own(it.name, MAIN, time)));
        run.steps = steps::together(run, spans);

        run.gauges = gauges::at_steps(run, &modules, &readings(trace), zero);
        let allocated_bytes =
            modules.iter().filter_map(|it| it.load.bytes).reduce(i64::saturating_add);
        let loaded = Some(modules.iter().filter(|it| it.counts).count() as i64);
        run.work = Work { allocated_bytes, loaded, ..Work::default() }.or(run.work);

        let mut namer = Namer { sources: &mut **sources, libraries: &mut libraries, vocabulary };
        if let Some(sampling) = namer.sampling(trace).filter(|it| it.from < asked(extent)) {
            let is_light = trace.facts.says("why.light", "true");
            run.sampling = Some(Sampling { is_light, ..sampling.clipped(zero, run.total) });
        }
        let heard = trace.calls.iter().map(|(call, stack)| PeerCall {
            stack: stack.iter().map(|it| namer.frame(it).into()).collect(),
            ..call.clone()
        });
        run.calls = calls::of_run(heard, &trace.facts, extent);
        if let Some(failure) = run.failure.as_mut().filter(|it| it.exception.is_empty()) {
            failure.exception =
                trace.exception.iter().map(|it| secrets::mask_message(it)).collect();
            failure.stack = trace.stack.iter().map(|it| namer.frame(it).into()).collect();
            failure.known = trace.known;
        }
        run.libraries = libraries.finish();
        run.code = sources.own_code(trace);
        run.bytecode = trace.bytecode.clone();
        run.warnings.extend(trace.warnings.iter().cloned());
    }

    fn describe(&self, run: &Run, environment: &mut Environment) {
        let (words, facts) = (&self.vocabulary.words, &self.trace.facts);
        let fact = |key| facts.get::<String>(key).map(|it| secrets::masked(&it));
        (environment.runtime, environment.runtime_version) = (words.kind, fact("version"));
        environment.sampling = run.sampling.as_ref().and_then(Sampling::asked_for);
        let line = format!("{} {}", words.title, fact("line").unwrap_or_default());
        let system = self.has_files.then_some(("system", std::env::consts::OS));
        let conditions =
            self.trace.conditions.iter().copied().chain([("runtime", &*line)]).chain(system);
        environment.counted_under =
            conditions.map(|(name, value)| (name.into(), value.into())).collect();
    }

    /// What a request set off, as a run of its own. It is of the process that did the most meanwhile, since any
    /// worker may have answered.
    fn during(&mut self, time: Range<Nanos>, kin: &[&Trace]) -> Run {
        let Self { trace, sources, vocabulary, has_files, .. } = self;
        let watched = time.start..time.end + FirstRequest::AFTERMATH;
        let runs = kin.iter().copied().chain([&*trace]).map(|trace| {
            let loads = trace.loads.iter().filter(|it| time.contains(&it.start));
            let part = Trace {
                facts: trace.facts.clone(),
                loads: loads.map(|load| Load { thread: MAIN, ..load.clone() }).collect(),
                samples: trace.samples.iter().filter(|it| time.contains(&it.at)).cloned().collect(),
                beside: trace
                    .beside
                    .iter()
                    .filter(|it| watched.contains(&it.at))
                    .cloned()
                    .collect(),
                ..Trace::default()
            };
            let (modules, mut libraries) =
                libraries::modules(&part, &mut **sources, time.end, *has_files);
            let mut run =
                Run { outcome: Outcome::Ready, total: time.end - time.start, ..Run::default() };
            let spans = modules.iter().map(|it| Span::of_module(it, time.start, vocabulary));
            run.steps = steps::together(&run, spans.collect());
            run.work.loaded = Some(modules.iter().filter(|it| it.counts).count() as i64);
            let mut namer =
                Namer { sources: &mut **sources, libraries: &mut libraries, vocabulary };
            run.sampling = namer.sampling(&part).map(|it| {
                answering::sampled(it, time.end, runtime::of(trace.runtime()))
                    .clipped(time.start, run.total)
            });
            run.libraries = libraries.finish();
            run
        });
        let at_work = |run: &Run| {
            run.sampling.iter().flat_map(|it| &it.samples).filter(|it| it.call.is_some()).count()
        };
        runs.max_by_key(|it| (it.steps.len(), at_work(it))).unwrap_or_default()
    }

    /// The modules that a start whose end is noticed a moment later would have.
    fn late(&mut self, extent: &Extent, kin: &[&Trace]) -> BTreeSet<String> {
        let Self { trace, sources, .. } = self;
        let is_fork = |it: &&Trace| it.origin == trace.origin || it.attached > trace.attached;
        let loads = kin.iter().copied().filter(is_fork).chain([&*trace]).flat_map(|it| &it.loads);
        let loads = loads.filter(|it| !it.has_failed && it.start < asked(extent));
        let mut all = BTreeSet::from_iter(loads.map(|load| sources.of_load(load).label));
        for load in trace.loads.iter().filter(|it| it.start <= extent.end) {
            all.remove(&sources.of_load(load).label);
        }
        all.iter().map(|label| secrets::masked(label)).collect()
    }

    /// What coldstart sees from outside at a launch, a log has to give by itself.
    fn add_what_no_one_watched(&self, run: &mut Run, extent: &Extent, all: &[Trace]) {
        let Trace { exit, done, .. } = &self.trace;
        let at_end = all.iter().filter_map(|it| it.readings.iter().rfind(|it| it.at <= extent.end));
        run.usage.cpu = at_end.map(|it| it.cpu_of_all).reduce(|sum, it| sum + it).or(run.usage.cpu);
        // A program that gets KILL has no last words, but its last sample says the same.
        let failure = run.failure.as_mut().filter(|it| it.stack.is_empty() && exit.is_none());
        if let Some((failure, sampling)) = failure.zip(run.sampling.as_ref()) {
            failure.stack = sampling.stack_at(run.total).unwrap_or_default();
        }
        if exit.is_none() && done.is_some_and(|done| done < extent.end) {
            let message = "the probe stopped reporting before the start ended, so its last modules may be missing";
            run.warnings.push(Warning::new(Code::PartialTrace, message));
        }
    }

    /// An exception ends each import on its way out. Others fail in any start, and are caught, so only one
    /// that the exception or its stack names has ended the start. `sys.exit` leaves only a stack.
    fn mark_what_threw(&mut self, has_failed: bool) {
        let Trace { loads, exception, stack, exit, .. } = &mut self.trace;
        if exception.is_empty() && !(has_failed && exit.is_some()) {
            return;
        }
        let is_named = |name: &str| {
            let path = name.replace('.', "/");
            let files = [format!("/{path}.py"), format!("/{path}/__init__.py")];
            let is_its =
                |source: &str| source == name || files.iter().any(|it| source.ends_with(it));
            // A syntax error has the last part of the file's name.
            let said = files
                .iter()
                .filter_map(|it| it.rsplit('/').next())
                .map(|it| format!("({it}, line "));
            let mut said = said.chain([format!("'{name}'")]);
            said.any(|words| exception.iter().any(|it| it.contains(&words)))
                || stack.iter().any(|it| is_its(&it.source))
        };
        if let Some(load) = loads.iter_mut().rfind(|it| it.has_failed && is_named(&it.name)) {
            load.is_fatal = true;
        }
    }
}

/// With one at its start, when nothing had been done, and one at the end.
fn readings(trace: &Trace) -> Vec<Reading> {
    let Some(first) = trace.readings.first() else { return Vec::new() };
    let queued = first.queued.and(Some(Nanos::ZERO));
    let zero = Reading { at: trace.start, queued, ..Reading::default() };
    // A probe reads its counters just before it says that the program's code has ended.
    let at_exit = trace.readings.last().zip(trace.exit).map(|(last, at)| Reading { at, ..*last });
    let mut all = [&[zero], &*trace.readings, at_exit.or(trace.last_reading).as_slice()].concat();
    all.sort_by_key(|reading| reading.at);
    all
}
