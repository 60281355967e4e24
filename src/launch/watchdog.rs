//! A second coldstart process that tidies up if the first dies, even by KILL.
//!
//! It reads orders from a pipe. The pipe closes when coldstart ends in any way, and the watchdog
//! then carries out the last orders that it got.

use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::os::{self, Family};
use super::throttle;
use crate::model::launch::Settings;

/// The hidden command that the watchdog runs as.
pub const COMMAND: &str = "__watchdog";

/// Whoever kills coldstart is not willing to wait long.
const LONGEST_GRACE: Duration = Duration::from_secs(2);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Orders {
    family: Option<Family>,
    grace: Duration,
    cleanup: Option<String>,
    folders: Vec<PathBuf>,
}

pub(super) struct Watchdog {
    process: Child,
    standing: Orders,
}

impl Watchdog {
    pub fn spawn(settings: &Settings, folders: &[&Path]) -> io::Result<Self> {
        // It has the program's folder and variables, so that it can run the cleanup hook.
        let mut command = settings.command(std::env::current_exe()?);
        command.arg(COMMAND);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut process = os::in_own_group(&mut command).spawn()?;
        // Its own start must not compete with the program's.
        if let Some(stdout) = process.stdout.take() {
            io::BufReader::new(stdout).read_line(&mut String::new())?;
        }
        let standing = Orders {
            family: None,
            grace: settings.grace.to_duration().min(LONGEST_GRACE),
            cleanup: settings.hooks.cleanup.clone(),
            folders: folders.iter().map(PathBuf::from).collect(),
        };
        let watchdog = Self { process, standing };
        watchdog.guard(None);
        Ok(watchdog)
    }

    /// Names the processes to stop, in place of any that were named before.
    pub fn guard(&self, family: Option<&Family>) {
        self.send(&Orders { family: family.cloned(), ..self.standing.clone() });
    }

    pub fn dismiss(&mut self) {
        self.send(&Orders::default());
        // Waiting closes the pipe.
        let _ = self.process.wait();
    }

    /// A watchdog that someone has killed is no reason to stop measuring.
    fn send(&self, orders: &Orders) {
        let line = serde_json::to_string(orders);
        if let (Some(mut pipe), Ok(line)) = (self.process.stdin.as_ref(), line) {
            let _ = pipe.write_all((line + "\n").as_bytes());
        }
    }
}

/// The watchdog's own `main`.
pub fn keep_watch() {
    let _ = writeln!(io::stdout());
    let lines = io::stdin().lock().lines().map_while(Result::ok);
    let last = lines.filter_map(|line| serde_json::from_str(&line).ok()).last();
    let orders: Orders = last.unwrap_or_default();
    if let Some(family) = orders.family {
        family.stop(orders.grace, || false);
    }
    if let Some(cleanup) = orders.cleanup {
        let _ =
            os::pass_script(&mut Command::new(os::SHELL), &cleanup).stdout(Stdio::null()).status();
    }
    for folder in orders.folders {
        throttle::remove_cgroup(&folder);
        let _ = std::fs::remove_dir_all(folder);
    }
}
