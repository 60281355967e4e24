//! Says what an increase is, in the terms of the change: a library, a command, a step, or a function and its line.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::finding::{Finding, WHOLE_START};
use super::machine;
use super::reading::Reading;
use super::sides::{Pair, Sides};
use crate::analysis::regression::libraries::{self, Kind};
use crate::analysis::stable;
use crate::model::{CostKind, Measure, Nanos, Place, PlaceKind, share};
use crate::runtime;
use crate::runtime::catalog::OWN;
use crate::runtime::vocabulary::STANDARD_LIBRARY;

/// A part is named when it holds this share of the increase.
pub const WEIGHTY: f64 = 0.15;
/// A function, or the libraries that changed, stand for an increase from this share of it.
const MOST: f64 = 0.5;
const MOST_LIBRARIES: usize = 2;

/// A step or a command.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    pub label: &'a str,
    pub amounts: [i64; 2],
    /// Without what the machine makes of it, or what it has only taken over.
    pub increase: f64,
    pub is_new: bool,
}

impl<'a> Part<'a> {
    pub fn new(label: &'a str, amounts: [i64; 2], increase: f64, is_new: bool) -> Self {
        Self { label, amounts, increase, is_new }
    }

    pub fn of_step(step: Pair<'a>, measure: Measure) -> Self {
        Self::new(
            step.label,
            step.amounts(measure),
            step.increase(measure) as f64,
            step.from.is_none(),
        )
    }

    /// Empty for an earlier side that has no places, since all would seem new.
    pub fn of_places(
        sides: Sides<'a>,
        kind: PlaceKind,
        amount: fn(&Place) -> Nanos,
        pace: f64,
    ) -> Vec<Self> {
        let labels =
            sides.to.places.iter().chain(&sides.from.places).filter(|(_, it)| it.kind == kind);
        let parts = labels.map(|(label, _)| label.as_str()).unique().map(|label| {
            let [from, to] = [sides.from, sides.to].map(|side| side.places.get(label).map(amount));
            let is_known = match kind {
                PlaceKind::Step => sides.from.steps.contains_key(label),
                _ => from.is_some() || sides.from.totals.is_unknown(),
            };
            let amounts @ [from, to] = [from, to].map(|it| it.unwrap_or_default().0);
            Self::new(label, amounts, to as f64 / pace - from as f64, !is_known)
        });
        parts.collect()
    }
}

/// What several parts have in common.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Subject<'a> {
    /// New, or in another version.
    Library(&'a str),
    /// A step or a command, or the module that brought other new ones along.
    Named(&'a str),
    /// The new steps that are no modules.
    New,
}

/// For a reading that is over its limit. There is always one.
pub fn findings(sides: Sides, reading: &Reading, parts: Vec<Part>) -> Vec<Finding> {
    let measure = reading.measure;
    let grown = || parts.iter().filter(|it| it.increase > 0.0);
    let whole = match reading.totals {
        Some(_) => reading.excess,
        None => grown().map(|it| it.increase).sum(),
    };
    let mut groups = BTreeMap::<Subject, Vec<Part>>::new();
    parts.iter().for_each(|part| groups.entry(subject(sides, part)).or_default().push(*part));
    let named =
        groups.into_iter().map(|(subject, parts)| of_group(sides, measure, subject, &parts));
    let mut all = Vec::from_iter(named.sorted_by_key(|it| Reverse(it.amount)));
    let weighty = all.partition_point(|it| it.amount as f64 >= whole * WEIGHTY);
    all.truncate(weighty.max(usize::from(reading.totals.is_none())));
    all.iter_mut().for_each(|it| add_code(sides, it));

    let unnamed = whole - all.iter().map(|it| it.amount as f64).sum::<f64>();
    if let Some(totals) = reading.totals.filter(|_| all.is_empty() || unnamed > whole * MOST) {
        let mut rest =
            Finding { amount: whole as i64, ..Finding::new(WHOLE_START, measure, totals, 0.0) };
        rest.waits_for = grown()
            .max_by(|a, b| a.increase.total_cmp(&b.increase))
            .and_then(|it| waits_for(sides, measure, it.label));
        add_code(sides, &mut rest);
        all.push(rest);
    }
    for finding in &mut all {
        finding.strength = reading.strength() * (finding.amount as f64 / whole).min(1.0);
        finding.cost_ns = match finding.measure {
            Measure::Allocated | Measure::Loaded if measure == finding.measure => Some(
                (finding.amount as f64 / reading.whole.max(1.0) * sides.from.total.0 as f64) as i64,
            ),
            _ => Some(finding.amount),
        };
    }
    of_libraries(sides, reading).into_iter().chain(all).collect()
}

fn importers<'a>(sides: Sides<'a>, label: &'a str) -> impl Iterator<Item = &'a str> {
    let importer = move |label: &&'a str| sides.to.steps.get(*label)?.imported_by.as_deref();
    std::iter::successors(Some(label), importer).take(sides.to.steps.len())
}

/// Its versions before and after. The first is None where it was not loaded.
fn change_of<'a>(sides: Sides<'a>, library: &str) -> Option<[Option<&'a str>; 2]> {
    let [from, to] = sides.both(|side| side.jars.as_ref())?.map(|all| all.get(library));
    let (from, to) = (from.filter(|it| it.loaded != 0), to?);
    let is_changed = from.is_none_or(|from| from.version != to.version);
    let versions = [from.map(|it| it.version.as_deref().unwrap_or("?")), to.version.as_deref()];
    (is_changed && ![OWN, STANDARD_LIBRARY].contains(&library)).then_some(versions)
}

fn subject<'a>(sides: Sides<'a>, part: &Part<'a>) -> Subject<'a> {
    let step = sides.to.steps.get(part.label);
    if step.is_none_or(|it| it.kind != CostKind::Module) {
        let gone = sides.from.steps.get(part.label).filter(|it| it.kind == CostKind::Module);
        return match gone
            .and_then(|it| it.owner.as_deref())
            .filter(|it| change_of(sides, it).is_some())
        {
            Some(library) => Subject::Library(library),
            None if part.is_new && step.is_some() => Subject::New,
            None => Subject::Named(part.label),
        };
    }
    let foreign =
        || importers(sides, part.label).take_while(|it| !sides.to.own_modules.contains(*it));
    let owners = foreign().filter_map(|it| sides.to.steps.get(it)?.owner.as_deref());
    let library = owners.filter(|it| change_of(sides, it).is_some()).last();
    let root = foreign().take_while(|it| part.is_new && !sides.from.steps.contains_key(*it)).last();
    library.map_or(Subject::Named(root.unwrap_or(part.label)), Subject::Library)
}

fn of_group(sides: Sides, measure: Measure, subject: Subject, parts: &[Part]) -> Finding {
    let heaviest = parts
        .iter()
        .max_by(|one, other| one.increase.total_cmp(&other.increase))
        .unwrap_or(&parts[0]);
    let sum = |side: usize| parts.iter().map(|it| it.amounts[side]).fold(0, i64::saturating_add);
    let (label, amounts) = match subject {
        Subject::Library(label) | Subject::Named(label) => (label, [sum(0), sum(1)]),
        Subject::New => (heaviest.label, heaviest.amounts),
    };
    let mut finding = Finding::new(label, measure, amounts, 0.0);
    finding.amount = parts.iter().map(|it| it.increase).sum::<f64>() as i64;
    finding.is_new = parts.iter().all(|it| it.is_new);
    finding.waits_for = waits_for(sides, measure, heaviest.label);
    finding.step = Some(heaviest.label.to_owned());
    let is_foreign = |it: &&str| !sides.to.own_modules.contains(*it);
    let mut chain = importers(sides, heaviest.label).skip(usize::from(finding.is_new));
    let importer = chain.find(|it| !is_foreign(it)).filter(|it| *it != label);
    match subject {
        Subject::New => {
            finding.others =
                (heaviest.increase < 0.9 * finding.amount as f64).then_some(parts.len() - 1);
        }
        Subject::Library(library) => {
            let [from, to] = change_of(sides, library).unwrap_or_default();
            finding.versions = from.map(|from| format!("{from} → {}", to.unwrap_or("?")));
            finding.is_new = from.is_none();
        }
        Subject::Named(label) => {
            let is_frameworks =
                sides.to.steps.get(label).is_some_and(|it| it.kind == CostKind::Step);
            let own =
                sides.to.steps.iter().filter(|(_, it)| {
                    it.kind == CostKind::Bean && it.owner.as_deref() == Some(OWN)
                });
            let new = own
                .map(|it| it.0)
                .filter(|it| is_frameworks && !sides.from.steps.contains_key(*it));
            finding.new_bean = new.exactly_one().ok().cloned();
        }
    }
    let is_module =
        sides.to.steps.get(heaviest.label).is_some_and(|it| it.kind == CostKind::Module);
    if is_module && (finding.is_new || finding.versions.is_some()) {
        finding.imported_by = importer.map(str::to_owned);
    }
    if is_module && finding.is_new && measure == Measure::Cpu {
        let modules = parts.iter().filter(|it| it.is_new).count() as i64;
        (finding.measure, finding.before, finding.after) = (Measure::Loaded, 0, modules);
        finding.is_timed = true;
    }
    finding
}

fn waits_for(sides: Sides, measure: Measure, label: &str) -> Option<String> {
    sides.to.places.get(label).filter(|_| measure == Measure::Blocked)?.waits_for.clone()
}

/// The outermost of the program's functions that holds most of the increase. It names what has no better name.
fn add_code(sides: Sides, finding: &mut Finding) {
    let (amount, pace): (fn(&Place) -> Nanos, _) = match finding.measure {
        Measure::Blocked => (|it| it.wait, 1.0),
        Measure::Cpu if finding.versions.is_none() => {
            (|it| it.cpu, machine::pace(sides).unwrap_or(1.0))
        }
        _ => return,
    };
    let (least, side) =
        (finding.amount as f64 * MOST, usize::from(finding.measure == Measure::Blocked));
    let step = finding.step.as_deref().map(|label| (label, sides.to.steps.get(label)));
    let is_inside = |place: &Place| {
        step.is_none_or(|(label, _)| {
            place.within.get(&stable::key(label)).is_some_and(|it| it.0 as f64 >= least / 2.0)
        })
    };
    let functions = Part::of_places(sides, PlaceKind::Function, amount, pace).into_iter();
    let holders = functions.filter_map(|it| Some((it, sides.to.places.get(it.label)?)));
    // Samples take many short waits for computing, so half as much will do where no function has most.
    let enough = if finding.measure == Measure::Blocked { least / 2.0 } else { least };
    let holders = holders.filter(|(it, place)| {
        it.increase >= enough && is_inside(place) && !place.paths[side].is_empty()
    });
    let order = |(it, place): &(Part, &Place)| {
        (it.increase < least, place.depth, Reverse(it.increase as i64))
    };
    let Some((_, place)) = holders.min_by_key(order) else { return };
    finding.path = place.paths[side].clone();
    if step.is_none_or(|(_, cost)| cost.is_some_and(|it| it.kind == CostKind::Gap)) {
        finding.label = finding.path[0].text.clone();
        finding.is_new = false;
    }
}

/// A JVM's steps are beans, and a library's classes are loaded by whichever comes first. So the libraries
/// that came or changed stand for an increase which their classes are a good part of.
fn of_libraries(sides: Sides, reading: &Reading) -> Option<Finding> {
    let totals = reading.totals.filter(|_| reading.measure != Measure::Blocked)?;
    let [classes, _] = sides.work(Measure::Loaded)?;
    let (mut changes, growth) =
        (libraries::changes(sides.from, sides.to), reading.excess / reading.whole.max(1.0));
    let more = changes.iter().map(|it| it.loaded).fold(0, i64::saturating_add);
    if runtime::of(sides.to.environment.runtime).traces_loads()
        || share(more, classes) < growth * WEIGHTY
    {
        return None;
    }
    changes.retain(|it| it.kind != Kind::Removed && it.loaded as f64 >= more as f64 * WEIGHTY);
    let boot = sides.both(|side| side.environment.boot.as_deref()).filter(|[from, to]| from != to);
    let names = changes.iter().map(|it| match it.before.as_ref().zip(it.after.as_ref()) {
        Some((from, to)) => format!("{} {from} → {to}", it.name),
        None => it.name.clone(),
    });
    let names = boot.map(|[from, to]| format!("Boot {from} → {to}")).into_iter().chain(names);
    let names = Vec::from_iter(names.take(MOST_LIBRARIES));
    // It goes before the steps that it has made heavier.
    let finding =
        Finding::new(&names.join(" and "), reading.measure, totals, reading.strength().next_up());
    (!names.is_empty()).then(|| Finding {
        is_new: boot.is_none()
            && changes.iter().take(MOST_LIBRARIES).all(|it| it.kind == Kind::New),
        share: Some((growth, names.len())),
        cost_ns: Some((growth * sides.from.total.0 as f64) as i64),
        ..finding
    })
}
