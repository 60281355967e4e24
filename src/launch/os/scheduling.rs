//! The work of a program that has no probe, from what the scheduler has counted for its threads.

use crate::model::{Nanos, Work};

/// What may be missed, or done beside the busiest thread, without making its blocked time a guess.
const LITTLE: Nanos = Nanos::from_millis(20);

/// Of one process.
pub struct Scheduling {
    /// In ticks, so rounded down. Threads and children that have ended count.
    pub cpu: Nanos,
    pub has_ended_children: bool,
    /// For each living thread, how long it has run and how long it has waited for a processor.
    pub threads: Vec<(Nanos, Nanos)>,
}

/// The system forgets the waits of what has ended, and does not say which of several busy threads
/// the start is waiting for. So blocked time is known only where neither can matter.
pub fn work(processes: &[Scheduling], total: Nanos) -> Work {
    let threads = || processes.iter().flat_map(|process| process.threads.iter().copied());
    let (ran, waited): (Nanos, Nanos) =
        (threads().map(|it| it.0).sum(), threads().map(|it| it.1).sum());
    if ran == Nanos::ZERO {
        return Work::default();
    }
    let cpu = ran.max(processes.iter().map(|process| process.cpu).sum());
    let busiest = threads().map(|(ran, _)| ran).max().unwrap_or_default();
    let is_alone = ran - busiest <= LITTLE.max(Nanos(ran.0 / 10));
    let has_ended_children = processes.iter().any(|process| process.has_ended_children);
    let is_all_seen = cpu == ran && (!has_ended_children || waited <= LITTLE);
    let longest_wait = threads().map(|(_, waited)| waited.min(total).0).max();
    Work {
        cpu_ns: Some(cpu.0),
        queued_ns: longest_wait.filter(|_| cpu - ran <= ran),
        blocked_ns: (is_alone && is_all_seen).then(|| (total - ran - waited).max(Nanos::ZERO).0),
        ..Work::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    fn of(cpu: i64, has_ended_children: bool, threads: &[(i64, i64)]) -> [Option<Nanos>; 3] {
        let threads = threads.iter().map(|(ran, waited)| (ms(*ran), ms(*waited))).collect();
        let work = work(&[Scheduling { cpu: ms(cpu), has_ended_children, threads }], ms(1000));
        [work.cpu_ns, work.queued_ns, work.blocked_ns].map(|amount| amount.map(Nanos))
    }

    #[test]
    fn one_thread_was_blocked_whenever_it_neither_ran_nor_waited() {
        assert_eq!(of(200, false, &[(205, 600)]), [205, 600, 195].map(|it| Some(ms(it))));
        assert_eq!(of(0, true, &[(2, 1)]), [2, 1, 997].map(|it| Some(ms(it))));
    }

    #[test]
    fn what_cannot_be_seen_is_not_called_blocked() {
        assert_eq!(of(500, false, &[(300, 90), (200, 70)]), [Some(ms(500)), Some(ms(90)), None]);
        assert_eq!(of(400, true, &[(2, 1)]), [Some(ms(400)), None, None]);
        assert_eq!(of(0, true, &[(2, 80)])[2], None);
        assert_eq!(of(400, false, &[]), [None; 3]);
    }
}
