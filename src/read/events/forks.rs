//! A test suite may run in several processes, one after the other or side by side.

use super::process::Process;
use crate::model::{Context, Nanos, Work};

/// By process: whether it is the subject, or a fork of the same suite that follows without overlap.
pub fn in_line(processes: &[Process], subject: Option<usize>) -> Vec<bool> {
    let first = subject.map(|at| &processes[at]).filter(|it| it.is_suite());
    let mut free_from = first.map_or(Nanos::MAX, |it| it.last_event);
    let in_line = processes.iter().enumerate().map(|(index, process)| {
        let follows = process.is_suite() && process.first_event >= free_from;
        if follows {
            free_from = process.last_event;
        }
        follows || Some(index) == subject
    });
    in_line.collect()
}

/// Each process comes with whether it is in line.
pub fn contexts<'a>(processes: impl Iterator<Item = (&'a Process, bool)>) -> Vec<Context> {
    let named = processes.map(|(process, is_in_line)| (process.contexts.named(), !is_in_line));
    let numbered = named.filter(|(contexts, _)| !contexts.is_empty()).zip(1..);
    let contexts = numbered.flat_map(|((contexts, background), process)| {
        contexts.into_iter().map(move |it| Context { process, background, ..it.clone() })
    });
    contexts.collect()
}

/// What all have told. A measure that one lacks is unknown.
pub fn work<'a>(forks: impl Iterator<Item = &'a Process>) -> Option<Work> {
    let sum = |a: Option<i64>, b: Option<i64>| Some(a?.saturating_add(b?));
    forks.map(Process::work).reduce(|a, b| Work {
        allocated_bytes: sum(a.allocated_bytes, b.allocated_bytes),
        loaded: sum(a.loaded, b.loaded),
        cpu_ns: sum(a.cpu_ns, b.cpu_ns),
        ..Work::default()
    })
}
