//! The part of a report that names processes and their waits.

use super::wording::{self, percent, time_cell};
use crate::analysis::processes::PROCESS_STEP;
use crate::analysis::processes::findings::Hang;
use crate::analysis::processes::waits::{Part, Spent};
use crate::analysis::profile::ranking::Row;
use crate::analysis::report::Report;
use crate::model::system::WaitKind;
use crate::model::{Nanos, StepKind};
use crate::render::document::{Cell, Line, Tone};
use crate::text::phrases::{optional, some_of};

/// A part of a culprit is shown from this time and this share on, and no more than so many are.
const LEAST_TIME: Nanos = Nanos::from_millis(20);
const LEAST_SHARE: f64 = 0.1;
const MOST_PARTS: usize = 2;
/// With this share, a part is all that there is to say of a process.
const NEARLY_ALL: f64 = 0.85;
/// From this share of its self time on, the kernel or the wait for a processor is named.
const NOTABLE: f64 = 0.25;
const MOST_COMMANDS: usize = 3;

fn waiting(kind: WaitKind, on: Option<&str>) -> String {
    match (kind, on) {
        (WaitKind::Sleep, _) => "sleeping".to_owned(),
        (WaitKind::Network, None) => "waiting for the network".to_owned(),
        (WaitKind::Lock, file) => format!("waiting for the lock on {}", file.unwrap_or("a file")),
        (WaitKind::Disk, file) => {
            format!("waiting for the disk{}", optional(file.map(|it| format!(", at {it}"))))
        }
        (WaitKind::Pipe, None) => "waiting for a pipe".to_owned(),
        (WaitKind::Thread, Some(name)) => format!("waiting for the thread \"{name}\""),
        (WaitKind::Thread, None) => "waiting for a thread".to_owned(),
        (WaitKind::Other, _) => "waiting for an event".to_owned(),
        (WaitKind::Network | WaitKind::Pipe, Some(peer)) => format!("waiting for {peer}"),
    }
}

fn spent(part: &Part) -> String {
    match &part.spent {
        Spent::Wait(kind, on) => waiting(*kind, *on),
        Spent::Command(command) => format!("running {command}"),
    }
}

fn times(report: &Report, label: &str) -> Option<String> {
    let times = report.processes.times_run(label);
    (times > 1).then(|| format!("at least {times} times"))
}

/// What ran before the program.
pub fn launcher(report: &Report) -> Option<String> {
    let mut commands = report.processes.launcher.iter().take(MOST_COMMANDS).map(|(label, time)| {
        format!("`{label}` {time}{}", optional(times(report, label).map(|it| format!(" ({it})"))))
    });
    let list = itertools::Itertools::join(&mut commands, ", ");
    (!list.is_empty()).then(|| format!("Before the program itself: {list}."))
}

pub fn kernel(report: &Report) -> Option<String> {
    let (label, time) =
        report.processes.kernel.as_ref().filter(|_| report.profile.run.syscalls.is_none())?;
    let share = percent(time.share_of(report.profile.run.total));
    Some(format!("`{label}` spends {share} of the start in the kernel. --syscalls will tell more."))
}

/// A program whose own stack is known is named only for a wait whose object is.
pub fn hang(report: &Report) -> Vec<Line> {
    let Some(Hang { leg, label, parent, repeats }) = &report.processes.hang else {
        return Vec::new();
    };
    let repeats = repeats.as_ref().map(|(parent, commands)| {
        let mut commands = Vec::from_iter(commands.iter().map(|it| format!("`{it}`")));
        let last = commands.pop_if(|_| true).filter(|_| commands.len() < MOST_COMMANDS);
        let first = Some(some_of(&commands, ", ")).filter(|it| !it.is_empty());
        let commands = Vec::from_iter(first.into_iter().chain(last)).join(" and ");
        format!("`{parent}` keeps running {commands}.")
    });
    let is_own = report.hang.is_some() && report.profile.run.processes[leg.process].reported;
    let now = (leg.on.is_some() || !(is_own || repeats.is_some())).then(|| {
        let doing = leg.wait.map_or("running".to_owned(), |it| waiting(it, leg.on.as_deref()));
        let by = optional(parent.as_ref().map(|it| format!(", which `{it}` runs,")));
        format!("`{label}`{by} was still {doing}.")
    });
    repeats.into_iter().chain(now).map(|it| (it, Tone::Strong)).collect()
}

fn is_process(report: &Report, row: &Row) -> bool {
    let steps = &report.profile.run.steps;
    let step = row.step().map(|at| &steps[at]);
    step.is_some_and(|it| it.kind == StepKind::Process && steps.name(it) == PROCESS_STEP)
}

/// The largest first. A wait with no object says no more than a runtime's own samples do.
fn parts_of<'a>(report: &'a Report, row: &'a Row) -> impl Iterator<Item = &'a Part<'a>> {
    let is_sampled = report.reasons.is_some() && !is_process(report, row);
    let says_more = move |it: &&Part| match it.spent {
        Spent::Wait(WaitKind::Other, _) => is_process(report, row),
        Spent::Wait(WaitKind::Thread, _) | Spent::Wait(_, None) => !is_sampled,
        _ => true,
    };
    let large = report.processes.parts.iter().take_while(|it| it.time >= LEAST_TIME);
    let own = large.filter(|it| it.label == row.label(report.profile));
    own.filter(|it| it.time.share_of(row.self_time) >= LEAST_SHARE).filter(says_more)
}

/// In place of a step's note. None unless the row is a process's.
pub fn note(report: &Report, row: &Row) -> Option<String> {
    if !is_process(report, row) {
        return None;
    }
    let label = row.label(report.profile);
    let whole = parts_of(report, row).find(|it| it.time.share_of(row.self_time) >= NEARLY_ALL);
    let rows = || report.processes.rows.iter().filter(|it| it.label == label);
    let notable = |at: usize, words: &str| {
        let time: Nanos = rows().map(|it| it.beside_computing()[at]).sum();
        let share = time.share_of(rows().map(|it| it.self_time).sum());
        (time >= LEAST_TIME && share >= NOTABLE).then(|| format!("{} {words}", percent(share)))
    };
    Some(wording::join([
        Some("process".to_owned()),
        times(report, label),
        whole.map(spent),
        notable(0, "in the kernel"),
        notable(1, "waiting for a processor"),
    ]))
}

/// For the table of culprits, below the one that they are parts of.
pub fn parts(report: &Report, row: &Row) -> Vec<Vec<Cell>> {
    let is_noted =
        |it: &&Part| is_process(report, row) && it.time.share_of(row.self_time) >= NEARLY_ALL;
    let rows = parts_of(report, row).filter(|it| !is_noted(it)).take(MOST_PARTS).map(|it| {
        vec![
            Cell::Name(spent(it), 1),
            time_cell(it.time, Tone::Faint),
            Cell::faint(""),
            Cell::faint(""),
        ]
    });
    rows.collect()
}
