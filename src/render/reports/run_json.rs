//! The JSON of `run` and `show`.

use std::io::{self, Write};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::work_json::{WholeWorkJson, WorkJson};
use crate::analysis::processes::rows::ProcessRow;
use crate::analysis::processes::waits::WaitRow;
use crate::analysis::profile::Item;
use crate::analysis::profile::libraries::LibraryCost;
use crate::analysis::profile::path::Call;
use crate::analysis::profile::phases::Slice;
use crate::analysis::report::contexts::{self, ContextRow};
use crate::analysis::report::reasons::Ranked;
use crate::analysis::report::requests::RequestCost;
use crate::analysis::report::{CULPRITS, Report};
use crate::analysis::stats::spread::Spread;
use crate::analysis::why::Why;
use crate::analysis::why::code::Method;
use crate::model::{
    Cause, Clock, Environment, Failure, Instants, Mark, Nanos, Outcome, SourceKind, Syscalls, Tag,
    Throttling, Usage, Warning,
};
use crate::render::reportable::SCHEMA_VERSION;
use crate::runtime::terms::Advice;
use crate::text::json;

/// What `coldstart run` and `coldstart show` print. Times are nanoseconds from the start of the
/// run, and all but `runs` and `spread` is of the reported run.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Report")]
pub struct ReportJson<'a> {
    schema_version: u32,
    /// Always `report`.
    kind: &'static str,
    source: SourceKind,
    /// `jvm`, `python`, `node`, `go` or `other`.
    runtime: &'static str,
    command: &'a Option<Vec<String>>,
    outcome: Outcome,
    clock: Clock,
    total_ns: Nanos,
    /// From `SpringApplication.run` to Spring's ready.
    application_ns: Option<Nanos>,
    /// The figure of Spring's "Started in" line.
    spring_started_ns: Option<Nanos>,
    instants: Instants,
    /// The number of bean definitions.
    bean_count: Option<u64>,
    usage: Usage,
    /// The counts and the CPU time are of all threads, and the waits are the start-up thread's.
    work: WholeWorkJson,
    throttling: Option<Throttling>,
    /// With `--syscalls`.
    #[serde(skip_serializing_if = "Option::is_none")]
    syscalls: Option<&'a Syscalls>,
    /// The time that the probe's own code took.
    probe_cost_ns: Option<Nanos>,
    environment: &'a Environment,
    runs: Vec<RunJson>,
    spread: Option<Spread>,
    failure: Option<FailureJson<'a>>,
    /// The first of `firstRequests`.
    first_request: Option<&'a RequestCost<'a>>,
    first_requests: &'a [RequestCost<'a>],
    warnings: &'a [Warning],
    phases: &'a [Slice],
    gaps: Vec<GapJson<'a>>,
    /// In the order in which they began. Empty where the processes were not sampled, as is the next.
    processes: &'a [ProcessRow],
    /// Those of the critical path, by self time.
    waits: &'a [WaitRow<'a>],
    /// In the order in which they began. Empty where the source does not tell of them.
    contexts: &'a [ContextRow<'a>],
    /// The time in which any of them was starting.
    contexts_ns: Option<Nanos>,
    marks: &'a [Mark],
    /// Marks and spans that a marks library dropped past its cap.
    dropped_marks: u64,
    /// Whether stacks were sampled, by the probe or by JFR. If not, each `why` is null.
    sampled: bool,
    why: Option<WholeJson<'a>>,
    /// By self time. A sampled run with no steps and no marks has its methods here. `--top` and `--filter`
    /// apply from here to `libraries`, and to nothing else.
    culprits: Vec<RowJson<'a>>,
    /// Methods whose time in the other steps adds up to a culprit's. The text has them among the culprits.
    spread_thin: &'a [Method<'a>],
    /// By total time.
    containers: Vec<RowJson<'a>>,
    owners: Vec<OwnerJson<'a>>,
    /// The methods of the start-up thread, by self time. Empty unless it was sampled.
    code: Vec<&'a Method<'a>>,
    /// By self time, or without samples by the time of their beans. Empty where the source has none.
    libraries: &'a [LibraryCost<'a>],
    modules: &'a [String],
    /// In the order in which they began.
    #[schemars(with = "Vec<StepJson>")]
    #[serde(serialize_with = "write_steps")]
    steps: &'a Report<'a>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Run")]
struct RunJson {
    outcome: Outcome,
    total_ns: Nanos,
    application_ns: Option<Nanos>,
    usage: Usage,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Failure")]
struct FailureJson<'a> {
    #[serde(flatten)]
    failure: &'a Failure,
    /// The ids of the steps that were open when it went wrong, outermost first.
    chain: &'a [usize],
    /// What the start-up thread of a hung start was doing.
    cause: Option<Cause>,
    /// The beans of a cycle that broke the start, with the first again at the end.
    cycle: &'a [&'a str],
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Gap")]
struct GapJson<'a> {
    #[serde(flatten)]
    slice: &'a Slice,
    work: WorkJson,
    why: Option<&'a Why<'a>>,
}

/// Of the whole start-up thread.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "WholeWhy")]
struct WholeJson<'a> {
    #[serde(flatten)]
    why: &'a Why<'a>,
    interval_ns: Nanos,
    /// The sum of the garbage collector's pauses.
    gc_ns: Option<Nanos>,
    /// The share of the CPU quota's periods in which it ran out.
    throttled: Option<f64>,
    advice: &'a [Advice],
}

/// All the steps, or all the gaps, of one label.
#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Row")]
struct RowJson<'a> {
    label: &'a str,
    gap: bool,
    count: u32,
    self_ns: Nanos,
    total_ns: Nanos,
    /// For a container that is mostly its dependencies, the heaviest of them.
    carries: Option<&'a str>,
    /// For a culprit.
    why: Option<&'a Why<'a>>,
    /// For a culprit, the largest part of its self time, from the caller to what took it. Empty without samples,
    /// and where the time is in many small parts.
    path: &'a [Call<'a>],
    /// For a culprit, the paths that hold much of its self time, unless it is one in the code that its label names.
    code: &'a [Method<'a>],
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Owner")]
struct OwnerJson<'a> {
    name: &'a str,
    self_ns: Nanos,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Step")]
struct StepJson<'a> {
    /// Its index in `steps`.
    id: usize,
    parent: Option<usize>,
    name: &'a str,
    label: &'a str,
    thread: &'a str,
    background: bool,
    open: bool,
    start_ns: Nanos,
    total_ns: Nanos,
    self_ns: Nanos,
    /// In its self time.
    work: WorkJson,
    tags: Vec<Tag<'a>>,
    why: Option<&'a Why<'a>>,
}

/// Written one by one, since there can be millions.
fn write_steps<S: Serializer>(report: &Report, serializer: S) -> Result<S::Ok, S::Error> {
    let steps = &report.profile.run.steps;
    serializer.collect_seq(steps.iter().enumerate().map(|(id, step)| StepJson {
        id,
        parent: step.parent(),
        name: steps.name(step),
        label: steps.label(step),
        thread: &steps.threads()[step.thread()].name,
        background: steps.is_background(step),
        open: step.open,
        start_ns: step.start,
        total_ns: step.total(),
        self_ns: report.profile.self_times[id],
        work: report.profile.work_by_item.of_item(Item::Step(id)).into(),
        tags: steps.tags(step).collect(),
        why: report.why(Item::Step(id)),
    }))
}

pub fn write<'a>(report: &'a Report, out: &mut dyn Write) -> io::Result<()> {
    let (head, profile) = (&report.recording.head, report.profile);
    let run = profile.run;
    let gaps = profile.gaps.iter().zip((0..).map(Item::Gap)).map(|(slice, gap)| GapJson {
        slice,
        work: profile.work_by_item.of_item(gap).into(),
        why: report.why(gap),
    });
    let row = |Ranked { row, carries, why, code, main, .. }: &'a Ranked| RowJson {
        label: row.label(profile),
        gap: row.is_gap,
        count: row.count,
        self_ns: row.self_time,
        total_ns: row.total,
        carries: *carries,
        why: why.as_ref(),
        path: main.as_ref().map_or(&[], |it| &it.path),
        code,
    };
    let culprits = if report.ranks_methods() {
        let methods = report.paths().map(|method| RowJson {
            label: method.name,
            count: 1,
            self_ns: method.self_time,
            total_ns: method.self_time,
            path: &method.path,
            ..RowJson::default()
        });
        let all =
            methods.merge_by(report.commands().map(row), |one, other| one.self_ns >= other.self_ns);
        all.take(report.view.top.unwrap_or(CULPRITS)).collect()
    } else {
        report.culprits.iter().map(row).collect()
    };
    let runs = report.recording.runs().iter().map(|run| RunJson {
        outcome: run.outcome,
        total_ns: run.total,
        application_ns: run.application_time(),
        usage: run.usage,
    });
    let most = report.view.top.unwrap_or(usize::MAX);
    let owners = report.owners.iter().take(most);
    let owners = owners.map(|(owner, time)| OwnerJson { name: owner.name(), self_ns: *time });
    let document = ReportJson {
        schema_version: SCHEMA_VERSION,
        kind: "report",
        source: head.source,
        runtime: head.environment.runtime.name(),
        command: &head.command,
        outcome: run.outcome,
        clock: run.clock,
        total_ns: run.total,
        application_ns: run.application_time(),
        spring_started_ns: run.spring_started,
        instants: run.instants,
        bean_count: run.bean_count,
        usage: run.usage,
        work: WholeWorkJson::of(profile.work(), report.totals),
        throttling: run.throttling,
        syscalls: run.syscalls.as_ref(),
        probe_cost_ns: run.probe_cost,
        environment: &head.environment,
        runs: runs.collect(),
        spread: report.spread,
        failure: run.failure.as_ref().map(|failure| FailureJson {
            failure,
            chain: &report.chain,
            cause: report.hang.map(|(cause, _)| cause),
            cycle: &report.cycle,
        }),
        first_request: report.requests.first(),
        first_requests: &report.requests,
        warnings: &report.warnings,
        phases: &profile.phases,
        gaps: gaps.collect(),
        processes: &report.processes.rows,
        waits: &report.processes.waits,
        contexts: &report.contexts,
        contexts_ns: (!run.contexts.is_empty()).then(|| contexts::time_in(run)),
        marks: &run.marks,
        dropped_marks: run.dropped_marks,
        culprits,
        spread_thin: report.thin(),
        containers: report.containers.iter().map(row).collect(),
        owners: owners.collect(),
        code: report.methods().take(most).collect(),
        libraries: &report.libraries[..report.libraries.len().min(most)],
        modules: &head.modules,
        steps: report,
        sampled: run.sampling.is_some(),
        why: report.reasons.as_ref().map(|reasons| WholeJson {
            why: &reasons.whole,
            interval_ns: reasons.sampling.interval,
            gc_ns: reasons.sampling.gc,
            throttled: reasons.sampling.throttled,
            advice: &reasons.advice,
        }),
    };
    json::write(&document, 2, out)
}
