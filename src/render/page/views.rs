//! The views of one run that are plain HTML.

use std::cmp::Reverse;

use itertools::Itertools;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::blocks::{Blocks, Links, Picture};
use super::{lanes, libraries};
use crate::analysis::profile::libraries::of_step;
use crate::analysis::profile::ranking::{self, Row};
use crate::analysis::profile::{Item, Profile};
use crate::analysis::report::Report;
use crate::analysis::report::contexts as of_run;
use crate::analysis::wiring::Analysis;
use crate::model::{Measure, Nanos, StepKind};
use crate::render::chart::Bars;
use crate::render::document::Column::{Left, Right};
use crate::render::document::{Cell, Document, Tone};
use crate::render::reports::{code, contexts, requests, run, wording};
use crate::runtime::catalog::OWN;
use crate::text::phrases::{capitalized, count, optional};

const STEPS_OF_WORK: usize = 10;
const MOST_ROWS: usize = 100;

/// To the timeline. A row that is several steps finds them all there.
pub fn links(report: &Report, rows: &[Row]) -> Links {
    let (profile, steps) = (report.profile, &report.profile.run.steps);
    let address = |row: &Row| {
        let place = match row.item() {
            Item::Step(step) => step,
            Item::Gap(gap) => steps.len() + gap,
        };
        let name = utf8_percent_encode(row.label(profile), NON_ALPHANUMERIC);
        format!(
            "#timeline?step={place}{}",
            optional((row.count > 1).then(|| format!("&search={name}")))
        )
    };
    let ranked = rows.iter().map(|row| (row.label(profile), address(row)));
    let open =
        report.chain.iter().map(|at| (steps.label(&steps[*at]), format!("#timeline?step={at}")));
    Links {
        tables: &[
            "Culprits",
            "Enclosing",
            "Steps",
            "Imports",
            "Why",
            "More work",
            "Less work",
            "The cause",
        ],
        addresses: ranked
            .chain(open)
            .map(|(label, address)| (wording::label(label), address))
            .collect(),
    }
}

pub fn bean_links(analysis: &Analysis) -> Links {
    let beans = analysis.graph.nodes.iter().enumerate();
    let addresses =
        beans.map(|(at, it)| (wording::label(it.name()), format!("#wiring?draw=bean-{at}&most=")));
    Links { tables: &[""], addresses: addresses.collect() }
}

fn headed(headline: String, note: &str) -> Document {
    Document::of([(headline, Tone::Strong), (note.to_owned(), Tone::Faint)])
}

pub fn overview<'a>(report: &'a Report) -> Blocks<'a> {
    let head = &report.recording.head;
    let mut document = run::document(report, run::Phases::AfterCulprits);
    let own = [
        ("command", head.command.clone()),
        ("commit", head.commit.as_deref().map(|id| vec![wording::commit(id)])),
    ];
    let facts = own.into_iter().chain(head.environment.facts(&head.source.to_string()));
    let known =
        facts.filter_map(|(name, words)| Some((name, words.filter(|words| !words.is_empty())?)));
    let rows = known.map(|(name, words)| vec![Cell::faint(name), Cell::name(words.join(" "))]);
    document.table(&[Left("Environment"), Left("")], rows);
    Blocks::of(document, Picture::Phases(&report.profile.phases, report.profile.run.total))
}

pub fn processes<'a>(report: &Report) -> Option<Blocks<'a>> {
    lanes::of(report).map(|(document, lanes)| Blocks::of(document, Picture::Lanes(lanes)))
}

pub fn work<'a>(report: &Report, rows: &[Row]) -> Option<Blocks<'a>> {
    let (profile, words) = (report.profile, report.profile.runtime.words());
    profile.run.gauges.first()?;
    let whole = profile.work();
    let totals = Measure::WORK
        .map(|it| Some(format!("{} {}", words.name_of(it), it.amount(whole.get(it)?))));
    let mut document =
        headed("The work of the start, by step".to_owned(), &capitalized(&wording::join(totals)));
    let items = ranking::items_of(rows, profile);
    let works = Vec::from_iter(items.iter().map(|items| profile.work_by_item.of_items(items)));
    for measure in Measure::WORK {
        if measure == Measure::Loaded && profile.runtime.traces_loads() {
            add_imports(&mut document, profile);
            continue;
        }
        let amounts =
            rows.iter().zip(&works).filter_map(|(row, work)| Some((row, work.get(measure)?)));
        let largest = amounts.filter(|it| it.1 > 0).sorted_by_key(|(_, amount)| Reverse(*amount));
        let shown = largest.take(STEPS_OF_WORK).map(|(row, amount)| {
            vec![wording::label_cell(row.label(profile)), Cell::amount(measure, amount)]
        });
        document.table(&[Left(words.title_of(measure)), Right("")], shown);
    }
    Some(Blocks::of(document, Picture::None))
}

/// Each module loads only itself, so they are ranked with all that is loaded inside them. Of a library, only
/// the module by which it is entered has a row.
fn add_imports(document: &mut Document, profile: &Profile) {
    let steps = &profile.run.steps;
    let own = |at| profile.work_by_item.of_item(Item::Step(at)).get(Measure::Loaded);
    let mut brought = Vec::from_iter((0..steps.len()).map(|at| own(at).unwrap_or(0)));
    for (at, step) in steps.iter().enumerate().rev() {
        step.parent().into_iter().for_each(|parent| brought[parent] += brought[at]);
    }
    let is_entry = |at: &usize| {
        let (library, importer) = (of_step(profile, *at), steps[*at].parent());
        let is_inside = importer.is_some_and(|it| of_step(profile, it) == library);
        steps[*at].kind == StepKind::Module
            && brought[*at] > 0
            && (library == Some(OWN) || !is_inside)
    };
    let largest = (0..steps.len()).filter(is_entry).sorted_by_key(|at| Reverse(brought[*at]));
    let rows = largest.take(STEPS_OF_WORK).map(|at| {
        vec![
            wording::label_cell(steps.label(&steps[at])),
            Cell::amount(Measure::Loaded, brought[at]),
        ]
    });
    document.table(&[Left("Imports, by all that they load"), Right("")], rows);
}

pub fn libraries<'a>(report: &Report) -> Option<Blocks<'a>> {
    let is_timed = libraries::used(report).next()?.self_time.is_some();
    let by = if is_timed { "" } else { ", by the self time of their beans" };
    let number = libraries::used(report).count();
    let headline = format!("{number} {}{by}", if number == 1 { "library" } else { "libraries" });
    Some(Blocks::of(headed(headline, "Open one for its steps and its methods."), Picture::None))
}

pub fn code<'a>(report: &Report) -> Option<Blocks<'a>> {
    let note = "A sample counts for the nearest method of your own, or else for the one by which a library was entered.";
    let mut document = headed("The methods of the start-up thread".to_owned(), note);
    code::add(&mut document, report, Some(MOST_ROWS));
    (document.blocks.len() > 1).then(|| Blocks::of(document, Picture::None))
}

pub fn contexts<'a>(report: &Report) -> Option<Blocks<'a>> {
    let (all, run) = (&report.contexts, report.profile.run);
    let headline =
        format!("Starting {} took {}", count(all.len(), "context"), of_run::time_in(run));
    let mut document = headed(headline, "");
    contexts::add(&mut document, report, Some(usize::MAX));
    let spans = all
        .iter()
        .map(|it| (wording::label(contexts::name(it)), it.context.start..it.context.end()));
    let bars = Picture::Bars(Bars::of("When each was starting", spans.collect()));
    (document.blocks.len() > 1).then(|| Blocks::of(document, bars))
}

pub fn requests<'a>(report: &Report) -> Option<Blocks<'a>> {
    report.requests.first()?;
    let mut document = Document::default();
    requests::add(&mut document, report, Some(MOST_ROWS));
    let times = report.requests.iter().flat_map(|it| {
        [("first", it.answer.first), ("warm", it.answer.warm)]
            .map(|(which, time)| Some((format!("{}, {which}", it.answer.path), Nanos::ZERO..time?)))
    });
    let bars = Bars::of("The first and the warm ones", times.flatten().collect());
    let picture = if bars.bars.is_empty() { Picture::None } else { Picture::Bars(bars) };
    Some(Blocks::of(document, picture))
}
