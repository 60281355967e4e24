//! What each library costs a start.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::{Item, Profile};
use crate::model::{Cause, Nanos, Step, StepKind};
use crate::runtime::vocabulary::{BUNDLE, STANDARD_LIBRARY};

/// The jars that people know by one name, or a distribution, a package or a Go module.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LibraryCost<'a> {
    pub name: &'a str,
    /// That of the jar with the most classes loaded.
    pub version: Option<&'a str>,
    pub own: bool,
    /// In its own code on the start-up thread, with what the runtime does for it, such as loading the
    /// classes that it asks for. Null for a JVM that was not sampled.
    #[serde(rename = "selfNs")]
    pub self_time: Option<Nanos>,
    /// With what it calls, and all of the self time of its beans.
    #[serde(rename = "totalNs")]
    pub total: Option<Nanos>,
    /// Classes or modules from it.
    pub loaded: i64,
    pub beans: usize,
    /// The self time of those on the start-up thread, which takes no samples.
    #[serde(rename = "beansNs")]
    pub beans_time: Nanos,
    pub jars: Vec<&'a str>,
    /// The program's own modules that import it. It is loaded while one of them does.
    pub imported_by: &'a [String],
}

/// The artifact of the bean that a step creates.
fn maker(profile: &Profile, item: Item) -> Option<usize> {
    let is_bean = profile.kind(item) == Some(StepKind::Bean);
    let name = profile.label(item).trim_start_matches('&');
    profile.catalog.by_bean.get(name).copied().filter(|_| is_bean)
}

/// The library whose bean a step creates, or whose module it loads.
pub fn of_step<'a>(profile: &Profile<'a>, step: usize) -> Option<&'a str> {
    let item = Item::Step(step);
    let at = match profile.kind(item)? {
        StepKind::Module => *profile.catalog.by_package.get(profile.label(item))?,
        _ => maker(profile, item)?,
    };
    Some(profile.catalog.artifacts[at].library)
}

/// For each artifact of the catalog: how many beans it has, and their self time.
pub fn beans_by_artifact(profile: &Profile) -> Vec<(usize, Nanos)> {
    let mut sums = vec![(0, Nanos::ZERO); profile.catalog.artifacts.len()];
    profile.catalog.by_bean.values().for_each(|at| sums[*at].0 += 1);
    for item in profile.start_up_items().take_while(|_| !profile.catalog.by_bean.is_empty()) {
        if let Some(at) = maker(profile, item) {
            sums[at].1 += profile.self_time(item);
        }
    }
    sums
}

/// For each artifact of the catalog: the self time and the total time of its modules on the start-up thread.
pub fn modules_by_artifact(Profile { run, catalog, self_times, .. }: &Profile) -> Vec<[Nanos; 2]> {
    let mut sums = vec![[Nanos::ZERO; 2]; catalog.artifacts.len()];
    let mut covered = vec![Nanos::ZERO; sums.len()];
    let is_module = |it: &Step| it.kind == StepKind::Module && !run.steps.is_background(it);
    for (step, self_time) in run.steps.iter().zip(self_times).filter(|(it, _)| is_module(it)) {
        if let Some(&at) = catalog.by_package.get(run.steps.label(step)) {
            sums[at][0] += *self_time;
            sums[at][1] += step.end.since(step.start.max(covered[at]));
            covered[at] = covered[at].max(step.end);
        }
    }
    sums
}

/// The costliest first. Those from which nothing was loaded come last.
pub fn ranked<'a>(profile: &Profile<'a>) -> Vec<LibraryCost<'a>> {
    let artifacts = profile.catalog.artifacts.iter().zip(beans_by_artifact(profile));
    let has_modules = profile.runtime.traces_loads();
    let none_yet = (has_modules || profile.run.sampling.is_some()).then_some(Nanos::ZERO);
    let mut costs = BTreeMap::<&str, LibraryCost>::new();
    for (artifact, (beans, beans_time)) in artifacts.sorted_by_key(|(it, _)| Reverse(it.loaded)) {
        let cost = costs.entry(artifact.library).or_insert_with(|| LibraryCost {
            name: artifact.library,
            version: artifact.version,
            own: artifact.is_own,
            self_time: none_yet,
            total: none_yet,
            imported_by: artifact.imported_by,
            ..LibraryCost::default()
        });
        cost.loaded += artifact.loaded;
        cost.beans += beans;
        cost.beans_time += beans_time;
        cost.jars.extend((!artifact.is_own && !has_modules).then_some(artifact.name));
    }
    let in_modules = profile.catalog.artifacts.iter().zip(modules_by_artifact(profile));
    for (artifact, [self_time, total]) in in_modules {
        if let Some(cost) = costs.get_mut(artifact.library).filter(|_| has_modules) {
            (cost.self_time, cost.total) = (Some(self_time), Some(total));
        }
    }
    if profile.run.sampling.is_some() && !costs.is_empty() {
        add_samples(profile, &mut costs);
    }
    let mut costs = Vec::from_iter(costs.into_values());
    costs.sort_by_key(|it| Reverse((it.self_time, it.beans_time, it.loaded)));
    costs
}

fn add_samples(profile: &Profile, costs: &mut BTreeMap<&str, LibraryCost>) {
    let Profile { catalog, runtime, .. } = profile;
    let library = |at: usize| catalog.artifacts[at].library;
    let add = |sum: &mut Option<Nanos>, time: Nanos| *sum = sum.map(|sum| sum + time);
    let bundle_of = |item: Item| {
        let (steps, step) = (&profile.run.steps, item.step()?);
        steps.tag(&steps[step], BUNDLE).and_then(|_| of_step(profile, step))
    };
    // A module's time is its library's already. A bundle hands it on to the libraries in it.
    let is_open = |item: &Item| {
        !runtime.traces_loads() || matches!(item, Item::Gap(_)) || bundle_of(*item).is_some()
    };
    for item in profile.start_up_items().filter(is_open) {
        let bundle = bundle_of(item);
        for it in profile.samples.of_item(item) {
            let stack = it.stack();
            let of_frames = |depth: usize| {
                let working = stack[..depth].iter().filter(|frame| !runtime.is_plumbing(frame));
                working.filter_map(|frame| catalog.artifact_of(frame.module())).map(library)
            };
            let working = || of_frames(stack.len());
            let running = match it.cause {
                Cause::JarVerification => catalog.signed(),
                _ => working().find(|it| *it != STANDARD_LIBRARY).or(working().next()),
            };
            let calling = of_frames(runtime.inside_step(&stack).len());
            let made_by = maker(profile, item).map(library);
            if let Some(cost) = running.and(bundle).and_then(|name| costs.get_mut(name)) {
                cost.self_time = cost.self_time.map(|time| time.since(it.weight));
            }
            for name in BTreeSet::from_iter(calling.chain(running).chain(made_by)) {
                let Some(cost) = costs.get_mut(name) else { continue };
                if bundle != Some(name) {
                    add(&mut cost.total, it.weight);
                }
                if running == Some(name) {
                    add(&mut cost.self_time, it.weight);
                }
            }
        }
    }
}
