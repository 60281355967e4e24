//! How far the amounts of one measure moved between two summaries.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Measure, Nanos, Summary};

/// Of a step's self time, a phase, or an owner's sum.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Change {
    pub label: String,
    #[serde(rename = "deltaNs")]
    #[schemars(with = "Nanos")]
    pub delta: i64,
    /// Null for what is new.
    #[serde(rename = "beforeNs")]
    #[schemars(with = "Option<Nanos>")]
    pub before: Option<i64>,
    /// Null for what is gone.
    #[serde(rename = "afterNs")]
    #[schemars(with = "Option<Nanos>")]
    pub after: Option<i64>,
}

pub struct Changes {
    pub measure: Measure,
    /// Of the whole start.
    pub before: i64,
    pub after: i64,
    /// Those that moved, the largest increase first. Empty if a side has no amounts for its steps.
    pub steps: Vec<Change>,
    pub owners: Vec<Change>,
}

impl Changes {
    /// None where a side lacks the measure.
    pub fn between(before: &Summary, after: &Summary, measure: Measure) -> Option<Self> {
        let owners = paired([before, after].map(|side| {
            let costs = side.steps.values();
            costs.filter_map(|cost| Some((cost.owner.as_ref()?, cost.amount(measure)?))).collect()
        }));
        // A dump knows fewer owners than the probe does, and amounts would seem to move among them.
        let has_like_owners = before.beans.is_some() == after.beans.is_some();
        Some(Self {
            measure,
            before: before.amount(measure)?,
            after: after.amount(measure)?,
            steps: ranked(
                step_pairs(before, after, measure)
                    .iter()
                    .filter(|(_, was, is)| was != is)
                    .map(Change::of)
                    .collect(),
            ),
            owners: if has_like_owners { ranked(owners) } else { Vec::new() },
        })
    }

    pub fn delta(&self) -> i64 {
        self.after.saturating_sub(self.before)
    }

    /// What these changes leave of the whole difference: medians do not add up, and background
    /// steps are no part of the total.
    pub fn remainder<'a>(&self, changes: impl IntoIterator<Item = &'a Change>) -> i64 {
        changes.into_iter().fold(self.delta(), |rest, change| rest.saturating_sub(change.delta))
    }
}

/// A step's label, and its amounts before and after.
pub type StepPair<'a> = (&'a String, Option<i64>, Option<i64>);

/// Those of the later side in order, and then those that are gone. None if a side has no amounts.
pub fn step_pairs<'a>(
    before: &'a Summary,
    after: &'a Summary,
    measure: Measure,
) -> Vec<StepPair<'a>> {
    let amounts = |side: &'a Summary| {
        side.steps.iter().filter_map(move |(label, cost)| Some((label, cost.amount(measure)?)))
    };
    let (mut earlier, mut pairs, mut gone) = (amounts(before).peekable(), Vec::new(), Vec::new());
    if earlier.peek().is_none() || amounts(after).next().is_none() {
        return pairs;
    }
    for (label, is) in amounts(after) {
        gone.extend(std::iter::from_fn(|| earlier.next_if(|(old, _)| *old < label)));
        pairs.push((
            label,
            earlier.next_if(|(old, _)| *old == label).map(|(_, was)| was),
            Some(is),
        ));
    }
    pairs.extend(gone.into_iter().chain(earlier).map(|(label, was)| (label, Some(was), None)));
    pairs
}

impl Change {
    pub fn of(&(label, before, after): &StepPair) -> Self {
        Self {
            label: label.clone(),
            delta: after.unwrap_or(0).saturating_sub(before.unwrap_or(0)),
            before,
            after,
        }
    }
}

/// Sums each side's amounts by label, in the order in which the later side has them.
pub fn paired([before, after]: [Vec<(&String, i64)>; 2]) -> Vec<Change> {
    if before.is_empty() || after.is_empty() {
        return Vec::new();
    }
    let (mut changes, mut places) = (Vec::<Change>::new(), BTreeMap::new());
    for (is_after, side) in [(true, after), (false, before)] {
        for (label, amount) in side {
            let place = *places.entry(label).or_insert_with(|| {
                changes.push(Change { label: label.clone(), ..Change::default() });
                changes.len() - 1
            });
            let change = &mut changes[place];
            let sum = if is_after { &mut change.after } else { &mut change.before };
            *sum = Some(sum.unwrap_or(0).saturating_add(amount));
            change.delta = change.after.unwrap_or(0).saturating_sub(change.before.unwrap_or(0));
        }
    }
    changes
}

fn ranked(mut changes: Vec<Change>) -> Vec<Change> {
    changes.retain(|change| change.delta != 0);
    changes.sort_by_key(|change| Reverse(change.delta));
    changes
}
