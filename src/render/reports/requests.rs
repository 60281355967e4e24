//! The parts of a report that tell of the first requests.

use super::path;
use super::wording::{self, Titles, label_cell, time_cell};
use crate::analysis::regression::diff::Diff;
use crate::analysis::report::Report;
use crate::analysis::report::requests::{Part, RequestCost};
use crate::model::Answer;
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::runtime::catalog::OWN;
use crate::text::phrases::optional;

const CULPRITS: usize = 5;

/// Of the request's time.
const WORTH_A_ROW: f64 = 0.02;

pub fn add(document: &mut Document, report: &Report, top: Option<usize>) {
    let is_polled = report.profile.environment.readiness.as_deref() == Some("http");
    let polled = is_polled.then(|| "The requests of --ready-http came before it.".to_owned());
    for RequestCost { answer, loaded, culprits, .. } in &report.requests {
        let Answer { path, first, warm, failure, .. } = answer;
        let Some(first) = *first else {
            let why = failure.as_deref().unwrap_or_default();
            document.line(format!("The first request for {path} failed: {why}"), Tone::Bad);
            continue;
        };
        let warm = warm.map(|warm| {
            let times = first.share_of(warm);
            format!(", {times:.*} times a warm one ({warm})", usize::from(times < 10.0))
        });
        let loaded = loaded.filter(|it| *it > 0);
        let loaded = loaded
            .map(|it| format!(", and loads {it} {}", report.profile.runtime.words().noun(it)));
        let (warm, loaded) = (optional(warm), optional(loaded));
        let line = format!("The first request for {path} takes {first}{warm}{loaded}");
        document.paragraph([(Some(line), Tone::Strong), (polled.clone(), Tone::Faint)]);
        let shown = culprits
            .iter()
            .filter(|it| top.is_some() || it.self_time.share_of(first) >= WORTH_A_ROW);
        let rows = shown.take(top.unwrap_or(CULPRITS)).map(row);
        document.table(&[Left("What it set off"), Right("self"), Left("")], rows);
    }
}

fn row(Part { label, kind, self_time, library, path }: &Part) -> Vec<Cell> {
    let about = match library.filter(|it| *it != OWN) {
        None if !path.is_empty() => path::text(path),
        whose => whose.unwrap_or(kind).to_owned(),
    };
    let note = wording::join([Some(about), path::deep(path)]);
    vec![label_cell(label), Cell::time(*self_time), Cell::faint(note)]
}

pub fn add_changes(document: &mut Document, diff: &Diff, [one, other]: Titles) {
    let rows = diff.after.first_requests.iter().map(|(path, after)| {
        let before = diff.before.first_requests.get(path).map(|it| it.first);
        let change = before.map(|before| after.first - before);
        vec![
            Cell::name(path),
            change
                .map_or(Cell::faint("-"), |it| Cell::Change(format!("{it:+}"), it.as_millis_f64())),
            before.map_or(Cell::faint("-"), |it| time_cell(it, Tone::Faint)),
            time_cell(after.first, Tone::Faint),
        ]
    });
    document.table(&[Left("First requests"), Right("change"), Right(one), Right(other)], rows);
}
