//! The work of a process that does not know when it is ready, from the readings that it writes all along.

use crate::model::{Nanos, Work};

/// A first reading that comes later than this after an instant says nothing of it.
const LATEST: Nanos = Nanos::from_secs(2);

/// One part in so many is what the gate lets pass.
const SMALL_PART: i64 = 50;

/// Sums so far, of all threads.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Totals {
    pub allocated: Option<i64>,
    pub loaded: Option<i64>,
}

/// `readings` are in the order of their times.
pub fn at(readings: &[(Nanos, Totals)], end: Nanos) -> Work {
    let count = |of: fn(&Totals) -> Option<i64>| {
        let (before, after) = readings.split_at(readings.partition_point(|(at, _)| *at <= end));
        let last = before.last().and_then(|(_, totals)| of(totals));
        // It has ended, or has said that it stops counting.
        if after.is_empty() || (last.is_none() && !before.is_empty()) {
            return last;
        }
        let (first_at, first) = (after[0].0, of(&after[0].1)?);
        let late = Some(first_at - end).filter(|late| *late <= LATEST)?;
        // Work before ready and after it have nothing in common, so a line through the readings
        // on both sides would be wrong. What came after is taken off at the pace that followed.
        let pace = after
            .get(1)
            .and_then(|(at, next)| Some((of(next)?.saturating_sub(first), *at - first_at)));
        let since = pace.map_or(0, |(rise, time)| (rise as f64 * late.share_of(time)) as i64);
        // With no earlier reading, nothing limits how wrong a large correction is.
        let least = last.or((since <= first / SMALL_PART).then_some(0))?;
        Some(first.saturating_sub(since.max(0)).max(least))
    };
    Work {
        allocated_bytes: count(|it| it.allocated),
        loaded: count(|it| it.loaded),
        ..Work::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    #[test]
    fn what_was_done_by_the_end_counts_and_what_came_after_it_does_not() {
        for (case, readings, expected) in [
            ("busy until ready", &[(90, 100), (110, 500), (130, 500)][..], Some(500)),
            ("busy from ready on", &[(90, 100), (110, 300), (130, 700)], Some(100)),
            ("busy throughout", &[(90, 100), (110, 300), (130, 500)], Some(200)),
            ("busy only later", &[(90, 100), (110, 100), (130, 900)], Some(100)),
            ("quiet before the first reading", &[(120, 400), (140, 405)], Some(395)),
            ("busy before the first reading", &[(120, 400), (140, 600)], None),
            ("exited", &[(20, 100), (40, 150)], Some(150)),
            ("first read long after", &[(9000, 700)], None),
            ("no longer read", &[(20, 100), (40, -1), (900, 700)], None),
            ("never read", &[], None),
        ] {
            let reading = |&(at, bytes): &(i64, i64)| {
                (ms(at), Totals { allocated: Some(bytes).filter(|it| *it >= 0), loaded: None })
            };
            let work = at(&Vec::from_iter(readings.iter().map(reading)), ms(100));
            assert_eq!((work.allocated_bytes, work.loaded), (expected, None), "{case}");
        }
    }
}
