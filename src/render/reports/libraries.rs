//! The part of a report that names libraries.

use std::cmp::Reverse;

use itertools::Itertools;

use super::wording::{self, percent, time_cell};
use crate::analysis::profile::libraries::LibraryCost;
use crate::analysis::regression::diff::Diff;
use crate::analysis::regression::libraries::Kind;
use crate::analysis::report::Report;
use crate::model::Nanos;
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::text::phrases::{count, optional, some_of};

const LIBRARIES: usize = 6;
const CHANGES: usize = 6;

/// Whether it had the samples for a table.
pub fn add(document: &mut Document, report: &Report) -> bool {
    let (has_modules, words) =
        (report.profile.runtime.traces_loads(), report.profile.runtime.words());
    let all = || report.libraries.iter();
    let used =
        all().filter(|it| it.loaded > 0 || (has_modules && it.self_time > Some(Nanos::ZERO)));
    let rows = Vec::from_iter(used.take(report.view.top.unwrap_or(LIBRARIES)).filter_map(|it| {
        let (self_time, total) = it.self_time.zip(it.total)?;
        Some(vec![
            Cell::name(it.name),
            Cell::time(self_time),
            time_cell(total, Tone::Faint),
            Cell::faint(it.loaded),
            Cell::optional(words.has_beans.then_some(it.beans)),
            Cell::faint(wording::join([it.version.map(str::to_owned), importers(it)])),
        ])
    }));
    if rows.is_empty() {
        return false;
    }
    let (title, beans) = ("Libraries, by self time", if words.has_beans { "beans" } else { "" });
    let [own, total, loaded, beans] = ["self", "total", words.loaded[1], beans].map(Right);
    document.table(&[Left(title), own, total, loaded, beans, Left("")], rows);
    // A starter never has a class.
    let unused = all().filter(|it| it.loaded == 0 && !it.own && !it.name.contains("starter"));
    let unused = Vec::from_iter(unused.map(|it| it.name.to_owned()));
    let (jars, names) = (count(unused.len(), "jar"), some_of(&unused, ", "));
    let hint = format!("No class was loaded from {jars} so far: {names}");
    document.line((!unused.is_empty() && !has_modules).then_some(hint), Tone::Faint);
    true
}

fn importers(library: &LibraryCost) -> Option<String> {
    let all = library.imported_by;
    (!all.is_empty()).then(|| format!("imported by {}", some_of(all, ", ")))
}

pub fn add_changes(document: &mut Document, diff: &Diff) {
    let changes = &diff.libraries;
    let rows = changes.iter().take(CHANGES).map(|it| {
        let [before, after] = [&it.before, &it.after].map(|it| it.as_deref().unwrap_or_default());
        let what = match it.kind {
            Kind::New => format!("new {after}"),
            Kind::Removed => format!("removed {before}"),
            Kind::Upgraded => format!("{before} → {after}"),
        };
        let time = it.beans_time + it.modules_time;
        let time = Cell::plain(optional((time != Nanos::ZERO).then(|| format!("{time:+}"))));
        let loaded = Cell::plain(format!("{:+}", it.loaded));
        vec![Cell::name(&it.name), Cell::name(what.trim_end()), loaded, time]
    });
    let more = changes.len().saturating_sub(CHANGES);
    let more =
        (more > 0).then(|| vec![Cell::faint(format!("and {more} more, which the JSON lists"))]);
    let words = diff.work.words;
    let time = if words.has_beans { "in its beans" } else { "in them" };
    let columns = [Left("The libraries differ"), Left(""), Right(words.loaded[1]), Right(time)];
    document.table(&columns, rows.chain(more));
}

pub fn unused(report: &Report) -> Option<String> {
    let unused = &report.recording.head.unused_libraries;
    let names = unused.iter().sorted_by_key(|it| Reverse(it.1)).map(|it| it.0.clone());
    let share = percent(unused.values().copied().sum::<Nanos>().share_of(report.profile.run.total));
    let (subject, verb) = match unused.len() {
        0 => return None,
        1 => ("1 library".to_owned(), "looks"),
        count => (format!("{count} libraries"), "look"),
    };
    Some(format!(
        "{subject}, {share} of the start, {verb} unused before ready: {}.",
        some_of(&names.collect_vec(), ", ")
    ))
}
