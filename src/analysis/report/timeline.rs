//! A program's own marks and spans, in the order in which they ended.

use crate::model::{Nanos, Run, StepKind};

pub struct Moment<'a> {
    pub name: &'a str,
    pub at: Nanos,
    /// How long a span took. None for a mark.
    pub total: Option<Nanos>,
}

/// A framework's steps are left out: there are hundreds, and the rankings are their place.
pub fn moments(run: &Run) -> Vec<Moment<'_>> {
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
