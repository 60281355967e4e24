//! The part of a trace that a request set off, as a run of its own.

use std::ops::Range;

use super::libraries;
use super::merge::Subject;
use super::stacks::Namer;
use super::steps::{self, Span};
use crate::model::{Classify, Nanos, Outcome, Run};
use crate::runtime::trace::{Load, MAIN, Trace};

/// Of the process that did the most meanwhile, since any worker may have answered.
pub fn during(subject: &mut Subject, time: Range<Nanos>, classify: Classify) -> Run {
    let Subject { trace, others, sources, vocabulary, .. } = subject;
    let parts = others.iter().chain([&*trace]).map(|trace| part(trace, &time));
    let part = parts.max_by_key(|it| (it.loads.len(), it.samples.len())).unwrap_or_default();

    let (modules, mut libraries) = libraries::modules(&part, &mut **sources, time.end);
    let mut run = Run { outcome: Outcome::Ready, total: time.end - time.start, ..Run::default() };
    let spans = modules.iter().map(|it| Span::of_module(it, time.start, vocabulary));
    run.steps = steps::together(&run, spans.collect(), classify);
    run.work.loaded = Some(modules.iter().filter(|it| it.counts).count() as i64);
    let mut namer = Namer { sources: &mut **sources, libraries: &mut libraries, vocabulary };
    run.sampling = namer.sampling(&part).map(|it| it.clipped(time.start, run.total));
    run.libraries = libraries.finish();
    run
}

fn part(trace: &Trace, time: &Range<Nanos>) -> Trace {
    let loads = trace.loads.iter().filter(|it| time.contains(&it.start));
    Trace {
        facts: trace.facts.clone(),
        loads: loads.map(|load| Load { thread: MAIN, ..load.clone() }).collect(),
        samples: trace.samples.iter().filter(|it| time.contains(&it.at)).cloned().collect(),
        ..Trace::default()
    }
}
