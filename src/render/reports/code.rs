//! The part of a report that names methods, and the paths to them.

use std::iter::once;

use super::path;
use super::wording::{self, time_cell};
use crate::analysis::profile::awaited::Awaited;
use crate::analysis::report::Report;
use crate::analysis::report::reasons::Ranked;
use crate::analysis::why::code::Method;
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::runtime::catalog::OWN;
use crate::text::phrases::count;

const METHODS: usize = 6;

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
pub fn note(method: &Method) -> String {
    wording::join([path::deep(&method.path), Some(about(method, method.is_own()))])
}

/// For the note of a culprit whose time is in the code that its label names.
pub fn own_line(culprit: &Ranked) -> Option<String> {
    let main = culprit.main.as_ref().filter(|_| culprit.is_main_named)?;
    let text = main.is_own().then(|| path::text(&main.path));
    Some(wording::join([text, path::deep(&main.path), Some(main.cause.to_string())]))
}

/// The row of a method that is a culprit by the sum of many steps.
pub fn thin_culprit(method: &Method) -> Vec<Cell> {
    let name = short(method.path.first().map_or(method.name, |it| it.name));
    let path = method.is_own().then(|| path::text(&method.path));
    let note = wording::join([path, Some(note(method)), spread(method)]);
    vec![Cell::name(name), Cell::time(method.self_time), Cell::faint(""), Cell::faint(note)]
}

/// The row of what another thread did while the one above waited.
pub fn awaited(Awaited { task, path, time }: &Awaited, depth: usize) -> Vec<Cell> {
    let what = if path.is_empty() { short(task.method) } else { path::text(path) };
    let on = format!("on {} · {}", task.thread, task.cause);
    let note = Cell::name(wording::join([path::deep(path), Some(on)]));
    let name = Cell::Path(format!("waits for {what}"), depth);
    vec![name, time_cell(*time, Tone::Faint), Cell::faint(""), note]
}

pub fn add(document: &mut Document, report: &Report, top: Option<usize>) {
    let rows = report.named_methods().take(top.unwrap_or(METHODS)).flat_map(|method| {
        let (name, time) = (Cell::name(short(method.name)), Cell::time(method.self_time));
        let note = Cell::faint(wording::join([
            Some(about(method, method.library == OWN)),
            spread(method),
        ]));
        let row = vec![name, time, Cell::faint(method.samples), note];
        once(row).chain(method.awaited.as_ref().map(|it| awaited(it, 1)))
    });
    let columns = [Left("Code, by self time"), Right("self"), Right("samples"), Left("")];
    document.table(&columns, rows);
}
