//! A container engine, by way of its own client.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde::{Deserialize, Serialize};

use super::os;
use crate::model::launch::Settings;
use crate::model::secrets;

#[derive(Clone, Serialize, Deserialize)]
pub struct Engine {
    /// `docker` or `podman`.
    pub name: String,
    /// The client, with the options that come before its command.
    words: Vec<String>,
    variables: Vec<(String, String)>,
    cwd: Option<PathBuf>,
}

/// The containers that have a label which only coldstart has given.
#[derive(Clone, Serialize, Deserialize)]
pub struct Labelled {
    pub engine: Engine,
    pub label: String,
}

impl Engine {
    pub fn new(name: &str, words: &[String], settings: &Settings) -> Self {
        let variables = [&settings.variables[..], &settings.assignments].concat();
        Self { name: name.to_owned(), words: words.to_vec(), variables, cwd: settings.cwd.clone() }
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).envs(self.variables.iter().cloned()).stdin(Stdio::null());
        self.cwd.iter().for_each(|cwd| _ = command.current_dir(cwd));
        command
    }

    /// What it prints, or else its complaint.
    pub fn ask(&self, arguments: &[&str]) -> Result<String, String> {
        answer_of(self.command().args(arguments))
    }
}

fn answer_of(command: &mut Command) -> Result<String, String> {
    let output = command.output().map_err(|error| error.to_string())?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned()),
        false => Err(secrets::mask_message(String::from_utf8_lossy(&output.stderr).trim())),
    }
}

impl Labelled {
    /// A further Ctrl-C does not reach the client that does this. It fails only if one is left.
    pub fn remove(&self) -> Result<(), String> {
        let ask =
            |arguments: &[&str]| answer_of(os::in_own_group(self.engine.command().args(arguments)));
        let filter = format!("label={}", self.label);
        let list = || ask(&["ps", "--all", "--quiet", "--filter", &filter]);
        let mut removed = Ok(());
        for id in list()?.split_whitespace() {
            // Podman's `rm` would first give it ten seconds.
            let _ = ask(&["kill", id]);
            removed = removed.and(ask(&["rm", "--force", "--volumes", id]).map(drop));
        }
        // The engine may have been removing it just then.
        removed.or_else(|why| if list()?.is_empty() { Ok(()) } else { Err(why) })
    }
}
