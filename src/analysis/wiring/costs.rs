//! What the graph says about time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::graph::{Graph, Node};
use crate::model::Nanos;

/// The heaviest chain of components, each needing the next.
pub fn critical_path(graph: &Graph) -> Vec<usize> {
    let mut heaviest = Vec::<(Nanos, Option<usize>)>::with_capacity(graph.components.len());
    for (component, members) in graph.components.iter().enumerate() {
        let needs = members.iter().flat_map(|at| graph.nodes[*at].eager_needs());
        let needed =
            needs.map(|link| graph.nodes[link.to].component).filter(|other| *other != component);
        let weighed =
            needed.map(|other| (heaviest[other].0, Some(other))).filter(|it| it.0 > Nanos::ZERO);
        let (rest, next) = weighed.max_by_key(|(weight, _)| *weight).unwrap_or_default();
        heaviest.push((graph.weight_of(members) + rest, next));
    }
    let with_weight = (0..heaviest.len()).filter(|component| heaviest[*component].0 > Nanos::ZERO);
    let first = with_weight.min_by_key(|component| Reverse(heaviest[*component].0));
    std::iter::successors(first, |component| heaviest[*component].1).collect()
}

pub struct Lazy {
    pub bean: usize,
    /// Those that only it needs, the heaviest first. Each is eager by itself, and must be lazy too.
    pub with: Vec<usize>,
    pub saves: Nanos,
}

/// Whether something creates it, or counts on it, that no edge shows. A controller is found by its
/// definition, and can wait for its first request.
fn is_pinned(node: &Node) -> bool {
    let bean = node.bean;
    let is_called =
        !matches!(bean.entry_point.as_deref(), None | Some("controller" | "configuration"));
    let was_asked_for = node.creation.is_some_and(|it| it.during.is_some());
    let is_not_eager =
        bean.lazy == Some(true) || bean.scope.as_deref().is_some_and(|scope| scope != "singleton");
    // The refresh comes to the framework's beans after the application's. So one that was there before
    // its users was fetched on purpose, as an EntityManagerFactory is, and lazy would not stop that.
    let was_fetched = !node.is_own && !node.needed_by.is_empty();
    let was_looked_up = is_not_eager && node.needed_by.is_empty();
    let is_outermost = node.creation.is_some_and(|it| it.inside.is_none());
    is_called
        || bean.role.as_deref() == Some("infrastructure")
        || (is_outermost && (was_asked_for || was_fetched || was_looked_up))
}

#[derive(Clone, Copy, PartialEq)]
enum Claim {
    None,
    Only(usize),
    Shared,
}

/// For each bean that nothing needs, the largest saving first.
pub fn lazy_savings(graph: &Graph) -> Vec<Lazy> {
    // A bean that was created inside another was looked up by it, with or without an edge.
    let users = |at: &usize| {
        let node = &graph.nodes[*at];
        node.needed_by.iter().copied().chain(node.creation.and_then(|creation| creation.inside))
    };
    let mut claims = vec![Claim::None; graph.components.len()];
    let mut savings = BTreeMap::<usize, Vec<usize>>::new();
    for (component, members) in graph.components.iter().enumerate().rev() {
        let others = members.iter().flat_map(users).map(|user| graph.nodes[user].component);
        // A user whose own claim is still open came by a lazy edge or a look-up, and is taken to stay.
        let of_users = others.filter(|other| *other != component).map(|other| claims[other]);
        let claim = of_users.reduce(|one, other| if one == other { one } else { Claim::Shared });
        claims[component] = match claim {
            _ if members.iter().any(|at| is_pinned(&graph.nodes[*at])) => Claim::Shared,
            None => Claim::Only(component),
            Some(Claim::None) => Claim::Shared,
            Some(claim) => claim,
        };
        if let Claim::Only(source) = claims[component] {
            savings.entry(source).or_default().extend(members);
        }
    }
    let saving = |mut with: Vec<usize>| {
        let nodes = with.iter().map(|at| &graph.nodes[*at]);
        let in_start = nodes.filter(|node| node.creation.is_some_and(|it| !it.is_background));
        let saves = in_start.map(|node| node.weight).sum();
        let bean = with.remove(0);
        with.sort_by_key(|at| Reverse(graph.nodes[*at].weight));
        Lazy { bean, with, saves }
    };
    let all = savings.into_values().map(saving).filter(|lazy| lazy.saves > Nanos::ZERO);
    all.sorted_by_key(|lazy| (!graph.nodes[lazy.bean].is_own, Reverse(lazy.saves))).collect()
}

/// A hint: a bean may be looked up, or be there for what its constructor does. That is the rule for a
/// framework's beans, which are left out.
pub fn unneeded(graph: &Graph) -> Vec<usize> {
    let is_unneeded = |at: &usize| {
        let node = &graph.nodes[*at];
        let was_looked_up = node.creation.is_some_and(|creation| creation.inside.is_some());
        let looks_like_springs = node.auto_configuration().is_some()
            || node.declarer().is_some_and(|class| class.starts_with("org.springframework."));
        let is_own = node.is_own && (graph.application_package.is_some() || !looks_like_springs);
        is_own
            && node.is_created()
            && node.needed_by.is_empty()
            && node.bean.entry_point.is_none()
            && !was_looked_up
            && !is_pinned(node)
    };
    let all = (0..graph.nodes.len()).filter(is_unneeded);
    all.sorted_by_key(|at| Reverse(graph.nodes[*at].weight)).collect()
}
