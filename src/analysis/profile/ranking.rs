//! Sums steps and gaps by label, and ranks them.
//!
//! A prototype bean that is built five hundred times is one culprit, not five hundred small ones.

use std::cmp::Reverse;
use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use itertools::Itertools;

use super::{Item, Profile};
use crate::analysis::stats::sums::summed;
use crate::model::{Nanos, Step, StepKind};
use crate::runtime::terms::Owner;
use crate::runtime::trace::Part;
use crate::runtime::vocabulary::PART;

/// Less is mostly the finding of the files that it imports.
const LEAST_COMPILING: Nanos = Nanos::from_millis(20);

/// All the steps, or all the gaps, of one label.
#[derive(Clone, Copy, Debug, Default)]
pub struct Row {
    pub self_time: Nanos,
    /// A step inside another of the same label does not count twice.
    pub total: Nanos,
    pub count: u32,
    pub is_gap: bool,
    /// Its longest step, a bean's before any other; or its first gap.
    index: u32,
    covered_until: Nanos,
}

impl Row {
    /// The index of its longest step.
    pub fn step(&self) -> Option<usize> {
        (!self.is_gap).then_some(self.index as usize)
    }

    pub fn label<'a>(&self, profile: &'a Profile) -> &'a str {
        profile.label(self.item())
    }

    pub fn item(&self) -> Item {
        self.step().map_or(Item::Gap(self.index as usize), Item::Step)
    }

    /// Spans must come in the order of their starts.
    fn add(&mut self, start: Nanos, end: Nanos, self_time: Nanos) {
        self.count += 1;
        self.self_time += self_time;
        self.total += end.since(start.max(self.covered_until));
        // Steps on several threads at once can spend more time than passes.
        self.total = self.total.max(self.self_time);
        self.covered_until = self.covered_until.max(end);
    }
}

pub fn rows(profile: &Profile) -> Vec<Row> {
    let steps = &profile.run.steps;
    let hasher = RandomState::default();
    let mut rows = Vec::<Row>::new();
    let mut by_label = HashTable::<u32>::with_capacity(steps.len() + profile.gaps.len());
    let mut row_of = |rows: &mut Vec<Row>, new: Row| {
        let label = new.label(profile);
        let is_same = |row: &u32| {
            let row = &rows[*row as usize];
            row.is_gap == new.is_gap && row.label(profile) == label
        };
        let rehash = |row: &u32| hasher.hash_one(rows[*row as usize].label(profile));
        let entry = by_label.entry(hasher.hash_one(label), is_same, rehash);
        let row = *entry.or_insert(rows.len() as u32).get() as usize;
        if row == rows.len() {
            rows.push(new);
        }
        row
    };
    for ((step, self_time), index) in steps.iter().zip(&profile.self_times).zip(0..) {
        let row = row_of(&mut rows, Row { index, ..Row::default() });
        let row = &mut rows[row];
        row.add(step.start, step.end, *self_time);
        let weight = |step: &Step| (step.kind == StepKind::Bean, step.total());
        if row.count > 1 && weight(step) > weight(&steps[row.index as usize]) {
            row.index = index;
        }
    }
    for (gap, index) in profile.gaps.iter().zip(0..) {
        let row = row_of(&mut rows, Row { index, is_gap: true, ..Row::default() });
        rows[row].add(gap.start, gap.end(), gap.total);
    }
    rows
}

/// The steps or gaps of each of these rows.
pub fn items_of(rows: &[Row], profile: &Profile) -> Vec<Vec<Item>> {
    let places: foldhash::HashMap<_, _> =
        rows.iter().enumerate().map(|(at, row)| ((row.is_gap, row.label(profile)), at)).collect();
    let mut items = vec![Vec::new(); rows.len()];
    for item in profile.items() {
        if let Some(&at) = places.get(&(matches!(item, Item::Gap(_)), profile.label(item))) {
            items[at].push(item);
        }
    }
    items
}

/// The part of a module's self time in which it was compiled, where that is known and is much of it.
pub fn compiling(profile: &Profile, row: &Row) -> Option<Nanos> {
    let (steps, label) = (&profile.run.steps, row.label(profile));
    let is_its = |step: &Step| {
        steps.label(step) == label && steps.tag(step, PART) == Some(Part::Compiling.into())
    };
    let parts = steps.iter().zip(&profile.self_times).filter(|(step, _)| is_its(step));
    let time: Nanos = parts.map(|(_, time)| *time).sum();
    (time >= LEAST_COMPILING && time.share_of(row.self_time) >= 1.0 / 3.0).then_some(time)
}

/// The `most` rows with the largest `key` above zero; of equals, the one that began first.
pub fn top<'a>(
    rows: impl Iterator<Item = &'a Row>,
    most: usize,
    key: impl Fn(&Row) -> Nanos,
) -> Vec<Row> {
    let rows = rows.filter(|row| key(row) > Nanos::ZERO);
    let order = |row: &Row| (Reverse(key(row)), row.is_gap, row.index);
    rows.copied().k_smallest_by_key(most, order).collect()
}

/// By step: the step with the most self time, among it and all that are inside it.
pub fn heaviest_inside(profile: &Profile) -> Vec<u32> {
    let steps = &profile.run.steps;
    let mut heaviest: Vec<u32> = (0..steps.len() as u32).collect();
    let weight = |step: u32| profile.self_times[step as usize];
    for (index, step) in steps.iter().enumerate().rev() {
        let is_lighter = |parent: &usize| weight(heaviest[index]) > weight(heaviest[*parent]);
        if let Some(parent) = step.parent().filter(is_lighter) {
            heaviest[parent] = heaviest[index];
        }
    }
    heaviest
}

/// Self time by owner, the largest first. Empty for a run whose runtime knows no owners.
pub fn by_owner<'a>(rows: &[Row], profile: &'a Profile) -> Vec<(Owner<'a>, Nanos)> {
    let rows = rows.iter().filter(|row| row.self_time > Nanos::ZERO && profile.owners.is_some());
    summed(rows.map(|row| (profile.owner(row.item()), row.self_time)))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::{self, ms};

    #[test]
    fn steps_of_one_label_are_one_culprit() {
        let recording = made_up::beans(0, &[("many", 40), ("one", 70), ("many", 40)], &[]);
        let profile = Profile::of(&recording);
        let top = top(rows(&profile).iter(), 2, |row| row.self_time);
        let top: Vec<_> =
            top.iter().map(|row| (row.label(&profile), row.count, row.self_time)).collect();
        assert_eq!(top, [("many", 2, ms(80)), ("one", 1, ms(70))]);
    }

    #[test]
    fn a_step_inside_its_namesake_adds_nothing_to_their_total() {
        let lines = ["0 1 begin 1 a", "10 1 begin 2 a", "20 1 end 2", "50 1 end 1", "50 1 ready"];
        let recording = made_up::events(&lines);
        assert_eq!(rows(&Profile::of(&recording))[0].total, ms(50));
    }
}
