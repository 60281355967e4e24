//! Makes steps of the processes on the critical path, where the program's own steps say nothing of them.
//!
//! They are made for a report and never stored: a sample more or less must not move a gate.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::HashSet;

use super::labels;
use crate::analysis::profile::self_time::{self, Item};
use crate::analysis::stats::sums::summed;
use crate::model::system::{HANDOVER, Leg};
use crate::model::{Inserted, Nanos, Recording, Run, StepKind};

/// The name of such a step, and the key of the tag that a step inside another process has.
pub const PROCESS_STEP: &str = "process";

/// As a report has it: with those steps, and with a container's engine before all.
pub fn as_shown(recording: &Recording) -> Cow<'_, Recording> {
    let mut shown = as_steps(recording);
    if recording.runs().iter().any(|run| run.engine_time.is_some()) {
        shown.to_mut().runs_mut().iter_mut().for_each(Run::put_engine_first);
    }
    shown
}

pub fn as_steps(recording: &Recording) -> Cow<'_, Recording> {
    let mut shown = Cow::Borrowed(recording);
    for (at, run) in recording.runs().iter().enumerate() {
        let is_new = || run.steps.iter().all(|it| it.kind != StepKind::Process);
        let made = (!run.critical_path.is_empty() && is_new()).then(|| made(run));
        if let Some(made) = made.filter(|it| !it.is_empty()) {
            shown.to_mut().runs_mut()[at].steps = run.steps.with(made);
        }
    }
    shown
}

/// Zero where there is no launcher, or no program that tells of itself.
pub(super) fn program_start(run: &Run) -> Nanos {
    let born = || run.processes.iter().find(|it| it.reported)?.life.as_ref().map(|it| it.start);
    run.instants.program_start.or_else(born).unwrap_or_default()
}

/// The program and its ancestors, whose time its own steps, marks or samples tell of.
pub(super) fn of_program(run: &Run) -> HashSet<usize> {
    let start = program_start(run);
    let lived = run.processes.iter().enumerate().filter(|(_, it)| it.life.is_some());
    let lives_on = |end: Option<Nanos>| end.is_none_or(|end| end > start);
    let telling = lived.filter(|(_, it)| {
        it.reported
            || (!it.threads.is_empty() && it.life.as_ref().is_some_and(|it| lives_on(it.end)))
    });
    let mut own = Vec::from_iter(telling.map(|(at, _)| at));
    // A program's lines may lack its id, as Go's do.
    let is_runtimes = |kind| !matches!(kind, StepKind::Span | StepKind::Process);
    if own.is_empty() && run.steps.iter().any(|it| is_runtimes(it.kind)) {
        let times =
            run.critical_path.iter().map(|it| (it.process, it.end.since(it.start.max(start))));
        own.extend(summed(times).first().map(|(process, _)| *process));
    }
    own.into_iter().flat_map(|it| run.lineage(it)).collect()
}

/// The parts of the legs that lie in this time.
pub(super) fn legs_in<'a>(
    run: &'a Run,
    time: &Range<Nanos>,
) -> impl Iterator<Item = (&'a Leg, Range<Nanos>)> + use<'a> {
    let Range { start, end } = *time;
    let from = run.critical_path.partition_point(|it| it.end <= start);
    let legs = run.critical_path[from..].iter().take_while(move |it| it.start < end);
    legs.map(move |it| (it, it.start.max(start)..it.end.min(end)))
}

/// Whose time a window is.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum Host {
    Launcher,
    /// With its step, unless it is a gap.
    Program(Option<usize>),
}

/// The times in which processes become steps.
fn windows(run: &Run) -> Vec<(Range<Nanos>, Host)> {
    let start = program_start(run);
    let helpers = run.processes.iter().filter(|it| !it.reported).flat_map(|it| &it.threads);
    let helpers = HashSet::from_iter(helpers.copied());
    let uncovered = self_time::attribute(run, |_| true).uncovered.into_iter().map(|it| (None, it));
    let covered = self_time::stretches(run, &[]).swap_remove(0).1.into_iter();
    let mut all = Vec::from_iter(uncovered.chain(covered.map(|it| (Item::step(it.item), it.time))));
    all.sort_by_key(|(_, time)| time.start);

    // Spans and marks are the program's own word on what its parts are. With none and no steps, its methods are.
    let has_named_gaps = !run.marks.is_empty() || (run.steps.is_empty() && run.sampling.is_some());
    let mut windows = Vec::<(Range<Nanos>, Host)>::new();
    for (step, time) in all {
        let host = Host::Program(step);
        let step = step.map(|at| &run.steps[at]);
        let is_helpers = step.is_none_or(|it| helpers.contains(&it.thread()));
        let border = if is_helpers { start.clamp(time.start, time.end) } else { time.start };
        match windows.last_mut() {
            _ if border == time.start => {}
            Some((last, Host::Launcher)) if last.end == time.start => last.end = border,
            _ => windows.push((time.start..border, Host::Launcher)),
        }
        let is_named = step.map_or(has_named_gaps, |it| it.kind == StepKind::Span);
        windows.extend((!is_named && border < time.end).then_some((border..time.end, host)));
    }
    windows
}

/// Each process with a time for which it or a descendant has the path, the outer ones first.
fn turns(run: &Run) -> Vec<(usize, Range<Nanos>)> {
    let (own, mut turns) = (of_program(run), Vec::<(usize, Range<Nanos>)>::new());
    let child_in = |leg: &Leg| run.lineage(leg.process).take_while(|it| !own.contains(it)).last();
    let windows = windows(run);
    // The samples have a child begin or end a little outside the step that ran it.
    let overlaps = windows.iter().flat_map(|(window, host)| {
        legs_in(run, window).map(move |(leg, time)| ((child_in(leg), *host), time.end - time.start))
    });
    let mut has_host = HashSet::default();
    let hosts = summed(overlaps).into_iter();
    let hosts = hosts.filter(|((child, _), time)| has_host.insert(*child) || *time > HANDOVER);
    let hosts = HashSet::from_iter(hosts.map(|(pair, _)| pair));

    for (window, host) in windows {
        let mut open = Vec::<usize>::new();
        for (leg, time) in legs_in(run, &window) {
            let is_host = hosts.contains(&(child_in(leg), host));
            let is_shown = |it: &usize| host == Host::Launcher || (is_host && !own.contains(it));
            let others = run.lineage(leg.process).take_while(is_shown);
            let chain = Vec::from_iter(others);
            let goes_on = |(turn, process): &(&usize, &usize)| {
                turns[**turn].0 == **process && turns[**turn].1.end == time.start
            };
            open.truncate(open.iter().zip(chain.iter().rev()).take_while(goes_on).count());
            open.iter().for_each(|turn| turns[*turn].1.end = time.end);
            for process in chain.into_iter().rev().skip(open.len()) {
                open.push(turns.len());
                turns.push((process, time.clone()));
            }
        }
    }
    turns
}

fn made(run: &Run) -> Vec<Inserted> {
    let (names, mut made) = (labels::of(run), Vec::new());
    for (at, time) in turns(run) {
        let (process, name) = (&run.processes[at], &names[at]);
        let Some(life) = &process.life else { continue };
        let tags = [
            ("command", Some(life.command.join(" "))),
            ("pid", process.pid.map(|it| it.to_string())),
            ("exitCode", life.exit_code.map(|it| it.to_string())),
        ];
        made.push(Inserted {
            name: PROCESS_STEP.to_owned(),
            label: name.label.clone(),
            time: time.clone(),
            open: time.end == run.total && life.end.is_none(),
            tags: tags.into_iter().filter_map(|(key, value)| Some((key, value?))).collect(),
        });
        // The start and the exit of a helper's runtime stay its own, since they go only if it does.
        let seen = process.seen.iter().filter(|_| !process.reported).map(|it| &it.steps);
        for (steps, step) in seen.flat_map(|steps| steps.iter().map(move |it| (steps, it))) {
            let time = step.start.max(time.start)..step.end.min(time.end);
            if step.kind == StepKind::Module && !steps.is_background(step) && !time.is_empty() {
                let (label, tags) =
                    (steps.label(step).into(), vec![(PROCESS_STEP, name.label.clone())]);
                made.push(Inserted {
                    name: steps.name(step).into(),
                    label,
                    time,
                    open: false,
                    tags,
                });
            }
        }
    }
    made
}
