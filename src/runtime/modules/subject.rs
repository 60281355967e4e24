//! Which of a command's processes is the one that became ready.

use crate::model::Nanos;
use crate::runtime::trace::{Scene, Trace};

/// A program may print its last line and be gone before that is read.
const JUST_GONE: Nanos = Nanos::from_millis(50);

/// An index into `traces`. `speaker` is the process that said it was ready, if one did. None where
/// that, or the one that listens, has no trace.
pub fn choose(traces: &[&Trace], scene: &Scene, speaker: Option<u32>) -> Option<usize> {
    let living = |pid: u32| scene.living.iter().find(|it| it.pid == pid);
    let anyone_listens = scene.living.iter().any(|it| it.listens);
    // A cluster's primary holds the port for its workers.
    let serves = |pid: u32| {
        let line = std::iter::successors(living(pid), |it| living(it.parent));
        line.take(scene.living.len()).any(|it| it.listens)
    };
    let is_candidate = |trace: &Trace| match speaker {
        Some(speaker) => trace.pid == speaker,
        None if anyone_listens => serves(trace.pid),
        None => {
            scene.has_exited
                || trace
                    .done
                    .map_or(living(trace.pid).is_some(), |done| done + JUST_GONE >= scene.end)
        }
    };
    let candidates =
        traces.iter().enumerate().filter(|(_, it)| it.attached <= scene.end && is_candidate(it));
    // A reloader's or a master's child has loaded all that its parent has, and more.
    let loaded = |trace: &Trace| trace.loads.iter().filter(|it| it.start <= scene.end).count();
    candidates
        .max_by_key(|(_, it)| (loaded(it), it.pid == it.origin, it.attached))
        .map(|(at, _)| at)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;
    use crate::runtime::trace::{Living, Load};

    /// Of traces as pid, modules and exit, and of processes as pid, parent and whether it listens.
    fn chosen(
        traces: &[(u32, usize, Option<i64>)],
        living: &[(u32, u32, bool)],
        speaker: Option<u32>,
    ) -> Option<u32> {
        let traces = Vec::from_iter(traces.iter().map(|&(pid, modules, done)| Trace {
            pid,
            loads: vec![Load::default(); modules],
            done: done.map(ms),
            ..Trace::default()
        }));
        let scene = Scene {
            spawned: ms(0),
            spawned_on: std::time::UNIX_EPOCH,
            end: ms(1000),
            leader: 1,
            has_exited: living.is_empty(),
            is_inexact: true,
            asked: None,
            living: (living.iter())
                .map(|&(pid, parent, listens)| Living {
                    pid,
                    parent,
                    listens,
                    executable: None,
                    reading: None,
                })
                .collect(),
        };
        choose(&Vec::from_iter(&traces), &scene, speaker).map(|at| traces[at].pid)
    }

    #[test]
    fn the_process_that_listens_counts_and_not_a_larger_launcher() {
        let traces = [(1, 900, None), (2, 300, None), (3, 400, None)];
        assert_eq!(chosen(&traces, &[(1, 0, false), (2, 1, true), (3, 1, false)], None), Some(2));
        assert_eq!(chosen(&traces, &[(1, 0, false), (2, 1, true), (3, 2, false)], None), Some(3));
        assert_eq!(chosen(&traces, &[(1, 0, false), (9, 1, true)], None), None);
    }

    #[test]
    fn a_helper_that_has_ended_counts_only_for_a_command_that_has_too() {
        assert_eq!(chosen(&[(2, 50, Some(100))], &[(1, 0, false)], None), None);
        assert_eq!(chosen(&[(2, 50, Some(100))], &[], None), Some(2));
    }

    #[test]
    fn the_one_that_said_ready_counts() {
        let traces = [(1, 900, None), (2, 300, None)];
        assert_eq!([2, 7].map(|pid| chosen(&traces, &[], Some(pid))), [Some(2), None]);
    }
}
