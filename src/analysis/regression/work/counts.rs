//! Allocation and classes. They are judged once, on the total of all threads, so work that only
//! moved is no increase. The steps then say where an increase is.

use super::blame::{self, Part};
use super::finding::OTHER_THREADS;
use super::loader::Drift;
use super::moves;
use super::reading::{Noise, Reading};
use super::sides::Sides;
use crate::model::Measure;
use crate::runtime;

/// Work that moves to another step takes its classes along.
const MOVED_CLASSES: i64 = 50;

/// Of each step, and of what lies outside them, less the drift of class loading.
struct Increases<'a> {
    steps: Vec<Part<'a>>,
    outside: Part<'a>,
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
            let part = Part::of_step(step, measure);
            outside = [0, 1].map(|side| outside[side].saturating_sub(part.amounts[side]).max(0));
            Part { increase: increase(part.amounts, step.amounts(Measure::Loaded)[1] > 0), ..part }
        });
        let steps = steps.collect();
        Self {
            steps,
            outside: Part::new(OTHER_THREADS, outside, increase(outside, true), false),
            drift,
        }
    }

    /// So that a step is not named for what it has taken over: from another step, which may be
    /// itself by another name, or from other threads, with their classes.
    fn without_moves(mut self, sides: Sides, least: f64) -> Vec<Part<'a>> {
        moves::discount(&mut self.steps, least);
        let has_classes = sides.steps().map(|step| step.increase(Measure::Loaded) >= MOVED_CLASSES);
        let takers =
            self.steps.iter_mut().zip(has_classes).filter(|(it, has)| it.increase > 0.0 && *has);
        let mut takers = Vec::from_iter(takers.map(|(it, _)| &mut it.increase));
        let taken: f64 = takers.iter().map(|increase| **increase).sum();
        let moved = (-self.outside.increase / taken).clamp(0.0, 1.0);
        takers.iter_mut().for_each(|increase| **increase *= 1.0 - moved);
        self.steps.extend(sides.have_step_work().then_some(self.outside));
        self.steps
    }
}

/// The bytes that are put down to class loading.
pub fn loader_effect(sides: Sides) -> Option<i64> {
    let increases = Increases::of(sides, Measure::Allocated, sides.work(Measure::Allocated)?);
    Some(increases.drift.round() as i64).filter(|bytes| *bytes != 0)
}

/// None for modules, which differ too much in size to be counted: their CPU time is judged.
pub fn reading(sides: Sides, measure: Measure) -> Option<Reading> {
    let has_modules = runtime::of(sides.to.environment.runtime).traces_loads();
    let totals @ [from, to] =
        sides.work(measure).filter(|_| measure != Measure::Loaded || !has_modules)?;
    let increases = Increases::of(sides, measure, totals);
    let excess = to as f64 - from as f64 - increases.drift;
    let spread = sides.reference.work_spread.get(measure).unwrap_or(0);
    let limit =
        sides.limits.of_count(measure).threshold(sides.reference.work.get(measure)?).max(spread);
    let reading = Reading::of_total(measure, totals, excess, limit as f64, Noise::Little);
    Some(reading.explained_by(|reading| {
        blame::findings(sides, reading, increases.without_moves(sides, excess * blame::WEIGHTY))
    }))
}
