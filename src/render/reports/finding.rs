//! What a run comes to in a sentence or two, and the next thing to do. What the reader can change comes first.

use std::path::Path;

use itertools::chain;

use super::path;
use super::wording::{label, percent};
use crate::analysis::profile::Item;
use crate::analysis::profile::path::Role;
use crate::analysis::report::Report;
use crate::analysis::report::reasons::Ranked;
use crate::analysis::why::code::Method;
use crate::model::{Cause, Nanos, StepKind};
use crate::runtime::terms::Owner;
use crate::runtime::vocabulary::STANDARD_LIBRARY;
use crate::text::phrases::{optional, some_of};

/// Of the start. Anything smaller is not the first thing to open.
const STANDS_OUT: f64 = 0.03;

/// A step with this share of its time in the program's own code is only that code's container.
pub const NEARLY_ALL: f64 = 0.7;

pub struct Finding {
    /// One or two.
    pub sentences: Vec<String>,
    pub next: String,
}

/// Something that a person can open or remove.
struct Lead {
    time: Nanos,
    sentence: String,
    /// The culprit that it is, or is a part of.
    culprit: Option<Item>,
    /// What to do with it.
    action: String,
}

pub fn of(report: &Report) -> Finding {
    let (sentences, next) =
        if report.profile.run.is_ready() { of_ready(report) } else { of_failure(report) };
    Finding { sentences, next: format!("Next: {next}") }
}

fn of_failure(report: &Report) -> (Vec<String>, String) {
    let (profile, failure) = (report.profile, report.profile.run.failure.as_ref());
    let step = report.chain.last().map(|step| label(profile.label(Item::Step(*step))));
    let next = match failure {
        Some(it) if !it.exception.is_empty() => "read the exception from its last cause.",
        Some(it) if !it.stack.is_empty() => "open the first frame of your own in the stack.",
        _ => "start it with `--show-output`, to see all that it prints.",
    };
    (Vec::from_iter(step.map(|step| format!("It went wrong in {step}."))), next.to_owned())
}

/// Whether the time of a culprit is the program's own code. An own bean may only be the first to need a library.
pub fn is_own(report: &Report, Ranked { row, main, is_main_named, .. }: &Ranked) -> bool {
    let profile = report.profile;
    match profile.kind(row.item()) {
        None => false,
        // A command that lasts to the end is the program itself.
        Some(StepKind::Process) => {
            row.step().is_some_and(|at| profile.run.steps[at].end < profile.run.total)
        }
        Some(StepKind::Span) => true,
        _ if *is_main_named => main.as_ref().is_some_and(Method::is_own),
        Some(kind) => {
            profile.owner(row.item()) == Owner::Application
                && (kind == StepKind::Module || report.reasons.is_none())
        }
    }
}

fn takes(report: &Report, time: Nanos) -> String {
    format!("{time} ({})", percent(time.share_of(report.profile.run.total)))
}

fn of_method(report: &Report, method: &Method, time: Nanos, culprit: Option<Item>) -> Lead {
    let last = method.path.iter().rfind(|it| it.site.is_own() && !matches!(it.role, Role::Deep(_)));
    let place = last.and_then(|it| match (it.file, it.line) {
        (Some(file), Some(line)) => Some(format!("{file}:{line}")),
        (file, _) => file.map(str::to_owned),
    });
    let awaited = method.awaited.as_ref().filter(|it| !it.path.is_empty());
    let how =
        awaited.map_or(String::new(), |it| format!(", which waits for `{}`", path::text(&it.path)));
    let sentence = format!(
        "Your own code takes {}: `{}`{how}.",
        takes(report, time),
        path::text(&method.path)
    );
    let action = format!("open {}.", place.unwrap_or_else(|| label(method.name)));
    Lead { time, sentence, culprit, action }
}

fn leads_in(report: &Report, ranked @ Ranked { row, main, code, .. }: &Ranked) -> Vec<Lead> {
    let (name, time, culprit) = (label(row.label(report.profile)), row.self_time, Some(row.item()));
    let takes = takes(report, time);
    let whole = match main.as_ref().filter(|_| ranked.is_main_named) {
        _ if !is_own(report, ranked) => None,
        Some(main) => Some(of_method(report, main, time, culprit)),
        None if report.profile.kind(row.item()) == Some(StepKind::Process) => {
            let sentence = format!("The command `{name}` takes {takes}.");
            let action = "see whether each start needs that command.".to_owned();
            Some(Lead { time, sentence, culprit, action })
        }
        None => {
            let sentence = format!("Your own {name} takes {takes}.");
            Some(Lead { time, sentence, culprit, action: format!("open {name}.") })
        }
    };
    let parts = code.iter().filter(|it| it.is_own());
    let parts = Vec::from_iter(parts.map(|it| of_method(report, it, it.self_time, culprit)));
    // A line says more than the step that it is most of.
    let is_told = parts.iter().any(|it| it.time.share_of(time) > 0.5);
    chain(whole.filter(|_| !is_told), parts).collect()
}

fn leads(report: &Report) -> Vec<Lead> {
    let methods = report.paths().filter(|it| it.is_evident && report.ranks_methods());
    let methods = methods.chain(report.thin()).filter(|it| it.is_own());
    let imported = report.libraries.iter().filter(|it| !it.own && it.name != STANDARD_LIBRARY);
    // What the script of an installed command imports is the program itself.
    let is_source = |it: &String| !it.contains('/') || Path::new(it).extension().is_some();
    let imported = imported.filter(|it| it.imported_by.iter().any(is_source)).filter_map(|it| {
        let (name, time, by) = (it.name, it.total?, some_of(it.imported_by, ", "));
        let sentence = format!(
            "{name} takes {} with all that it loads, and is imported by {by}.",
            takes(report, time)
        );
        Some(Lead {
            time,
            sentence,
            culprit: None,
            action: format!("see whether the start needs {name}."),
        })
    });
    chain!(
        chain(&report.culprits, &report.runners_up).flat_map(|it| leads_in(report, it)),
        methods.map(|it| of_method(report, it, it.self_time, None)),
        imported
    )
    .collect()
}

/// Its name, its self time, and which it is.
fn largest(report: &Report) -> Option<(String, Nanos, Option<Item>)> {
    let profile = report.profile;
    let method = report.paths().next().filter(|_| report.ranks_methods());
    let method = method.map(|it| (format!("`{}`", path::of_method(it)), it.self_time, None));
    let method = method.filter(|it| report.commands().all(|command| command.row.self_time < it.1));
    let is_bare = profile.run.steps.is_empty() && profile.phases.len() < 2;
    let mut rows = report.culprits.iter().map(|it| it.row);
    let row = rows.find(|it| !(is_bare || it.is_gap && report.ranks_methods()));
    method.or(row.map(|row| {
        let name = label(row.label(profile));
        // A gap's name is a phrase, such as "before Spring".
        let name = if row.is_gap { format!("the gap \"{name}\"") } else { name };
        (name, row.self_time, Some(row.item()))
    }))
}

/// For a framework's start in which nothing of the program's stands out.
fn on_the_framework(report: &Report) -> Option<String> {
    let causes = &report
        .reasons
        .as_ref()
        .filter(|_| report.profile.framework.is_some() && report.profile.runtime.words().has_beans)?
        .whole
        .causes;
    let loading = causes.iter().find(|it| it.kind == Cause::ClassLoading);
    let loading =
        loading.map(|it| format!(", and {} of it goes to loading classes", percent(it.share)));
    Some(format!(
        "Nothing in your own code stands out. The time is the framework's{}.",
        optional(loading)
    ))
}

fn of_ready(report: &Report) -> (Vec<String>, String) {
    let (profile, head) = (report.profile, &report.recording.head);
    let largest = largest(report);
    if let Some(filter) = &report.view.filter {
        let first = largest.map(|(name, time, _)| {
            format!(" The largest is {name}, with {}.", takes(report, time))
        });
        let text = format!("Only what matches \"{filter}\" is ranked here.{}", optional(first));
        return (vec![text], "leave out `--filter` to see all the culprits.".to_owned());
    }
    let Some((name, time, item)) = largest else {
        let next = "give the program marks, to see which part takes the time.";
        return (vec!["Only its total is known.".to_owned()], next.to_owned());
    };
    let leads = leads(report);
    let inside = leads.iter().filter(|it| item.is_some() && it.culprit == item);
    let is_own = inside.map(|it| it.time).sum::<Nanos>().share_of(time) >= NEARLY_ALL;
    let stand_out =
        leads.into_iter().filter(|it| it.time.share_of(profile.run.total) >= STANDS_OUT);
    let lead = stand_out.rev().max_by_key(|it| it.time);
    let is_said = lead.as_ref().is_some_and(|it| it.time >= time || is_own);
    let largest =
        (!is_said).then(|| format!("The largest culprit is {name}, with {}.", takes(report, time)));
    let first = lead.as_ref().map(|it| it.sentence.clone()).or_else(|| on_the_framework(report));

    let asked_for = report.reasons.as_ref().filter(|it| !it.sampling.is_light);
    let can_tune = !profile.runtime.remedies().is_empty() && head.environment.engine.is_none();
    let next = match (asked_for.and_then(|it| it.advice.first()), lead) {
        (Some(advice), _) => format!("{} {}", advice.evidence, advice.remedy),
        _ if !head.unused_libraries.is_empty() => {
            "`coldstart tune --allow defer-imports` writes a patch that defers the unused ones."
                .to_owned()
        }
        (_, Some(Lead { action, .. })) if can_tune => {
            format!("{action} `coldstart tune` measures remedies for the rest.")
        }
        (_, Some(Lead { action, .. })) => action,
        _ if can_tune => {
            "`coldstart tune` measures the remedies that need no change to your code.".to_owned()
        }
        _ if report.reasons.is_some() => {
            "`coldstart run --why` gives each culprit its cause.".to_owned()
        }
        _ => "put marks inside it, to see which part takes the time.".to_owned(),
    };
    (chain(first, largest).collect(), next)
}
