//! The processes of a run, from all that they and their probes have told.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::modules::traced;
use crate::model::{CodeFile, Extent, Nanos, Process, Run, RuntimeKind, secrets};
use crate::runtime;
use crate::runtime::trace::Trace;

/// The steps of so many other processes are kept, those with the most: a script may run Python in a loop.
const MOST_SEEN: usize = 100;

/// Joins the traces to the run's processes, which wrote event lines of their own. `subject` is the trace that it has.
pub fn complete(run: &mut Run, traces: &[Trace], subject: Option<usize>, extent: &Extent) {
    let mut others = Vec::from_iter((0..traces.len()).filter(|at| Some(*at) != subject));
    others.sort_by_key(|at| Reverse(traces[*at].loads.len()));
    others.truncate(MOST_SEEN);
    let processes = traces.iter().enumerate().map(|(index, trace)| {
        let name = trace.facts.get::<String>("name");
        let start = trace.fork.as_ref().map_or(trace.start, |it| it.at);
        let is_seen = others.contains(&index) && start <= extent.end;
        let has_probe = trace.runtime() != RuntimeKind::Other;
        let by_name =
            runtime::ALL.iter().find(|it| name.as_ref().is_some_and(|name| it.is_executable(name)));
        Process {
            pid: Some(trace.pid).filter(|pid| *pid != 0),
            name: name.map(|it| secrets::masked(&it)),
            runtime: by_name.filter(|_| !has_probe).map_or(trace.runtime(), |it| it.words().kind),
            start: has_probe.then(|| start.since(extent.zero)),
            end: trace.exit.filter(|exit| *exit <= extent.end).map(|it| it.since(extent.zero)),
            reported: Some(index) == subject,
            seen: is_seen.then(|| traced::beside(trace, extent)).flatten(),
            ..Process::default()
        }
    });
    let mut all = Vec::from_iter(processes);
    let of_others = all.iter_mut().flat_map(|it| &mut it.seen).flat_map(|it| it.code.drain(..));
    let named = traces.iter().flat_map(|it| it.facts.all("code")).map(CodeFile::at);
    run.code.extend(of_others.chain(named));
    let mut by_pid: HashMap<_, _> = all.iter().map(|it| it.pid).zip(0..).collect();
    let leader = extent.launched.map(|it| Process {
        pid: Some(it.leader),
        start: Some(Nanos::ZERO),
        ..Process::default()
    });
    for told in run.processes.drain(..).chain(leader) {
        let known = *by_pid.entry(told.pid).or_insert(all.len());
        let Some(known) = all.get_mut(known) else {
            all.push(told);
            continue;
        };
        known.threads.extend(told.threads);
        known.reported |= told.reported;
        (known.start, known.seen) = (told.start.or(known.start), known.seen.take().or(told.seen));
        if known.runtime == RuntimeKind::Other {
            known.runtime = told.runtime;
        }
    }

    let root = extent.launched.map(|it| by_pid[&Some(it.leader)]);
    for index in (0..all.len()).filter(|index| Some(*index) != root) {
        let parent =
            traces.get(index).and_then(Trace::parent).and_then(|pid| by_pid.get(&Some(pid)));
        all[index].parent = parent.copied().filter(|it| *it != index).or(root);
    }
    run.processes = all;
}
