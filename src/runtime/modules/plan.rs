//! What a remedy for Python, Node or Go consists of.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::model::launch::{Attach, Launch, Readiness};
use crate::model::{Outcome, Recording, Run};
use crate::runtime::tuner::{Aids, Rejection, Result, Row, Starter};

/// Its plan is given the folder that is the remedy's own. An error says why it does not fit.
pub type PlannedRemedy = Row<fn(&Program, &str) -> Result<Plan, String>>;

#[derive(Clone)]
pub struct Program {
    pub launch: Launch,
    pub first: Rc<Recording>,
    pub aids: Aids,
}

#[derive(Default)]
pub struct Plan {
    pub variables: Vec<(&'static str, String)>,
    /// A file in its folder, and the text.
    pub file: Option<(&'static str, String)>,
    pub training: Option<Training>,
    pub rewrite: Option<Rewrite>,
    /// The other remedies are to be measured on top of it.
    pub repackages: bool,
}

/// What a start needs more that fills a remedy's folder.
pub struct Training {
    pub variable: (&'static str, &'static str),
    /// As a shell's assignment. An image has no probe, and its start is ended by TERM.
    pub in_image: &'static str,
}

/// Makes another form of the program's code in the remedy's folder. It adds to the notes even if it fails.
pub type Rewrite = fn(&Program, &Path, &mut dyn Starter, &mut Vec<String>) -> Result<Rewritten>;

#[derive(Clone)]
pub struct Rewritten {
    pub launch: Launch,
    /// With one, the launch is only of a copy, and the user's own command stays as it is.
    pub patch: Option<PathBuf>,
    /// The command that makes it again.
    pub build: Vec<String>,
    /// A sentence for those who take it up.
    pub usage: String,
}

impl Program {
    pub fn new(launch: &Launch, first: &Recording, aids: Aids) -> Self {
        Self { launch: launch.clone(), first: first.clone().into(), aids }
    }

    /// The first numbers of its runtime's version.
    pub fn version(&self) -> Vec<u32> {
        let version = self.first.head.environment.runtime_version.as_deref().unwrap_or_default();
        version.split(|it: char| !it.is_ascii_digit()).map_while(|it| it.parse().ok()).collect()
    }

    pub fn has(&self, variable: &str) -> bool {
        self.launch.settings.variable(variable).is_some_and(|value| !value.is_empty())
    }

    pub fn folder(&self) -> PathBuf {
        let folder = self.launch.settings.cwd.as_deref().unwrap_or(".".as_ref());
        folder.canonicalize().unwrap_or_default()
    }

    /// The runtime's own program, as the start was seen to name it.
    pub fn executable(&self) -> String {
        let process = self.first.reported().processes.iter().find(|it| it.reported);
        let seen = process.and_then(|it| it.life.as_ref()?.command.first());
        seen.unwrap_or(&self.launch.command[0]).clone()
    }
}

/// Runs a command to its end, in the folder and with the variables of `beside`. It fails with the command's last words.
pub fn run_tool(
    command: Vec<String>,
    beside: &Launch,
    label: &str,
    starter: &mut dyn Starter,
) -> Result<()> {
    let mut tool = Launch { command, settings: beside.settings.clone() };
    (tool.settings.attach, tool.settings.readiness, tool.settings.cpus) =
        (Attach::None, Readiness::Exit, None);
    let run = starter.run_tool(&tool, label)?;
    if run.is_ready() {
        Ok(())
    } else {
        Err(Rejection::Failed(format!("{label}: {}", why_not_ready(&run))))
    }
}

pub fn why_not_ready(run: &Run) -> String {
    let failure = run.failure.clone().unwrap_or_default();
    let why = failure.exception.first().or(failure.output.last()).or(failure.reason.as_ref());
    match why.filter(|_| run.outcome != Outcome::TimedOut) {
        Some(why) => why.trim().to_owned(),
        None => format!("it hung: not ready after {}", run.total),
    }
}
