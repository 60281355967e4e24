//! What the kernel counts for any program: its memory, what it reads, and its page faults.

use super::computing::LEAST;
use super::finding::{Finding, WHOLE_START};
use super::machine::{coarseness_of_memory, has_like_heap};
use super::reading::{Noise, Reading};
use super::sides::Sides;
use crate::model::{Measure, Total};

const LEAST_BYTES: f64 = 10e6;

/// A collector grows the heap by about this share of the memory in some starts, and not in others. So a rise with no
/// allocation behind it stays in doubt until there are enough starts to show that.
const HEAP_STEP: f64 = 0.35;

/// In nanoseconds: about the least that a fast machine takes for a byte that is read, for the call, and for a page fault.
const PRICES: [f64; 3] = [0.1, 200.0, 250.0];

fn of_whole(reading: Reading) -> Reading {
    reading.explained_by(|it| {
        Vec::from_iter(
            it.totals.map(|totals| Finding::new(WHOLE_START, it.measure, totals, it.strength())),
        )
    })
}

pub fn memory(sides: Sides) -> Option<Reading> {
    let from = sides.from.totals.peak_memory_bytes.max(sides.from.totals.memory_below_bytes)?;
    let to = sides.to.totals.peak_memory_bytes.filter(|_| has_like_heap(sides))?;
    // A JVM's heap grows as its collector sees fit.
    let least =
        LEAST_BYTES.max(sides.reference.totals_spread.peak_memory_bytes.unwrap_or(0) as f64);
    let percent = (100.0 + sides.limits.memory_percent) * coarseness_of_memory(sides) - 100.0;
    let limit = (from as f64 * percent / 100.0).max(least);
    let excess = to as f64 - from as f64;
    let allocated = sides.work(Measure::Allocated).filter(|_| sides.to.environment.heap.is_some());
    let may_be_chance =
        excess >= limit && allocated.is_some_and(|[was, is]| is as f64 - (was as f64) < limit);
    let usual = if may_be_chance { HEAP_STEP * from as f64 / limit } else { Noise::USUAL };
    let noise = Noise::of_spread(sides.spread(|it| it.peak_memory_bytes), limit).max(usual);
    Some(of_whole(Reading::of_total(
        Measure::Memory,
        [from, to],
        excess,
        limit,
        Noise::Much(noise),
    )))
}

/// They are weighed by the CPU time that they must have taken, and named for the one that weighs more.
pub fn counts(sides: Sides) -> Option<Reading> {
    let cost = |total: Total, price: f64| {
        let [from, to] = sides.totals(total)?;
        let (increase, spread) =
            (to as f64 - from as f64, total(&sides.reference.totals_spread).unwrap_or(0));
        Some(([from, to], (increase - increase.clamp(0.0, spread.max(0) as f64)) * price))
    };
    let read = cost(|it| it.read_bytes, PRICES[0]).zip(cost(|it| it.read_calls, PRICES[1]));
    let read = read.map(|((bytes, cost), (_, of_calls))| (Measure::Read, bytes, cost + of_calls));
    let faults = cost(|it| it.page_faults, PRICES[2]).filter(|_| has_like_heap(sides));
    let both = Vec::from_iter(
        read.into_iter().chain(faults.map(|(count, cost)| (Measure::Faults, count, cost))),
    );
    let &(measure, totals, _) = both.iter().max_by(|one, other| one.2.total_cmp(&other.2))?;
    let (excess, limit) = (both.iter().map(|it| it.2).sum(), sides.material().max(LEAST.0 as f64));
    let reading = Reading::of_total(measure, totals, excess, limit, Noise::Much(Noise::USUAL));
    Some(of_whole(Reading { whole: sides.cpu()?[0] as f64, ..reading }))
}
