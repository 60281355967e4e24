//! The flags of a check against the merge base, and what is said where there can be none.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use clap::{Args, ValueHint};

use super::subject::Subject;
use crate::analysis::regression::check::Uncheckable;
use crate::cli::invocation::Invocation;
use crate::cli::output::console;
use crate::cli::output::endings::{as_error, report_failure};
use crate::experiment::against::{self, BASE, Failure, Measured, Pairing, SIDES};
use crate::experiment::checkouts::{CHECKOUT_VARIABLE, OWN_CODE, Setup};
use crate::experiment::scheduler::EarlyStop;
use crate::launch::{self, LaunchError};
use crate::model::Recording;
use crate::runtime::locks::Upgrade;

#[derive(Args)]
#[command(next_help_heading = "Against the merge base")]
pub struct AgainstFlags {
    /// Start the merge base with this branch and your checkout in turns, and use no baseline
    #[arg(long, value_name = "REF")]
    against: Option<String>,

    /// A shell command that builds each side, in this folder of its own copy
    #[arg(long, value_name = "COMMAND")]
    build: Option<String>,

    /// Keep the base's build here [default: the user's cache folder, such as ~/.cache]
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    build_cache: Option<PathBuf>,
}

impl AgainstFlags {
    pub fn name(&self) -> Option<&str> {
        self.against.as_deref()
    }

    /// It is no error, since one `build` in the settings serves `bisect` too.
    pub fn note_if_unused(&self) {
        if self.build.is_some() {
            console::note(
                "--build is run only with --against, so the program is taken as it is built.",
            );
        }
    }

    /// None for a checkout that did not become ready, whose report has then been delivered.
    pub fn measure(
        &self,
        name: &str,
        subject: &Subject,
        pairing: &Pairing,
        invocation: &Invocation,
    ) -> Result<Option<Measured>> {
        let launch = subject.required_launch(&invocation.project)?;
        launch::check(&launch.settings)?;
        let setup = Setup::new(launch, self.build.clone())?;
        let base = setup.repository.base_with(name)?;
        let names = [format!("{} {}", SIDES[BASE], base.1.short()), SIDES[1].to_owned()];
        let mut scheduler = invocation.scheduler(&setup.launch.settings)?;
        let cache = self.build_cache.clone().or_else(users_cache);
        let measured = against::run(&mut scheduler, &setup, base, cache.as_deref(), pairing);
        drop(scheduler);
        match measured {
            Ok(measured) => Ok(Some(measured)),
            Err(Failure::NotReady(at, recording)) if at != BASE => {
                subject.save(&recording)?;
                report_failure(SIDES[at], *recording, &invocation.destination).map(|_| None)
            }
            Err(failure) => refuse(failure, &names),
        }
    }
}

fn users_cache() -> Option<PathBuf> {
    let named = |name| std::env::var_os(name).map(PathBuf::from).filter(|it| it.is_absolute());
    let in_home = || Some(named("HOME")?.join(".cache"));
    named("XDG_CACHE_HOME").or_else(|| named("LOCALAPPDATA")).or_else(in_home)
}

fn refuse<T>(failure: Failure, names: &[String; 2]) -> Result<T> {
    let only_git = format!(
        "Each side is a copy without the files that git ignores. --build makes the rest, and finds your own files \
         under ${CHECKOUT_VARIABLE}."
    );
    match failure {
        Failure::Stop(EarlyStop::Fault(
            side,
            fault @ (LaunchError::Hook { .. } | LaunchError::Spawn { .. }),
        )) => {
            let name = names.iter().find(|it| it.starts_with(&side)).unwrap_or(&side);
            bail!("{name} cannot be measured: {fault}\n{only_git}")
        }
        Failure::Stop(stop) => Err(as_error(stop)),
        Failure::NotReady(at, recording) => bail!(
            "{} did not become ready, so there is nothing to hold the checkout against{}\n{only_git}",
            names[at],
            last_words(&recording)
        ),
        Failure::RanAnothers(at, file) => bail!(
            "{} cannot be measured: it ran {file}, which is not its own\n{OWN_CODE}",
            names[at]
        ),
        Failure::RanNothingOfItsOwn => bail!(
            "the command runs no file of the repository's, so both sides would be the same program\n{OWN_CODE}"
        ),
        Failure::OneImage(name) => bail!(
            "both sides would run the same image\nHave --build make it under its name, as in --build 'docker build -t {name} .'."
        ),
        Failure::Unmeasured(Upgrade { library, file, locked: [was, is], loaded }) => bail!(
            "{file} changes {library} from {was} to {is}, but both sides loaded {loaded}, so that \
             was not measured\nHave --build install the libraries within each side's folder, as \
             `npm ci` or a new virtual environment does."
        ),
    }
}

/// Each on a line of its own.
fn last_words(recording: &Recording) -> String {
    const LINES: usize = 10;
    let Some(failure) = &recording.reported().failure else { return String::new() };
    let said = if failure.output.is_empty() { &failure.exception } else { &failure.output };
    let last = said[said.len().saturating_sub(LINES)..].iter().map(|line| format!("\n  {line}"));
    failure.reason.iter().map(|reason| format!("\n{reason}")).chain(last).collect()
}

/// With a cure that needs no baseline.
pub fn between_checkouts(error: Uncheckable) -> anyhow::Error {
    match error {
        Uncheckable::Readiness(was, is) => anyhow!(
            "what counts as ready has changed, from \"{was}\" to \"{is}\"\nGive a --ready-* flag that \
             fits both sides."
        ),
        Uncheckable::Gate(lack) => anyhow!(
            "{}\nTo judge this change by its time, give --fail-on startup-time.",
            lack.to_string().lines().next().unwrap_or_default()
        ),
        other => other.into(),
    }
}
