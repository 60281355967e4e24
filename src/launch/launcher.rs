//! What the starts on this machine share: the hooks, the temporary folders and the watchdog.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::Path;
use std::process::Stdio;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::output::TAIL;
use super::shared_folder::{SharedFolder, private_folder};
use super::watchdog::Watchdog;
use super::{Console, LaunchError, Result, interrupt, os, scratch_error};
use crate::model::launch::Settings;
use crate::model::secrets;

const POLL: Duration = Duration::from_millis(5);
/// Enough for the last lines of a hook, which may print any amount.
const TAIL_BYTES: u64 = 64 * 1024;

#[derive(Clone, Copy, PartialEq)]
pub enum Stops {
    OnInterrupt,
    /// Or at Ctrl-C.
    After(Duration),
    /// Short of a second Ctrl-C.
    Never,
}

/// The cleanup hook runs when it is dropped.
pub struct LocalLauncher {
    pub(super) settings: Settings,
    pub(super) console: Arc<dyn Console>,
    pub(super) watchdog: Watchdog,
    pub(super) folder: TempDir,
    pub(super) shared: SharedFolder,
    pub(super) opened: Instant,
    /// Counts the files in the folders, to give each its own name.
    pub(super) files: u32,
}

impl LocalLauncher {
    /// Runs the setup hook.
    pub fn open(settings: &Settings, console: Arc<dyn Console>) -> Result<Self> {
        remember_secrets(settings);
        super::check(settings)?;
        interrupt::catch()?;
        Self::open_in(&std::env::temp_dir(), SharedFolder::create, settings, console)
    }

    /// For a container's entrypoint, which takes signals in its own way.
    pub(super) fn open_inside(
        settings: &Settings,
        console: Arc<dyn Console>,
        scratch: &Path,
    ) -> Result<Self> {
        Self::open_in(scratch, || SharedFolder::create_in(scratch), settings, console)
    }

    fn open_in(
        scratch: &Path,
        share: impl FnOnce() -> io::Result<SharedFolder>,
        settings: &Settings,
        console: Arc<dyn Console>,
    ) -> Result<Self> {
        let opened = Instant::now();
        let unwritten = |cause: io::Error| match settings.wrapping {
            Some(_) => LaunchError::Container(format!(
                "cannot write to {}: {cause}\nName a writable volume with --scratch.",
                scratch.display()
            )),
            None => scratch_error(cause),
        };
        let folder = private_folder(scratch).map_err(unwritten)?;
        let shared = share().map_err(unwritten)?;
        let watchdog = Watchdog::spawn(settings, &[folder.path(), shared.path()])
            .map_err(|error| LaunchError::System("start the watchdog", error))?;
        let launcher = Self {
            settings: settings.clone(),
            console,
            watchdog,
            folder,
            shared,
            opened,
            files: 0,
        };
        launcher.run_hook("setup", settings.hooks.setup.as_deref(), None, Stops::OnInterrupt)?;
        Ok(launcher)
    }

    /// What a hook leaves running, such as a database, stays: stopping it is the cleanup's job.
    pub(super) fn run_hook(
        &self,
        name: &'static str,
        script: Option<&str>,
        folder: Option<&Path>,
        stops: Stops,
    ) -> Result<()> {
        let Some(script) = script else { return Ok(()) };
        let began = Instant::now();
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
        folder.into_iter().for_each(|folder| _ = command.current_dir(folder));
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
                || (stops != Stops::Never && interrupt::is_requested())
                || matches!(stops, Stops::After(limit) if limit <= began.elapsed())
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

        let lines = hook_output(&log, self.settings.show_output).unwrap_or_default();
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

impl Drop for LocalLauncher {
    fn drop(&mut self) {
        let cleanup = self.settings.hooks.cleanup.as_deref();
        if let Err(error) = self.run_hook("cleanup", cleanup, None, Stops::Never) {
            self.console.note(&error.to_string());
        }
        self.watchdog.dismiss();
    }
}

/// All its lines or else its last, with secrets masked.
fn hook_output(log: &Path, is_whole: bool) -> io::Result<Vec<String>> {
    let (mut file, mut bytes) = (File::open(log)?, Vec::new());
    let from = if is_whole { 0 } else { file.metadata()?.len().saturating_sub(TAIL_BYTES) };
    file.seek(SeekFrom::Start(from))?;
    file.read_to_end(&mut bytes)?;
    // A colour between a key and its value would hide the one from the other.
    let text = anstream::adapter::strip_str(&String::from_utf8_lossy(&bytes)).to_string();
    // A line that is cut may have lost the key of a secret.
    Ok(text.lines().skip(usize::from(from > 0)).map(secrets::mask_message).collect())
}

/// Before the first hook, which may print them.
fn remember_secrets(settings: &Settings) {
    settings.all_variables().for_each(|(name, value)| secrets::remember(&name, &value));
    let hooks = [&settings.hooks.setup, &settings.hooks.prepare, &settings.hooks.cleanup];
    hooks.into_iter().flatten().for_each(|script| secrets::remember_within(script));
}
