//! The part of a report that says how a start went wrong.

use super::document::{Cell, Column, Document, Tone};
use super::wording::{self, millis_cell};
use crate::analysis::report::Report;
use crate::model::{Failure, Outcome};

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

    let mut frames: Vec<_> = failure.stack.iter().take(FRAMES).map(|f| format!("at {f}")).collect();
    if failure.stack.len() > FRAMES {
        frames.push("...".to_owned());
    }
    let title = match run.outcome {
        Outcome::Failed => "Where it was thrown",
        _ => "Stack of the start-up thread",
    };
    document.verbatim(title, frames);
    document.verbatim("Last lines of output", failure.output.clone());
}
