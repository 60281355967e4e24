//! The work of two entries of a history, which keeps only totals.

use super::finding::{WorkLimits, WorkVerdict};
use super::waiting::INCIDENTAL;
use crate::analysis::regression::limits::Limits;
use crate::model::{Entry, Measure, Summary};
use crate::runtime;

/// A short name for what the summary's work depends on. Without counts that is the processor.
pub fn conditions(summary: &Summary) -> Option<String> {
    let environment = &summary.environment;
    let has_counts = WorkLimits::COUNTS.iter().any(|count| summary.work.get(*count).is_some());
    let conditions = match has_counts {
        true => serde_json::json!([environment.counted_under, environment.path_length]).to_string(),
        false => environment.cpu_model.clone().unwrap_or_default(),
    };
    let mut sum = flate2::Crc::new();
    sum.update(conditions.as_bytes());
    (!summary.work.is_unknown()).then(|| format!("{:08x}", sum.sum()))
}

/// Each entry comes with its time. `time` says what a slowdown is.
pub fn verdict(sides: [(&Entry, i64); 2], time: Limits, limits: WorkLimits) -> WorkVerdict {
    let [earlier, later] = sides;
    let is_known = |measure: &Measure| sides.iter().all(|(it, _)| it.work.get(*measure).is_some());
    let mut measures: Vec<_> = WorkLimits::COUNTS.into_iter().filter(is_known).collect();
    let stand_in = measures.is_empty().then_some(Measure::Cpu);
    measures.extend(stand_in.into_iter().chain([Measure::Blocked]).filter(is_known));
    if measures.is_empty() || earlier.0.counted_under != later.0.counted_under {
        return WorkVerdict::Unknown;
    }
    let has_grown = |(from, from_time): (&Entry, i64), (to, to_time): (&Entry, i64)| {
        let has_names = runtime::of(to.runtime).traces_loads();
        measures.iter().any(|&measure| {
            let [was, is] = [from, to].map(|entry| entry.work.get(measure).unwrap_or(0));
            // Times are no exact counts: they must hold a good part of a slowdown.
            let least = time.threshold(from_time) / 2;
            let incidental = (to_time.saturating_sub(is) as f64 * INCIDENTAL) as i64;
            match measure {
                Measure::Cpu => is - was >= least.max(to_time.saturating_sub(from_time) / 4),
                Measure::Blocked => is - was >= least.max(incidental),
                Measure::Loaded if has_names => is - was > limits.modules as i64,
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
