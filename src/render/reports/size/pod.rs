//! A proposal as the fields of a Kubernetes container.

use serde_json::{Value, json};
use yaml_rust2::{YamlEmitter, YamlLoader};

use crate::analysis::sizing::Proposal;

/// A probe must ask something, so this stands in where the port is not known.
pub const PLACEHOLDER_PORT: u16 = 8080;

/// A throttled program is slow to answer, so a try has its whole period.
pub fn startup_probe(Proposal { handler, patience, .. }: &Proposal) -> Value {
    let mut probe = handler.clone().unwrap_or(json!({"tcpSocket": {"port": PLACEHOLDER_PORT}}));
    probe["periodSeconds"] = patience.period_seconds.into();
    probe["timeoutSeconds"] = patience.period_seconds.into();
    probe["failureThreshold"] = patience.failure_threshold.into();
    probe
}

/// A busy node gives only what was requested. There is no limit on memory, by which a JVM would size its heap.
pub fn resources(Proposal { point, mebibytes, .. }: &Proposal) -> Value {
    let cpu = point.cpus.to_string();
    let mut resources = json!({"requests": {"cpu": cpu}, "limits": {"cpu": cpu}});
    if let Some(mebibytes) = mebibytes {
        resources["requests"]["memory"] = format!("{mebibytes}Mi").into();
    }
    resources
}

pub fn yaml(proposal: &Proposal) -> String {
    let fields = json!({"startupProbe": startup_probe(proposal), "resources": resources(proposal)});
    let mut text = String::new();
    for document in YamlLoader::load_from_str(&fields.to_string()).expect("JSON is YAML") {
        YamlEmitter::new(&mut text).dump(&document).expect("a string has room");
    }
    format!("{}\n", text.trim_start_matches("---\n"))
}
