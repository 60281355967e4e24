//! One command's results for several targets, as one report.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::{Serialize, Serializer};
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

impl Serialize for Delivered {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.json.serialize(serializer)
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Target {
    pub name: String,
    /// What the command would have exited with for this target alone.
    pub exit_code: u8,
    pub error: Option<String>,
    /// What it would have printed. Its `kind` names its schema.
    #[serde(rename = "result")]
    #[schemars(with = "Option<Map<String, Value>>")]
    pub delivered: Option<Delivered>,
}

/// What a command prints for the targets of `coldstart.toml`, unless exactly one was named.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Targets")]
pub struct TargetsReport {
    schema_version: u32,
    /// Always `targets`.
    kind: &'static str,
    command: String,
    /// Whether each exit code is 0.
    passed: bool,
    targets: Vec<Target>,
    warnings: Vec<Warning>,
    #[serde(skip)]
    services: Vec<Service>,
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
        let passed = targets.iter().all(|target| target.exit_code == 0);
        let (schema_version, command) = (SCHEMA_VERSION, command.to_owned());
        Self { schema_version, kind: "targets", command, passed, targets, warnings, services }
    }

    fn is_gate(&self) -> bool {
        matches!(self.command.as_str(), "check" | "compare")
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
        let failed = self.targets.iter().filter(|target| target.exit_code != 0);
        let failed: Vec<_> = failed.map(|target| target.name.as_str()).collect();
        let all = count(self.targets.len(), "target");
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
            let status = format!("{status} {}", gates.join(", ")).trim_end().to_owned();
            let headline = Cell::plain(rest.unwrap_or(headline));
            vec![Cell::name(&target.name), Cell::Text(status, tone), headline]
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
        json::write(self, 5, out)
    }
}
