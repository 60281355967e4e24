//! Two summaries, seen from the side that may have done less.

use super::finding::WorkLimits;
use crate::model::{Cost, Measure, Summary, Total};

/// One set of rules finds increases. With the sides exchanged it finds decreases.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub from: &'a Summary,
    pub to: &'a Summary,
    /// The earlier of the two, whose spread is allowed.
    pub reference: &'a Summary,
    pub limits: WorkLimits,
}

/// A step that either side has.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub label: &'a str,
    pub from: Option<&'a Cost>,
    pub to: Option<&'a Cost>,
}

impl<'a> Sides<'a> {
    pub fn new(before: &'a Summary, after: &'a Summary, limits: WorkLimits) -> Self {
        Self { from: before, to: after, reference: before, limits }
    }

    pub fn exchanged(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }

    pub fn both<T>(self, of: impl Fn(&'a Summary) -> Option<T>) -> Option<[T; 2]> {
        Some([of(self.from)?, of(self.to)?])
    }

    pub fn work(self, measure: Measure) -> Option<[i64; 2]> {
        self.both(|side| side.work.get(measure))
    }

    /// A negative amount is from a damaged file, and counts as unknown.
    pub fn totals(self, total: Total) -> Option<[i64; 2]> {
        self.both(|side| total(&side.totals).filter(|amount| *amount >= 0))
    }

    /// The wider of the two.
    pub fn spread(self, total: Total) -> Option<i64> {
        total(&self.from.totals_spread).max(total(&self.to.totals_spread))
    }

    /// Where one side has only that of all threads, it is that for both.
    pub fn cpu(self) -> Option<[i64; 2]> {
        self.totals(|it| it.program_cpu_ns).or(self.work(Measure::Cpu))
    }

    /// What finer evidence must cost to count: that of the counts' share, in the earlier side's CPU time.
    pub fn material(self) -> f64 {
        let cpu = self.cpu().map_or(self.from.total.0, |[from, _]| from);
        cpu as f64 * self.limits.percent / 100.0
    }

    pub fn have_step_work(self) -> bool {
        self.both_have(|cost| !cost.work.is_unknown())
    }

    /// Go's steps have only counts.
    pub fn have_step_times(self) -> bool {
        self.both_have(|cost| cost.work.cpu_ns.or(cost.work.blocked_ns).is_some())
    }

    fn both_have(self, step: fn(&Cost) -> bool) -> bool {
        self.from.steps.values().any(step) && self.to.steps.values().any(step)
    }

    pub fn steps(self) -> impl Iterator<Item = Pair<'a>> {
        let (was, is) = (&self.from.steps, &self.to.steps);
        let kept = is.iter().map(|(label, to)| Pair { label, from: was.get(label), to: Some(to) });
        let gone = was.iter().filter(|(label, _)| !is.contains_key(*label));
        kept.chain(gone.map(|(label, from)| Pair { label, from: Some(from), to: None }))
    }
}

impl Pair<'_> {
    /// What a step lacks was too little to store.
    pub fn amounts(self, measure: Measure) -> [i64; 2] {
        [self.from, self.to].map(|cost| cost.and_then(|it| it.amount(measure)).unwrap_or(0))
    }

    pub fn increase(self, measure: Measure) -> i64 {
        let [from, to] = self.amounts(measure);
        to.saturating_sub(from)
    }
}
