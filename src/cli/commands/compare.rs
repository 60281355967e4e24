//! `coldstart compare`

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::{Args, ValueEnum, ValueHint};

use super::command::{Command, Scope};
use crate::analysis::regression::comparison::Comparison;
use crate::analysis::regression::diff::Diff;
use crate::analysis::regression::summarize::summarize;
use crate::analysis::regression::work::WorkChange;
use crate::analysis::regression::work::finding::{WorkLimits, WorkVerdict};
use crate::analysis::stats::verdict::{Design, Verdict};
use crate::cli::config::project::Project;
use crate::cli::config::words;
use crate::cli::exit::Exit;
use crate::cli::flags::launch::LaunchFlags;
use crate::cli::flags::verdict::{self, VerdictFlags};
use crate::cli::flags::work::WorkFlags;
use crate::cli::invocation::Invocation;
use crate::cli::output::endings::{as_error, exit_after, report_failure, stop_warning};
use crate::cli::output::format::Extra;
use crate::experiment::pairs::{self, FEWEST_FOR_WORK};
use crate::experiment::scheduler::{Deadline, EarlyStop, Scheduler};
use crate::experiment::side::Side;
use crate::launch;
use crate::model::Recording;
use crate::model::launch::Launch;
use crate::render::reports::compare::{Compared, SIDES};
use crate::text::phrases::count;

const PAIRS: u32 = 20;

/// Start two commands alternately, and say whether B is slower than A
#[derive(Args)]
#[command(
    after_help = "Examples:\n  coldstart compare 'java -jar main.jar' 'java -jar branch.jar'\n  \
                        coldstart compare --cwd-a ../main"
)]
pub struct Compare {
    /// The command to compare with, as one argument; it is split into words, and run without a shell [default: with --cwd-a, both are `command` in coldstart.toml]
    #[arg(value_name = "CMD A", requires = "b", value_hint = ValueHint::CommandString)]
    a: Option<String>,

    /// The command to judge
    #[arg(value_name = "CMD B", value_hint = ValueHint::CommandString)]
    b: Option<String>,

    /// Run A in this folder, such as a checkout of the main branch
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cwd_a: Option<PathBuf>,

    /// Also exit with 1 on this verdict; `slower` always does. With only `work`, the pairs end once that verdict is clear
    #[arg(long, value_name = "VERDICT", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Failing>,

    /// Show this many of the steps that moved
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    #[command(flatten)]
    verdict: VerdictFlags,

    #[command(flatten)]
    work: WorkFlags,

    #[command(flatten)]
    launch: LaunchFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Failing {
    Slower,
    Inconclusive,
    Work,
}

impl Command for Compare {
    const NAME: &str = "compare";
    const SCOPE: Scope = Scope::AllTargets;
    const COMMON: &[&str] = &["fail-on", "max-pairs", "min-change", "ready-listen", "output"];
    const FORMATS: &[Extra] = &[Extra::Export, Extra::Junit];

    fn execute(self, invocation: &Invocation) -> Result<Exit> {
        let Invocation { project, destination, .. } = invocation;
        let design = self.verdict.design(&self.launch, PAIRS)?;
        let [a, b] = self.launches(project)?;
        if let Some(folder) = self.cwd_a.as_ref().and(a.settings.cwd.as_ref()) {
            ensure!(folder.is_dir(), "--cwd-a {}: there is no such folder", folder.display());
        }
        let settings = b.settings.clone();
        let mut sides = [Side::new("A", a), Side::new("B", b)];
        destination.check_writable()?;
        if !self.is_only_on_work() {
            verdict::warn_if_too_few(&design);
        }

        let mut scheduler = invocation.scheduler(&settings)?;
        let stop = self.run_pairs(&mut scheduler, &mut sides, &design).err();
        for side in &mut sides {
            let commit = || launch::commit(side.launch.settings.cwd.as_deref());
            side.recording.iter_mut().for_each(|recording| recording.head.commit = commit());
        }
        // Only now may the cleanup hook remove a checkout.
        drop(scheduler);
        for side in &mut sides {
            if let Some(failure) = side.failure.take() {
                return report_failure(&side.name, failure, destination);
            }
        }
        let [a, b] = &sides;
        let recordings = a.recording.as_ref().zip(b.recording.as_ref());
        let Some(((of_a, of_b), finding)) = recordings.zip(design.judge(&b.pairs_with(a))) else {
            return Err(as_error(stop.unwrap_or(EarlyStop::Interrupted)));
        };
        let done = count(finding.pairs.len(), "pair");
        let mut comparison = Comparison::of([of_a, of_b], finding, design, self.limits())?;
        comparison.diff.warnings.extend(stop_warning(&stop, &done));
        let is_undecided = match stop {
            Some(EarlyStop::OutOfTime) => {
                comparison.finding.verdict == Verdict::Inconclusive
                    || (self.is_on_work() && comparison.diff.work.is_in_doubt)
            }
            _ => stop.is_some(),
        };
        let compared = Compared { is_undecided, ..self.gate(comparison, of_b)? };
        destination.deliver(&compared)?;
        let exit = if compared.has_failed() { Exit::GateFailed } else { Exit::Done };
        exit_after(stop, !is_undecided, exit)
    }
}

impl Compare {
    fn launches(&self, project: &Project) -> Result<[Launch; 2]> {
        if let (Some(a), Some(b)) = (&self.a, &self.b) {
            let settings = self.launch.settings(None)?;
            let mut a = Launch::new(words::split(a).context("A")?, settings.clone());
            a.settings.cwd = self.cwd_a.clone().or(a.settings.cwd);
            return Ok([a, Launch::new(words::split(b).context("B")?, settings)]);
        }
        let Some((other, b)) = self.cwd_a.as_ref().zip(self.launch.launch(&[], project)?) else {
            bail!(
                "there is nothing to compare\nGive two commands, each as one argument; or give \
                 --cwd-a another checkout, for the `command` in coldstart.toml.{}",
                project.hint
            );
        };
        // The other checkout stands for the current folder, so the same way leads to A's.
        let way = b.settings.cwd.clone().unwrap_or_default();
        if way.is_absolute() {
            let way = way.display();
            bail!("--cwd {way}: with an absolute path, A would be the same program as B");
        }
        let mut a = b.clone();
        a.settings.cwd = Some(other.join(way));
        Ok([a, b])
    }

    fn run_pairs(
        &self,
        scheduler: &mut Scheduler,
        sides: &mut [Side; 2],
        design: &Design,
    ) -> Result<(), EarlyStop> {
        scheduler.deadline = self.verdict.deadline(scheduler.now()).map(Deadline::Soft);
        if !pairs::warm_up(scheduler, sides, self.launch.warmup.unwrap_or(1))? {
            return Ok(());
        }
        let (pair, most) = (sides[0].cost + sides[1].cost, design.most_pairs());
        let may_stop = self.is_on_work() && self.launch.runs.is_none();
        let ends_with_work = may_stop && self.is_only_on_work() && !self.verdict.has_max_pairs();
        let soonest = if ends_with_work { FEWEST_FOR_WORK } else { design.soonest() };
        if !pair.is_zero() {
            let time = scheduler.estimate([pair * soonest, pair * most]);
            let from = if soonest < most { format!("{soonest} to ") } else { String::new() };
            scheduler.note(&format!("Warmed up. {from}{} will take {time}.", count(most, "pair")));
        }
        pairs::alternate(scheduler, sides, most, self.verdict.seed, |scheduler, sides, at| {
            let pairs = sides[at].pairs_with(&sides[0]);
            let is_first_look = pairs.len() == FEWEST_FOR_WORK as usize;
            let looks = is_first_look || (may_stop && pairs.len() > FEWEST_FOR_WORK as usize);
            let Some(work) = looks.then(|| self.work_so_far(&sides[0], &sides[at])).flatten()
            else {
                return design.is_settled(&pairs);
            };
            if is_first_look {
                let doubt = if work.is_in_doubt { ", which is in doubt" } else { "" };
                scheduler.note(&format!("So far, {}{doubt}.", work.message(SIDES)));
            }
            let has_failed = matches!(work.verdict, WorkVerdict::More | WorkVerdict::Unknown);
            match may_stop {
                true if work.is_in_doubt => false,
                true if has_failed || ends_with_work => true,
                _ => design.is_settled(&pairs),
            }
        })
    }

    fn work_so_far(&self, a: &Side, b: &Side) -> Option<WorkChange> {
        let (a, b) = (summarize(a.recording.as_ref()?), summarize(b.recording.as_ref()?));
        Diff::between(a, b, self.limits()).ok().map(|diff| diff.work)
    }

    fn limits(&self) -> WorkLimits {
        self.work.limits().in_pairs()
    }

    fn is_on_work(&self) -> bool {
        self.fail_on.contains(&Failing::Work)
    }

    fn is_only_on_work(&self) -> bool {
        self.is_on_work() && self.fail_on.iter().all(|failing| *failing == Failing::Work)
    }

    fn gate<'a>(&self, comparison: Comparison, b: &'a Recording) -> Result<Compared<'a>> {
        let passed_on_time = match comparison.finding.verdict {
            Verdict::Slower => false,
            Verdict::Inconclusive => !self.fail_on.contains(&Failing::Inconclusive),
            Verdict::Faster | Verdict::Same => true,
        };
        let work = &comparison.diff.work;
        if let Some(unlike) = work.incomparable.as_ref().filter(|_| self.is_on_work()) {
            bail!(
                "the gate `work` cannot judge these starts: {}\nStart both alike, or compare their times without --fail-on work.",
                unlike.reason(SIDES, work.words)
            );
        }
        let passed_on_work = self.is_on_work().then_some(work.verdict != WorkVerdict::More);
        Ok(Compared {
            comparison,
            passed_on_time,
            passed_on_work,
            is_undecided: false,
            b,
            top: self.top,
        })
    }
}
