//! The contexts of a run, and why a test suite needed each.

use schemars::JsonSchema;
use serde::Serialize;

use crate::analysis::profile::Profile;
use crate::model::{Context, Nanos, Run};

/// Spring keeps 32 contexts, so one that is much further back would not have served anyway.
const LOOK_BACK: usize = 64;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ContextRow<'a> {
    #[serde(flatten)]
    pub context: &'a Context,
    /// For a test's, the index of the most alike of the earlier ones in its process.
    pub closest: Option<usize>,
    /// From that one. Without any, it had been dirtied or evicted, or had failed.
    pub differences: Vec<String>,
}

pub fn rows<'a>(profile: &Profile<'a>) -> Vec<ContextRow<'a>> {
    let all = &profile.run.contexts;
    let row = |(index, context): (usize, &'a Context)| {
        let is_cached = |it: &Context| it.test_class.is_some() && it.process == context.process;
        let earlier = (index.saturating_sub(LOOK_BACK)..index).rev();
        let earlier = earlier.filter(|at| is_cached(context) && is_cached(&all[*at]));
        let compared = earlier.filter_map(|at| {
            Some((at, profile.framework?.differences(&all[at].key, &context.key)))
        });
        let (closest, differences) = compared.min_by_key(|(_, it)| it.len()).unzip();
        ContextRow { context, closest, differences: differences.unwrap_or_default() }
    };
    all.iter().enumerate().map(row).collect()
}

/// The time in which any was starting.
pub fn time_in(run: &Run) -> Nanos {
    let (mut time, mut covered_until) = (Nanos::ZERO, Nanos::ZERO);
    for context in &run.contexts {
        time += context.end().since(context.start.max(covered_until));
        covered_until = covered_until.max(context.end());
    }
    time
}
