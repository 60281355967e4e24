//! The rows of the table of culprits, each with the paths and the waits that it is made of.

use std::iter::once;

use itertools::Itertools;

use super::wording::{self, label_cell, time_cell};
use super::{code, finding, path, processes};
use crate::analysis::processes::PROCESS_STEP;
use crate::analysis::profile::Item;
use crate::analysis::profile::ranking::compiling;
use crate::analysis::report::reasons::Ranked;
use crate::analysis::report::{CULPRITS, Report};
use crate::analysis::why::code::Method;
use crate::model::{Nanos, StepKind};
use crate::render::document::{Cell, Tone};
use crate::runtime::vocabulary::{BUNDLE, FAILED, IMPORTED_BY};
use crate::text::phrases::count;

pub const TITLE: &str = "Culprits, by self time";

pub struct Row {
    /// Its name, its self time, its total time and its note.
    pub cells: Vec<Cell>,
    /// Its time, and whether a reader can change it. None for a detail of the row above.
    pub weight: Option<(Nanos, bool)>,
}

impl Row {
    fn detail(cells: Vec<Cell>) -> Self {
        Self { cells, weight: None }
    }

    fn of_method(cells: Vec<Cell>, method: &Method) -> Self {
        Self { cells, weight: Some((method.self_time, method.is_own())) }
    }
}

/// Of the culprits, and of `more`. None with nothing but a total, which a ranking would only say again.
pub fn rows(report: &Report, more: &[&Ranked]) -> Vec<Row> {
    match report.ranks_methods() {
        true => of_methods(report),
        false if report.profile.run.steps.is_empty() && report.profile.phases.len() < 2 => {
            Vec::new()
        }
        false => of_steps(report, more),
    }
}

fn of_steps(report: &Report, more: &[&Ranked]) -> Vec<Row> {
    let thin_row = |method| Row::of_method(code::thin_culprit(method), method);
    let (mut thin, mut rows) = (report.thin().iter().peekable(), Vec::new());
    let mut has_caller = false;
    for culprit @ Ranked { row, .. } in report.culprits.iter().chain(more.iter().copied()) {
        let larger = std::iter::from_fn(|| thin.next_if(|it| it.self_time > row.self_time));
        rows.extend(larger.map(thin_row));
        let weight = Some((row.self_time, finding::is_own(report, culprit)));
        rows.push(Row { cells: cells(report, culprit, [row.self_time, row.total]), weight });
        rows.extend(processes::parts(report, row).into_iter().map(Row::detail));
        // The commands of one call come in crowds, so only the first says where they were run from.
        let is_command = report.profile.kind(row.item()) == Some(StepKind::Process);
        let parts = parts(culprit, report.view.top);
        let most = if is_command { usize::from(!has_caller) } else { usize::MAX };
        has_caller |= is_command && !parts.is_empty();
        rows.extend(parts.into_iter().take(most));
    }
    rows.extend(thin.map(thin_row));
    rows
}

/// A method's path, and what another thread did while it waited.
fn with_path(method: &Method, depth: usize, time: Cell) -> impl Iterator<Item = Row> {
    let path = Cell::Path(path::of_method(method), depth);
    let cells = vec![path, time, Cell::faint(""), Cell::faint(code::note(method))];
    let awaited = method.awaited.as_ref().map(|it| Row::detail(code::awaited(it, depth + 1)));
    once(Row::of_method(cells, method)).chain(awaited)
}

fn parts(Ranked { why, code, .. }: &Ranked, top: Option<usize>) -> Vec<Row> {
    let (shown, more) = code.split_at(top.unwrap_or(CULPRITS).min(code.len()));
    let shown = shown.iter().flat_map(|it| with_path(it, 1, time_cell(it.self_time, Tone::Plain)));
    let mut rows = Vec::from_iter(shown);
    if !more.is_empty() {
        let time = time_cell(more.iter().map(|it| it.self_time).sum(), Tone::Faint);
        let name = Cell::Path(count(more.len(), "other path"), 1);
        rows.push(Row::detail(vec![name, time, Cell::faint(""), Cell::faint("")]));
    }
    let whole = why.as_ref().filter(|_| code.iter().all(|it| it.awaited.is_none()));
    let awaited = whole.and_then(|why| why.awaited.as_ref());
    rows.extend(awaited.map(|it| Row::detail(code::awaited(it, 1))));
    rows
}

/// Of a run that has no steps but its commands.
fn of_methods(report: &Report) -> Vec<Row> {
    let methods = report.paths().filter(|it| it.is_evident);
    let methods = methods.map(|it| Vec::from_iter(with_path(it, 0, Cell::time(it.self_time))));
    let commands = report.commands().map(|it @ Ranked { row, .. }| {
        let weight = Some((row.self_time, true));
        let own = Row { cells: cells(report, it, [row.self_time, row.total]), weight };
        Vec::from_iter(once(own).chain(processes::parts(report, row).into_iter().map(Row::detail)))
    });
    let shown = methods.merge_by(commands, |one, other| one[0].weight >= other[0].weight);
    shown.take(report.view.top.unwrap_or(CULPRITS)).flatten().collect()
}

/// The row of a culprit, or of an enclosing step, with those two times.
pub fn cells(report: &Report, ranked: &Ranked, [first, second]: [Nanos; 2]) -> Vec<Cell> {
    let (label, note) = (label_cell(ranked.row.label(report.profile)), note(report, ranked));
    vec![label, Cell::time(first), time_cell(second, Tone::Faint), Cell::faint(note)]
}

fn note(report: &Report, ranked @ Ranked { row, carries, .. }: &Ranked) -> String {
    if let Some(note) = processes::note(report, row) {
        return note;
    }
    let of_gap = report.profile.framework.and_then(|it| it.about_gap(row.label(report.profile)));
    let about = match (row.step(), of_gap) {
        (Some(step), _) => step_note(report, step),
        (None, Some(what)) => format!("gap: {what}"),
        (None, None) => "gap".to_owned(),
    };
    wording::join([
        code::own_line(ranked),
        Some(about),
        compiling(report.profile, row).map(|time| format!("{time} of compiling")),
        (row.count > 1 && !row.is_gap).then(|| count(row.count, "step")),
        carries.map(|label| format!("mostly {}", wording::label(label))),
    ])
}

pub fn step_note(report: &Report, step: usize) -> String {
    let is_sampled = !report.profile.samples.of_item(Item::Step(step)).is_empty();
    let bundle = if is_sampled { "bundle" } else { "bundle, which --why takes apart" };
    let steps = &report.profile.run.steps;
    let step = &steps[step];
    let thread = &steps.threads()[step.thread()];
    let has_failed = step.kind == StepKind::Module && steps.tag(step, FAILED).is_some();
    let framework = report.profile.framework.filter(|_| step.kind == StepKind::Framework);
    wording::join([
        framework.and_then(|it| it.about_step(steps.label(step))),
        step.open.then(|| wording::STILL_OPEN.to_owned()),
        has_failed.then(|| "failed".to_owned()),
        steps
            .tag(step, BUNDLE)
            .filter(|_| step.kind == StepKind::Module)
            .map(|_| bundle.to_owned()),
        steps.tag(step, IMPORTED_BY).map(|it| format!("imported by {}", wording::label(it))),
        steps
            .tag(step, PROCESS_STEP)
            .filter(|_| step.kind == StepKind::Process)
            .map(|it| format!("in {it}")),
        thread.background.then(|| format!("background, on {}", thread.name)),
    ])
}
