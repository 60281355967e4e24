//! The beans as numbered nodes, with their edges resolved and their times on them.

use foldhash::{HashMap, HashSet};
use itertools::chain;

use crate::analysis::profile::Profile;
use crate::model::{Bean, Edge, EdgeKind, Nanos, Recording, StepKind};
use crate::runtime::jvm::classes::{is_in_package, own_package};
use crate::runtime::jvm::spring::names;

pub struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    /// Strongly connected, by the edges that are not lazy. Each comes after all that it needs.
    pub components: Vec<Vec<usize>>,
    pub is_timed: bool,
    /// Without it no bean is known to be the framework's.
    pub application_package: Option<&'a str>,
    by_name: HashMap<&'a str, usize>,
}

pub struct Node<'a> {
    pub bean: &'a Bean,
    pub is_own: bool,
    pub needs: Vec<Link<'a>>,
    pub needed_by: Vec<usize>,
    pub component: usize,
    /// Its self time, and that of the steps inside it that are no beans.
    pub weight: Nanos,
    /// Where its first step was.
    pub creation: Option<Creation<'a>>,
}

#[derive(Clone, Copy)]
pub struct Link<'a> {
    pub to: usize,
    pub kind: EdgeKind,
    pub edge: Option<&'a Edge>,
}

#[derive(Clone, Copy)]
pub struct Creation<'a> {
    pub thread: &'a str,
    pub is_background: bool,
    /// The innermost bean that was being created.
    pub inside: Option<usize>,
    /// The step that asked for it, where that is not the refresh going down its list.
    pub during: Option<&'a str>,
}

impl<'a> Node<'a> {
    pub fn name(&self) -> &'a str {
        &self.bean.name
    }

    /// Those that must be there before it is.
    pub fn eager_needs(&self) -> impl Iterator<Item = &Link<'a>> {
        self.needs.iter().filter(|link| link.kind != EdgeKind::Lazy)
    }

    /// 0 for a bean that is only needed, 1 for one that only needs.
    pub fn instability(&self) -> Option<f64> {
        let (fan_in, fan_out) = (self.needed_by.len(), self.needs.len());
        (fan_in + fan_out > 0).then(|| fan_out as f64 / (fan_in + fan_out) as f64)
    }

    /// The class that declares its bean, or else the bean's own.
    pub fn declarer(&self) -> Option<&'a str> {
        self.bean.declared_in.as_deref().or(self.bean.class.as_deref())
    }

    /// Where the probe has not said, the class that declares the bean may.
    pub fn auto_configuration(&self) -> Option<&'a str> {
        let outermost = self.declarer().and_then(|class| class.split('$').next());
        let by_name = outermost.filter(|class| class.ends_with("AutoConfiguration"));
        self.bean.auto_configuration.as_deref().or(by_name)
    }

    /// A dump lists only the beans that are, or will be, created.
    pub fn is_created(&self) -> bool {
        self.creation.is_some() || self.bean.created != Some(false)
    }
}

impl<'a> Graph<'a> {
    pub fn new(
        beans: &'a [Bean],
        edges: &'a [Edge],
        profile: Option<&Profile<'a>>,
        main_class: Option<&'a str>,
    ) -> Self {
        let application_package = main_class.map(|main| own_package(main, beans));
        let node = |bean: &'a Bean| {
            let mut classes =
                chain!(bean.declared_in.as_deref(), bean.class.as_deref(), bean.own_class());
            let is_own =
                application_package.is_none_or(|own| classes.any(|it| is_in_package(it, own)));
            let (needs, needed_by, weight) = Default::default();
            Node { bean, is_own, needs, needed_by, component: 0, weight, creation: None }
        };
        let all = || beans.iter().enumerate();
        let aliases = all().flat_map(|(at, bean)| bean.aliases.iter().map(move |it| (&**it, at)));
        let names = all().map(|(at, bean)| (bean.name.as_str(), at));
        let mut graph = Self {
            nodes: beans.iter().map(node).collect(),
            components: Vec::new(),
            is_timed: false,
            application_package,
            by_name: aliases.rev().chain(names).collect(),
        };
        graph.link(edges);
        if let Some(profile) = profile {
            graph.weigh(profile);
        }
        graph.condense();
        graph
    }

    /// By its name, an alias, or the name of its FactoryBean.
    pub fn find(&self, name: &str) -> Option<usize> {
        self.by_name.get(name).or_else(|| self.by_name.get(name.trim_start_matches('&'))).copied()
    }

    pub fn names(&self, nodes: &[usize]) -> Vec<&'a str> {
        nodes.iter().map(|at| self.nodes[*at].name()).collect()
    }

    pub fn weight_of(&self, nodes: &[usize]) -> Nanos {
        nodes.iter().map(|at| self.nodes[*at].weight).sum()
    }

    /// An inner bean is no node, and what it needs is needed by the bean that holds it.
    fn link(&mut self, edges: &'a [Edge]) {
        let mut of_inner = HashMap::<&str, Vec<&str>>::default();
        let (mut links, mut indirect) = (Vec::with_capacity(edges.len()), Vec::new());
        for edge in edges {
            let link = |to| Link { to, kind: edge.kind, edge: Some(edge) };
            match (self.find(&edge.from), self.find(&edge.to)) {
                (Some(from), Some(to)) => links.push((from, link(to))),
                (Some(from), None) => indirect.push((from, edge.to.as_str())),
                (None, _) => of_inner.entry(&edge.from).or_default().push(&edge.to),
            }
        }
        let (mut followed, mut linked) = (HashSet::default(), HashSet::default());
        while let Some((from, name)) = indirect.pop() {
            if let Some(to) = self.find(name) {
                links.push((from, Link { to, kind: EdgeKind::Indirect, edge: None }));
            } else if followed.insert((from, name)) {
                indirect.extend(of_inner.get(name).into_iter().flatten().map(|to| (from, *to)));
            }
        }
        for (from, link) in links.into_iter().filter(|(from, it)| linked.insert((*from, it.to))) {
            self.nodes[from].needs.push(link);
            self.nodes[link.to].needed_by.push(from);
        }
    }

    fn weigh(&mut self, profile: &Profile<'a>) {
        let steps = &profile.run.steps;
        let mut owners = Vec::<Option<usize>>::with_capacity(steps.len());
        for (step, self_time) in steps.iter().zip(&profile.self_times) {
            let own = (step.kind == StepKind::Bean).then(|| self.find(steps.label(step))).flatten();
            let inside = step.parent().and_then(|parent| owners[parent]);
            owners.push(own.or(inside));
            if let Some(owner) = own.or(inside) {
                self.nodes[owner].weight += *self_time;
                self.is_timed = true;
            }
            if let Some(own) = own {
                let parent = step.parent().map(|parent| &steps[parent]);
                let during = parent.filter(|parent| steps.name(parent) != names::REFRESH);
                self.nodes[own].creation.get_or_insert(Creation {
                    thread: &steps.threads()[step.thread()].name,
                    is_background: steps.is_background(step),
                    inside: inside.filter(|inside| *inside != own),
                    during: during.map(|parent| steps.label(parent)),
                });
            }
        }
    }

    fn condense(&mut self) {
        let mut graph =
            petgraph::Graph::<(), ()>::with_capacity(self.nodes.len(), self.nodes.len());
        let ids: Vec<_> = self.nodes.iter().map(|_| graph.add_node(())).collect();
        for (node, from) in self.nodes.iter().zip(&ids) {
            graph.extend_with_edges(node.eager_needs().map(|link| (*from, ids[link.to])));
        }
        // Unlike petgraph's Tarjan, this does not recurse, so a chain may have any length.
        for members in petgraph::algo::kosaraju_scc(&graph) {
            let mut members = Vec::from_iter(members.into_iter().map(|id| id.index()));
            members.sort_by_key(|at| self.nodes[*at].name());
            members.iter().for_each(|at| self.nodes[*at].component = self.components.len());
            self.components.push(members);
        }
    }
}

/// None for a recording whose source had no graph.
pub fn graph_of<'a>(recording: &'a Recording, profile: Option<&Profile<'a>>) -> Option<Graph<'a>> {
    let run = recording.reported();
    let main_class = recording.head.environment.main_class.as_deref();
    Some(Graph::new(&run.beans, run.edges.as_ref()?, profile, main_class))
}
