//! The bean graph, and what follows from it. Time and memory grow linearly with it.

pub mod costs;
pub mod cycles;
pub mod exclusions;
pub mod focus;
pub mod graph;
pub mod modules;
pub mod structure;
pub mod targets;

use itertools::Itertools;

use super::profile::Profile;
use super::stats::sums::summed;
use crate::model::{
    Code, Condition, ConditionOutcome, Conditions, EdgeKind, Nanos, Recording, Run, Warning,
};
use crate::runtime::jvm::classes::short_name;
use costs::Lazy;
use cycles::Cycle;
use exclusions::Part;
use graph::{Graph, Node, graph_of};
use modules::{Module, Violation};

/// All that `wiring` says, before it takes any format.
pub struct Analysis<'a> {
    pub graph: Graph<'a>,
    pub conditions: Option<&'a Conditions>,
    /// The time to ready of the run that the weights are from.
    pub total: Option<Nanos>,
    pub cycles: Vec<Cycle<'a>>,
    /// The beans of the cycle that ended a start, in order, with the first again at the end.
    pub fatal_cycle: Vec<&'a str>,
    /// Components of the graph.
    pub critical_path: Vec<usize>,
    pub lazy: Vec<Lazy>,
    pub unneeded: Vec<usize>,
    pub auto_configurations: Vec<Part<'a>>,
    pub violations: Vec<Violation>,
}

impl<'a> Analysis<'a> {
    pub fn of(
        graph: Graph<'a>,
        conditions: Option<&'a Conditions>,
        profile: Option<&Profile<'a>>,
        modules: &[Module],
    ) -> Self {
        Self {
            conditions,
            total: profile.map(|profile| profile.run.total),
            cycles: cycles::find(&graph),
            fatal_cycle: profile.map(cycles::fatal).unwrap_or_default(),
            critical_path: costs::critical_path(&graph),
            lazy: costs::lazy_savings(&graph),
            unneeded: costs::unneeded(&graph),
            auto_configurations: exclusions::parts(&graph, Node::auto_configuration),
            violations: modules::violations(&graph, modules),
            graph,
        }
    }

    pub fn of_recording(recording: &'a Recording, profile: &Profile<'a>) -> Option<Self> {
        let graph = graph_of(recording, Some(profile))?;
        Some(Self::of(graph, profile.run.conditions.as_ref(), Some(profile), &[]))
    }

    /// The beans of each component of the critical path.
    pub fn path(&self) -> impl Iterator<Item = &[usize]> {
        self.critical_path.iter().map(|component| &*self.graph.components[*component])
    }

    /// The weight of all the beans, and that of the critical path.
    pub fn creation_and_path(&self) -> (Nanos, Nanos) {
        let on_path = self.path().map(|beans| self.graph.weight_of(beans));
        (self.graph.nodes.iter().map(|node| node.weight).sum(), on_path.sum())
    }

    /// How many beans have each role, thread and kind of proxy, the most frequent first.
    pub fn tallies(&self) -> [Vec<(&'a str, usize)>; 3] {
        let values = |Node { bean, creation, .. }: &Node<'a>| {
            [bean.role.as_deref(), creation.map(|it| it.thread), bean.proxy.as_deref()]
        };
        let all = || self.graph.nodes.iter().map(values);
        [0, 1, 2].map(|at| summed(all().filter_map(|values| Some((values[at]?, 1)))))
    }

    /// Those of its method, of the classes around that, and of its auto-configuration, innermost first.
    pub fn conditions_of(&self, node: &Node) -> Vec<(&'a str, &'a Condition)> {
        let bean = node.bean;
        let factories = node.needs.iter().filter(|link| link.kind == EdgeKind::Factory);
        let made_by = factories.filter_map(|link| self.graph.nodes[link.to].bean.class.as_deref());
        let classes = node.declarer().into_iter().chain(made_by);
        let around = classes.flat_map(|class| {
            std::iter::successors(Some(class), |class| Some(class.rsplit_once('$')?.0))
        });
        let method = bean.declared_in.iter().map(|class| format!("{class}#{}", bean.name));
        let wanted = method.chain(around.chain(node.auto_configuration()).map(str::to_owned));
        let found = wanted.filter_map(|wanted| {
            self.conditions?.iter().find(|(name, condition)| {
                (**name == wanted || **name == short_name(&wanted))
                    && condition.outcome != ConditionOutcome::NotMatched
            })
        });
        found.map(|(name, condition)| (name.as_str(), condition)).unique_by(|it| it.0).collect()
    }
}

pub fn partial_warning(run: &Run) -> Option<Warning> {
    let message =
        "the start did not become ready, so edges are missing: a failed context forgets them";
    (!run.is_ready()).then(|| Warning::new(Code::PartialTrace, message))
}
