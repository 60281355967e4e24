//! How to launch, whatever the command.

use std::path::PathBuf;
use std::process::Command;

use itertools::Itertools;
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_with::{As, DisplayFromStr};

use super::{Readiness, Requests};
use crate::model::{Cpus, Nanos, Throttler, secrets};

// Shell commands around the starts. None of them is timed.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct Hooks {
    /// A shell command to run once, before all starts
    #[arg(long, value_name = "COMMAND")]
    pub setup: Option<String>,

    /// A shell command to run before each start
    #[arg(long, value_name = "COMMAND")]
    pub prepare: Option<String>,

    /// A shell command to run at the end, however that comes
    #[arg(long, value_name = "COMMAND")]
    pub cleanup: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
pub enum Attach {
    /// As an argument of `java`, also behind a script; through the environment only where that harms no script
    Auto,
    /// Through JAVA_TOOL_OPTIONS, to every JVM that the command starts; switches off an AOT cache
    Javaagent,
    /// Through JDK_JAVA_OPTIONS, to every `java` (9 and later); keeps an AOT cache in use
    Agentlib,
    /// Leave the probe out, and time a container from outside
    None,
}

/// How often the probe samples stacks.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Rate {
    Off,
    /// The probe's own choice, which hardly slows a start.
    Light,
    Every(Nanos),
}

/// The first line of output that matches becomes a mark.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LogMark {
    pub name: String,
    #[serde(with = "As::<DisplayFromStr>")]
    pub pattern: Regex,
}

/// Why coldstart is a container's first process. The container ends with the command's own process.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wrapping {
    /// Another coldstart has started the container, to measure it.
    ForLauncher,
    /// The program is in real use. It keeps its streams, and is never stopped.
    Deployed,
}

/// What is serialized goes to the coldstart inside a container. The rest concerns the engine's client.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Settings {
    pub timeout: Nanos,
    /// Between TERM and KILL.
    pub grace: Nanos,
    pub readiness: Readiness,
    pub log_marks: Vec<LogMark>,
    #[serde(skip)]
    pub cpus: Option<Cpus>,
    /// None for a control group where one can be made, and else pauses.
    #[serde(skip)]
    pub throttler: Option<Throttler>,
    #[serde(skip)]
    pub cwd: Option<PathBuf>,
    /// Set on top of coldstart's own environment.
    #[serde(skip)]
    pub variables: Vec<(String, String)>,
    /// Those that the command sets with `env`, or a remedy adds. They are written down with it, and no hook gets them.
    #[serde(skip)]
    pub assignments: Vec<(String, String)>,
    #[serde(skip)]
    pub hooks: Hooks,
    pub attach: Attach,
    pub show_output: bool,
    pub sampling: Rate,
    pub requests: Requests,
    /// Whether the system calls are counted.
    pub syscalls: bool,
    /// The coldstart for a container, where this build is not static.
    #[serde(skip)]
    pub static_binary: Option<PathBuf>,
    /// The id of the image to run, where its name may since have been given to another.
    #[serde(skip)]
    pub image: Option<String>,
    #[serde(skip)]
    pub wrapping: Option<Wrapping>,
}

/// A command, and all that is needed to launch it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Launch {
    pub command: Vec<String>,
    pub settings: Settings,
}

impl Launch {
    /// The command's secrets are known from here on, so not even the setup hook can print them.
    ///
    /// What a leading `env` would do is done by coldstart, which so sees the program, and adds its probe to a
    /// variable that `env` would replace.
    pub fn new(mut command: Vec<String>, mut settings: Settings) -> Self {
        secrets::mask_words(&command);
        let program =
            command.iter().skip(1).position(|it| it.starts_with('-') || !it.contains('='));
        if let Some(program) = program.map(|at| at + 1)
            && matches!(&*command[0], "env" | "/usr/bin/env" | "/bin/env")
            && !command[program].starts_with('-')
        {
            let all = command.drain(..program).skip(1);
            settings.assignments.extend(all.filter_map(|word| {
                word.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()))
            }));
        }
        Self { command, settings }
    }

    /// The command as words that need nothing of coldstart's.
    pub fn words(&self) -> Vec<String> {
        let latest = self.settings.assignments.iter().rev().unique_by(|(name, _)| name);
        let mut words = Vec::from_iter(latest.map(|(name, value)| format!("{name}={value}")));
        words.extend((!words.is_empty()).then(|| "env".to_owned()));
        words.into_iter().rev().chain(self.command.clone()).collect()
    }
}

impl Settings {
    /// A start has hung when it takes five times as long as a usual one, and 20 s more.
    pub fn limit_timeout(&mut self, usual: Nanos) {
        self.timeout = self.timeout.min(Nanos(usual.0.saturating_mul(5)) + Nanos::from_secs(20));
    }

    /// Whether anything is sent to the program once it is ready.
    pub fn has_requests(&self) -> bool {
        let Requests { targets, event, .. } = &self.requests;
        !targets.is_empty() || event.is_some() || matches!(self.readiness, Readiness::Mcp)
    }

    /// A command in the folder, and with the variables, that the program and the hooks share.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.envs(self.variables.iter().map(|(name, value)| (name, value)));
        if let Some(cwd) = &self.cwd {
            command.current_dir(cwd);
        }
        command
    }

    /// Among the assignments only where one of them would replace it, since those are written down.
    pub fn set(&mut self, name: &str, value: String) {
        let is_assigned = self.assignments.iter().any(|(own, _)| own == name);
        let all = if is_assigned { &mut self.assignments } else { &mut self.variables };
        all.push((name.to_owned(), value));
    }

    /// A variable as the program will see it.
    pub fn variable(&self, name: &str) -> Option<String> {
        let own = self.variables.iter().chain(&self.assignments).rfind(|(own, _)| own == name);
        own.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok())
    }

    /// All the variables that the program will see, those that a later one replaces among them.
    pub fn all_variables(&self) -> impl Iterator<Item = (String, String)> {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let inherited = std::env::vars_os().map(move |(name, value)| (text(name), text(value)));
        inherited.chain(self.variables.iter().chain(&self.assignments).cloned())
    }
}
