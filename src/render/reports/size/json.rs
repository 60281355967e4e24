//! The JSON of `size`.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::pod;
use crate::analysis::sizing::curve::{Fate, Floor, Point};
use crate::analysis::sizing::{Sizing, smallest_in_budget};
use crate::analysis::stats::spread::Spread;
use crate::model::{Cpus, Environment, Nanos, Outcome, Patience, Throttling, Warning};
use crate::render::reportable::SCHEMA_VERSION;
use crate::render::reports::work_json::WorkJson;
use crate::text::json;

/// What `coldstart size` prints. A limit is a number of processors: 0.25 for 250m.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Size")]
pub struct SizeJson<'a> {
    schema_version: u32,
    /// Always `size`.
    kind: &'static str,
    environment: &'a Environment,
    /// The smallest first.
    limits: Vec<LimitJson>,
    /// Beyond this more CPU was seen not to pay.
    enough_cpus: Option<f64>,
    floor: Option<Floor>,
    /// The smallest limit that meets `--budget`.
    budget_cpus: Option<f64>,
    /// The probe of `--probe` or `--manifest` that can kill a start.
    present_probe: Option<Patience>,
    /// The largest limit at which that probe kills it.
    killed_at_cpus: Option<f64>,
    /// The limit that the rest is for. All of that is null if the start was not ready there.
    cpus: Option<f64>,
    /// As a share of the slowest run.
    margin: Option<f64>,
    /// As Kubernetes takes it: a handler, `periodSeconds`, `timeoutSeconds` and `failureThreshold`.
    #[schemars(with = "Option<Map<String, Value>>")]
    startup_probe: Option<Value>,
    resources: Option<Value>,
    /// Both, to paste into a container.
    yaml: Option<String>,
    boost: Option<BoostJson>,
    warnings: &'a [Warning],
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Limit")]
struct LimitJson {
    cpus: f64,
    outcome: Outcome,
    /// The median. Null unless every run became ready.
    total_ns: Option<Nanos>,
    /// When the run that was not ready ended.
    ended_ns: Option<Nanos>,
    runs: usize,
    spread: Option<Spread>,
    peak_memory_bytes: Option<u64>,
    work: WorkJson,
    throttling: Option<Throttling>,
    /// Of all the first requests together.
    first_request_ns: Option<Nanos>,
    /// Under the present probe.
    fate: Option<Fate>,
    meets_budget: Option<bool>,
}

/// A larger limit for the start alone.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Boost")]
struct BoostJson {
    cpus: f64,
    factor: f64,
    /// With the margin.
    duration_seconds: u32,
    total_ns: Nanos,
}

fn limit(point: &Point) -> LimitJson {
    LimitJson {
        cpus: point.cpus.as_f64(),
        outcome: point.outcome,
        total_ns: point.is_ready().then_some(point.total),
        ended_ns: (!point.is_ready()).then_some(point.total),
        runs: point.runs,
        spread: point.spread,
        peak_memory_bytes: point.peak_memory_bytes,
        work: point.work.into(),
        throttling: point.throttling,
        first_request_ns: point.first_request,
        fate: point.fate,
        meets_budget: point.meets_budget,
    }
}

pub fn write(sizing: &Sizing, out: &mut dyn Write) -> io::Result<()> {
    let proposal = sizing.proposal.as_ref();
    let boost = proposal.and_then(|it| {
        let (to, seconds) = it.boost.as_ref()?;
        let (cpus, own) = (to.cpus.as_f64(), it.point.cpus.as_f64());
        Some(BoostJson { cpus, factor: cpus / own, duration_seconds: *seconds, total_ns: to.total })
    });
    let killed = sizing.points.iter().rfind(|it| it.fate == Some(Fate::Killed));
    let document = SizeJson {
        schema_version: SCHEMA_VERSION,
        kind: "size",
        environment: &sizing.environment,
        limits: sizing.points.iter().map(limit).collect(),
        enough_cpus: sizing.enough.map(Cpus::as_f64),
        floor: sizing.floor,
        budget_cpus: smallest_in_budget(&sizing.points).map(|it| it.cpus.as_f64()),
        present_probe: sizing.present.as_ref().and_then(|pod| Some(pod.killer?.1)),
        killed_at_cpus: killed.map(|it| it.cpus.as_f64()),
        cpus: sizing.pick.map(|(cpus, _)| cpus.as_f64()),
        margin: proposal.map(|it| it.margin),
        startup_probe: proposal.map(pod::startup_probe),
        resources: proposal.map(pod::resources),
        yaml: proposal.map(pod::yaml),
        boost,
        warnings: &sizing.warnings,
    };
    json::write(&document, 2, out)
}
