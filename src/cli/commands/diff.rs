//! `coldstart diff`

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::{Args, ValueHint};

use super::command::{Command, Scope};
use crate::analysis::regression::diff;
use crate::analysis::regression::summarize::summarize;
use crate::analysis::report;
use crate::cli::exit::Exit;
use crate::cli::flags::source::{self, SourceFlags};
use crate::cli::flags::work::WorkFlags;
use crate::cli::invocation::Invocation;
use crate::cli::output::format::Extra;
use crate::model::service::Wanted;
use crate::model::{Recording, Summary, Warning};
use crate::read::Content;
use crate::render::reports::diff::Diffed;
use crate::render::reports::summary::headline;

/// Say what changed between two recordings, by phase and by step
#[derive(Args)]
#[command(after_help = "Example:\n  coldstart diff coldstart-baseline.json coldstart.json")]
pub struct Diff {
    /// A recording, a baseline, an actuator dump or URL, or event lines
    #[arg(value_hint = ValueHint::FilePath)]
    before: PathBuf,

    /// The same, for the later side [default: coldstart.json]
    #[arg(value_hint = ValueHint::FilePath)]
    after: Option<PathBuf>,

    /// Show this many of the steps that moved
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    #[command(flatten)]
    request: SourceFlags,

    #[command(flatten)]
    work: WorkFlags,
}

impl Command for Diff {
    const NAME: &str = "diff";
    const SCOPE: Scope = Scope::NamedTarget;
    const FORMATS: &[Extra] = &[Extra::Export];

    fn execute(self, Invocation { project, destination, .. }: &Invocation) -> Result<Exit> {
        let after = source::or_default(self.after.as_deref(), project)?;
        destination.check(&[&self.before, &after])?;
        let mut warnings = Vec::new();
        let (before, _) = self.summary(&self.before, "before", Wanted::Any, &mut warnings)?;
        let service = before.service().unwrap_or_default();
        let (after, recording) = self.summary(&after, "after", service, &mut warnings)?;
        let mut diff = diff::Diff::between(before, after, self.work.limits())?;
        diff.warnings.extend(warnings);
        destination.deliver(&Diffed { diff, after: recording, top: self.top })?;
        Ok(Exit::Done)
    }
}

impl Diff {
    fn summary(
        &self,
        source: &Path,
        side: &str,
        service: Wanted,
        warnings: &mut Vec<Warning>,
    ) -> Result<(Summary, Option<Box<Recording>>)> {
        let name = source::name(source);
        let recording = match self.request.read_any(source, service)? {
            Content::Baseline(baseline) => {
                let Some(reference) = baseline.reference else {
                    bail!("{name} has a history and no reference");
                };
                let queued = reference.work.queued_ns;
                let starved = report::starved(reference.total, queued, reference.throttled);
                warnings.extend(starved.map(|warning| warning.about(side)));
                return Ok((reference, None));
            }
            Content::Recording(recording) => recording,
        };
        if !recording.reported().is_ready() {
            let how = headline(recording.reported());
            bail!(
                "{name} has no time to ready to compare. {how}.\n`coldstart show` says what it does hold."
            );
        }
        warnings.extend(report::warnings(&recording).iter().map(|warning| warning.about(side)));
        Ok((summarize(&recording), Some(recording)))
    }
}
