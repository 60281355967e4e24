//! The view of a run's processes, with a lane for each.

use std::ops::Range;

use itertools::Itertools;

use crate::analysis::processes::rows::ProcessRow;
use crate::analysis::report::Report;
use crate::model::Nanos;
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, DEEPEST_INDENT, Document, Tone};
use crate::render::reports::wording::{label_cell, time_cell};
use crate::text::phrases::count;

const MOST_ROWS: usize = 100;
/// The width has no more pixels than this.
const FINEST: i64 = 1000;

pub struct Lane {
    pub name: String,
    pub depth: usize,
    /// Later ones lie over earlier ones. Each has its class, and its start and length in percent.
    pub pieces: Vec<(&'static str, f64, f64)>,
    pub figure: String,
}

/// None for a run whose processes were not sampled.
pub fn of(report: &Report) -> Option<(Document, Vec<Lane>)> {
    let (all, total) = (&report.processes.rows, report.profile.run.total);
    all.first()?;
    let largest =
        (0..all.len()).k_largest_by_key(MOST_ROWS, |it| (all[*it].self_time, all[*it].total));
    let ancestry = |row: usize| {
        let mut line = Vec::from_iter(std::iter::successors(Some(row), |it| all[*it].parent));
        line.reverse();
        line
    };
    let shown = Vec::from_iter(
        largest.map(ancestry).sorted().map(|it| (&all[it[it.len() - 1]], it.len() - 1)),
    );

    let number: usize = all.iter().map(|it| it.count).sum();
    let headline = format!(
        "At least {number} {} had a part",
        if number == 1 { "process" } else { "processes" }
    );
    let note = "They are sampled, which misses short ones. Self time is a command's part of the critical path.";
    let mut document = Document::of([(headline, Tone::Strong), (note.to_owned(), Tone::Faint)]);
    let rows = shown.iter().map(|(it, depth)| {
        let code = it.exit_code.map(|code| format!("exit code {code}"));
        vec![
            Cell::Name(it.command.clone(), *depth),
            Cell::time(it.self_time),
            time_cell(it.total, Tone::Faint),
            time_cell(it.cpu, Tone::Faint),
            Cell::optional(
                (it.count > 1).then(|| format!("at least {}", count(it.count, "time"))).or(code),
            ),
        ]
    });
    document.table(
        &[Left("Processes"), Right("self"), Right("total"), Right("CPU ms"), Left("")],
        rows,
    );
    let waits = report.processes.waits.iter().take(MOST_ROWS).map(|it| {
        vec![
            label_cell(it.label),
            Cell::time(it.self_time),
            Cell::plain(it.kind),
            Cell::name(it.on.unwrap_or_default()),
        ]
    });
    document.table(&[Left("Waits, by self time"), Right("time"), Left("kind"), Left("on")], waits);
    Some((document, shown.into_iter().map(|(row, depth)| lane(row, depth, total)).collect()))
}

fn lane(row: &ProcessRow, depth: usize, total: Nanos) -> Lane {
    let legs = |waits: bool| {
        row.legs.iter().filter(move |it| it.1.is_some() == waits).map(|it| it.0.clone())
    };
    let kinds = [
        ("alive", row.lives.clone()),
        ("waiting", legs(true).collect()),
        ("running", legs(false).collect()),
    ];
    let pieces = kinds.into_iter().flat_map(|(class, times)| {
        let joined = times.into_iter().coalesce(|one, next| {
            match (next.start - one.end).0 <= total.0 / FINEST {
                true => Ok(one.start..next.end),
                false => Err((one, next)),
            }
        });
        let percent = move |time: Nanos| (time.share_of(total) * 10_000.0).round() / 100.0;
        joined.map(move |Range { start, end }| (class, percent(start), percent(end - start)))
    });
    Lane {
        name: row.label.clone(),
        depth: depth.min(DEEPEST_INDENT),
        pieces: pieces.collect(),
        figure: row.self_time.to_string(),
    }
}
