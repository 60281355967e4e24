//! What changed between two summaries.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::calls::{CallChanges, Unheard};
use super::change::{Change, Changes, paired, step_pairs};
use super::explanation::{self, ENOUGH_RUNS, Explanation};
use super::libraries::{self, LibraryChange};
use super::likeness::{self, Difference};
use super::rounding::rounded;
use super::work::WorkChange;
use super::work::finding::WorkLimits;
use crate::analysis::profile::phases::off_application_clock;
use crate::analysis::stable;
use crate::analysis::wiring::structure::{WiringChanges, bean_changes};
use crate::model::{Cause, Clock, Code, Measure, Summary, Warning};

#[derive(Debug, thiserror::Error)]
pub enum NoSharedClock {
    #[error(
        "one side is timed from process start and the other is not, and with no Spring application \
         they share no clock\nRecord both in the same way."
    )]
    NoApplication,
    #[error(
        "a log lacks the line `process`, so it is timed from its first line that is left, and shares \
         no clock with a whole start\nFetch the log from its beginning."
    )]
    CutLog,
}

/// A step that is slow for another reason than it was.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct CauseChange {
    pub label: String,
    pub before: Cause,
    pub after: Cause,
}

pub struct Diff {
    /// Both are on one clock, and rounded alike.
    pub before: Summary,
    pub after: Summary,
    pub environment: Vec<Difference>,
    /// In the order of the run.
    pub phases: Vec<Change>,
    pub time: Changes,
    /// For each other measure that both sides have.
    pub measures: Vec<Changes>,
    pub work: WorkChange,
    /// Only where both sides were sampled.
    pub causes: Vec<CauseChange>,
    pub libraries: Vec<LibraryChange>,
    pub calls: Result<CallChanges, Unheard>,
    pub new_beans: Vec<String>,
    pub removed_beans: Vec<String>,
    pub wiring: WiringChanges,
    pub explanation: Explanation,
    pub warnings: Vec<Warning>,
}

impl Diff {
    pub fn between(
        before: Summary,
        after: Summary,
        limits: WorkLimits,
    ) -> Result<Self, NoSharedClock> {
        if before.lacks_its_zero() != after.lacks_its_zero() {
            return Err(NoSharedClock::CutLog);
        }
        let environment = likeness::differences(&before, &after);
        let mut warnings = Vec::new();
        let (before, after) = if before.clock == after.clock {
            (before, after)
        } else {
            let message = "one side lacks the start of the process, so both are compared on the \
                           application's clock, from SpringApplication.run to ready";
            warnings.push(Warning::new(Code::ApplicationClock, message));
            (on_application_clock(before)?, on_application_clock(after)?)
        };
        let (mut before, after) = match before.resolution.max(after.resolution) {
            Some(resolution) => (rounded(before, resolution), rounded(after, resolution)),
            None => (before, after),
        };
        stable::align(&mut before.steps, &after.steps);
        let names = |side: &Summary| side.phases.iter().map(|it| (it.name.clone(), ())).collect();
        let renamed = BTreeMap::from_iter(stable::renamed(&names(&before), &names(&after)));
        for phase in &mut before.phases {
            phase.name = renamed.get(&phase.name).unwrap_or(&phase.name).clone();
        }
        if before.runs.min(after.runs) < ENOUGH_RUNS {
            let runs = format!("{} before, {} after", before.runs, after.runs);
            let message = format!("with so few runs ({runs}), several percent can be noise");
            warnings.push(Warning::new(Code::FewRuns, message));
        }

        let phases = [&before, &after].map(|side| side.phases.iter());
        let phases = paired(phases.map(|all| all.map(|it| (&it.name, it.total.0)).collect()));
        let steps = step_pairs(&before, &after, Measure::Time);
        let by = |measure| Changes::between(&before, &after, measure);
        let (new_beans, removed_beans) = bean_changes(&before, &after);
        let causes = after.steps.iter().filter_map(|(label, cost)| {
            let (before, after) = before.steps.get(label)?.cause.zip(cost.cause)?;
            (before != after).then(|| CauseChange { label: label.clone(), before, after })
        });
        let libraries = libraries::changes(&before, &after);
        Ok(Self {
            causes: causes.collect(),
            wiring: WiringChanges::between(&before, &after),
            explanation: explanation::explain(&before, &after, &steps, &environment, &libraries),
            libraries,
            calls: CallChanges::between(&before, &after),
            phases,
            time: by(Measure::Time).expect("every summary has a time"),
            measures: Measure::WORK.into_iter().filter_map(by).collect(),
            work: WorkChange::between(&before, &after, limits),
            new_beans,
            removed_beans,
            environment,
            warnings,
            before,
            after,
        })
    }

    pub fn by(&self, measure: Measure) -> Option<&Changes> {
        self.measures.iter().chain([&self.time]).find(|changes| changes.measure == measure)
    }
}

fn on_application_clock(mut summary: Summary) -> Result<Summary, NoSharedClock> {
    if summary.clock == Clock::Process {
        summary.total = summary.application.ok_or(NoSharedClock::NoApplication)?;
        (summary.clock, summary.min, summary.max) = (Clock::Application, None, None);
        for off in off_application_clock() {
            summary.phases.retain(|phase| phase.name != off.name);
            summary.steps.remove(&off.gap_name);
        }
    }
    Ok(summary)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::regression::explanation::Kind;
    use crate::analysis::regression::summarize::summarize;
    use crate::made_up::{self, ms};
    use crate::model::{Measure, Nanos, Recording};

    const SIX: [(&str, i64); 6] =
        [("a", 100), ("b", 100), ("c", 100), ("d", 100), ("e", 100), ("f", 100)];

    fn summary(beans: &[(&str, i64)]) -> Summary {
        summarize(&made_up::beans(0, beans, &[]))
    }

    fn dump() -> Summary {
        Summary { clock: Clock::Application, source: "actuator".into(), ..summary(&[("a", 100)]) }
    }

    fn diff(before: &[(&str, i64)], after: &[(&str, i64)]) -> Diff {
        between(summary(before), summary(after)).unwrap()
    }

    fn between(before: Summary, after: Summary) -> Result<Diff, NoSharedClock> {
        Diff::between(before, after, WorkLimits::DEFAULT)
    }

    #[test]
    fn changes_are_ranked_and_sum_to_the_whole() {
        let before = [("same", 5), ("gone", 30), ("grew", 10)];
        let diff = diff(&before, &[("same", 5), ("grew", 60), ("new", 20)]);
        let labels: Vec<_> = diff.time.steps.iter().map(|change| change.label.as_str()).collect();
        assert_eq!(labels, ["grew", "new", "gone"]);
        assert_eq!((diff.time.delta(), diff.time.remainder(&diff.time.steps)), (ms(40).0, 0));
        assert_eq!((diff.new_beans, diff.removed_beans), (vec!["new".into()], vec!["gone".into()]));
    }

    #[test]
    fn a_generated_name_is_the_same_step_in_both_runs() {
        assert!(diff(&[("a.Post@6c4f1ca0", 10)], &[("a.Post@1f2e3d4c", 10)]).time.steps.is_empty());
    }

    #[test]
    fn a_side_without_the_process_start_moves_both_to_the_applications_clock() {
        let diff = between(dump(), summarize(&made_up::beans(900, &[("a", 130)], &[]))).unwrap();
        assert_eq!((diff.time.delta(), diff.time.steps.len()), (ms(30).0, 1));
        assert!(diff.warnings[0].is(Code::ApplicationClock));
    }

    #[test]
    fn sides_that_share_no_clock_are_refused() {
        assert!(between(dump(), summarize(&made_up::events(&["50 1 ready"]))).is_err());
    }

    #[test]
    fn the_finer_side_is_rounded_like_the_baseline() {
        let diff = between(rounded(summary(&[("a", 104)]), ms(10)), summary(&[("a", 103)]));
        assert!(diff.unwrap().time.steps.is_empty());
    }

    #[test]
    fn one_slower_step_is_blamed() {
        let mut after = SIX;
        after[2].1 = 400;
        let Explanation { kind, suspects, .. } = diff(&SIX, &after).explanation;
        assert_eq!((kind, suspects), (Kind::Localized, vec!["c".into()]));
    }

    #[test]
    fn when_all_steps_stretch_none_is_blamed() {
        let explanation = diff(&SIX, &SIX.map(|(name, time)| (name, time * 2))).explanation;
        assert_eq!((explanation.kind, explanation.median_ratio), (Kind::Uniform, Some(2.0)));
        assert!(explanation.suspects.is_empty());
    }

    #[test]
    fn a_few_steps_cannot_tell_the_machine_from_the_code() {
        assert_eq!(diff(&SIX[..2], &[("a", 100), ("b", 400)]).explanation.kind, Kind::Unknown);
    }

    #[test]
    fn each_measure_that_both_sides_have_is_compared() {
        let [before, after] =
            [(100, 30), (160, 90)].map(|(classes, cpu)| made_up::counted(classes, cpu));
        let diff = between(summarize(&before), summarize(&after)).unwrap();
        let moved = |measure| {
            diff.by(measure).map(|it| (it.delta(), it.steps.first().map(|step| step.delta)))
        };
        assert_eq!(moved(Measure::Time), Some((0, None)));
        assert_eq!(moved(Measure::Loaded), Some((60, Some(60))));
        assert_eq!(moved(Measure::Cpu), Some((ms(60).0, Some(ms(60).0))));
        assert!(between(summary(&SIX), summarize(&after)).unwrap().measures.is_empty());
    }

    fn spans(spans: &[(&str, i64)]) -> Recording {
        let (mut lines, mut now) = (Vec::new(), 0);
        for (name, time) in spans {
            lines.extend([format!("{now} 1 begin 1 {name}"), format!("{} 1 end 1", now + time)]);
            now += time;
        }
        made_up::events(&[lines, vec![format!("{now} 1 ready")]].concat())
    }

    #[test]
    fn a_count_in_a_name_may_change_and_numbered_steps_stay_apart() {
        let before = spans(&[("load 12 plugins", 100), ("shard 1", 10), ("shard 2", 20)]);
        let after =
            spans(&[("load 13 plugins", 130), ("shard 1", 10), ("shard 2", 20), ("shard 3", 5)]);
        let steps = between(summarize(&before), summarize(&after)).unwrap().time.steps;
        let steps: Vec<_> =
            steps.iter().map(|it| (&*it.label, it.before.map(Nanos), Nanos(it.delta))).collect();
        assert_eq!(steps, [("load 13 plugins", Some(ms(100)), ms(30)), ("shard 3", None, ms(5))]);
    }

    #[test]
    fn so_may_it_between_the_runs_of_one_side() {
        let runs = ["read 7 files", "read 8 files", "read 9 files"].map(|it| spans(&[(it, 100)]));
        let steps = summarize(&made_up::runs(runs)).steps;
        assert_eq!(Vec::from_iter(steps.values().map(|it| it.self_time)), [ms(100)]);
    }
}
