//! What one process has told of itself.

use super::clock::ClockCheck;
use super::contexts::Contexts;
use super::lane::ThreadOf;
use super::samples::Samples;
use super::totals::{self, Totals};
use super::{answering, calls, gauges};
use crate::model::{
    Bean, Conditions, Edge, Extent, Facts, Frame, Gauge, Library, Mark, Nanos, PeerCall, Run,
    RuntimeKind, Sampling, Wait, Work, gauge,
};
use crate::runtime;

/// A runtime's own launcher takes tens of milliseconds, and Linux tells a start only to ten.
const SHORTEST_SCRIPT: Nanos = Nanos::from_millis(100);

/// Times are on the log's clock.
#[derive(Debug, Default)]
pub struct Process {
    /// None for the untimed lines, which do not say who wrote them.
    pub pid: Option<u32>,
    pub start: Option<Nanos>,
    pub ready: Option<Nanos>,
    pub failed: Option<Nanos>,
    /// It ran to its end before the program, so its ready is not the start's.
    pub is_job: bool,
    pub first_event: Nanos,
    pub(super) last_event: Nanos,
    /// Added to this process's own times.
    pub(super) offset: Nanos,
    pub(super) clock: ClockCheck,
    pub(super) has_steps: bool,
    /// How many of its writers have said so: a probe and a marks library each do.
    pub(super) done: usize,
    pub(super) is_ready_twice: bool,
    /// A step began with the id of one that was open.
    pub(super) has_id_twice: bool,
    /// Its threads by their ids, and its start-up thread, as indexes into the log's lanes.
    pub(super) lanes: foldhash::HashMap<String, usize>,
    pub(super) lead: Option<usize>,
    pub(super) exception: Vec<String>,
    pub(super) stack: Vec<Frame>,
    pub(super) waits: Vec<Wait>,
    pub(super) samples: Samples,
    /// The `thread` of each is an index into the log's lanes.
    pub(super) gauges: Vec<Gauge>,
    pub(super) totals: Vec<(Nanos, Totals)>,
    pub(super) calls: Vec<PeerCall>,
    pub(super) marks: Vec<Mark>,
    pub(super) beans: Vec<Bean>,
    pub(super) edges: Vec<Edge>,
    pub(super) conditions: Conditions,
    pub(super) libraries: Vec<Library>,
    pub(super) contexts: Contexts,
    pub facts: Facts,
}

impl Process {
    pub(super) fn application_start(&self) -> Option<Nanos> {
        Some(runtime::ALL.iter().find_map(|it| it.application_start(&self.facts))? + self.offset)
    }

    /// When its own code was loaded, which is after its start if a script replaced itself with it.
    pub fn runtime_start(&self) -> Option<Nanos> {
        Some(runtime::ALL.iter().find_map(|it| it.runtime_start(&self.facts))? + self.offset)
    }

    /// When a script replaced itself with the runtime, for a start that nobody watched.
    pub(super) fn after_script(&self) -> Option<Nanos> {
        let early = || Some(self.facts.time("probe.threadAt")? + self.offset);
        let (start, at) = (self.start?, self.runtime_start().or_else(early)?);
        (at - start >= SHORTEST_SCRIPT).then_some(at)
    }

    /// Its id, unless its clock shows that it is on another machine, where the id means nothing here.
    pub fn local_pid(&self) -> Option<u32> {
        self.pid.filter(|_| self.offset == Nanos::ZERO)
    }

    /// Whether a framework is starting in it, which will say ready or failed.
    pub fn has_framework(&self) -> bool {
        self.application_start().is_some()
    }

    /// Whether one is starting, or is on its class path.
    pub fn expects_framework(&self) -> bool {
        self.has_framework() || self.facts.says("spring.expected", "true")
    }

    /// Whether it runs tests, whose contexts are not what it is there for.
    pub fn is_suite(&self) -> bool {
        self.contexts.has_test
    }

    /// The totals that it has told.
    pub(super) fn work(&self) -> Work {
        let probes_cpu = self.facts.time("probe.threadsCpuNs").unwrap_or_default();
        Work {
            allocated_bytes: self.facts.get("work.allocatedBytes"),
            loaded: self.facts.get("work.loaded"),
            cpu_ns: self.facts.time("cpuNs").map(|cpu| (cpu - probes_cpu).0).filter(|cpu| *cpu > 0),
            ..Work::default()
        }
    }

    /// Its id, if it has said that it is ready.
    pub fn speaker(&self) -> Option<u32> {
        self.ready.and(self.pid)
    }

    pub fn has_probe(&self) -> bool {
        self.facts.says("writer", "probe")
    }

    /// Whether it told of a start-up, which a build tool's process with the probe in it does not.
    pub fn has_timeline(&self) -> bool {
        self.has_steps || !self.marks.is_empty() || self.is_over() || self.has_framework()
    }

    /// Unlike one that only says `ready`, which may do so for another.
    pub fn has_own_start(&self) -> bool {
        self.start.is_some()
            || self.has_steps
            || self.marks.iter().any(|it| Some(it.at) != self.ready)
    }

    pub(super) fn is_over(&self) -> bool {
        self.ready.is_some() || self.failed.is_some()
    }

    pub fn owes_stack(&self) -> bool {
        self.has_probe() && !self.is_over() && !self.is_done() && self.stack.is_empty()
    }

    /// A writer that names itself follows ready or failure with its facts, and then `done`. Without a
    /// framework a probe knows of neither, and has to be told.
    pub fn owes_facts(&self) -> bool {
        let has_writer = !self.facts.all("writer").is_empty();
        (self.is_ended_by_marks() || (self.has_framework() && has_writer)) && !self.is_done()
    }

    fn is_ended_by_marks(&self) -> bool {
        self.is_over() && self.facts.all("writer").iter().any(|it| it != "probe")
    }

    pub(super) fn is_done(&self) -> bool {
        self.done > 0
    }

    /// Whether its probe has readings of work, and has yet to follow them with its facts.
    pub fn is_still_counting(&self) -> bool {
        let is_owed = self.done <= usize::from(self.is_ended_by_marks());
        is_owed && !self.totals.is_empty() && !self.has_framework()
    }

    pub(super) fn runtime(&self) -> RuntimeKind {
        let own = runtime::ALL.iter().find(|it| it.runtime_start(&self.facts).is_some());
        own.map(|it| it.words().kind).unwrap_or_default()
    }

    /// Its work, samples, gauges and libraries.
    pub(super) fn take_measures(&mut self, extent: &Extent, thread_of: ThreadOf) -> Run {
        let total = extent.end.since(extent.zero);
        let sampling = self.take_sampling(thread_of).map(|it| {
            answering::sampled(it, extent.end, runtime::of(RuntimeKind::Jvm))
                .clipped(extent.zero, total)
        });
        let mut gauges = gauges::of_run(std::mem::take(&mut self.gauges), thread_of);
        gauge::clip(&mut gauges, extent.zero, total);
        // Of a list that was cut off, the rest would show as removed.
        let libraries =
            if self.is_done() { std::mem::take(&mut self.libraries) } else { Vec::new() };
        // Those from before a framework began are overtaken by its own.
        let readings = if self.has_framework() { &[][..] } else { &self.totals };
        let work = self.work().or(totals::at(readings, extent.end));
        let calls = calls::of_run(self.calls.drain(..), &self.facts, extent);
        Run { total, work, sampling, gauges, libraries, calls, ..Run::default() }
    }

    /// None unless it said that it samples.
    fn take_sampling(&mut self, thread_of: ThreadOf) -> Option<Sampling> {
        let throttled = self.facts.get::<f64>("why.throttled");
        let until = self.facts.time("why.until").map(|until| until + self.offset);
        Some(Sampling {
            interval: self.facts.time("why.intervalNs")?.max(Nanos(1)),
            is_light: self.facts.says("why.light", "true"),
            from: self.facts.time("why.from").map_or(self.first_event, |from| from + self.offset),
            until: until.or(self.is_done().then_some(self.last_event)).filter(|_| !self.is_over()),
            gc: self.facts.time("why.gcNs"),
            heap: self.facts.get("why.heapBytes").zip(self.facts.get("why.heapMaxBytes")),
            throttled: throttled.filter(|share| (0.0..=1.0).contains(share)),
            ..std::mem::take(&mut self.samples).finish(thread_of)
        })
    }
}
