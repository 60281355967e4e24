//! `coldstart size`

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::{Args, ValueHint};
use serde_json::{Value, json};

use super::command::{Command, Scope};
use crate::analysis::regression::budget::Budget;
use crate::analysis::sizing::{Question, Sizing, smallest_in_budget};
use crate::cli::exit::Exit;
use crate::cli::flags::launch::LaunchFlags;
use crate::cli::flags::values::percent;
use crate::cli::invocation::Invocation;
use crate::experiment::series::UnderLimits;
use crate::launch;
use crate::model::launch::Readiness;
use crate::model::{Code, Cpus, Patience, Pod, Warning, secrets};
use crate::read::manifest;
use crate::text::url;

/// In thousandths. Those that the machine cannot give are left out.
const LIMITS: [u32; 5] = [250, 500, 1000, 2000, 4000];
const RUNS: u32 = 3;

/// Measure the start under several CPU limits, and write the Kubernetes settings that fit
#[derive(Args)]
#[command(
    after_help = "Examples:\n  coldstart size --limits 250m,500m,1,2 --cpus 500m -- java -jar app.jar\n  \
                        coldstart size --manifest deployment.yaml --budget 30s -- java -jar app.jar"
)]
pub struct Size {
    /// The program and its arguments [default: `command` in coldstart.toml]
    #[arg(trailing_var_arg = true, value_hint = ValueHint::CommandWithArguments)]
    command: Vec<String>,

    /// The limits to measure, three times each; --cpus names the one to write settings for [default: 250m,500m,1,2,4]
    #[arg(long, value_name = "LIMIT,...", value_delimiter = ',')]
    limits: Vec<Cpus>,

    /// Name the smallest limit that meets this, such as 30s, and fail if none does
    #[arg(long, value_name = "BUDGET")]
    budget: Vec<Budget>,

    /// How much longer than the slowest run the probe is to wait
    #[arg(long, value_name = "PERCENT", default_value = "100%", value_parser = percent)]
    margin: f64,

    /// The present probe, such as periodSeconds=10,failureThreshold=3; it beats the manifest's
    #[arg(long, value_name = "KEY=N,...")]
    probe: Option<Patience>,

    /// A manifest with the present probes and limit
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    manifest: Option<PathBuf>,

    /// Its container, or its workload, where it has several
    #[arg(long, value_name = "NAME")]
    container: Option<String>,

    #[command(flatten)]
    launch: LaunchFlags,
}

impl Command for Size {
    const NAME: &str = "size";
    const SCOPE: Scope = Scope::OnlyTarget;
    const COMMON: &[&str] = &["limits", "budget", "manifest", "cpus", "ready-listen"];

    fn execute(self, invocation: &Invocation) -> Result<Exit> {
        let Invocation { project, destination, .. } = invocation;
        let launch = self.launch.required("size", &self.command, project)?;
        launch::check_limitable(&launch)?;
        destination.check(self.manifest.as_slice())?;
        let (present, pick) = (self.present()?, launch.settings.cpus);
        let limits = self.limits(pick, present.as_ref().and_then(|pod| pod.limit))?;

        let series = self.launch.series(RUNS, 1);
        let UnderLimits { limits, port, failure, cut_short_by } =
            series.under(&limits, &mut invocation.scheduler(&launch.settings)?, &launch);
        if let Some(recording) = failure {
            return destination.deliver_failure(&recording);
        }
        let question =
            Question { pick, margin: self.margin / 100.0, budgets: self.budget.clone(), present };
        let mut sizing = Sizing::of(&limits, handler(&launch.settings.readiness, port), question);
        let interrupted =
            cut_short_by.as_ref().map(|_| "interrupted before all limits had all their runs");
        sizing.warnings.extend(interrupted.map(|message| Warning::new(Code::Interrupted, message)));
        if !limits.is_empty() {
            destination.deliver(&sizing)?;
        }
        match cut_short_by {
            Some(fault) => Err(fault.into()),
            None if sizing.floor.is_none() => Ok(Exit::NotReady),
            None if !self.budget.is_empty() && smallest_in_budget(&sizing.points).is_none() => {
                Ok(Exit::GateFailed)
            }
            None => Ok(Exit::Done),
        }
    }
}

impl Size {
    fn present(&self) -> Result<Option<Pod>> {
        let read = |file: &PathBuf| {
            manifest::read(file, self.container.as_deref())
                .with_context(|| format!("--manifest {}", file.display()))
        };
        let pod = self.manifest.as_ref().map(read).transpose()?;
        let Some(patience) = self.probe else { return Ok(pod) };
        Ok(Some(Pod { killer: Some(("probe", patience)), ..pod.unwrap_or_default() }))
    }

    /// In rising order.
    fn limits(&self, pick: Option<Cpus>, present: Option<Cpus>) -> Result<Vec<Cpus>> {
        let fits = |limit: &Cpus| launch::can_give(*limit).is_ok();
        let mut limits = self.limits.clone();
        if limits.is_empty() {
            limits.extend(LIMITS.map(Cpus::from_millis));
            limits.retain(|limit| fits(limit) || limit.processors() == 1);
        }
        limits.extend(pick.into_iter().chain(present.filter(fits)));
        limits.sort();
        limits.dedup();
        for limit in &limits {
            launch::can_give(*limit).map_err(|why| anyhow!("the limit {limit}: {why}"))?;
        }
        Ok(limits)
    }
}

/// How a probe can ask, by how coldstart did.
fn handler(readiness: &Readiness, port: Option<u16>) -> Option<Value> {
    let Readiness::Http(url) = readiness else {
        return Some(json!({"tcpSocket": {"port": port?}}));
    };
    let path = secrets::masked(url.path_and_query().map_or("/", |it| it.as_str()));
    let mut fields = json!({"path": path, "port": url::port(url)});
    if url.scheme_str() == Some("https") {
        fields["scheme"] = "HTTPS".into();
    }
    Some(json!({"httpGet": fields}))
}
