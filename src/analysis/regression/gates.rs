//! The gates of `check`. Time is gated once, on the total; the gates on beans have their own file.

use schemars::JsonSchema;
use serde::Serialize;
use strum::{Display, VariantArray};

use super::bean_gates::{self, BeanRules, Judgement};
use super::budget::{self, Budget};
use super::calls::Unheard;
use super::diff::Diff;
use super::forbidden;
use super::limits::Limits;
use super::requests;
use super::work::finding::{WorkLimits, WorkVerdict};
use super::work::incomparable::Incomparable;
use crate::model::{Code, Nanos, Recording, Summary, Warning, share};
use crate::runtime::words::Words;

/// What a check calls its two sides.
pub const SIDES: [&str; 2] = ["the baseline", "this run"];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, Display, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Gate {
    StartupTime,
    Budget,
    Work,
    SlowBean,
    BeanCount,
    NewCycle,
    ConditionChanged,
    BoundaryViolation,
    FirstRequest,
    Forbidden,
    NewCall,
}

impl Gate {
    pub fn needs_baseline(self) -> bool {
        !matches!(self, Self::Budget | Self::Forbidden)
    }

    pub fn is_on_time(self) -> bool {
        matches!(self, Self::StartupTime | Self::Budget | Self::SlowBean | Self::FirstRequest)
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "GateResult")]
pub struct Judged {
    pub name: Gate,
    pub passed: bool,
    pub message: String,
}

/// A gate that cannot see must not pass.
#[derive(Debug, thiserror::Error)]
#[error("the gate `{gate}` cannot judge this start: {lack}")]
pub struct LacksData {
    gate: Gate,
    lack: String,
}

pub struct Rules {
    pub sides: [&'static str; 2],
    pub limits: Limits,
    pub work: WorkLimits,
    pub requests: Limits,
    pub budgets: Vec<Budget>,
    pub beans: BeanRules,
    /// Libraries and modules.
    pub forbidden: Vec<String>,
}

impl Rules {
    pub fn judge(
        &self,
        gate: Gate,
        recording: &Recording,
        diff: Option<&Diff>,
    ) -> Result<Judged, LacksData> {
        let judgement = match (gate, diff) {
            (Gate::Budget, _) => budget::judge(&self.budgets, recording),
            (Gate::Forbidden, _) => forbidden::judge(&self.forbidden, recording),
            (_, None) => Err("there is no baseline".to_owned()),
            (Gate::StartupTime, Some(diff)) => growth(diff, self.limits),
            (Gate::Work, Some(diff)) => work(diff, self.sides),
            (Gate::NewCall, Some(diff)) => {
                diff.calls.as_ref().map(|it| it.judge()).map_err(|it| it.message(self.sides))
            }
            (Gate::FirstRequest, Some(diff)) => {
                requests::judge(&diff.before, recording, self.requests)
            }
            (Gate::SlowBean, Some(diff)) => self.beans.slow_beans(diff),
            (Gate::BeanCount, Some(diff)) => self.beans.bean_count(diff),
            (Gate::NewCycle, Some(diff)) => bean_gates::new_cycles(diff),
            (Gate::ConditionChanged, Some(diff)) => bean_gates::changed_conditions(diff, recording),
            (Gate::BoundaryViolation, Some(diff)) => self.beans.violations(diff, recording),
        };
        let (passed, message) = judgement.map_err(|lack| LacksData { gate, lack })?;
        Ok(Judged { name: gate, passed, message })
    }

    /// The absolute limit is made for services, and hides a fast program's doubling.
    pub fn blind_spot(&self, diff: &Diff) -> Option<Warning> {
        let (total, limit) = (diff.before.total, Nanos(self.limits.absolute));
        let message = format!(
            "{} starts in {total}, less than --max-increase ({limit}), so the startup-time gate \
             cannot see much. Lower that limit.",
            self.sides[0]
        );
        (total < limit).then(|| Warning::new(Code::CoarseGate, message))
    }
}

/// On the total of the limits' measure.
fn growth(diff: &Diff, limits: Limits) -> Judgement {
    let lack = || format!("a side has no {}", limits.measure.definition().name);
    let changes = diff.by(limits.measure).ok_or_else(lack)?;
    let passed = !limits.is_more(changes.before, changes.after);
    let percent = share(changes.delta(), changes.before) * 100.0;
    let delta = limits.measure.amount(changes.delta());
    Ok((passed, format!("{delta:+} ({percent:+.1}%); {}", limits.against(passed))))
}

fn work(diff: &Diff, sides: [&str; 2]) -> Judgement {
    match &diff.work.incomparable {
        Some(incomparable) => Err(refusal(incomparable, sides, diff.work.words)),
        None => Ok((diff.work.verdict != WorkVerdict::More, diff.work.message(sides))),
    }
}

fn refusal(incomparable: &Incomparable, sides: [&str; 2], words: &Words) -> String {
    format!("{}\n{}", incomparable.reason(sides, words), incomparable.advice())
}

/// What can be told before any start.
pub fn require_data(armed: &[Gate], reference: &Summary) -> Result<(), LacksData> {
    if armed.contains(&Gate::Work) && reference.work.is_unknown() {
        let lack = refusal(&Incomparable::Lacks(0, None), SIDES, &Words::OTHER);
        return Err(LacksData { gate: Gate::Work, lack });
    }
    if let Some(unheard) = Unheard::of(0, reference).filter(|_| armed.contains(&Gate::NewCall)) {
        return Err(LacksData { gate: Gate::NewCall, lack: unheard.message(SIDES) });
    }
    if armed.contains(&Gate::FirstRequest) && reference.first_requests.is_empty() {
        let lack = format!("the baseline has no first request\n{}", requests::NOT_IN_BASELINE);
        return Err(LacksData { gate: Gate::FirstRequest, lack });
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::analysis::regression::summarize::summarize;
    use crate::made_up::{self, ms};
    use crate::model::Measure;

    fn rules(budgets: &[&str]) -> Rules {
        Rules {
            sides: SIDES,
            limits: Limits { measure: Measure::Time, absolute: ms(500).0, percent: 20.0 },
            work: WorkLimits::DEFAULT,
            requests: Limits { measure: Measure::Time, absolute: ms(200).0, percent: 50.0 },
            budgets: budgets.iter().map(|budget| budget.parse().unwrap()).collect(),
            forbidden: vec!["pandas".to_owned()],
            beans: BeanRules {
                slow_bean: ms(100),
                slow_bean_margin: ms(20),
                max_new_beans: 1,
                modules: Vec::new(),
            },
        }
    }

    fn judge(gate: Gate, before: &Recording, after: &Recording) -> Result<Judged, LacksData> {
        rules(&[]).judge(gate, after, Some(&diff(before, after)))
    }

    fn passes(gate: Gate, before: &[(&str, i64)], after: &[(&str, i64)]) -> bool {
        judge(gate, &made_up::beans(0, before, &[]), &made_up::beans(0, after, &[])).unwrap().passed
    }

    fn diff(before: &Recording, after: &Recording) -> Diff {
        Diff::between(summarize(before), summarize(after), WorkLimits::DEFAULT).unwrap()
    }

    #[test]
    fn the_total_fails_only_when_it_reaches_both_limits() {
        let passed = |(before, after)| passes(Gate::StartupTime, &[("a", before)], &[("a", after)]);
        assert_eq!([(1000, 1499), (5000, 5999), (5000, 100)].map(passed), [true; 3]);
        assert_eq!([(1000, 1500), (5000, 6000)].map(passed), [false; 2]);
    }

    #[test]
    fn a_bean_becomes_slow_past_the_margin_and_a_slow_one_by_half() {
        let passed = |(before, after)| passes(Gate::SlowBean, &[("a", before)], &[("a", after)]);
        assert_eq!([(90, 120), (400, 599)].map(passed), [true; 2]);
        assert_eq!([(90, 121), (400, 600)].map(passed), [false; 2]);
        assert!(!passes(Gate::SlowBean, &[("a", 1)], &[("a", 1), ("new", 121)]));
    }

    #[test]
    fn the_bean_count_may_grow_by_what_is_allowed() {
        let beans = [("a", 1), ("b", 1), ("c", 1)];
        assert!(passes(Gate::BeanCount, &beans[..1], &beans[..2]));
        assert!(!passes(Gate::BeanCount, &beans[..1], &beans));
    }

    #[test]
    fn a_gate_without_its_data_does_not_pass() {
        let bare = made_up::events(&["50 1 ready"]);
        for &gate in Gate::VARIANTS.iter().filter(|gate| **gate != Gate::StartupTime) {
            assert!(judge(gate, &bare, &bare).is_err(), "{gate:?}");
        }
        assert!(rules(&[]).judge(Gate::StartupTime, &bare, None).is_err());
    }

    #[test]
    fn a_budget_is_for_the_whole_start_or_between_two_marks() {
        let recording = made_up::events(&["10 1 mark main", "50 1 mark up", "80 1 ready"]);
        let passed = |budget| {
            rules(&[budget]).judge(Gate::Budget, &recording, None).ok().map(|it| it.passed)
        };
        for (budget, expected) in [
            ("80ms", Some(true)),
            ("79ms", Some(false)),
            ("main..up=40ms", Some(true)),
            ("up..=29ms", Some(false)),
            ("up..main=1s", None),
            ("mian..up=1s", None),
        ] {
            assert_eq!(passed(budget), expected, "{budget}");
        }
    }

    #[test]
    fn any_measure_can_be_gated_if_both_sides_have_it() {
        let limits = Limits { measure: Measure::Loaded, absolute: 10, percent: 2.0 };
        let against = |after| growth(&diff(&made_up::counted(1000, 5), &after), limits);
        assert!(against(made_up::counted(1019, 5)).unwrap().0);
        let failure = (false, "+20 (+2.0%); that reaches 10 and 2%".into());
        assert_eq!(against(made_up::counted(1020, 5)), Ok(failure));
        let lack = "a side has no classes loaded".into();
        assert_eq!(against(made_up::events(&["100 1 ready"])), Err(lack));
    }
}
