//! The time by the clock, for what no other measure shows: work that no longer runs side by side, and a
//! cost whose own measure a side lacks.

use super::finding::{Finding, WHOLE_START};
use super::machine;
use super::reading::{Noise, Reading};
use super::sides::Sides;
use crate::model::{Measure, Nanos};

/// Of the start. The system counts the others' CPU time in ticks, so less than the second cannot be told.
const LIMIT: (f64, Nanos) = (0.4, Nanos::from_millis(50));

pub fn reading(sides: Sides) -> Option<Reading> {
    let (totals @ [from, _], pace) = ([sides.from.total.0, sides.to.total.0], machine::pace(sides));
    // Waits have their own rule, where both sides know the same of them.
    let waits = sides.both(|it| it.totals.wait_ns()).or(sides.work(Measure::Blocked));
    let [was, is] = [0, 1].map(|at| totals[at] as f64 - waits.map_or(0, |it| it[at]) as f64);
    // All else on the machine can have held it up by no more than it has computed.
    let others = sides
        .to
        .totals
        .others_cpu_ns
        .max(sides.to.work.get(Measure::Queued))
        .max(sides.to.throttled.map(|it| it.0));
    let processors = sides
        .both(|it| it.environment.processors)
        .map_or(1.0, |[from, to]| f64::from(from) / f64::from(to.max(1)));
    // A flag that allows more of either allows it by the clock too.
    let allowed = LIMIT.0.max(sides.limits.cpu_percent() / 100.0 + LIMIT.0 - 0.25);
    let allowed = (1.0 + allowed) * machine::coarseness(sides) * processors.max(1.0) - 1.0;
    let least = LIMIT.1.max(sides.limits.blocked.unwrap_or_default());
    let limit = (from as f64 * allowed).max(least.0 as f64);
    let at_least = sides
        .to
        .totals
        .program_cpu_ns
        .zip(sides.to.environment.processors)
        .map(|(cpu, it)| cpu as f64 / f64::from(it.max(1)));
    let unhindered = (is - others.unwrap_or(0) as f64).max(at_least.unwrap_or(0.0).min(is));
    let excess = unhindered / pace.unwrap_or(1.0).max(1.0) - was;
    let reading =
        Reading::of_total(Measure::Time, totals, excess, limit, Noise::Much(Noise::USUAL));
    Some(
        reading.explained_by(|it| {
            vec![Finding::new(WHOLE_START, Measure::Time, totals, it.strength())]
        }),
    )
}
