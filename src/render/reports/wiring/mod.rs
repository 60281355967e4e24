//! The report of `wiring`.

mod bean;
pub mod cells;
pub mod changes;
pub mod drawing;
pub mod json;

use std::cmp::Reverse;
use std::io::{self, Write};

use itertools::Itertools;

use super::wording::{self, label, label_cell, percent, time_cell};
use crate::analysis::wiring::Analysis;
use crate::analysis::wiring::cycles::Cycle;
use crate::analysis::wiring::focus::Focus;
use crate::analysis::wiring::graph::{Graph, Node};
use crate::model::{Condition, Nanos, Warning};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::render::reportable::{Contents, Reportable};
use crate::runtime::jvm::classes::short_name;
use crate::runtime::tuner::WITHOUT;
use crate::text::phrases::count;
use cells::{exclusion, how, some_beans, weight_cell};

const MOST_IN_A_CYCLE: usize = 24;

pub struct WiringReport<'a> {
    pub analysis: Analysis<'a>,
    pub focus: Focus<'a>,
    pub warnings: Vec<Warning>,
}

impl Reportable for WiringReport<'_> {
    fn document(&self) -> Document {
        document(&self.analysis, self.focus)
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        crate::text::json::write(&json::of(&self.analysis, self.focus, &self.warnings), 2, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents { wiring: Some((&self.analysis, self.focus)), ..Contents::default() }
    }
}

pub fn document(analysis: &Analysis, focus: Focus) -> Document {
    if let Some(bean) = focus.bean {
        return bean::document(analysis, bean, focus);
    }
    let mut document = Document::default();
    add_summary(&mut document, analysis, focus);
    if let Some(text) = focus.filter {
        add_conditions(&mut document, analysis, text);
        return document;
    }
    let cycles = analysis.cycles.iter().filter(|cycle| cycle.is_own || focus.has_framework);
    cycles.take(focus.rows()).for_each(|cycle| add_cycle(&mut document, &analysis.graph, cycle));
    let violations = analysis.violations.iter().map(|violation| vec![Cell::plain(violation)]);
    document.table(&[Left("Past a module's API")], violations);
    add_critical_path(&mut document, analysis, focus);
    add_lazy(&mut document, analysis, focus);
    add_auto_configurations(&mut document, analysis, focus);
    add_shape(&mut document, analysis, focus);
    document
}

fn add_summary(document: &mut Document, analysis: &Analysis, focus: Focus) {
    let graph = &analysis.graph;
    let edges: usize = graph.nodes.iter().map(|node| node.needs.len()).sum();
    let sizes = [(graph.nodes.len(), "bean"), (edges, "edge"), (analysis.cycles.len(), "cycle")];
    let headline = sizes.map(|(number, noun)| count(number, noun)).join(", ");
    let fatal =
        (!analysis.fatal_cycle.is_empty()).then(|| wording::fatal_cycle(&analysis.fatal_cycle));
    let more = match analysis.cycles.iter().filter(|cycle| !cycle.is_own).count() {
        _ if focus.has_framework => String::new(),
        0 => " --all shows the framework's too.".to_owned(),
        hidden => format!(" --all shows the framework's too, which have {hidden} of the cycles."),
    };
    let own = graph.nodes.iter().filter(|node| node.is_own).count();
    let own = graph.application_package.map(|package| match own {
        // The main class is a bean too.
        0 | 1 => format!(
            "No bean but the main class was found in {package}, so the rest count as the framework's.{more}"
        ),
        _ => format!("{own} of the beans are the application's own ({package}).{more}"),
    });
    let untimed =
        "There are no self times, so no critical path: --timings takes /actuator/startup.";
    let counts = |title: &str, counts: &[(&str, usize)]| {
        let counts = counts.iter().map(|(name, count)| format!("{name} {count}")).join(" · ");
        ((!counts.is_empty()).then(|| format!("{title}: {counts}")), Tone::Faint)
    };
    let [roles, threads, proxies] = analysis.tallies();
    document.paragraph([
        (Some(headline), Tone::Strong),
        (fatal, Tone::Bad),
        (own, Tone::Plain),
        ((!graph.is_timed).then(|| untimed.to_owned()), Tone::Plain),
        counts("By role", &roles),
        counts("Created, by thread", &threads),
        counts("Proxies", &proxies),
    ]);
}

fn add_conditions(document: &mut Document, analysis: &Analysis, text: &str) {
    let all = analysis.conditions.into_iter().flatten();
    let all = all.filter(|(name, _)| name.to_lowercase().contains(&text.to_lowercase()));
    let rows = Vec::from_iter(all.map(|(name, Condition { outcome, reason })| {
        vec![Cell::name(short_name(name)), Cell::plain(outcome), Cell::optional(reason.as_ref())]
    }));
    let none = match analysis.conditions {
        Some(_) => &format!("No condition has \"{text}\" in its name."),
        None => "There is no report of conditions: --conditions takes /actuator/conditions.",
    };
    document.line(rows.is_empty().then(|| none.to_owned()), Tone::Plain);
    document.table(&[Left("Conditions"), Left(""), Left("")], rows);
}

fn add_cycle(document: &mut Document, graph: &Graph, cycle: &Cycle) {
    let mut edges: Vec<_> = cycle.marked_edges().collect();
    if edges.len() > MOST_IN_A_CYCLE {
        edges.sort_by_key(|(.., is_cut)| !is_cut);
    }
    let rows = edges.iter().take(MOST_IN_A_CYCLE).map(|(from, link, is_cut)| {
        let [from, to] = [*from, link.to].map(|at| label_cell(graph.nodes[at].name()));
        let advice = if *is_cut { "make this @Lazy" } else { "" };
        vec![from, to, Cell::Text(advice.to_owned(), Tone::Doubtful), Cell::faint(how(link))]
    });
    document.table(&[Left("A cycle"), Left("needs"), Left(""), Left("")], rows);
    let more = edges.len().saturating_sub(MOST_IN_A_CYCLE);
    let more = (more > 0).then(|| format!("It has {more} more edges, which the JSON lists."));
    let advice = "No injection point breaks it: move a @Bean method, or drop a @DependsOn.";
    let advice = cycle.make_lazy.is_empty().then(|| advice.to_owned());
    document.paragraph([(more, Tone::Plain), (advice, Tone::Plain)]);
}

fn add_critical_path(document: &mut Document, analysis: &Analysis, focus: Focus) {
    let graph = &analysis.graph;
    let path = Vec::from_iter(analysis.path());
    let mut by_weight: Vec<usize> = (0..path.len()).collect();
    by_weight.sort_by_cached_key(|at| Reverse(graph.weight_of(path[*at])));
    let lighter = by_weight.split_off((2 * focus.rows()).min(path.len()));
    by_weight.sort_unstable();
    let rows = by_weight.iter().map(|at| {
        let note = if path[*at].len() > 1 { "a cycle" } else { "" };
        let weight = weight_cell(graph, graph.weight_of(path[*at]));
        vec![Cell::name(some_beans(graph, path[*at])), weight, Cell::faint(note)]
    });
    let rest = (!lighter.is_empty()).then(|| {
        let weight = lighter.iter().map(|at| graph.weight_of(path[*at])).sum();
        let name = format!("{} lighter ones among them", lighter.len());
        vec![Cell::faint(name), time_cell(weight, Tone::Plain)]
    });
    let columns = [Left("Critical path: each needs the next"), Right("self"), Left("")];
    document.table(&columns, rows.chain(rest));
    let (creation, least) = analysis.creation_and_path();
    document.lines(analysis.total.filter(|_| !path.is_empty()).map(|total| {
        let spare = creation - least;
        let line = format!(
            "Creating the beans takes {creation}. With any number of threads it would take at least {least}, \
             which is {spare} less ({} of the start).",
            percent(spare.share_of(total))
        );
        (line, Tone::Plain)
    }));
}

fn add_lazy(document: &mut Document, analysis: &Analysis, focus: Focus) {
    let graph = &analysis.graph;
    let shown = analysis.lazy.iter().filter(|lazy| focus.shows(&graph.nodes[lazy.bean]));
    let is_worth_a_row = |saves: Nanos| focus.top.is_some() || saves >= Nanos::from_millis(5);
    let rows = shown.filter(|lazy| is_worth_a_row(lazy.saves)).take(focus.rows()).map(|lazy| {
        let with = Cell::name(some_beans(graph, &lazy.with));
        vec![label_cell(graph.nodes[lazy.bean].name()), weight_cell(graph, lazy.saves), with]
    });
    let title = Left("What lazy would save (an estimate)");
    document.table(&[title, Right("time"), Left("if these are lazy too")], rows);
}

fn add_auto_configurations(document: &mut Document, analysis: &Analysis, focus: Focus) {
    let graph = &analysis.graph;
    let shown = analysis.auto_configurations.iter().take(focus.top.unwrap_or(5));
    let rows = shown.clone().map(|part| {
        let weight = weight_cell(graph, graph.weight_of(&part.beans));
        let how = Cell::name(match part.needed_by {
            Some(bean) => format!("needed by {}", label(graph.nodes[bean].name())),
            None => format!("untried: {}", exclusion(part.name)),
        });
        vec![Cell::name(short_name(part.name)), weight, Cell::faint(part.beans.len()), how]
    });
    let title = Left("By auto-configuration");
    document.table(&[title, Right("self"), Right("beans"), Left("to exclude it")], rows);
    let untried = shown.clone().find(|it| it.needed_by.is_none()).map(|it| short_name(it.name));
    let untried = untried.map(|name| format!("An exclusion that has not been tried may break the start. `coldstart tune --only {WITHOUT}{name}` tries it, and says what is lost."));
    document.line(untried, Tone::Faint);
}

fn add_shape(document: &mut Document, analysis: &Analysis, focus: Focus) {
    let graph = &analysis.graph;
    let is_linked = |node: &&Node| focus.shows(node) && node.instability().is_some();
    let mut linked = Vec::from_iter(graph.nodes.iter().filter(is_linked));
    linked.sort_by_key(|node| (!node.is_own, Reverse(node.needed_by.len() + node.needs.len())));
    let (own, others) = linked.split_at(linked.partition_point(|node| node.is_own));
    let rows = own.iter().take(focus.rows()).chain(others.iter().take(focus.rows())).map(|node| {
        let counts = [node.needed_by.len(), node.needs.len()].map(Cell::plain);
        let instability = Cell::faint(format!("{:.2}", node.instability().unwrap_or_default()));
        [label_cell(node.name())].into_iter().chain(counts).chain([instability]).collect()
    });
    let columns = [Left("Most connected"), Right("fan-in"), Right("fan-out"), Right("instability")];
    document.table(&columns, rows);

    let unneeded = analysis.unneeded.iter().take(focus.rows()).map(|at| &graph.nodes[*at]);
    let rows = unneeded.map(|node| vec![label_cell(node.name()), weight_cell(graph, node.weight)]);
    document.table(&[Left("Created, and needed by no bean (a hint)"), Right("self")], rows);
}
