//! A part of the graph for Graphviz (<https://graphviz.org/doc/info/lang.html>) or Mermaid.

use std::io::{self, Write};

use itertools::Itertools;

use crate::analysis::wiring::Analysis;
use crate::analysis::wiring::focus::Focus;
use crate::render::reports::wording::label;
use crate::text::printable::printable;

pub struct Drawing {
    /// Each with its number in the graph, its lines of text, and whether it is the application's own.
    nodes: Vec<(usize, Vec<String>, bool)>,
    /// With whether it is part of a cycle.
    edges: Vec<(usize, usize, bool)>,
}

impl Drawing {
    /// One bean and its neighbours; or the application's beans with what they need, their cycles and
    /// the critical path; or, on request, all.
    pub fn of(analysis: &Analysis, focus: Focus) -> Self {
        let graph = &analysis.graph;
        let mut is_on_path = vec![false; graph.components.len()];
        analysis.critical_path.iter().for_each(|component| is_on_path[*component] = true);
        let mut is_in_own_cycle = vec![false; graph.nodes.len()];
        let own_cycles = analysis.cycles.iter().filter(|cycle| cycle.is_own);
        own_cycles.flat_map(|cycle| &cycle.members).for_each(|at| is_in_own_cycle[*at] = true);

        let is_central = |at: usize| match focus.bean {
            Some(bean) => bean == at,
            None => focus.shows(&graph.nodes[at]) || is_in_own_cycle[at],
        };
        let mut is_shown: Vec<bool> = (0..graph.nodes.len()).map(is_central).collect();
        let mut edges = Vec::new();
        for (from, node) in graph.nodes.iter().enumerate() {
            for link in &node.needs {
                let target = graph.nodes[link.to].component;
                let is_wanted = match focus.bean {
                    Some(bean) => from == bean || link.to == bean,
                    None => is_central(from) || (is_on_path[node.component] && is_on_path[target]),
                };
                if is_wanted {
                    (is_shown[from], is_shown[link.to]) = (true, true);
                    edges.push((from, link.to, node.component == target));
                }
            }
        }
        let shown = graph.nodes.iter().enumerate().filter(|(at, _)| is_shown[*at]);
        let shown = shown.map(|(at, node)| {
            let mut lines = vec![printable(&label(node.name())).into_owned()];
            lines.extend(graph.is_timed.then(|| node.weight.to_string()));
            (at, lines, node.is_own)
        });
        Self { nodes: shown.collect(), edges }
    }

    pub fn write_dot(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(
            out,
            "digraph wiring {{\n  rankdir=LR;\n  node [shape=box, style=\"rounded,filled\", fillcolor=\"#dbe7f8\"];"
        )?;
        for (id, lines, is_own) in &self.nodes {
            let escape = |line: &String| {
                line.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
            };
            let text = lines.iter().map(escape).join("\\n");
            let fill = if *is_own { ", fillcolor=\"#f7b267\"" } else { "" };
            writeln!(out, "  n{id} [label=\"{text}\"{fill}];")?;
        }
        for (from, to, is_cyclic) in &self.edges {
            writeln!(out, "  n{from} -> n{to}{};", if *is_cyclic { " [color=red]" } else { "" })?;
        }
        writeln!(out, "}}")
    }

    pub fn write_mermaid(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "flowchart LR\n  classDef own fill:#f7b267,color:#000")?;
        // A label can hold HTML and Markdown, so every sign is written by its number.
        let escape = |letter: char| match letter.is_alphanumeric() || " .-".contains(letter) {
            true => letter.to_string(),
            false => format!("#{};", u32::from(letter)),
        };
        for (id, lines, is_own) in &self.nodes {
            let text = lines.iter().map(|line| line.chars().map(escape).join("")).join("<br>");
            writeln!(out, "  n{id}[\"{text}\"]{}", if *is_own { ":::own" } else { "" })?;
        }
        self.edges.iter().try_for_each(|(from, to, is_cyclic)| {
            writeln!(out, "  n{from} {} n{to}", if *is_cyclic { "==>" } else { "-->" })
        })
    }
}
