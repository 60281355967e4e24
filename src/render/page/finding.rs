//! What a run comes to in one sentence, and the next thing to do.

use crate::analysis::profile::Item;
use crate::analysis::report::Report;
use crate::analysis::report::reasons::Ranked;
use crate::render::document::{Line, Tone};
use crate::render::reports::path;
use crate::render::reports::wording::{label, percent};
use crate::runtime::terms::Owner;

/// Of the start. A smaller culprit of the application's is not the first thing to open.
const WORTH_OPENING: f64 = 0.05;

pub fn lines(report: &Report) -> [Line; 2] {
    let (finding, next) =
        if report.profile.run.is_ready() { of_ready(report) } else { of_failure(report) };
    [(finding, Tone::Strong), (format!("Next: {next}"), Tone::Plain)]
}

fn of_failure(report: &Report) -> (String, String) {
    let (profile, failure) = (report.profile, report.profile.run.failure.as_ref());
    let finding = match report.chain.last() {
        Some(step) => format!("It went wrong in {}.", label(profile.label(Item::Step(*step)))),
        None => "No step was open when it went wrong.".to_owned(),
    };
    let next = match failure {
        Some(it) if !it.exception.is_empty() => "read the last cause of the exception, below.",
        Some(it) if !it.stack.is_empty() => "open the first frame of your own in the stack, below.",
        _ => "start it with `--show-output`, to see what it prints.",
    };
    (finding, next.to_owned())
}

fn of_ready(report: &Report) -> (String, String) {
    let (profile, total) = (report.profile, report.profile.run.total);
    let method = report.paths().next().filter(|_| report.ranks_methods());
    let method = method.map(|it| (path::of_method(it), it.self_time));
    let method = method.filter(|it| report.commands().all(|command| command.row.self_time < it.1));
    let is_bare = profile.run.steps.is_empty() && profile.phases.len() < 2;
    let step = report
        .culprits
        .iter()
        .find(|it| !(is_bare || it.row.is_gap && report.ranks_methods()))
        .map(|Ranked { row, .. }| {
            let name = label(row.label(profile));
            // A gap's name is a phrase, such as "before Spring".
            (if row.is_gap { format!("the gap \"{name}\"") } else { name }, row.self_time)
        });
    let Some((name, time)) = method.or(step) else {
        let next = "give the program marks, or let `coldstart run` trace it.";
        return ("Only its total is known.".to_owned(), next.to_owned());
    };
    let finding =
        format!("The largest culprit is {name}, with {time} ({}).", percent(time.share_of(total)));
    let own = report.culprits.iter().map(|it| &it.row).find(|row| {
        row.step().is_some()
            && profile.owner(row.item()) == Owner::Application
            && row.self_time.share_of(total) >= WORTH_OPENING
    });
    let asked_for = report.reasons.as_ref().filter(|it| !it.sampling.is_light);
    let next = match (asked_for.and_then(|it| it.advice.first()), own) {
        (Some(advice), _) => format!("{} {}", advice.evidence, advice.remedy),
        (_, Some(row)) => {
            let (name, time) = (label(row.label(profile)), row.self_time);
            format!("open {name}, which is your own code and takes {time}.")
        }
        _ if !profile.runtime.remedies().is_empty() => {
            "`coldstart tune` measures the remedies that need no change to your code.".to_owned()
        }
        _ => "put marks inside it, to see which part takes the time.".to_owned(),
    };
    (finding, next)
}
