//! The table that the marks libraries log, drawn from a recording.

use crate::model::{Nanos, Run, StepKind};
use crate::render::document::Document;

/// Of a longer timeline, its start and its end are shown.
const ROWS: usize = 24;

struct Moment<'a> {
    name: &'a str,
    at: Nanos,
    /// How long a span took. None for a mark.
    total: Option<Nanos>,
}

/// A program's own marks and spans, in the order in which they ended.
/// A framework's steps are left out: there are hundreds, and the rankings are their place.
fn moments(run: &Run) -> Vec<Moment<'_>> {
    let steps = &run.steps;
    let marks = run.marks.iter().map(|mark| Moment { name: &mark.name, at: mark.at, total: None });
    let own = steps.iter().filter(|step| !step.open && step.kind == StepKind::Span);
    let spans =
        own.map(|step| Moment { name: steps.label(step), at: step.end, total: Some(step.total()) });
    // Lines that arrive together have one time. A span's end is then before a mark, as a script
    // would have written them.
    let mut moments: Vec<_> = spans.rev().chain(marks).collect();
    moments.sort_by_key(|moment| moment.at);
    moments
}

fn millis(time: Nanos) -> String {
    let tenths = (time + Nanos(50_000)).0 / 100_000;
    format!("{}.{}ms", tenths / 10, tenths % 10)
}

pub fn add(document: &mut Document, run: &Run, top: Option<usize>) {
    let moments = moments(run);
    let Some(last) = moments.last() else { return };
    let row = |index: usize| {
        let Moment { name, at, total } = moments[index];
        let previous = index.checked_sub(1).map_or(Nanos::ZERO, |previous| moments[previous].at);
        let delta = format!("+{}", millis(at - previous));
        let total = total.map_or(String::new(), |total| format!(" ({})", millis(total)));
        format!("{:>10} {delta:>11}  {name}{total}", millis(at))
    };
    let (count, most) = (moments.len(), top.unwrap_or_default().max(ROWS));
    let mut lines: Vec<String> = Vec::new();
    if count <= most {
        lines.extend((0..count).map(row));
    } else {
        lines.extend((0..most / 2).map(row));
        lines.push(format!("... {} more rows: --top {count} shows them", count - most / 2 * 2));
        lines.extend((count - most / 2..count).map(row));
    }
    if run.dropped_marks > 0 {
        lines.push(format!("({} dropped past the library's cap)", run.dropped_marks));
    }
    document.verbatim(format!("start-up timeline ({} to here):", millis(last.at)), lines);
}
