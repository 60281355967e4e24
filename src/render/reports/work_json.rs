//! Work, as the JSON of a report has it.

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::regression::diff::Diff;
use crate::analysis::regression::work::finding::{Finding, WorkVerdict};
use crate::model::{Measure, Work};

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

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "WorkChange")]
pub struct WorkChangeJson<'a> {
    verdict: WorkVerdict,
    message: String,
    /// The strongest first: increases for `more`, and decreases for `less`.
    findings: &'a [Finding],
    /// The measures that the verdict rests on.
    judged: &'a [Measure],
    before: WorkJson,
    after: WorkJson,
    /// What is put down to class loading, which moves with the JIT and the path's length, and is not judged.
    loader_bytes: Option<i64>,
}

impl<'a> WorkChangeJson<'a> {
    pub fn of(diff: Option<&'a Diff>, names: [&str; 2]) -> Self {
        let work = diff.map(|diff| &diff.work);
        Self {
            verdict: work.map_or(WorkVerdict::Unknown, |it| it.verdict),
            message: work.map_or("there is no baseline".to_owned(), |it| it.message(names)),
            findings: work.map_or(&[], |it| &it.findings),
            judged: work.map_or(&[], |it| &it.judged),
            before: diff.map(|diff| diff.before.work).unwrap_or_default().into(),
            after: diff.map(|diff| diff.after.work).unwrap_or_default().into(),
            loader_bytes: work.and_then(|it| it.loader_effect),
        }
    }
}
