//! A run held against a baseline.

use super::diff::{Diff, NoSharedClock};
use super::gates::{Gate, Judged, LacksData, Rules};
use super::summarize::summarize;
use crate::analysis::profile::Profile;
use crate::analysis::report::{starved, warnings};
use crate::analysis::stable;
use crate::model::{Code, Recording, Summary, Warning, Work, secrets, service};

#[derive(Debug, thiserror::Error)]
pub enum Uncheckable {
    #[error(transparent)]
    Clock(#[from] NoSharedClock),
    #[error(transparent)]
    Gate(#[from] LacksData),
    #[error(
        "what counts as ready has changed, from \"{0}\" to \"{1}\"\nGive the flags that the baseline \
         had, or write a new one with `coldstart baseline`."
    )]
    Readiness(String, String),
    #[error(
        "the baseline is of the service {0}, and this run of {1}\nPick that one with --service, or \
         write a new baseline with `coldstart baseline --service`."
    )]
    Service(String, String),
}

/// A median of five is moved by no two wild runs.
pub const RUNS: u32 = 5;

/// For a verdict that stays in doubt. It is then taken as it stands.
pub const MOST_RUNS: u32 = 7;

/// The work where both sides have it, and else the time. A start that is yet to be made is taken to have it.
pub fn default_gates(reference: &Summary, recording: Option<&Recording>) -> &'static [Gate] {
    let is_more_than_cpu = |work: Work| !Work { cpu_ns: None, ..work }.is_unknown();
    let later =
        recording.map(|it| (Profile::of(it).work(), !it.reported().critical_path.is_empty()));
    match later {
        _ if reference.totals.waits().is_none() && !is_more_than_cpu(reference.work) => {
            &[Gate::StartupTime]
        }
        Some((work, false)) if !is_more_than_cpu(work) => &[Gate::StartupTime],
        // Nothing else would show a sleep.
        Some((Work { blocked_ns: None, .. }, false)) => &[Gate::StartupTime, Gate::Work],
        _ => &[Gate::Work],
    }
}

/// Work holds still, and so do the beans.
pub fn needs_one_start(armed: &[Gate]) -> bool {
    armed.contains(&Gate::Work) && !armed.iter().any(|gate| gate.is_on_time())
}

pub struct Check<'a> {
    pub recording: &'a Recording,
    pub gates: Vec<Judged>,
    /// None where only budgets were checked.
    pub diff: Option<Diff>,
    pub warnings: Vec<Warning>,
    /// What a sentence calls the reference and the recording.
    pub sides: [&'static str; 2],
}

impl<'a> Check<'a> {
    pub fn of(
        recording: &'a Recording,
        reference: Option<Summary>,
        armed: &[Gate],
        rules: &Rules,
    ) -> Result<Self, Uncheckable> {
        let was = reference.as_ref().and_then(|it| it.environment.ready_when.clone());
        let is = recording.head.environment.ready_when.as_deref().map(stable::without_folders);
        let needs_baseline = armed.iter().any(|gate| gate.needs_baseline());
        if let Some((was, is)) = was.zip(is)
            && needs_baseline
            && !secrets::could_be_equal(&was, &is)
        {
            return Err(Uncheckable::Readiness(was, is.into_owned()));
        }
        let was = reference.as_ref().and_then(|it| it.environment.service.clone());
        if let Some((was, is)) = was.zip(recording.head.environment.service.clone())
            && needs_baseline
            && !service::is_same(&was, &is)
        {
            return Err(Uncheckable::Service(was, is));
        }
        let diff = reference.map(|it| Diff::between(it, summarize(recording), rules.work));
        let diff = diff.transpose()?;
        let gates = armed.iter().map(|gate| rules.judge(*gate, recording, diff.as_ref()));
        let gates = gates.collect::<Result<_, _>>()?;
        let mut warnings = warnings(recording);
        if let Some(diff) = &diff {
            let starved =
                starved(diff.before.total, diff.before.work.queued_ns, diff.before.throttled);
            warnings.extend(starved.map(|it| it.about(rules.sides[0])));
            warnings.extend(diff.warnings.iter().cloned());
            warnings.extend(rules.blind_spot(diff).filter(|_| armed.contains(&Gate::StartupTime)));
        }
        if needs_one_start(armed) {
            warnings.retain(|warning| !warning.is(Code::FewRuns));
        }
        Ok(Self { recording, gates, diff, warnings, sides: rules.sides })
    }

    /// Why another start would help, to follow "since".
    pub fn reason_to_go_on(&self) -> Option<String> {
        let armed = Vec::from_iter(self.gates.iter().map(|gate| gate.name));
        if !needs_one_start(&armed) && self.recording.runs().len() < RUNS as usize {
            return Some(format!("a time is the median of {RUNS} starts"));
        }
        let Diff { work, calls, .. } = self.diff.as_ref()?;
        if armed.contains(&Gate::NewCall) && calls.as_ref().is_ok_and(|it| it.is_in_doubt) {
            return Some("it may make a new call, which only samples can show".to_owned());
        }
        (armed.contains(&Gate::Work) && work.is_in_doubt)
            .then(|| format!("the verdict is in doubt. So far, {}", work.message(self.sides)))
    }

    pub fn failed(&self) -> Vec<Gate> {
        self.gates.iter().filter(|gate| !gate.passed).map(|gate| gate.name).collect()
    }

    /// `PASS`, or `FAIL:` and the gates that failed.
    pub fn status(&self) -> String {
        let failed: Vec<_> = self.failed().iter().map(Gate::to_string).collect();
        if failed.is_empty() { "PASS".to_owned() } else { format!("FAIL:{}", failed.join(",")) }
    }
}
