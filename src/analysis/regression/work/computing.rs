//! CPU time. A slower processor stretches it everywhere, so a step is held against the other steps.

use super::finding::{Finding, WHOLE_START};
use super::sides::{Pair, Sides};
use super::suspects::Suspects;
use crate::analysis::stats::median::midway;
use crate::model::{Measure, Nanos, Work, share};
use crate::runtime::vocabulary::COLLECTION;

const FEWEST_STEPS: usize = 5;

/// How far a step's CPU time scatters around the typical step's, mostly by when the JIT gets to its code.
const SCATTER: f64 = 1.5;

/// With more processors the JIT has more threads, and gets to a hot loop that much sooner.
const SCATTER_ACROSS_PROCESSORS: f64 = 5.0;

/// The scatter of a whole program, on one model of processor.
const SCATTER_OF_WHOLE: f64 = 2.0;

/// How many times as long the typical step computed.
fn pace(sides: Sides) -> Option<f64> {
    let amounts = sides.steps().map(|step| step.amounts(Measure::Cpu));
    let long = amounts.filter(|[from, to]| *from.min(to) >= Work::LEAST_CPU.0);
    let ratios: Vec<_> = long.map(|[from, to]| share(to, from)).collect();
    (ratios.len() >= FEWEST_STEPS).then(|| midway(ratios))
}

/// None where neither other steps nor a like processor say what to expect.
pub fn findings(sides: Sides, limit: Nanos) -> Option<Vec<Finding>> {
    let limit = limit.0.max(1) as f64;
    pace(sides).map(|pace| of_steps(sides, pace, limit)).or_else(|| of_whole(sides, limit))
}

fn of_whole(sides: Sides, limit: f64) -> Option<Vec<Finding>> {
    let [model, other] = [sides.from, sides.to].map(|side| side.environment.cpu_model.as_ref());
    let totals @ [from, to] = sides.totals(Measure::Cpu).filter(|_| model == other)?;
    let spread = sides.reference.work_spread.get(Measure::Cpu).unwrap_or(0);
    let excess = to as f64 - from as f64 * SCATTER_OF_WHOLE - spread as f64;
    let finding = Finding::new(WHOLE_START, Measure::Cpu, totals, excess / limit);
    Some(Vec::from_iter((excess >= limit).then_some(finding)))
}

fn of_steps(sides: Sides, pace: f64, limit: f64) -> Vec<Finding> {
    let sum = |amount: &dyn Fn(Pair) -> i64| sides.steps().map(amount).fold(0, i64::saturating_add);
    // With fewer processors a step does what a background thread did. Its allocation shows how much.
    let in_steps = sum(&|step| step.increase(Measure::Allocated));
    let in_all = sides.totals(Measure::Allocated).map_or(in_steps, |[from, to]| to - from);
    let taken_over = in_steps.saturating_sub(in_all).max(0);
    let earlier = |measure| sum(&|step| step.amounts(measure)[0]);
    let for_a_byte = share(earlier(Measure::Cpu), earlier(Measure::Allocated));

    let [processors, other] = [sides.from, sides.to].map(|side| side.environment.processors);
    let scatter = if processors == other { SCATTER } else { SCATTER_ACROSS_PROCESSORS };

    let mut suspects = Suspects::default();
    // A baseline without that step has the collections inside the others.
    for step in sides.steps().filter(|it| it.label != COLLECTION || it.from.is_some()) {
        let [from, to] = step.amounts(Measure::Cpu).map(|amount| amount as f64);
        let taken = step.increase(Measure::Allocated).clamp(0, taken_over) as f64 * for_a_byte;
        let spread = sides.reference.steps.get(step.label).and_then(|cost| cost.cpu_spread);
        let excess =
            to / pace - from * scatter - taken * SCATTER - spread.unwrap_or_default().0 as f64;
        if excess >= limit {
            suspects.steps.push((step, to / pace - from, excess));
        } else if from - to / pace >= (from / 2.0).max(limit / 2.0) {
            suspects.lost += from - to / pace;
        }
    }
    suspects.findings(Measure::Cpu, SCATTER, limit)
}
