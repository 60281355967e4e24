//! A baseline is rounded, so that most of its lines stay as they are when it is written again.

use std::collections::BTreeMap;

use crate::model::{Measure, Nanos, Summary, Work};
use crate::runtime;

/// The power of ten that gives the total three or four digits, and at most a millisecond.
pub fn natural_resolution(summary: &Summary) -> Nanos {
    Nanos(10i64.pow((summary.total.0 / 1000).clamp(1, 1_000_000).ilog10()))
}

pub fn rounded(mut summary: Summary, resolution: Nanos) -> Summary {
    let round = |time: Nanos| time.rounded_to(resolution);
    let round_as = |measure: Measure, time: Nanos| Nanos(measure.rounded(time.0));
    summary.phases.iter_mut().for_each(|phase| phase.total = round(phase.total));
    for cost in summary.steps.values_mut() {
        cost.self_time = round(cost.self_time);
        cost.span_time = cost.span_time.map(round);
        cost.work = cost.work.of_stored_step();
        let spread = cost.blocked_spread.map(|spread| round_as(Measure::Blocked, spread));
        cost.blocked_spread = spread.filter(|spread| *spread > Nanos::ZERO);
        cost.cpu_spread = cost.cpu_spread.map(|spread| round_as(Measure::Cpu, spread));
    }
    for place in summary.places.values_mut() {
        (place.cpu, place.wait) =
            (round_as(Measure::Cpu, place.cpu), round_as(Measure::Cpu, place.wait));
    }
    let is_exact = counts_exactly(&summary);
    for jar in summary.jars.iter_mut().flat_map(BTreeMap::values_mut) {
        if !is_exact {
            jar.loaded = Measure::Loaded.rounded(jar.loaded).max(jar.loaded.signum());
        }
        jar.modules_time = jar.modules_time.map(round);
        jar.beans_time = jar.beans_time.map(|time| round_as(Measure::Cpu, time));
    }
    let (work, work_spread) = (rounded_work(&summary), summary.work_spread.rounded());
    Summary { resolution: Some(resolution), work, work_spread, ..summary }
}

pub fn rounded_work(summary: &Summary) -> Work {
    let rounded = summary.work.rounded();
    if counts_exactly(summary) { Work { loaded: summary.work.loaded, ..rounded } } else { rounded }
}

fn counts_exactly(summary: &Summary) -> bool {
    runtime::of(summary.environment.runtime).traces_loads()
}
