//! What counts as more work, and what is said of it.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;
use strum::Display;

use crate::analysis::regression::limits::Limits;
use crate::model::{Measure, Nanos, PathFrame};
use crate::runtime::words::Words;
use crate::text::phrases::{count, optional};

/// Labels for what no step holds.
pub const WHOLE_START: &str = "the whole start";
pub const OTHER_THREADS: &str = "work outside the steps";

#[derive(Clone, Copy, Debug)]
pub struct WorkLimits {
    /// Of a count, and of the start's CPU time for new code or one step.
    pub percent: f64,
    /// Of all waits together. None leaves it to the length of the start.
    pub blocked: Option<Nanos>,
    /// In percent. None leaves it to how the sides were started.
    pub cpu: Option<f64>,
    pub memory_percent: f64,
    /// The sides were started in turns on one machine.
    pub is_paired: bool,
}

impl WorkLimits {
    pub const DEFAULT: Self =
        Self { percent: 2.0, blocked: None, cpu: None, memory_percent: 20.0, is_paired: false };
    pub const COUNTS: [Measure; 2] = [Measure::Allocated, Measure::Loaded];

    /// For sides that were started in turns on one machine.
    pub fn in_pairs(self) -> Self {
        Self { is_paired: true, ..self }
    }

    pub fn cpu_percent(self) -> f64 {
        self.cpu.unwrap_or(if self.is_paired { 10.0 } else { 25.0 })
    }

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
#[serde(rename_all = "camelCase")]
pub struct Finding {
    /// A library, a command, a step or a function; or else `the whole start` or `work outside the steps`.
    pub label: String,
    pub measure: Measure,
    /// 0 for what is new.
    pub before: i64,
    pub after: i64,
    /// The time that it adds, or for less work takes away. For a count, that is its share of the start.
    pub cost_ns: Option<i64>,
    /// From the function that holds most of it to what took the time, where the samples tell.
    pub path: Vec<PathFrame>,
    pub message: String,
    /// For a module or a library that is new or has changed, the program's own module that brought it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub imported_by: Option<String>,
    /// The change, without what the machine makes of it or what has only moved.
    #[serde(skip)]
    pub amount: i64,
    /// It counts modules, and its amount is their CPU time.
    #[serde(skip)]
    pub is_timed: bool,
    /// Only the later side has it.
    #[serde(skip)]
    pub is_new: bool,
    #[serde(skip)]
    pub is_less: bool,
    /// For the heaviest of several steps that only one side has: how many the others are.
    #[serde(skip)]
    pub others: Option<usize>,
    /// For libraries that are named together: the share that they add, and how many they are.
    #[serde(skip)]
    pub share: Option<(f64, usize)>,
    #[serde(skip)]
    pub versions: Option<String>,
    #[serde(skip)]
    pub waits_for: Option<String>,
    /// For a step of the framework: the program's one new bean, which may have set it off.
    #[serde(skip)]
    pub new_bean: Option<String>,
    /// The step or the command that holds most of it.
    #[serde(skip)]
    pub step: Option<String>,
    /// What is not allowed for, in multiples of the limit.
    #[serde(skip)]
    pub strength: f64,
}

impl Finding {
    pub fn new(label: &str, measure: Measure, [before, after]: [i64; 2], strength: f64) -> Self {
        let (label, amount) = (label.to_owned(), after.saturating_sub(before));
        let cost_ns = (measure == Measure::Time).then_some(amount);
        Self { label, measure, before, after, amount, cost_ns, strength, ..Self::default() }
    }

    /// An increase that was found with the sides exchanged.
    pub fn reversed(self) -> Self {
        let (before, after, is_less) = (self.after, self.before, true);
        Self { before, after, is_less, imported_by: None, versions: None, new_bean: None, ..self }
    }

    /// To follow its label: `allocates 29 MB more`.
    pub fn predicate(&self, words: &Words) -> String {
        if let Some((share, libraries)) = self.share {
            let pick = |all: [&'static str; 2]| all[usize::from(libraries > 1)];
            let verb = match (self.is_less, self.is_new) {
                (true, _) => "took",
                (_, true) => pick(["is new, and adds", "are new, and add"]),
                _ => pick(["adds", "add"]),
            };
            return format!("{verb} {:.0}%", (share * 100.0).max(1.0));
        }
        let (verb, more, less) = match self.measure {
            Measure::Allocated if self.label == WHOLE_START => {
                ("allocates", " more memory", " less memory")
            }
            Measure::Allocated => ("allocates", " more", " less"),
            Measure::Loaded => ("loads", " more", " fewer"),
            Measure::Blocked => ("waits", " longer", " less"),
            Measure::Memory => ("needs", " more memory", " less memory"),
            Measure::Read => ("reads", " more", " less"),
            Measure::Faults => ("has", " more page faults", " fewer page faults"),
            Measure::Time => ("takes", " longer, which no measure of its work explains", " less"),
            Measure::Cpu | Measure::Queued => ("computes for", " longer", " less"),
        };
        let own = match self.others.is_some() || self.is_timed {
            true => self.after.abs_diff(self.before) as i64,
            false => self.amount,
        };
        let noun = |count| {
            optional((self.measure == Measure::Loaded).then(|| format!(" {}", words.noun(count))))
        };
        let others = self.others.map(|others| {
            let (kind, sum) =
                (if self.is_less { "removed" } else { "new" }, self.measure.amount(self.amount));
            format!(
                ", or {sum}{} with {}",
                noun(self.amount),
                count(others as u64, &format!("other {kind} step"))
            )
        });
        let (lead, way) = match (self.is_less, self.is_new) {
            (true, _) => ("", less),
            (_, true) => ("is new, and ", ""),
            _ => ("", more),
        };
        let inner = self
            .path
            .iter()
            .map(|it| it.text.as_str())
            .skip_while(|it| *it == self.label)
            .join(" → ");
        let details = [
            self.is_timed.then(|| format!(" in {}", Nanos(self.amount))),
            self.waits_for.as_ref().map(|it| format!(" {it}")),
            others,
            (!inner.is_empty()).then(|| format!(", at {inner}")),
            self.imported_by.as_ref().map(|it| format!("; imported by {it}")),
            self.new_bean.as_ref().map(|it| format!("; {it} is new")),
        ];
        let versions = optional(self.versions.as_ref().map(|it| format!("{it} ")));
        let (amount, details) =
            (self.measure.amount(own), String::from_iter(details.into_iter().flatten()));
        format!("{versions}{lead}{verb} {amount}{way}{}{details}", noun(own))
    }

    pub(super) fn with_message(self, words: &Words) -> Self {
        let [before, after] = [self.before, self.after].map(|amount| self.measure.amount(amount));
        let is_plain = self.is_less || !(self.is_new || self.share.is_some());
        let values = optional(is_plain.then(|| format!(" ({before} → {after})")));
        Self { message: format!("{} {}{values}", self.label, self.predicate(words)), ..self }
    }
}
