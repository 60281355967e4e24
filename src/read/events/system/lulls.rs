//! Corrects the critical path where a runtime knows that its event loop had nothing to do.
//!
//! A profiler's signals wake a waiting thread. On a busy machine it then queues for a processor, and so seems to compute.

use crate::model::system::{Leg, WaitKind};
use crate::runtime::trace::Lull;

/// `lulls` are of that process, on the run's clock and in order.
pub fn corrected(legs: Vec<Leg>, process: usize, lulls: &[Lull]) -> Vec<Leg> {
    let mut all = Vec::<Leg>::new();
    for (at, leg) in legs.iter().enumerate() {
        let later = &lulls[lulls.partition_point(|it| it.time.end <= leg.start)..];
        // The runtime's own threads may compute meanwhile, and so seem to be what it waits for.
        let is_open = leg.process == process
            && matches!(leg.wait, None | Some(WaitKind::Other | WaitKind::Thread));
        let mut rest = leg.clone();
        for Lull { time, is_timer } in
            later.iter().take_while(|it| is_open && it.time.start < leg.end)
        {
            let (start, end) = (time.start.max(rest.start), time.end.min(rest.end));
            if *is_timer {
                all.push(Leg { end: start, ..rest.clone() });
                all.push(Leg { start, end, wait: Some(WaitKind::Sleep), on: None, ..rest.clone() });
                rest.start = end;
            } else if let Some(before) = all.last().filter(|it| it.wait.is_some())
                && (start, end) == (leg.start, leg.end)
                && leg.wait.is_none()
                // Only by its going back to waiting is it known that the answer had not come.
                && legs.get(at + 1).is_some_and(|next| next.wait.is_some() && next.start < time.end)
            {
                rest = Leg { start, end, process, ..before.clone() };
            }
        }
        all.push(rest);
    }
    all.retain(|it| it.start < it.end);
    all
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;
    use crate::model::Nanos;

    #[test]
    fn a_timer_waits_until_it_is_due_and_a_peer_until_the_last_wait_for_it() {
        use WaitKind::{Network, Sleep};
        let waited = |kind, is_timer| {
            let legs = [
                (0, 20, None),
                (20, 25, Some(kind)),
                (25, 90, None),
                (90, 95, Some(kind)),
                (95, 300, None),
            ];
            let leg = |(start, end, wait)| Leg {
                start: ms(start),
                end: ms(end),
                process: 0,
                wait,
                on: None,
                turn: None,
            };
            let all =
                corrected(legs.map(leg).into(), 0, &[Lull { time: ms(10)..ms(175), is_timer }]);
            assert_eq!(all.iter().map(Leg::total).sum::<Nanos>(), ms(300));
            let of = |kind| -> Nanos {
                all.iter().filter(|it| it.wait == Some(kind)).map(Leg::total).sum()
            };
            [of(Sleep), of(Network)]
        };
        assert_eq!(waited(WaitKind::Other, true), [ms(165), ms(0)]);
        assert_eq!(waited(WaitKind::Thread, true), [ms(165), ms(0)]);
        assert_eq!(waited(Network, false), [ms(0), ms(75)]);
    }
}
