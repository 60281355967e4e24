//! A container's probes and CPU limit, from a Kubernetes manifest of any kind that has pods.

use std::path::Path;
use std::str::FromStr;

use itertools::Itertools;
use serde_json::{Value, json};
use yaml_rust2::Yaml;

use super::{Result, Unreadable, text, yaml};
use crate::model::{Patience, Pod, secrets};
use crate::text::phrases::some_of;

/// While there is one of the first, the second does not run.
const KILLERS: [&str; 2] = ["startupProbe", "livenessProbe"];

struct Container<'a> {
    /// That of its workload, a slash, and its own.
    name: String,
    spec: &'a Yaml,
    is_sidecar: bool,
}

/// `wanted` is a container's name, a workload's, or both.
pub fn read(file: &Path, wanted: Option<&str>) -> Result<Pod> {
    let text = text::read_to_string(file)?;
    // JSON is YAML, but for its escapes of surrogate pairs.
    let text = serde_json::from_str::<Value>(&text).map_or(text, |json| format!("{json:#}"));
    let refusal = |cause: String| match text.contains("{{") {
        true => Unreadable::because(cause)
            .advise("A template must be rendered first, as by `helm template`."),
        false => Unreadable::because(cause),
    };
    let documents =
        yaml::documents(&text).map_err(|error| refusal(format!("it is not YAML: {error}")))?;
    let all = containers(&documents);
    if all.is_empty() {
        return Err(refusal("it has no containers".to_owned()));
    }
    pod(choose(&all, wanted)?.spec).map_err(refusal)
}

fn get<'a>(node: &'a Yaml, key: &str) -> Option<&'a Yaml> {
    Some(&node[key]).filter(|it| !it.is_badvalue() && !it.is_null())
}

fn containers(documents: &[Yaml]) -> Vec<Container<'_>> {
    let (mut left, mut found) =
        (Vec::from_iter(documents.iter().rev().map(|it| ("", it))), Vec::new());
    while let Some((owner, node)) = left.pop() {
        let own = node["kind"].as_str().and(node["metadata"]["name"].as_str());
        let owner = own.unwrap_or(owner);
        for (key, is_sidecar) in [("containers", false), ("initContainers", true)] {
            // Any other init container runs to its end, and may have no probe.
            let stays = |it: &&Yaml| !is_sidecar || it["restartPolicy"].as_str() == Some("Always");
            for spec in node[key].as_vec().into_iter().flatten().filter(stays) {
                let name = spec["name"].as_str().unwrap_or_default();
                found.push(Container { name: format!("{owner}/{name}"), spec, is_sidecar });
            }
        }
        let values = node.as_hash().into_iter().flat_map(|it| it.values());
        let inner = values.chain(node.as_vec().into_iter().flatten());
        left.extend(inner.rev().map(|it| (owner, it)));
    }
    found
}

/// A native sidecar is meant only where no other container fits.
fn choose<'a>(all: &'a [Container<'a>], wanted: Option<&str>) -> Result<&'a Container<'a>> {
    let fits = |name: &str, wanted| name == wanted || name.split('/').any(|part| part == wanted);
    let fitting = all.iter().filter(|it| wanted.is_none_or(|wanted| fits(&it.name, wanted)));
    let names = Vec::from_iter(all.iter().map(|it| it.name.trim_start_matches('/').to_owned()));
    let cause = match fitting.min_set_by_key(|it| it.is_sidecar)[..] {
        [only] => return Ok(only),
        [] => format!("it has no container {}", wanted.unwrap_or_default()),
        _ => "it has several containers".to_owned(),
    };
    Err(Unreadable::because(cause)
        .advise(format!("Name one with --container: {}.", some_of(&names, ", "))))
}

fn scalar(node: &Yaml) -> Option<String> {
    match node {
        Yaml::String(text) | Yaml::Real(text) => Some(text.clone()),
        other => Some(other.as_i64()?.to_string()),
    }
}

/// None where the key is absent.
fn parsed<T: FromStr>(node: &Yaml, key: &str, owner: &str) -> Result<Option<T>, String> {
    let Some(value) = get(node, key) else { return Ok(None) };
    let value = scalar(value).and_then(|it| it.trim().parse().ok());
    value.map(Some).ok_or_else(|| format!("{key} of its {owner} cannot be read"))
}

fn pod(spec: &Yaml) -> Result<Pod, String> {
    let killer = KILLERS.into_iter().find_map(|key| Some((key, get(spec, key)?)));
    let killer = killer.map(|(key, probe)| {
        probe.as_hash().ok_or_else(|| format!("its {key} cannot be read"))?;
        let [delay, period, threshold] = Patience::KEYS.map(|field| parsed(probe, field, key));
        Ok::<_, String>((key, Patience::of([delay?, period?, threshold?])))
    });
    let limits = get(spec, "resources").and_then(|it| get(it, "limits"));
    let mut probes = KILLERS.into_iter().chain(["readinessProbe"]);
    Ok(Pod {
        killer: killer.transpose()?,
        handler: probes.find_map(|key| handler(get(spec, key)?)),
        limit: limits.map(|it| parsed(it, "cpu", "limits")).transpose()?.flatten(),
    })
}

/// None for a command or for headers, which may hold a secret.
fn handler(probe: &Yaml) -> Option<Value> {
    let kinds = ["httpGet", "tcpSocket", "grpc"];
    let (kind, fields) = kinds.into_iter().find_map(|kind| Some((kind, get(probe, kind)?)))?;
    let fields = fields.as_hash()?.iter().map(|(key, value)| {
        let text = value.as_str().map(|text| secrets::masked(text).into());
        let value = value.as_i64().map(Value::from).or(text);
        Some((key.as_str()?.to_owned(), value?))
    });
    Some(json!({kind: Value::Object(fields.collect::<Option<_>>()?)}))
}
