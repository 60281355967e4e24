//! What `page/src/libraries.js` draws from.

use std::cmp::Reverse;

use serde::Serialize;

use crate::analysis::profile::libraries::{self, LibraryCost};
use crate::analysis::profile::ranking;
use crate::analysis::report::Report;
use crate::model::Nanos;
use crate::render::reports::wording;
use crate::text::phrases::count;

/// Of one library's steps, and of its methods.
const MOST_INSIDE: usize = 15;

#[derive(Serialize)]
pub struct LibraryData<'a> {
    name: &'a str,
    own: bool,
    /// Its self time, or without samples that of its beans.
    ns: Nanos,
    /// With what it calls.
    total: Option<Nanos>,
    facts: String,
    /// Each with its self time and its index.
    steps: Vec<(&'a str, Nanos, usize)>,
    methods: Vec<(&'a str, Nanos)>,
}

pub fn used<'a>(report: &'a Report) -> impl Iterator<Item = &'a LibraryCost<'a>> {
    let all = report.libraries.iter();
    all.filter(|it| it.loaded > 0 || it.beans > 0 || it.self_time > Some(Nanos::ZERO))
}

/// Of one that no own module imports: the library that brought it in, and that one's importers.
fn importers(report: &Report, library: &LibraryCost) -> Option<String> {
    let (profile, steps) = (report.profile, &report.profile.run.steps);
    let by = |it: &LibraryCost| {
        (!it.imported_by.is_empty()).then(|| format!("imported by {}", it.imported_by.join(", ")))
    };
    let through = || {
        let first =
            (0..steps.len()).find(|at| libraries::of_step(profile, *at) == Some(library.name))?;
        let around = std::iter::successors(steps[first].parent(), |at| steps[*at].parent());
        let mut around = around.filter_map(|at| libraries::of_step(profile, at));
        around.find_map(|name| {
            let other = report.libraries.iter().find(|it| it.name == name && !it.own)?;
            Some(format!("through {name}, {}", by(other)?))
        })
    };
    by(library).or_else(|| (profile.runtime.traces_loads() && !library.own).then(through).flatten())
}

pub fn data<'a>(report: &'a Report<'a>) -> Vec<LibraryData<'a>> {
    let profile = report.profile;
    let mut rows = used(report).next().map(|_| ranking::rows(profile)).unwrap_or_default();
    rows.sort_by_key(|row| Reverse(row.self_time));
    let steps = Vec::from_iter(rows.iter().filter_map(|row| {
        let step = row.step()?;
        Some((libraries::of_step(profile, step)?, (row.label(profile), row.self_time, step)))
    }));
    let all = used(report).map(|it| {
        let methods = report.named_methods().filter(|method| method.library == it.name);
        let steps = steps.iter().filter(|(library, _)| *library == it.name);
        LibraryData {
            name: it.name,
            own: it.own,
            ns: it.self_time.unwrap_or(it.beans_time),
            total: it.total,
            facts: wording::join([
                it.version.map(str::to_owned),
                it.total.map(|total| format!("{total} with what it calls")),
                Some(format!("{} {}", it.loaded, profile.runtime.words().noun(it.loaded))),
                (it.beans > 0).then(|| count(it.beans, "bean")),
                importers(report, it),
            ]),
            steps: steps.map(|(_, step)| *step).take(MOST_INSIDE).collect(),
            methods: methods.map(|it| (it.name, it.self_time)).take(MOST_INSIDE).collect(),
        }
    });
    all.collect()
}
