//! The part of a comparison that says whether the start does more.

use itertools::Itertools;

use super::wording::{self, Titles, label_cell};
use crate::analysis::regression::diff::Diff;
use crate::analysis::regression::work::WorkChange;
use crate::analysis::regression::work::finding::WorkVerdict;
use crate::model::{Measure, share};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Line, Tone};

const FINDINGS: usize = 5;
const TOTALS_IN_A_LINE: usize = 3;

fn tone(verdict: WorkVerdict) -> Tone {
    match verdict {
        WorkVerdict::More => Tone::Bad,
        WorkVerdict::Less => Tone::Good,
        WorkVerdict::Same => Tone::Plain,
        WorkVerdict::Unknown => Tone::Doubtful,
    }
}

/// Short enough for a first line. None where there is no verdict.
pub fn headline(work: &WorkChange) -> Option<Line> {
    let words = match (work.verdict, work.findings.first()) {
        (WorkVerdict::Unknown, _) => return None,
        (verdict, Some(first)) => {
            let (label, what) = (wording::label(&first.label), first.predicate(work.words));
            format!("{verdict} work: {label} {what}")
        }
        (_, None) => "the same work".to_owned(),
    };
    Some((words, tone(work.verdict)))
}

/// `columns` and `names` are what a table and a sentence call the sides.
pub fn add(
    document: &mut Document,
    diff: &Diff,
    top: Option<usize>,
    [one, other]: Titles,
    names: [&str; 2],
) {
    let work = &diff.work;
    if diff.before.work.is_unknown() && diff.after.work.is_unknown() {
        return;
    }
    let findings = work.findings.iter().take(top.unwrap_or(FINDINGS)).map(|it| {
        let [before, after] =
            [it.before, it.after].map(|amount| Cell::faint(it.measure.amount(amount)));
        let what = Cell::Text(it.predicate(work.words), tone(work.verdict));
        vec![label_cell(&it.label), before, after, what]
    });
    let title = if work.verdict == WorkVerdict::More { "More work" } else { "Less work" };
    document.table(&[Left(title), Right(one), Right(other), Left("")], findings);

    let totals = work
        .readings
        .iter()
        .filter(|it| !matches!(it.measure, Measure::Time | Measure::Read | Measure::Faults));
    let totals = totals.unique_by(|it| it.measure).filter_map(|it| {
        let [before, after] = it.totals.filter(|it| *it != [0, 0])?;
        let change = match it.measure {
            Measure::Blocked => format!("{:+}", it.measure.amount(after.saturating_sub(before))),
            _ => wording::change(share(after, before)),
        };
        Some(format!("{} {} ({change})", it.name(work.words), it.measure.amount(after)))
    });
    let totals = Vec::from_iter(totals);
    let lead = if work.verdict == WorkVerdict::Same { "The same work" } else { "Work" };
    let (first, rest) = totals.split_at(totals.len().min(TOTALS_IN_A_LINE));
    let first = (!first.is_empty()).then(|| format!("{lead}: {}", first.join(" · ")));

    let incomparable = work.incomparable.as_ref().map(|incomparable| {
        format!("Work is not compared: {}.", incomparable.reason(names, work.words))
    });
    let is_visible =
        |bytes: &i64| share(bytes.abs(), diff.before.work.allocated_bytes.unwrap_or(0)) >= 0.002;
    let loader = work.loader_effect.filter(is_visible).map(|bytes| {
        format!(
            "{:+} of allocation is not judged: it is class loading's, which varies with the JIT and the jar's path.",
            Measure::Allocated.amount(bytes)
        )
    });
    let caveats = work.caveats.iter().map(|it| (Some(it.clone()), Tone::Doubtful));
    let lines = [
        (first, Tone::Plain),
        (Some(rest.join(" · ")), Tone::Plain),
        (incomparable, Tone::Doubtful),
        (loader, Tone::Faint),
    ];
    document.paragraph(lines.into_iter().chain(caveats));
}
