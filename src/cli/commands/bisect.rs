//! `coldstart bisect`

use anyhow::{Context, Result, bail};
use clap::{Args, ValueEnum, ValueHint};

use super::command::{Command, Scope};
use crate::cli::config::project::Project;
use crate::cli::config::words;
use crate::cli::exit::Exit;
use crate::cli::flags::baseline_file::{BaselineFlags, read_baseline};
use crate::cli::flags::launch::LaunchFlags;
use crate::cli::flags::verdict::{self, VerdictFlags};
use crate::cli::invocation::Invocation;
use crate::cli::output::destination::Destination;
use crate::cli::output::endings::{exit_after, stop_warning};
use crate::experiment::bisect::{self, Failure, Method, Skip};
use crate::experiment::checkouts::{CHECKOUT_VARIABLE, OWN_CODE, Setup};
use crate::experiment::scheduler::Deadline;
use crate::launch;
use crate::model::{Code, Measure, Warning};

const PAIRS: u32 = 60;

/// Find the commit that slowed the start
#[derive(Args)]
#[command(
    after_help = "Examples:\n  coldstart bisect v1.4 main --build 'mvn -q package' -- java -jar target/app.jar\n  \
                        coldstart bisect --step priceTable"
)]
pub struct Bisect {
    /// A commit that starts well [default: that before the latest slowdown in the baseline's history]
    #[arg(requires = "bad")]
    good: Option<String>,

    /// A later one that does not
    bad: Option<String>,

    /// The program and its arguments [default: `command` in coldstart.toml]
    #[arg(last = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<String>,

    /// A shell command that builds a commit, in this folder of its own checkout
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,

    /// Follow this step, and not the whole start
    #[arg(long, value_name = "LABEL")]
    step: Option<String>,

    /// What to follow [default: the one that separates the ends best]
    #[arg(long, value_name = "MEASURE", ignore_case = true)]
    measure: Option<Followed>,

    #[command(flatten)]
    verdict: VerdictFlags,

    #[command(flatten)]
    launch: LaunchFlags,

    #[command(flatten)]
    file: BaselineFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Followed {
    Time,
    Allocation,
    Loaded,
    Blocked,
    Cpu,
}

impl Command for Bisect {
    const NAME: &str = "bisect";
    const SCOPE: Scope = Scope::OnlyTarget;
    const COMMON: &[&str] = &["build", "measure", "step", "max-time", "ready-listen"];

    fn execute(self, invocation: &Invocation) -> Result<Exit> {
        let Invocation { project, destination, .. } = invocation;
        let launch = self.launch.required("bisect", &self.command, project)?;
        launch::check(&launch.settings)?;
        destination.check_writable()?;
        let method = self.method()?;
        let setup = Setup::new(launch, self.build.clone())?;
        let [good, bad] = self.ends(project)?.map(|name| setup.repository.commit(&name));
        let line = setup.repository.line(&good?, &bad?)?;
        verdict::warn_if_too_few(&method.design);

        let mut scheduler = invocation.scheduler(&setup.launch.settings)?;
        scheduler.deadline = self.verdict.deadline(scheduler.now()).map(Deadline::Hard);
        let (mut bisection, stop) = match bisect::run(scheduler, setup, line, &method) {
            Ok(searched) => searched,
            Err(failure) => return refuse(failure, &method, destination),
        };
        bisection.warnings.extend(stop_warning(&stop, &format!("{} starts", bisection.starts)));
        destination.deliver(&bisection)?;
        exit_after(stop, !bisection.culprits.is_empty(), Exit::Done)
    }
}

impl Bisect {
    fn method(&self) -> Result<Method> {
        Ok(Method {
            design: self.verdict.design(&self.launch, PAIRS)?,
            warmups: self.launch.warmup.unwrap_or(1),
            seed: self.verdict.seed,
            work: self.file.work.limits(),
            measure: self.measure.map(|it| match it {
                Followed::Time => Measure::Time,
                Followed::Allocation => Measure::Allocated,
                Followed::Loaded => Measure::Loaded,
                Followed::Blocked => Measure::Blocked,
                Followed::Cpu => Measure::Cpu,
            }),
            step: self.step.clone(),
        })
    }

    fn ends(&self, project: &Project) -> Result<[String; 2]> {
        if let Some((good, bad)) = self.good.clone().zip(self.bad.clone()) {
            return Ok([good, bad]);
        }
        const HOW: &str = "Name two commits, as in `coldstart bisect v1.4 main`.";
        let files = self.file.place(project).all_files()?;
        let [file] = &files[..] else {
            bail!("there are several baselines\nName one with --baseline.")
        };
        if !file.exists() {
            bail!("no commits are given, and there is no history in {}\n{HOW}", file.display());
        }
        let trend = self.file.service(file, &read_baseline(file, project)?).trend;
        let ends = trend.to_bisect().with_context(|| {
            format!("{} has no slowdown between two commits\n{HOW}", file.display())
        })?;
        Ok(ends.map(str::to_owned))
    }
}

fn refuse(failure: Failure, method: &Method, destination: &Destination) -> Result<Exit> {
    match failure {
        Failure::End(end, Skip::RanAnothers(file)) => bail!(
            "the end {} cannot be measured: it ran {file}, which is your checkout's or another commit's\n{OWN_CODE}",
            end.short()
        ),
        Failure::Borrowed(file) => bail!(
            "the ends cannot be told apart: both ran {file}, which is in your own checkout\n{OWN_CODE} If that \
             file is meant to be the same for all, have --build copy it from ${CHECKOUT_VARIABLE}."
        ),
        Failure::End(end, Skip::Unbuilt(why)) => bail!(
            "the end {} cannot be measured: {why}\nIts checkout has only what git has. --build makes the rest, and finds \
             your own files under ${CHECKOUT_VARIABLE}.",
            end.short()
        ),
        Failure::End(end, Skip::NotReady(mut recording)) => {
            let message =
                format!("the end {} did not become ready, and this is its report", end.short());
            recording.head.warnings.push(Warning::new(Code::SideFailed, message));
            destination.deliver_failure(&recording)
        }
        Failure::NoSuchStep(labels) => {
            let step = method.step.as_deref().unwrap_or_default();
            let nearest = words::nearest(step, labels.iter().map(String::as_str));
            bail!("--step: neither end has a step `{step}`{nearest}")
        }
        Failure::Lacks(measure) => {
            bail!("--measure: this program's {} is not known", measure.definition().name)
        }
    }
}
