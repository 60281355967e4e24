//! The JSON of `bisect`.

use std::io::{self, Write};

use schemars::JsonSchema;
use serde::Serialize;

use crate::experiment::bisect::results::{Bisection, Culprit, Rise, Tried};
use crate::model::{Commit, Measure, Warning};
use crate::render::reportable::SCHEMA_VERSION;
use crate::render::reports::diff::Changed;
use crate::text::json;

pub const SIDES: [&str; 2] = ["the earlier commit", "the later commit"];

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
    ends: Option<Rise>,
    starts: u32,
    skipped: Vec<&'a str>,
    /// The largest first.
    culprits: Vec<CulpritJson<'a>>,
    /// Those that were tried, in the order of the history.
    commits: &'a [Tried],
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
    rise: Rise,
    /// As `diff` gives it.
    diff: Changed<'a>,
}

fn hash(commit: &Commit) -> &str {
    &commit.hash
}

fn culprit(it: &Culprit) -> CulpritJson<'_> {
    CulpritJson {
        commit: it.commit().map(hash),
        range: RangeJson { good: &it.good.hash, commits: it.commits.iter().map(hash).collect() },
        merge: it.merge.as_ref().map(hash),
        share: it.share,
        rise: it.rise,
        diff: Changed::of(it.diff.as_ref(), SIDES),
    }
}

pub fn write(bisection: &Bisection, out: &mut dyn Write) -> io::Result<()> {
    let line = &bisection.line;
    let skipped = bisection.tried.iter().filter(|it| it.skipped.is_some());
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
        ends: bisection.whole,
        starts: bisection.starts,
        skipped: skipped.map(|it| hash(&it.commit)).collect(),
        culprits: bisection.culprits.iter().map(culprit).collect(),
        commits: &bisection.tried,
        warnings: &bisection.warnings,
    };
    json::write(&document, 2, out)
}
