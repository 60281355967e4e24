//! What the page's script draws from. `page/src/run.js`, `wiring.js` and `trend.js` have the same shapes.

use std::borrow::Cow;
use std::io;

use foldhash::HashMap;
use serde::Serialize;

use crate::analysis::profile::Item;
use crate::analysis::profile::phases::Slice;
use crate::analysis::profile::report::Report;
use crate::analysis::profile::stacks::Stack;
use crate::analysis::regression::comparison::Comparison;
use crate::analysis::regression::trend::{self, Service, Trend};
use crate::analysis::why::Why;
use crate::analysis::wiring::Analysis;
use crate::model::{Cause, Mark, Measure, Nanos, Tag, Thread, Warning};
use crate::render::document::Document;
use crate::render::reports::trend::what_changed;
use crate::render::reports::wiring::focus::Focus;
use crate::render::reports::wording;
use crate::runtime::terms::Owner;

/// All that one page shows.
pub struct Page<'a> {
    /// The name of its view, and what a command has to say that is not about one run alone.
    pub answer: Option<(&'static str, Document)>,
    pub comparison: Option<&'a Comparison>,
    pub report: Option<&'a Report<'a>>,
    /// For each step and gap of the report's run, if that was sampled.
    pub samples: Vec<Vec<Stack<'a>>>,
    pub wiring: Option<(&'a Analysis<'a>, Focus<'a>)>,
    pub services: &'a [Service],
    pub warnings: &'a [Warning],
}

#[derive(Serialize)]
struct Data<'a> {
    run: Option<RunData<'a>>,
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
}

#[derive(Serialize)]
struct WhyData<'a> {
    #[serde(flatten)]
    why: &'a Why<'a>,
    /// Each sample's time, cause and methods, outermost first, as indexes into `texts`.
    stacks: Vec<(Nanos, Cause, Vec<usize>)>,
}

/// Label, name, owner, parent, thread, start, total, self, open and tags, with each text as an index
/// into `texts`. That is a third of the size of objects, which a browser must parse before it draws.
type StepData =
    (usize, usize, usize, Option<usize>, usize, Nanos, Nanos, Nanos, bool, Vec<[usize; 2]>);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct TrendData<'a> {
    points: Vec<PointData<'a>>,
    creep_from: Option<usize>,
    /// The name of the measure that the points have beside their time.
    work: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PointData<'a> {
    ns: i64,
    beans: Option<u64>,
    joins_count: bool,
    /// Its amount, and that in words.
    work: Option<(i64, String)>,
    joins_work: bool,
    date: String,
    commit: Option<String>,
    note: Option<&'a str>,
    verdict: Option<trend::TrendVerdict>,
    changed: String,
}

pub fn json(page: &Page) -> io::Result<String> {
    let trends = page
        .services
        .iter()
        .map(|service| &service.trend)
        .filter(|trend| !trend.intervals.is_empty());
    let data = Data {
        run: page.report.map(|report| run(report, &page.samples)),
        trends: trends.map(trend).collect(),
        wiring: page.wiring.map(|(analysis, focus)| wiring(analysis, focus)),
    };
    // `<` occurs only in strings, and without it nothing can end the script element.
    Ok(serde_json::to_string(&data)?.replace('<', "\\u003c"))
}

fn run<'a>(report: &'a Report<'a>, samples: &[Vec<Stack<'a>>]) -> RunData<'a> {
    let profile = report.profile;
    let (run, steps) = (profile.run, &profile.run.steps);

    let (mut texts, mut indexes) = (Vec::new(), HashMap::default());
    let mut index_of = |text: Cow<'a, str>| {
        *indexes.entry(text).or_insert_with_key(|text| {
            texts.push(text.clone());
            texts.len() - 1
        })
    };
    let step_data =
        steps.iter().zip(&profile.self_times).enumerate().map(|(index, (step, self_time))| {
            let owner =
                Some(profile.owner(Item::Step(index))).filter(|owner| *owner != Owner::Unknown);
            let tags = steps
                .tags(step)
                .map(|Tag { key, value }| [key, value].map(&mut index_of))
                .collect();
            let names = [steps.label(step), steps.name(step), owner.map_or("", Owner::name)];
            let [label, name, owner] = names.map(|text| index_of(text.into()));
            (
                label,
                name,
                owner,
                step.parent(),
                step.thread(),
                step.start,
                step.total(),
                *self_time,
                step.open,
                tags,
            )
        });
    let step_data = step_data.collect();
    let why = profile.items().zip(samples).filter_map(|(item, samples)| {
        let stacks = samples.iter().map(|(time, cause, methods)| {
            (*time, *cause, methods.iter().map(|method| index_of((*method).into())).collect())
        });
        Some(WhyData { stacks: stacks.collect(), why: report.why(item)? })
    });
    let work = profile.items().filter(|_| !run.gauges().is_empty());
    let work = work.map(|item| Measure::WORK.map(|it| profile.ledger.of_item(item).get(it)));
    RunData {
        why: why.collect(),
        work: work.collect(),
        total_ns: run.total,
        loaded: profile.runtime.words().loaded[1],
        phases: &profile.phases,
        gaps: &profile.gaps,
        marks: &run.marks,
        threads: steps.threads(),
        texts,
        steps: step_data,
    }
}

fn wiring<'a>(analysis: &'a Analysis, focus: Focus) -> WiringData<'a> {
    let graph = &analysis.graph;
    let beans = graph.nodes.iter().map(|node| {
        (
            node.name(),
            node.is_own,
            graph.is_timed.then_some(node.weight),
            node.needs.iter().map(|link| link.to).collect(),
        )
    });
    let cycles = analysis.cycles.iter().map(|cycle| {
        cycle.marked_edges().map(|(from, link, is_cut)| (from, link.to, is_cut)).collect::<Vec<_>>()
    });
    let path =
        analysis.critical_path.iter().map(|component| graph.components[*component].as_slice());
    WiringData {
        beans: beans.collect(),
        cycles: cycles.collect(),
        path: path.collect(),
        focus: focus.bean,
    }
}

fn trend(trend: &Trend) -> TrendData<'_> {
    let shown = trend.work_shown();
    let points = trend.points.iter().enumerate().map(|(index, point)| {
        let entry = &point.entry;
        let interval = index.checked_sub(1).map(|before| &trend.intervals[before]);
        let before = interval.map(|interval| &trend.points[interval.from].entry);
        let changed = interval.map(|it| {
            format!(
                "{:+}. {}",
                trend.limits.measure.amount(it.delta),
                what_changed(trend, it).join(" ")
            )
        });
        PointData {
            ns: point.amount,
            beans: entry.bean_count,
            joins_count: before
                .is_some_and(|it| it.bean_count.is_some() && it.counts_beans_like(entry)),
            work: shown.and_then(|it| {
                entry.work.get(it).map(|amount| (amount, it.amount(amount).to_string()))
            }),
            joins_work: before.zip(shown).is_some_and(|(it, shown)| {
                it.work.get(shown).is_some() && it.counted_under == entry.counted_under
            }),
            date: wording::date(entry.timestamp),
            commit: entry.commit.as_deref().map(wording::commit),
            note: entry.note.as_deref(),
            verdict: interval.map(|interval| interval.verdict),
            changed: changed.unwrap_or_default(),
        }
    });
    TrendData {
        points: points.collect(),
        work: shown.map(|it| trend.words().name_of(it)),
        creep_from: trend.creep.as_ref().map(|creep| creep.from),
    }
}
