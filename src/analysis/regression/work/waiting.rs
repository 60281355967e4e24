//! The waits of the critical path, over all its processes.

use super::blame::{self, Part};
use super::machine::{self, running};
use super::reading::{Noise, Reading};
use super::sides::Sides;
use crate::model::{Measure, Nanos, PlaceKind, Summary};

/// A start that is kept from its processor also waits for the runtime's own threads and locks, whose holders
/// are kept from theirs. This share of that time is allowed for it.
pub const INCIDENTAL: f64 = 0.1;

/// Unless a flag sets the limit, a short start's is this share of it, down to what the sampler can tell.
const OF_A_SHORT_START: (f64, Nanos) = (0.25, Nanos::from_millis(15));
const LIMIT: Nanos = Nanos::from_millis(100);

pub fn limit(sides: Sides) -> f64 {
    let (share, least) = OF_A_SHORT_START;
    let by_default = Nanos((sides.reference.total.0 as f64 * share) as i64).clamp(least, LIMIT);
    sides.limits.blocked.unwrap_or(by_default).0.max(1) as f64
}

/// None where the later side's processes were not sampled.
pub fn reading(sides: Sides) -> Option<Reading> {
    let (to, limit, stretch) = (sides.to.totals.waits()?, limit(sides), machine::stretch(sides));
    let held_up = running(sides.to).saturating_sub(sides.to.totals.program_cpu_ns.unwrap_or(0));
    let incidental = INCIDENTAL * held_up.max(0) as f64;
    let (from, excess) = match sides.from.totals.waits() {
        Some(from) => {
            let spread = sides.reference.totals_spread.waits().unwrap_or_default();
            let turn = sides.reference.totals.polling_turn_ns.unwrap_or(0);
            let stretched =
                |at: usize| (from[at] as f64 + spread[at] as f64) * stretch - from[at] as f64;
            // A timer is as it is. An allowance for one kind of wait excuses no other.
            let allowed = [
                spread[0] as f64,
                stretched(1).max(turn as f64),
                stretched(2),
                stretched(3) + incidental,
            ];
            let excess = |at: usize| {
                let increase = to[at] as f64 - from[at] as f64;
                increase - increase.clamp(0.0, allowed[at].max(0.0))
            };
            (sides.from.totals.wait_ns()?, (0..to.len()).map(excess).sum())
        }
        None => {
            let [timer, polling, peer, other] = to.map(|it| it as f64);
            let at_most = idle_at_most(sides.from);
            (
                at_most,
                timer + (polling + peer + (other - incidental).max(0.0)) / stretch - at_most as f64,
            )
        }
    };
    let noise = Noise::of_spread(sides.to.totals_spread.wait_ns(), limit).max(Noise::USUAL);
    let totals = [from, sides.to.totals.wait_ns()?];
    let reading = Reading::of_total(Measure::Blocked, totals, excess, limit, Noise::Much(noise));
    let reading = Reading { whole: sides.from.total.0 as f64, ..reading };
    Some(reading.explained_by(|reading| blame::findings(sides, reading, parts(sides))))
}

/// Of a side that does not know its waits: the time in which it may not have computed.
fn idle_at_most(side: &Summary) -> i64 {
    let foreground = side.steps.values().filter(|it| !it.background);
    let in_steps =
        foreground.filter_map(|it| it.work.get(Measure::Cpu)).fold(0, i64::saturating_add);
    let processors = side.environment.processors.map_or(i64::MAX, |it| i64::from(it).max(1));
    let computed = in_steps.max(side.work.get(Measure::Cpu).unwrap_or(0) / processors);
    side.total.0.saturating_sub(computed).max(0)
}

fn parts(sides: Sides) -> Vec<Part> {
    let kinds = [PlaceKind::Command, PlaceKind::Step];
    kinds.into_iter().flat_map(|kind| Part::of_places(sides, kind, |it| it.wait, 1.0)).collect()
}
