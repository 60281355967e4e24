//! Sums samples by method, and ranks the methods.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::profile::awaited::Awaited;
use crate::analysis::profile::samples::{WeightedSample, summed};
use crate::analysis::profile::{Item, Profile};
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
    let Some((placed, sampling)) = profile.samples.as_ref().zip(profile.run.sampling.as_ref())
    else {
        return Vec::new();
    };
    let mut sums = BTreeMap::<&str, (Method, Vec<&WeightedSample>, Option<Item>)>::new();
    for (item, it) in items.flat_map(|item| placed.of_item(item).iter().map(move |it| (item, it))) {
        let stack = sampling.calls.stack(sampling.samples[it.sample].call);
        let Some(charge) = profile.runtime.charge(&stack, &profile.catalog) else { continue };
        let (name, class, library) = (charge.frame.name(), charge.frame.module(), charge.library);
        let new = Method {
            name,
            class,
            library,
            self_time: Nanos::ZERO,
            samples: 0,
            cause: it.cause,
            steps: 0,
            first_use: charge.first_use,
            awaited: None,
        };
        let (method, samples, last_seen_in) = sums.entry(name).or_insert((new, Vec::new(), None));
        method.self_time += time_of(it);
        method.steps += usize::from(last_seen_in.replace(item) != Some(item));
        samples.push(it);
    }
    let mut methods = Vec::from_iter(sums.into_values().map(|(method, samples, _)| Method {
        samples: samples.len(),
        cause: summed(samples.iter().map(|it| (it.cause, time_of(it))))[0].0,
        awaited: profile.waits.behind(samples.into_iter()),
        ..method
    }));
    methods.sort_by_key(|method| Reverse(method.self_time));
    methods
}
