//! The part of a report that says how a start went wrong.

use super::processes;
use super::wording::{self, time_cell};
use crate::analysis::report::Report;
use crate::model::{Cause, Failure, Outcome, Wait};
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Line, Tone};
use crate::text::phrases::optional;

/// The frames that say where; the recording has more.
const FRAMES: usize = 14;

pub const THROWN: &str = "Where it was thrown";
pub const OUTPUT: &str = "Last lines of output";
pub const STACK: &str = "Stack of the start-up thread";

pub fn add(document: &mut Document, report: &Report, failure: &Failure) {
    let run = report.profile.run;
    let steps = &run.steps;
    let causes = failure.exception.iter().enumerate().map(|(index, cause)| match index {
        0 => cause.clone(),
        _ => format!("Caused by: {cause}"),
    });
    document.verbatim("Exception", causes.collect());

    let cycle = &report.cycle;
    document.line((!cycle.is_empty()).then(|| wording::fatal_cycle(cycle)), Tone::Bad);
    document.lines(processes::hang(report).into_iter().chain(waits(report, failure)));

    let open_step = |step: usize, depth: usize| {
        let step = &steps[step];
        let thread = &steps.threads()[step.thread()];
        let name = Cell::Name(wording::label(steps.label(step)), depth);
        let note = thread.background.then(|| format!("on {}", thread.name));
        vec![name, time_cell(step.total(), Tone::Plain), Cell::optional(note)]
    };
    let chain = report.chain.iter().enumerate().map(|(depth, step)| open_step(*step, depth));
    let beside = (0..steps.len()).filter(|s| steps[*s].open && steps.is_background(&steps[*s]));
    let columns = [Left("Steps that were open"), Right("total"), Left("")];
    document.table(&columns, chain.chain(beside.map(|step| open_step(step, 0))));

    let frames = failure.stack.iter().take(FRAMES).map(|frame| format!("at {}", frame.text()));
    let frames = frames.chain((failure.stack.len() > FRAMES).then(|| "...".to_owned()));
    let title = match run.outcome {
        Outcome::Failed | Outcome::Exited if !failure.exception.is_empty() => THROWN,
        _ => STACK,
    };
    document.verbatim(title, frames.collect());
    document.verbatim(OUTPUT, failure.output.clone());
}

fn waits(report: &Report, failure: &Failure) -> Vec<Line> {
    let hang = report.hang.map(|(cause, frame)| {
        let doing = match cause {
            Cause::ClassLoading => "loading classes",
            Cause::Compiling => "compiling",
            Cause::JarVerification => "verifying a signed jar",
            Cause::Computing => "running",
            Cause::Sleeping => "sleeping",
            Cause::Waiting if failure.known.is_some() => "waiting",
            Cause::Waiting => "waiting for a lock, a future or a pool",
            Cause::Network => "waiting for the network",
            Cause::Disk => "waiting for a file",
        };
        let place = frame.map(|frame| format!(", at {}", frame.text())).unwrap_or_default();
        (format!("The start-up thread was {doing}{place}."), Tone::Strong)
    });
    let waits = failure.waits.iter().map(|Wait { thread, lock, holder, deadlocked }| {
        let held = optional(holder.as_ref().map(|holder| format!(", which \"{holder}\" holds")));
        let (start, tone) = if *deadlocked { ("Deadlock: ", Tone::Bad) } else { ("", Tone::Plain) };
        (format!("{start}\"{thread}\" waits for a {lock}{held}."), tone)
    });
    hang.into_iter().chain(waits).collect()
}
