//! The part of a report that lists the contexts, where there are several.

use std::cmp::Reverse;

use itertools::Itertools;

use super::wording::{self, label_cell, percent};
use crate::analysis::report::Report;
use crate::analysis::report::contexts::{self, ContextRow};
use crate::model::{Outcome, Run};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document};
use crate::text::phrases::{count, some_of};

const CONTEXTS: usize = 8;

pub fn headline(run: &Run) -> String {
    let time = contexts::time_in(run);
    let (contexts, share) =
        (count(run.contexts.len(), "context"), percent(time.share_of(run.total)));
    format!("Starting {contexts} took {time} of the suite's {} ({share})", run.total)
}

pub fn add(document: &mut Document, report: &Report, top: Option<usize>) {
    let all = &report.contexts;
    if all.len() < 2 && !report.profile.run.is_suite() {
        return;
    }
    let longest = all.iter().sorted_by_key(|it| Reverse(it.context.total));
    let shown = longest.take(top.unwrap_or(CONTEXTS)).sorted_by_key(|it| it.context.start);
    let more = all.len() - shown.len();
    let more =
        (more > 0).then(|| vec![Cell::faint(format!("and {more} quicker, which --top shows"))]);
    let rows = shown.map(|row| {
        let [time, beans] = [Cell::time(row.context.total), Cell::optional(row.context.bean_count)];
        vec![label_cell(name(row)), time, beans, Cell::name(note(row, all))]
    });
    document.table(&[Left("Contexts"), Right("time"), Right("beans"), Left("")], rows.chain(more));
}

pub fn name<'a>(row: &ContextRow<'a>) -> &'a str {
    row.context.test_class.as_ref().unwrap_or(&row.context.name)
}

fn note(row: &ContextRow, all: &[ContextRow]) -> String {
    let reason = row.closest.map(|at| {
        let other = name(&all[at]).rsplit('.').next().unwrap_or_default();
        match (row.differences.is_empty(), all[at].context.outcome) {
            (true, Outcome::Ready) => {
                format!("the same as {other}'s, which was dirtied or evicted")
            }
            (true, _) => format!("the same as {other}'s, which failed"),
            (false, _) => format!("unlike {other}: {}", some_of(&row.differences, ", ")),
        }
    });
    let outcome = match row.context.outcome {
        Outcome::Ready => None,
        Outcome::Failed => Some("failed".to_owned()),
        _ => Some(wording::STILL_OPEN.to_owned()),
    };
    let has_forks = all.iter().any(|it| it.context.process > 1);
    wording::join([outcome, has_forks.then(|| format!("process {}", row.context.process)), reason])
}
