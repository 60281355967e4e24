//! The report of `check`. As Markdown it is a pull-request comment.

use std::io::{self, Write};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::diff::{self, Changed};
use super::{summary, wording, work};
use crate::analysis::regression::check::{Check, needs_one_start};
use crate::analysis::regression::gates::{Gate, Judged};
use crate::analysis::regression::trend::Service;
use crate::model::{Found, MergeBase, Nanos, Warning};
use crate::render::document::Column::Left;
use crate::render::document::{Cell, Document, Line, Tone};
use crate::render::formats::junit::{Case, Status, Suite};
use crate::render::reportable::{Contents, Reportable, SCHEMA_VERSION};
use crate::render::screen::Screen;
use crate::text::json;
use crate::text::phrases::{count, optional};

pub struct Checked<'a> {
    pub check: Check<'a>,
    /// How to make this run the reference.
    pub accept: String,
    /// The committed history, which this run is no part of.
    pub service: Option<Service>,
    /// With `--against`.
    pub base: Option<MergeBase>,
    pub top: Option<usize>,
}

impl Checked<'_> {
    /// A brief one has no table for a single failed gate whose message is the first line.
    fn report(&self, is_brief: bool) -> Document {
        let Self { check, accept, top, .. } = self;
        let mut document = Document::default();
        let failed = check.failed();
        let (word, tone) = outcome(failed.is_empty());
        let is_on_work = needs_one_start(&Vec::from_iter(check.gates.iter().map(|it| it.name)));
        let leads_with_work = failed.contains(&Gate::Work) || (failed.is_empty() && is_on_work);
        let is_named =
            |it: &&Judged| !it.passed && matches!(it.name, Gate::Forbidden | Gate::NewCall);
        let named = check.gates.iter().find(is_named).map(|it| (it.message.clone(), tone));
        let headed = |lines: Vec<Line>| {
            let mut lines = Vec::from_iter(named.into_iter().chain(lines));
            lines[0] = (format!("{word}: {}", lines[0].0), tone);
            lines
        };
        let work = check.diff.as_ref().and_then(|it| work::headline(&it.work));
        let work = work.filter(|_| leads_with_work);
        let is_said = matches!((&check.gates[..], &work), ([only], Some(it)) if !only.passed && only.message.starts_with(&it.0));
        match &check.diff {
            Some(diff) => {
                let time = (diff::headline(diff), Tone::Plain);
                // A busy machine would have the clock contradict the verdict.
                let time = (work.is_none() || !is_on_work).then_some(time);
                let lines = headed(work.into_iter().chain(time).collect());
                diff::add_sides(&mut document, diff, lines);
            }
            None => document
                .lines(headed(vec![(summary::headline(check.recording.reported()), Tone::Plain)])),
        }
        document.line(check.recording.head.found.as_ref().map(wording::found), Tone::Doubtful);
        document.line(self.base.as_ref().map(against), Tone::Faint);
        let rows = check.gates.iter().filter(|_| !(is_brief && is_said)).map(|gate| {
            let (word, tone) = outcome(gate.passed);
            let status = Cell::Text(word.to_owned(), tone);
            vec![Cell::name(gate.name), status, Cell::plain(&gate.message)]
        });
        document.table(&[Left("Gates"), Left(""), Left("")], rows);
        if let Some(diff) = &check.diff {
            work::add(&mut document, diff, *top, diff::IN_TIME, check.sides);
            // The times of one start are mostly noise.
            match is_on_work && top.is_none() {
                true => diff::add_structure(&mut document, diff, *top, diff::IN_TIME),
                false => diff::add_changes(&mut document, diff, *top, diff::IN_TIME),
            }
        }
        document.line(advice(check, accept), Tone::Plain);
        document
    }
}

impl Reportable for Checked<'_> {
    fn document(&self) -> Document {
        self.report(false)
    }

    fn screen(&self) -> Option<Document> {
        self.top.is_none().then(|| Screen::fit(self.report(true)))
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Self { check, accept, .. } = self;
        let document = CheckJson {
            schema_version: SCHEMA_VERSION,
            kind: "check",
            passed: check.failed().is_empty(),
            gates: &check.gates,
            advice: advice(check, accept),
            total_ns: check.recording.reported().total,
            recording: check.recording.head.found.as_ref(),
            against: self.base.as_ref(),
            warnings: &check.warnings,
            changed: Changed::of(check.diff.as_ref(), check.sides),
        };
        json::write(&document, 2, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.check.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents {
            answer: Some("Change"),
            recording: Some(self.check.recording),
            diff: self.check.diff.as_ref(),
            check: Some(&self.check),
            services: self.service.as_slice(),
            ..Contents::default()
        }
    }

    fn suites(&self) -> Vec<Suite> {
        let case = |gate: &Judged| {
            let status = if gate.passed { Status::Passed } else { Status::Failed };
            Case::new(&gate.name.to_string(), status, &gate.message)
        };
        let (cases, run) = (self.check.gates.iter().map(case), self.check.recording.reported());
        vec![Suite::new(cases.collect(), run.total, &self.document(), self.warnings())]
    }
}

fn outcome(passed: bool) -> (&'static str, Tone) {
    if passed { ("PASS", Tone::Good) } else { ("FAIL", Tone::Bad) }
}

fn against(MergeBase { with, commit, uncommitted_files, .. }: &MergeBase) -> String {
    let files = count(uncommitted_files, "uncommitted file");
    let changes = optional((*uncommitted_files > 0).then(|| format!(" The checkout has {files}.")));
    format!(
        "Against the merge base with {with}: {} \"{}\".{changes}",
        commit.short(),
        commit.subject
    )
}

fn advice(check: &Check, accept: &str) -> Option<String> {
    let failed = check.failed();
    let by_baseline = failed.iter().any(|gate| gate.needs_baseline()).then_some(accept);
    let by_budget = failed.contains(&Gate::Budget).then_some("raise --budget");
    let by_name = failed.contains(&Gate::Forbidden).then_some("take the name out of --forbid");
    let ways = by_baseline.into_iter().chain(by_budget).chain(by_name).join("; and ");
    (!ways.is_empty()).then(|| format!("To accept this change, {ways}."))
}

/// What `coldstart check` prints for a program that became ready.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Check")]
pub struct CheckJson<'a> {
    schema_version: u32,
    /// Always `check`.
    kind: &'static str,
    passed: bool,
    /// Those that were armed.
    gates: &'a [Judged],
    /// How to accept a change that failed.
    advice: Option<String>,
    /// This run's, on its own clock.
    total_ns: Nanos,
    /// The saved recording that was checked, where nothing was named.
    #[serde(skip_serializing_if = "Option::is_none")]
    recording: Option<&'a Found>,
    /// With `--against`: the commit that `before` is of.
    #[serde(skip_serializing_if = "Option::is_none")]
    against: Option<&'a MergeBase>,
    warnings: &'a [Warning],
    #[serde(flatten)]
    changed: Changed<'a>,
}
