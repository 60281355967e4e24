//! The JSON of `wiring`. It has all the beans, whatever `--all` and `--top` say.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::cells::exclusion;
use crate::analysis::wiring::Analysis;
use crate::analysis::wiring::costs::Lazy;
use crate::analysis::wiring::cycles::Cycle;
use crate::analysis::wiring::focus::Focus;
use crate::analysis::wiring::graph::{Graph, Link, Node};
use crate::analysis::wiring::modules::Violation;
use crate::model::{Bean, Condition, Conditions, EdgeKind, Nanos, Warning};
use crate::render::reportable::SCHEMA_VERSION;

/// What `coldstart wiring` prints. In each list the application's own beans come first. A bean's
/// `selfNs` has that of the steps inside it that are no beans, and is null without timings.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Wiring")]
pub struct WiringJson<'a> {
    schema_version: u32,
    /// Always `wiring`.
    kind: &'static str,
    /// With those of parent contexts.
    bean_count: usize,
    application_package: Option<&'a str>,
    /// The bean that `--bean` names.
    bean: Option<ExplainedJson<'a>>,
    cycles: Vec<Vec<&'a str>>,
    /// In the order of `cycles`.
    cycle_edges: Vec<Vec<CycleEdgeJson<'a>>>,
    /// The cycle that ended a failed start, with its first bean again at the end.
    fatal_cycle: Option<&'a [&'a str]>,
    /// Each needs the next. A cycle is one entry.
    critical_path: Vec<GroupJson<'a>>,
    critical_path_ns: Option<Nanos>,
    /// The sum over all the beans.
    bean_creation_ns: Option<Nanos>,
    /// Estimates.
    lazy: Vec<LazyJson<'a>>,
    auto_configurations: Vec<AutoConfigurationJson<'a>>,
    /// A hint: own, created, needed by no bean, and no entry point.
    unneeded: Vec<&'a str>,
    /// Of the modules in `coldstart.toml`.
    boundary_violations: &'a [Violation],
    proxies: BTreeMap<&'a str, usize>,
    roles: BTreeMap<&'a str, usize>,
    threads: BTreeMap<&'a str, usize>,
    warnings: &'a [Warning],
    beans: Vec<BeanJson<'a>>,
    conditions: Option<&'a Conditions>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "CycleEdge")]
struct CycleEdgeJson<'a> {
    from: &'a str,
    to: &'a str,
    kind: EdgeKind,
    point: Option<&'a str>,
    /// Together these break the cycle, and none is spare.
    make_lazy: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Group")]
struct GroupJson<'a> {
    label: String,
    self_ns: Nanos,
    beans: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Lazy")]
struct LazyJson<'a> {
    bean: &'a str,
    own: bool,
    saves_ns: Nanos,
    /// Those that only it needs, which must be lazy too.
    with: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "AutoConfiguration")]
struct AutoConfigurationJson<'a> {
    name: &'a str,
    self_ns: Option<Nanos>,
    /// A line for `application.properties`.
    exclude: String,
    /// A bean of the application's that needs it, also through others. Null where it is untried.
    needed_by: Option<&'a str>,
    beans: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Node")]
struct BeanJson<'a> {
    #[serde(flatten)]
    bean: &'a Bean,
    own: bool,
    self_ns: Option<Nanos>,
    thread: Option<&'a str>,
    fan_in: usize,
    fan_out: usize,
    instability: Option<f64>,
    needs: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Explained")]
struct ExplainedJson<'a> {
    #[serde(flatten)]
    bean: BeanJson<'a>,
    needed_by: Vec<&'a str>,
    conditions: BTreeMap<&'a str, &'a Condition>,
}

fn bean<'a>(graph: &Graph<'a>, node: &Node<'a>) -> BeanJson<'a> {
    BeanJson {
        bean: node.bean,
        own: node.is_own,
        self_ns: graph.is_timed.then_some(node.weight),
        thread: node.creation.map(|creation| creation.thread),
        fan_in: node.needed_by.len(),
        fan_out: node.needs.len(),
        instability: node.instability(),
        needs: node.needs.iter().map(|link| graph.nodes[link.to].name()).collect(),
    }
}

fn edges<'a>(graph: &Graph<'a>, cycle: &Cycle<'a>) -> Vec<CycleEdgeJson<'a>> {
    let edge = |(from, link, make_lazy): (usize, Link<'a>, bool)| CycleEdgeJson {
        from: graph.nodes[from].name(),
        to: graph.nodes[link.to].name(),
        kind: link.kind,
        point: link.edge.and_then(|edge| edge.point.as_deref()),
        make_lazy,
    };
    cycle.marked_edges().map(edge).collect()
}

pub fn of<'a>(analysis: &'a Analysis, focus: Focus, warnings: &'a [Warning]) -> WiringJson<'a> {
    let graph = &analysis.graph;
    let timed = |time: Nanos| graph.is_timed.then_some(time);
    let (creation, path) = analysis.creation_and_path();
    let group = |members| GroupJson {
        label: graph.names(members).join(" + "),
        self_ns: graph.weight_of(members),
        beans: graph.names(members),
    };
    let lazy = |Lazy { bean, saves, with }: &Lazy| {
        let node = &graph.nodes[*bean];
        LazyJson { bean: node.name(), own: node.is_own, saves_ns: *saves, with: graph.names(with) }
    };
    let parts = analysis.auto_configurations.iter().map(|part| AutoConfigurationJson {
        name: part.name,
        self_ns: timed(graph.weight_of(&part.beans)),
        exclude: exclusion(part.name),
        needed_by: part.needed_by.map(|bean| graph.nodes[bean].name()),
        beans: graph.names(&part.beans),
    });
    let [roles, threads, proxies] = analysis.tallies().map(BTreeMap::from_iter);
    let (own, others) = graph.nodes.iter().partition::<Vec<_>, _>(|node| node.is_own);
    WiringJson {
        schema_version: SCHEMA_VERSION,
        kind: "wiring",
        bean_count: graph.nodes.len(),
        application_package: graph.application_package,
        bean: focus.bean.map(|at| &graph.nodes[at]).map(|node| ExplainedJson {
            bean: bean(graph, node),
            needed_by: graph.names(&node.needed_by),
            conditions: analysis.conditions_of(node).into_iter().collect(),
        }),
        cycles: analysis.cycles.iter().map(|cycle| graph.names(&cycle.members)).collect(),
        cycle_edges: analysis.cycles.iter().map(|cycle| edges(graph, cycle)).collect(),
        fatal_cycle: Some(&analysis.fatal_cycle[..]).filter(|cycle| !cycle.is_empty()),
        critical_path: analysis.path().map(group).collect(),
        critical_path_ns: timed(path),
        bean_creation_ns: timed(creation),
        lazy: analysis.lazy.iter().map(lazy).collect(),
        auto_configurations: parts.collect(),
        unneeded: graph.names(&analysis.unneeded),
        boundary_violations: &analysis.violations,
        proxies,
        roles,
        threads,
        warnings,
        conditions: analysis.conditions,
        beans: own.into_iter().chain(others).map(|node| bean(graph, node)).collect(),
    }
}
