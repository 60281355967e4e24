//! The flags of every command that launches.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};
use itertools::Itertools;
use regex::Regex;
use ureq::http::{HeaderMap, HeaderName, Uri};

use super::values::{at_least_one, header, longer_than_zero};
use crate::cli::config::project::Project;
use crate::experiment::series::Series;
use crate::model::launch::{
    Address, Attach, Hooks, Launch, LogMark, Rate, Readiness, Requests, Settings, Target,
};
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
    next_help_heading = "Readiness (by default: Spring's word, a `ready` line, a successful exit, or a server that has gone quiet)"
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

    /// Ready when one of the program's own processes accepts connections on a TCP port
    #[arg(long)]
    ready_listen: bool,
    /// Ready when the program exits with status 0
    #[arg(long)]
    ready_exit: bool,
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
            assignments: Vec::new(),
            hooks: self.hooks.clone(),
            attach: self.attach,
            show_output: self.show_output,
            sampling: match (self.why, self.no_sampling) {
                (true, _) => Rate::Every(self.why_interval),
                (false, true) => Rate::Off,
                (false, false) => Rate::Light,
            },
            requests: self.requests.requests()?,
            syscalls: false,
        })
    }
}

impl RequestFlags {
    fn requests(&self) -> Result<Requests> {
        let mut headers = HeaderMap::new();
        for (name, value) in &self.request_header {
            let invalid = || {
                format!(
                    "--request-header: `{name}` or its value has a character that no header may have"
                )
            };
            let name: HeaderName = name.parse().with_context(invalid)?;
            headers.append(name, value.parse().with_context(invalid)?);
        }
        if let Some(twice) = self.first_request.iter().map(Target::label).duplicates().next() {
            bail!(
                "--first-request: {twice} is given twice, and only one can be the first\nA query tells two apart."
            );
        }
        Ok(Requests { targets: self.first_request.clone(), headers })
    }
}

fn at_least_a_millisecond(text: &str) -> Result<Nanos, String> {
    let duration = Some(text.parse()?).filter(|it| *it >= Nanos::from_millis(1));
    duration.ok_or("it must be at least 1ms".to_owned())
}

fn url(text: &str) -> Result<Uri, &'static str> {
    let url = text.trim().parse().ok().filter(|_| url::is_url(text.trim()));
    url.ok_or("write a whole URL, such as http://localhost:8080/health")
}

fn log_mark(text: &str) -> Result<LogMark, String> {
    let (name, pattern) = text.split_once('=').unwrap_or_default();
    if name.trim().is_empty() || pattern.is_empty() {
        return Err("write NAME=REGEX, such as 'pool up=Pool .* started'".to_owned());
    }
    let pattern = Regex::new(pattern).map_err(|error| error.to_string())?;
    Ok(LogMark { name: name.trim().to_owned(), pattern })
}
