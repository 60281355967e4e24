//! What changed, as `diff` and `check` show it.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::wording::{self, Titles, label_cell};
use super::work_json::WorkChangeJson;
use super::{calls, libraries, requests, wiring, work};
use crate::analysis::regression::calls::NewCall;
use crate::analysis::regression::change::{Change, Changes};
use crate::analysis::regression::diff::{CauseChange, Diff};
use crate::analysis::regression::explanation::{Explanation, Kind};
use crate::analysis::regression::libraries::{self as changed, LibraryChange};
use crate::analysis::regression::likeness::Difference;
use crate::analysis::wiring::structure::WiringChanges;
use crate::model::{Clock, Measure, Nanos, Recording, RequestTimes, Summary, Unit, Warning};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Line, Tone};
use crate::render::reportable::{Contents, Reportable, SCHEMA_VERSION};
use crate::text::json;
use crate::text::phrases::{capitalized, count, optional};

/// What two sides are called when one came after the other.
pub const IN_TIME: [&str; 2] = ["before", "after"];

const NAMES: [&str; 2] = ["the earlier side", "the later side"];

const STEPS: usize = 8;
const OWNERS: usize = 5;
const MOST_PHASES: usize = 12;

/// A step that moved by less than this share of the total gets no row of its own.
const WORTH_A_ROW: f64 = 0.002;

pub fn headline(diff: &Diff) -> String {
    let (before, after, delta) = (diff.before.total, diff.after.total, Nanos(diff.time.delta()));
    let clock = match diff.after.clock {
        Clock::Process => "from process start",
        Clock::Application => "on the application's clock",
    };
    let percent = delta.share_of(before) * 100.0;
    format!("{before} → {after} {clock}: {delta:+} ({percent:+.1}%)")
}

/// How each side was measured, and where they were not measured alike.
pub fn add_sides(document: &mut Document, diff: &Diff, mut headlines: Vec<Line>) {
    let side = |name: &str, side: &Summary| {
        let range = side.min.zip(side.max).map(|(min, max)| format!(", {min} to {max}"));
        let runs = count(side.runs, "run") + &optional(range);
        let beans = side.bean_count.map(|beans| count(beans, "bean"));
        let facts = wording::join([Some(runs), beans, side.commit.as_deref().map(wording::commit)]);
        (format!("{name}: {facts}"), Tone::Faint)
    };
    headlines.extend([side("Before", &diff.before), side("After", &diff.after)]);
    document.lines(headlines);
    add_environment(document, diff, IN_TIME);
}

/// And the libraries, the calls to peers, and the first requests.
pub fn add_environment(document: &mut Document, diff: &Diff, [one, other]: Titles) {
    let rows = diff.environment.iter().map(|Difference { name, before, after }| {
        vec![Cell::Text((*name).to_owned(), Tone::Doubtful), Cell::name(before), Cell::name(after)]
    });
    document.table(&[Left("The environment differs"), Left(one), Left(other)], rows);
    libraries::add_changes(document, diff);
    calls::add_changes(document, diff);
    requests::add_changes(document, diff, [one, other]);
}

/// The `most` that moved furthest either way, in the order that they have.
fn furthest(changes: &[Change], most: usize, at_least: u64) -> Vec<&Change> {
    let size = |change: &Change| change.delta.unsigned_abs();
    let large = changes.iter().enumerate().filter(|(_, it)| size(it) >= at_least);
    let largest = large.k_smallest_by_key(most, |(at, it)| (Reverse(size(it)), *at));
    largest.sorted_by_key(|(at, _)| *at).map(|(_, it)| it).collect()
}

/// Unless its rows cover the whole start, a last one has what they leave of the difference.
fn add_table(
    document: &mut Document,
    [title, one, other]: [&'static str; 3],
    of: &Changes,
    shown: Vec<&Change>,
    is_whole: bool,
) {
    let change = |delta, size| Cell::Change(format!("{:+}", of.measure.amount(delta)), size);
    let side = |amount: Option<i64>| {
        amount.map_or(Cell::faint("-"), |it| Cell::faint(of.measure.amount(it)))
    };
    let rows = shown.iter().map(|it| {
        let change = change(it.delta, it.delta as f64);
        vec![label_cell(&it.label), change, side(it.before), side(it.after)]
    });
    let (unit, rest) = (of.measure.definition().unit, of.remainder(shown.iter().copied()));
    let least = match unit {
        Unit::Nanos => 5000,
        Unit::Bytes => 50_000,
        Unit::Count => 1,
    };
    let is_visible = !shown.is_empty() && !is_whole && rest.unsigned_abs() >= least;
    let rest = is_visible.then(|| vec![Cell::faint("the rest"), change(rest, 0.0)]);
    let columns = [Left(title), Right("change"), Right(one), Right(other)];
    document.table(&columns, rows.chain(rest));
}

pub fn add_changes(document: &mut Document, diff: &Diff, top: Option<usize>, [one, other]: Titles) {
    document.line(diff.explanation.message.clone(), Tone::Plain);

    if diff.phases.len() > 1 {
        let (shown, is_whole) =
            (furthest(&diff.phases, MOST_PHASES, 0), diff.phases.len() <= MOST_PHASES);
        add_table(document, ["Phases", one, other], &diff.time, shown, is_whole);
    }
    let mut table = |title, of, shown| add_table(document, [title, one, other], of, shown, false);
    // When all steps stretch, the largest grows most, and a list would blame it.
    let has_steps = diff.before.steps.len().max(diff.after.steps.len()) > 1;
    if has_steps && (diff.explanation.kind != Kind::Uniform || top.is_some()) {
        let floor = if top.is_some() { 0 } else { (diff.time.before as f64 * WORTH_A_ROW) as u64 };
        let is_wanted = |it: &&Changes| top.is_some() && it.measure != Measure::Queued;
        for of in std::iter::once(&diff.time).chain(diff.measures.iter().filter(is_wanted)) {
            let shown = furthest(&of.steps, top.unwrap_or(STEPS), floor);
            table(diff.work.words.title_of(of.measure), of, shown);
        }
        table("Owners", &diff.time, furthest(&diff.time.owners, top.unwrap_or(OWNERS), floor));
    }
    let causes = diff.causes.iter().map(|CauseChange { label, before, after }| {
        vec![label_cell(label), Cell::plain(before), Cell::plain(after)]
    });
    document.table(&[Left("The cause changed"), Left(one), Left(other)], causes);
    add_structure(document, diff, top, [one, other]);
}

pub fn add_structure(document: &mut Document, diff: &Diff, top: Option<usize>, sides: Titles) {
    wiring::changes::add(document, diff, top.unwrap_or(STEPS), sides);
}

/// What changed. The figures are null in a `check` that has no baseline.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Changed<'a> {
    /// The clock that both sides are compared on.
    clock: Option<Clock>,
    before: Option<Side<'a>>,
    after: Option<Side<'a>>,
    delta_ns: Option<Nanos>,
    /// Where the two sides were not measured alike.
    environment: &'a [Difference],
    explanation: Explanation,
    work: WorkChangeJson<'a>,
    phases: &'a [Change],
    /// Of self time, the largest slowdown first. With `remainderNs` they sum to `deltaNs`.
    changes: &'a [Change],
    remainder_ns: Option<Nanos>,
    owners: &'a [Change],
    /// Steps whose main cause is another, where both sides were sampled.
    cause_changes: &'a [CauseChange],
    /// Empty unless both sides have jars, in one packaging.
    new_libraries: Vec<&'a str>,
    removed_libraries: Vec<&'a str>,
    /// Those, and the ones with another version. The one that moves the most classes is first.
    library_changes: &'a [LibraryChange],
    /// The calls to peers that only the later side makes. Null where a side has no record of its calls.
    new_calls: Option<&'a [NewCall]>,
    new_beans: &'a [String],
    removed_beans: &'a [String],
    wiring: Option<&'a WiringChanges>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Side<'a> {
    total_ns: Nanos,
    runs: usize,
    min_ns: Option<Nanos>,
    max_ns: Option<Nanos>,
    bean_count: Option<u64>,
    commit: Option<&'a str>,
    /// By path.
    first_requests: &'a BTreeMap<String, RequestTimes>,
}

impl<'a> Changed<'a> {
    /// `names` are what a sentence calls the sides.
    pub fn of(diff: Option<&'a Diff>, names: [&str; 2]) -> Self {
        let side = |side: &'a Summary| Side {
            total_ns: side.total,
            runs: side.runs,
            min_ns: side.min,
            max_ns: side.max,
            bean_count: side.bean_count,
            commit: side.commit.as_deref(),
            first_requests: &side.first_requests,
        };
        let library_changes = diff.map_or(&[][..], |diff| &diff.libraries);
        let libraries = |kind| {
            library_changes.iter().filter(|it| it.kind == kind).map(|it| it.name.as_str()).collect()
        };
        let no_baseline =
            || Explanation::without_evidence(Kind::Unknown, "There is no baseline.", None);
        Self {
            clock: diff.map(|diff| diff.after.clock),
            before: diff.map(|diff| side(&diff.before)),
            after: diff.map(|diff| side(&diff.after)),
            delta_ns: diff.map(|diff| Nanos(diff.time.delta())),
            environment: diff.map_or(&[], |diff| &diff.environment),
            explanation: diff.map_or_else(no_baseline, |diff| diff.explanation.clone()),
            work: WorkChangeJson::of(diff, names),
            phases: diff.map_or(&[], |diff| &diff.phases),
            changes: diff.map_or(&[], |diff| &diff.time.steps),
            remainder_ns: diff.map(|diff| Nanos(diff.time.remainder(&diff.time.steps))),
            owners: diff.map_or(&[], |diff| &diff.time.owners),
            cause_changes: diff.map_or(&[], |diff| &diff.causes),
            new_libraries: libraries(changed::Kind::New),
            removed_libraries: libraries(changed::Kind::Removed),
            library_changes,
            new_calls: diff.and_then(|diff| Some(&*diff.calls.as_ref().ok()?.new)),
            new_beans: diff.map_or(&[], |diff| &diff.new_beans),
            removed_beans: diff.map_or(&[], |diff| &diff.removed_beans),
            wiring: diff.map(|diff| &diff.wiring),
        }
    }
}

/// What `coldstart diff` prints.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Diff")]
pub struct DiffJson<'a> {
    schema_version: u32,
    /// Always `diff`.
    kind: &'static str,
    warnings: &'a [Warning],
    #[serde(flatten)]
    changed: Changed<'a>,
}

pub struct Diffed {
    pub diff: Diff,
    pub after: Option<Box<Recording>>,
    pub top: Option<usize>,
}

impl Reportable for Diffed {
    fn document(&self) -> Document {
        let mut document = Document::default();
        let work = work::headline(&self.diff.work).filter(|_| !self.diff.work.findings.is_empty());
        let work = work.map(|(words, tone)| (capitalized(&words), tone));
        let time = (headline(&self.diff), Tone::Strong);
        add_sides(&mut document, &self.diff, work.into_iter().chain([time]).collect());
        work::add(&mut document, &self.diff, self.top, IN_TIME, NAMES);
        add_changes(&mut document, &self.diff, self.top, IN_TIME);
        document
    }

    fn json(&self, out: &mut dyn Write) -> io::Result<()> {
        let (changed, warnings) = (Changed::of(Some(&self.diff), NAMES), self.warnings());
        let document = DiffJson { schema_version: SCHEMA_VERSION, kind: "diff", warnings, changed };
        json::write(&document, 2, out)
    }

    fn warnings(&self) -> &[Warning] {
        &self.diff.warnings
    }

    fn contents(&self) -> Contents<'_> {
        Contents {
            answer: Some("Change"),
            diff: Some(&self.diff),
            recording: self.after.as_deref(),
            ..Contents::default()
        }
    }
}
