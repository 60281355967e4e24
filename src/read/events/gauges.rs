//! From the readings of one process's lanes to those of a run's threads.

use super::lane::ThreadOf;
use crate::model::{Gauge, Nanos};

/// Where the start-up thread moves, the new one's counts go on from the old one's.
pub fn of_run(mut gauges: Vec<Gauge>, thread_of: ThreadOf) -> Vec<Gauge> {
    let (mut last, mut carried) = (None::<(Option<usize>, Gauge)>, Gauge::default());
    gauges.retain_mut(|gauge| {
        let lane = gauge.thread;
        let Some(thread) = lane.and_then(thread_of) else { return false };
        gauge.thread = thread;
        if thread.is_none() {
            if let Some((_, previous)) = last.filter(|(previous, _)| *previous != lane) {
                carried = previous;
            }
            gauge.allocated =
                gauge.allocated.map(|it| it.saturating_add(carried.allocated.unwrap_or(0)));
            let on_top = |own: Option<Nanos>, old: Option<_>| Some(own? + old.unwrap_or_default());
            gauge.cpu = on_top(gauge.cpu, carried.cpu);
            gauge.queued = on_top(gauge.queued, carried.queued);
            gauge.waited = on_top(gauge.waited, carried.waited);
            last = Some((lane, *gauge));
        }
        true
    });
    gauges
}
