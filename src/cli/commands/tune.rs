//! `coldstart tune`

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};
use itertools::Itertools;

use super::command::{Command, Scope};
use crate::cli::config::project::for_target;
use crate::cli::exit::Exit;
use crate::cli::flags::launch::LaunchFlags;
use crate::cli::flags::verdict::{self, VerdictFlags};
use crate::cli::invocation::Invocation;
use crate::cli::output::endings::{as_error, exit_after, report_failure, stop_warning};
use crate::experiment::scheduler::Deadline;
use crate::experiment::side::Side;
use crate::experiment::tune::{self, Folder, Method};
use crate::launch::{self, Start};
use crate::model::Recording;
use crate::model::launch::ContainerRun;
use crate::runtime;
use crate::runtime::tuner::{Aids, Remedy, WITHOUT};

/// A remedy that so many pairs cannot see is not worth its price.
const PAIRS: u32 = 12;

const OUT: &str = "coldstart-tuned";

const GIVEN: &str = "as given";
const SUBJECT: &str = "the command as given";

/// Try the remedies for a slow start, measure each, and print the best command
#[derive(Args)]
#[command(after_help = "Examples:\n  coldstart tune -- java -jar app.jar\n  \
                        coldstart tune --allow c1-only --try 'serial=-XX:+UseSerialGC' -- java -jar app.jar\n\n\
                        Remedies for a JVM: extract, cds, aot-cache, spring-aot, request-training, lazy-beans, \
                        c1-only, deferred-jpa, background, exclusions (or one, as without-NAME)\n\
                        For Python: defer-imports, bytecode, late-gc, lazy-imports. For Node: compile-cache, bundle. For Go: rare-gc")]
pub struct Tune {
    /// The program and its arguments [default: `command` in coldstart.toml]
    #[arg(trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<String>,

    /// Let these remedies into the best command, though they change behaviour
    #[arg(long, value_name = "REMEDY,...", value_delimiter = ',')]
    allow: Vec<String>,

    /// Try only these remedies, and those of --try
    #[arg(long, value_name = "REMEDY,...", value_delimiter = ',')]
    only: Vec<String>,

    /// Also try these flags of the runtime
    #[arg(long = "try", value_name = "NAME=FLAGS", allow_hyphen_values = true)]
    own: Vec<Remedy>,

    /// A shell command that runs your tests on the patched copy; an import that fails them is not deferred
    #[arg(long, value_name = "COMMAND")]
    verify: Option<String>,

    /// The folder of the esbuild package to bundle with [default: the project's own]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    esbuild: Option<PathBuf>,

    /// The folder for the extracted jar, the archive, the start script and the Dockerfile [default: coldstart-tuned]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    out: Option<PathBuf>,

    #[command(flatten)]
    verdict: VerdictFlags,

    #[command(flatten)]
    launch: LaunchFlags,
}

impl Command for Tune {
    const NAME: &str = "tune";
    const SCOPE: Scope = Scope::OnlyTarget;
    const COMMON: &[&str] = &["allow", "only", "verify", "ready-listen", "out"];

    fn execute(self, invocation: &Invocation) -> Result<Exit> {
        let Invocation { project, destination, .. } = invocation;
        let launch = self.launch.required("tune", &self.command, project)?;
        if ContainerRun::of(&launch).is_some() {
            bail!(
                "tune cannot change what is in an image\nTune the program's own command. That writes the lines for your Dockerfile."
            );
        }
        let (remedies, method) = self.request()?;
        destination.check_writable()?;
        launch::check(&launch.settings)?;
        let out = self.out.unwrap_or_else(|| for_target(OUT, project.target.as_deref()));
        let folder = Folder::claim(&out, &launch)?;
        verdict::warn_if_too_few(&method.design);

        let mut scheduler = invocation.scheduler(&launch.settings)?;
        scheduler.deadline = self.verdict.deadline(Duration::ZERO).map(Deadline::Hard);
        scheduler.note("One start shows which remedies fit.");
        let mut given = Side::new(GIVEN, launch);
        let first = scheduler.start(&mut given, &format!("a first look: {GIVEN}"));
        let Some(Start { head, run, .. }) = first.map_err(as_error)? else {
            drop(scheduler);
            let failure = given.failure.expect("a start that is not ready has one");
            return report_failure(SUBJECT, failure, destination);
        };
        let first = Recording::new(head, run);
        let (mut tuning, given, stop) =
            tune::run(remedies, method, scheduler, given, first, &folder)?;
        if let Some(failure) = given.failure {
            return report_failure(SUBJECT, failure, destination);
        }
        tuning.warnings.extend(stop_warning(&stop, &format!("{} starts", tuning.starts)));
        destination.deliver(&tuning)?;
        exit_after(stop, !tuning.best.remedies.is_empty(), Exit::Done)
    }
}

impl Tune {
    fn request(&self) -> Result<(Vec<Remedy>, Method)> {
        let mut remedies: Vec<_> = runtime::ALL.iter().flat_map(|it| it.remedies()).collect();
        for own in &self.own {
            // It takes the place of a built-in remedy with its name.
            if remedies.extract_if(.., |other| other.is_called(&own.name)).any(|it| it.is_users()) {
                bail!("--try: there is already a remedy called {}", own.name);
            }
            remedies.push(own.clone());
        }
        // The first start tells whether there is such a part.
        for name in self.only.iter().chain(&self.allow).map(|name| name.trim()) {
            if name.starts_with(WITHOUT) && !remedies.iter().any(|it| it.is_called(name)) {
                remedies.push(Remedy::new(name, "", true));
            }
        }
        let allowed = full_names(&self.allow, &remedies).context("--allow")?;
        let only = full_names(&self.only, &remedies).context("--only")?;
        let is_own = |name: &String| self.own.iter().any(|own| own.name == *name);
        remedies.retain(|it| only.is_empty() || only.contains(&it.name) || is_own(&it.name));
        let esbuild = self
            .esbuild
            .as_ref()
            .map(|it| it.canonicalize().with_context(|| format!("--esbuild {}", it.display())));
        let method = Method {
            aids: Aids { verify: self.verify.clone(), esbuild: esbuild.transpose()? },
            allowed,
            design: self.verdict.design(&self.launch, PAIRS)?,
            warmups: self.launch.warmup.unwrap_or(1),
            seed: self.verdict.seed,
        };
        Ok((remedies, method))
    }
}

fn full_names(names: &[String], remedies: &[Remedy]) -> Result<Vec<String>> {
    // Two runtimes may share a first word.
    let called = |name| remedies.iter().filter(move |remedy| remedy.is_called(name));
    if let Some(name) = names.iter().find(|name| called(name).next().is_none()) {
        let all = remedies.iter().map(|remedy| &remedy.name).join(", ");
        bail!("there is no remedy `{name}`\nThere are {all}.");
    }
    Ok(names.iter().flat_map(|name| called(name)).map(|remedy| remedy.name.clone()).collect())
}
