//! `[SOURCE | -- COMMAND]`: the run that `baseline` and `check` are about.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, ValueHint};

use super::launch::LaunchFlags;
use super::source::{self, SourceFlags};
use super::stale;
use crate::cli::config::project::Project;
use crate::cli::invocation::Invocation;
use crate::cli::output::{console, destination};
use crate::experiment::series::{Gating, Series};
use crate::model::launch::Launch;
use crate::model::service::Wanted;
use crate::model::{Found, Outcome, Recording, SourceKind, Summary};
use crate::render::reports::wording;
use crate::replace;

#[derive(Args)]
pub struct Subject {
    /// A recording, an actuator dump or URL, or event lines [default: the configured command, else coldstart.json]
    #[arg(value_hint = ValueHint::FilePath, conflicts_with = "command")]
    source: Option<PathBuf>,

    /// The program and its arguments, which is started five times by default; for a check on work alone once, and again while the verdict is in doubt
    #[arg(last = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<String>,

    /// Save the recording of a command's runs
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    save: Option<PathBuf>,

    #[command(flatten)]
    request: SourceFlags,

    #[command(flatten)]
    launch: LaunchFlags,
}

impl Subject {
    /// Fails if a report or a recording would replace its data, the baseline, or another file.
    pub fn guard(
        &self,
        baseline: &Path,
        other: &Option<PathBuf>,
        invocation: &Invocation,
    ) -> Result<()> {
        let source = self.source.as_deref().unwrap_or(&invocation.project.recording);
        let kept = [Some(source), Some(baseline), self.save.as_deref(), other.as_deref()];
        invocation.destination.check(&Vec::from_iter(kept.into_iter().flatten()))?;
        if self.save.as_ref().is_some_and(|save| replace::is_same_file(save, baseline)) {
            bail!("--save {}: the recording would replace the baseline", baseline.display());
        }
        Ok(())
    }

    pub fn exists(&self, project: &Project) -> Result<bool> {
        let is_given = self.source.is_some() || !self.command.is_empty();
        Ok(is_given || project.command()?.is_some() || project.recording.exists())
    }

    /// None for a program that did not become ready, whose report has then been delivered.
    /// `runs` and `service` are the defaults of their flags.
    pub fn ready_recording(
        &self,
        invocation: &Invocation,
        runs: u32,
        gating: Gating,
        service: Wanted,
    ) -> Result<Option<Recording>> {
        let recording = match &self.source {
            Some(source) => self.request.read_of(source, service)?,
            None => self.record_or_find(invocation, runs, gating)?,
        };
        if recording.head.source == SourceKind::Jfr {
            bail!(
                "JFR slows a start by half a second or more, so its recording can be neither a \
                 baseline nor checked\n`coldstart show` and `coldstart diff` read it."
            );
        }
        if recording.reported().syscalls.is_some() {
            bail!(
                "the recording was made with --syscalls, which slows a start many times over, so it \
                 can be neither a baseline nor checked\nRecord it anew without that flag."
            );
        }
        match recording.reported().outcome {
            Outcome::Ready => Ok(Some(recording)),
            Outcome::Unknown => bail!(
                "the source does not say that the program became ready or failed, so its time to ready is not known\n\
                 `coldstart show` says what it does hold."
            ),
            _ => invocation.destination.deliver_failure(&recording).map(|_| None),
        }
    }

    /// Fails for a recording that nobody named, and that may not be of the program as it is now.
    pub fn require_fresh(
        &self,
        Recording { head, .. }: &Recording,
        reference: Option<&Summary>,
        project: &Project,
    ) -> Result<()> {
        let Some(found) = &head.found else { return Ok(()) };
        let folder = self.launch.settings(None)?.cwd.unwrap_or_else(|| ".".into());
        let Some(reason) = stale::reason(found, head, reference, &folder) else { return Ok(()) };
        bail!(
            "{0} {reason}, so it says nothing of the program as it is now\nGive the command after --, \
             record it anew with `{1}`, or name {0} to check it all the same.",
            found.file,
            project.advised("run")
        )
    }

    /// For `--against`, which has no use for a source.
    pub fn required_launch(&self, project: &Project) -> Result<Launch> {
        if self.source.is_some() {
            bail!(
                "--against starts the program itself, so it takes no source\nGive the command after \
                 --, or hold two recordings against each other with `coldstart diff`."
            );
        }
        self.check_saving()?;
        self.launch.required("check", &self.command, project)
    }

    /// With the most runs that it may have. `--runs` fixes both numbers.
    pub fn series(&self, runs: u32, most_runs: u32) -> (Series, u32) {
        (self.launch.series(runs, 0), self.launch.runs.unwrap_or(most_runs))
    }

    fn check_saving(&self) -> Result<()> {
        self.save.as_deref().map_or(Ok(()), destination::check_writable)
    }

    pub fn save(&self, recording: &Recording) -> Result<()> {
        self.save.as_deref().map_or(Ok(()), |file| destination::save(recording, file))
    }

    fn record_or_find(
        &self,
        invocation: &Invocation,
        runs: u32,
        gating: Gating,
    ) -> Result<Recording> {
        let Some(launch) = self.launch.launch(&self.command, &invocation.project)? else {
            return self.read_default(&source::or_default(None, &invocation.project)?);
        };
        self.check_saving()?;
        let mut scheduler = invocation.scheduler(&launch.settings)?;
        let (series, most_runs) = self.series(runs, gating.most_runs);
        let recorded =
            series.record(&mut scheduler, &launch, Some(Gating { most_runs, ..gating }))?;
        self.save(&recorded.recording)?;
        recorded.cut_short_by.map_or(Ok(recorded.recording), |fault| Err(fault.into()))
    }

    /// Nobody asked for this file by name, and it may be from long ago.
    fn read_default(&self, file: &Path) -> Result<Recording> {
        let mut recording = self.request.read(file)?;
        let recorded_at =
            recording.head.recorded_at.and_then(|at| jiff::Timestamp::from_millisecond(at).ok());
        let modified = || file.metadata().ok()?.modified().ok()?.try_into().ok();
        if let Some(at) = recorded_at.or_else(modified) {
            let age_seconds = jiff::Timestamp::now().duration_since(at).as_secs();
            let found = Found { file: file.display().to_string(), age_seconds };
            console::note(&wording::found(&found));
            recording.head.recorded_at = Some(at.as_millisecond());
            recording.head.found = Some(found);
        }
        Ok(recording)
    }
}
