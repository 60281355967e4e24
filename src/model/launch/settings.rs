//! How to launch, whatever the command.

use std::path::PathBuf;
use std::process::Command;

use regex::Regex;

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

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Attach {
    /// As an argument of `java`, through an init script for Gradle, and else through the environment
    Auto,
    /// Through JAVA_TOOL_OPTIONS, to every JVM that the command starts; switches off an AOT cache
    Javaagent,
    /// Through JDK_JAVA_OPTIONS, to every `java` (9 and later); keeps an AOT cache in use
    Agentlib,
    /// Leave the probe out
    None,
}

/// How often the probe samples stacks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Rate {
    Off,
    /// The probe's own choice, which hardly slows a start.
    Light,
    Every(Nanos),
}

/// The first line of output that matches becomes a mark.
#[derive(Clone, Debug)]
pub struct LogMark {
    pub name: String,
    pub pattern: Regex,
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub timeout: Nanos,
    /// Between TERM and KILL.
    pub grace: Nanos,
    pub readiness: Readiness,
    pub log_marks: Vec<LogMark>,
    pub cpus: Option<Cpus>,
    /// None for a control group where one can be made, and else pauses.
    pub throttler: Option<Throttler>,
    pub cwd: Option<PathBuf>,
    /// Set on top of coldstart's own environment.
    pub variables: Vec<(String, String)>,
    pub hooks: Hooks,
    pub attach: Attach,
    pub show_output: bool,
    pub sampling: Rate,
    pub requests: Requests,
}

/// A command, and all that is needed to launch it.
#[derive(Clone, Debug)]
pub struct Launch {
    pub command: Vec<String>,
    pub settings: Settings,
}

impl Launch {
    /// The command's secrets are known from here on, so not even the setup hook can print them.
    pub fn new(command: Vec<String>, settings: Settings) -> Self {
        secrets::mask_words(&command);
        Self { command, settings }
    }
}

impl Settings {
    /// A start has hung when it takes five times as long as a usual one, and 20 s more.
    pub fn limit_timeout(&mut self, usual: Nanos) {
        self.timeout = self.timeout.min(Nanos(usual.0.saturating_mul(5)) + Nanos::from_secs(20));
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

    /// A variable as the program will see it.
    pub fn variable(&self, name: &str) -> Option<String> {
        let own = self.variables.iter().rfind(|(own, _)| own == name);
        own.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok())
    }

    /// All the variables that the program will see, those that a later one replaces among them.
    pub fn all_variables(&self) -> impl Iterator<Item = (String, String)> {
        let text = |text: std::ffi::OsString| text.to_string_lossy().into_owned();
        let inherited = std::env::vars_os().map(move |(name, value)| (text(name), text(value)));
        inherited.chain(self.variables.iter().cloned())
    }
}
