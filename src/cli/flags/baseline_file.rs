//! The flags of the commands that use a baseline.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::{Args, ValueHint};

use super::values::percent;
use super::work::WorkFlags;
use crate::analysis::regression::limits::Limits;
use crate::analysis::regression::trend::{Service, Trend};
use crate::cli::config::project::Project;
use crate::model::{Baseline, Measure, Nanos, Recording};
use crate::replace::folder_of;
use crate::{read, runtime};

const WIREDOCTORS: &str = "wiredoctor-baseline.json";
const PROFILES: &str = "{profiles}";

#[derive(Args)]
#[command(next_help_heading = "Baseline")]
pub struct BaselineFlags {
    /// The baseline; {profiles} in its name stands for the active profiles [default: coldstart-baseline.json]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    baseline: Option<PathBuf>,

    /// A start is slower when it has grown by this much, and --max-increase-percent too
    #[arg(long, value_name = "DURATION", default_value = "500ms")]
    max_increase: Nanos,

    /// A start is slower when it has grown by this share, and --max-increase too
    #[arg(long, value_name = "N", default_value = "20", value_parser = percent)]
    max_increase_percent: f64,

    #[command(flatten)]
    pub work: WorkFlags,
}

impl BaselineFlags {
    pub fn limits(&self) -> Limits {
        let (absolute, percent) = (self.max_increase.0, self.max_increase_percent);
        Limits { measure: Measure::Time, absolute, percent }
    }

    pub fn service(&self, file: &Path, baseline: &Baseline) -> Service {
        let trend = Trend::of(&baseline.history, self.limits(), self.work.limits());
        Service { file: file.display().to_string(), trend }
    }

    pub fn is_named(&self) -> bool {
        self.baseline.is_some()
    }

    pub fn place(&self, project: &Project) -> BaselineName {
        BaselineName(self.baseline.clone().unwrap_or_else(|| project.baseline.clone()))
    }
}

/// The baseline's name, which may depend on the run.
pub struct BaselineName(PathBuf);

impl BaselineName {
    /// The file, unless its name depends on the run.
    pub fn fixed_file(&self) -> Option<&Path> {
        Some(&*self.0).filter(|pattern| !pattern.to_string_lossy().contains(PROFILES))
    }

    pub fn file_for(&self, recording: &Recording) -> Result<PathBuf> {
        let (head, run) = (&recording.head, recording.reported());
        let framework = runtime::of(head.environment.runtime).framework(run);
        let has_none = !framework.is_some_and(|it| it.has_profiles());
        self.file_with(head.environment.profiles.as_deref().or(has_none.then_some(&[])))
    }

    /// The profiles are sorted.
    pub fn file_with(&self, profiles: Option<&[String]>) -> Result<PathBuf> {
        if let Some(file) = self.fixed_file() {
            return Ok(file.to_owned());
        }
        let pattern = self.0.to_string_lossy();
        let Some(profiles) = profiles else {
            bail!(
                "{pattern}: this source does not tell its active profiles\nName the file in full."
            );
        };
        let is_safe = |letter: char| letter.is_alphanumeric() || "-_".contains(letter);
        let name = profiles.join("-").replace(|letter| !is_safe(letter), "_");
        Ok(pattern.replace(PROFILES, if name.is_empty() { "default" } else { &name }).into())
    }

    /// Every file that the name can stand for.
    pub fn all_files(&self) -> Result<Vec<PathBuf>> {
        let pattern = &self.0;
        let name = pattern.file_name().unwrap_or_default().to_string_lossy();
        let Some((start, end)) = name.split_once(PROFILES) else {
            return Ok(vec![pattern.to_owned()]);
        };
        let entries = folder_of(pattern).read_dir().into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        let fits = |name: &String| name.strip_prefix(start).is_some_and(|rest| rest.ends_with(end));
        let mut files: Vec<_> =
            names.filter(fits).map(|name| pattern.with_file_name(name)).collect();
        files.sort();
        if files.is_empty() {
            let pattern = pattern.display();
            bail!("there is no baseline {pattern}\nWrite one with `coldstart baseline`.");
        }
        Ok(files)
    }
}

pub fn read_baseline(file: &Path, project: &Project) -> Result<Baseline> {
    if !file.exists() {
        let (theirs, command) = (file.with_file_name(WIREDOCTORS), project.advised("baseline"));
        let advice = match theirs.exists() {
            true => format!("To begin with WireDoctor's: {command} --import {}", theirs.display()),
            false => format!("Write one with `{command}`, and commit it."),
        };
        bail!("there is no baseline {}\n{advice}", file.display());
    }
    read::open(file).and_then(read::baseline).with_context(|| file.display().to_string())
}
