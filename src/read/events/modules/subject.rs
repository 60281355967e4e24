//! Which of a command's processes is the one that became ready.

// The one that wrote a timed `ready` line comes first. Else, where a port ended the start, it is one that holds a port
// or descends from such a one. Else it is one that lived at the end, or any if the command has exited.

use std::iter::successors;

use foldhash::HashMap;

use super::forks;
use crate::model::{Extent, Nanos, RuntimeKind};
use crate::runtime::trace::Trace;

/// A program may print its last line and be gone before that is read.
const JUST_GONE: Nanos = Nanos::from_millis(50);
const MOST_ANCESTORS: usize = 64;

/// Those that may be the program, as indexes into `traces`. `speaker` is the process that said it was ready, if one did.
pub fn candidates(traces: &[Trace], extent: &Extent, speaker: Option<u32>) -> Vec<usize> {
    let latest: HashMap<u32, usize> = traces.iter().map(|it| it.pid).zip(0..).collect();
    let anyone_listens = traces.iter().any(|it| it.listen.is_some());
    // A cluster's primary holds the port for its workers.
    let serves = |trace| {
        let parent = |it: &&Trace| Some(&traces[*latest.get(&it.parent()?)?]);
        successors(Some(trace), parent).take(MOST_ANCESTORS).any(|it| it.listen.is_some())
    };
    let is_candidate = |index: &usize| {
        let trace = &traces[*index];
        let is_replaced = trace.pid != 0 && latest[&trace.pid] != *index;
        let has_lasted = trace.exit.map_or(trace.is_alive, |exit| exit + JUST_GONE >= extent.end);
        !trace.facts.says("launcher", "true")
            // One without a probe is first seen after the end.
&& (trace.attached <= extent.end || trace.runtime() == RuntimeKind::Other)
            && !is_replaced
            && match speaker {
                Some(speaker) => trace.pid == speaker,
                None if anyone_listens => trace.is_alive && serves(trace),
                None => extent.has_exited || has_lasted,
            }
    };
    (0..traces.len()).filter(is_candidate).collect()
}

/// None where the one that spoke, or that listens, has no probe in it.
pub fn choose(traces: &[Trace], extent: &Extent, speaker: Option<u32>) -> Option<usize> {
    // A reloader's or a master's child has loaded all that its parent has, and more.
    let loaded = |index| {
        let parts = forks::lineage(traces, index).map(|(it, until)| (it, extent.end.min(until)));
        parts.map(|(it, end)| it.loads.partition_point(|it| it.start <= end)).sum::<usize>()
    };
    let all = candidates(traces, extent, speaker).into_iter();
    let traced = all.filter(|at| traces[*at].runtime() != RuntimeKind::Other);
    traced.max_by_key(|at| (loaded(*at), traces[*at].fork.is_none(), traces[*at].attached))
}

#[cfg(test)]
mod tests {
    use super::super::lines::tests::traces;
    use super::*;
    use crate::made_up::ms;

    /// Of Pythons as their pids and their numbers of modules, and of more lines.
    fn chosen(pythons: &[(u32, usize)], more: &str, speaker: Option<u32>) -> Option<u32> {
        let begun = pythons.iter().map(|(pid, modules)| {
            format!("0 {pid} process 0, 0 {pid} fact runtime python,")
                + &format!("1 {pid} load a,").repeat(*modules)
        });
        let all = traces(&(String::from_iter(begun) + more));
        let extent =
            Extent { end: ms(1000), has_exited: !more.contains("alive"), ..Extent::default() };
        choose(&all, &extent, speaker).map(|at| all[at].pid)
    }

    #[test]
    fn the_process_that_listens_counts_and_not_a_larger_launcher() {
        let (pythons, living) = ([(1, 9), (2, 3), (3, 4)], "9 1 alive, 9 2 alive, 9 3 alive");
        let seen = |more| chosen(&pythons, &format!("{living}, {more}"), None);
        assert_eq!(seen("9 2 listen, 9 3 fact parent 1"), Some(2));
        assert_eq!(seen("9 2 listen, 9 3 fact parent 2"), Some(3));
        assert_eq!(seen("9 9 alive, 9 9 listen"), None);
    }

    #[test]
    fn a_helper_that_has_ended_counts_only_for_a_command_that_has_too() {
        assert_eq!(chosen(&[(2, 5)], "100 2 exit, 1000 1 alive", None), None);
        assert_eq!(chosen(&[(2, 5)], "100 2 exit", None), Some(2));
    }

    #[test]
    fn a_launcher_that_has_handed_over_does_not_count() {
        assert_eq!(chosen(&[(1, 9), (2, 3)], "5 1 fact launcher true", None), Some(2));
        assert_eq!(chosen(&[(1, 9)], "5 1 fact launcher true", None), None);
    }

    #[test]
    fn the_one_that_said_ready_counts() {
        let said_by = |pid| chosen(&[(1, 9), (2, 3)], "9 1 exit", Some(pid));
        assert_eq!([2, 7].map(said_by), [Some(2), None]);
    }

    #[test]
    fn a_program_that_has_replaced_itself_does_not_count() {
        assert_eq!(chosen(&[(1, 9), (2, 3), (1, 1)], "9 1 exit", None), Some(2));
    }
}
