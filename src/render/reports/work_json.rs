//! Work, as the JSON of a report has it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::regression::diff::Diff;
use crate::analysis::regression::work::WorkChange;
use crate::analysis::regression::work::finding::{Finding, WorkVerdict};
use crate::model::{Measure, Summary, Totals, Work};

/// What a source cannot give is null.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Work")]
pub struct WorkJson {
    /// On the heap, without the probe's own.
    allocated_bytes: Option<i64>,
    /// Classes on a JVM, and modules elsewhere, by any thread.
    loaded: Option<i64>,
    cpu_ns: Option<i64>,
    /// The wait for a processor, throttling included.
    queued_ns: Option<i64>,
    /// Neither running, nor waiting for a processor, nor paused for garbage collection.
    blocked_ns: Option<i64>,
}

impl From<Work> for WorkJson {
    fn from(Work { allocated_bytes, loaded, cpu_ns, queued_ns, blocked_ns }: Work) -> Self {
        Self { allocated_bytes, loaded, cpu_ns, queued_ns, blocked_ns }
    }
}

/// That of a whole start. These are of all its processes.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "WholeWork")]
pub struct WholeWorkJson {
    #[serde(flatten)]
    work: WorkJson,
    /// Without the threads that compile, collect garbage or are a probe's.
    program_cpu_ns: Option<i64>,
    /// Of the critical path, without a wait for a thread that computes.
    wait_ns: Option<i64>,
    /// With shared pages counted once.
    peak_memory_bytes: Option<i64>,
    read_bytes: Option<i64>,
    page_faults: Option<i64>,
    /// What a fixed workload took beside it.
    pace_ns: Option<i64>,
}

impl WholeWorkJson {
    pub fn of(work: Work, totals: Totals) -> Self {
        let Totals { program_cpu_ns, peak_memory_bytes, read_bytes, page_faults, pace_ns, .. } =
            totals;
        let (work, wait_ns) = (work.into(), totals.wait_ns());
        Self { work, program_cpu_ns, wait_ns, peak_memory_bytes, read_bytes, page_faults, pace_ns }
    }

    fn of_side(side: Option<&Summary>) -> Self {
        let (work, totals) = side.map(|it| (it.work, it.totals)).unwrap_or_default();
        Self::of(work, totals)
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "WorkChange")]
pub struct WorkChangeJson<'a> {
    verdict: WorkVerdict,
    message: String,
    /// The strongest first: increases for `more`, and decreases for `less`.
    findings: &'a [Finding],
    /// The measures that the verdict rests on.
    judged: Vec<Measure>,
    /// Of the one that has used the most of its limit: what the change adds to the start, and that limit.
    cost_percent: Option<f64>,
    limit_percent: Option<f64>,
    /// Another start might have changed the verdict.
    in_doubt: bool,
    /// What could be judged only coarsely, or not at all.
    caveats: &'a [String],
    before: WholeWorkJson,
    after: WholeWorkJson,
    /// What is put down to class loading, which moves with the JIT and the path's length, and is not judged.
    loader_bytes: Option<i64>,
}

impl<'a> WorkChangeJson<'a> {
    pub fn of(diff: Option<&'a Diff>, names: [&str; 2]) -> Self {
        let work = diff.map(|diff| &diff.work);
        let percents = work.and_then(WorkChange::nearest).map(|it| it.percents());
        Self {
            verdict: work.map_or(WorkVerdict::Unknown, |it| it.verdict),
            message: work.map_or("there is no baseline".to_owned(), |it| it.message(names)),
            findings: work.map_or(&[], |it| &it.findings),
            judged: work.map(WorkChange::judged).unwrap_or_default(),
            cost_percent: percents.map(|it| it[0]),
            limit_percent: percents.map(|it| it[1]),
            in_doubt: work.is_some_and(|it| it.is_in_doubt),
            caveats: work.map_or(&[], |it| &it.caveats),
            before: WholeWorkJson::of_side(diff.map(|diff| &diff.before)),
            after: WholeWorkJson::of_side(diff.map(|diff| &diff.after)),
            loader_bytes: work.and_then(|it| it.loader_effect),
        }
    }
}
