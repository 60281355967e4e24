//! From a recording to its summary, and from that to an entry of the history.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::calls::callers;
use super::work::{self, history};
use super::{libraries, places, requests, rounding, totals};
use crate::analysis::processes::idle;
use crate::analysis::profile::ranking::{self, Row};
use crate::analysis::profile::{Profile, self_time};
use crate::analysis::stable;
use crate::analysis::stats::median::median;
use crate::analysis::stats::spread::Spread;
use crate::analysis::why::Why;
use crate::analysis::wiring::graph::graph_of;
use crate::analysis::wiring::structure;
use crate::model::{
    Code, Cost, CostKind, Entry, Measure, Millis, Nanos, PhaseTime, Recording, Step, StepKind,
    Summary, Work,
};
use crate::runtime::vocabulary::IMPORTED_BY;

/// A bean with this much self time counts as slow in the history.
pub const SLOW_BEAN: Nanos = Nanos::from_millis(100);

/// Less would only make a baseline longer.
const LEAST_CPU_SPREAD: Nanos = Nanos::from_millis(10);

/// All the runs must be ready ones.
pub fn summarize(recording: &Recording) -> Summary {
    let (head, runs, reported) = (&recording.head, recording.runs(), recording.reported());
    let profile = Profile::of(recording);
    let Parts { mut steps, mut phases, work } = Parts::of(&profile);
    let (mut works, mut of_steps) = (vec![work], Vec::new());
    let waits = idle::of(&profile);
    let mut of_runs = vec![idle::totals(&profile, &waits)];
    let places = places::of(&profile, &waits, &of_runs[0]);
    if runs.len() > 1 {
        let others = runs.iter().filter(|run| !std::ptr::eq(*run, reported));
        let mut of_phases = vec![phases];
        of_steps.push(steps);
        for run in others {
            let profile = Profile::of_run(run, &head.environment);
            of_runs.push(idle::totals(&profile, &idle::of(&profile)));
            let other = Parts::of(&profile);
            of_steps.push(other.steps);
            of_phases.push(other.phases);
            works.push(other.work);
        }
        steps = merged(&mut of_steps, median_cost);
        phases = merged(&mut of_phases, |(place, _), all| {
            let times = all.iter().map(|it| it.map_or(Nanos::ZERO, |it| it.1));
            (*place, median(times).unwrap_or_default())
        });
    }
    let phases = phases.into_iter().sorted_by_key(|(_, (place, _))| *place);
    let phases = phases.map(|(name, (_, total))| PhaseTime { name, total });
    let amounts = |measure| works.iter().filter_map(move |work| work.get(measure));

    let mut environment = head.environment.clone();
    environment.ready_port = environment.fixed_port();
    let flags =
        [&mut environment.jvm_flags, &mut environment.agents].into_iter().flatten().flatten();
    for flag in flags.chain(&mut environment.ready_when) {
        *flag = stable::without_folders(flag).into_owned();
    }
    let spread = Spread::of(recording);
    let own = reported.libraries.iter().filter(|it| it.own);
    let late = runs.iter().flat_map(|run| &run.loaded_outside);
    let loaded_outside = late.filter(|it| !steps.contains_key(*it)).cloned().collect();
    let beans = reported.beans.iter().map(|bean| stable::key(&bean.name));
    let [totals, totals_spread] = totals::merged(&of_runs);
    let mut summary = Summary {
        source: head.source.to_string(),
        commit: head.commit.clone(),
        recorded_at: head.recorded_at,
        clock: reported.clock,
        total: reported.total,
        application: median(runs.iter().filter_map(|run| run.application_time())),
        runs: runs.len(),
        min: spread.map(|spread| spread.min),
        max: spread.map(|spread| spread.max),
        bean_count: reported.bean_count,
        throttled: reported.throttled(),
        first_requests: requests::medians(recording),
        environment,
        resolution: None,
        phases: phases.collect(),
        steps,
        work: Work::from_fn(|measure| median(amounts(measure))),
        work_spread: Work::from_fn(|measure| range(amounts(measure)).filter(|_| runs.len() > 1)),
        totals,
        totals_spread,
        places,
        structure: graph_of(recording, None)
            .map(|graph| structure::of(&graph, reported.conditions.as_ref()))
            .unwrap_or_default(),
        jars: libraries::jars(&profile),
        loaded_outside,
        peers: callers::of(recording),
        own_modules: own.flat_map(|it| it.packages.keys().cloned()).collect(),
        lost_trace: runs
            .iter()
            .flat_map(|it| &it.warnings)
            .find(|it| it.is(Code::NoProbe))
            .map(|it| it.message.clone()),
        beans: (!reported.beans.is_empty()).then(|| beans.collect()),
    };
    let steady = of_steps.into_iter().zip(works).filter_map(|(steps, work)| {
        let environment = summary.environment.clone();
        work::steady_bytes(&summary, &Summary { steps, work, environment, ..Summary::default() })
    });
    summary.work_spread.allocated_bytes = range(steady);
    summary
}

type ByLabel<T> = BTreeMap<String, T>;

/// Of one run.
struct Parts {
    steps: ByLabel<Cost>,
    /// Each with its place.
    phases: ByLabel<(usize, Nanos)>,
    work: Work,
}

impl Parts {
    fn of(profile: &Profile) -> Self {
        let (run, mut steps, mut phases) = (profile.run, ByLabel::new(), ByLabel::new());
        let rows = ranking::rows(profile);
        // From a few samples, causes would come and go in a baseline that is written again.
        let has_causes = run.sampling.as_ref().is_some_and(|it| !it.is_light);
        let has_more_than_time = has_causes || !run.gauges.is_empty();
        let mut items =
            has_more_than_time.then(|| ranking::items_of(&rows, profile)).into_iter().flatten();
        for row in &rows {
            let is_module = profile.kind(row.item()) == Some(StepKind::Module);
            let (label, items) = (row.label(profile), items.next().unwrap_or_default());
            let label = if is_module { label.to_owned() } else { stable::key(label) };
            let cost = steps.entry(label).or_insert_with(|| first_seen(profile, row));
            cost.self_time += row.self_time;
            if has_causes {
                let cause = Why::of(profile, &items).and_then(|why| why.clear_cause());
                cost.cause = cause.or(cost.cause);
            }
            cost.work = cost.work.plus(profile.work_by_item.of_items(&items));
        }
        add_span_times(profile, &mut steps);
        for (place, phase) in profile.phases.iter().enumerate() {
            phases.entry(stable::key(&phase.name)).or_insert((place, Nanos::ZERO)).1 += phase.total;
        }
        Self { steps, phases, work: profile.work() }
    }
}

/// A span stands in for a bean in the gate, and must not seem to shrink as more is traced inside it.
fn add_span_times(Profile { run, .. }: &Profile, costs: &mut ByLabel<Cost>) {
    let is_span = |step: &Step| step.kind == StepKind::Span;
    if run.steps.iter().all(is_span) || !run.steps.iter().any(is_span) {
        return;
    }
    let times = self_time::attribute(run, is_span).self_times;
    for (step, time) in run.steps.iter().zip(times).filter(|(step, _)| is_span(step)) {
        let cost = costs.get_mut(&stable::key(run.steps.label(step)));
        if let Some(cost) = cost.filter(|cost| cost.kind == CostKind::Span) {
            *cost.span_time.get_or_insert_default() += time;
        }
    }
}

fn range(amounts: impl Iterator<Item = i64>) -> Option<i64> {
    amounts.minmax().into_option().map(|(least, most)| most - least)
}

/// The reported run is the first, and the others are aligned with it. `middle` gets a label's first value, and
/// what each run has for it.
fn merged<T>(runs: &mut [ByLabel<T>], middle: impl Fn(&T, &[Option<&T>]) -> T) -> ByLabel<T> {
    let (reported, others) = runs.split_at_mut(1);
    others.iter_mut().for_each(|other| stable::align(other, &reported[0]));
    let runs = || runs.iter();
    let mut all = ByLabel::new();
    for (label, first) in runs().flatten() {
        all.entry(label.clone())
            .or_insert_with(|| middle(first, &Vec::from_iter(runs().map(|run| run.get(label)))));
    }
    all
}

/// A run that lacks a label spent nothing on it.
fn median_cost(first: &Cost, all: &[Option<&Cost>]) -> Cost {
    let amounts =
        |measure| all.iter().map(move |cost| cost.and_then(|it| it.amount(measure)).unwrap_or(0));
    let middle = |measure| first.amount(measure).and_then(|_| median(amounts(measure)));
    let is_wide = |spread: &i64| {
        middle(Measure::Cpu).is_some_and(|cpu| *spread > (cpu / 2).max(LEAST_CPU_SPREAD.0))
    };
    Cost {
        self_time: Nanos(middle(Measure::Time).unwrap_or(0)),
        work: Work::from_fn(middle),
        blocked_spread: first.work.blocked_ns.and(range(amounts(Measure::Blocked))).map(Nanos),
        cpu_spread: range(amounts(Measure::Cpu)).filter(is_wide).map(Nanos),
        span_time: first.span_time.and_then(|_| {
            median(all.iter().map(|it| it.and_then(|it| it.span_time).unwrap_or_default()))
        }),
        cause: all[0].and_then(|reported| reported.cause),
        ..first.clone()
    }
}

fn first_seen(profile: &Profile, row: &Row) -> Cost {
    let (steps, step) = (&profile.run.steps, row.step().map(|at| &profile.run.steps[at]));
    // What the runtime loads before the program, as for a `.pth` file, differs with how that is installed.
    let is_counted = |module: &str| {
        profile.catalog.by_package.contains_key(module)
            && !profile.run.loaded_outside.contains(module)
    };
    let kind = match step.map(|step| step.kind) {
        None => CostKind::Gap,
        Some(StepKind::Bean) => CostKind::Bean,
        Some(StepKind::Module) if is_counted(row.label(profile)) => CostKind::Module,
        Some(StepKind::Span) if profile.runtime.traces_loads() => CostKind::Span,
        Some(_) if profile.framework.is_some() => CostKind::Step,
        Some(_) => CostKind::Span,
    };
    let owner = profile.owners.is_some().then(|| profile.owner(row.item()).name().to_owned());
    let background = step.is_some_and(|step| steps.is_background(step));
    let imported_by = step.and_then(|step| steps.tag(step, IMPORTED_BY)).map(str::to_owned);
    Cost { kind, owner, background, imported_by, ..Cost::default() }
}

/// It has no timestamp and no note yet.
pub fn entry(summary: &Summary) -> Entry {
    // Whole milliseconds, as WireDoctor has them, but for a program that takes only a few.
    let resolution = Nanos(rounding::natural_resolution(summary).0 * 10).min(Nanos::from_millis(1));
    let millis = |time: Nanos| Millis(time.rounded_to(resolution));
    let beans = || summary.steps.values().filter(|cost| cost.kind == CostKind::Bean);
    let slow_beans = beans().filter(|cost| cost.self_time >= SLOW_BEAN).count() as u64;
    let steps = summary.steps.iter();
    let top = steps.k_smallest_by_key(Entry::TOP, |(label, it)| (Reverse(it.self_time), *label));
    let top = top.map(|(label, cost)| (label.clone(), millis(cost.self_time)));
    Entry {
        total_startup_ms: Some(millis(summary.total)),
        slow_bean_count: beans().next().map(|_| slow_beans),
        bean_count: summary.bean_count,
        clock: Some(summary.clock),
        application_ms: summary.application.map(millis),
        runs: Some(summary.runs),
        min_ms: summary.min.map(millis),
        max_ms: summary.max.map(millis),
        source: Some(summary.source.clone()),
        commit: summary.commit.clone(),
        runtime: summary.environment.runtime,
        runtime_version: summary.environment.runtime_version.clone(),
        jdk: summary.environment.jdk.clone(),
        boot: summary.environment.boot.clone(),
        top_self_ms: top.collect(),
        work: rounding::rounded_work(summary),
        counted_under: history::conditions(summary),
        totals: summary.totals,
        machine: history::machine(summary),
        ..Entry::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::{self, ms};

    #[test]
    fn each_step_gets_its_own_median_and_a_missing_one_counts_as_zero() {
        let runs: [&[_]; 3] = [
            &[("a", 10), ("b", 90), ("rare", 500)],
            &[("a", 20), ("b", 70)],
            &[("a", 30), ("b", 80)],
        ];
        let summary = summarize(&made_up::runs(runs.map(|beans| made_up::beans(0, beans, &[]))));
        assert_eq!((summary.min, summary.max), (Some(ms(90)), Some(ms(600))));
        assert_eq!(summary.total, ms(110));
        let times = ["a", "b", "rare"].map(|label| summary.steps[label].self_time);
        assert_eq!(times, [ms(20), ms(80), ms(0)]);
    }

    #[test]
    fn a_history_entry_counts_the_slow_beans() {
        let entry = entry(&summarize(&made_up::beans(400, &[("a", 99), ("b", 100)], &[])));
        assert_eq!((entry.bean_count, entry.slow_bean_count), (Some(2), Some(1)));
        assert_eq!(entry.application_ms, Some(Millis(ms(199))));
    }
}
