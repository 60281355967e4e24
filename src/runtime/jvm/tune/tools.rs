//! Runs the JDK's and Boot's tools, and says why a JVM has failed.

use super::application::Application;
use super::command::CommandEdit;
use crate::model::launch::{Attach, Launch, Readiness};
use crate::model::{Nanos, Outcome, Run};
use crate::runtime::tuner::{Rejection, Result, Starter};

const LONGEST_REASON: usize = 160;

/// Starts an application, and the tools that work on it.
pub struct Runner<'a> {
    pub application: &'a Application,
    pub starter: &'a mut dyn Starter,
}

impl Runner<'_> {
    /// A tool, or the writing of an archive, has hung when it takes ten times as long as a start, and a minute more.
    pub fn allowance(&self) -> Nanos {
        Nanos(self.application.run.total.0.saturating_mul(10)) + Nanos::from_secs(60)
    }

    /// Runs the command's own `java` with other arguments, and without its agents.
    pub fn java(&mut self, label: &str, arguments: &[&str], more: Vec<String>) -> Result<()> {
        let edit = CommandEdit { without_agents: true, ..CommandEdit::default() };
        let mut launch = self.application.command.launch_with(&edit);
        launch.command.truncate(1);
        // A tool is done before the second compiler pays.
        let arguments = ["-XX:TieredStopAtLevel=1"].iter().chain(arguments);
        launch.command.extend(arguments.map(|it| it.to_string()).chain(more));
        self.run(label, launch)
    }

    /// Until it exits. `label` begins the reason of a failure.
    pub fn run(&mut self, label: &str, mut tool: Launch) -> Result<()> {
        (tool.settings.readiness, tool.settings.attach) = (Readiness::Exit, Attach::None);
        tool.settings.timeout = self.starter.time_left()?.min(self.allowance());
        let run = self.starter.run_tool(&tool, label)?;
        if run.is_ready() {
            return Ok(());
        }
        self.starter.time_left()?;
        Err(Rejection::Failed(format!("{label}: {}", why_not_ready(&run))))
    }
}

pub fn why_not_ready(run: &Run) -> String {
    if run.outcome == Outcome::TimedOut {
        return format!("it hung: not ready after {}", run.total);
    }
    let failure = run.failure.clone().unwrap_or_default();
    let why = failure.exception.last().map(String::as_str).or(last_words(&failure.output));
    let why = why.or(failure.reason.as_deref()).map_or("it did not become ready", str::trim);
    match why.floor_char_boundary(LONGEST_REASON) {
        end if end < why.len() => format!("{}...", &why[..end]),
        _ => why.to_owned(),
    }
}

/// The root of a printed exception, an error of the compiler, or else the last line that says something.
fn last_words(output: &[String]) -> Option<&str> {
    let after =
        |marker: &str| output.iter().rev().find_map(|line| Some(line.split_once(marker)?.1));
    // A JVM that refuses its flags says why first, and then only that it gives up.
    let asides = ["Picked up", "NOTE: Picked up"];
    let giving_up = ["Error: Could not create", "Error: A fatal", "Error occurred during"];
    let is_telling = |line: &&str| {
        !line.trim().is_empty() && !asides.iter().chain(&giving_up).any(|it| line.starts_with(it))
    };
    let markers = ["Caused by: ", "Exception in thread \"main\" ", ": error: "];
    markers.into_iter().find_map(after).or(output.iter().map(String::as_str).rfind(is_telling))
}
