//! Cycles, and the injection points that break them.

use foldhash::{HashMap, HashSet};
use petgraph::algo::has_path_connecting;
use petgraph::graph::DiGraph;

use super::graph::{Graph, Link};
use crate::analysis::profile::{Profile, failure};
use crate::model::{EdgeKind, StepKind};

/// A search from each of this many members finds a short list, though not always the shortest.
const STARTS: usize = 8;

/// A strongly connected set of beans, or a bean that needs itself.
pub struct Cycle<'a> {
    /// By name.
    pub members: Vec<usize>,
    pub edges: Vec<(usize, Link<'a>)>,
    /// Indexes into `edges`. With these lazy no cycle is left, and none of them is spare. Empty where no
    /// injection points can do that.
    pub make_lazy: Vec<usize>,
    pub is_own: bool,
}

impl<'a> Cycle<'a> {
    /// Each edge, and whether it is one to make lazy.
    pub fn marked_edges(&self) -> impl Iterator<Item = (usize, Link<'a>, bool)> {
        let cut: HashSet<usize> = self.make_lazy.iter().copied().collect();
        self.edges.iter().zip(0..).map(move |((from, link), at)| (*from, *link, cut.contains(&at)))
    }
}

/// The application's own first.
pub fn find<'a>(graph: &Graph<'a>) -> Vec<Cycle<'a>> {
    let mut cycles = Vec::new();
    for (component, members) in graph.components.iter().enumerate() {
        let links = |&from: &usize| graph.nodes[from].eager_needs().map(move |link| (from, *link));
        let mut edges = Vec::from_iter(members.iter().flat_map(links));
        edges.retain(|(_, link)| graph.nodes[link.to].component == component);
        if !edges.is_empty() {
            let is_own = members.iter().any(|at| graph.nodes[*at].is_own);
            let make_lazy = breakers(graph, members, &edges);
            cycles.push(Cycle { make_lazy, members: members.clone(), edges, is_own });
        }
    }
    cycles.sort_by_key(|cycle| (!cycle.is_own, graph.nodes[cycle.members[0]].name()));
    cycles
}

/// The beans of a cycle that ended the start, with the first again at the end. Spring begins a step for
/// a bean before it finds that the bean is already being created.
pub fn fatal<'a>(profile: &Profile<'a>) -> Vec<&'a str> {
    let (run, steps) = (profile.run, &profile.run.steps);
    let chain = failure::chain(profile).into_iter().map(|step| &steps[step]);
    let beans = chain.filter(|step| step.kind == StepKind::Bean).map(|step| steps.label(step));
    let mut beans: Vec<_> = beans.map(|name| name.trim_start_matches('&')).collect();
    let mut causes = run.failure.iter().flat_map(|it| &it.exception);
    let is_circular = causes.any(|it| it.contains("currently in creation"));
    let first =
        beans.split_last().and_then(|(last, earlier)| earlier.iter().position(|bean| bean == last));
    first.filter(|_| is_circular).map_or(Vec::new(), |first| beans.split_off(first))
}

/// One cycle, with its members numbered from 0.
struct Subgraph {
    ends: Vec<(usize, usize)>,
    /// By member: its edges.
    out: Vec<Vec<usize>>,
}

/// In the application's own code if that will do, since a library's cannot be changed.
fn breakers(graph: &Graph, members: &[usize], edges: &[(usize, Link)]) -> Vec<usize> {
    let places: HashMap<usize, usize> = members.iter().copied().zip(0..).collect();
    let ends: Vec<_> = edges.iter().map(|(from, link)| (places[from], places[&link.to])).collect();
    let mut subgraph = Subgraph { out: vec![Vec::new(); members.len()], ends };
    for (edge, (from, _)) in subgraph.ends.iter().enumerate() {
        subgraph.out[*from].push(edge);
    }
    let cut = |only_own: bool| {
        let may_change = |bean: usize| !only_own || graph.nodes[bean].is_own;
        let may_cut =
            |at: usize| edges[at].1.kind == EdgeKind::Injection && may_change(edges[at].0);
        if !subgraph.back_edges(0, |edge| !may_cut(edge)).is_empty() {
            return None;
        }
        let searches =
            (0..members.len().min(STARTS)).map(|start| subgraph.back_edges(start, |_| true));
        let allowed = searches.filter(|cut| cut.iter().all(|edge| may_cut(*edge)));
        Some(allowed.min_by_key(Vec::len).unwrap_or_else(|| subgraph.by_putting_back(may_cut)))
    };
    cut(true).or_else(|| cut(false)).unwrap_or_default()
}

impl Subgraph {
    /// Of a depth-first search. Without them no cycle is left, and each closes one of its own with the
    /// search's path, so none is spare.
    fn back_edges(&self, start: usize, is_there: impl Fn(usize) -> bool) -> Vec<usize> {
        let count = self.out.len();
        let (mut is_seen, mut is_on_path, mut back) =
            (vec![false; count], vec![false; count], Vec::new());
        for root in (start..count).chain(0..start) {
            let mut path = Vec::new();
            let mut next = Some(root).filter(|root| !is_seen[*root]);
            loop {
                if let Some(member) = next.take() {
                    (is_seen[member], is_on_path[member]) = (true, true);
                    path.push((member, self.out[member].iter()));
                }
                let Some((member, edges)) = path.last_mut() else { break };
                match edges.find(|edge| is_there(**edge)).map(|edge| (*edge, self.ends[*edge].1)) {
                    Some((edge, to)) if is_on_path[to] => back.push(edge),
                    Some((_, to)) => next = Some(to).filter(|to| !is_seen[*to]),
                    None => {
                        is_on_path[*member] = false;
                        path.pop();
                    }
                }
            }
        }
        back
    }

    /// Cuts all that may be cut, and puts back each edge that closes no cycle.
    fn by_putting_back(&self, may_cut: impl Fn(usize) -> bool) -> Vec<usize> {
        let mut kept = DiGraph::<(), ()>::new();
        let ids = Vec::from_iter(self.out.iter().map(|_| kept.add_node(())));
        let ends = |edge: usize| (ids[self.ends[edge].0], ids[self.ends[edge].1]);
        let (mut cut, fixed): (Vec<_>, Vec<_>) =
            (0..self.ends.len()).partition(|edge| may_cut(*edge));
        kept.extend_with_edges(fixed.into_iter().map(ends));
        cut.retain(|edge| {
            let (from, to) = ends(*edge);
            let closes_one = has_path_connecting(&kept, to, from, None);
            kept.extend_with_edges((!closes_one).then_some((from, to)));
            closes_one
        });
        cut
    }
}
