//! Gives each wait of the critical path to the step or gap that it fell in.

use std::ops::Range;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::labels::Name;
use super::steps::{legs_in, of_program};
use crate::analysis::profile::self_time::{self, Stretch};
use crate::analysis::profile::{Item, Profile};
use crate::analysis::stats::sums::summed;
use crate::model::system::{Leg, WaitKind};
use crate::model::{Cause, Nanos, StepKind};

/// More files than this, in one step, are named by their folder.
const MOST_FILES: usize = 3;

/// All the waits of one step or gap for one thing.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "WaitRow")]
pub struct WaitRow<'a> {
    pub kind: WaitKind,
    /// The peer, the file, the folder or the thread, where the system tells.
    pub on: Option<&'a str>,
    /// Of the step or the gap.
    pub label: &'a str,
    #[serde(rename = "selfNs")]
    pub self_time: Nanos,
}

/// What a part of a step's or a gap's self time went to.
pub struct Part<'a> {
    pub label: &'a str,
    pub spent: Spent<'a>,
    pub time: Nanos,
}

#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Spent<'a> {
    Wait(WaitKind, Option<&'a str>),
    /// A child that has no step of its own.
    Command(String),
}

pub(super) fn of<'a>(profile: &'a Profile, names: &[Name]) -> (Vec<WaitRow<'a>>, Vec<Part<'a>>) {
    let (run, own) = (profile.run, of_program(profile.run));
    let (mut waits, mut commands) = (Vec::new(), Vec::new());
    for Stretch { item, time } in self_time::stretches(run, &profile.gaps).swap_remove(0).1 {
        let label = profile.label(item);
        for (leg, time) in legs_in(run, &time) {
            let is_child = |it: &usize| !own.contains(it) && run.processes[*it].parent.is_some();
            let child = run.lineage(leg.process).take_while(is_child).last();
            let child = child.filter(|_| profile.kind(item) != Some(StepKind::Process));
            let length = time.end - time.start;
            commands
                .extend(child.map(|it| ((label, Spent::Command(names[it].label.clone())), length)));
            let wait = match own.contains(&leg.process) {
                true => by_samples(profile, item, leg, &time),
                false => leg.wait.map(|kind| (kind, leg.on.as_deref())),
            };
            waits.extend(wait.map(|(kind, on)| (label, kind, on, child.is_some(), length)));
        }
    }
    let files =
        waits.iter().filter(|it| it.1 == WaitKind::Disk).filter_map(|it| Some((it.0, it.2?)));
    let mut folders = files.unique().into_group_map();
    folders.retain(|_, files| files.len() > MOST_FILES);
    let folders = foldhash::HashMap::from_iter(
        folders.into_iter().map(|(label, it)| (label, folder_of(&it))),
    );
    for (label, _, on, ..) in waits.iter_mut().filter(|it| it.1 == WaitKind::Disk) {
        *on = folders.get(label).copied().unwrap_or(*on);
    }

    let rows = summed(waits.iter().map(|(label, kind, on, _, time)| ((*label, *kind, *on), *time)));
    let rows = rows.into_iter().map(|((label, kind, on), self_time)| WaitRow {
        kind,
        on,
        label,
        self_time,
    });
    let direct = waits.into_iter().filter(|it| !it.3);
    let direct = direct.map(|(label, kind, on, _, time)| ((label, Spent::Wait(kind, on)), time));
    let parts = summed(direct.chain(commands)).into_iter();
    (rows.collect(), parts.map(|((label, spent), time)| Part { label, spent, time }).collect())
}

/// A runtime sleeps, and waits for its threads, in calls that do not say so. Its own samples do.
fn by_samples<'a>(
    profile: &Profile<'a>,
    item: Item,
    leg: &'a Leg,
    time: &Range<Nanos>,
) -> Option<(WaitKind, Option<&'a str>)> {
    let seen = (leg.wait?, leg.on.as_deref());
    let (samples, middle) =
        (profile.samples.of_item(item), Nanos(time.start.0.midpoint(time.end.0)));
    let sample = samples.get(samples.partition_point(|it| it.place.end <= middle));
    let Some(sample) = sample.filter(|it| it.place.start <= middle) else { return Some(seen) };
    Some(match (seen.0, sample.cause, sample.sample.holder.as_deref()) {
        (WaitKind::Other | WaitKind::Thread, _, holder @ Some(_)) => (WaitKind::Thread, holder),
        (WaitKind::Other | WaitKind::Thread, Cause::Sleeping, _) => (WaitKind::Sleep, None),
        (WaitKind::Other, Cause::Network, _) => (WaitKind::Network, None),
        _ => seen,
    })
}

/// None where they share only the root.
fn folder_of<'a>(files: &[&'a str]) -> Option<&'a str> {
    let folders = files[0].rmatch_indices('/').map(|(at, _)| &files[0][..=at]);
    folders.filter(|it| it.len() > 1).find(|it| files.iter().all(|file| file.starts_with(it)))
}
