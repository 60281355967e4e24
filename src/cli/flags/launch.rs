//! The flags of every command that launches.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};
use itertools::Itertools;
use ureq::http::{HeaderName, HeaderValue};

use super::values::{at_least_one, header};
use super::watching::WatchFlags;
use crate::cli::config::project::Project;
use crate::experiment::series::Series;
use crate::model::launch::{Event, Hooks, Launch, Readiness, Requests, Settings, Target};
use crate::model::{Cpus, Nanos, Throttler, secrets};
use crate::read::{env_file, text};

#[derive(Args)]
#[command(next_help_heading = "Launch")]
pub struct LaunchFlags {
    /// Start the program this many times, and report the median run; for compare and tune, the pairs
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub runs: Option<u32>,

    /// Start it this many times first, without recording [default: 0; 1 for compare, tune, size and bisect]
    #[arg(long, value_name = "N")]
    pub warmup: Option<u32>,

    /// How long the program has to stop, between TERM and KILL
    #[arg(long, value_name = "DURATION", default_value = "5s")]
    grace: Nanos,

    /// Give the program a pod's CPU limit, such as 500m, 1.5 or 2 (Linux)
    #[arg(long, value_name = "LIMIT")]
    cpus: Option<Cpus>,

    /// What enforces a quota [default: cgroup where one can be made, else pause]
    #[arg(long, value_name = "HOW", ignore_case = true)]
    throttle: Option<Throttler>,

    /// Run the program and the hooks in this folder
    #[arg(long, value_name = "DIR", value_hint = ValueHint::DirPath)]
    cwd: Option<PathBuf>,

    /// Give the program and the hooks the variables of this file (NAME=value lines)
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    env_file: Vec<PathBuf>,

    #[command(flatten)]
    hooks: Hooks,

    /// Pass the program's output on to standard error
    #[arg(long)]
    show_output: bool,

    /// The static coldstart to mount into a container, where this build is not static
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    static_binary: Option<PathBuf>,

    #[command(flatten)]
    watching: WatchFlags,

    #[command(flatten)]
    requests: RequestFlags,
}

#[derive(Args)]
#[command(next_help_heading = "First request")]
struct RequestFlags {
    /// After ready, time a GET of this URL or path beside warm ones; repeat it for several
    #[arg(long, value_name = "URL")]
    first_request: Vec<Target>,

    /// A header for those requests, such as 'Authorization: Bearer ...'
    #[arg(long, value_name = "NAME: VALUE", value_parser = header)]
    request_header: Vec<(String, String)>,

    /// With --ready-lambda, invoke the function with this JSON, and time that beside warm calls
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    event: Option<PathBuf>,
}

impl LaunchFlags {
    pub fn series(&self, default_runs: u32, default_warmups: u32) -> Series {
        let warmups = self.warmup.unwrap_or(default_warmups);
        Series { runs: self.runs.unwrap_or(default_runs), warmups, keep_running: false }
    }

    /// The command that was given, or else the configured one, which runs beside its file.
    pub fn launch(&self, given: &[String], project: &Project) -> Result<Option<Launch>> {
        let (command, home) = match given {
            [] => (project.command()?, project.home.clone()),
            given => (Some(given.to_vec()), None),
        };
        let launch = |command| Ok(Launch::new(command, self.settings(home)?));
        command.map(launch).transpose()
    }

    pub fn required(&self, verb: &str, given: &[String], project: &Project) -> Result<Launch> {
        self.launch(given, project)?.with_context(|| {
            format!(
                "there is no command to {verb}\nGive one after --, as in `coldstart {verb} -- java -jar \
                 app.jar`, or as `command` in coldstart.toml.{}",
                project.hint
            )
        })
    }

    pub fn settings(&self, default_cwd: Option<PathBuf>) -> Result<Settings> {
        let mut variables = Vec::new();
        for file in &self.env_file {
            let flag = || format!("--env-file {}", file.display());
            variables.extend(env_file::read(file).with_context(flag)?);
        }
        let watching = self.watching.settings();
        if self.requests.event.is_some() && !matches!(watching.readiness, Readiness::Lambda) {
            bail!("--event is what a Lambda function is invoked with\nAdd --ready-lambda.");
        }
        Ok(Settings {
            grace: self.grace,
            cpus: self.cpus,
            throttler: self.throttle,
            cwd: self.cwd.clone().or(default_cwd),
            variables,
            hooks: self.hooks.clone(),
            show_output: self.show_output,
            requests: self.requests.requests()?,
            static_binary: self.static_binary.clone(),
            ..watching
        })
    }
}

impl RequestFlags {
    fn requests(&self) -> Result<Requests> {
        for (name, value) in &self.request_header {
            let invalid = || {
                format!(
                    "--request-header: `{name}` or its value has a character that no header may have"
                )
            };
            name.parse::<HeaderName>().with_context(invalid)?;
            value.parse::<HeaderValue>().with_context(invalid)?;
        }
        if let Some(twice) = self.first_request.iter().map(Target::label).duplicates().next() {
            bail!(
                "--first-request: {twice} is given twice, and only one can be the first\nA query tells two apart."
            );
        }
        let read =
            |file: &PathBuf| event_in(file).with_context(|| format!("--event {}", file.display()));
        let event = self.event.as_ref().map(read).transpose()?;
        Ok(Requests {
            targets: self.first_request.clone(),
            headers: self.request_header.clone(),
            event,
        })
    }
}

fn event_in(file: &Path) -> Result<Event> {
    let body = text::read_to_string(file)?;
    serde_json::from_str::<serde::de::IgnoredAny>(&body).context("it is not JSON")?;
    Ok(Event {
        name: secrets::masked(&file.file_name().unwrap_or_default().to_string_lossy()),
        body,
    })
}
