//! What a baseline keeps of the wiring, and what changed in it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::cycles::{self, Cycle};
use super::graph::Graph;
use super::modules;
use crate::analysis::stable::key;
use crate::model::{ConditionOutcome, Conditions, CostKind, Structure, Summary};
use crate::runtime::jvm::classes::{is_in_package, package_of, short_name};

type Edges = BTreeMap<String, BTreeSet<String>>;

pub fn of(graph: &Graph, conditions: Option<&Conditions>) -> Structure {
    let mut edges = Edges::new();
    for node in graph.nodes.iter().filter(|node| !node.needs.is_empty()) {
        let needed = node.needs.iter().map(|link| key(graph.nodes[link.to].name()));
        edges.entry(key(node.name())).or_default().extend(needed);
    }
    let mut reaches = BTreeMap::<String, BTreeMap<String, String>>::new();
    for reach in modules::reaches(graph) {
        let reached = reaches.entry(key(reach.from)).or_default();
        reached.insert(key(reach.to), reach.to_package.to_owned());
    }
    let members = |cycle: &Cycle| graph.names(&cycle.members).into_iter().map(key).collect();
    Structure {
        edges: Some(edges),
        cycles: Some(cycles::find(graph).iter().map(members).collect()),
        conditions: conditions
            .map(|all| all.iter().map(|(name, it)| (name.clone(), it.outcome)).collect()),
        reaches: Some(reaches),
    }
}

/// Each list is null where a side lacks that part.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WiringChanges {
    /// From the bean that needs, to the one that is needed.
    pub new_edges: Option<Vec<[String; 2]>>,
    pub removed_edges: Option<Vec<[String; 2]>>,
    /// Those that lie within no earlier one. A cycle that only shrank is not new.
    pub new_cycles: Option<Vec<BTreeSet<String>>>,
    pub removed_cycles: Option<Vec<BTreeSet<String>>>,
    pub conditions: Option<Vec<ConditionChange>>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ConditionChange {
    pub name: String,
    /// Null for an auto-configuration that is new.
    pub before: Option<ConditionOutcome>,
    pub after: ConditionOutcome,
}

impl std::fmt::Display for ConditionChange {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let (name, after) = (short_name(&self.name), self.after);
        match self.before {
            Some(before) => write!(f, "{name} was {before}, and is {after}"),
            None => write!(f, "{name} is new, and {after}"),
        }
    }
}

impl WiringChanges {
    pub fn between(before: &Summary, after: &Summary) -> Self {
        let (was, is) = (&before.structure, &after.structure);
        let edges = was.edges.as_ref().zip(is.edges.as_ref());
        let cycles = was.cycles.as_ref().zip(is.cycles.as_ref());
        let outcomes = was.conditions.as_ref().zip(is.conditions.as_ref());
        let own_package = after.environment.main_class.as_deref().map(package_of);
        Self {
            new_edges: edges.map(|(was, is)| edges_only_in(is, was)),
            removed_edges: edges.map(|(was, is)| edges_only_in(was, is)),
            new_cycles: cycles.map(|(was, is)| cycles_unlike(is, was, BTreeSet::is_subset)),
            removed_cycles: cycles
                .map(|(was, is)| cycles_unlike(was, is, |one, other| !one.is_disjoint(other))),
            conditions: outcomes.map(|(was, is)| conditions(was, is, own_package)),
        }
    }
}

fn edges_only_in(one: &Edges, other: &Edges) -> Vec<[String; 2]> {
    let all = one.iter().flat_map(|(from, needed)| needed.iter().map(move |to| (from, to)));
    let own = all.filter(|(from, to)| !other.get(*from).is_some_and(|needed| needed.contains(*to)));
    own.map(|(from, to)| [from.clone(), to.clone()]).collect()
}

/// WireDoctor's names are as they were in its run.
pub fn bean_key(name: &str) -> String {
    key(name.trim_start_matches('&'))
}

type Members = BTreeSet<String>;

fn cycles_unlike(
    these: &BTreeSet<Members>,
    those: &BTreeSet<Members>,
    is_like: fn(&Members, &Members) -> bool,
) -> Vec<Members> {
    let keyed = |cycle: &Members| cycle.iter().map(|name| bean_key(name)).collect::<Members>();
    let those: Vec<_> = those.iter().map(keyed).collect();
    // Two that are alike share a member.
    let members = those.iter().enumerate().flat_map(|(at, all)| all.iter().map(move |it| (it, at)));
    let by_member = members.into_group_map();
    let is_known = |cycle: &Members| {
        let others = cycle.iter().filter_map(|name| by_member.get(name)).flatten();
        others.unique().any(|other| is_like(cycle, &those[*other]))
    };
    these.iter().map(keyed).filter(|cycle| !is_known(cycle)).collect()
}

/// A class that has left one package and come to another is the same class.
fn conditions(
    was: &BTreeMap<String, ConditionOutcome>,
    is: &BTreeMap<String, ConditionOutcome>,
    own_package: Option<&str>,
) -> Vec<ConditionChange> {
    let gone = was.iter().filter(|(name, _)| !is.contains_key(*name));
    let gone = gone.map(|(name, outcome)| (short_name(name), *outcome)).into_group_map();
    let changed = is.iter().filter_map(|(name, &after)| {
        let moved = || {
            let outcomes = gone.get(&short_name(name))?;
            Some(if outcomes.contains(&after) { after } else { outcomes[0] })
        };
        let before = was.get(name).copied().or_else(moved);
        let is_a_librarys = own_package.is_some_and(|own| !is_in_package(name, own));
        let is_new_auto_configuration = match after {
            _ if name.contains(['#', '$']) => false,
            ConditionOutcome::Matched => name.contains("AutoConfig") || is_a_librarys,
            outcome => outcome == ConditionOutcome::Unconditional,
        };
        let counts = before.map_or(is_new_auto_configuration, |before| before != after);
        counts.then(|| ConditionChange { name: name.clone(), before, after })
    });
    // A class comes before the methods and inner classes that changed with it.
    changed.sorted_by_key(|change| change.name.contains(['#', '$'])).collect()
}

/// By the definitions where both sides have them, and else by the beans that were created.
pub fn bean_changes(before: &Summary, after: &Summary) -> (Vec<String>, Vec<String>) {
    let are_defined = before.beans.is_some() && after.beans.is_some();
    let [before, after] = [before, after].map(|side| -> BTreeSet<&str> {
        let created = side.steps.iter().filter(|(_, cost)| cost.kind == CostKind::Bean);
        match side.beans.as_ref().filter(|_| are_defined) {
            Some(defined) => defined.iter().map(String::as_str).collect(),
            None => created.map(|(label, _)| label.trim_start_matches('&')).collect(),
        }
    });
    if before.is_empty() || after.is_empty() {
        return Default::default();
    }
    let owned = |names: BTreeSet<&str>| names.into_iter().map(str::to_owned).collect();
    (owned(&after - &before), owned(&before - &after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_is_new_unless_it_lies_within_an_old_one() {
        let cycles = |all: &[&str]| {
            BTreeSet::from_iter(all.iter().map(|it| it.chars().map(String::from).collect()))
        };
        let (these, those) = (cycles(&["ab", "def", "xy"]), cycles(&["abc", "de"]));
        let new = cycles_unlike(&these, &those, BTreeSet::is_subset);
        assert_eq!(BTreeSet::from_iter(new), cycles(&["def", "xy"]));
    }
}
