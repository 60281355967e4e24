//! What the samples of a run say, for its report.

use foldhash::HashMap;

use crate::analysis::profile::path::{Call, Role};
use crate::analysis::profile::ranking::{self, Row};
use crate::analysis::profile::{Item, Profile};
use crate::analysis::why::Why;
use crate::analysis::why::code::{Code, Method, Time};
use crate::model::{Cause, Nanos, Sampling, StepKind};
use crate::runtime::terms::{Advice, Culprit, Observations};
use crate::runtime::vocabulary::COLLECTION;

/// A method with less time than this does not stand for a culprit, nor does a library's with a smaller share.
const LEAST_TIME: Nanos = Nanos::from_millis(100);
const LEAST_SHARE: f64 = 1.0 / 3.0;

/// In a short start, a line of the program's own needs only this share of it.
const LEAST_OF_START: f64 = 0.01;

/// So many methods that are spread thin join the culprits.
const MOST_THIN: usize = 3;

/// A culprit or a container.
#[derive(Default)]
pub struct Ranked<'a> {
    pub row: Row,
    /// For a container that is a bean and mostly its dependencies, the label of the heaviest.
    pub carries: Option<&'a str>,
    /// For a culprit of a sampled run, with the methods that say more than its label does.
    pub why: Option<Why<'a>>,
    pub code: Vec<Method<'a>>,
    /// The largest part of it, unless that is one of many small ones.
    pub main: Option<Method<'a>>,
    /// Whether that is in the code which its label names, so that it adds a line and needs no row.
    pub is_main_named: bool,
}

pub struct Reasons<'a> {
    pub sampling: &'a Sampling,
    /// Of the start-up thread.
    pub whole: Why<'a>,
    /// Methods that would be culprits, if their time in the other steps were in one.
    pub thin: Vec<Method<'a>>,
    pub code: Vec<Method<'a>>,
    /// The same samples, by path.
    pub paths: Vec<Method<'a>>,
    pub advice: Vec<Advice>,
    pub by_item: HashMap<Item, Why<'a>>,
}

impl<'a> Reasons<'a> {
    /// It also gives each culprit its own.
    pub fn of(
        profile: &'a Profile<'a>,
        culprits: &mut [Ranked<'a>],
        runners_up: &mut [Ranked<'a>],
    ) -> Option<Self> {
        let sampling = profile.run.sampling.as_ref()?;
        let why = |items: &[_]| Why::of(profile, items);
        let whole = why(&Vec::from_iter(profile.start_up_items()))?;
        let rows = Vec::from_iter(culprits.iter().chain(&*runners_up).map(|it| it.row));
        let mut items = ranking::items_of(&rows, profile);
        let last = culprits.last().map_or(Nanos::ZERO, |it| it.row.self_time);
        let least = Nanos((profile.run.total.0 as f64 * LEAST_OF_START) as i64).min(LEAST_TIME);
        for (culprit, items) in culprits.iter_mut().chain(runners_up).zip(&items) {
            culprit.why = why(items);
            // A sample that falls in a pause shows only what the pause has interrupted.
            if culprit.row.label(profile) != COLLECTION {
                explain(culprit, profile, items, least);
            }
        }
        items.truncate(culprits.len());
        let (run, placed) = (profile.run, &profile.samples);
        let samples = profile.start_up_items().flat_map(|item| placed.of_item(item));
        let with_one_cause =
            culprits.iter().zip(&items).filter_map(|(Ranked { row, why, .. }, items)| {
                let cause = why.as_ref()?.causes.first().filter(|main| main.share >= 0.5)?.kind;
                let samples = items.iter().flat_map(|item| placed.of_item(*item));
                let samples =
                    samples.filter(|it| it.cause == cause).map(|it| (it.stack(), it.time));
                Some(Culprit { step: &run.steps[row.step()?], cause, samples: samples.collect() })
            });
        let advice = profile.runtime.advise(&Observations {
            run,
            environment: profile.environment,
            sampling,
            samples: samples.map(|it| (it.stack(), it.cause, it.time)).collect(),
            causes: whole.causes.iter().map(|cause| (cause.kind, cause.share)).collect(),
            culprits: with_one_cause.collect(),
        });
        let by_item = profile.items().filter_map(|item| Some((item, why(&[item])?))).collect();
        let all = Code::of(profile, profile.start_up_items(), Time::Weight);
        let mut thin = all.thin(&items.into_iter().flatten().collect(), LEAST_TIME);
        thin.retain(|it| it.is_own() || it.self_time >= last);
        thin.truncate(MOST_THIN);
        let (code, paths) = (all.methods(), all.paths(least));
        Some(Self { sampling, whole, thin, code, paths, advice, by_item })
    }
}

/// Gives a culprit the paths that say more than its label. A library's bean is named well enough by itself,
/// unless it waits, or only happened to ask first.
fn explain<'a>(culprit: &mut Ranked<'a>, profile: &Profile<'a>, items: &[Item], least: Nanos) {
    let Ranked { row, code, main, is_main_named, .. } = culprit;
    let is_bean = profile.kind(row.item()) == Some(StepKind::Bean);
    let name = row.label(profile).trim_start_matches('&');
    let bean = profile.run.beans.iter().find(|bean| is_bean && bean.name == name);
    let classes =
        bean.map(|bean| [bean.own_class(), bean.declared_in.as_deref()]).unwrap_or_default();
    let is_named = |it: &Method| {
        let is_its = |call: &Call| {
            let module = call.site.frame.module();
            classes.contains(&Some(module)) || (module == name && call.site.short[1].is_empty())
        };
        let mut own = it.path.iter().filter(|call| call.site.is_own());
        it.path.first().is_some_and(is_its) && own.all(is_its) && it.first_use.is_none()
    };
    let share = |it: &Method| it.self_time.share_of(row.self_time);
    let is_telling = |it: &Method| {
        let only_hands_over = it.name.ends_with(".main") && it.cause == Cause::ClassLoading;
        let is_bare = matches!(&it.path[..], [only] if only.role != Role::Line) && is_named(it);
        let of_library =
            it.first_use.is_some() || it.cause.is_wait() || (!is_bean && share(it) >= LEAST_SHARE);
        let is_worth_it = it.is_own() || (of_library && it.self_time >= LEAST_TIME);
        is_worth_it && !only_hands_over && !is_bare
    };
    let mut parts = Code::of(profile, items.iter().copied(), Time::Inside).paths(least);
    parts.retain(|it| it.is_evident);
    *main = parts.iter().find(|it| is_telling(it) || share(it) >= LEAST_SHARE).cloned();
    parts.retain(is_telling);
    let is_most = |it: &Method| is_named(it) && share(it) > 1.0 - LEAST_SHARE;
    *is_main_named = matches!(&parts[..], [only] if is_most(only));
    *code = if *is_main_named { Vec::new() } else { parts };
}
