//! `coldstart probe`

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, ValueHint};

use super::command::{Command, Scope};
use crate::cli::exit::Exit;
use crate::cli::invocation::Invocation;
use crate::cli::output::console;
use crate::cli::output::destination::{cannot_write, to_stdout};
use crate::model::RuntimeKind;
use crate::read::events::EVENTS_VARIABLE;
use crate::runtime;
use crate::runtime::probe::Loading;
use crate::text::shell;

const EVENTS_FILE: &str = "coldstart.events";
const STDERR: &str = "/dev/stderr";

/// Write out the probes for a JVM, Python and Node, for a container or a program that coldstart does not launch
#[derive(Args)]
#[command(after_help = "Examples:\n  coldstart probe probe\n  \
                        coldstart probe probe --at /opt/probe --stderr\n  \
                        coldstart probe probe --runtime python --stderr\n\n\
                        It prints the two variables to give the program. `coldstart show` reads what it then writes.")]
pub struct Probe {
    /// The folder to write the probes into; it is made if need be
    #[arg(value_name = "DIR", value_hint = ValueHint::DirPath)]
    folder: PathBuf,

    /// Where the program will see that folder, such as its mount point in a container
    #[arg(long, value_name = "PATH")]
    at: Option<String>,

    /// Have the probe write to standard error, and so into the log, and not to a file
    #[arg(long)]
    stderr: bool,

    /// The runtime to print the variables for
    #[arg(long, value_name = "NAME", default_value = "jvm", value_parser = runtimes())]
    runtime: RuntimeKind,

    /// How the probe gets into a JVM
    #[arg(long, value_name = "HOW", default_value = "javaagent", ignore_case = true)]
    attach: Loading,
}

/// Those whose probe works with no coldstart around.
fn runtimes() -> impl TypedValueParser<Value = RuntimeKind> {
    let able = runtime::ALL.iter().filter(|it| it.variable("", Loading::Javaagent).is_some());
    PossibleValuesParser::new(able.map(|it| it.words().kind.name())).try_map(|name| name.parse())
}

impl Command for Probe {
    const NAME: &str = "probe";
    const SCOPE: Scope = Scope::Settings;

    fn execute(self, _: &Invocation) -> Result<Exit> {
        let here = std::path::absolute(&self.folder).with_context(|| cannot_write(&self.folder))?;
        let seen_at = self.at.clone().unwrap_or_else(|| here.to_string_lossy().into_owned());
        // Joined by hand, since the program may be on another system than this one.
        let seen_at = seen_at.trim_end_matches('/');
        let variable = runtime::of(self.runtime).variable(seen_at, self.attach);
        let (carrier, value) = variable.expect("the flag takes no other runtime")?;
        std::fs::create_dir_all(&self.folder)
            .and_then(|()| runtime::ALL.iter().try_for_each(|it| it.install(&self.folder)))
            .with_context(|| cannot_write(&self.folder))?;

        let events =
            if self.stderr { STDERR.to_owned() } else { format!("{seen_at}/{EVENTS_FILE}") };
        let (value, events) = (shell::quote(&value), shell::quote(&events));
        to_stdout(|out| writeln!(out, "{carrier}={value}\n{EVENTS_VARIABLE}={events}"))?;
        let file = self.folder.join(EVENTS_FILE);
        let reading = match self.stderr {
            true => "pipe its log into `coldstart show -`".to_owned(),
            false => format!("run `coldstart show {}`", shell::quote(&file.to_string_lossy())),
        };
        console::note(&format!(
            "Wrote the probe to {}. Start the program with these two variables, and then {reading}.\n\
             Keep what {carrier} already has. COLDSTART_WHY=1 adds the causes. --runtime gives the variables of jvm, python or node.",
            self.folder.display(),
        ));
        Ok(Exit::Done)
    }
}
