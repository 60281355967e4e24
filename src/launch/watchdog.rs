//! A second coldstart process that tidies up if the first dies, even by KILL.
//!
//! It reads orders from a pipe. The pipe closes when coldstart ends in any way, and the watchdog
//! then carries out the last orders that it got.

use std::io::{self, BufRead, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::engine::Labelled;
use super::os::{self, Family};
use super::throttle;
use crate::model::launch::Settings;

/// The hidden command that the watchdog runs as.
pub const COMMAND: &str = "__watchdog";

/// Whoever kills coldstart is not willing to wait long.
const LONGEST_GRACE: Duration = Duration::from_secs(2);
/// An engine's client ends by itself when its input does. Until then it may be making the container.
const LONGEST_FOR_CLIENT: Duration = Duration::from_secs(10);

#[derive(Clone, Default, Serialize, Deserialize)]
struct Orders {
    family: Option<Family>,
    container: Option<Labelled>,
    grace: Duration,
    cleanup: Option<String>,
    folders: Vec<PathBuf>,
}

pub(super) struct Watchdog {
    /// None in a container's first process, with which all the others end.
    process: Option<Child>,
    standing: Orders,
}

impl Watchdog {
    pub fn spawn(settings: &Settings, folders: &[&Path]) -> io::Result<Self> {
        if settings.wrapping.is_some() && std::process::id() == 1 {
            return Ok(Self { process: None, standing: Orders::default() });
        }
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
            container: None,
            grace: settings.grace.to_duration().min(LONGEST_GRACE),
            cleanup: settings.hooks.cleanup.clone(),
            folders: folders.iter().map(PathBuf::from).collect(),
        };
        let watchdog = Self { process: Some(process), standing };
        watchdog.guard(None);
        Ok(watchdog)
    }

    /// Names the processes to stop, in place of any that were named before.
    pub fn guard(&self, family: Option<&Family>) {
        self.send(&Orders { family: family.cloned(), ..self.standing.clone() });
    }

    /// The same for an engine's client, and the container that it runs.
    pub fn guard_container(&self, client: Option<&Family>, container: &Labelled) {
        self.send(&Orders {
            family: client.cloned(),
            container: Some(container.clone()),
            ..self.standing.clone()
        });
    }

    pub fn dismiss(&mut self) {
        self.send(&Orders::default());
        // Waiting closes the pipe.
        let _ = self.process.as_mut().map(Child::wait);
    }

    /// A watchdog that someone has killed is no reason to stop measuring.
    fn send(&self, orders: &Orders) {
        let line = serde_json::to_string(orders);
        if let (Some(mut pipe), Ok(line)) =
            (self.process.as_ref().and_then(|it| it.stdin.as_ref()), line)
        {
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
        let began = Instant::now();
        while orders.container.is_some()
            && !family.is_gone()
            && began.elapsed() < LONGEST_FOR_CLIENT
        {
            std::thread::sleep(Duration::from_millis(50));
        }
        family.stop(orders.grace, || false);
    }
    let _ = orders.container.map(|it| it.remove());
    if let Some(cleanup) = orders.cleanup {
        let _ =
            os::pass_script(&mut Command::new(os::SHELL), &cleanup).stdout(Stdio::null()).status();
    }
    for folder in orders.folders {
        throttle::remove_cgroup(&folder);
        let _ = std::fs::remove_dir_all(folder);
    }
}
