//! The instants that were timed, across which no estimate may reach.

use std::ops::Range;

use crate::model::Nanos;
use crate::runtime::trace::{MAIN, Sample, Trace};

/// In order.
pub struct Borders(Vec<Nanos>);

impl Borders {
    /// Those of its modules and of its profiles.
    pub fn of(trace: &Trace) -> Self {
        let loads = trace.loads.iter().filter(|it| it.thread == MAIN);
        let profiles = trace.profiled.iter().chain(&trace.profiler_start);
        let of_loads = loads.flat_map(|it| [Some(it.start), it.end]).flatten();
        Self(Vec::new()).and(of_loads.chain(profiles.flat_map(|it| [it.start, it.end])))
    }

    pub fn and(mut self, more: impl Iterator<Item = Nanos>) -> Self {
        self.0.extend(more);
        self.0.sort();
        self
    }

    pub fn has(&self, at: Nanos) -> bool {
        self.0.binary_search(&at).is_ok()
    }

    /// A sample reaches halfway to its neighbours.
    pub fn reach(&self, samples: &[Sample], index: usize) -> Range<Nanos> {
        let at = samples[index].at;
        let halfway =
            |other: usize| samples.get(other).map_or(at, |it| Nanos(it.at.0.midpoint(at.0)));
        let next = self.0.partition_point(|border| *border <= at);
        let before = self.0[..next].last().copied().unwrap_or_default();
        let after = self.0.get(next).copied().unwrap_or(Nanos::MAX);
        halfway(index.wrapping_sub(1)).max(before)..halfway(index + 1).min(after)
    }

    pub fn split(&self, time: Range<Nanos>) -> Vec<Range<Nanos>> {
        let later = &self.0[self.0.partition_point(|it| *it <= time.start)..];
        let ends = later.iter().copied().take_while(|it| *it < time.end).chain([time.end]);
        let parts = ends.scan(time.start, |start, end| Some(std::mem::replace(start, end)..end));
        parts.filter(|it| !it.is_empty()).collect()
    }
}
