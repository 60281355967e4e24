//! The flags of every command that launches.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::{Args, ValueHint};
use regex::Regex;
use ureq::http::Uri;

use super::requests::RequestFlags;
use crate::cli::config::project::Project;
use crate::experiment::series::Series;
use crate::model::launch::{Address, Attach, Hooks, Launch, LogMark, Rate, Readiness, Settings};
use crate::model::{Cpus, Nanos, Throttler};
use crate::read::env_file;
use crate::text::url;

#[derive(Args)]
#[command(next_help_heading = "Launch")]
pub struct LaunchFlags {
    /// Start the program this many times, and report the median run; for compare and tune, the pairs
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    pub runs: Option<u32>,

    /// Start it this many times first, without recording [default: 0; 1 for compare, tune, size and bisect]
    #[arg(long, value_name = "N")]
    pub warmup: Option<u32>,

    /// Give up on a start that is not ready after this long
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = longer_than_zero)]
    timeout: Nanos,

    /// How long the program has to stop, between TERM and KILL
    #[arg(long, value_name = "DURATION", default_value = "5s")]
    grace: Nanos,

    /// Limit the program to this many processors, or to a quota such as 500m or 1.5 (Linux)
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

    /// A shell command to run once, before all starts
    #[arg(long, value_name = "COMMAND")]
    setup: Option<String>,

    /// A shell command to run before each start
    #[arg(long, value_name = "COMMAND")]
    prepare: Option<String>,

    /// A shell command to run at the end, however that comes
    #[arg(long, value_name = "COMMAND")]
    cleanup: Option<String>,

    /// Sample stacks more often, and say why each culprit is slow
    #[arg(long)]
    why: bool,

    /// The time between two samples of --why
    #[arg(long, value_name = "DURATION", default_value = "20ms", value_parser = at_least_a_millisecond)]
    why_interval: Nanos,

    /// Take no samples, unless --why asks for them; the report then names no methods
    #[arg(long)]
    no_sampling: bool,

    /// Pass the program's output on to standard error
    #[arg(long)]
    show_output: bool,

    /// How the probe, coldstart's Java agent, gets into the JVM; `none` also leaves Python, Node and Go untraced
    #[arg(long, value_name = "HOW", default_value = "auto", ignore_case = true)]
    attach: Attach,

    #[command(flatten)]
    ready: ReadyFlags,

    /// Make a mark of the first line of output that matches
    #[arg(long, value_name = "NAME=REGEX", value_parser = log_mark)]
    mark_log: Vec<LogMark>,

    #[command(flatten)]
    requests: RequestFlags,
}

#[derive(Args)]
#[group(multiple = false)]
#[command(
    next_help_heading = "Readiness (by default: Spring's word, a `ready` line, or a successful exit)"
)]
struct ReadyFlags {
    /// Ready when a line of output matches
    #[arg(long, value_name = "REGEX")]
    ready_log: Option<Regex>,

    /// Ready when this port accepts a connection
    #[arg(long, value_name = "[HOST:]PORT")]
    ready_port: Option<Address>,

    /// Ready when this URL answers with 2xx
    #[arg(long, value_name = "URL", value_parser = url)]
    ready_http: Option<Uri>,

    /// Ready when one of the program's own processes listens on a TCP port (Linux)
    #[arg(long)]
    ready_listen: bool,
    /// Ready when the program exits with status 0
    #[arg(long)]
    ready_exit: bool,
}

impl LaunchFlags {
    pub fn series(&self, default_runs: u32, default_warmups: u32) -> Series {
        Series {
            runs: self.runs.unwrap_or(default_runs),
            warmups: self.warmup.unwrap_or(default_warmups),
            keep_running: false,
        }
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
            variables.extend(
                env_file::read(file).with_context(|| format!("--env-file {}", file.display()))?,
            );
        }
        let ready = &self.ready;
        let readiness = (ready.ready_log.clone().map(Readiness::Log))
            .or(ready.ready_port.clone().map(Readiness::Port))
            .or(ready.ready_http.clone().map(Readiness::Http))
            .or(ready.ready_listen.then_some(Readiness::Listen))
            .or(ready.ready_exit.then_some(Readiness::Exit));
        Ok(Settings {
            timeout: self.timeout,
            grace: self.grace,
            readiness: readiness.unwrap_or(Readiness::Own),
            log_marks: self.mark_log.clone(),
            cpus: self.cpus,
            throttler: self.throttle,
            cwd: self.cwd.clone().or(default_cwd),
            variables,
            hooks: Hooks {
                setup: self.setup.clone(),
                prepare: self.prepare.clone(),
                cleanup: self.cleanup.clone(),
            },
            attach: self.attach,
            show_output: self.show_output,
            sampling: match (self.why, self.no_sampling) {
                (true, _) => Rate::Every(self.why_interval),
                (false, true) => Rate::Off,
                (false, false) => Rate::Light,
            },
            requests: self.requests.requests()?,
        })
    }
}

pub fn at_least_one(text: &str) -> Result<u32, &'static str> {
    let number = text.trim().parse().ok().filter(|number| *number > 0);
    number.ok_or("write a whole number, 1 or more")
}

pub fn longer_than_zero(text: &str) -> Result<Nanos, String> {
    match text.parse()? {
        Nanos::ZERO => Err("it must be longer than 0".to_owned()),
        duration => Ok(duration),
    }
}

fn at_least_a_millisecond(text: &str) -> Result<Nanos, String> {
    let duration: Nanos = text.parse()?;
    if duration < Nanos::from_millis(1) {
        Err("it must be at least 1ms".to_owned())
    } else {
        Ok(duration)
    }
}

fn url(text: &str) -> Result<Uri, &'static str> {
    let url = text.trim().parse().ok().filter(|_| url::is_url(text.trim()));
    url.ok_or("write a whole URL, such as http://localhost:8080/health")
}

fn log_mark(text: &str) -> Result<LogMark, String> {
    let parts = text
        .split_once('=')
        .filter(|(name, pattern)| !name.trim().is_empty() && !pattern.is_empty());
    let (name, pattern) = parts.ok_or("write NAME=REGEX, such as 'pool up=Pool .* started'")?;
    Ok(LogMark {
        name: name.trim().to_owned(),
        pattern: pattern.parse().map_err(|error: regex::Error| error.to_string())?,
    })
}
