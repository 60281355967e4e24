//! What each first request set off.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::profile::path::Call;
use crate::analysis::profile::samples::FEWEST_SAMPLES;
use crate::analysis::profile::{Item, Profile, ranking};
use crate::analysis::why::code::{self, Method, Time};
use crate::model::{Answer, Code, FirstRequest, Nanos, Recording, StepKind, Warning};

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "FirstRequest")]
pub struct RequestCost<'a> {
    #[serde(flatten)]
    pub answer: &'a Answer,
    /// Classes or modules, by any thread. Null without a probe.
    pub loaded: Option<i64>,
    /// By self time: the beans and modules, and the methods outside those.
    pub culprits: Vec<Part<'a>>,
    /// The methods, wherever they ran.
    pub code: Vec<Part<'a>>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "RequestPart")]
pub struct Part<'a> {
    pub label: String,
    /// `bean`, `module`, `step`, `method`, or `library` for the sum of its smaller methods.
    pub kind: &'static str,
    #[serde(rename = "selfNs")]
    pub self_time: Nanos,
    /// Of a method.
    pub library: Option<&'a str>,
    /// Of a method, from the caller to what took the time.
    pub path: Vec<Call<'a>>,
}

pub fn costs<'a>(start: &Profile<'a>) -> Vec<RequestCost<'a>> {
    let costs = start.run.first_requests.iter().map(|FirstRequest { answer, seen, .. }| {
        let (culprits, code) =
            seen.as_ref().map(|seen| parts(&start.of_request(seen))).unwrap_or_default();
        RequestCost { answer, loaded: seen.as_ref().and_then(|it| it.work.loaded), culprits, code }
    });
    costs.collect()
}

fn part<'a>(label: &str, kind: &'static str, self_time: Nanos) -> Part<'a> {
    Part { label: label.to_owned(), kind, self_time, library: None, path: Vec::new() }
}

fn parts<'a>(profile: &Profile<'a>) -> (Vec<Part<'a>>, Vec<Part<'a>>) {
    let method = |it: Method<'a>| Part {
        library: Some(it.library),
        path: it.path,
        ..part(it.name, "method", it.self_time)
    };
    let is_named = |it: &Method| it.samples >= FEWEST_SAMPLES;
    let outside =
        code::Code::of(profile, (0..profile.gaps.len()).map(Item::Gap), Time::Seen).methods();
    let (named, smaller): (Vec<_>, Vec<_>) = outside.into_iter().partition(is_named);
    let by_library = BTreeMap::from_iter(smaller.into_iter().into_group_map_by(|it| it.library));
    let libraries = by_library.into_iter().filter_map(|(name, methods)| {
        let samples: usize = methods.iter().map(|it| it.samples).sum();
        (samples >= FEWEST_SAMPLES)
            .then(|| part(name, "library", methods.iter().map(|it| it.self_time).sum()))
    });
    let steps = ranking::rows(profile).into_iter().filter_map(|row| {
        let kind = match profile.kind(row.item())? {
            StepKind::Bean => "bean",
            StepKind::Module => "module",
            StepKind::Span | StepKind::Framework | StepKind::Process => "step",
        };
        Some(part(row.label(profile), kind, row.self_time))
    });
    let culprits = libraries.chain(named.into_iter().map(method)).chain(steps);
    let code = code::Code::of(profile, profile.items(), Time::Seen).methods();
    let code = code.into_iter().filter(is_named).map(method);
    (culprits.sorted_by_key(|it| Reverse(it.self_time)).collect(), code.collect())
}

pub fn answers(recording: &Recording) -> impl Iterator<Item = &Answer> {
    recording.runs().iter().flat_map(|run| &run.first_requests).map(|it| &it.answer)
}

/// In any of the runs. Each is said once.
pub fn failures(recording: &Recording) -> Vec<Warning> {
    let failures = answers(recording).filter_map(|it| Some((&it.path, it.failure.as_ref()?)));
    let tell = |(path, why)| format!("the request for {path} failed: {why}");
    failures.sorted().dedup().map(|it| Warning::new(Code::RequestFailed, tell(it))).collect()
}
