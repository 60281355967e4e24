//! `coldstart check`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::builder::PossibleValue;
use clap::{Args, ValueEnum, ValueHint};
use strum::VariantArray;

use super::command::{Command, Scope};
use crate::analysis::regression::bean_gates::BeanRules;
use crate::analysis::regression::budget::Budget;
use crate::analysis::regression::check;
use crate::analysis::regression::gates::{Gate, Rules, require_data};
use crate::analysis::regression::limits::Limits;
use crate::analysis::wiring::modules::Module;
use crate::cli::config::modules;
use crate::cli::config::project::Project;
use crate::cli::exit::Exit;
use crate::cli::flags::baseline_file::{BaselineFlags, read_baseline};
use crate::cli::flags::subject::{RUNS, Subject};
use crate::cli::flags::values::percent;
use crate::cli::invocation::Invocation;
use crate::cli::output::destination::{check_writable, write_file};
use crate::cli::output::format::Extra;
use crate::cli::output::status_file;
use crate::model::service::Wanted;
use crate::model::{Baseline, Environment, Measure, Nanos, Recording};
use crate::render::reports::check::Checked;
use crate::text::shell;

/// Hold a run against the baseline, and fail if it got worse
#[derive(Args)]
#[command(after_help = "Examples:\n  coldstart check --fail-on work -- java -jar app.jar\n  \
                        coldstart check --budget 8s --budget 'main..listening=200ms'")]
pub struct Check {
    /// The gates that can fail the check [default: startup-time]
    #[arg(long, value_name = "GATE,...", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Gate>,

    /// Arms `budget`: the most for the whole start (8s), between two marks (MARK..MARK=200ms), or as first-request=300ms
    #[arg(long, value_name = "BUDGET")]
    budget: Vec<Budget>,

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
    file: BaselineFlags,
}

impl Command for Check {
    const NAME: &str = "check";
    const SCOPE: Scope = Scope::AllTargets;
    const FORMATS: &[Extra] = &[Extra::Export, Extra::Junit];

    fn execute(self, invocation: &Invocation) -> Result<Exit> {
        let Invocation { project, destination, .. } = invocation;
        if let Some(file) = &self.status_file {
            status_file::clear(file)?;
            check_writable(file)?;
        }
        if self.fail_on.contains(&Gate::Budget) && self.budget.is_empty() {
            bail!("the gate budget is armed, and no --budget is given");
        }
        let modules = project.modules()?;
        if self.fail_on.contains(&Gate::BoundaryViolation) && modules.len() < 2 {
            bail!(
                "the gate boundary-violation needs at least two modules in coldstart.toml\n{}",
                modules::EXAMPLE
            );
        }
        // What can be found wrong before the runs, is.
        let place = self.file.place(project);
        let fixed = place.fixed_file().map(|file| self.baseline(file, invocation)).transpose()?;
        let runs = if check::needs_one_start(&self.armed(true)) { 1 } else { RUNS };
        let remembered = fixed.iter().flatten().find_map(|it| it.reference.as_ref()?.service());
        let wanted = remembered.unwrap_or(Wanted::Only);
        let Some(mut recording) = self.subject.ready_recording(invocation, runs, wanted)? else {
            return Ok(Exit::NotReady);
        };
        let file = place.file_for(&recording)?;
        let baseline = fixed.map_or_else(|| self.baseline(&file, invocation), Ok)?;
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
        let armed = self.armed(baseline.is_some());
        let service = baseline.as_ref().map(|baseline| self.file.service(&file, baseline));
        let reference = baseline.and_then(|baseline| baseline.reference);
        let check = check::Check::of(&recording, reference, &armed, &self.rules(modules))?;

        let (status, passed) = (check.status(), check.failed().is_empty());
        destination.deliver(&Checked { check, accept, service, top: self.top })?;
        if let Some(file) = &self.status_file {
            write_file(file, |out| writeln!(out, "{status}"))?;
        }
        Ok(if passed { Exit::Done } else { Exit::GateFailed })
    }
}

impl Check {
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
        Rules { limits, work, requests, budgets: self.budget.clone(), beans }
    }

    /// A budget by itself needs no baseline, and so does not arm the default gate without one.
    fn armed(&self, has_baseline: bool) -> Vec<Gate> {
        let by_default = self.fail_on.is_empty() && (has_baseline || self.budget.is_empty());
        let by_flags = |gate| match gate {
            Gate::StartupTime => by_default,
            Gate::Budget => !self.budget.is_empty(),
            Gate::BeanCount => self.max_new_beans.is_some(),
            _ => false,
        };
        let is_armed = |gate: &Gate| self.fail_on.contains(gate) || by_flags(*gate);
        Gate::VARIANTS.iter().copied().filter(is_armed).collect()
    }

    /// One that has a reference. None where there is none, and none is needed.
    fn baseline(&self, file: &Path, invocation: &Invocation) -> Result<Option<Baseline>> {
        self.subject.guard(file, &self.status_file, invocation)?;
        let project = &invocation.project;
        let is_needed =
            self.file.is_named() || self.armed(false).iter().any(|gate| gate.needs_baseline());
        if !is_needed && !file.exists() {
            return Ok(None);
        }
        let baseline = read_baseline(file, project)?;
        if is_needed && baseline.reference.is_none() {
            let (file, command) = (file.display(), project.advised("baseline"));
            bail!("{file} has a history and no reference\nWrite one with `{command}`.");
        }
        let Some(reference) = &baseline.reference else { return Ok(None) };
        require_data(&self.fail_on, reference)?;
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
