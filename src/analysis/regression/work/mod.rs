//! Whether a start does more than it did, by the measures that a busy machine does not move.

mod computing;
mod counts;
pub mod finding;
pub mod history;
pub mod incomparable;
mod loader;
mod modules;
mod sides;
mod suspects;
#[cfg(test)]
mod tests;
mod waiting;

use itertools::Itertools;

use crate::model::{Measure, Summary};
use crate::runtime;
use crate::runtime::words::Words;
use finding::{Finding, WorkLimits, WorkVerdict};
use incomparable::Incomparable;
use sides::Sides;

#[derive(Clone, Debug)]
pub struct WorkChange {
    pub verdict: WorkVerdict,
    /// The strongest first. Increases where there are any, and else decreases.
    pub findings: Vec<Finding>,
    /// What the verdict rests on.
    pub judged: Vec<Measure>,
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
        let (verdict, findings, judged) = (WorkVerdict::Unknown, Vec::new(), Vec::new());
        let incomparable = Incomparable::between([before, after]);
        let unknown = Self { verdict, findings, judged, incomparable, loader_effect: None, words };
        if unknown.incomparable.is_some() {
            return unknown;
        }
        let sides = Sides { from: before, to: after, reference: before };
        let (judged, increases) = increases_of(sides, limits);
        if judged.is_empty() {
            return Self { incomparable: Some(Incomparable::Processors), ..unknown };
        }
        let (mut verdict, mut findings) = (WorkVerdict::More, increases);
        if findings.is_empty() {
            let (_, decreases) = increases_of(Sides { from: after, to: before, ..sides }, limits);
            verdict = if decreases.is_empty() { WorkVerdict::Same } else { WorkVerdict::Less };
            findings = decreases.into_iter().map(Finding::reversed).collect();
        }
        let findings = findings.into_iter().map(|it| it.with_message(words)).collect();
        Self { verdict, findings, judged, loader_effect: counts::loader_effect(sides), ..unknown }
    }

    /// One sentence, without its full stop. `names` are those of the sides.
    pub fn message(&self, names: [&str; 2]) -> String {
        match (&self.incomparable, self.findings.first()) {
            (Some(it), _) => format!("work is not compared: {}", it.reason(names, self.words)),
            (_, Some(first)) => format!("{} work: {}", self.verdict, first.message),
            _ => {
                let mut names = self.judged.iter().map(|measure| self.words.name_of(*measure));
                format!("the same work, by {}", names.join(", "))
            }
        }
    }
}

/// What one of a summary's own runs would have allocated if its class loading had been the summary's.
pub fn steady_bytes(summary: &Summary, run: &Summary) -> Option<i64> {
    let drift = counts::loader_effect(Sides { from: summary, to: run, reference: summary });
    Some(run.work.allocated_bytes?.saturating_sub(drift.unwrap_or(0)))
}

/// The measures that could be judged, and their findings.
fn increases_of(sides: Sides, limits: WorkLimits) -> (Vec<Measure>, Vec<Finding>) {
    let has_names = runtime::of(sides.to.environment.runtime).traces_loads();
    let of_count = |measure| {
        let findings = |totals| match measure == Measure::Loaded && has_names {
            true => modules::findings(sides, limits.modules),
            false => counts::findings(sides, totals, limits.of_count(measure)),
        };
        (measure, sides.totals(measure).map(findings))
    };
    let all = WorkLimits::COUNTS.map(of_count).into_iter().chain([
        (Measure::Cpu, computing::findings(sides, limits.cpu)),
        (Measure::Blocked, waiting::findings(sides, limits.blocked)),
    ]);
    let (judged, findings): (_, Vec<_>) =
        all.filter_map(|(measure, found)| Some((measure, found?))).unzip();
    let mut findings = findings.concat();
    findings.sort_by(|one, other| other.strength.total_cmp(&one.strength));
    (judged, findings)
}
