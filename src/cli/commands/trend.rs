//! `coldstart trend`

use std::cmp::Reverse;
use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, ValueEnum, ValueHint};

use super::command::{Command, Scope};
use crate::analysis::regression::trend::{self, Interval, Service, TrendVerdict};
use crate::cli::exit::Exit;
use crate::cli::flags::baseline_file::{BaselineFlags, read_baseline};
use crate::cli::invocation::Invocation;
use crate::cli::output::console;
use crate::model::Summary;
use crate::render::reports::history::Trends;
use crate::render::reports::wording;

/// Draw a baseline's history, with a verdict for each interval
#[derive(Args)]
#[command(after_help = "Examples:\n  coldstart trend --fail-on creep,unexplained\n  \
                        coldstart trend services/*/coldstart-baseline.json")]
pub struct Trend {
    /// Baselines, coldstart's or WireDoctor's; several get a row each [default: --baseline]
    #[arg(value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,

    /// Exit with 1 on creep in time or in work, or on a slowdown with one of these verdicts that still stands
    #[arg(long, value_name = "WHAT,...", value_delimiter = ',', ignore_case = true)]
    fail_on: Vec<Alarm>,

    #[command(flatten)]
    file: BaselineFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Alarm {
    Creep,
    WorkCreep,
    Unexplained,
    Grew,
    Unknown,
}

impl Alarm {
    /// What has raised it, if anything has.
    fn raised_by(self, trend: &trend::Trend, reference: Option<&Summary>) -> Option<String> {
        let verdict = match self {
            Self::Creep => return trend.creep.as_ref().map(|_| "creep".to_owned()),
            Self::WorkCreep => return trend.work_creep.as_ref().map(|_| "creep in work".into()),
            Self::Unexplained => TrendVerdict::Unexplained,
            Self::Grew => TrendVerdict::Grew,
            Self::Unknown => TrendVerdict::Unknown,
        };
        // A program without bean counts has no other gate on a slowdown, whatever its work says of it.
        let fits = |it: &&Interval| match verdict {
            TrendVerdict::Unknown => trend::bean_counts(trend.ends(it)).is_none(),
            _ => it.verdict == verdict,
        };
        let interval = trend.standing(reference).filter(fits).last()?;
        let verdict = interval.verdict;
        let since = wording::date(trend.points[interval.to].entry.timestamp);
        Some(match interval.to + 1 == trend.points.len() {
            true => verdict.to_string(),
            false => format!("{verdict} since {since}, and not accepted by a new reference"),
        })
    }
}

impl Command for Trend {
    const NAME: &str = "trend";
    const SCOPE: Scope = Scope::AllTargets;

    fn execute(self, Invocation { project, destination, .. }: &Invocation) -> Result<Exit> {
        let files =
            if self.files.is_empty() { self.file.place(project).all_files()? } else { self.files };
        destination.check(&files)?;
        let (mut services, mut warnings, mut alarms) = (Vec::new(), Vec::new(), Vec::new());
        for path in &files {
            let baseline = read_baseline(path, project)?;
            let service = self.file.service(path, &baseline);
            let (Service { file, trend }, reference) = (&service, baseline.reference.as_ref());
            let raised = self.fail_on.iter().filter_map(|it| it.raised_by(trend, reference));
            alarms.extend(raised.map(|cause| format!("FAIL: {cause}, in {file}")));
            warnings.extend(trend.warnings.iter().map(|warning| warning.about(file)));
            services.push(service);
        }
        services.sort_by_key(|service| Reverse(service.trend.badness()));
        destination.deliver(&Trends { services, warnings, written: None })?;
        alarms.iter().for_each(|alarm| console::note(alarm));
        Ok(if alarms.is_empty() { Exit::Done } else { Exit::GateFailed })
    }
}
