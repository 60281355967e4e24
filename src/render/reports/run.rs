//! The report of `run` and `show`, as a document. It leads with the answer.

use std::io::{self, Write};

use super::summary::{self, headline};
use super::wording::{self, percent, time_cell};
use super::{
    code, contexts, culprits, failure, libraries, overview, processes, requests, run_json,
    syscalls, timeline, why,
};
use crate::analysis::report::Report;
use crate::analysis::report::tree::Branch;
use crate::model::{Nanos, Warning};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::render::formats::junit::{Case, Status, Suite};
use crate::render::reportable::{Contents, Reportable};
use crate::runtime::terms::Owner;
use crate::text::phrases::count;

/// With more marks than this, the timeline and the culprits are the better view of them.
pub const MOST_PHASES: usize = 12;

/// Methods and libraries need room on the same screen.
const CONTAINERS_BESIDE_METHODS: usize = 4;

/// So many have a row of their own, and the application always has.
const OWNERS: usize = 6;

impl Reportable for Report<'_> {
    fn document(&self) -> Document {
        document(self, Phases::First)
    }

    fn screen(&self) -> Option<Document> {
        overview::document(self)
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        run_json::write(self, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents { recording: Some(self.recording), view: self.view.clone(), ..Contents::default() }
    }

    /// In place of the gates, for a program that did not become ready.
    fn suites(&self) -> Vec<Suite> {
        let run = self.recording.reported();
        let status = if run.is_ready() { Status::Passed } else { Status::Error };
        let cases = vec![Case::new("ready", status, &headline(run))];
        vec![Suite::new(cases, run.total, &self.document(), self.warnings())]
    }
}

/// Where the table of phases goes. A page's bar has shown them already.
#[derive(PartialEq)]
pub enum Phases {
    First,
    AfterCulprits,
}

pub fn document(report: &Report, phases: Phases) -> Document {
    let mut document = Document::default();
    let run = report.profile.run;
    summary::add(&mut document, report);
    if let Some(failure) = &run.failure {
        failure::add(&mut document, report, failure);
    }
    run.syscalls.iter().for_each(|it| syscalls::add(&mut document, it, report.view.top));
    requests::add(&mut document, report, report.view.top);
    timeline::add(&mut document, run, report.view.top);
    contexts::add(&mut document, report, report.view.top);
    if phases == Phases::First {
        add_phases(&mut document, report);
    }
    let rows = culprits::rows(report, &[]).into_iter().map(|it| it.cells);
    document.table(&[Left(culprits::TITLE), Right("self"), Right("total"), Left("")], rows);
    let asked_for = report.reasons.as_ref().filter(|it| !it.sampling.is_light);
    if report.ranks_methods() {
        let gaps = report.culprits.iter().filter(|it| it.row.is_gap);
        let waits = gaps.flat_map(|it| processes::parts(report, &it.row));
        document.table(&[Left("In those methods"), Right("time")], waits);
    } else {
        add_containers(&mut document, report);
        asked_for.inspect(|_| code::add(&mut document, report, report.view.top));
    }
    if phases == Phases::AfterCulprits {
        add_phases(&mut document, report);
    }
    if !libraries::add(&mut document, report) {
        add_owners(&mut document, report);
    }
    if let Some(reasons) = asked_for {
        why::add(&mut document, report, reasons);
    }
    if let Some(tree) = &report.tree {
        add_tree(&mut document, report, tree);
    }
    if report.view.modules {
        add_modules(&mut document, &report.recording.head.modules);
    }
    document
}

fn share_row(name: Cell, time: Nanos, whole: Nanos) -> Vec<Cell> {
    let share = time.share_of(whole);
    vec![name, time_cell(time, Tone::Plain), Cell::faint(percent(share)), Cell::Bar(share)]
}

fn add_phases(document: &mut Document, report: &Report) {
    let profile = report.profile;
    if (2..=MOST_PHASES).contains(&profile.phases.len()) && !profile.run.is_suite() {
        let rows = (profile.phases.iter())
            .map(|phase| share_row(Cell::name(&phase.name), phase.total, profile.run.total));
        document.table(&[Left("Phases"), Right("time"), Right(""), Left("")], rows);
    }
}

fn add_containers(document: &mut Document, report: &Report) {
    let profile = report.profile;
    let has_methods = report.reasons.is_some() || profile.runtime.traces_loads();
    let most = report.view.top.or(has_methods.then_some(CONTAINERS_BESIDE_METHODS));
    let containers = report.containers.iter().take(most.unwrap_or(usize::MAX));
    let rows =
        containers.clone().map(|it| culprits::cells(report, it, [it.row.total, it.row.self_time]));
    document.table(
        &[Left("Enclosing steps, by total time"), Right("total"), Right("self"), Left("")],
        rows,
    );

    let mut shown = report.culprits.iter().chain(containers);
    let legend = shown.find_map(|it| profile.framework?.about_label(it.row.label(profile)));
    document.line(legend, Tone::Faint);
    if let Some(filter) = report.view.filter.as_ref().filter(|_| report.culprits.is_empty()) {
        document.line(format!("No step or gap that took time matches \"{filter}\"."), Tone::Plain);
    }
}

fn add_owners(document: &mut Document, report: &Report) {
    let total = report.profile.run.total;
    let package = report.profile.owners.as_ref().and_then(|it| it.application());
    let (mut rows, mut others) = (Vec::new(), Vec::new());
    for (index, (owner, time)) in report.owners.iter().enumerate() {
        let name = match (owner, package.filter(|it| !it.is_empty())) {
            (Owner::Application, Some(package)) => format!("application ({package})"),
            _ => owner.name().to_owned(),
        };
        if index < report.view.top.unwrap_or(OWNERS) || *owner == Owner::Application {
            rows.push(share_row(Cell::name(name), *time, total));
        } else {
            others.push(*time);
        }
    }
    if !others.is_empty() {
        let name = Cell::faint(count(others.len(), "other"));
        rows.push(share_row(name, others.into_iter().sum(), total));
    }
    document.table(&[Left("Self time by owner"), Right("self"), Right(""), Left("")], rows);
}

fn add_tree(document: &mut Document, report: &Report, tree: &[Branch]) {
    let profile = report.profile;
    let steps = &profile.run.steps;
    let rows = tree.iter().map(|branch| {
        let step = &steps[branch.step];
        vec![
            time_cell(step.start, Tone::Faint),
            time_cell(step.total(), Tone::Plain),
            time_cell(profile.self_times[branch.step], Tone::Plain),
            Cell::Name(wording::label(steps.label(step)), branch.depth),
            Cell::faint(culprits::step_note(report, branch.step)),
        ]
    });
    let columns = [Right("Tree: at"), Right("total"), Right("self"), Left(""), Left("")];
    document.table(&columns, rows);
    if tree.is_empty() {
        document.line("No step is long enough for the tree: lower --min.".to_owned(), Tone::Plain);
    }
}

fn add_modules(document: &mut Document, modules: &[String]) {
    document.verbatim(format!("Modules ({})", modules.len()), modules.to_vec());
    let none =
        "No modules were recorded: that takes a marks library, or the probe on JDK 9 or later.";
    document.line(modules.is_empty().then(|| none.to_owned()), Tone::Plain);
}
