//! One start of a program.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::system::{Leg, Life};
use super::{
    Answer, Bean, Bytecode, Cause, Conditions, Context, Edge, Frame, Gauge, Library, Nanos,
    Outcome, PeerCall, RuntimeKind, Sampling, Steps, Syscalls, Throttling, Totals, Warning, Work,
};

/// What a run's zero is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Clock {
    /// The start of the process.
    Process,
    /// The first step, because the source lacks the start of the process.
    #[default]
    Application,
}

/// A named instant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Mark {
    pub name: String,
    #[serde(rename = "atNs")]
    pub at: Nanos,
}

/// The turning points of a start that no step shows.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Instants {
    /// In a report, when the engine had started the container.
    #[serde(rename = "engineEndNs", default, skip_serializing_if = "Option::is_none")]
    pub engine_end: Option<Nanos>,
    /// When a launcher started the program itself.
    #[serde(rename = "programStartNs")]
    pub program_start: Option<Nanos>,
    /// When `SpringApplication.run` was called.
    #[serde(rename = "springRunNs")]
    pub application_start: Option<Nanos>,
    /// When the program itself said that it was ready. With a `--ready-*` flag this may be before
    /// or after the end of the run.
    #[serde(rename = "ownReadyNs")]
    pub own_ready: Option<Nanos>,
}

impl Instants {
    /// Before this, the program's own process was not there.
    pub fn program_zero(&self) -> Nanos {
        self.program_start.or(self.engine_end).unwrap_or_default()
    }
}

/// What the program had used when the run ended.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Usage {
    /// User and system time, over all threads.
    #[serde(rename = "cpuNs")]
    pub cpu: Option<Nanos>,
    /// The most resident memory.
    pub peak_memory_bytes: Option<u64>,
}

/// What is known of why a run did not become ready.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", default)]
pub struct Failure {
    /// What coldstart saw from outside, as a sentence.
    pub reason: Option<String>,
    pub exit_code: Option<i32>,
    /// The exception, then its causes.
    pub exception: Vec<String>,
    /// Where the root cause was thrown, or else where the start-up thread stood.
    pub stack: Vec<Frame>,
    /// In a start that hung: the start-up thread, if it waited for a lock or a signal, and
    /// the threads that it held up or that were in a deadlock.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waits: Vec<Wait>,
    /// What the start-up thread of a start that hung was doing, where its stack does not show that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub known: Option<Cause>,
    /// The last lines that the program printed.
    pub output: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Wait {
    pub thread: String,
    /// The class of what it waited for, or `class initializer of` and a class.
    pub lock: String,
    pub holder: Option<String>,
    pub deadlocked: bool,
}

/// Of `--first-request`. It is sent after the run's end.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct FirstRequest {
    #[serde(flatten)]
    pub answer: Answer,
    /// What a probe saw meanwhile, as a run of its own that has one thread.
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    pub seen: Option<Run>,
    /// On the clock of the event lines, if it succeeded.
    #[serde(skip)]
    pub time: Option<Range<Nanos>>,
}

impl FirstRequest {
    /// A probe goes on looking for so long after the reply, to see which threads the request did not wait for.
    pub const AFTERMATH: Nanos = Nanos::from_millis(100);
}

/// A file or a folder that a start ran code from.
#[derive(Clone, Debug)]
pub struct CodeFile {
    pub path: PathBuf,
    /// The variable of a search path, and the folder by which that would find it.
    pub search: Option<(&'static str, PathBuf)>,
}

impl CodeFile {
    pub fn at(path: impl Into<PathBuf>) -> Self {
        Self { path: path.into(), search: None }
    }
}

/// One that was sampled, that wrote event lines, that lived as the run ended, or that coldstart started.
/// A process that goes on to run another program is listed again.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Process {
    /// Go's lines do not tell it.
    pub pid: Option<u32>,
    /// An index into the run's processes: its parent, or else the command's own process.
    pub parent: Option<usize>,
    pub name: Option<String>,
    #[schemars(with = "String")]
    pub runtime: RuntimeKind,
    #[serde(rename = "startNs")]
    pub start: Option<Nanos>,
    /// When its code had ended, where it said so.
    #[serde(rename = "endNs")]
    pub end: Option<Nanos>,
    /// The run's samples, gauges and libraries are this one's.
    pub reported: bool,
    /// Indexes into the run's threads, of those that its own event lines are on.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub threads: Vec<usize>,
    /// What the sampler of the system saw of it.
    pub life: Option<Life>,
    /// What the probe in any other process saw, on the run's clock. A fork's begins at the fork.
    #[serde(skip_deserializing)]
    pub seen: Option<Run>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub outcome: Outcome,
    pub clock: Clock,
    #[serde(rename = "totalNs")]
    pub total: Nanos,
    /// Its zero on the wall clock, in nanoseconds since 1970.
    #[serde(rename = "startedAtNs")]
    pub started_at: Option<Nanos>,
    /// What an engine took to start its container. That came before its zero.
    #[serde(rename = "engineNs", default, skip_serializing_if = "Option::is_none")]
    pub engine_time: Option<Nanos>,
    #[serde(default)]
    pub instants: Instants,
    /// The port that decided, with `--ready-listen` or with no flag.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ready_port: Option<u16>,
    /// The figure of Spring's "Started in" line.
    #[serde(rename = "springStartedNs")]
    pub spring_started: Option<Nanos>,
    /// The number of bean definitions.
    pub bean_count: Option<u64>,
    #[serde(default)]
    pub usage: Usage,
    /// The totals that its source told. The rest follows from the gauges and the usage.
    #[serde(default, skip_serializing_if = "Work::is_unknown")]
    pub work: Work,
    /// Of all its processes. The waits follow from the critical path.
    #[serde(default, skip_serializing_if = "Totals::is_unknown")]
    pub totals: Totals,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub throttling: Option<Throttling>,
    /// With `--syscalls`, which stretches all its times.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub syscalls: Option<Syscalls>,
    /// The time that the probe's own code took.
    #[serde(rename = "probeCostNs")]
    pub probe_cost: Option<Nanos>,
    pub failure: Option<Failure>,
    #[serde(default)]
    pub warnings: Vec<Warning>,
    /// In time order.
    #[serde(default)]
    pub marks: Vec<Mark>,
    /// Marks and spans that a marks library dropped past its cap.
    #[serde(default)]
    pub dropped_marks: u64,
    #[serde(default)]
    pub beans: Vec<Bean>,
    /// Spring's own record of which bean needs which. Absent where the source has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub edges: Option<Vec<Edge>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conditions: Option<Conditions>,
    /// The requests that are mapped to methods, each as its methods and paths.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub endpoints: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub libraries: Vec<Library>,
    /// The modules that were loaded before its probe, or just after an end which was noticed from outside.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub loaded_outside: BTreeSet<String>,
    /// In the order in which they began.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub contexts: Vec<Context>,
    /// Only where its stacks were sampled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampling: Option<Sampling>,
    /// In time order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gauges: Vec<Gauge>,
    /// In the order in which they were sent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub first_requests: Vec<FirstRequest>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub processes: Vec<Process>,
    /// In time order. Empty where its processes were not sampled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub critical_path: Vec<Leg>,
    /// In time order. Absent where no hook listened for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub calls: Option<Vec<PeerCall>>,
    /// How many TCP connections any process of the machine opened meanwhile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub connections_opened: Option<u64>,
    /// The last lines of a run that only exited, in case that turns out not to be ready.
    #[serde(skip)]
    pub last_output: Vec<String>,
    /// Of all its processes: their programs, and the modules that are no library's.
    #[serde(skip)]
    pub code: Vec<CodeFile>,
    /// None unless it compiled a module.
    #[serde(skip)]
    pub bytecode: Option<Bytecode>,
    // A reader streams the steps through the builder.
    #[serde(flatten, skip_deserializing)]
    pub steps: Steps,
}

impl Run {
    pub fn is_ready(&self) -> bool {
        self.outcome == Outcome::Ready
    }

    /// Whether it is a run of tests, which ends with them.
    pub fn is_suite(&self) -> bool {
        self.instants.own_ready.is_none() && self.contexts.iter().any(|it| it.test)
    }

    /// A process and its ancestors, the nearest first. A stored file may have a ring.
    pub fn lineage(&self, process: usize) -> impl Iterator<Item = usize> {
        const DEEPEST: usize = 64;
        std::iter::successors(Some(process), |it| self.processes[*it].parent).take(DEEPEST)
    }

    /// Of all its processes.
    pub fn all_bytecode(&self) -> impl Iterator<Item = &Bytecode> {
        let others = self.processes.iter().filter_map(|it| it.seen.as_ref());
        [self].into_iter().chain(others).filter_map(|run| run.bytecode.as_ref())
    }

    pub fn throttled(&self) -> Option<Nanos> {
        self.throttling.map(|it| it.time)
    }

    /// It neither served nor said that it was ready, and it has no framework, whose exit never counts as ready.
    pub fn may_have_only_exited(&self) -> bool {
        let Instants { own_ready, application_start, .. } = self.instants;
        own_ready.or(application_start).is_none() && self.ready_port.is_none()
    }

    /// From `SpringApplication.run` to Spring's ready.
    pub fn application_time(&self) -> Option<Nanos> {
        Some(self.instants.own_ready?.since(self.instants.application_start?))
    }
}
