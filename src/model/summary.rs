//! A recording boiled down to what a comparison needs. Serialized, it is a baseline's reference.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::service::Wanted;
use super::{
    Cause, Clock, Environment, JarCost, Measure, Nanos, Peers, RequestTimes, SourceKind, Structure,
    Totals, Work,
};

/// The `source` of a summary or a history entry that WireDoctor wrote.
pub const WIREDOCTOR: &str = "wiredoctor";

/// Each time is the median over the runs, taken by itself, so the parts need not sum to the total.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    /// `launch`, `actuator`, `events` or `wiredoctor`.
    pub source: String,
    pub commit: Option<String>,
    /// Of its recording, in milliseconds since 1970.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded_at: Option<i64>,
    pub clock: Clock,
    #[serde(rename = "totalNs")]
    pub total: Nanos,
    #[serde(rename = "applicationNs")]
    pub application: Option<Nanos>,
    pub runs: usize,
    #[serde(rename = "minNs")]
    pub min: Option<Nanos>,
    #[serde(rename = "maxNs")]
    pub max: Option<Nanos>,
    pub bean_count: Option<u64>,
    #[serde(default, skip_serializing_if = "Work::is_unknown")]
    pub work: Work,
    /// How far apart the runs were in it: the most less the least.
    #[serde(default, skip_serializing_if = "Work::is_unknown")]
    pub work_spread: Work,
    /// Its CPU time is for its pace. Its waits are those of the run whose waits are the median.
    #[serde(default, skip_serializing_if = "Totals::is_unknown")]
    pub totals: Totals,
    #[serde(default, skip_serializing_if = "Totals::is_unknown")]
    pub totals_spread: Totals,
    #[serde(rename = "throttledNs", default, skip_serializing_if = "Option::is_none")]
    pub throttled: Option<Nanos>,
    /// By path: those that succeeded in every run.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub first_requests: BTreeMap<String, RequestTimes>,
    #[serde(default)]
    pub environment: Environment,
    /// What the phases and the steps are rounded to, so that most lines stay as they are.
    #[serde(rename = "resolutionNs")]
    pub resolution: Option<Nanos>,
    #[serde(default)]
    pub phases: Vec<PhaseTime>,
    /// Steps and gaps, by a label that is the same in every run.
    #[serde(default)]
    pub steps: BTreeMap<String, Cost>,
    /// Where the totals went, by name. They explain a verdict, and decide none.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub places: BTreeMap<String, Place>,
    /// The names of the bean definitions.
    pub beans: Option<BTreeSet<String>>,
    /// By name, without the program's own. Absent where the source has none.
    #[serde(rename = "libraries", default, skip_serializing_if = "Option::is_none")]
    pub jars: Option<BTreeMap<String, JarCost>>,
    /// The modules that a run loaded before its probe, or just after an end which was noticed from outside.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub loaded_outside: BTreeSet<String>,
    /// The main script is one, and has no step.
    #[serde(skip)]
    pub own_modules: BTreeSet<String>,
    /// Why a run has no trace, though its runtime ran.
    #[serde(skip)]
    pub lost_trace: Option<String>,
    #[serde(flatten)]
    pub peers: Peers,
    #[serde(flatten)]
    pub structure: Structure,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct PhaseTime {
    pub name: String,
    #[serde(rename = "totalNs")]
    pub total: Nanos,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Cost {
    #[serde(rename = "selfNs")]
    pub self_time: Nanos,
    pub kind: CostKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// In sampled runs, the one that clearly has more than half of its self time.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// In a rounded summary, what is too little to matter is left out.
    #[serde(default, skip_serializing_if = "Work::is_unknown")]
    pub work: Work,
    /// How far apart the runs were in its blocked time.
    #[serde(rename = "blockedSpreadNs", default, skip_serializing_if = "Option::is_none")]
    pub blocked_spread: Option<Nanos>,
    /// The same for its CPU time, where that is over half of it.
    #[serde(rename = "cpuSpreadNs", default, skip_serializing_if = "Option::is_none")]
    pub cpu_spread: Option<Nanos>,
    /// It ran beside the start-up thread.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub background: bool,
    /// Of a span: its self time among the spans, which is the same whatever else is traced inside it.
    #[serde(rename = "withModulesNs", default, skip_serializing_if = "Option::is_none")]
    pub span_time: Option<Nanos>,
    /// Of the recording from which a baseline last took this line, where it kept its own `recordedAt`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recorded_at: Option<i64>,
    #[serde(skip)]
    pub imported_by: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum CostKind {
    Bean,
    /// A span of a program that is not Spring, which stands in for a bean there.
    Span,
    Gap,
    /// One that was loaded.
    Module,
    /// Any other step of a runtime's or of Spring's.
    #[default]
    Step,
}

/// A command, a function with all that it calls, or a step that waits.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub kind: PlaceKind,
    #[serde(rename = "cpuNs", default, skip_serializing_if = "is_zero")]
    pub cpu: Nanos,
    #[serde(rename = "waitNs", default, skip_serializing_if = "is_zero")]
    pub wait: Nanos,
    /// What most of that wait is for, in words. It may have an address, so it is never stored.
    #[serde(skip)]
    pub waits_for: Option<String>,
    /// Of a function: from it to what computed, and to what waited.
    #[serde(skip)]
    pub paths: [Vec<PathFrame>; 2],
    /// How many of the program's own functions are around it. A `main` or a top level has the most.
    #[serde(skip)]
    pub depth: usize,
    /// Its time by the step that it ran in.
    #[serde(skip)]
    pub within: BTreeMap<String, Nanos>,
}

fn is_zero(time: &Nanos) -> bool {
    *time == Nanos::ZERO
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum PlaceKind {
    Command,
    Function,
    #[default]
    Step,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct PathFrame {
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    /// `application` for the program's own.
    pub library: String,
    /// As a report says it.
    #[serde(skip)]
    pub text: String,
}

impl Cost {
    pub fn amount(&self, measure: Measure) -> Option<i64> {
        measure.pick(Some(self.self_time), &self.work)
    }
}

impl Summary {
    pub fn amount(&self, measure: Measure) -> Option<i64> {
        measure.pick(Some(self.total), &self.work)
    }

    /// What to read of a log that is to be held against it.
    pub fn service(&self) -> Option<Wanted<'_>> {
        self.environment.service.as_deref().map(Wanted::Remembered)
    }

    pub fn time_on(&self, clock: Clock) -> Option<Nanos> {
        let on_other = self.application.filter(|_| clock == Clock::Application);
        if clock == self.clock { Some(self.total) } else { on_other }
    }

    /// The self time of each bean. None for a source that times no beans.
    pub fn bean_times(&self) -> Option<BTreeMap<&str, Nanos>> {
        let is_bean = |cost: &Cost| matches!(cost.kind, CostKind::Bean | CostKind::Span);
        let beans = self.steps.iter().filter(|(_, cost)| is_bean(cost));
        let times = beans.map(|(label, it)| (label.as_str(), it.span_time.unwrap_or(it.self_time)));
        Some(BTreeMap::from_iter(times)).filter(|times| !times.is_empty())
    }

    /// Event lines without the one that tells of the process's start are timed from the first that is left.
    pub fn lacks_its_zero(&self) -> bool {
        self.clock == Clock::Application && self.source == SourceKind::Events.to_string()
    }
}
