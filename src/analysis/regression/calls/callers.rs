//! Who calls a peer during a start. An address differs from one machine to the next, and a line from one
//! commit to the next, so a call is known by the functions that led to it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::analysis::profile::{Profile, self_time};
use crate::analysis::stable;
use crate::model::system::{HANDOVER, WaitKind};
use crate::model::{
    Caller, Environment, Nanos, PeerCall, Peers, Process, Recording, Run, RuntimeKind,
};
use crate::runtime;
use crate::runtime::catalog::Catalog;
use crate::runtime::interface::Runtime;
use crate::runtime::terms::{Site, Whose};

/// Between the parts of a caller's name.
pub const ARROW: &str = " → ";

/// The caller of a call that has none of the program's frames, and no library's.
const NOBODY: &str = "the runtime";

/// The sampler names a lookup by its server, which is no peer of the program's.
const LOOKUP: &str = "name server";

pub fn of(recording: &Recording) -> Peers {
    let (runs, environment) = (recording.runs(), &recording.head.environment);
    let hears =
        |run: &Run| run.calls.is_some() || helpers(run).any(|(_, _, it)| it.calls.is_some());
    let hears_calls = runs.iter().all(hears);
    let is_untraced = |run: &Run| {
        environment.runtime == RuntimeKind::Other
            && run.processes.iter().any(|it| it.runtime != RuntimeKind::Other && it.seen.is_none())
    };
    if !hears_calls && runs.iter().any(|run| run.critical_path.is_empty() || is_untraced(run)) {
        return Peers::default();
    }

    let (mut heard, mut sampled) = (Vec::new(), Vec::new());
    for run in runs {
        let mut calls = heard_in(run, environment);
        sampled.push(sampled_in(run, environment, &mut calls));
        heard.extend(calls);
    }
    let mut calls = of_samples(&sampled);
    let by_caller = heard.iter().into_group_map_by(|it| it.caller.clone());
    calls.extend(by_caller.into_iter().map(|(name, calls)| (name, of_hooks(&calls))));
    let connections_opened = runs.iter().map(|run| run.connections_opened).min().flatten();
    Peers { hears_calls, connections_opened, calls: Some(calls) }
}

/// The other processes that had a probe, each with whether it is one that started the program.
pub fn helpers(run: &Run) -> impl Iterator<Item = (&Process, bool, &Run)> {
    let program = run.processes.iter().position(|it| it.reported);
    let all = run.processes.iter().enumerate().filter(|(_, it)| !it.reported);
    all.filter_map(move |(at, it)| {
        let is_launcher = program.is_some_and(|program| run.lineage(program).contains(&at));
        Some((it, is_launcher, it.seen.as_ref()?))
    })
}

pub fn name_of(process: &Process) -> &str {
    let life = process.life.as_ref().map(|it| it.name.as_str());
    life.or(process.name.as_deref()).unwrap_or(process.runtime.name())
}

/// A call that a hook told of.
struct Heard<'a> {
    call: &'a PeerCall,
    caller: String,
    /// The program's own frames and the libraries on its stack, from the outside in.
    own: Vec<&'a str>,
    libraries: Vec<&'a str>,
    /// The last of its own frames, as `flags.py:4`.
    line: Option<&'a str>,
    peer: Option<&'a str>,
    is_late: bool,
    /// The start was seen to wait for its peer.
    is_awaited: bool,
}

impl<'a> Heard<'a> {
    fn of(call: &'a PeerCall, runtime: &dyn Runtime, catalog: &Catalog<'a>, end: Nanos) -> Self {
        let stack = Vec::from_iter(&call.stack);
        let sites = runtime.sites(&stack, catalog);
        let sites = sites[..runtime.inside_step(&stack).len()].iter().rev().flatten();
        let own = Vec::from_iter(sites.clone().filter(|it| it.is_own()));
        let libraries = sites.filter(|it| it.whose == Whose::Library);
        let libraries = Vec::from_iter(libraries.map(|it| it.library).unique());
        let caller = match (own.is_empty(), libraries.is_empty()) {
            (false, _) => own.iter().map(|it| function_of(it)).dedup().join(ARROW),
            (true, false) => libraries.join(ARROW),
            (true, true) => NOBODY.to_owned(),
        };
        Self {
            call,
            caller: stable::key(&caller),
            own: own.iter().map(|it| it.frame.text()).collect(),
            libraries,
            line: own.last().and_then(|it| it.frame.location()),
            peer: call.peer.as_deref(),
            is_late: call.at > end,
            is_awaited: false,
        }
    }

    /// A library's own thread may call on a timer, which a slow start reaches and a quick one does not.
    fn is_steady(&self) -> bool {
        !self.is_late && (!self.call.background || !self.own.is_empty() || self.is_awaited)
    }
}

/// With its file and not its module, whose name only the process that imported it knows.
fn function_of(site: &Site) -> String {
    let file = site.frame.file_and_line().0.unwrap_or(site.frame.module());
    match site.short[1] {
        "" => file.to_owned(),
        function => format!("{function} ({file})"),
    }
}

/// In time order, of all the processes.
fn heard_in<'a>(run: &'a Run, environment: &'a Environment) -> Vec<Heard<'a>> {
    let others = helpers(run).map(|(process, is_launcher, it)| (process.runtime, is_launcher, it));
    let mut all = Vec::new();
    for (kind, is_launcher, part) in others.chain([(environment.runtime, false, run)]) {
        let Some(calls) = part.calls.as_ref().filter(|it| !it.is_empty()) else { continue };
        let runtime = runtime::of(kind);
        let mut catalog = runtime.catalog(part, environment);
        // Such a start lists its libraries only if it takes long enough, which must not rename its calls.
        if runtime.framework(part).is_none() {
            catalog = Catalog { own_package: catalog.own_package, ..Catalog::default() };
        }
        let heard = calls.iter().map(|call| Heard::of(call, runtime, &catalog, run.total));
        // A package manager looks for its own updates now and then.
        all.extend(heard.filter(|it| !is_launcher || !it.own.is_empty()));
    }
    all.sort_by_key(|it| it.call.at);
    // A pool opens more connections as it pleases, and a client connects for a request that was heard already.
    let mut called = BTreeSet::new();
    all.retain(|it| it.peer.is_none_or(|peer| called.insert(peer)) || !it.own.is_empty());
    all
}

fn of_hooks(calls: &[&Heard]) -> Caller {
    let count = |counts: &dyn Fn(&Heard) -> bool| {
        calls.iter().filter(|it| counts(it)).unique_by(|it| (&it.own, &it.libraries)).count()
    };
    let all = count(&|_| true);
    let only_connects = calls.iter().all(|it| !it.call.is_request);
    let through = calls.iter().filter_map(|it| it.libraries.last()).min().filter(|_| only_connects);
    Caller {
        calls: all,
        unsteady: all - count(&|it| it.is_steady()),
        sampled: false,
        through: through.map(|it| (*it).to_owned()),
        late: all - count(&|it| !it.is_late),
        peers: calls.iter().filter_map(|it| it.peer).map(str::to_owned).collect(),
        lines: calls.iter().filter_map(|it| it.line).map(str::to_owned).collect(),
    }
}

/// A peer that the start was seen to wait for, and that no hook told of.
struct Sampled<'a> {
    caller: String,
    peer: &'a str,
    /// Neither a busy machine nor a call that was heard can account for it.
    is_clear: bool,
}

/// Also tells the calls that were `heard` which of them were waited for.
fn sampled_in<'a>(
    run: &'a Run,
    environment: &'a Environment,
    heard: &mut [Heard<'a>],
) -> Vec<Sampled<'a>> {
    let waits = run.critical_path.iter().filter(|leg| leg.wait == Some(WaitKind::Network));
    let waits = waits.filter_map(|leg| Some((leg.on.as_deref()?, leg)));
    let by_peer = waits.filter(|(peer, _)| !peer.starts_with(LOOKUP)).into_group_map();
    // A hook has a host's name, and the sampler its address.
    let port = |peer: &'a str| peer.rsplit(':').next();
    let mut unheard = Vec::new();
    for (peer, legs) in by_peer.into_iter().sorted_by_key(|(_, legs)| legs[0].start) {
        let is_its = |it: &Heard<'a>| it.peer.is_some_and(|it| port(it) == port(peer));
        if !heard.iter().any(is_its) {
            let just_before = legs[0].start - HANDOVER..legs[0].end;
            let mut nameless = heard.iter_mut().filter(|it| it.peer.is_none());
            match nameless.rfind(|it| just_before.contains(&it.call.at)) {
                Some(call) => call.peer = Some(peer),
                None => unheard.push((peer, legs)),
            }
        }
        heard.iter_mut().filter(|it| is_its(it)).for_each(|it| it.is_awaited = true);
    }
    if unheard.is_empty() {
        return Vec::new();
    }

    let is_named =
        |one: &Heard| heard.iter().any(|it| it.call.peer.is_some() && it.caller == one.caller);
    let are_all_named = heard.iter().all(is_named);
    let profile = Profile::of_run(run, environment);
    let stretches = self_time::stretches(run, &profile.gaps).swap_remove(0).1;
    let sampled = unheard.into_iter().map(|(peer, legs)| {
        let (first, process) = (legs[0], &run.processes[legs[0].process]);
        let middle = Nanos(first.start.0.midpoint(first.end.0));
        let step = stretches.get(stretches.partition_point(|it| it.time.end <= middle));
        let step = step.filter(|_| process.reported).map(|it| profile.label(it.item));
        let queued = process.life.as_ref().map_or(Nanos::ZERO, |it| it.queued);
        let waited: Nanos = legs.iter().map(|leg| leg.total()).sum();
        let caller = stable::key(step.unwrap_or(name_of(process)));
        Sampled { caller, peer, is_clear: are_all_named && waited > queued }
    });
    sampled.collect()
}

/// What two starts have shown is steady.
fn of_samples(runs: &[Vec<Sampled>]) -> BTreeMap<String, Caller> {
    let names = BTreeSet::from_iter(runs.iter().flatten().map(|it| &it.caller));
    let of_caller = |name: &String| {
        let ranked = |place: usize, counts: fn(&Sampled) -> bool| {
            let count = |run: &Vec<Sampled>| {
                run.iter().filter(|it| it.caller == *name && counts(it)).count()
            };
            runs.iter().map(count).sorted_by_key(|it| Reverse(*it)).nth(place).unwrap_or(0)
        };
        let calls = ranked(0, |_| true);
        let peers = runs.iter().flatten().filter(|it| it.caller == *name);
        let peers = peers.map(|it| it.peer.to_owned()).collect();
        let unsteady = calls - ranked(1, |it| it.is_clear);
        (name.clone(), Caller { calls, unsteady, sampled: true, peers, ..Caller::default() })
    };
    names.into_iter().map(of_caller).collect()
}
