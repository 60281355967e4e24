//! How far the amounts of one measure moved between two summaries.

use std::cmp::Reverse;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Measure, Nanos, Summary};

/// Of a step's self time, a phase, or an owner's sum.
#[derive(Clone, Debug, Serialize, JsonSchema)]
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
        let moved = step_pairs(before, after, measure).into_iter().filter(|(_, was, is)| was != is);
        Some(Self {
            measure,
            before: before.amount(measure)?,
            after: after.amount(measure)?,
            steps: ranked(moved.map(|pair| Change::of(&pair)).collect()),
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
    if amounts(before).next().is_none() || amounts(after).next().is_none() {
        return Vec::new();
    }
    let pairs =
        amounts(before).merge_join_by(amounts(after), |was, is| was.0.cmp(is.0)).map(|sides| {
            let (was, is) = sides.clone().left_and_right();
            (sides.into_left().0, was.map(|it| it.1), is.map(|it| it.1))
        });
    let (kept, gone): (Vec<_>, Vec<_>) = pairs.partition(|(.., is)| is.is_some());
    [kept, gone].concat()
}

impl Change {
    pub fn of(&(label, before, after): &StepPair) -> Self {
        let delta = after.unwrap_or(0).saturating_sub(before.unwrap_or(0));
        Self { label: label.clone(), delta, before, after }
    }
}

/// Sums each side's amounts by label, in the order in which the later side has them.
pub fn paired([before, after]: [Vec<(&String, i64)>; 2]) -> Vec<Change> {
    if before.is_empty() || after.is_empty() {
        return Vec::new();
    }
    let labels = after.iter().chain(&before).map(|(label, _)| *label).unique();
    let [was, is] = [&before, &after]
        .map(|side| side.iter().copied().into_grouping_map().reduce(|a, _, b| a.saturating_add(b)));
    labels.map(|it| Change::of(&(it, was.get(it).copied(), is.get(it).copied()))).collect()
}

fn ranked(mut changes: Vec<Change>) -> Vec<Change> {
    changes.retain(|change| change.delta != 0);
    changes.sort_by_key(|change| Reverse(change.delta));
    changes
}
