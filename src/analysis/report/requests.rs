//! What each first request set off.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::profile::samples::FEWEST_SAMPLES;
use crate::analysis::profile::{Item, Profile, ranking};
use crate::analysis::why::code::{self, Method};
use crate::model::{Answer, Code, FirstRequest, Nanos, Recording, StepKind, Warning};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "FirstRequest")]
pub struct RequestCost<'a> {
    #[serde(flatten)]
    pub answer: &'a Answer,
    /// Classes or modules, by any thread. Null without a probe.
    pub loaded: Option<i64>,
    /// By self time: the beans and modules, and the methods outside those.
    pub culprits: Vec<Part>,
    /// The methods, wherever they ran.
    pub code: Vec<Part>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "RequestPart")]
pub struct Part {
    pub label: String,
    /// `bean`, `module`, `step`, `method`, or `library` for the sum of its smaller methods.
    pub kind: &'static str,
    #[serde(rename = "selfNs")]
    pub self_time: Nanos,
    /// Of a method.
    pub library: Option<String>,
}

pub fn costs<'a>(start: &Profile<'a>) -> Vec<RequestCost<'a>> {
    let costs = start.run.first_requests.iter().map(|FirstRequest { answer, seen, .. }| {
        let (culprits, code) =
            seen.as_ref().map(|seen| parts(&start.of_request(seen))).unwrap_or_default();
        RequestCost { answer, loaded: seen.as_ref().and_then(|it| it.work.loaded), culprits, code }
    });
    costs.collect()
}

fn parts(profile: &Profile) -> (Vec<Part>, Vec<Part>) {
    let methods = |all: Vec<Method>| {
        Vec::from_iter(all.into_iter().filter(|it| it.samples >= FEWEST_SAMPLES).map(|it| Part {
            label: it.name.to_owned(),
            kind: "method",
            self_time: it.self_time,
            library: Some(it.library.to_owned()),
        }))
    };
    let outside = code::as_seen(profile, (0..profile.gaps.len()).map(Item::Gap));
    let mut culprits = libraries(&outside);
    culprits.extend(methods(outside));
    culprits.extend(ranking::rows(profile).iter().filter_map(|row| {
        let kind = match profile.run.steps[row.step()?].kind {
            StepKind::Bean => "bean",
            StepKind::Module => "module",
            StepKind::Span | StepKind::Framework => "step",
        };
        Some(Part {
            label: row.label(profile).to_owned(),
            kind,
            self_time: row.self_time,
            library: None,
        })
    }));
    culprits.sort_by_key(|it| Reverse(it.self_time));
    (culprits, methods(code::as_seen(profile, profile.items())))
}

/// Of the methods that have too few samples to be named.
fn libraries(methods: &[Method]) -> Vec<Part> {
    let mut sums = BTreeMap::<&str, (Nanos, usize)>::new();
    for method in methods.iter().filter(|it| it.samples < FEWEST_SAMPLES) {
        let (time, samples) = sums.entry(method.library).or_default();
        (*time, *samples) = (*time + method.self_time, *samples + method.samples);
    }
    let known = sums.into_iter().filter(|(_, (_, samples))| *samples >= FEWEST_SAMPLES);
    known
        .map(|(name, (self_time, _))| Part {
            label: name.to_owned(),
            kind: "library",
            self_time,
            library: None,
        })
        .collect()
}

/// In any of the runs. Each is said once.
pub fn failures(recording: &Recording) -> Vec<Warning> {
    let answers = recording.runs().iter().flat_map(|run| &run.first_requests).map(|it| &it.answer);
    let mut failures =
        Vec::from_iter(answers.filter_map(|it| Some((&it.path, it.failure.as_ref()?))));
    failures.sort();
    failures.dedup();
    let told =
        failures.into_iter().map(|(path, why)| format!("the request for {path} failed: {why}"));
    told.map(|message| Warning::new(Code::RequestFailed, message)).collect()
}
