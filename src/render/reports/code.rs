//! The part of a report that names methods, and the paths to them.

use std::iter::once;

use itertools::Itertools;

use super::wording::{self, millis_cell};
use super::{path, processes};
use crate::analysis::profile::awaited::Awaited;
use crate::analysis::report::reasons::Ranked;
use crate::analysis::report::{CULPRITS, Report};
use crate::analysis::why::code::Method;
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::runtime::catalog::OWN;
use crate::text::phrases::{count, optional};

const METHODS: usize = 6;

/// So many culprits are sure to be on the first screen, with their paths.
const IN_SIGHT: usize = 2;

/// Of the start. Less is not worth a sentence.
const WORTH_SAYING: f64 = 0.02;

/// A longer name would push its table past the edge of a screen.
const LONGEST_NAME: usize = 54;

/// Of a very long name only the class stays, if that is long itself.
fn short(method: &str) -> String {
    let label = wording::label(method);
    let class = method.rsplit('.').nth(1).filter(|class| class.len() > LONGEST_NAME / 2);
    class.filter(|_| label.len() > LONGEST_NAME).map_or(label, str::to_owned)
}

fn about(method: &Method, is_own: bool) -> String {
    wording::join([
        method.first_use.or((!is_own).then_some(method.library)).map(str::to_owned),
        Some(method.cause.to_string()),
    ])
}

fn spread(method: &Method) -> Option<String> {
    (method.steps > 1).then(|| format!("in {}", count(method.steps, "step")))
}

/// What follows a method's path.
fn note(method: &Method) -> String {
    wording::join([path::deep(&method.path), Some(about(method, method.is_own()))])
}

/// For the head of a report, where a framework's steps come before the program's own code.
pub fn slowest_own(report: &Report) -> Option<String> {
    let reasons = report.reasons.as_ref().filter(|_| report.view.filter.is_none())?;
    let first = &report.culprits[..report.culprits.len().min(IN_SIGHT)];
    let own = reasons.overshadowed(first).filter(|_| !report.ranks_methods())?;
    let awaited = own.awaited.as_ref().filter(|it| !it.path.is_empty());
    let awaited =
        optional(awaited.map(|it| format!(", which waits for `{}`", path::text(&it.path))));
    let (time, path) = (own.self_time, path::text(&own.path));
    (time.share_of(report.profile.run.total) >= WORTH_SAYING)
        .then(|| format!("Slowest in your own code, with {time}: `{path}`{awaited}."))
}

/// For the note of a culprit whose time is in the code that its label names.
pub fn own_line(culprit: &Ranked) -> Option<String> {
    let main = culprit.main.as_ref().filter(|_| culprit.is_main_named)?;
    let text = main.is_own().then(|| path::text(&main.path));
    Some(wording::join([text, path::deep(&main.path), Some(main.cause.to_string())]))
}

/// For the table of culprits, the rows below one: its parts, and what other threads did while it waited.
pub fn parts(Ranked { why, code, .. }: &Ranked, top: Option<usize>) -> Vec<Vec<Cell>> {
    let (shown, more) = code.split_at(top.unwrap_or(CULPRITS).min(code.len()));
    let mut rows = Vec::new();
    for method in shown {
        let (path, time) = (path::of_method(method), millis_cell(method.self_time, Tone::Plain));
        rows.push(vec![Cell::Path(path, 1), time, Cell::faint(""), Cell::faint(note(method))]);
        rows.extend(method.awaited.as_ref().map(|it| awaited(it, 2, 4)));
    }
    if !more.is_empty() {
        let time = millis_cell(more.iter().map(|it| it.self_time).sum(), Tone::Faint);
        rows.push(vec![Cell::Path(count(more.len(), "other path"), 1), time]);
    }
    let whole = why.as_ref().filter(|_| code.iter().all(|it| it.awaited.is_none()));
    rows.extend(whole.and_then(|why| why.awaited.as_ref()).map(|it| awaited(it, 1, 4)));
    rows
}

/// The same for a method that is a culprit by the sum of many steps.
pub fn thin_culprit(method: &Method) -> Vec<Cell> {
    let name = short(method.path.first().map_or(method.name, |it| it.name));
    let path = method.is_own().then(|| path::text(&method.path));
    let note = wording::join([path, Some(note(method)), spread(method)]);
    vec![Cell::name(name), Cell::time(method.self_time), Cell::faint(""), Cell::faint(note)]
}

/// A row of so many columns.
fn awaited(Awaited { task, path, time }: &Awaited, depth: usize, columns: usize) -> Vec<Cell> {
    let what = if path.is_empty() { short(task.method) } else { path::text(path) };
    let on = format!("on {} · {}", task.thread, task.cause);
    let mut row =
        vec![Cell::Path(format!("waits for {what}"), depth), millis_cell(*time, Tone::Faint)];
    row.resize(columns - 1, Cell::faint(""));
    row.push(Cell::name(wording::join([path::deep(path), Some(on)])));
    row
}

/// The culprits of a run that has no steps.
pub fn add_paths(document: &mut Document, report: &Report) {
    let methods = report.paths().filter(|it| it.is_evident).map(|method| {
        let (path, time) = (Cell::Path(path::of_method(method), 0), Cell::time(method.self_time));
        let row = vec![path, time, Cell::faint(note(method))];
        let rows = once(row).chain(method.awaited.as_ref().map(|it| awaited(it, 1, 3)));
        (method.self_time, Vec::from_iter(rows))
    });
    let commands = report.commands().map(|Ranked { row, .. }| {
        let (label, note) = (row.label(report.profile), processes::note(report, row));
        let cells =
            vec![wording::label_cell(label), Cell::time(row.self_time), Cell::optional(note)];
        let parts = processes::parts(report, row).into_iter().map(|it| it[..3].to_vec());
        (row.self_time, Vec::from_iter(once(cells).chain(parts)))
    });
    let shown = methods.merge_by(commands, |one, other| one.0 >= other.0);
    let rows = shown.take(report.view.top.unwrap_or(CULPRITS)).flat_map(|(_, rows)| rows);
    document.table(&[Left("Culprits, by self time"), Right("self ms"), Left("")], rows);
    let gaps = report.culprits.iter().filter(|it| it.row.is_gap);
    let waits = gaps.flat_map(|it| processes::parts(report, &it.row)).map(|it| it[..2].to_vec());
    document.table(&[Left("In those methods"), Right("ms")], waits);
}

pub fn add(document: &mut Document, report: &Report, top: Option<usize>) {
    let rows = report.named_methods().take(top.unwrap_or(METHODS)).flat_map(|method| {
        let (name, time) = (Cell::name(short(method.name)), Cell::time(method.self_time));
        let note = Cell::faint(wording::join([
            Some(about(method, method.library == OWN)),
            spread(method),
        ]));
        let row = vec![name, time, Cell::faint(method.samples), note];
        once(row).chain(method.awaited.as_ref().map(|it| awaited(it, 1, 4)))
    });
    let columns = [Left("Code, by self time"), Right("self ms"), Right("samples"), Left("")];
    document.table(&columns, rows);
}
