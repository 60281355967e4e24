//! The work of two entries of a history, which keeps only totals.

use super::finding::{WorkLimits, WorkVerdict};
use super::waiting::INCIDENTAL;
use super::{WorkChange, machine};
use crate::analysis::regression::limits::Limits;
use crate::model::{Entry, Environment, Measure, Nanos, Summary};

/// A short name for what the summary's work depends on. Without counts that is the processor.
pub fn conditions(summary: &Summary) -> Option<String> {
    let environment = &summary.environment;
    let has_counts = WorkLimits::COUNTS.iter().any(|count| summary.work.get(*count).is_some());
    let conditions = match has_counts {
        true => serde_json::json!([environment.counted_under, environment.path_length]).to_string(),
        false => environment.cpu_model.clone().unwrap_or_default(),
    };
    (!summary.work.is_unknown()).then(|| machine::short_name(&conditions))
}

/// A short name for what its totals depend on.
pub fn machine(summary: &Summary) -> Option<String> {
    (!summary.totals.is_unknown()).then(|| machine::name(&summary.environment))
}

/// As far as the rules of the gate read one.
fn summary(entry: &Entry, time: i64) -> Summary {
    let [cpu_model, paced_by, heap] = [(); 3].map(|()| entry.machine.clone());
    let environment =
        Environment { runtime: entry.runtime, cpu_model, paced_by, heap, ..Environment::default() };
    let Entry { work, totals, runs, .. } = *entry;
    Summary {
        total: Nanos(time),
        runs: runs.unwrap_or(1),
        work,
        totals,
        environment,
        ..Summary::default()
    }
}

/// Each entry comes with its time. For one from a log or an earlier version, `time` says what a slowdown is.
pub fn verdict(sides: [(&Entry, i64); 2], time: Limits, limits: WorkLimits) -> WorkVerdict {
    let [earlier, later] = sides;
    let is_known = |measure: &Measure| sides.iter().all(|(it, _)| it.work.get(*measure).is_some());
    let mut measures: Vec<_> = WorkLimits::COUNTS.into_iter().filter(is_known).collect();
    let stand_in = measures.is_empty().then_some(Measure::Cpu);
    measures.extend(stand_in.into_iter().chain([Measure::Blocked]).filter(is_known));
    if measures.is_empty() || earlier.0.counted_under != later.0.counted_under {
        return WorkVerdict::Unknown;
    }
    if sides.iter().all(|(it, _)| it.totals.waits().is_some()) {
        let [before, after] = sides.map(|(entry, time)| summary(entry, time));
        return WorkChange::between(&before, &after, limits).verdict;
    }
    let has_grown = |(from, from_time): (&Entry, i64), (to, to_time): (&Entry, i64)| {
        measures.iter().any(|&measure| {
            let [was, is] = [from, to].map(|entry| entry.work.get(measure).unwrap_or(0));
            // Times are no exact counts: they must hold a good part of a slowdown.
            let least = time.threshold(from_time) / 2;
            let incidental = (to_time.saturating_sub(is) as f64 * INCIDENTAL) as i64;
            match measure {
                Measure::Cpu => is - was >= least.max(to_time.saturating_sub(from_time) / 4),
                Measure::Blocked => is - was >= least.max(incidental),
                count => limits.of_count(count).is_more(was, is),
            }
        })
    };
    match (has_grown(earlier, later), has_grown(later, earlier)) {
        (true, _) => WorkVerdict::More,
        (_, true) => WorkVerdict::Less,
        _ => WorkVerdict::Same,
    }
}
