//! Books the time in which a program was paused as a wait for a processor, so that it is not taken for blocked.

use std::ops::Range;

use foldhash::HashMap;

use crate::model::{Gauge, Nanos, Run};

/// On the run's clock and in order, each with the sum of those before it.
pub struct Pauses(Vec<(Range<Nanos>, Nanos)>);

impl Pauses {
    pub fn within(run: Range<Nanos>, pauses: &[Range<Nanos>]) -> Self {
        let mut sum = Nanos::ZERO;
        let clip = |at: Nanos| at.min(run.end) - run.start;
        let summed = pauses.iter().map(|pause| {
            let (start, end, earlier) = (clip(pause.start), clip(pause.end), sum);
            sum += end - start;
            (start..end, earlier)
        });
        Self(summed.collect())
    }

    pub fn before(&self, at: Nanos) -> Nanos {
        let begun = &self.0[..self.0.partition_point(|(pause, _)| pause.start <= at)];
        let Some((pause, earlier)) = begun.last() else { return Nanos::ZERO };
        *earlier + (pause.end.min(at) - pause.start)
    }

    pub fn count_as_queued(&self, run: &mut Run) {
        let (paused, total, work) = (self.before(run.total).0, run.total.0, &mut run.work);
        let taken = work.blocked_ns.map_or(paused, |blocked| blocked.min(paused));
        work.blocked_ns = work.blocked_ns.map(|blocked| blocked - taken);
        work.queued_ns = work.queued_ns.map(|queued| (queued + taken).min(total));

        let (at, none) = (run.instants.program_start.unwrap_or_default(), Some(Nanos::ZERO));
        let zero = Gauge { at, cpu: none, queued: none, waited: none, ..Gauge::default() };
        let mut by_thread = HashMap::from_iter([(None, (zero, Nanos::ZERO))]);
        for gauge in &mut run.gauges {
            let (last, added) = by_thread.entry(gauge.thread).or_insert((*gauge, Nanos::ZERO));
            *added += self.held_up(last, gauge).unwrap_or_default();
            *last = *gauge;
            gauge.queued = gauge.queued.map(|queued| queued + *added);
        }
    }

    /// Between two readings of one thread. A pause takes nothing from a thread that is asleep anyway.
    fn held_up(&self, one: &Gauge, other: &Gauge) -> Option<Nanos> {
        let rise = |counter: fn(&Gauge) -> Option<Nanos>| Some(counter(other)? - counter(one)?);
        let explained =
            rise(|it| it.cpu)? + rise(|it| it.queued)? + rise(|it| it.waited).unwrap_or_default();
        let paused = self.before(other.at) - self.before(one.at);
        Some(paused.min(other.at - one.at - explained).max(Nanos::ZERO))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    #[test]
    fn a_pause_is_a_wait_for_a_processor_unless_the_thread_slept_through_it() {
        let pauses = [ms(1025)..ms(1100), ms(1125)..ms(1200), ms(1290)..Nanos::MAX];
        let pauses = Pauses::within(ms(1000)..ms(1300), &pauses);
        assert_eq!([10, 50, 300].map(|at| pauses.before(ms(at))), [0, 25, 160].map(ms));
        let gauge = |[at, cpu, waited]: [i64; 3]| Gauge {
            at: ms(at),
            cpu: Some(ms(cpu)),
            queued: Some(Nanos::ZERO),
            waited: Some(ms(waited)),
            ..Gauge::default()
        };
        let gauges = [[100, 25, 0], [250, 25, 150], [300, 45, 150]].map(gauge).into();
        let mut run = Run { total: ms(300), gauges, ..Run::default() };
        pauses.count_as_queued(&mut run);
        let queued = Vec::from_iter(run.gauges.iter().filter_map(|it| it.queued));
        assert_eq!(queued, [75, 75, 85].map(ms));
    }
}
