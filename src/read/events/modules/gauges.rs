//! From a probe's few readings to a gauge at each end of each step.

use super::libraries::Module;
use crate::model::{Gauge, Nanos, Run, StepKind, share};
use crate::runtime::trace::{MAIN, Reading};

/// `readings` are in order and on the clock of `zero`. A probe takes one at the end of any long step.
pub fn at_steps(run: &Run, modules: &[Module], readings: &[Reading], zero: Nanos) -> Vec<Gauge> {
    let traced =
        run.steps.iter().filter(|it| it.kind != StepKind::Span && !run.steps.is_background(it));
    let last = readings.last().map_or(run.total, |last| run.total.min(last.at - zero));
    let mut instants = Vec::from_iter(traced.flat_map(|step| [step.start, step.end]).chain([last]));
    instants.retain(|at| *at <= last);
    instants.sort();
    instants.dedup();

    let mut modules = modules.iter().filter(|it| it.load.thread == MAIN).peekable();
    let (mut classes, mut allocated, mut paused) = (0, 0, Nanos::ZERO);
    let has_bytes = modules.peek().is_some_and(|it| it.load.bytes.is_some());
    // What the thread waits for other threads is not blocked time, and they wait for a processor as it does.
    let stretch =
        readings.last().map_or(1.0, |it| 1.0 + it.queued.unwrap_or_default().share_of(it.cpu));
    let gauges = instants.into_iter().map(|at| {
        while let Some(module) = modules.next_if(|it| it.load.start - zero < at) {
            classes += i64::from(module.counts);
            allocated += module.load.bytes.unwrap_or(0);
        }
        let allocated = has_bytes.then_some(allocated);
        let gauge = Gauge { at, classes, allocated, ..Gauge::default() };
        let Some(reading) = between(readings, at + zero) else { return gauge };
        paused = paused.max(Nanos(((reading.cpu_of_all - reading.cpu).0 as f64 * stretch) as i64));
        Gauge { cpu: Some(reading.cpu), queued: reading.queued, paused: Some(paused), ..gauge }
    });
    gauges.collect()
}

fn between(readings: &[Reading], at: Nanos) -> Option<Reading> {
    let next = readings.partition_point(|it| it.at < at);
    let (before, after) = (readings.get(next.saturating_sub(1))?, readings.get(next)?);
    let part = share((at - before.at).0, (after.at - before.at).0).clamp(0.0, 1.0);
    let mixed = |one: Nanos, other: Nanos| one + Nanos(((other - one).0 as f64 * part) as i64);
    Some(Reading {
        at,
        cpu: mixed(before.cpu, after.cpu),
        queued: before.queued.zip(after.queued).map(|(one, other)| mixed(one, other)),
        cpu_of_all: mixed(before.cpu_of_all, after.cpu_of_all),
    })
}
