//! Where the totals of one run went: to which commands, functions and waiting steps.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use crate::analysis::processes::idle::{self, Idle, Waiter};
use crate::analysis::profile::Profile;
use crate::analysis::profile::path::{self, Role, Route, Taken};
use crate::analysis::stable;
use crate::analysis::stats::sums::summed;
use crate::model::system::WaitKind;
use crate::model::{Cause, Nanos, PathFrame, Place, PlaceKind, StepKind, Totals};
use crate::runtime::terms::Whose;

/// Less can explain no finding, and would come and go in a baseline.
const LEAST: Nanos = Nanos::from_millis(10);
/// A function needs this share of the start, or else this much time.
const LEAST_OF_FUNCTION: (f64, Nanos) = (0.05, Nanos::from_millis(100));
const MOST_FUNCTIONS: usize = 40;

pub fn of(profile: &Profile, idle: &[Idle], totals: &Totals) -> BTreeMap<String, Place> {
    let (run, mut places) = (profile.run, BTreeMap::<String, Place>::new());
    let commands = idle::commands(run);
    // The steps or the samples tell of the process that has the probe.
    let is_told = !run.gauges.is_empty() || run.sampling.is_some();
    for (process, name) in run.processes.iter().zip(&commands) {
        let life = process.life.as_ref().filter(|_| !(process.reported && is_told));
        let Some((life, name)) = life.zip(name.clone()) else { continue };
        places.entry(name).or_insert(Place { kind: PlaceKind::Command, ..Place::default() }).cpu +=
            life.cpu;
    }
    let is_module = |label: &str| {
        run.steps.iter().any(|it| it.kind == StepKind::Module && run.steps.label(it) == label)
    };
    let by_waiter = idle.iter().into_group_map_by(|it| match it.waiter {
        Waiter::Step(label) => (label, true),
        Waiter::Command(at) => (commands[at].as_deref().unwrap_or_default(), false),
    });
    for ((label, is_step), waits) in by_waiter {
        let wait: Nanos = waits.iter().map(|it| it.time).sum();
        if wait < LEAST || label.is_empty() {
            continue;
        }
        let name = if is_step && !is_module(label) { stable::key(label) } else { label.to_owned() };
        let kind = if is_step { PlaceKind::Step } else { PlaceKind::Command };
        let place = places.entry(name).or_insert(Place { kind, ..Place::default() });
        (place.wait, place.waits_for) = (place.wait + wait, waits_for(&waits));
    }
    places.retain(|_, it| it.cpu.max(it.wait) >= LEAST);
    for (name, function) in functions(profile, totals) {
        places.entry(name).or_insert(function);
    }
    places
}

fn waits_for(waits: &[&Idle]) -> Option<String> {
    let ((kind, on), _) = *summed(waits.iter().map(|it| ((it.kind, it.on), it.time))).first()?;
    let on = on.filter(|it| !it.is_empty());
    Some(match kind {
        WaitKind::Sleep => "in a sleep".to_owned(),
        WaitKind::Network => format!("for {}", on.unwrap_or("the network")),
        WaitKind::Disk => "for the disk".to_owned(),
        WaitKind::Lock => format!("for the lock on {}", on.unwrap_or("a file")),
        WaitKind::Pipe => "for a pipe".to_owned(),
        WaitKind::Thread | WaitKind::Other => return None,
    })
}

/// A sample, seen from one of the functions on its stack.
struct Through<'r, 'a> {
    taken: Taken<'r, 'a>,
    /// That function's place among the own frames.
    at: usize,
    step: &'r str,
}

/// The program's own, each with all that it calls, and with the threads that it waits for in its place.
fn functions(profile: &Profile, totals: &Totals) -> Vec<(String, Place)> {
    let samples = || {
        let of_item = |item| profile.samples.of_item(item).iter().map(move |it| (item, it));
        profile.start_up_items().flat_map(of_item)
    };
    let mut routes = HashMap::default();
    for (_, it) in samples() {
        let route = || Route::of(&it.stack(), profile.runtime, &profile.catalog);
        routes.entry(it.sample.call).or_insert_with(route);
    }
    let mut by_name = HashMap::<&str, Vec<Through>>::default();
    for (item, sample) in samples() {
        let own = routes[&sample.sample.call].as_ref().map(|it| (it, sample.cause));
        let behind = profile.waits.behind_one(sample).filter(|(it, _)| !it.own.is_empty());
        let Some((route, cause)) = behind.or(own) else { continue };
        let (taken, step) = (Taken { route, time: sample.weight, cause }, profile.label(item));
        for (at, site) in route.own.iter().enumerate().unique_by(|(_, it)| it.frame.name()) {
            by_name.entry(site.frame.name()).or_default().push(Through { taken, at, step });
        }
    }
    let total = profile.run.total;
    let least =
        Nanos((total.0 as f64 * LEAST_OF_FUNCTION.0) as i64).clamp(LEAST, LEAST_OF_FUNCTION.1);
    let time_of = |all: &[Through]| all.iter().map(|it| it.taken.time).sum::<Nanos>();
    let running = total.since(Nanos(totals.wait_ns().unwrap_or(0)));
    let computing = totals.program_cpu_ns.map_or(1.0, |cpu| Nanos(cpu).share_of(running).min(1.0));
    let large = by_name.into_iter().filter(|(_, all)| time_of(all) >= least);
    let largest =
        large.k_smallest_by_key(MOST_FUNCTIONS, |(name, all)| (Reverse(time_of(all)), *name));
    largest.map(|(name, all)| (stable::key(name), function(&all, computing))).collect()
}

/// `computing` is the share of the clock in which the start had a processor when it wanted one.
fn function(all: &[Through], computing: f64) -> Place {
    // What a thread that it waits for does is not always known.
    let computes: fn(Cause) -> bool = |it| !matches!(it, Cause::Sleeping | Cause::Network);
    let [(cpu, of_cpu), (wait, of_wait)] = [computes, Cause::is_wait].map(|is_wanted| {
        let wanted = Vec::from_iter(all.iter().filter(|it| is_wanted(it.taken.cause)));
        (wanted.iter().map(|it| it.taken.time).sum::<Nanos>(), path_of(&wanted))
    });
    let is_main = all[0].taken.route.own[all[0].at].whose == Whose::Main;
    let mut within = BTreeMap::new();
    for (step, time) in summed(all.iter().map(|it| (it.step, it.taken.time))) {
        *within.entry(stable::key(step)).or_default() += time;
    }
    Place {
        kind: PlaceKind::Function,
        cpu: Nanos((cpu.0 as f64 * computing) as i64),
        wait,
        waits_for: None,
        paths: [of_cpu, of_wait],
        depth: if is_main { usize::MAX } else { all.iter().map(|it| it.at).max().unwrap_or(0) },
        within,
    }
}

/// From the function to what took the time.
fn path_of<'a>(all: &[&Through<'_, 'a>]) -> Vec<PathFrame> {
    if all.is_empty() {
        return Vec::new();
    }
    let from_here = |Through { taken: Taken { route, .. }, at, .. }: &Through<'_, 'a>| Route {
        own: route.own[*at..].to_vec(),
        calls: route.calls.clone(),
        charge: route.charge,
    };
    let routes = Vec::from_iter(all.iter().copied().map(from_here));
    let taken =
        Vec::from_iter(all.iter().zip(&routes).map(|(it, route)| Taken { route, ..it.taken }));
    let calls = path::of(&taken, &[]).into_iter().filter(|it| !matches!(it.role, Role::Deep(_)));
    let frame = |call: path::Call| PathFrame {
        text: call.to_string(),
        name: call.name.to_owned(),
        file: call.file.map(str::to_owned),
        line: call.line,
        library: call.library.to_owned(),
    };
    calls.map(frame).collect()
}
