//! `coldstart check`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum, ValueHint};
use strum::VariantArray;

use super::command::{Command, Scope};
use crate::analysis::regression::bean_gates::BeanRules;
use crate::analysis::regression::budget::Budget;
use crate::analysis::regression::check::{self, MOST_RUNS, RUNS, Uncheckable, default_gates};
use crate::analysis::regression::gates::{Gate, Rules, SIDES, require_data};
use crate::analysis::regression::limits::Limits;
use crate::analysis::regression::summarize::summarize;
use crate::analysis::wiring::modules::Module;
use crate::cli::config::modules;
use crate::cli::config::project::Project;
use crate::cli::exit::Exit;
use crate::cli::flags::against::{AgainstFlags, between_checkouts};
use crate::cli::flags::baseline_file::{BaselineFlags, read_baseline};
use crate::cli::flags::forbid::ForbidFlags;
use crate::cli::flags::subject::Subject;
use crate::cli::flags::values::percent;
use crate::cli::invocation::Invocation;
use crate::cli::output::destination::{check_writable, write_file};
use crate::cli::output::format::Extra;
use crate::cli::output::status_file;
use crate::experiment::against::{self, Measured, Pairing};
use crate::experiment::pairs::FEWEST_FOR_WORK;
use crate::experiment::series::Gating;
use crate::experiment::warming::Warming;
use crate::model::service::Wanted;
use crate::model::{Baseline, Environment, Measure, Nanos, Recording, Summary};
use crate::render::reports::check::Checked;
use crate::text::shell;

/// Hold a run against the baseline or the merge base, and fail if it got worse
#[derive(Args)]
#[command(
    after_help = "Examples:\n  coldstart check --against main --build 'mvn -q package' -- java -jar target/app.jar\n  \
                        coldstart check -- java -jar app.jar\n  \
                        coldstart check --budget 8s --budget 'main..listening=200ms'"
)]
pub struct Check {
    /// The gates that can fail the check [default: work where both sides have it, else startup-time]
    #[arg(long, value_name = "GATE,...", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Gate>,

    /// Arms `budget`: the most for the whole start (8s), between two marks (MARK..MARK=200ms), or as first-request=300ms
    #[arg(long, value_name = "BUDGET")]
    budget: Vec<Budget>,

    #[command(flatten)]
    forbid: ForbidFlags,

    /// For `slow-bean`: a bean with this much self time is slow
    #[arg(long, value_name = "DURATION", default_value = "100ms")]
    slow_bean: Nanos,

    /// For `slow-bean`: how far past that a bean must be to have become slow
    #[arg(long, value_name = "DURATION", default_value = "20ms")]
    slow_bean_margin: Nanos,

    /// For `first-request`: one fails when it takes this much longer, and reaches the share too
    #[arg(long, value_name = "DURATION", default_value = "200ms")]
    max_request_increase: Nanos,

    /// For `first-request`: that share
    #[arg(long, value_name = "N", default_value = "50", value_parser = percent)]
    max_request_percent: f64,

    /// Arms `bean-count`: how many more bean definitions are allowed
    #[arg(long, value_name = "N")]
    max_new_beans: Option<u64>,

    /// Write PASS, or FAIL: and the gates, to this file
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    status_file: Option<PathBuf>,

    /// Show this many of the steps that moved
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    #[command(flatten)]
    subject: Subject,

    #[command(flatten)]
    against: AgainstFlags,

    #[command(flatten)]
    file: BaselineFlags,
}

impl Command for Check {
    const NAME: &str = "check";
    const SCOPE: Scope = Scope::AllTargets;
    const COMMON: &[&str] = &["against", "build", "baseline", "budget", "forbid"];
    const FITS_A_SCREEN: bool = true;
    const FORMATS: &[Extra] = &[Extra::Export, Extra::Junit];

    fn execute(self, invocation: &Invocation) -> Result<Exit> {
        if let Some(file) = &self.status_file {
            status_file::clear(file)?;
            check_writable(file)?;
        }
        if self.fail_on.contains(&Gate::Budget) && self.budget.is_empty() {
            bail!("the gate `budget` needs a limit\nGive one with --budget, such as --budget 8s.");
        }
        self.forbid.require_names(&self.fail_on)?;
        let modules = invocation.project.modules()?;
        if self.fail_on.contains(&Gate::BoundaryViolation) && modules.len() < 2 {
            bail!(
                "the gate boundary-violation needs at least two modules in coldstart.toml\n{}",
                modules::EXAMPLE
            );
        }
        let rules = self.rules(modules);
        match self.against.name() {
            Some(name) => self.against_base(name, rules, invocation),
            None => self.against_baseline(&rules, invocation),
        }
    }
}

impl Check {
    fn against_baseline(&self, rules: &Rules, invocation: &Invocation) -> Result<Exit> {
        let Invocation { project, destination, .. } = invocation;
        self.against.note_if_unused();
        // What can be found wrong before the runs, is.
        let place = self.file.place(project);
        let fixed = place.fixed_file().map(|file| self.baseline(file, invocation)).transpose()?;
        let known = fixed.iter().flatten().find_map(|it| it.reference.as_ref());
        let baseline_for = |recording: &Recording| {
            let file = place.file_for(recording)?;
            let baseline = fixed.clone().map_or_else(|| self.baseline(&file, invocation), Ok)?;
            anyhow::Ok((file, baseline))
        };
        // Whatever goes wrong here ends the starts, and is met again below.
        let reason_to_go_on = &|recording: &Recording| {
            let reference = baseline_for(recording).ok()?.1.and_then(|it| it.reference);
            self.judge(recording, reference, rules).ok()?.reason_to_go_on()
        };
        let gating =
            Gating { warming: Warming::like(known), most_runs: MOST_RUNS, reason_to_go_on };
        let runs = self.fewest_runs(1, known.map_or(&[Gate::Work], |it| default_gates(it, None)));
        let wanted = known.and_then(Summary::service).unwrap_or(Wanted::Only);
        let Some(mut recording) = self.subject.ready_recording(invocation, runs, gating, wanted)?
        else {
            return Ok(Exit::NotReady);
        };
        let (file, baseline) = baseline_for(&recording)?;
        let reference = baseline.as_ref().and_then(|baseline| baseline.reference.as_ref());
        self.subject.require_fresh(&recording, reference, project)?;
        let ready_when = reference.and_then(|it| it.environment.ready_when.as_deref());
        if ready_when == Some(Environment::SAYS_READY) {
            recording.require_sign(Recording::SAID_READY, "the baseline's");
        }
        if !recording.reported().is_ready() {
            return destination.deliver_failure(&recording);
        }
        let accept = how_to_accept(&file, baseline.as_ref(), project);
        let service = baseline.as_ref().map(|baseline| self.file.service(&file, baseline));
        let check = self.judge(&recording, baseline.and_then(|it| it.reference), rules)?;
        self.deliver(&Checked { check, accept, service, base: None, top: self.top }, invocation)
    }

    fn against_base(&self, name: &str, rules: Rules, invocation: &Invocation) -> Result<Exit> {
        let rules = Rules { sides: against::SIDES, work: rules.work.in_pairs(), ..rules };
        let baseline = self.file.place(&invocation.project);
        let baseline = baseline.fixed_file().unwrap_or(&invocation.project.baseline);
        self.subject.guard(baseline, &self.status_file, invocation)?;
        let reason_to_go_on = &|[base, own]: [&Recording; 2]| {
            self.judge(own, Some(summarize(base)), &rules).ok()?.reason_to_go_on()
        };
        let fewest = self.fewest_runs(FEWEST_FOR_WORK, &[Gate::Work]);
        let (series, most_pairs) = self.subject.series(fewest, against::MOST_PAIRS);
        let pairing = Pairing { series, most_pairs, reason_to_go_on };
        let Some(Measured { recordings: [before, after], base }) =
            self.against.measure(name, &self.subject, &pairing, invocation)?
        else {
            return Ok(Exit::NotReady);
        };
        self.subject.save(&after)?;
        let check =
            self.judge(&after, Some(summarize(&before)), &rules).map_err(between_checkouts)?;
        let accept =
            "raise the limit with a --max-* flag, or merge it anyway: later checks will start from it".to_owned();
        let checked = Checked { check, accept, service: None, base: Some(base), top: self.top };
        self.deliver(&checked, invocation)
    }

    fn judge<'a>(
        &self,
        recording: &'a Recording,
        reference: Option<Summary>,
        rules: &Rules,
    ) -> Result<check::Check<'a>, Uncheckable> {
        let armed = self.armed(reference.as_ref().map(|it| default_gates(it, Some(recording))));
        check::Check::of(recording, reference, &armed, rules)
    }

    fn deliver(&self, checked: &Checked, invocation: &Invocation) -> Result<Exit> {
        invocation.destination.deliver(checked)?;
        if let Some(file) = &self.status_file {
            write_file(file, |out| writeln!(out, "{}", checked.check.status()))?;
        }
        Ok(if checked.check.failed().is_empty() { Exit::Done } else { Exit::GateFailed })
    }

    fn fewest_runs(&self, for_work: u32, default: &[Gate]) -> u32 {
        if check::needs_one_start(&self.armed(Some(default))) { for_work } else { RUNS }
    }

    fn rules(&self, modules: Vec<Module>) -> Rules {
        let beans = BeanRules {
            modules,
            slow_bean: self.slow_bean,
            slow_bean_margin: self.slow_bean_margin,
            max_new_beans: self.max_new_beans.unwrap_or_default(),
        };
        let (absolute, percent) = (self.max_request_increase.0, self.max_request_percent);
        let requests = Limits { measure: Measure::Time, absolute, percent };
        let (limits, work) = (self.file.limits(), self.file.work.limits());
        let forbidden = self.forbid.names();
        Rules {
            sides: SIDES,
            limits,
            work,
            requests,
            budgets: self.budget.clone(),
            beans,
            forbidden,
        }
    }

    /// `default` is None without a baseline. Budgets and forbidden names by themselves need none.
    fn armed(&self, default: Option<&[Gate]>) -> Vec<Gate> {
        let is_bare = self.budget.is_empty() && self.forbid.is_empty();
        let default = default.unwrap_or(if is_bare { &[Gate::StartupTime] } else { &[] });
        let by_flags = |gate| match gate {
            Gate::Budget => !self.budget.is_empty(),
            Gate::BeanCount => self.max_new_beans.is_some(),
            _ => self.forbid.arms(gate) || (self.fail_on.is_empty() && default.contains(&gate)),
        };
        let is_armed = |gate: &Gate| self.fail_on.contains(gate) || by_flags(*gate);
        Gate::VARIANTS.iter().copied().filter(is_armed).collect()
    }

    /// One that has a reference. None where there is none, and none is needed.
    fn baseline(&self, file: &Path, invocation: &Invocation) -> Result<Option<Baseline>> {
        self.subject.guard(file, &self.status_file, invocation)?;
        let project = &invocation.project;
        let is_needed =
            self.file.is_named() || self.armed(None).iter().any(|gate| gate.needs_baseline());
        if !is_needed && !file.exists() {
            return Ok(None);
        }
        let baseline = read_baseline(file, project)?;
        if is_needed && baseline.reference.is_none() {
            let (file, command) = (file.display(), project.advised("baseline"));
            bail!("{file} has a history and no reference\nWrite one with `{command}`.");
        }
        let Some(reference) = &baseline.reference else { return Ok(None) };
        require_data(&self.armed(None), reference)?;
        Ok(Some(Baseline { written_reference: None, ..baseline }))
    }
}

fn how_to_accept(file: &Path, baseline: Option<&Baseline>, project: &Project) -> String {
    let (quoted, default) =
        (shell::quote(&file.to_string_lossy()).into_owned(), &*project.baseline);
    let (flag, written) = match baseline.is_some_and(|baseline| baseline.is_wiredoctors) {
        true => (format!(" --import {quoted}"), default),
        false if file == default => (String::new(), file),
        false => (format!(" --baseline {quoted}"), file),
    };
    let (command, written) = (project.advised("baseline"), written.display());
    format!("run `{command}{flag}` on the same command or source, and commit {written}")
}

impl ValueEnum for Gate {
    fn value_variants<'a>() -> &'a [Self] {
        Self::VARIANTS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(self.to_string().into())
    }
}
