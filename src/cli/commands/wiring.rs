//! `coldstart wiring`

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow};
use clap::{Args, ValueHint};

use super::command::{Command, Scope};
use crate::analysis::profile::Profile;
use crate::analysis::report;
use crate::analysis::wiring::focus::Focus;
use crate::analysis::wiring::graph::Graph;
use crate::analysis::wiring::{Analysis, partial_warning};
use crate::cli::config::words;
use crate::cli::exit::Exit;
use crate::cli::flags::source::{self, SourceFlags};
use crate::cli::invocation::Invocation;
use crate::cli::output::format::Extra;
use crate::model::service::Wanted;
use crate::model::{Code, Warning};
use crate::read;
use crate::render::reports::wiring::WiringReport;

/// Show the bean graph: cycles, the critical path, and what lazy loading would save
#[derive(Args)]
#[command(after_help = "Examples:\n  coldstart wiring --bean entityManagerFactory\n  \
                        coldstart wiring beans.json --timings startup.json --conditions conditions.json")]
pub struct Wiring {
    /// A recording, /actuator/beans as a file or a URL, or WireDoctor's baseline [default: coldstart.json]
    #[arg(value_hint = ValueHint::FilePath)]
    source: Option<PathBuf>,

    /// Take the times from here, such as /actuator/startup
    #[arg(long, value_name = "SOURCE", value_hint = ValueHint::FilePath)]
    timings: Option<PathBuf>,

    /// Take the conditions from /actuator/conditions, as a file or a URL
    #[arg(long, value_name = "SOURCE", value_hint = ValueHint::FilePath)]
    conditions: Option<PathBuf>,

    /// Say why this bean exists, what it needs, and what it costs
    #[arg(long, value_name = "NAME")]
    bean: Option<String>,

    /// List the conditions with this text in their name, in either letter case
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,

    /// Show the framework's beans too
    #[arg(long)]
    all: bool,

    /// Show this many rows in each table
    #[arg(long, value_name = "N")]
    top: Option<usize>,

    #[command(flatten)]
    request: SourceFlags,
}

impl Command for Wiring {
    const NAME: &str = "wiring";
    const SCOPE: Scope = Scope::NamedTarget;
    const FORMATS: &[Extra] = &[Extra::Drawing];

    fn execute(self, Invocation { project, destination, .. }: &Invocation) -> Result<Exit> {
        let modules = project.modules()?;
        let source = source::or_default(self.source.as_deref(), project)?;
        let inputs: Vec<_> =
            [&source].into_iter().chain(&self.timings).chain(&self.conditions).collect();
        destination.check(&inputs)?;
        let read_wiring = |input| read::wired(input, self.request.service(Wanted::Any));
        let (wired, recording) = self.request.read_with(&source, read_wiring)?;
        let timings = self.timings.as_ref().map(|source| self.request.read(source)).transpose()?;
        let read_conditions = |source| self.request.read_with(source, read::conditions);
        let added = self.conditions.as_deref().map(read_conditions).transpose()?;

        let timed = timings.as_ref().or(recording.as_ref());
        let profile = timed.map(Profile::of);
        let mut told = recording.iter().chain(&timings).map(|it| &it.head.environment.main_class);
        let main_class = told.find_map(Option::as_deref).or(wired.main_class.as_deref());
        let graph = Graph::new(&wired.beans, &wired.edges, profile.as_ref(), main_class);

        let mut warnings = timed.map(report::warnings).unwrap_or_default();
        warnings.retain(|warning| !warning.is(Code::NoProcessStart));
        let self_timed = timed.filter(|_| timings.is_none());
        warnings.extend(self_timed.and_then(|it| partial_warning(it.reported())));
        let timed_beans = graph.nodes.iter().filter(|node| node.creation.is_some()).count();
        warnings.extend((timings.is_some() && timed_beans * 2 < graph.nodes.len()).then(|| {
            let message = format!("--timings has steps for {timed_beans} of {} beans, and may be of another application", graph.nodes.len());
            Warning::new(Code::OtherApplication, message)
        }));
        let bean =
            self.bean.as_deref().map(|name| find(&graph, name)).transpose().context("--bean")?;
        let conditions = added.as_ref().or(wired.conditions.as_ref());
        let analysis = Analysis::of(graph, conditions, profile.as_ref(), &modules);
        let focus =
            Focus { top: self.top, has_framework: self.all, bean, filter: self.filter.as_deref() };
        destination.deliver(&WiringReport { analysis, focus, warnings })?;
        Ok(Exit::Done)
    }
}

fn find(graph: &Graph, name: &str) -> Result<usize> {
    let names = || graph.nodes.iter().map(|node| node.name());
    let in_any_case = || names().position(|known| known.eq_ignore_ascii_case(name));
    let found = graph.find(name).or_else(in_any_case);
    found.ok_or_else(|| anyhow!("there is no bean `{name}`{}", words::nearest(name, names())))
}
