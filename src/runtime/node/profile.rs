//! Reads the samples of V8's profiler: `Profiler.Profile` in the DevTools protocol.

use std::path::Path;

use foldhash::HashMap;
use serde::Deserialize;

use crate::model::sampling::DEEPEST_STACK;
use crate::model::{Cause, Nanos};
use crate::runtime::modules::trace_file::file_of;
use crate::runtime::trace::{Place, Sample};

pub const TOP_LEVEL: &str = "<module>";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Profile {
    nodes: Vec<Call>,
    /// In microseconds on the monotonic clock, as are the deltas.
    start_time: i64,
    samples: Vec<u64>,
    time_deltas: Vec<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Call {
    id: u64,
    call_frame: Function,
    #[serde(default)]
    children: Vec<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Function {
    function_name: String,
    url: String,
    line_number: i64,
    column_number: i64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Doing {
    Running,
    /// V8 gives such a sample no stack.
    Collecting,
    /// Binding the imports of a whole graph of ES modules.
    Linking,
}

/// In time order. A stack ends at the innermost top level, and lacks the frames of Node's loader and of `probe`.
pub fn read(file: &Path, probe: &str) -> Option<Vec<(Sample, Doing)>> {
    let profile: Profile = serde_json::from_slice(&std::fs::read(file).ok()?).ok()?;
    let calls: HashMap<_, _> = profile.nodes.iter().map(|it| (it.id, &it.call_frame)).collect();
    let children =
        profile.nodes.iter().flat_map(|it| it.children.iter().map(|child| (*child, it.id)));
    let (callers, mut at) = (HashMap::from_iter(children), profile.start_time);
    let samples = profile.samples.iter().zip(&profile.time_deltas).filter_map(|(id, delta)| {
        at = at.saturating_add(*delta);
        let ids = std::iter::successors(Some(id), |id| callers.get(id)).take(DEEPEST_STACK);
        let functions = ids.filter_map(|id| calls.get(id));
        let mut stack = Vec::new();
        for function in functions.filter(|it| {
            !it.url.is_empty() && !it.url.starts_with("node:internal/") && !it.url.ends_with(probe)
        }) {
            let is_top_level = function.function_name.is_empty()
                && (function.line_number, function.column_number) == (0, 0);
            let name =
                Some(&*function.function_name).filter(|it| !it.is_empty()).unwrap_or("<anonymous>");
            stack.push(Place::in_file(
                &file_of(&function.url),
                if is_top_level { TOP_LEVEL } else { name },
                function.line_number + 1,
            ));
            if is_top_level {
                break;
            }
        }
        let (known, doing) = match &*calls.get(id)?.function_name {
            "(idle)" => (Some(Cause::Waiting), Doing::Running),
            "(garbage collector)" => (None, Doing::Collecting),
            "instantiate" | "_instantiate" if stack.is_empty() => (None, Doing::Linking),
            _ => (None, Doing::Running),
        };
        Some((Sample { at: Nanos(at.saturating_mul(1000)), cpu: None, known, stack }, doing))
    });
    let mut samples = Vec::from_iter(samples);
    samples.sort_by_key(|(sample, _)| sample.at);
    Some(samples)
}
