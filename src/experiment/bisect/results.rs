//! What `bisect` has found.

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::regression::diff::Diff;
use crate::analysis::stats::verdict::Verdict;
use crate::model::{Commit, Measure, Warning};
use crate::runtime::words::Words;

// From one commit to a later one.
#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Rise {
    /// `slower` stands for more of any measure.
    pub verdict: Verdict,
    /// The rises along a line add up to that between its ends: it is a difference of work, or the logarithm of a ratio.
    #[serde(skip)]
    pub size: f64,
    pub before: i64,
    pub after: i64,
    /// Of each side.
    #[serde(skip)]
    pub starts: usize,
    /// Of pairs of whole starts, with its interval.
    pub ratio: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Rise {
    pub fn is_shown(&self) -> bool {
        self.verdict == Verdict::Slower
    }
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Place {
    Good,
    Bad,
    /// With the share of the rise that comes before it.
    Between(f64),
}

/// A stretch of a line that is confirmed to hold a rise.
pub struct Culprit {
    pub good: Commit,
    /// Those after it, to the bad one. There are several only where the others are skipped.
    pub commits: Vec<Commit>,
    /// That which brought it to the first-parent line.
    pub merge: Option<Commit>,
    pub rise: Rise,
    /// Of the rise between the ends.
    pub share: f64,
    pub diff: Option<Diff>,
}

impl Culprit {
    pub fn commit(&self) -> Option<&Commit> {
        self.commits.first().filter(|_| self.commits.len() == 1)
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Commit")]
pub struct Tried {
    #[serde(flatten)]
    pub commit: Commit,
    /// Those that became ready.
    pub starts: usize,
    /// Their median.
    pub amount: Option<i64>,
    /// `good`, `bad` or `between`, by the ends of the stretch in which it was first tried.
    pub place: Option<String>,
    /// Why.
    pub skipped: Option<String>,
}

pub struct Bisection {
    /// From the good end to the bad one.
    pub line: Vec<Commit>,
    pub measure: Measure,
    pub step: Option<String>,
    pub words: &'static Words,
    /// None if the search ended before the ends were told apart.
    pub whole: Option<Rise>,
    /// The largest first.
    pub culprits: Vec<Culprit>,
    /// The stretch that was being searched when the search ended early, from its good end on.
    pub open: Option<Vec<Commit>>,
    /// In the order of the history.
    pub tried: Vec<Tried>,
    pub starts: u32,
    pub warnings: Vec<Warning>,
}

impl Bisection {
    /// The largest that is certain.
    pub fn commit(&self) -> Option<&Commit> {
        self.culprits.iter().find_map(Culprit::commit)
    }

    /// From its good end on: where a rise lies that no commit has been named for.
    pub fn range(&self) -> Option<Vec<&Commit>> {
        let skipped = self.culprits.iter().find(|it| it.commit().is_none());
        let has_risen = self.whole.as_ref().is_some_and(Rise::is_shown);
        (skipped.map(|it| [&it.good].into_iter().chain(&it.commits).collect()))
            .or(self.open.as_ref().map(Vec::from_iter))
            .or((has_risen && self.culprits.is_empty()).then(|| Vec::from_iter(&self.line)))
    }
}
