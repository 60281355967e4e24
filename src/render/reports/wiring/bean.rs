//! `wiring --bean`: why one bean exists, what it needs, and what it costs.

use super::cells::{exclusion, how, some_beans, weight_cell};
use crate::analysis::wiring::Analysis;
use crate::analysis::wiring::focus::Focus;
use crate::analysis::wiring::graph::{Creation, Link, Node};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::render::reports::wording::{self, label, label_cell};
use crate::runtime::jvm::classes::short_name;
use crate::text::phrases::optional;

pub fn document(analysis: &Analysis, bean: usize, focus: Focus) -> Document {
    let (graph, node) = (&analysis.graph, &analysis.graph.nodes[bean]);
    let headline = match graph.is_timed && node.is_created() {
        true => format!("{} costs {}", node.name(), node.weight),
        false => node.name().to_owned(),
    };
    let sentences = sentences(analysis, bean).into_iter().map(|line| (line, Tone::Plain));
    let head = [(headline, Tone::Strong), (definition(node), Tone::Faint)];
    let mut document = Document::of(head.into_iter().chain(sentences));

    let conditions = analysis.conditions_of(node).into_iter().map(|(name, condition)| {
        let reason = condition.reason.clone().unwrap_or(condition.outcome.to_string());
        vec![Cell::name(short_name(name)), Cell::plain(reason)]
    });
    document.table(&[Left("Let in by"), Left("")], conditions);

    let row = |(other, link): (usize, &Link)| {
        let other = &graph.nodes[other];
        vec![label_cell(other.name()), weight_cell(graph, other.weight), Cell::faint(how(link))]
    };
    let most = focus.top.unwrap_or(usize::MAX);
    let users = node.needed_by.iter().filter_map(|user| {
        Some((*user, graph.nodes[*user].needs.iter().find(|link| link.to == bean)?))
    });
    document.table(&[Left("Needed by"), Right("self"), Left("")], users.take(most).map(row));
    let needs = node.needs.iter().map(|link| (link.to, link));
    document.table(&[Left("It needs"), Right("self"), Left("")], needs.take(most).map(row));
    document
}

fn definition(node: &Node) -> String {
    let bean = node.bean;
    wording::join([
        bean.own_class().map(str::to_owned),
        bean.scope.clone(),
        bean.role.clone().filter(|role| role != "application"),
        bean.lazy.filter(|lazy| *lazy).map(|_| "lazy".to_owned()),
        bean.proxy.as_ref().map(|kind| format!("{kind} proxy")),
        (!bean.aliases.is_empty()).then(|| format!("also called {}", bean.aliases.join(", "))),
    ])
}

fn sentences(analysis: &Analysis, bean: usize) -> Vec<String> {
    let (graph, node) = (&analysis.graph, &analysis.graph.nodes[bean]);
    let creation = node.creation.map(|Creation { during, thread, .. }| match during {
        Some(step) => format!("It was first asked for by {}, on the thread {thread}.", label(step)),
        None => format!("It was created on the thread {thread}, before any bean asked for it."),
    });
    let creation = creation.or((!node.is_created()).then(|| "It was not created.".to_owned()));
    let alone = node.needed_by.is_empty().then(|| match &node.bean.entry_point {
        Some(kind) => format!("No bean needs it. It is an entry point: {kind}."),
        None => "No bean needs it.".to_owned(),
    });
    let lazy = analysis.lazy.iter().find(|lazy| lazy.bean == bean).map(|lazy| {
        let with = (!lazy.with.is_empty()).then(|| some_beans(graph, &lazy.with));
        let with = optional(with.map(|beans| format!(", with {beans} lazy too,")));
        format!("Making it lazy{with} would save an estimated {}.", lazy.saves)
    });
    let cycle = analysis.cycles.iter().find(|cycle| cycle.members.contains(&bean));
    let part = analysis.auto_configurations.iter().find(|part| part.beans.contains(&bean));
    let part = part.map(|part| match part.needed_by {
        Some(own) => format!("{} brings it, which {} needs.", part.name, graph.nodes[own].name()),
        None => {
            let line = exclusion(part.name);
            format!("An auto-configuration brings it. `{line}` would leave it out, but has not been tried.")
        }
    });
    let declared = node.bean.declared_in.as_ref().map(|it| format!("It is declared in {it}."));
    let cycle = cycle.map(|it| format!("It is in a cycle of {}.", some_beans(graph, &it.members)));
    let is_critical = analysis.critical_path.contains(&node.component);
    let critical = is_critical.then(|| "It is on the critical path.".to_owned());
    [declared, part, creation, alone, lazy, cycle, critical].into_iter().flatten().collect()
}
