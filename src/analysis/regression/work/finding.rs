//! What counts as more work, and what is said of it.

use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use super::sides::Pair;
use crate::analysis::regression::limits::Limits;
use crate::model::{Measure, Nanos};
use crate::runtime::words::Words;
use crate::text::phrases::{count, optional};

/// Labels for what no step holds.
pub const WHOLE_START: &str = "the whole start";
pub const OTHER_THREADS: &str = "work outside the steps";

#[derive(Clone, Copy, Debug)]
pub struct WorkLimits {
    /// Of the start's allocation, and of its classes.
    pub percent: f64,
    /// How many more may be loaded, where they are counted by name.
    pub modules: usize,
    /// Of one step.
    pub blocked: Nanos,
    pub cpu: Nanos,
}

impl WorkLimits {
    pub const DEFAULT: Self = Self {
        percent: 2.0,
        modules: 0,
        blocked: Nanos::from_millis(100),
        cpu: Nanos::from_millis(150),
    };
    pub const COUNTS: [Measure; 2] = [Measure::Allocated, Measure::Loaded];

    /// For one of the counts. A small start varies by more than its share.
    pub fn of_count(self, measure: Measure) -> Limits {
        let absolute = if measure == Measure::Allocated { 1_000_000 } else { 50 };
        Limits { measure, absolute, percent: self.percent }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "camelCase")]
pub enum WorkVerdict {
    More,
    Less,
    Same,
    /// A side has no work, or the two were counted under unlike conditions.
    Unknown,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Finding {
    /// A step's, or `the whole start`, or `work outside the steps`.
    pub label: String,
    pub measure: Measure,
    /// 0 for a step that is new.
    pub before: i64,
    pub after: i64,
    pub message: String,
    /// For a new module or library, the program's own module that brought it.
    #[serde(rename = "importedBy", skip_serializing_if = "Option::is_none")]
    pub imported_by: Option<String>,
    /// Only the later side has the step.
    #[serde(skip)]
    pub is_new: bool,
    /// For the heaviest of several steps that only one side has: how many the others are, and the sum of all.
    #[serde(skip)]
    pub with_others: Option<(usize, i64)>,
    /// What is not allowed for, in multiples of the limit.
    #[serde(skip)]
    pub strength: f64,
}

impl Finding {
    pub fn new(label: &str, measure: Measure, [before, after]: [i64; 2], strength: f64) -> Self {
        Self { label: label.to_owned(), measure, before, after, strength, ..Self::default() }
    }

    pub(super) fn of_step(step: Pair, measure: Measure, strength: f64) -> Self {
        let finding = Self::new(step.label, measure, step.amounts(measure), strength);
        Self { is_new: step.from.is_none(), ..finding }
    }

    /// An increase that was found with the sides exchanged.
    pub fn reversed(self) -> Self {
        Self { before: self.after, after: self.before, is_new: false, imported_by: None, ..self }
    }

    /// To follow its label: `allocates 29 MB more`.
    pub fn predicate(&self, words: &Words) -> String {
        let is_more = self.after > self.before;
        let amount = self.measure.amount(self.after.abs_diff(self.before) as i64);
        let (verb, more, less) = match self.measure {
            Measure::Allocated => ("allocates", " more", " less"),
            Measure::Loaded => ("loads", " more", " fewer"),
            Measure::Blocked => ("is blocked for", " longer", " less"),
            _ => ("computes for", " longer", " less"),
        };
        let loaded = self.with_others.map_or(self.after - self.before, |(_, sum)| sum);
        let noun =
            optional((self.measure == Measure::Loaded).then(|| format!(" {}", words.noun(loaded))));
        let by = optional(self.imported_by.as_ref().map(|it| format!("; imported by {it}")));
        let with_others = self.with_others.map_or(String::new(), |(others, sum)| {
            let (kind, sum) = (if is_more { "new" } else { "removed" }, self.measure.amount(sum));
            format!(", or {sum}{noun} with {}", count(others as u64, &format!("other {kind} step")))
        });
        let way = if is_more { more } else { less };
        match self.is_new {
            true => format!("is new, and {verb} {amount}{noun}{with_others}{by}"),
            false => format!("{verb} {amount}{way}{noun}{with_others}"),
        }
    }

    pub(super) fn with_message(self, words: &Words) -> Self {
        let [before, after] = [self.before, self.after].map(|amount| self.measure.amount(amount));
        let values = if self.is_new { String::new() } else { format!(" ({before} → {after})") };
        Self { message: format!("{} {}{values}", self.label, self.predicate(words)), ..self }
    }
}
