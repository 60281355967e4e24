//! `coldstart run`

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use clap::{Args, ValueHint};

use super::command::{Command, Scope};
use crate::cli::exit::Exit;
use crate::cli::flags::launch::LaunchFlags;
use crate::cli::flags::view::ViewFlags;
use crate::cli::invocation::Invocation;
use crate::cli::output::console::{self, Progress};
use crate::cli::output::destination::{check_writable, save};
use crate::cli::output::format::Extra;
use crate::cli::output::otlp::OtlpFlags;
use crate::experiment::scheduler::Scheduler;
use crate::experiment::series::{Recorded, Series};
use crate::runtime;

/// Start a program, wait until it is ready, stop it, and report where the time went
#[derive(Args)]
#[command(after_help = "Examples:\n  coldstart run -- java -jar app.jar\n  \
                        coldstart run --runs 5 --ready-port 6379 -- redis-server")]
pub struct Run {
    /// The program and its arguments [default: `command` in coldstart.toml]
    #[arg(trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<String>,

    /// Where to save the recording [default: coldstart.json]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    save: Option<PathBuf>,

    /// After the report, keep the program running until Ctrl-C
    #[arg(long)]
    keep_running: bool,

    /// Count the system calls, with their failures and folders; this slows the start (Linux)
    #[arg(long)]
    syscalls: bool,

    #[command(flatten)]
    launch: LaunchFlags,

    #[command(flatten)]
    view: ViewFlags,

    #[command(flatten)]
    otlp: OtlpFlags,
}

impl Command for Run {
    const NAME: &str = "run";
    const SCOPE: Scope = Scope::AllTargets;
    const COMMON: &[&str] = &["runs", "ready-listen", "why", "all", "open"];
    const FITS_A_SCREEN: bool = true;
    const FORMATS: &[Extra] = &[Extra::Export];

    fn execute(self, invocation: &Invocation) -> Result<Exit> {
        let Invocation { project, destination, open_launcher, .. } = invocation;
        let mut launch = self.launch.required("run", &self.command, project)?;
        launch.settings.syscalls = self.syscalls;
        let file = self.file_to_save(&project.recording)?;
        destination.check(file.as_slice())?;

        let progress = Arc::new(Progress::new());
        let mut scheduler = Scheduler::new(open_launcher(&launch.settings, progress.clone())?);
        let series = Series { keep_running: self.keep_running, ..self.launch.series(1, 0) };
        let Recorded { mut recording, running, cut_short_by } =
            series.record(&mut scheduler, &launch, None)?;
        progress.finish();

        let is_ready = recording.reported().is_ready();
        // A container's files are not at hand.
        if is_ready && recording.head.environment.engine.is_none() {
            let runtime = runtime::of(recording.head.environment.runtime);
            recording.head.unused_libraries = runtime.unused_libraries(&launch, &recording);
        }
        // A start that was cut short is not worth an earlier recording.
        let file = file.filter(|_| is_ready || cut_short_by.is_none());
        // Each is tried whatever becomes of the other, so that one fault does not lose both.
        let saved = file.map(|file| save(&recording, file).map(|()| file)).transpose();
        destination.deliver_run(&recording, &self.view.view())?;
        if let Some(file) = saved? {
            console::note(&format!("Saved the recording as {}", file.display()));
        }
        if let Some(fault) = cut_short_by {
            return Err(fault.into());
        }
        match self.otlp.send(&recording) {
            // That the program was not ready is the larger news, and keeps its exit code.
            Err(error) if !is_ready => console::warn(&error.to_string()),
            sent => sent?,
        }
        if let Some(program) = running {
            console::note("The program keeps running. Ctrl-C stops it.");
            if let Some(ending) = program.stay() {
                console::note(&format!("The program {ending}."));
            }
        }
        Ok(if is_ready { Exit::Done } else { Exit::NotReady })
    }
}

impl Run {
    /// In a folder that cannot be written, a run that asked for no file still gives its report.
    fn file_to_save<'a>(&'a self, default: &'a Path) -> Result<Option<&'a Path>> {
        let file = self.save.as_deref().unwrap_or(default);
        match check_writable(file) {
            Ok(()) => Ok(Some(file)),
            Err(error) if self.save.is_none() => {
                console::warn(&format!(
                    "{error:#}. The recording will not be saved: --save names another place."
                ));
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}
