//! The flags that say how one start is watched, and when it is over.

use clap::Args;
use regex::Regex;
use ureq::http::Uri;

use super::values::longer_than_zero;
use crate::model::Nanos;
use crate::model::launch::{Address, Attach, Hooks, LogMark, Rate, Readiness, Requests, Settings};
use crate::text::url;

#[derive(Args)]
pub struct WatchFlags {
    /// Give up on a start that is not ready after this long
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = longer_than_zero)]
    timeout: Nanos,

    /// Sample stacks more often, and say why each culprit is slow
    #[arg(long)]
    why: bool,

    /// The time between two samples of --why
    #[arg(long, value_name = "DURATION", default_value = "20ms", value_parser = at_least_a_millisecond)]
    why_interval: Nanos,

    /// Take no samples, unless --why asks for them; the report then names no methods
    #[arg(long)]
    no_sampling: bool,

    /// How the probe, coldstart's Java agent, gets into the JVM; `none` also leaves Python, Node and Go untraced
    #[arg(long, value_name = "HOW", default_value = "auto", ignore_case = true)]
    attach: Attach,

    #[command(flatten)]
    ready: ReadyFlags,

    /// Make a mark of the first line of output that matches
    #[arg(long, value_name = "NAME=REGEX", value_parser = log_mark)]
    mark_log: Vec<LogMark>,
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

    /// Ready when a Lambda runtime asks for its first event; coldstart serves the Runtime API
    #[arg(long)]
    ready_lambda: bool,

    /// Ready when an MCP server has answered its first request, over standard input and output
    #[arg(long)]
    ready_mcp: bool,
}

impl WatchFlags {
    /// With nothing around the start.
    pub fn settings(&self) -> Settings {
        let ready = &self.ready;
        let readiness = (ready.ready_log.clone().map(Readiness::Log))
            .or(ready.ready_port.clone().map(Readiness::Port))
            .or(ready.ready_http.clone().map(Readiness::Http))
            .or(ready.ready_listen.then_some(Readiness::Listen))
            .or(ready.ready_exit.then_some(Readiness::Exit))
            .or(ready.ready_lambda.then_some(Readiness::Lambda))
            .or(ready.ready_mcp.then_some(Readiness::Mcp));
        Settings {
            timeout: self.timeout,
            grace: Nanos::ZERO,
            readiness: readiness.unwrap_or(Readiness::Own),
            log_marks: self.mark_log.clone(),
            cpus: None,
            throttler: None,
            cwd: None,
            variables: Vec::new(),
            assignments: Vec::new(),
            hooks: Hooks::default(),
            attach: self.attach,
            show_output: false,
            sampling: match (self.why, self.no_sampling) {
                (true, _) => Rate::Every(self.why_interval),
                (false, true) => Rate::Off,
                (false, false) => Rate::Light,
            },
            requests: Requests::default(),
            syscalls: false,
            static_binary: None,
            image: None,
            wrapping: None,
        }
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
