//! What `page/src/libraries.js` draws from.

use std::cmp::Reverse;

use serde::Serialize;

use crate::analysis::profile::libraries::{self, LibraryCost};
use crate::analysis::profile::ranking;
use crate::analysis::report::Report;
use crate::model::Nanos;
use crate::render::reports::libraries::importers;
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
    facts: String,
    /// Each with its self time and its index.
    steps: Vec<(&'a str, Nanos, usize)>,
    methods: Vec<(&'a str, Nanos)>,
}

pub fn used<'a>(report: &'a Report) -> impl Iterator<Item = &'a LibraryCost<'a>> {
    let all = report.libraries.iter();
    all.filter(|it| it.loaded > 0 || it.beans > 0 || it.self_time > Some(Nanos::ZERO))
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
            facts: wording::join([
                it.version.map(str::to_owned),
                it.total.map(|total| format!("{total} with what it calls")),
                Some(format!("{} {}", it.loaded, profile.runtime.words().noun(it.loaded))),
                (it.beans > 0).then(|| count(it.beans, "bean")),
                importers(it),
            ]),
            steps: steps.map(|(_, step)| *step).take(MOST_INSIDE).collect(),
            methods: methods.map(|it| (it.name, it.self_time)).take(MOST_INSIDE).collect(),
        }
    });
    all.collect()
}
