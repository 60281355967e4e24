//! Runs the untimed shell commands around the starts.

use std::fs::{self, File};
use std::process::Stdio;
use std::time::Duration;

use super::output::TAIL;
use super::{LaunchError, Launcher, Result, interrupt, os, scratch_error};
use crate::model::secrets;

const POLL: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, PartialEq)]
pub enum Stops {
    OnInterrupt,
    /// Short of a second Ctrl-C.
    Never,
}

impl Launcher<'_> {
    /// What a hook leaves running, such as a database, stays: stopping it is the cleanup's job.
    pub(super) fn run_hook(
        &self,
        name: &'static str,
        script: &Option<String>,
        stops: Stops,
    ) -> Result<()> {
        let Some(script) = script else {
            return Ok(());
        };
        self.console.progress(&format!("running the {name} hook"));
        // A file and not a pipe, which a server that the hook starts would hold open.
        let log = self.folder.path().join(format!("{name}-{}.log", self.files));
        let both = File::create(&log).and_then(|file| Ok((file.try_clone()?, file)));
        let (stdout, stderr) = match both {
            Ok((stdout, stderr)) => (Stdio::from(stdout), Stdio::from(stderr)),
            // Not even a full disk keeps the cleanup from running.
            Err(_) if stops == Stops::Never => (Stdio::null(), Stdio::null()),
            Err(error) => return Err(scratch_error(error)),
        };
        let mut command = self.settings.command(os::SHELL);
        os::pass_script(&mut command, script);
        command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        let system = |error| LaunchError::System("run a hook", error);
        let mut child = os::in_own_group(&mut command).spawn().map_err(system)?;
        let family = os::Family::of_group(child.id());
        self.watchdog.guard(Some(&family));
        let status = loop {
            if let Some(status) = child.try_wait().map_err(system)? {
                break Some(status);
            }
            if interrupt::is_insisted_on()
                || (stops == Stops::OnInterrupt && interrupt::is_requested())
            {
                family.stop(self.settings.grace.to_duration(), || {
                    child.try_wait().is_err() || interrupt::is_insisted_on()
                });
                child.wait().map_err(system)?;
                break None;
            }
            std::thread::sleep(POLL);
        };
        self.watchdog.guard(None);

        let output = fs::read(&log).unwrap_or_default();
        let lines: Vec<_> =
            String::from_utf8_lossy(&output).lines().map(secrets::mask_message).collect();
        if self.settings.show_output {
            lines.iter().for_each(|line| self.console.output(line));
        }
        let status = status.ok_or(LaunchError::Interrupted)?;
        if status.success() {
            return Ok(());
        }
        let last = &lines[lines.len().saturating_sub(TAIL)..];
        Err(LaunchError::Hook {
            name,
            ending: os::describe_exit(status),
            output: last.iter().flat_map(|line| ["\n  ", line]).collect(),
        })
    }
}
