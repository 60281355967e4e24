//! Allocation and classes. They are judged once, on the total of all threads, so work that only
//! moved is no increase. The steps then say where an increase is.

use super::finding::{Finding, OTHER_THREADS, WHOLE_START};
use super::loader::Drift;
use super::sides::{Pair, Sides};
use crate::analysis::regression::limits::Limits;
use crate::model::Measure;

/// A step is named when it holds this share of the increase.
const WEIGHTY: f64 = 0.15;

/// Work that moves to another step takes its classes along.
const MOVED_CLASSES: i64 = 50;

/// Of each step, and of what lies outside them, less the drift of class loading.
struct Increases<'a> {
    steps: Vec<(Pair<'a>, f64)>,
    outside: ([i64; 2], f64),
    /// What was taken off them.
    drift: f64,
}

impl<'a> Increases<'a> {
    fn of(sides: Sides<'a>, measure: Measure, mut outside: [i64; 2]) -> Self {
        let (rate, mut drift) = (Drift::between(sides, measure), 0.0);
        let mut increase = |amounts @ [from, to]: [i64; 2], loads: bool| {
            let part = if loads { rate.part_of(amounts) } else { 0.0 };
            drift += part;
            to as f64 - from as f64 - part
        };
        let steps = sides.steps().filter(|_| sides.have_step_work()).map(|step| {
            let amounts = step.amounts(measure);
            outside = [0, 1].map(|side| outside[side].saturating_sub(amounts[side]).max(0));
            (step, increase(amounts, step.amounts(Measure::Loaded)[1] > 0))
        });
        Self { steps: steps.collect(), outside: (outside, increase(outside, true)), drift }
    }

    /// So that a step is not named for what it has taken over: from a step of about that size, which
    /// may be itself by another name, or from other threads, with their classes.
    fn discount_moves(&mut self, least: f64) {
        let decreases = self.steps.iter().map(|(_, increase)| -increase);
        for decrease in Vec::from_iter(decreases.filter(|decrease| *decrease >= least)) {
            let mut increases = self.steps.iter_mut().map(|(_, increase)| increase);
            if let Some(twin) = increases.find(|it| (**it - decrease).abs() <= 0.1 * decrease) {
                *twin = 0.0;
            }
        }
        let has_classes = |step: &Pair| step.increase(Measure::Loaded) >= MOVED_CLASSES;
        let takers = self.steps.iter_mut().filter(|(step, more)| *more > 0.0 && has_classes(step));
        let mut takers = Vec::from_iter(takers);
        let taken: f64 = takers.iter().map(|(_, increase)| increase).sum();
        let moved = (-self.outside.1 / taken).clamp(0.0, 1.0);
        takers.iter_mut().for_each(|(_, increase)| *increase *= 1.0 - moved);
    }
}

/// The bytes that are put down to class loading.
pub fn loader_effect(sides: Sides) -> Option<i64> {
    let increases = Increases::of(sides, Measure::Allocated, sides.totals(Measure::Allocated)?);
    Some(increases.drift.round() as i64).filter(|bytes| *bytes != 0)
}

pub fn findings(sides: Sides, totals @ [from, to]: [i64; 2], limits: Limits) -> Vec<Finding> {
    let measure = limits.measure;
    let mut increases = Increases::of(sides, measure, totals);
    let whole = to as f64 - from as f64 - increases.drift;
    let spread = sides.reference.work_spread.get(measure).unwrap_or(0);
    let limit = limits.threshold(sides.reference.work.get(measure).unwrap_or(0)).max(spread) as f64;
    if whole < limit {
        return Vec::new();
    }
    let least = whole * WEIGHTY;
    increases.discount_moves(least);

    let finding = |step, increase: f64| Finding::of_step(step, measure, increase / limit);
    let (new, old): (Vec<_>, Vec<_>) =
        increases.steps.into_iter().partition(|(step, _)| step.from.is_none());
    let mut findings = Vec::from_iter(old.into_iter().map(|(step, more)| finding(step, more)));
    // A new library is many small steps, which the heaviest stands for.
    let sum: f64 = new.iter().map(|(_, increase)| increase).sum();
    if let Some(&(heaviest, increase)) = new.iter().max_by(|a, b| a.1.total_cmp(&b.1)) {
        let with_others = (increase < 0.9 * sum).then_some((new.len() - 1, sum as i64));
        findings.push(Finding { with_others, ..finding(heaviest, sum) });
    }
    if sides.have_step_work() {
        let (amounts, increase) = increases.outside;
        findings.push(Finding::new(OTHER_THREADS, measure, amounts, increase / limit));
    }
    findings.retain(|finding| finding.strength * limit >= least);
    let unnamed = whole - findings.iter().map(|finding| finding.strength * limit).sum::<f64>();
    if unnamed > whole / 2.0 {
        findings.push(Finding::new(WHOLE_START, measure, totals, unnamed / limit));
    }
    findings
}
