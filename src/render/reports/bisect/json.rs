//! The JSON of `bisect`.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::stats::verdict::Verdict;
use crate::experiment::bisect::results::{Bisection, Culprit, Rise, Tried};
use crate::model::{Commit, Measure, Warning};
use crate::render::reportable::SCHEMA_VERSION;
use crate::render::reports::diff::Changed;
use crate::text::json;

/// What `coldstart bisect` prints when both ends became ready. Each commit is its full hash.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Bisect")]
pub struct BisectJson<'a> {
    schema_version: u32,
    /// Always `bisect`.
    kind: &'static str,
    /// Of the culprits that are one commit, the largest.
    commit: Option<&'a str>,
    /// Where a rise lies that no commit is named for.
    range: Option<RangeJson<'a>>,
    good: &'a str,
    bad: &'a str,
    /// What all amounts are of.
    measure: Measure,
    step: &'a Option<String>,
    /// Null if the search ended before they were compared.
    ends: Option<RiseJson>,
    starts: u32,
    skipped: Vec<&'a str>,
    /// The largest first.
    culprits: Vec<CulpritJson<'a>>,
    /// Those that were tried, in the order of the history.
    commits: Vec<TriedJson<'a>>,
    warnings: &'a [Warning],
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Range")]
struct RangeJson<'a> {
    good: &'a str,
    /// Those after it, to the bad one.
    commits: Vec<&'a str>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Rise")]
struct RiseJson {
    /// `slower` stands for more of any measure.
    verdict: Verdict,
    before: i64,
    after: i64,
    /// Of pairs of whole starts, with its interval.
    ratio: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Culprit")]
struct CulpritJson<'a> {
    /// Null where skipped commits leave several.
    commit: Option<&'a str>,
    range: RangeJson<'a>,
    /// That which brought it to the first-parent line.
    merge: Option<&'a str>,
    /// Of the change between the ends.
    share: f64,
    #[serde(flatten)]
    rise: RiseJson,
    /// As `diff` gives it.
    diff: Changed<'a>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Commit")]
struct TriedJson<'a> {
    commit: &'a str,
    subject: &'a str,
    /// Those that became ready.
    starts: usize,
    /// Their median.
    amount: Option<i64>,
    /// `good`, `bad` or `between`, by the ends of the stretch in which it was first tried.
    place: Option<String>,
    /// Why.
    skipped: Option<&'a str>,
}

fn hash(commit: &Commit) -> &str {
    &commit.hash
}

fn rise(Rise { verdict, before, after, finding, .. }: &Rise) -> RiseJson {
    let (low, high) = finding.as_ref().and_then(|it| it.interval).unzip();
    let ratio = finding.as_ref().map(|it| it.ratio);
    RiseJson { verdict: *verdict, before: *before, after: *after, ratio, low, high }
}

fn culprit(it: &Culprit) -> CulpritJson<'_> {
    CulpritJson {
        commit: it.commit().map(hash),
        range: RangeJson { good: &it.good.hash, commits: it.commits.iter().map(hash).collect() },
        merge: it.merge.as_ref().map(hash),
        share: it.share,
        rise: rise(&it.rise),
        diff: Changed::of(it.diff.as_ref(), ["the earlier commit", "the later commit"]),
    }
}

fn tried(Tried { commit, starts, amount, place, skip }: &Tried) -> TriedJson<'_> {
    TriedJson {
        commit: &commit.hash,
        subject: &commit.subject,
        starts: *starts,
        amount: *amount,
        place: place.map(|it| it.to_string()),
        skipped: skip.as_deref(),
    }
}

pub fn write(bisection: &Bisection, out: &mut dyn Write) -> io::Result<()> {
    let line = &bisection.line;
    let skipped = bisection.tried.iter().filter(|it| it.skip.is_some());
    let document = BisectJson {
        schema_version: SCHEMA_VERSION,
        kind: "bisect",
        commit: bisection.commit().map(hash),
        range: bisection.range().map(|all| RangeJson {
            good: hash(all[0]),
            commits: all[1..].iter().map(|it| hash(it)).collect(),
        }),
        good: hash(&line[0]),
        bad: hash(&line[line.len() - 1]),
        measure: bisection.measure,
        step: &bisection.step,
        ends: bisection.whole.as_ref().map(rise),
        starts: bisection.starts,
        skipped: skipped.map(|it| hash(&it.commit)).collect(),
        culprits: bisection.culprits.iter().map(culprit).collect(),
        commits: bisection.tried.iter().map(tried).collect(),
        warnings: &bisection.warnings,
    };
    json::write(&document, 2, out)
}
