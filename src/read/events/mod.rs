//! Event lines: all that a measured process tells coldstart.

mod assemble;
mod clock;
mod contexts;
mod forks;
mod gauges;
mod lane;
mod libraries;
mod line;
mod log;
mod process;
mod samples;
mod wiring;

use super::{Result, Unreadable, WHAT_READS};
use crate::model::{Clock, Code, Outcome, Recording, SourceKind, Warning};
pub use crate::runtime::jvm::environment::PROBE_JAR;
pub use assemble::Extent;
pub use line::{EVENTS_VARIABLE, MARKER, header_of, is_whole_without_its_end, time_of};
pub use log::EventLog;
pub use process::Process;

/// What a file had beside its timed lines.
pub struct Leftovers {
    pub others: EventLog,
    pub is_cut: bool,
}

/// The last start that a file tells of. `choice` says whose it is, if the file has others' too.
pub fn last_start(log: EventLog, rest: Leftovers, choice: Option<Warning>) -> Result<Recording> {
    let Leftovers { others, is_cut } = rest;
    let processes = &log.processes;
    let with_timeline = processes.iter().rposition(Process::has_timeline);
    let Some(subject) = with_timeline.or(processes.len().checked_sub(1)) else {
        return Err(no_timed_lines(&log, &others, is_cut));
    };
    let starts = processes.iter().filter(|p| p.has_timeline()).count();
    // In a log, a line that starts with "Ready" or "End" is the application's own.
    let untimed = if others.skipped.other > 0 { 0 } else { others.skipped.untimed };
    // In containers all have one pid, so an earlier start's last lines count as the latest's.
    let is_unfinished = |it: &Process| it.pid == processes[subject].pid && !it.is_over();
    let is_mixed = processes[subject].is_ready_twice
        && (processes[subject].has_id_twice || processes.iter().any(is_unfinished));
    let extent = extent_of(&processes[subject]);
    let (head, mut run) =
        log.into_run(SourceKind::Events, Some(subject), |p| p == subject, &extent);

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
    if starts > 1 {
        warn(Code::SeveralStarts, format!("the file holds {starts} starts; this is the last"));
    }
    if untimed > 0 {
        warn(Code::MalformedLines, format!("{untimed} lines have no time, and were skipped"));
    }
    Ok(Recording::new(head, run))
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
    Extent { zero, end, clock, outcome }
}

fn no_timed_lines(log: &EventLog, others: &EventLog, is_cut: bool) -> Unreadable {
    if others.skipped.untimed > others.skipped.other {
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
            "{WHAT_READS}\nA log has event lines only if its JVM had the variables that `coldstart \
             probe --stderr` prints, and the log includes standard error."
        ))
    }
}
