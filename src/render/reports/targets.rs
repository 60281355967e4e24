//! One command's results for several targets, as one report.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::analysis::regression::trend::Service;
use crate::model::Warning;
use crate::render::document::Column::Left;
use crate::render::document::{Block, Cell, Document, Tone};
use crate::render::formats::junit::{self, Case, Status, Suite};
use crate::render::reportable::{Contents, Reportable, SCHEMA_VERSION};
use crate::text::json;
use crate::text::phrases::count;

/// One target's report, in each form that a summary needs.
pub struct Delivered {
    pub document: Document,
    pub json: Map<String, Value>,
    pub warnings: Vec<Warning>,
    pub suites: Vec<Suite>,
    pub services: Vec<Service>,
}

pub struct Target {
    pub name: String,
    pub exit_code: u8,
    pub error: Option<String>,
    pub delivered: Option<Delivered>,
}

pub struct TargetsReport {
    command: String,
    targets: Vec<Target>,
    pub warnings: Vec<Warning>,
    pub services: Vec<Service>,
}

impl Target {
    fn headline(&self) -> &str {
        let of_error = self.error.as_deref().and_then(|error| error.lines().next());
        of_error.or_else(|| self.delivered.as_ref()?.document.headline()).unwrap_or_default()
    }
}

impl TargetsReport {
    pub fn of(command: &str, mut targets: Vec<Target>) -> Self {
        let (mut warnings, mut services) = (Vec::new(), Vec::new());
        for Target { name, delivered, .. } in &mut targets {
            let Some(delivered) = delivered else { continue };
            warnings.extend(delivered.warnings.iter().map(|warning| warning.about(name)));
            services.append(&mut delivered.services);
        }
        Self { command: command.to_owned(), targets, warnings, services }
    }

    fn is_gate(&self) -> bool {
        matches!(self.command.as_str(), "check" | "compare")
    }

    fn failed(&self) -> Vec<&str> {
        let failed = self.targets.iter().filter(|target| target.exit_code != 0);
        failed.map(|target| target.name.as_str()).collect()
    }

    fn status(&self, target: &Target) -> (&'static str, Tone) {
        match target.exit_code {
            0 => (if self.is_gate() { "PASS" } else { "done" }, Tone::Good),
            1 => ("FAIL", Tone::Bad),
            2 => ("ERROR", Tone::Bad),
            3 => ("NOT READY", Tone::Bad),
            _ => ("interrupted", Tone::Doubtful),
        }
    }
}

impl Reportable for TargetsReport {
    /// A row for each target, and then the reports. A gate that passed has only its row.
    fn document(&self) -> Document {
        let (failed, all) = (self.failed(), count(self.targets.len(), "target"));
        let mut document = Document::of([match (failed.len(), self.is_gate()) {
            (0, true) => (format!("PASS: {all}"), Tone::Good),
            (0, false) => (format!("Done: {all}"), Tone::Strong),
            (some, _) => (format!("FAIL: {some} of {all} ({})", failed.join(", ")), Tone::Bad),
        }]);
        let rows = self.targets.iter().map(|target| {
            let ((status, tone), headline) = (self.status(target), target.headline());
            let rest = headline.strip_prefix(status).and_then(|rest| rest.strip_prefix(": "));
            // The headline is about the time, which need not be what failed.
            let of_check = target.delivered.iter().filter(|_| self.command == "check");
            let gates: Vec<_> = of_check.flat_map(|it| junit::failed(&it.suites)).collect();
            vec![
                Cell::name(&target.name),
                Cell::Text(format!("{status} {}", gates.join(", ")).trim_end().to_owned(), tone),
                Cell::plain(rest.unwrap_or(headline)),
            ]
        });
        document.table(&[Left("Targets"), Left(""), Left("")], rows);
        for target in self.targets.iter().filter(|it| it.exit_code != 0 || !self.is_gate()) {
            let error = target.error.iter().flat_map(|error| error.lines());
            let mut report = Document::of(error.map(|line| (line.to_owned(), Tone::Plain)));
            report.blocks.extend(target.delivered.iter().flat_map(|it| it.document.blocks.clone()));
            // Its row has said all of a single line.
            if !matches!(&report.blocks[..], [Block::Lines(lines)] if lines.len() == 1) {
                document.blocks.push(Block::Heading(target.name.clone()));
                document.blocks.append(&mut report.blocks);
            }
        }
        document
    }

    fn suites(&self) -> Vec<Suite> {
        let of_target = |target: &Target| {
            let mut suites = target.delivered.as_ref().map_or(Vec::new(), |it| it.suites.clone());
            suites.extend(target.error.as_ref().map(|error| Suite {
                cases: vec![Case::new(&self.command, Status::Error, target.headline())],
                text: error.clone(),
                ..Suite::default()
            }));
            suites.iter_mut().for_each(|suite| suite.target = Some(target.name.clone()));
            suites
        };
        self.targets.iter().flat_map(of_target).collect()
    }

    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents { answer: Some("Targets"), services: &self.services, ..Contents::default() }
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let targets = self.targets.iter().map(|target| TargetJson {
            name: &target.name,
            exit_code: target.exit_code,
            error: target.error.as_deref(),
            result: target.delivered.as_ref().map(|delivered| &delivered.json),
        });
        let document = SummaryJson {
            schema_version: SCHEMA_VERSION,
            kind: "targets",
            command: &self.command,
            passed: self.failed().is_empty(),
            targets: targets.collect(),
            warnings: &self.warnings,
        };
        json::write(&document, 5, out)
    }
}

/// What a command prints for the targets of `coldstart.toml`, unless exactly one was named.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Targets")]
pub struct SummaryJson<'a> {
    schema_version: u32,
    /// Always `targets`.
    kind: &'static str,
    command: &'a str,
    /// Whether each exit code is 0.
    passed: bool,
    targets: Vec<TargetJson<'a>>,
    warnings: &'a [Warning],
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Target")]
struct TargetJson<'a> {
    name: &'a str,
    /// What the command would have exited with for this target alone.
    exit_code: u8,
    error: Option<&'a str>,
    /// What it would have printed. Its `kind` names its schema.
    result: Option<&'a Map<String, Value>>,
}
