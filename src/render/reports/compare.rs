//! The report of `compare`. As Markdown it is a pull-request comment.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;

use super::diff::{self, Changed};
use super::wording::{self, change, time_cell};
use super::work;
use crate::analysis::regression::comparison::Comparison;
use crate::analysis::stats::verdict::Verdict;
use crate::model::{Nanos, Recording, Warning};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::render::formats::junit::{Case, Status, Suite};
use crate::render::reportable::{Contents, Reportable, SCHEMA_VERSION};
use crate::text::json;
use crate::text::phrases::{count, optional};

pub const SIDES: [&str; 2] = ["A", "B"];

pub fn tone(verdict: Verdict) -> Tone {
    match verdict {
        Verdict::Slower => Tone::Bad,
        Verdict::Faster | Verdict::Same => Tone::Good,
        Verdict::Inconclusive => Tone::Doubtful,
    }
}

fn headline(Comparison { finding, .. }: &Comparison) -> String {
    let times = |ratio: f64| format!("{ratio:.*}", if ratio < 10.0 { 2 } else { 1 });
    let interval =
        finding.interval.map(|(low, high)| format!(" ({} to {})", times(low), times(high)));
    let (verdict, ratio) = (finding.verdict.to_string().to_uppercase(), finding.ratio);
    let pairs = count(finding.pairs.len(), "pair");
    let (interval, ratio) = (optional(interval), times(ratio));
    match finding.verdict {
        Verdict::Inconclusive => {
            format!(
                "{verdict}: B took {ratio} times as long as A{interval} in {pairs}, which is too uncertain to call"
            )
        }
        _ => format!("{verdict}: B takes {ratio} times as long as A{interval}, in {pairs}"),
    }
}

/// What the verdict does and does not say.
fn meaning(Comparison { finding, design, .. }: &Comparison) -> String {
    let Some(((low, high), visible)) = finding.interval.zip(finding.smallest_visible(design))
    else {
        let fewest = design.fewest_pairs();
        return format!(
            "A verdict needs at least {fewest} pairs, however large the change is. Raise --runs or --max-pairs."
        );
    };
    // Rounded outwards, so that no more is claimed than is known.
    let bound = |share: f64| format!("{:.1}%", (share * 1000.0).ceil() / 10.0);
    let slowdown = format!("a slowdown of more than {}", bound(high - 1.0));
    let gain = format!("a gain of more than {}", bound(1.0 - low));
    let interval = wording::interval(finding.interval);
    match finding.verdict {
        Verdict::Slower | Verdict::Faster => {
            format!("That is {}, and the interval is {interval}.", change(finding.ratio))
        }
        Verdict::Same if high <= 1.0 => format!("That rules out any slowdown, and {gain}."),
        Verdict::Same if low >= 1.0 => format!("That rules out {slowdown}, and any gain."),
        Verdict::Same => format!("That rules out {slowdown}, and {gain}."),
        Verdict::Inconclusive => format!(
            "These runs can detect a change of about {}. The true change may be anything from \
             {interval}. To detect a smaller change, raise --max-pairs or use a quieter machine.",
            bound(visible)
        ),
    }
}

pub struct Compared<'a> {
    pub comparison: Comparison,
    pub passed_on_time: bool,
    /// None unless that gate is armed.
    pub passed_on_work: Option<bool>,
    /// The pairs were cut short before a verdict, which is no pass.
    pub is_undecided: bool,
    pub b: &'a Recording,
    pub top: Option<usize>,
}

impl Compared<'_> {
    pub fn has_failed(&self) -> bool {
        !self.passed_on_time || self.passed_on_work == Some(false)
    }
}

impl Reportable for Compared<'_> {
    fn document(&self) -> Document {
        let comparison = &self.comparison;
        let Comparison { finding, diff, commands, .. } = comparison;
        let mut lines =
            vec![(headline(comparison), tone(finding.verdict)), (meaning(comparison), Tone::Plain)];
        if let Some((words, tone)) = work::headline(&diff.work) {
            let is_news = !diff.work.findings.is_empty() || self.passed_on_work.is_some();
            let leads = is_news && matches!(finding.verdict, Verdict::Inconclusive | Verdict::Same);
            let (verdict, rest) = words.split_at(words.find(':').unwrap_or(words.len()));
            let at = if leads { 0 } else { lines.len() };
            lines.insert(at, (verdict.to_uppercase() + rest, tone));
        }
        let mut document = Document::of(lines);
        diff::add_environment(&mut document, diff, SIDES);
        work::add(&mut document, diff, self.top, SIDES, SIDES);

        let [least, most] = finding.extremes();
        let rows = [&diff.before, &diff.after].into_iter().enumerate().map(|(side, summary)| {
            let places =
                finding.pairs.iter().map(|pair| (pair[side] - least).share_of(most - least));
            vec![
                Cell::Text(SIDES[side].to_owned(), Tone::Strong),
                time_cell(summary.total, Tone::Plain),
                time_cell(summary.min.unwrap_or(summary.total), Tone::Faint),
                Cell::dots(places),
                time_cell(summary.max.unwrap_or(summary.total), Tone::Faint),
            ]
        });
        let columns = [Left("Runs"), Right("median ms"), Right("least"), Left(""), Right("most")];
        document.table(&columns, rows);
        diff::add_changes(&mut document, diff, self.top, SIDES);
        let command =
            |side: usize| format!("{}: {}", SIDES[side], wording::command(&commands[side]));
        document.verbatim("Commands", vec![command(0), command(1)]);
        document
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let Comparison { finding, design, diff, commands } = &self.comparison;
        let (low, high) = finding.interval.unzip();
        let document = CompareJson {
            schema_version: SCHEMA_VERSION,
            kind: "compare",
            verdict: finding.verdict,
            passed: !self.has_failed() && !self.is_undecided,
            ratio: finding.ratio,
            low,
            high,
            pairs: finding.pairs.len(),
            message: meaning(&self.comparison),
            smallest_visible_change: finding.smallest_visible(design),
            level: design.level(),
            p_value: finding.p_value(),
            commands,
            samples: finding.pairs.iter().map(|&[a_ns, b_ns]| Sample { a_ns, b_ns }).collect(),
            warnings: &diff.warnings,
            changed: Changed::of(Some(diff), SIDES),
        };
        json::write(&document, 2, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.comparison.diff.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents {
            answer: Some("Compare"),
            comparison: Some(&self.comparison),
            diff: Some(&self.comparison.diff),
            recording: Some(self.b),
            ..Contents::default()
        }
    }

    fn suites(&self) -> Vec<Suite> {
        let status = match self.comparison.finding.verdict {
            _ if !self.passed_on_time => Status::Failed,
            _ if self.is_undecided => Status::Error,
            Verdict::Inconclusive => Status::Skipped,
            _ => Status::Passed,
        };
        let mut cases = vec![Case::new("compare", status, &headline(&self.comparison))];
        cases.extend(self.passed_on_work.map(|passed| {
            let status = if passed { Status::Passed } else { Status::Failed };
            Case::new("work", status, &self.comparison.diff.work.message(SIDES))
        }));
        vec![Suite::new(cases, self.comparison.diff.after.total, &self.document(), self.warnings())]
    }
}

/// What `coldstart compare` prints when both sides became ready. `before` is A, and `after` is B.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Compare")]
pub struct CompareJson<'a> {
    schema_version: u32,
    /// Always `compare`.
    kind: &'static str,
    verdict: Verdict,
    /// False where a verdict makes the exit code 1, or the pairs were cut short before one.
    passed: bool,
    /// B over A.
    ratio: f64,
    /// Null with too few pairs for an interval.
    low: Option<f64>,
    high: Option<f64>,
    pairs: usize,
    message: String,
    /// The smallest change that these pairs were sure to see, as a fraction.
    smallest_visible_change: Option<f64>,
    /// The chance that `low` is too high, or that `high` is too low, at one look.
    level: f64,
    /// Two-sided, of the last look alone.
    p_value: f64,
    commands: &'a [Vec<String>; 2],
    /// The pairs, in the order in which they ran.
    samples: Vec<Sample>,
    warnings: &'a [Warning],
    #[serde(flatten)]
    changed: Changed<'a>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Sample {
    a_ns: Nanos,
    b_ns: Nanos,
}
