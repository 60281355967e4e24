//! The part of a report that names methods.

use super::wording::{self, millis_cell};
use crate::analysis::profile::awaited::Awaited;
use crate::analysis::report::{CULPRITS, Report};
use crate::analysis::why::code::Method;
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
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

fn note(method: &Method) -> Cell {
    Cell::faint(wording::join([
        method.first_use.or((!method.is_own()).then_some(method.library)).map(str::to_owned),
        Some(method.cause.to_string()),
        (method.steps > 1).then(|| format!("in {}", count(method.steps, "step"))),
    ]))
}

/// For the table of culprits, below the one that it is a part of.
pub fn part_of_culprit(method: &Method) -> Vec<Cell> {
    let name = Cell::Name(format!("in {}", short(method.name)), 1);
    vec![name, millis_cell(method.self_time, Tone::Faint), Cell::faint(""), note(method)]
}

/// The same for a method that is a culprit by the sum of many steps.
pub fn thin_culprit(method: &Method) -> Vec<Cell> {
    let name = Cell::name(short(method.name));
    vec![name, Cell::time(method.self_time), Cell::faint(""), note(method)]
}

/// The same for what another thread did while the culprit waited for it.
pub fn awaited(Awaited { task, time }: &Awaited) -> Vec<Cell> {
    let name = Cell::Name(format!("waits for {}", short(task.method)), 1);
    let note = Cell::name(format!("on {} · {}", task.thread, task.cause));
    vec![name, millis_cell(*time, Tone::Faint), Cell::faint(""), note]
}

pub fn add(document: &mut Document, report: &Report, top: Option<usize>) {
    let (title, most) = match report.ranks_methods() {
        true => ("Culprits, by self time", CULPRITS),
        false => ("Code, by self time", METHODS),
    };
    let rows = report.named_methods().take(top.unwrap_or(most)).flat_map(|method| {
        let time = Cell::time(method.self_time);
        let row =
            vec![Cell::name(short(method.name)), time, Cell::faint(method.samples), note(method)];
        std::iter::once(row).chain(method.awaited.as_ref().map(awaited))
    });
    document.table(&[Left(title), Right("self ms"), Right("samples"), Left("")], rows);
}
