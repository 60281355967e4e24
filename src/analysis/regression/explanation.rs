//! Tells a slower machine from slower code.
//!
//! A busy or weaker machine stretches nearly every step alike, so the median ratio of self times
//! moves. New work sits in a few steps, and leaves that median where it was. Sleeps and waits do
//! not stretch, but they are too few to move a median.

use std::cmp::Reverse;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::change::{Change, StepPair};
use super::libraries::LibraryChange;
use super::likeness::Difference;
use crate::analysis::stats::median::midway;
use crate::model::{Nanos, Summary, share};

/// Below this many runs a side, a median says little more than one run does.
pub const ENOUGH_RUNS: usize = 3;
/// Shorter steps are mostly noise.
const SHORTEST: Nanos = Nanos::from_millis(5);
const FEWEST_STEPS: usize = 5;

/// A change below this share of the total is not worth explaining.
const NOTICEABLE: f64 = 0.02;

/// On one quiet machine the median ratio stays within a few percent of 1.
const STRETCHED: f64 = 1.15;

/// How far a step must be past the median ratio to stand out. Under load steps scatter more.
const STANDS_OUT: f64 = 1.25;
const STANDS_OUT_WHEN_STRETCHED: f64 = 1.5;

/// A library that moves fewer classes than this explains nothing.
const MANY_CLASSES: u64 = 100;

/// A step that stands out must also hold this share of the change.
const WEIGHTY: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Kind {
    /// A few steps hold the change.
    Localized,
    /// Nearly all steps stretched alike.
    Uniform,
    Mixed,
    None,
    /// There are too few steps to tell.
    Unknown,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub kind: Kind,
    pub message: String,
    /// After over before, of the steps that had at least 5 ms of self time.
    pub median_ratio: Option<f64>,
    /// The labels of the steps that moved much more than the rest.
    pub suspects: Vec<String>,
}

impl Explanation {
    pub fn without_evidence(kind: Kind, message: &str, median_ratio: Option<f64>) -> Self {
        Self { kind, message: message.to_owned(), median_ratio, suspects: Vec::new() }
    }
}

fn median_ratio(steps: &[StepPair]) -> Option<f64> {
    let both = steps.iter().filter_map(|(_, before, after)| before.zip(*after));
    let long = both.filter(|(before, _)| *before >= SHORTEST.0);
    let ratios: Vec<f64> = long.map(|(before, after)| share(after, before)).collect();
    (ratios.len() >= FEWEST_STEPS).then(|| midway(ratios))
}

/// A change seen from its faster side, so that one set of rules serves both directions.
struct Evidence {
    stretch: f64,
    suspects: Vec<Change>,
    /// Shares of the change.
    in_suspects: f64,
    in_stretch: f64,
}

impl Evidence {
    fn weigh(steps: &[StepPair], delta: Nanos, ratio: f64) -> Self {
        let is_slower = delta > Nanos::ZERO;
        let size = delta.0.unsigned_abs() as f64;
        let stretch = if is_slower { ratio } else { ratio.recip() }.clamp(1.0, 1e6);
        let fast_and_slow = |step: &StepPair| {
            let [before, after] = [step.1, step.2].map(|time| time.unwrap_or(0) as f64);
            if is_slower { (before, after) } else { (after, before) }
        };
        let excess = |step: &StepPair| {
            let (fast, slow) = fast_and_slow(step);
            slow - fast * stretch
        };
        let margin = if stretch >= STRETCHED { STANDS_OUT_WHEN_STRETCHED } else { STANDS_OUT };
        let stands_out = |step: &&StepPair| {
            let (fast, slow) = fast_and_slow(step);
            slow > fast * stretch * margin && excess(step) >= WEIGHTY * size
        };
        let mut suspects: Vec<_> = steps.iter().filter(stands_out).collect();
        suspects.sort_by_key(|(_, was, is)| Reverse(is.unwrap_or(0).abs_diff(was.unwrap_or(0))));
        let fast_total: f64 = steps.iter().map(|step| fast_and_slow(step).0).sum();
        Self {
            stretch,
            in_suspects: suspects.iter().copied().map(excess).sum::<f64>() / size,
            in_stretch: fast_total * (stretch - 1.0) / size,
            suspects: suspects.into_iter().map(Change::of).collect(),
        }
    }

    fn kind(&self) -> Kind {
        let is_stretched = self.stretch >= STRETCHED;
        // A shared machine drifts between two series, and that does not outweigh steps which hold
        // most of the change.
        if self.in_suspects >= 0.7 || (self.in_suspects >= 0.5 && !is_stretched) {
            Kind::Localized
        } else if self.in_suspects < 0.25 && (is_stretched || self.in_stretch >= 0.5) {
            Kind::Uniform
        } else {
            Kind::Mixed
        }
    }
}

pub fn name_some<'a>(steps: impl Iterator<Item = &'a Change>) -> String {
    steps.take(3).map(|step| format!("{} ({:+})", step.label, Nanos(step.delta))).join(", ")
}

pub fn explain(
    before: &Summary,
    after: &Summary,
    steps: &[StepPair],
    environment: &[Difference],
    libraries: &[LibraryChange],
) -> Explanation {
    let delta = after.total - before.total;
    let ratio = median_ratio(steps);
    if delta.share_of(before.total).abs() < NOTICEABLE {
        return Explanation::without_evidence(Kind::None, "The total hardly moved.", ratio);
    }
    let evidence = Evidence::weigh(steps, delta, ratio.unwrap_or(1.0));
    let kind = if ratio.is_some() { evidence.kind() } else { Kind::Unknown };
    let suspects = if kind == Kind::Uniform { &[] } else { &evidence.suspects[..] };
    // A library's cost is spread over many steps, as a slower machine's is.
    let library = libraries.first().filter(|it| it.loaded.unsigned_abs() >= MANY_CLASSES);
    let kind = if kind == Kind::Uniform && library.is_some() { Kind::Mixed } else { kind };

    let named = name_some(suspects.iter());
    let typical = format!("{:.2} times as long", ratio.unwrap_or(1.0));
    let mut message = match kind {
        Kind::Localized => format!("The change is in {named}. The typical step took {typical}."),
        Kind::Uniform => format!(
            "Nearly all steps changed alike: the typical one took {typical}. Suspect the machine or \
             the runtime, and no one step."
        ),
        Kind::Mixed if named.is_empty() => format!(
            "The change is spread over many steps, unevenly. The typical one took {typical}."
        ),
        Kind::Mixed => {
            format!("Part of the change is in {named}, and the typical step took {typical}.")
        }
        _ if named.is_empty() || steps.len() < 2 => {
            "There are too few steps to tell a different machine from different code.".to_owned()
        }
        _ => {
            format!("Most moved: {named}. There are too few steps to rule out a different machine.")
        }
    };
    if before.runs.min(after.runs) < ENOUGH_RUNS && kind != Kind::Unknown {
        message += " With so few runs, take this as a hint.";
    }
    if let Some(library) = library {
        message = format!("The libraries differ, most of all in {}. {message}", library.name);
    }
    if !environment.is_empty() {
        let names = environment.iter().map(|difference| difference.name).join(", ");
        message = format!("The two sides differ in {names}. {message}");
    }
    let suspects = suspects.iter().map(|step| step.label.clone()).collect();
    Explanation { kind, message, median_ratio: ratio, suspects }
}
