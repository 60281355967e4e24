//! Why the work of two sides cannot be held against each other.

use itertools::Itertools;

use super::finding::WorkLimits;
use crate::model::{Measure, Summary};
use crate::runtime::words::Words;

#[derive(Clone, Debug, PartialEq)]
pub enum Incomparable {
    /// The side, 0 for the earlier, and the count that it has lost. None where it has no work at all.
    Lacks(usize, Option<Measure>),
    /// The side whose runtime ran and gave no trace, and why.
    Untraced(usize, String),
    /// Each with its two values.
    Conditions(Vec<(String, [String; 2])>),
}

impl Incomparable {
    pub fn between(sides: [&Summary; 2]) -> Option<Self> {
        if let Some(lost) =
            (0..2).find_map(|at| Some(Self::Untraced(at, sides[at].lost_trace.clone()?)))
        {
            return Some(lost);
        }
        if let Some(side) =
            sides.iter().position(|side| side.work.is_unknown() && side.totals.is_unknown())
        {
            return Some(Self::Lacks(side, None));
        }
        let [before, after] = sides.map(|side| &side.environment.counted_under);
        let differing = before.iter().filter_map(|(name, was)| {
            let is = after.get(name).filter(|is| *is != was)?;
            Some((name.clone(), [was.clone(), is.clone()]))
        });
        let differing: Vec<_> = differing.collect();
        if !differing.is_empty() {
            return Some(Self::Conditions(differing));
        }
        // An earlier side is judged on what it measured.
        let is_lost =
            |count: &Measure| matches!(sides.map(|it| it.work.get(*count)), [Some(_), None]);
        WorkLimits::COUNTS.into_iter().find(is_lost).map(|count| Self::Lacks(1, Some(count)))
    }

    /// In words, given what the sides are called.
    pub fn reason(&self, names: [&str; 2], words: &Words) -> String {
        match self {
            Self::Lacks(side, None) => format!("{} has no work recorded", names[*side]),
            Self::Lacks(side, Some(measure)) => {
                let (one, other, what) = (names[*side], names[1 - side], words.name_of(*measure));
                format!("{one} has no count of {what}, which {other} has")
            }
            Self::Untraced(side, why) => {
                format!("{} has no trace: {}", names[*side], why.trim_end_matches('.'))
            }
            Self::Conditions(all) => {
                let all = all.iter().map(|(name, [was, is])| format!("{name} ({was} → {is})"));
                format!(
                    "the two starts had different settings, which change the counts by themselves: {}",
                    all.format(", ")
                )
            }
        }
    }

    /// For a check.
    pub fn advice(&self) -> &'static str {
        match self {
            Self::Lacks(0, _) => {
                "Write it anew, from starts of the command: coldstart baseline -- COMMAND"
            }
            Self::Lacks(_, None) => {
                "Only a start that coldstart launches, or that has its probe, records work."
            }
            Self::Lacks(..) => {
                "The counts take the probe: in Python or Node, or in a HotSpot JVM with its updates since 2024."
            }
            Self::Untraced(..) => {
                "To judge it only from outside, give the baseline and the check --attach none."
            }
            Self::Conditions(_) => {
                "Start it as the baseline's was, or accept the change with `coldstart baseline`."
            }
        }
    }
}
