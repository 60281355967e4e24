//! The steps whose time grew past the limit, less what may only have moved there from other steps.

use itertools::Itertools;

use super::finding::Finding;
use super::sides::Pair;
use crate::model::Measure;

#[derive(Default)]
pub struct Suspects<'a> {
    /// Each with its increase, and what of that is not allowed for.
    pub steps: Vec<(Pair<'a>, f64, f64)>,
    /// By the steps that clearly shrank.
    pub lost: f64,
}

impl Suspects<'_> {
    /// The increase that fits the lost time best has it first, and is allowed `scatter` times its part.
    pub fn findings(self, measure: Measure, scatter: f64, limit: f64) -> Vec<Finding> {
        let Self { mut steps, lost } = self;
        let (misfit, mut left) = (|increase: f64| (increase - lost).abs(), lost);
        let by_fit = steps.iter_mut().sorted_by(|a, b| misfit(a.1).total_cmp(&misfit(b.1)));
        for (_, increase, excess) in by_fit {
            let moved = increase.min(left).max(0.0);
            left -= moved;
            *excess -= scatter * moved;
        }
        let kept = steps.into_iter().filter(|(.., excess)| *excess >= limit);
        kept.map(|(step, _, excess)| Finding::of_step(step, measure, excess / limit)).collect()
    }
}
