//! What the page's script draws from. `page/src/run.js` and `pictures.js` have the same shapes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::Serialize;

use super::libraries::{self, LibraryData};
use super::trend::{self, TrendData};
use crate::analysis::profile::phases::Slice;
use crate::analysis::profile::{Item, Profile, stacks};
use crate::analysis::regression::diff::Diff;
use crate::analysis::regression::work::finding::WorkVerdict;
use crate::analysis::report::Report;
use crate::analysis::stable;
use crate::analysis::why::Why;
use crate::analysis::wiring::Analysis;
use crate::analysis::wiring::focus::Focus;
use crate::model::{Cause, Mark, Measure, Nanos, Outcome, Run, StepKind, Thread};
use crate::render::reportable::Contents;
use crate::runtime::terms::Owner;
use crate::text::json;
use crate::text::printable::without_ci_commands;

#[derive(Serialize)]
struct Data<'a> {
    run: Option<RunData<'a>>,
    libraries: Vec<LibraryData<'a>>,
    /// Of those that have a chart.
    trends: Vec<TrendData<'a>>,
    wiring: Option<WiringData<'a>>,
}

/// All but the names are indexes into `beans`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WiringData<'a> {
    /// Name, whether it is the application's own, weight, and what it needs.
    beans: Vec<(&'a str, bool, Option<Nanos>, Vec<usize>)>,
    /// Each as its edges, and whether to make that one lazy.
    cycles: Vec<Vec<(usize, usize, bool)>>,
    path: Vec<&'a [usize]>,
    focus: Option<usize>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RunData<'a> {
    total_ns: Nanos,
    /// What its runtime loads, such as `classes`.
    loaded: &'static str,
    phases: &'a [Slice],
    gaps: &'a [Slice],
    marks: &'a [Mark],
    threads: &'a [Thread],
    texts: Vec<Cow<'a, str>>,
    steps: Vec<StepData>,
    /// Of a sampled run: for each step, and then for each gap.
    why: Vec<WhyData<'a>>,
    /// Of a run with gauges, in the same order: bytes, classes, CPU time, blocked time and the wait for a processor.
    work: Vec<[Option<i64>; 5]>,
    /// The step in which the start went wrong, and how.
    stuck: Option<(usize, &'static str)>,
    changes: Option<ChangeData<'a>>,
    /// The measure among them that the gate on work has found to grow, or else 0 for time.
    changed_in: usize,
}

#[derive(Serialize)]
struct WhyData<'a> {
    #[serde(flatten)]
    why: &'a Why<'a>,
    /// Each sample's time, cause and methods, outermost first, as indexes into `texts`.
    stacks: Vec<(Nanos, Cause, Vec<usize>)>,
}

/// Label, name, owner, parent, thread, start, total, self, open, and the tags' keys and values in turn, with
/// each text as an index into `texts`. That is a third of the size of objects, which a browser must
/// parse before it draws.
type StepData = (usize, usize, usize, Option<usize>, usize, Nanos, Nanos, Nanos, bool, Vec<usize>);

pub fn json(
    contents: &Contents,
    report: Option<&Report>,
    graph: Option<(&Analysis, Focus)>,
) -> io::Result<String> {
    let Contents { services, check, diff, .. } = contents;
    let data = Data {
        run: report.map(|report| run(report, *diff)),
        libraries: report.map(libraries::data).unwrap_or_default(),
        trends: services.iter().filter_map(|it| trend::data(&it.trend, *check)).collect(),
        wiring: graph.map(|(analysis, focus)| wiring(analysis, focus)),
    };
    // `<` occurs only in strings, and without it nothing can end the script element.
    let text = serde_json::to_string(&data)?.replace('<', "\\u003c");
    Ok(without_ci_commands(text.into(), json::BRACKET).into_owned())
}

fn run<'a>(report: &'a Report<'a>, diff: Option<&Diff>) -> RunData<'a> {
    let profile = report.profile;
    let (run, steps) = (profile.run, &profile.run.steps);

    let mut texts = IndexSet::<Cow<str>, RandomState>::default();
    let mut index_of = |text| texts.insert_full(text).0;
    let step_data = steps.iter().zip(&profile.self_times).zip(0..).map(|((step, own), index)| {
        let owner = Some(profile.owner(Item::Step(index))).filter(|it| *it != Owner::Unknown);
        let tags = steps.tags(step).flat_map(|it| [it.key, it.value].map(&mut index_of)).collect();
        let names = [steps.label(step), steps.name(step), owner.map_or("", Owner::name)];
        let [label, name, owner] = names.map(|text| index_of(text.into()));
        let (parent, thread) = (step.parent(), step.thread());
        (label, name, owner, parent, thread, step.start, step.total(), *own, step.open, tags)
    });
    let step_data = step_data.collect();
    let why = profile.items().map_while(|item| {
        let stacks = profile.samples.of_item(item).iter().map(|it| {
            let methods = stacks::methods(profile, it).into_iter();
            (it.time, it.cause, methods.map(|method| index_of(method.into())).collect())
        });
        Some(WhyData { why: report.why(item)?, stacks: stacks.collect() })
    });
    let work = profile.items().filter(|_| !run.gauges.is_empty());
    let work = work.map(|item| Measure::WORK.map(|it| profile.work_by_item.of_item(item).get(it)));
    RunData {
        why: why.collect(),
        work: work.collect(),
        stuck: report.chain.last().map(|step| (*step, fault(run))),
        changes: diff.map(|diff| changes(profile, diff)),
        changed_in: diff.and_then(|diff| changed_in(profile, diff)).unwrap_or(0),
        total_ns: run.total,
        loaded: profile.runtime.words().loaded[1],
        phases: &profile.phases,
        gaps: &profile.gaps,
        marks: &run.marks,
        threads: steps.threads(),
        texts: texts.into_iter().collect(),
        steps: step_data,
    }
}

fn fault(run: &Run) -> &'static str {
    let has_thrown = run.failure.as_ref().is_some_and(|it| !it.exception.is_empty());
    match run.outcome {
        Outcome::Failed => "threw",
        Outcome::Exited if has_thrown => "threw",
        Outcome::Exited => "exited",
        _ => "stood still",
    }
}

/// By label, and then for time and each measure of work: the change, and the amount before.
type ChangeData<'a> = BTreeMap<&'a str, [(i64, Option<i64>); 6]>;

fn changes<'a>(profile: &'a Profile, diff: &Diff) -> ChangeData<'a> {
    let mut by_key = HashMap::<&str, [_; 6]>::default();
    for (at, measure) in [Measure::Time].into_iter().chain(Measure::WORK).enumerate() {
        for change in diff.by(measure).into_iter().flat_map(|it| &it.steps) {
            by_key.entry(&change.label).or_default()[at] = (change.delta, change.before);
        }
    }
    let change_of = |label: &str| by_key.get(label).or_else(|| by_key.get(&*stable::key(label)));
    let loaded = place_of(Measure::Loaded).expect("it is a measure of work");
    let all = profile.items().filter_map(|item| {
        let (label, is_new) = (profile.label(item), is_new_module(profile, diff, item));
        let mut change = change_of(label).copied().or(is_new.then(Default::default))?;
        if is_new {
            change[loaded] = (1, None);
        }
        Some((label, change))
    });
    all.collect()
}

fn place_of(measure: Measure) -> Option<usize> {
    Measure::WORK.iter().position(|it| *it == measure).map(|at| at + 1)
}

/// A summary has no count for a module, since each is one.
fn is_new_module(profile: &Profile, Diff { before, .. }: &Diff, item: Item) -> bool {
    let label = profile.label(item);
    let is_known =
        |key: &str| before.steps.contains_key(key) || before.loaded_outside.contains(key);
    profile.kind(item) == Some(StepKind::Module)
        && profile.work_by_item.of_item(item).get(Measure::Loaded) > Some(0)
        && !is_known(label)
        && !is_known(&stable::key(label))
}

fn changed_in(profile: &Profile, diff: &Diff) -> Option<usize> {
    let first = diff.work.findings.first().filter(|_| diff.work.verdict == WorkVerdict::More)?;
    let has_new_modules =
        first.is_new && profile.items().any(|it| is_new_module(profile, diff, it));
    place_of(if has_new_modules { Measure::Loaded } else { first.measure })
}

fn wiring<'a>(analysis: &'a Analysis, focus: Focus) -> WiringData<'a> {
    let graph = &analysis.graph;
    let beans = graph.nodes.iter().map(|node| {
        let needs = node.needs.iter().map(|link| link.to).collect();
        (node.name(), node.is_own, graph.is_timed.then_some(node.weight), needs)
    });
    let cycles = analysis.cycles.iter().map(|cycle| {
        cycle.marked_edges().map(|(from, link, is_cut)| (from, link.to, is_cut)).collect::<Vec<_>>()
    });
    let (beans, cycles, path) = (beans.collect(), cycles.collect(), analysis.path().collect());
    WiringData { beans, cycles, path, focus: focus.bean }
}
