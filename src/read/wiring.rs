//! The answers of `/actuator/beans` and `/actuator/conditions`, and the graph in WireDoctor's baseline.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::{repeat, successors};

use itertools::{Itertools, chain};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{Result, Unreadable};
use crate::model::secrets::{self, masked};
use crate::model::{Bean, Condition, ConditionOutcome, Conditions, Edge, EdgeKind, Wiring};
use crate::runtime::jvm::spring::names;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Context {
    #[serde(alias = "parent_id")]
    parent_id: Option<String>,
    #[serde(default)]
    beans: BTreeMap<String, Described>,
    #[serde(default, alias = "positive_matches")]
    positive_matches: BTreeMap<String, Vec<Message>>,
    #[serde(default, alias = "negative_matches")]
    negative_matches: BTreeMap<String, Negative>,
    #[serde(default)]
    exclusions: Vec<String>,
    #[serde(default, alias = "unconditional_classes")]
    unconditional_classes: Vec<String>,
}

#[derive(Deserialize)]
struct Described {
    #[serde(default)]
    aliases: Vec<String>,
    scope: Option<String>,
    #[serde(rename = "type")]
    class: Option<String>,
    resource: Option<String>,
    #[serde(default)]
    dependencies: Vec<String>,
}

#[derive(Deserialize)]
struct Message {
    message: Option<String>,
}

#[derive(Deserialize)]
struct Negative {
    #[serde(default, rename = "notMatched", alias = "not_matched")]
    not_matched: Vec<Message>,
}

/// Whether some context of the answer has one of these keys.
pub fn has(fields: &Map<String, Value>, keys: &[&str]) -> bool {
    let contexts = fields.get("contexts").and_then(Value::as_object);
    let has_one = |context: &Value| keys.iter().any(|key| context.get(key).is_some());
    contexts.is_some_and(|all| all.values().any(has_one))
}

pub const CONDITION_KEYS: [&str; 4] =
    ["positiveMatches", "negativeMatches", "positive_matches", "negative_matches"];

fn part<T: DeserializeOwned>(name: &str, value: Value) -> Result<T> {
    serde_json::from_value(value)
        .map_err(|error| Unreadable::because(format!("its {name} cannot be read: {error}")))
}

/// Each with its id, followed by those of its ancestors. A child comes before its parent.
fn contexts(mut fields: Map<String, Value>) -> Result<Vec<(Vec<String>, Context)>> {
    let all: BTreeMap<String, Context> =
        part("contexts", fields.remove("contexts").unwrap_or_default())?;
    let lineage = |id| successors(Some(id), |id| all.get(*id)?.parent_id.as_ref());
    let lineages = all.keys().map(|id| lineage(id).take(MOST_PARENTS).cloned().collect_vec());
    let all = lineages.collect_vec().into_iter().zip(all.into_values());
    Ok(all.sorted_by_key(|(lineage, _)| std::cmp::Reverse(lineage.len())).collect())
}

/// Contexts can name one another as parents.
const MOST_PARENTS: usize = 32;

/// A name that a child context has too is followed by its own context's.
pub fn beans(fields: Map<String, Value>) -> Result<Wiring> {
    let contexts = contexts(fields)?;
    let (mut taken, mut known) = (HashSet::new(), HashMap::new());
    let mut wiring = Wiring::default();
    for (lineage, context) in &contexts {
        let id = &lineage[0];
        for (name, described) in &context.beans {
            let unique =
                masked(&if taken.insert(name) { name.clone() } else { format!("{name} ({id})") });
            for name in described.aliases.iter().chain([name]) {
                known.insert((id.as_str(), name.as_str()), wiring.beans.len());
            }
            wiring.beans.push(bean(unique, described));
        }
    }
    let all = contexts.iter().flat_map(|(ids, it)| repeat(ids).zip(it.beans.values()));
    for ((lineage, described), from) in all.zip(&wiring.beans) {
        for needed in &described.dependencies {
            let name = needed.trim_start_matches('&');
            let at = lineage.iter().find_map(|id| known.get(&(id.as_str(), name)));
            let to = at.map(|at| &wiring.beans[*at]);
            let is_factory =
                to.is_some_and(|to| to.class.is_some() && to.class == from.declared_in);
            wiring.edges.push(Edge {
                from: from.name.clone(),
                to: to.map_or_else(|| masked(needed), |to| to.name.clone()),
                kind: if is_factory { EdgeKind::Factory } else { EdgeKind::Injection },
                ..Edge::default()
            });
        }
    }
    // The dump does not name the main class, but few applications stray from the usual name.
    let is_main = |bean: &&Bean| {
        bean.declared_in.is_none() && bean.name.ends_with("Application") && !bean.name.contains('.')
    };
    wiring.main_class = wiring.beans.iter().find(is_main).and_then(|bean| bean.class.clone());
    Ok(wiring)
}

fn bean(name: String, described: &Described) -> Bean {
    let written = described.class.as_deref().unwrap_or_default();
    let class = Some(names::class_in(written).to_owned()).filter(|class| !class.is_empty());
    let proxies = [("$Proxy", "jdk"), ("CGLIB$$", "cglib")];
    let proxy = proxies.into_iter().find(|(sign, _)| written.contains(sign));
    let declared_in = described.resource.as_deref().and_then(declaring_class);
    // Only the name can tell, since the dump has neither annotations nor interfaces.
    let entry_point = ["Controller", "Runner", "Listener", "Configuration", "Application"]
        .into_iter()
        .find(|ending| class.as_ref().is_some_and(|class| class.ends_with(ending)))
        .map(|ending| ending.replace("Application", "Configuration").to_lowercase());
    Bean {
        name,
        declared_in: declared_in.filter(|declarer| Some(declarer) != class.as_ref()),
        class,
        aliases: described.aliases.iter().map(|alias| masked(alias)).collect(),
        scope: described.scope.clone(),
        proxy: proxy.map(|(_, kind)| kind.to_owned()),
        entry_point,
        ..Bean::default()
    }
}

/// Of `class path resource [a/B.class]`, or of a plain `a.B`. A scanned class is named by its file.
fn declaring_class(resource: &str) -> Option<String> {
    if let Some(path) = resource.strip_prefix("class path resource [") {
        return path.strip_suffix(".class]").map(|class| class.replace('/', "."));
    }
    (!resource.contains([' ', '/']) && resource.contains('.')).then(|| resource.to_owned())
}

pub fn conditions(fields: Map<String, Value>) -> Result<Conditions> {
    use ConditionOutcome::{Excluded, Matched, NotMatched, Unconditional};
    let mut conditions = Conditions::new();
    for (_, it) in contexts(fields)?.into_iter().rev() {
        for (name, outcome, messages) in chain!(
            it.positive_matches.into_iter().map(|(name, why)| (name, Matched, why)),
            it.negative_matches.into_iter().map(|(name, why)| (name, NotMatched, why.not_matched)),
            it.unconditional_classes.into_iter().map(|name| (name, Unconditional, Vec::new())),
            it.exclusions.into_iter().map(|name| (name, Excluded, Vec::new())),
        ) {
            let why = messages.into_iter().filter_map(|it| it.message).collect_vec();
            let reason = (!why.is_empty()).then(|| secrets::mask_message(&why.join("; ")));
            conditions.insert(name, Condition { outcome, reason });
        }
    }
    Ok(conditions)
}

/// One with an outcome that is not known here is left out.
pub fn wiredoctors_conditions(fields: &Map<String, Value>) -> Option<Conditions> {
    let known = fields.get("conditions")?.as_object()?.iter().filter_map(|(name, condition)| {
        let outcome = condition.get("outcome")?.as_str()?.parse().ok()?;
        let reason = condition.get("reason").and_then(Value::as_str).map(secrets::mask_message);
        Some((name.clone(), Condition { outcome, reason }))
    });
    Some(known.collect::<Conditions>()).filter(|conditions| !conditions.is_empty())
}

pub fn wiredoctors(fields: &Map<String, Value>) -> Result<Wiring> {
    let graph = fields.get("dependencies").and_then(|dependencies| dependencies.get("graph"));
    let graph = graph.ok_or_else(|| Unreadable::because("it has no `dependencies.graph`"))?;
    let graph: BTreeMap<String, Vec<String>> = part("graph", graph.clone())?;
    let edges = graph.iter().flat_map(|(from, needed)| {
        needed.iter().map(|to| Edge { from: masked(from), to: masked(to), ..Edge::default() })
    });
    Ok(Wiring {
        beans: graph.keys().map(|name| Bean { name: masked(name), ..Bean::default() }).collect(),
        edges: edges.collect(),
        conditions: wiredoctors_conditions(fields),
        main_class: None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_childs_bean_hides_its_parents_namesake() {
        let dump = json!({"contexts": {
            "parent": {"beans": {"pool": {}, "a": {"dependencies": ["pool"]}}},
            "child": {"parentId": "parent", "beans": {"pool": {}, "b": {"dependencies": ["pool", "a"]}}},
        }});
        let edges = beans(serde_json::from_value(dump).unwrap()).unwrap().edges;
        let edges = Vec::from_iter(edges.iter().map(|edge| format!("{} > {}", edge.from, edge.to)));
        assert_eq!(edges, ["b > pool", "b > a", "a > pool (parent)"]);
    }
}
