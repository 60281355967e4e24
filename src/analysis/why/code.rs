//! Sums samples by method, and ranks the methods.

use std::cmp::Reverse;

use foldhash::HashSet;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::profile::awaited::Awaited;
use crate::analysis::profile::samples::WeightedSample;
use crate::analysis::profile::{Item, Profile};
use crate::analysis::stats::sums::summed;
use crate::model::{Cause, Nanos};
use crate::runtime::catalog::OWN;

/// The nearest of the program's own, or else the one by which a library was entered.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Method<'a> {
    pub name: &'a str,
    /// `application` for the program's own.
    pub library: &'a str,
    #[serde(rename = "selfNs")]
    pub self_time: Nanos,
    pub samples: usize,
    /// The one with the most of its time.
    pub cause: Cause,
    /// How many steps and gaps it was seen in.
    pub steps: usize,
    /// What it is, where it is paid once, by whichever step asks first: `the pool's first connection`.
    pub first_use: Option<&'static str>,
    pub awaited: Option<Awaited<'a>>,
    #[serde(skip)]
    pub class: &'a str,
}

impl Method<'_> {
    pub fn is_own(&self) -> bool {
        self.library == OWN
    }
}

/// Of the start-up thread, the largest first.
pub fn of_start<'a>(profile: &Profile<'a>) -> Vec<Method<'a>> {
    ranked(profile, profile.start_up_items(), |it| it.weight)
}

/// Of the start-up thread, in all but these steps or gaps.
pub fn outside<'a>(profile: &Profile<'a>, items: &HashSet<Item>) -> Vec<Method<'a>> {
    ranked(profile, profile.start_up_items().filter(|it| !items.contains(it)), |it| it.weight)
}

/// As parts of the self time of these steps or gaps.
pub fn inside<'a>(profile: &Profile<'a>, items: &[Item]) -> Vec<Method<'a>> {
    ranked(profile, items.iter().copied(), |it| it.time)
}

/// By the time around their samples alone, for a thread that was not sampled all along.
pub fn as_seen<'a>(profile: &Profile<'a>, items: impl Iterator<Item = Item>) -> Vec<Method<'a>> {
    ranked(profile, items, |it| it.place.end - it.place.start)
}

fn ranked<'a>(
    profile: &Profile<'a>,
    items: impl Iterator<Item = Item>,
    time_of: fn(&WeightedSample) -> Nanos,
) -> Vec<Method<'a>> {
    let samples =
        items.flat_map(|item| profile.samples.of_item(item).iter().map(move |it| (item, it)));
    let charged = samples.filter_map(|(item, it)| {
        let charge = profile.runtime.charge(&it.stack(), &profile.catalog)?;
        Some((charge.frame.name(), (charge, item, it)))
    });
    let methods = charged.into_group_map().into_iter().map(|(name, all)| {
        let (charge, samples) = (&all[0].0, Vec::from_iter(all.iter().map(|it| it.2)));
        Method {
            name,
            class: charge.frame.module(),
            library: charge.library,
            self_time: samples.iter().map(|it| time_of(it)).sum(),
            samples: samples.len(),
            cause: summed(samples.iter().map(|it| (it.cause, time_of(it))))[0].0,
            steps: all.iter().map(|it| it.1).dedup().count(),
            first_use: charge.first_use,
            awaited: profile.waits.behind(&samples),
        }
    });
    methods.sorted_by_key(|method| (Reverse(method.self_time), method.name)).collect()
}
