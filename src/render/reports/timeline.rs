//! The table that the marks libraries log, drawn from a recording.

use crate::analysis::report::timeline::Moment;
use crate::model::{Nanos, Run};
use crate::render::document::Document;

/// Of a longer timeline, its start and its end are shown.
const ROWS: usize = 24;

fn millis(time: Nanos) -> String {
    let tenths = (time + Nanos(50_000)).0 / 100_000;
    format!("{}.{}ms", tenths / 10, tenths % 10)
}

pub fn add(document: &mut Document, run: &Run, moments: &[Moment], top: Option<usize>) {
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
