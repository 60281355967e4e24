//! What the samples of a run say, for its report.

use foldhash::HashMap;

use crate::analysis::profile::ranking::{self, Row};
use crate::analysis::profile::samples::FEWEST_SAMPLES;
use crate::analysis::profile::{Item, Profile};
use crate::analysis::why::Why;
use crate::analysis::why::code::{self, Method};
use crate::model::{Cause, Nanos, Sampling, StepKind};
use crate::runtime::terms::{Advice, Culprit, Observations};

/// A method with less time than this does not stand for a culprit, nor does a library's with a smaller share.
const LEAST_TIME: Nanos = Nanos::from_millis(100);
const LEAST_SHARE: f64 = 1.0 / 3.0;

/// A method that is seen in this many steps is spread thin. So many of those join the culprits.
const THIN_FROM: usize = 5;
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
}

pub struct Reasons<'a> {
    pub sampling: &'a Sampling,
    /// Of the start-up thread.
    pub whole: Why<'a>,
    /// Methods that would be culprits, if their time in the other steps were in one.
    pub thin: Vec<Method<'a>>,
    pub code: Vec<Method<'a>>,
    pub advice: Vec<Advice>,
    pub by_item: HashMap<Item, Why<'a>>,
}

impl<'a> Reasons<'a> {
    /// It also gives each culprit its own.
    pub fn of(profile: &'a Profile<'a>, culprits: &mut [Ranked<'a>]) -> Option<Self> {
        let sampling = profile.run.sampling.as_ref()?;
        let why = |items: &[_]| Why::of(profile, items);
        let whole = why(&Vec::from_iter(profile.start_up_items()))?;
        let items = ranking::items_of(&Vec::from_iter(culprits.iter().map(|it| it.row)), profile);
        for (culprit, items) in culprits.iter_mut().zip(&items) {
            (culprit.why, culprit.code) = (why(items), behind(profile, &culprit.row, items));
        }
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
        let least = culprits.last().map_or(Nanos::ZERO, |it| it.row.self_time);
        let mut thin = code::outside(profile, &items.into_iter().flatten().collect());
        thin.retain(|it| it.steps >= THIN_FROM && it.self_time >= LEAST_TIME);
        thin.retain(|it| it.is_own() || it.self_time >= least);
        thin.truncate(MOST_THIN);
        Some(Self { sampling, whole, thin, code: code::of_start(profile), advice, by_item })
    }
}

/// A bean is named well enough by itself, unless the time is in other code of the program's, or it
/// only happened to ask first.
fn behind<'a>(profile: &Profile<'a>, row: &Row, items: &[Item]) -> Vec<Method<'a>> {
    let is_bean = profile.kind(row.item()) == Some(StepKind::Bean);
    let is_module = profile.kind(row.item()) == Some(StepKind::Module);
    let name = row.label(profile).trim_start_matches('&');
    let bean = profile.run.beans.iter().find(|bean| is_bean && bean.name == name);
    let classes =
        bean.map(|bean| [bean.own_class(), bean.declared_in.as_deref()]).unwrap_or_default();
    let mut methods = code::inside(profile, items);
    methods.retain(|it| {
        let is_top_level = !is_module || it.name.ends_with("<module>");
        let is_named = (it.class == name && is_top_level) || classes.contains(&Some(it.class));
        let only_hands_over = it.name.ends_with(".main") && it.cause == Cause::ClassLoading;
        let holds_much = !is_bean && it.self_time.share_of(row.self_time) >= LEAST_SHARE;
        it.samples >= FEWEST_SAMPLES
            && it.self_time >= LEAST_TIME
            && !is_named
            && !only_hands_over
            && (it.is_own() || it.first_use.is_some() || holds_much)
    });
    methods
}
