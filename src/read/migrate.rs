//! Gives what a release has stored the shape of today's model. No other file knows of an older one.

use serde_json::{Map, Value};

use crate::model::{CostKind, Entry, Recording, RuntimeKind, Summary, secrets};
use crate::runtime;

pub fn recording(mut recording: Recording) -> Recording {
    let environment = &recording.head.environment;
    let mut of_runs = recording.runs().iter().map(|run| runtime::recognise(run, environment));
    recording.head.environment.runtime =
        of_runs.find(|it| *it != RuntimeKind::Other).unwrap_or_default();
    recording
}

/// A sampled run had its gauges among its samples.
pub fn run(fields: &mut Map<String, Value>) {
    let gauges = fields.get_mut("sampling").and_then(|it| it.as_object_mut()?.remove("gauges"));
    fields.extend(gauges.map(|it| ("gauges".to_owned(), it)));
}

pub fn reference(mut summary: Summary) -> Summary {
    let has_beans = summary.steps.values().any(|cost| cost.kind == CostKind::Bean);
    let environment = &mut summary.environment;
    let is_jvm = environment.jdk.is_some() || environment.boot.is_some() || has_beans;
    if environment.runtime == RuntimeKind::Other && is_jvm {
        environment.runtime = RuntimeKind::Jvm;
    }
    let of_steps = summary.steps.values().map(|cost| cost.recorded_at);
    summary.recorded_at = of_steps.fold(summary.recorded_at, Option::max);
    // They are matched with those of a new start, in which more may be masked.
    secrets::mask_keys(&mut summary.steps);
    secrets::mask_keys(&mut summary.first_requests);
    summary
}

/// `runtime` is that field as it was written. One that only a later version knows survives a rewrite.
pub fn entry(mut entry: Entry, runtime: Option<Value>) -> Entry {
    let has_beans = entry.bean_count.or(entry.slow_bean_count).is_some();
    let is_jvm = entry.jdk.is_some() || entry.boot.is_some() || has_beans;
    match (entry.runtime, runtime) {
        (RuntimeKind::Other, Some(name @ Value::String(_))) => {
            entry.unknown.insert("runtime".to_owned(), name);
        }
        (RuntimeKind::Other, _) if is_jvm => entry.runtime = RuntimeKind::Jvm,
        _ => {}
    }
    secrets::mask_keys(&mut entry.top_self_ms);
    entry.note = entry.note.map(|note| secrets::masked(&note));
    entry
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::analysis::regression::summarize::summarize;
    use crate::{made_up, read};

    #[test]
    fn a_runtime_that_is_not_stored_is_told_from_the_rest() {
        for (recording, runtime) in [
            (made_up::beans(0, &[("a", 1)], &[]), RuntimeKind::Jvm),
            (made_up::events(&["1 1 ready"]), RuntimeKind::Other),
        ] {
            let stored = serde_json::to_string(&recording).unwrap();
            assert_eq!(json!(recording)["environment"].get("runtime"), None);
            let head = read::recording(stored.as_bytes()).unwrap().head;
            assert_eq!(head.environment.runtime, runtime);
            let stored =
                json!({"kind": "baseline", "reference": summarize(&recording)}).to_string();
            let reference = read::baseline(stored.as_bytes()).unwrap().reference.unwrap();
            assert_eq!(reference.environment.runtime, runtime);
        }
    }

    #[test]
    fn each_entry_has_a_runtime_and_is_written_as_it_was_read() {
        let entries = json!([{"jdk": "21"}, {"runtime": "go"}, {"runtime": "ruby"}, {}]);
        let stored = json!({"trendHistory": entries}).to_string();
        let history = read::baseline(stored.as_bytes()).unwrap().history;
        let runtimes = Vec::from_iter(history.iter().map(|entry| entry.runtime.name()));
        assert_eq!((runtimes, json!(history)), (vec!["jvm", "go", "other", "other"], entries));
    }
}
