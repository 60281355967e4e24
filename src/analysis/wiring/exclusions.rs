//! Which beans the application needs, so that their auto-configurations and libraries cannot go.

use std::cmp::Reverse;
use std::collections::VecDeque;

use itertools::Itertools;

use super::graph::{Graph, Node};

/// What a request passes on its way to a controller and back. No edge leads to these.
const WEB_BEANS: [&str; 6] = [
    "requestMappingHandlerMapping",
    "requestMappingHandlerAdapter",
    "dispatcherServlet",
    "dispatcherServletRegistration",
    "webHandler",
    "httpHandler",
];
const WEB_TYPES: [&str; 4] =
    ["WebServerFactory", "HttpMessageConverter", "HttpMessageConverters", "CodecCustomizer"];

fn is_a(node: &Node, entry_point: &str) -> bool {
    node.bean.entry_point.as_deref() == Some(entry_point)
}

fn serves_requests(node: &Node) -> bool {
    let class = node.bean.class.as_deref().unwrap_or_default();
    WEB_BEANS.contains(&node.name()) || WEB_TYPES.iter().any(|end| class.ends_with(end))
}

/// For each bean, the nearest of the application's own that needs it, also through others.
fn needers(graph: &Graph) -> Vec<Option<usize>> {
    let (nodes, all) = (&graph.nodes, 0..graph.nodes.len());
    // A dump does not say whose a bean is.
    let is_own = |at: &usize| nodes[*at].is_own && nodes[*at].auto_configuration().is_none();
    let controller = (all.clone().filter(is_own)).find(|at| is_a(&nodes[*at], "controller"));
    let web = all.clone().filter(|at| serves_requests(&nodes[*at]));
    let web = web.filter_map(|at| Some((at, controller?)));

    let mut needers = vec![None; nodes.len()];
    let mut next = VecDeque::from_iter(all.filter(is_own).map(|at| (at, at)).chain(web));
    while let Some((at, needer)) = next.pop_front() {
        if needers[at].is_none() {
            needers[at] = Some(needer);
            // A framework's configuration collects whatever configurers there are.
            let collects = is_a(&nodes[at], "configuration") && !is_own(&at);
            let needs = nodes[at].needs.iter().map(|link| link.to);
            let needs = needs.filter(|to| !(collects && is_a(&nodes[*to], "callback")));
            next.extend(needs.map(|to| (to, needer)));
        }
    }
    needers
}

/// Some beans that come and go together.
pub struct Part<'a> {
    pub name: &'a str,
    pub beans: Vec<usize>,
    /// One of the application's own. Without one, only a start can tell whether the part can go.
    pub needed_by: Option<usize>,
}

/// The heaviest first. `part_of` gives a bean's part.
pub fn parts<'a>(
    graph: &Graph<'a>,
    part_of: impl Fn(&Node<'a>) -> Option<&'a str>,
) -> Vec<Part<'a>> {
    let beans = graph.nodes.iter().zip(0..).filter_map(|(node, at)| Some((part_of(node)?, at)));
    let needers = needers(graph);
    let all = beans.into_group_map().into_iter().map(|(name, beans)| {
        let needed_by = beans.iter().find_map(|at: &usize| needers[*at]);
        Part { name, beans, needed_by }
    });
    let order = |it: &Part<'a>| (Reverse((graph.weight_of(&it.beans), it.beans.len())), it.name);
    all.sorted_by_cached_key(order).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::wiring::graph::graph_of;
    use crate::made_up;

    #[test]
    fn a_part_is_needed_through_other_beans_and_the_web_by_a_controller() {
        let needed = |entry: &str| {
            let lines = [
                "fact jvm.startAt 0",
                "fact mainClass com.shop.Main",
                &format!("bean cart type=com.shop.Cart entry={entry}"),
                "bean jpa type=org.a.Jpa auto=Jpa",
                "bean pool type=org.a.Pool auto=Jdbc",
                "bean metrics type=org.a.Metrics auto=Metrics entry=callback",
                "bean setup type=org.a.Setup auto=Jpa entry=configuration",
                "edge jpa setup kind=factory",
                "edge setup metrics",
                "bean tomcat type=org.a.TomcatWebServerFactory auto=Web",
                "edge cart jpa",
                "edge jpa pool",
                "edge metrics pool",
                "fact wiring written",
                "ready",
            ];
            let recording = made_up::events(&lines.map(|line| format!("1 1 {line}")));
            let graph = graph_of(&recording, None).unwrap();
            let mut all = parts(&graph, Node::auto_configuration);
            all.retain(|it| it.needed_by == graph.find("cart"));
            Vec::from_iter(all.iter().map(|it| it.name.to_owned()))
        };
        assert_eq!(needed("runner"), ["Jpa", "Jdbc"]);
        assert_eq!(needed("controller"), ["Jpa", "Jdbc", "Web"]);
    }
}
