//! Blocked time on the start-up thread, for a side whose processes were not sampled: a log, or an earlier baseline.
//! It does not tell a timer from a wait for a thread that computes.

use super::blame::{self, Part};
use super::machine;
use super::moves;
use super::reading::{Noise, Reading};
use super::sides::{Pair, Sides};
use super::waiting::{self, INCIDENTAL};
use crate::analysis::regression::explanation::ENOUGH_RUNS;
use crate::model::{Measure, Summary};

/// A wait that varies by less is for a timer, and not for another thread.
const STEADY: f64 = 0.02;

/// The stronger of the total and the steps, each of which is allowed only what it can have had by chance.
pub fn reading(sides: Sides) -> Option<Reading> {
    let totals =
        sides.work(Measure::Blocked).filter(|_| sides.both(|it| it.totals.waits()).is_none())?;
    let (limit, cpu) = (waiting::limit(sides), sides.work(Measure::Cpu));
    let growth = cpu.map_or(1.0, |[from, to]| crate::model::share(to, from).clamp(1.0, 2.0));
    let stretch = machine::stretch(sides) * growth;
    let excess = |[from, to]: [i64; 2], spread: Option<i64>, time: i64| {
        let (from, spread) = (from as f64, spread.unwrap_or(0).max(0) as f64);
        let is_steady =
            sides.reference.runs >= ENOUGH_RUNS && from >= limit && spread <= from * STEADY;
        let incidental = INCIDENTAL * time.saturating_sub(to).max(0) as f64;
        to as f64 - (from + spread) * if is_steady { 1.0 } else { stretch } - incidental
    };
    let is_foreground = |step: &Pair| step.to.or(step.from).is_some_and(|cost| !cost.background);
    let steps = sides.steps().filter(is_foreground).filter(|_| sides.have_step_times());
    let of_step = |step: Pair<'_>| {
        let spread = sides.reference.steps.get(step.label).and_then(|it| it.blocked_spread);
        excess(
            step.amounts(Measure::Blocked),
            spread.map(|it| it.0),
            step.amounts(Measure::Time)[1],
        )
    };
    let (mut parts, beyond): (Vec<_>, Vec<_>) =
        steps.map(|step| (Part::of_step(step, Measure::Blocked), of_step(step))).unzip();
    let moved = moves::discount(&mut parts, limit / 3.0);
    let beyond = beyond.iter().zip(moved).map(|(beyond, moved)| beyond - moved);
    let (parts, beyond): (Vec<_>, Vec<f64>) =
        parts.into_iter().zip(beyond).filter(|(_, beyond)| *beyond > 0.0).unzip();
    let of_steps: f64 = beyond.iter().sum();
    let spread = |side: &Summary| side.work_spread.get(Measure::Blocked);
    let of_total = excess(totals, spread(sides.reference), sides.to.total.0);
    let reading = Reading::of_total(
        Measure::Blocked,
        totals,
        of_total.max(of_steps),
        limit,
        Noise::Much(Noise::USUAL),
    );
    let reading = Reading { whole: sides.from.total.0 as f64, ..reading };
    Some(reading.explained_by(|reading| blame::findings(sides, reading, parts)))
}
