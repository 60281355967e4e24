//! Two summaries, seen from the side that may have done less.

use crate::model::{Cost, Measure, Summary};

/// One set of rules finds increases. With the sides exchanged it finds decreases.
#[derive(Clone, Copy)]
pub struct Sides<'a> {
    pub from: &'a Summary,
    pub to: &'a Summary,
    /// The earlier of the two, whose spread is allowed.
    pub reference: &'a Summary,
}

/// A step that either side has.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub label: &'a str,
    pub from: Option<&'a Cost>,
    pub to: Option<&'a Cost>,
}

impl<'a> Sides<'a> {
    pub fn totals(self, measure: Measure) -> Option<[i64; 2]> {
        Some([self.from.work.get(measure)?, self.to.work.get(measure)?])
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
