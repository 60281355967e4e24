//! Event lines: all that a measured process tells coldstart.

mod answering;
mod assemble;
mod calls;
mod clock;
mod contexts;
mod forks;
mod gauges;
mod lane;
mod libraries;
mod line;
mod log;
mod modules;
mod process;
mod samples;
mod system;
mod totals;
mod tree;
mod wiring;
pub mod wrapped;

use super::{Result, Unreadable, WHAT_READS};
use crate::model::launch::Readiness;
use crate::model::{Clock, Code, Extent, Nanos, Outcome, Recording, SourceKind, Warning};
pub use crate::runtime::probe::MARKER;
use assemble::Scope;
pub use line::{EVENTS_VARIABLE, header_of, is_whole_without_its_end, time_of};
pub use log::EventLog;
use modules::starts::{self, LastStart};
pub use process::Process;

/// A probe that has no coldstart around it falls silent after so long.
const LONGEST_TRACED: Nanos = Nanos::from_secs(120);

/// The last start that a file tells of. `others` has its lines without the marker, and `choice` says
/// whose start it is, if the file has others' too.
pub fn last_start(
    mut log: EventLog,
    others: &EventLog,
    is_cut: bool,
    choice: Option<Warning>,
) -> Result<Recording> {
    if !log.wrapped.is_empty() {
        let mut recording = log.wrapped.last()?;
        let earlier =
            Warning::new(Code::SeveralStarts, "the file holds several starts; this is the last");
        recording
            .head
            .warnings
            .extend(choice.into_iter().chain(log.wrapped.has_earlier.then_some(earlier)));
        return Ok(recording);
    }
    let Some((subject, LastStart { mut extent, starts, is_mixed })) = last_of(&mut log) else {
        return Err(no_timed_lines(&log, others, is_cut));
    };
    let failed = log.failure_of(subject, &extent).filter(|_| extent.outcome == Outcome::Ready);
    if let Some(at) = failed.filter(|at| *at - extent.end <= Extent::LONGEST_PROBATION) {
        extent = extent.failed_at(at.max(extent.end));
    }
    // In a log, a line that starts with "Ready" or "End" is the application's own.
    let untimed = if others.skipped.other > 0 { 0 } else { others.skipped.untimed };
    let is_by_port = extent.is_inexact && extent.outcome == Outcome::Ready;
    let loads = log.traces().iter().flat_map(|it| &it.loads);
    let late = loads.filter(|it| is_by_port && it.start > extent.end).count();
    let script_end = subject.and_then(|it| log.processes[it].after_script());
    let scope = Scope { source: SourceKind::Events, subject, extent: &extent };
    let (mut head, mut run) = log.into_run(&scope, Vec::new());
    let script = script_end.map(|at| at.since(extent.zero));
    run.instants.program_start = run.instants.program_start.or(script);
    if is_by_port {
        head.environment.readiness = Some(Readiness::Listen.to_string());
        head.environment.ready_when = Some(Readiness::Listen.describe(false));
    }

    run.warnings.extend(choice);
    let mut warn = |code, message: String| run.warnings.push(Warning::new(code, message));
    if is_cut {
        warn(Code::CutLine, "the last line is cut short, and was dropped".to_owned());
    }
    if is_mixed {
        let message = "two starts overlap and nothing tells their lines apart, so their times may be \
                       mixed; export one service's log, or keep each line's prefix";
        warn(Code::SeveralServices, message.to_owned());
    }
    if late > 0 {
        warn(Code::AfterReady, format!("{late} steps began after ready, and are left out"));
    }
    if starts > 1 {
        warn(Code::SeveralStarts, format!("the file holds {starts} starts; this is the last"));
    }
    if untimed > 0 {
        warn(Code::MalformedLines, format!("{untimed} lines have no time, and were skipped"));
    }
    Ok(Recording::new(head, run))
}

/// With the process whose own lines tell of it. The traces of other starts are dropped.
fn last_of(log: &mut EventLog) -> Option<(Option<usize>, LastStart)> {
    let (processes, traced) = (&log.processes, starts::keep_last(&mut log.traces.all));
    let is_telling = |it: &Process| {
        let is_stale = traced.as_ref().is_some_and(|traced| it.last_event < traced.extent.zero);
        it.has_timeline() && (it.has_probe() || !is_stale)
    };
    let last = processes.len().checked_sub(1).filter(|_| traced.is_none());
    let Some(subject) = processes.iter().rposition(is_telling).or(last) else {
        return Some((None, traced?));
    };
    let own = &processes[subject];
    let is_around =
        |it: &LastStart| !own.has_probe() && own.first_event < it.extent.zero + LONGEST_TRACED;
    if let Some(mut traced) = traced.filter(is_around) {
        let (told, zero) = (extent_of(own), traced.extent.zero);
        traced.extent = match traced.extent.outcome {
            _ if own.is_over() => {
                Extent { zero: zero.min(told.zero), clock: Clock::Process, ..told }
            }
            Outcome::Unknown => Extent { end: told.end.max(traced.extent.end), ..traced.extent },
            _ => traced.extent,
        };
        return Some((Some(subject), traced));
    }
    log.traces.all.clear();
    // In containers all have one pid, so an earlier start's last lines count as the latest's.
    let is_unfinished = |it: &Process| it.pid == own.pid && !it.is_over();
    let is_mixed = own.is_ready_twice && (own.has_id_twice || processes.iter().any(is_unfinished));
    let starts = processes.iter().filter(|it| it.has_timeline()).count();
    Some((Some(subject), LastStart { extent: extent_of(own), starts, is_mixed }))
}

fn extent_of(process: &Process) -> Extent {
    let (outcome, end) = match (process.ready, process.failed) {
        (Some(ready), _) => (Outcome::Ready, ready),
        (None, Some(failed)) => (Outcome::Failed, failed),
        (None, None) => (Outcome::Unknown, process.last_event),
    };
    let (clock, zero) = match process.start {
        Some(start) => (Clock::Process, start),
        None => (Clock::Application, process.first_event),
    };
    Extent { zero, end, clock, outcome, ..Extent::default() }
}

fn no_timed_lines(log: &EventLog, others: &EventLog, is_cut: bool) -> Unreadable {
    if !log.traces().is_empty() {
        Unreadable::because("some event lines of its last start are lost").advise(
            "Give the log from its first line. If it drops lines under load, have the probe write to a file.",
        )
    } else if others.skipped.untimed > others.skipped.other {
        Unreadable::because("its event lines have no times").advise(
            "A line such as `mark NAME` gets the time of its arrival, so it works only under \
             `coldstart run`.",
        )
    } else if let Some(line) = log.skipped.first_malformed {
        let place = super::Place { line, column: None };
        Unreadable::because("none of its event lines can be read").at(place)
    } else if is_cut {
        Unreadable::because("it holds one event line, which is cut short")
    } else {
        Unreadable::because("it is neither a JSON object nor event lines").advise(format!(
            "{WHAT_READS}\nA log has event lines only if its program had the variables that `coldstart \
             probe --stderr` prints, and the log includes standard error."
        ))
    }
}
