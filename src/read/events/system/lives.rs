//! Joins what the sampler saw to the processes that told of themselves, and gives the run its critical path.

use itertools::Itertools;

use super::lines::{Sampled, Seen};
use super::lulls;
use super::path::{Finder, Stretch};
use crate::model::system::{Blocked, HANDOVER, Leg, Life, WaitKind};
use crate::model::{Code, Extent, Nanos, Outcome, Process, Run, Warning, secrets};
use crate::runtime;
use crate::runtime::trace::Lull;

/// `listeners` are the ids of the processes that held the port which ended the start.
pub fn complete(
    run: &mut Run,
    sampled: &Sampled,
    listeners: &[u32],
    lulls: &[Lull],
    extent: &Extent,
) {
    if sampled.all.iter().all(|it| it.lives.is_empty()) {
        return;
    }
    let (zero, end) = (extent.zero, extent.zero + run.total);
    run.connections_opened = sampled.connections_opened;
    let places = join(run, sampled, extent);
    let reported = run.processes.iter().filter(|it| it.reported).filter_map(|it| it.pid);
    let index_of = |pid: u32| sampled.by_pid.get(&pid).copied();
    let listener = listeners.iter().copied().filter_map(index_of).min();
    let subject = reported.filter_map(index_of).next().or(listener).unwrap_or(0);
    let has_hung = matches!(run.outcome, Outcome::TimedOut | Outcome::Unknown);
    let until = sampled.until.map_or(end, |until| until.min(end));

    let mut hidden = Nanos::ZERO;
    let path = Finder::new(sampled, until, has_hung).path(zero, subject).into_iter();
    let legs = path.filter_map(|Stretch { time, process, blocked, on, turn }| {
        let process = *places[process].get(sampled.all[process].life_at(time.start))?;
        let wait = blocked.and_then(|blocked| match blocked {
            Blocked::On(kind) => Some(kind),
            // For children that were too short to be seen.
            Blocked::Child => None,
            Blocked::Timer | Blocked::Polling => Some(WaitKind::Sleep),
            Blocked::Signal | Blocked::Event | Blocked::Hidden => Some(WaitKind::Other),
        });
        if blocked == Some(Blocked::Hidden) {
            hidden += time.end - time.start;
        }
        let on = wait.and(on).map(str::to_owned);
        Some(Leg { start: time.start - zero, end: time.end - zero, process, wait, on, turn })
    });
    let goes_on = |one: &Leg, next: &Leg| {
        (one.end, one.process, one.wait, &one.on) == (next.start, next.process, next.wait, &next.on)
    };
    let mut legs = Vec::from_iter(legs);
    if let Some(program) =
        run.processes.iter().position(|it| it.reported).filter(|_| !lulls.is_empty())
    {
        legs = lulls::corrected(legs, program, lulls);
    }
    legs.dedup_by(|next, one| {
        let is_one = goes_on(one, next);
        if is_one {
            (one.end, one.turn) = (next.end, one.turn.max(next.turn));
        }
        is_one
    });
    run.critical_path = legs;

    if hidden > HANDOVER {
        let message = format!(
            "the system does not show what the start waited for in {hidden} of its time. It hides the \
             calls of a process that is another user's or has changed its user by itself, and a sandbox may hide all."
        );
        run.warnings.push(Warning::new(Code::UnseenProcesses, message));
    }
    if end - until > HANDOVER && extent.seemed_ready.is_none() {
        let message = format!("the processes were sampled only for the first {}", until - zero);
        run.warnings.push(Warning::new(Code::Capped, message));
    }
}

/// By sampled process and then by life: its index among the run's processes. What began after the run has none.
fn join(run: &mut Run, sampled: &Sampled, extent: &Extent) -> Vec<Vec<usize>> {
    // An exit that ended the run is seen a moment later.
    let (zero, latest) =
        (extent.zero, run.total + if extent.has_exited { HANDOVER } else { Nanos::ZERO });
    let known = run.processes.iter().enumerate().filter_map(|(at, it)| Some((it.pid?, at)));
    let mut known = known.into_group_map();
    let mut places = Vec::<Vec<usize>>::new();
    for (index, seen) in sampled.all.iter().enumerate() {
        let lives = &seen.lives[..seen.lives.partition_point(|it| it.start - zero <= run.total)];
        let told = known.remove_entry(&seen.pid).and_then(|(pid, told)| {
            let is_latest = sampled.by_pid[&pid] == index;
            if is_latest { Some(told) } else { known.insert(pid, told) }
        });
        let parent = seen.parent.and_then(|parent| {
            places[parent].get(sampled.all[parent].life_at(seen.born)).or(places[parent].last())
        });
        let (parent, mut own) = (parent.copied(), Vec::new());
        for (life, told) in lives.iter().zip(pair(lives, told.unwrap_or_default(), &run.processes))
        {
            let at = told.unwrap_or(run.processes.len());
            run.processes.extend(told.is_none().then(|| unknown(seen, life)));
            let end = life.end.map(|end| end.since(zero)).filter(|end| *end <= latest);
            let end = end.map(|end| end.min(run.total));
            let (start, command) = (life.start.since(zero), to_keep(&life.command));
            let life = Life { start, end, command, ..life.clone() };
            (run.processes[at].parent, run.processes[at].life) = (parent, Some(life));
            own.push(at);
        }
        places.push(own);
    }
    places
}

/// A later command may have given a secret away. And a word with spaces is a script or a query, which may
/// hold one in any form, so only its start is kept.
fn to_keep(command: &[String]) -> Vec<String> {
    const LONGEST_WORD: usize = 200;
    const PARTS_OF_A_SCRIPT: usize = 2;
    let kept = command.iter().enumerate().map(|(at, word)| {
        let mut word = secrets::masked(word);
        let parts = Vec::from_iter(word.split_whitespace());
        if at > 0 && parts.len() > PARTS_OF_A_SCRIPT {
            word = format!("{} …", parts[..PARTS_OF_A_SCRIPT].join(" "));
        }
        if word.len() > LONGEST_WORD {
            word.replace_range(word.floor_char_boundary(LONGEST_WORD).., "…");
        }
        word
    });
    kept.collect()
}

fn unknown(seen: &Seen, life: &Life) -> Process {
    let runtime = runtime::ALL.iter().find(|it| it.is_executable(&life.name));
    let runtime = runtime.map(|it| it.words().kind).unwrap_or_default();
    Process { pid: Some(seen.pid), name: Some(life.name.clone()), runtime, ..Process::default() }
}

/// For each life of one id, which of the processes that are known by that id it is. Both are in order.
/// A runtime's is the last life that ran that runtime, and any other the last of all.
fn pair(lives: &[Life], told: Vec<usize>, all: &[Process]) -> Vec<Option<usize>> {
    let (mut pairs, mut free) = (vec![None; lives.len()], lives);
    for process in told.into_iter().rev() {
        let runtime = runtime::of(all[process].runtime);
        let runs_it =
            |life: &Life| life.command.first().is_some_and(|it| runtime.is_executable(it));
        if let Some(at) = free.iter().rposition(runs_it).or(free.len().checked_sub(1)) {
            (pairs[at], free) = (Some(process), &free[..at]);
        }
    }
    pairs
}
