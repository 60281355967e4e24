//! `coldstart baseline`

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::{Args, ValueHint};

use super::command::{Command, Scope};
use crate::analysis::regression::check::RUNS;
use crate::analysis::regression::summarize::{entry, summarize};
use crate::analysis::regression::{rounding, sameness};
use crate::analysis::{report, stable};
use crate::baseline::{self, Kept, Rewritten, Update};
use crate::cli::exit::Exit;
use crate::cli::flags::baseline_file::{BaselineFlags, read_baseline};
use crate::cli::flags::subject::Subject;
use crate::cli::invocation::Invocation;
use crate::cli::output::console;
use crate::cli::output::format::Extra;
use crate::experiment::series::Gating;
use crate::experiment::warming::Warming;
use crate::launch::commit;
use crate::model::{Entry, Recording, Summary, secrets};
use crate::render::reports::history::{Trends, Written};

/// Write the baseline that `check` holds runs against, and append to its history
#[derive(Args)]
#[command(after_help = "Examples:\n  coldstart baseline -- java -jar app.jar\n  \
                        coldstart baseline --history-only --note nightly\n  \
                        coldstart baseline --import wiredoctor-baseline.json")]
pub struct Baseline {
    /// Append to the history, and leave the reference as it is
    #[arg(long)]
    history_only: bool,

    /// Write every value of the reference, also those that have moved only by their noise
    #[arg(long)]
    anew: bool,

    /// Keep this many entries; 0 keeps all. The file remembers it [default: 30]
    #[arg(long, value_name = "N")]
    history_size: Option<usize>,

    /// A few words to keep with the entry
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// The commit that was measured [default: the recording's, else git's HEAD]
    #[arg(long, value_name = "ID")]
    commit: Option<String>,

    /// Carry over the history of this baseline, such as WireDoctor's
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    import: Option<PathBuf>,

    #[command(flatten)]
    subject: Subject,

    #[command(flatten)]
    file: BaselineFlags,
}

impl Command for Baseline {
    const NAME: &str = "baseline";
    const SCOPE: Scope = Scope::AllTargets;
    const COMMON: &[&str] = &["baseline", "runs", "ready-listen", "note", "history-only"];
    const FORMATS: &[Extra] = &[Extra::Export];

    fn execute(self, invocation: &Invocation) -> Result<Exit> {
        let Invocation { project, destination, .. } = invocation;
        let import = self.import.as_deref().map(|file| read_baseline(file, project)).transpose()?;
        let place = self.file.place(project);
        let earlier = place.fixed_file().map(|file| self.check(file, invocation)).transpose()?;
        let service = earlier.iter().flatten().find_map(Summary::service).unwrap_or_default();
        let mut recording = None;
        if import.is_none() || self.subject.exists(project)? {
            let gating =
                Gating { warming: Warming::default(), most_runs: RUNS, reason_to_go_on: &|_| None };
            recording = self.subject.ready_recording(invocation, RUNS, gating, service)?;
            if recording.is_none() {
                console::note("A run that did not become ready never becomes a baseline.");
                return Ok(Exit::NotReady);
            }
        }
        let imported = import.as_ref().and_then(|import| import.reference.as_ref());
        let file = match &recording {
            Some(recording) => place.file_for(recording)?,
            None => place.file_with(imported.and_then(|it| it.environment.profiles.as_deref()))?,
        };
        self.check(&file, invocation)?;

        let (time, work) = (self.file.limits(), self.file.work.limits());
        let is_same = |kept, new| sameness::is_same(kept, new, time, work);
        let update = Update {
            import,
            is_same: if self.anew { None } else { Some(&is_same) },
            needs_entry: self.note.is_some(),
            history_size: self.history_size,
            ..self.update(recording.as_ref())
        };
        let has_new_reference = update.reference.is_some();
        let Rewritten { baseline: written, dropped, kept, is_small } =
            baseline::write(&file, update).with_context(|| file.display().to_string())?;
        if kept != Kept::Nothing {
            console::note(
                "Values that changed only within their noise were kept as they were. --anew rewrites them all.",
            );
        }
        if is_small {
            console::note("The totals are as they were, so the history gets no entry.");
        }
        if dropped > 1 {
            let note = format!("Dropped the {dropped} oldest entries, to keep to --history-size.");
            console::note(&note);
        }
        if written.reference.is_none() {
            console::warn(
                "the file has only a history, so `check` cannot use it yet. Run `coldstart baseline` without --history-only or --import.",
            );
        }
        let services = vec![self.file.service(&file, &written)];
        let mut warnings = recording.as_ref().map(report::warnings).unwrap_or_default();
        warnings.extend(services[0].trend.warnings.clone());
        let written = Some(Written { recording, has_new_reference });
        destination.deliver(&Trends { services, warnings, written })?;
        Ok(Exit::Done)
    }
}

impl Baseline {
    /// Whether the file can be written. Gives the reference that it has so far.
    fn check(&self, file: &Path, invocation: &Invocation) -> Result<Option<Summary>> {
        self.subject.guard(file, &self.import, invocation)?;
        baseline::read_for_writing(file)
            .map(|it| it.reference)
            .with_context(|| file.display().to_string())
    }

    fn update(&self, recording: Option<&Recording>) -> Update<'static> {
        let Some(mut summary) = recording.map(summarize) else { return Update::default() };
        summary.commit = self.commit.clone().or(summary.commit).or_else(|| commit(None));
        let portable =
            |note: &str| stable::without_folders(&secrets::mask_message(note)).into_owned();
        let entry = Entry { note: self.note.as_deref().map(portable), ..entry(&summary) };
        let resolution = rounding::natural_resolution(&summary);
        let reference = (!self.history_only).then(|| rounding::rounded(summary, resolution));
        Update { entry: Some(entry), reference, ..Update::default() }
    }
}
