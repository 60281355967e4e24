//! The part of a report that says how a start went wrong.

use super::wording::{self, millis_cell};
use crate::analysis::report::Report;
use crate::model::{Cause, Failure, Outcome, Wait};
use crate::render::document::{Cell, Column, Document, Tone};

/// The frames that say where; the recording has more.
const FRAMES: usize = 14;

pub fn add(document: &mut Document, report: &Report, failure: &Failure) {
    let run = report.profile.run;
    let steps = &run.steps;
    let causes = failure.exception.iter().enumerate().map(|(index, cause)| match index {
        0 => cause.clone(),
        _ => format!("Caused by: {cause}"),
    });
    document.verbatim("Exception", causes.collect());

    let cycle = Some(&report.cycle).filter(|cycle| !cycle.is_empty());
    document.lines(cycle.map(|cycle| (wording::fatal_cycle(cycle), Tone::Bad)));
    document.lines(waits(report, failure));

    let open_step = |step: usize, depth: usize| {
        let step = &steps[step];
        let note = match steps.is_background(step) {
            true => format!("on {}", steps.threads()[step.thread()].name),
            false => String::new(),
        };
        vec![
            Cell::Name(wording::label(steps.label(step)), depth),
            millis_cell(step.total(), Tone::Plain),
            Cell::faint(note),
        ]
    };
    let chain = report.chain.iter().enumerate();
    let chain = chain.map(|(depth, step)| open_step(*step, depth));
    let beside = (0..steps.len()).filter(|s| steps[*s].open && steps.is_background(&steps[*s]));
    let columns =
        [Column::Left("Steps that were open"), Column::Right("total ms"), Column::Left("")];
    document.table(&columns, chain.chain(beside.map(|step| open_step(step, 0))));

    let mut frames: Vec<_> =
        failure.stack.iter().take(FRAMES).map(|f| format!("at {}", f.text())).collect();
    if failure.stack.len() > FRAMES {
        frames.push("...".to_owned());
    }
    let title = match run.outcome {
        Outcome::Failed | Outcome::Exited if !failure.exception.is_empty() => "Where it was thrown",
        _ => "Stack of the start-up thread",
    };
    document.verbatim(title, frames);
    document.verbatim("Last lines of output", failure.output.clone());
}

fn waits(report: &Report, failure: &Failure) -> Vec<(String, Tone)> {
    let hang = report.hang.map(|(cause, frame)| {
        let doing = match cause {
            Cause::ClassLoading => "loading classes",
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
        let held =
            holder.as_ref().map(|holder| format!(", which \"{holder}\" holds")).unwrap_or_default();
        let (start, tone) = if *deadlocked { ("Deadlock: ", Tone::Bad) } else { ("", Tone::Plain) };
        (format!("{start}\"{thread}\" waits for a {lock}{held}."), tone)
    });
    hang.into_iter().chain(waits).collect()
}
