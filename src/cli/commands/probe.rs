//! `coldstart probe`

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};

use super::command::{Command, Scope};
use crate::cli::exit::Exit;
use crate::cli::invocation::Invocation;
use crate::cli::output::console;
use crate::cli::output::destination::{cannot_write, to_stdout};
use crate::read::events::EVENTS_VARIABLE;
use crate::runtime::jvm::attach::{self, Loading};
use crate::runtime::jvm::environment::PROBE_JAR;
use crate::text::shell;

const EVENTS_FILE: &str = "coldstart.events";
const STDERR: &str = "/dev/stderr";

/// Write out the probe, coldstart's Java agent, for a container or a JVM that coldstart does not launch
#[derive(Args)]
#[command(after_help = "Examples:\n  coldstart probe probe\n  \
                        coldstart probe probe --at /opt/probe --stderr\n\n\
                        It prints the two variables to give the JVM. `coldstart show` reads what the JVM then writes.")]
pub struct Probe {
    /// The folder to write the probe's two jars into; it is made if need be
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,

    /// Where the JVM will see that folder, such as its mount point in a container
    #[arg(long, value_name = "PATH")]
    at: Option<String>,

    /// Have the probe write to standard error, and so into the log, and not to a file
    #[arg(long)]
    stderr: bool,

    /// How the probe gets into the JVM
    #[arg(long, value_name = "HOW", default_value = "javaagent", ignore_case = true)]
    attach: Loading,
}

impl Command for Probe {
    const NAME: &str = "probe";
    const SCOPE: Scope = Scope::Settings;

    fn execute(self, _: &Invocation) -> Result<Exit> {
        if !attach::HAS_PROBE {
            bail!(
                "this coldstart was built without the probe\nBuild it with javac at hand, and without --no-default-features."
            );
        }
        let here = std::path::absolute(&self.folder).with_context(|| cannot_write(&self.folder))?;
        let seen_at = self.at.clone().unwrap_or_else(|| here.to_string_lossy().into_owned());
        // Joined by hand, since the JVM may be on another system than this one.
        let seen = |name: &str| format!("{}/{name}", seen_at.trim_end_matches('/'));
        let loading = self.attach;
        let flag = loading.flag(seen(PROBE_JAR).as_ref())?;
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| attach::write_probe(&self.folder))
            .with_context(|| cannot_write(&self.folder))?;

        let events = if self.stderr { STDERR.to_owned() } else { seen(EVENTS_FILE) };
        let variables =
            [(loading.variable(), attach::with_options("", &[flag])), (EVENTS_VARIABLE, events)];
        to_stdout(|out| {
            variables
                .iter()
                .try_for_each(|(name, value)| writeln!(out, "{name}={}", shell::quote(value)))
        })?;
        let file = self.folder.join(EVENTS_FILE);
        let reading = match self.stderr {
            true => "pipe its log into `coldstart show -`".to_owned(),
            false => format!("run `coldstart show {}`", shell::quote(&file.to_string_lossy())),
        };
        console::note(&format!(
            "Wrote the probe to {}. Start the JVM with these two variables, and then {reading}.\n\
             Keep any flags that {} already has. COLDSTART_WHY=1 adds the causes.",
            self.folder.display(),
            loading.variable()
        ));
        Ok(Exit::Done)
    }
}
