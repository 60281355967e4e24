//! CPU time: the total at the machine's pace, and as finer evidence the steps against their neighbours.

use super::blame::{self, Part};
use super::reading::{Noise, Reading};
use super::sides::{Pair, Sides};
use super::{machine, moves};
use crate::analysis::stats::median::midway;
use crate::model::{Cost, CostKind, Measure, Nanos, PlaceKind, Summary, Work, share};
use crate::runtime::vocabulary::{COLLECTION, PROFILER};

/// Less is no cost, whatever its share of the total, or of a step.
pub const LEAST: Nanos = Nanos::from_millis(5);
const LEAST_OF_STEP: Nanos = Nanos::from_millis(10);

/// The standard deviation of one start's CPU time at the machine's pace, as a share of it.
const NOISE: f64 = 0.05;

const FEWEST_NEIGHBOURS: usize = 5;

/// How far a step's CPU time scatters around the typical step's, mostly by when the JIT gets to its code.
const SCATTER: f64 = 1.5;
/// With more processors the JIT has more threads, and gets to a hot loop that much sooner. On a far busier machine
/// a step that runs much code once takes three times as long, while a tight loop beside it does not slow down.
const WIDE_SCATTER: f64 = 5.0;

/// What may be added to the earlier side's total.
fn limit_of(sides: Sides, total: i64) -> f64 {
    let grain = sides.from.totals.cpu_grain_ns.max(sides.to.totals.cpu_grain_ns).unwrap_or(0);
    let allowed = (1.0 + sides.limits.cpu_percent() / 100.0) * machine::coarseness(sides) - 1.0;
    (total as f64 * allowed).max(LEAST.0 as f64 + grain as f64)
}

pub fn of_whole(sides: Sides) -> Option<Reading> {
    let ([from, to], pace) = (sides.cpu()?, machine::pace(sides).unwrap_or(1.0));
    let limit = limit_of(sides, from);
    let of_sides = if sides.limits.is_paired { std::f64::consts::SQRT_2 } else { 1.0 };
    let noise = (NOISE * (from as f64 + limit) / limit)
        .max(Noise::of_spread(sides.spread(|it| it.program_cpu_ns), limit));
    let totals = [from, (to as f64 / pace) as i64];
    let excess = totals[1] as f64 - from as f64;
    let reading =
        Reading::of_total(Measure::Cpu, totals, excess, limit, Noise::Much(noise * of_sides));
    Some(reading.explained_by(|reading| {
        let mut parts = Vec::from_iter(steps(sides, pace).map(|(_, part)| part));
        parts.extend(Part::of_places(sides, PlaceKind::Command, |it| it.cpu, pace));
        moves::discount(&mut parts, reading.limit / 3.0);
        blame::findings(sides, reading, parts)
    }))
}

/// A machine that has become faster than its pace shows would hide them in the total. They count only as far as
/// the page faults bear them out, which do not grow for work that has moved, or for a command that was too short to see.
pub fn of_new_commands(sides: Sides) -> Option<Reading> {
    let ([from, _], pace) = (sides.cpu()?, machine::pace(sides).unwrap_or(1.0));
    let mut parts = Part::of_places(sides, PlaceKind::Command, |it| it.cpu, pace);
    let limit = limit_of(sides, from);
    moves::discount(&mut parts, limit / 3.0);
    parts.retain(|it| it.is_new);
    let added = parts.iter().map(|it| it.increase).reduce(|sum, it| sum + it)?;
    let [faults, now] = sides.totals(|it| it.page_faults)?;
    let excess = added.min(from as f64 * share(now.saturating_sub(faults), faults));
    let reading = of_parts(from, excess, limit);
    Some(reading.explained_by(|reading| blame::findings(sides, reading, parts)))
}

/// Evidence from steps or commands, which has no totals of its own.
fn of_parts(whole: i64, excess: f64, limit: f64) -> Reading {
    let (whole, noise) = (whole as f64, Noise::Much(Noise::USUAL));
    Reading {
        measure: Measure::Cpu,
        totals: None,
        excess,
        limit,
        whole,
        noise,
        findings: Vec::new(),
    }
}

/// Its time stands in where its CPU time was too little to store, and where no step has any.
fn cpu_of(side: &Summary, label: &str, cost: &Cost, has_times: bool) -> i64 {
    let computing =
        side.totals.program_cpu_ns.map_or(1.0, |it| share(it, machine::running(side)).min(1.0));
    let waits = cost.work.blocked_ns.map(Nanos).or(side.places.get(label).map(|it| it.wait));
    let guess = (cost.self_time.since(waits.unwrap_or_default()).0 as f64 * computing) as i64;
    cost.work.get(Measure::Cpu).unwrap_or(if has_times {
        guess.min(Work::LEAST_CPU.0)
    } else {
        guess
    })
}

/// At the earlier side's pace. What it loaded just outside its start may be just inside the other's.
fn steps(sides: Sides<'_>, pace: f64) -> impl Iterator<Item = (Pair<'_>, Part<'_>)> {
    let (has_steps, has_times) = (sides.have_step_work(), sides.have_step_times());
    let counts = move |it: &Pair| {
        has_steps
            && ![COLLECTION, PROFILER].contains(&it.label)
            && !sides.from.loaded_outside.contains(it.label)
    };
    sides.steps().filter(counts).map(move |step| {
        let [from, to] = [(sides.from, step.from), (sides.to, step.to)]
            .map(|(side, it)| it.map_or(0, |it| cpu_of(side, step.label, it, has_times)));
        (
            step,
            Part::new(step.label, [from, to], to as f64 / pace - from as f64, step.from.is_none()),
        )
    })
}

/// How many times as long the typical step computed.
fn pace_of_neighbours(sides: Sides) -> Option<f64> {
    let amounts = sides.steps().map(|step| step.amounts(Measure::Cpu));
    let long = amounts.filter(|[from, to]| *from.min(to) >= Work::LEAST_CPU.0);
    let ratios = Vec::from_iter(long.map(|[from, to]| share(to, from)));
    (ratios.len() >= FEWEST_NEIGHBOURS).then(|| midway(ratios))
}

/// The step that grew most beyond its scatter, or all the new ones together.
pub fn of_steps(sides: Sides) -> Option<Reading> {
    let by_machine = || machine::pace(sides).unwrap_or(1.0) * machine::coarseness(sides);
    let pace =
        sides.have_step_work().then(|| pace_of_neighbours(sides).unwrap_or_else(by_machine))?;
    let limit = sides.material().max(LEAST_OF_STEP.0 as f64);
    let least = if machine::has_like_processors(sides) { SCATTER } else { WIDE_SCATTER };
    let scatter = machine::by_crowding(sides, [least, WIDE_SCATTER]);

    let (pairs, mut parts): (Vec<_>, Vec<_>) = steps(sides, pace).unzip();
    let gone = pairs
        .iter()
        .zip(&parts)
        .filter(|(step, it)| step.to.is_none() && -it.increase < limit / 2.0);
    let replaced: f64 = gone.map(|(_, it)| -it.increase).sum();
    let (moved, taken_over) = (moves::discount(&mut parts, limit / 2.0), taken_over(sides));
    let beyond =
        Vec::from_iter(pairs.iter().zip(&parts).zip(moved).map(|((step, part), moved)| {
            let spread = sides
                .reference
                .steps
                .get(step.label)
                .and_then(|it| it.cpu_spread)
                .unwrap_or_default();
            let is_gap = step.to.is_some_and(|it| it.kind == CostKind::Gap);
            let allowed = part.amounts[0] as f64 * (scatter - 1.0)
                + moved * (SCATTER - 1.0)
                + taken_over(*step) * SCATTER;
            // What lies between the steps is no new code, and goes by another name when they do.
            if is_gap && part.is_new { 0.0 } else { part.increase - allowed - spread.0 as f64 }
        }));
    let new =
        parts.iter().zip(&beyond).filter(|(it, _)| it.is_new).map(|(_, beyond)| beyond.max(0.0));
    let of_new = new.sum::<f64>() - replaced * SCATTER;
    let of_old = parts.iter().zip(&beyond).filter(|(it, _)| !it.is_new).map(|(_, beyond)| *beyond);
    let has_times = sides.have_step_times();
    let excess = of_old.filter(|_| has_times).fold(of_new, f64::max);

    let whole = sides.cpu().map_or(sides.from.total.0, |[from, _]| from);
    Some(of_parts(whole, excess, limit).explained_by(|reading| {
        let is_over = |(part, beyond): &(Part, f64)| {
            if part.is_new { of_new >= limit } else { has_times && *beyond >= limit }
        };
        let over = parts.into_iter().zip(beyond).filter(is_over).map(|(part, _)| part);
        blame::findings(sides, reading, over.collect())
    }))
}

/// With fewer processors a step does what a background thread did. Its allocation shows how much CPU time that is.
fn taken_over(sides: Sides) -> impl Fn(Pair) -> f64 {
    let sum = |amount: &dyn Fn(Pair) -> i64| sides.steps().map(amount).fold(0, i64::saturating_add);
    let in_steps = sum(&|step| step.increase(Measure::Allocated));
    let in_all = sides.work(Measure::Allocated).map_or(in_steps, |[from, to]| to - from);
    let bytes = in_steps.saturating_sub(in_all).max(0);
    let earlier = |measure| sum(&|step| step.amounts(measure)[0]);
    let for_a_byte = share(earlier(Measure::Cpu), earlier(Measure::Allocated));
    move |step| step.increase(Measure::Allocated).clamp(0, bytes) as f64 * for_a_byte
}
