//! What the machine alone makes of the difference between two sides, and how well that is known.

use itertools::Itertools;

use super::finding::WorkLimits;
use super::reading::Reading;
use super::sides::Sides;
use crate::model::{Environment, Measure, Summary, share};
use crate::runtime::words::Words;

/// A program and the workload gain differently from another processor, and a JIT from more of them.
const UNLIKE: f64 = 1.4;
/// How much longer one virtual processor takes while its sibling is busy.
const UNPACED: f64 = 1.6;

/// A program that keeps losing its processor must fill the caches again, which the workload has no need to.
/// It takes about this share more CPU time, or twice that, as the others use the caches.
const REFILLING: f64 = 0.15;
/// The same computing takes this many times as long by the clock. A JVM is held up on a quiet machine too, by its compilers.
const BUSIER: f64 = 2.0;
const MUCH_BUSIER: f64 = 4.0;
/// On a much busier machine, unchanged programs have computed for 1.8 times as long at its pace. With this, twice still fails.
const COLD_CACHES: f64 = 1.55;

/// How many times as long the later machine takes over the same computing, where both took their pace alike.
pub fn pace(sides: Sides) -> Option<f64> {
    let [one, other] = sides.both(|side| side.environment.paced_by.as_ref())?;
    let [from, to] = sides.totals(|it| it.pace_ns.filter(|it| *it > 0))?;
    let [was, is] = held_up(sides).filter(|_| one == other)?;
    Some(share(to, from) * (1.0 + REFILLING * is) / (1.0 + REFILLING * was))
}

/// The share of each side's computing in which it had no processor.
fn held_up(sides: Sides) -> Option<[f64; 2]> {
    let [was, is] = sides.totals(|it| it.program_cpu_ns)?;
    let held_up = |side, cpu| (1.0 - share(cpu, running(side))).max(0.0);
    Some([held_up(sides.from, was), held_up(sides.to, is)])
}

/// How many times as long the same computing takes by the clock.
fn crowding(sides: Sides) -> f64 {
    let held_up = held_up(sides).filter(|_| !sides.limits.is_paired);
    held_up.map_or(1.0, |[was, is]| (1.0 - was) / (1.0 - is))
}

/// An allowance that grows from the first to the second as the machine becomes much busier.
pub fn by_crowding(sides: Sides, [quiet, busy]: [f64; 2]) -> f64 {
    let way = (crowding(sides) - BUSIER) / (MUCH_BUSIER - BUSIER);
    (quiet + (busy - quiet) * way).max(quiet).min(busy)
}

/// The more others run in between, the less is left in the caches.
fn busier(sides: Sides) -> f64 {
    by_crowding(sides, [1.0, COLD_CACHES])
}

/// How many times as much memory it may take. A JVM grows its heap when its collections take long by the clock.
pub fn coarseness_of_memory(sides: Sides) -> f64 {
    if sides.to.environment.heap.is_some() && crowding(sides) > MUCH_BUSIER {
        1.0 + REFILLING
    } else {
        1.0
    }
}

pub fn has_like_processors(sides: Sides) -> bool {
    let [one, other] = [sides.from, sides.to].map(|side| &side.environment);
    (one.processors, one.cpu_limit) == (other.processors, other.cpu_limit)
}

pub fn has_like_heap(sides: Sides) -> bool {
    has_like_processors(sides) && sides.from.environment.heap == sides.to.environment.heap
}

fn is_alike(sides: Sides) -> bool {
    let models = sides.both(|side| side.environment.cpu_model.as_ref());
    has_like_processors(sides) && models.is_some_and(|[one, other]| one == other)
}

/// How many times as long it may take over the same computing, beyond its pace.
pub fn coarseness(sides: Sides) -> f64 {
    let factor =
        |is_known: bool, factor| if is_known || sides.limits.is_paired { 1.0 } else { factor };
    (factor(is_alike(sides), UNLIKE) * factor(pace(sides).is_some(), UNPACED)).max(busier(sides))
}

/// The time by the clock that is no wait.
pub fn running(side: &Summary) -> i64 {
    let waits = side.totals.wait_ns().or(side.work.get(Measure::Blocked));
    side.total.0.saturating_sub(waits.unwrap_or(0)).max(0)
}

/// How many times as long the later machine kept a process over the same computing, with its wait for a processor.
/// A peer on that machine is as slow.
pub fn stretch(sides: Sides) -> f64 {
    let Some([from, to]) = sides.cpu() else { return 1.0 };
    let kept = |side, cpu| share(running(side), cpu).max(1.0);
    (kept(sides.to, to) / kept(sides.from, from) * pace(sides).unwrap_or(1.0)).max(1.0)
}

/// A short name for all that CPU time and memory depend on.
pub fn name(environment: &Environment) -> String {
    let Environment { cpu_model, processors, cpu_limit, heap, paced_by, .. } = environment;
    short_name(&serde_json::json!([cpu_model, processors, cpu_limit, heap, paced_by]).to_string())
}

pub fn short_name(text: &str) -> String {
    let mut sum = flate2::Crc::new();
    sum.update(text.as_bytes());
    format!("{:08x}", sum.sum())
}

/// What the readings cover only coarsely, or leave out though a side has it.
pub fn caveats(sides: Sides, readings: &[Reading], words: &Words) -> Vec<String> {
    let whole = |measure| readings.iter().find(|it| it.measure == measure && it.totals.is_some());
    let cpu = whole(Measure::Cpu).filter(|_| coarseness(sides) > 1.0).map(|cpu| {
        let unlike = (!is_alike(sides)).then_some("the processors are not known to be alike");
        let unpaced =
            pace(sides).is_none().then_some("the speeds of the two machines cannot be compared");
        let busier = (busier(sides) > 1.0).then_some("the machine is busier than it was");
        let why = unlike.or(busier).into_iter().chain(unpaced).join(", and ");
        let limit = cpu.percents()[1];
        format!("CPU time fails only from {limit:+.0}%, since {why}.")
    });
    let has_waits =
        |side: &Summary| side.totals.waits().is_some() || side.work.blocked_ns.is_some();
    let waits = match [sides.from, sides.to].map(has_waits) {
        [true, true] => None,
        [false, true] => Some(
            "The earlier side has no record of its waits, so all the time in which it did not compute is allowed for.",
        ),
        [_, false] => Some("Waits were not measured, so a new one shows only in the total time."),
    };
    let has_memory = [sides.from, sides.to].iter().any(|it| it.totals.peak_memory_bytes.is_some());
    let memory = (has_memory && !has_like_heap(sides))
        .then_some("Memory is not judged, since the heap's settings or the processors differ.");
    let heap = whole(Measure::Memory).filter(|_| coarseness_of_memory(sides) > 1.0).map(|it| {
        let limit = it.percents()[1];
        format!("Memory fails only from {limit:+.0}%, since a heap grows on so busy a machine.")
    });
    let lacks = |count: &Measure| {
        sides.from.work.get(*count).is_none() && sides.to.work.get(*count).is_some()
    };
    let counts = WorkLimits::COUNTS.into_iter().filter(lacks);
    let counts =
        counts.map(|it| format!("The earlier side has no count of {}.", words.name_of(it)));
    cpu.into_iter()
        .chain(waits.into_iter().chain(memory).map(str::to_owned))
        .chain(heap)
        .chain(counts)
        .collect()
}
