//! Whether a change adds a material cost to a start. The totals decide, and the steps explain.

mod blame;
mod blocked;
mod clock;
mod computing;
mod counts;
pub mod finding;
pub mod history;
pub mod incomparable;
mod kernel;
mod loader;
mod machine;
mod moves;
pub mod reading;
mod sides;
#[cfg(test)]
mod tests;
mod waiting;

use itertools::Itertools;

use crate::model::{Measure, Summary};
use crate::runtime;
use crate::runtime::words::Words;
use finding::{Finding, WHOLE_START, WorkLimits, WorkVerdict};
use incomparable::Incomparable;
use reading::Reading;
use sides::Sides;

#[derive(Clone, Debug)]
pub struct WorkChange {
    pub verdict: WorkVerdict,
    /// Another start may change it.
    pub is_in_doubt: bool,
    /// The strongest first. Increases where there are any, and else decreases.
    pub findings: Vec<Finding>,
    /// What the verdict rests on, without their findings.
    pub readings: Vec<Reading>,
    /// What could be judged only coarsely or not at all, each as a sentence.
    pub caveats: Vec<String>,
    /// Why it is unknown.
    pub incomparable: Option<Incomparable>,
    /// The bytes that are put down to class loading.
    pub loader_effect: Option<i64>,
    pub words: &'static Words,
}

impl WorkChange {
    /// The steps of the two have been aligned.
    pub fn between(before: &Summary, after: &Summary, limits: WorkLimits) -> Self {
        let words = runtime::of(after.environment.runtime).words();
        let (findings, readings, caveats) = Default::default();
        let unknown = Self {
            verdict: WorkVerdict::Unknown,
            is_in_doubt: false,
            findings,
            readings,
            caveats,
            incomparable: Incomparable::between([before, after]),
            loader_effect: None,
            words,
        };
        if unknown.incomparable.is_some() {
            return unknown;
        }
        let (sides, starts) = (Sides::new(before, after, limits), after.runs);
        let mut readings = readings_of(sides);
        let is_settled = readings.iter().any(|it| it.is_over() && !it.is_in_doubt(starts));
        let is_in_doubt = !is_settled && readings.iter().any(|it| it.is_in_doubt(starts));
        let (mut verdict, mut findings) = (WorkVerdict::More, take_findings(&mut readings));
        if findings.is_empty() {
            let mut reversed = readings_of(sides.exchanged());
            reversed.retain(|it| !it.is_near(starts) && it.measure != Measure::Time);
            findings = take_findings(&mut reversed).into_iter().map(Finding::reversed).collect();
            verdict = if findings.is_empty() { WorkVerdict::Same } else { WorkVerdict::Less };
        }
        Self {
            verdict,
            is_in_doubt,
            findings: findings.into_iter().map(|it| it.with_message(words)).collect(),
            caveats: machine::caveats(sides, &readings, words),
            readings,
            loader_effect: counts::loader_effect(sides),
            ..unknown
        }
    }

    pub fn judged(&self) -> Vec<Measure> {
        self.readings.iter().map(|it| it.measure).unique().collect()
    }

    /// The one that has used the most of its limit.
    pub fn nearest(&self) -> Option<&Reading> {
        self.readings.iter().max_by(|one, other| one.strength().total_cmp(&other.strength()))
    }

    /// One sentence, without its full stop. `names` are those of the sides.
    pub fn message(&self, names: [&str; 2]) -> String {
        match (&self.incomparable, self.findings.first(), self.nearest()) {
            (Some(it), ..) => format!("work is not compared: {}", it.reason(names, self.words)),
            (_, Some(first), _) => format!("{} work: {}", self.verdict, first.message),
            (.., Some(nearest)) if nearest.strength() >= 0.005 => {
                let used = (nearest.strength() * 100.0).min(99.0);
                format!(
                    "the same work; {used:.0}% of the limit on {} is used",
                    nearest.name(self.words)
                )
            }
            _ => "the same work; none of any limit is used".to_owned(),
        }
    }
}

/// What one of a summary's own runs would have allocated if its class loading had been the summary's.
pub fn steady_bytes(summary: &Summary, run: &Summary) -> Option<i64> {
    let drift = counts::loader_effect(Sides::new(summary, run, WorkLimits::DEFAULT));
    Some(run.work.allocated_bytes?.saturating_sub(drift.unwrap_or(0)))
}

/// Of each rule that has its measures on both sides.
fn readings_of(sides: Sides) -> Vec<Reading> {
    let counts = WorkLimits::COUNTS.map(|measure| counts::reading(sides, measure));
    let rules = [
        computing::of_whole,
        waiting::reading,
        kernel::memory,
        kernel::counts,
        computing::of_steps,
        computing::of_new_commands,
        blocked::reading,
    ];
    let mut all = Vec::from_iter(counts.into_iter().chain(rules.map(|rule| rule(sides))).flatten());
    // The clock says least about why.
    let is_explained = all.iter().any(Reading::is_over);
    all.extend(clock::reading(sides).filter(|_| !is_explained));
    all
}

/// One that names a place comes before one that does not. But filling memory takes CPU time, so where the
/// memory has grown more, it comes before the CPU time of old code.
fn take_findings(readings: &mut [Reading]) -> Vec<Finding> {
    let totals = readings.iter().filter(|it| it.totals.is_some());
    let weighed =
        totals.filter(|it| matches!(it.measure, Measure::Memory | Measure::Cpu | Measure::Blocked));
    let strongest = weighed.max_by(|one, other| one.strength().total_cmp(&other.strength()));
    let is_memory_first = strongest.is_some_and(|it| it.measure == Measure::Memory && it.is_over());
    let rank = |it: &Finding| match it.measure {
        Measure::Memory if is_memory_first => 1,
        _ if it.label == WHOLE_START => 3,
        Measure::Cpu if is_memory_first && !it.is_new && it.versions.is_none() => 2,
        _ => 0,
    };
    let all = readings.iter_mut().flat_map(|it| std::mem::take(&mut it.findings));
    let ranked = all.sorted_by(|one, other| {
        rank(one).cmp(&rank(other)).then(other.strength.total_cmp(&one.strength))
    });
    ranked.unique_by(|it| (it.label.clone(), it.share.is_none().then_some(it.measure))).collect()
}
