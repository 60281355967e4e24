//! The waits of the critical path that are a cost of their own, since no thread of the start computes for them.

use foldhash::HashMap;
use itertools::Itertools;

use super::labels;
use super::steps::{legs_in, of_program};
use crate::analysis::profile::self_time::{self, Stretch};
use crate::analysis::profile::{Item, Profile};
use crate::model::system::{Leg, WaitKind};
use crate::model::{Cause, Nanos, Run, Totals};
use crate::runtime::vocabulary::PROFILER;

/// In the order of [`Totals::waits`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Timer,
    Polling,
    Peer,
    Other,
}

/// Whose wait it is.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Waiter<'a> {
    /// The label of a step or a gap of the program.
    Step(&'a str),
    /// An index into the run's processes.
    Command(usize),
}

pub struct Idle<'a> {
    pub waiter: Waiter<'a>,
    pub class: Class,
    pub kind: WaitKind,
    pub on: Option<&'a str>,
    pub time: Nanos,
    /// Of one sleep among many.
    pub turn: Nanos,
}

/// Empty for a run whose processes were not sampled.
pub fn of<'a>(profile: &'a Profile) -> Vec<Idle<'a>> {
    let (run, mut all) = (profile.run, Vec::new());
    if run.critical_path.is_empty() {
        return all;
    }
    let own = of_program(run);
    let start = super::steps::program_start(run);
    let mut sleeps = HashMap::<&str, Vec<(Nanos, usize)>>::default();
    for Stretch { item, time } in self_time::stretches(run, &profile.gaps).swap_remove(0).1 {
        for (leg, time) in legs_in(run, &time) {
            let is_own = own.contains(&leg.process) && time.end > start;
            let middle = Nanos(time.start.0.midpoint(time.end.0));
            let Some(kind) =
                kind_of(leg, is_own.then(|| cause_at(profile, item, middle)).flatten())
            else {
                continue;
            };
            let (waiter, name) = match is_own {
                true => (Waiter::Step(profile.label(item)), profile.label(item)),
                false => (
                    Waiter::Command(leg.process),
                    run.processes[leg.process].name.as_deref().unwrap_or(""),
                ),
            };
            let class = match kind {
                WaitKind::Sleep if leg.turn.is_some() => Class::Polling,
                WaitKind::Sleep => Class::Timer,
                WaitKind::Other | WaitKind::Thread => Class::Other,
                _ => Class::Peer,
            };
            if kind == WaitKind::Sleep {
                sleeps.entry(name).or_default().push((leg.start, all.len()));
            }
            let (on, turn) = (leg.on.as_deref(), leg.turn.unwrap_or(leg.total()));
            all.push(Idle { waiter, class, kind, on, time: time.end - time.start, turn });
        }
    }
    // Sleeps of one length, in one place, are a loop.
    for sleeps in sleeps.into_values() {
        let legs = Vec::from_iter(sleeps.iter().dedup_by(|one, other| one.0 == other.0));
        let is_alike = |(one, next): (&&(Nanos, usize), &&(Nanos, usize))| {
            let [one, next] = [one, next].map(|it| all[it.1].turn);
            one + one > next && next + next > one
        };
        if legs.iter().tuple_windows().any(is_alike) {
            sleeps.iter().for_each(|(_, at)| all[*at].class = Class::Polling);
        }
    }
    all
}

/// The run's, with these waits, and without the time that Node's profiler took to start.
pub fn totals(profile: &Profile, idle: &[Idle]) -> Totals {
    let run = profile.run;
    let profiler = profile.start_up_items().filter(|it| profile.label(*it) == PROFILER);
    let probes: i64 = profiler.filter_map(|it| profile.work_by_item.of_item(it).cpu_ns).sum();
    let program_cpu_ns = run.totals.program_cpu_ns.map(|all| (all - probes).max(0));
    let of_class = |class| idle.iter().filter(move |it| it.class == class);
    let classes = [Class::Timer, Class::Polling, Class::Peer, Class::Other];
    let waits = classes.map(|class| of_class(class).map(|it| it.time.0).sum());
    let polling_turn_ns = of_class(Class::Polling).map(|it| it.turn.0).max();
    Totals { polling_turn_ns, program_cpu_ns, ..run.totals }
        .with_waits((!run.critical_path.is_empty()).then_some(waits))
}

/// What the start-up thread, or else the thread that it waited for, was doing by the probe's samples.
fn cause_at(profile: &Profile, item: Item, at: Nanos) -> Option<Cause> {
    let samples = profile.samples.of_item(item);
    let sample = samples.get(samples.partition_point(|it| it.place.end <= at));
    let sample = sample.filter(|it| it.place.start <= at)?;
    Some(profile.waits.behind_one(sample).map_or(sample.cause, |(_, cause)| cause))
}

/// A runtime waits for its threads, its collector and its timers in one and the same call.
fn kind_of(leg: &Leg, cause: Option<Cause>) -> Option<WaitKind> {
    match (leg.wait?, cause) {
        (WaitKind::Thread, _) => None,
        (WaitKind::Other, Some(Cause::Sleeping)) => Some(WaitKind::Sleep),
        (WaitKind::Other, Some(Cause::Network)) => Some(WaitKind::Network),
        (WaitKind::Other, Some(cause)) if !cause.is_wait() => None,
        (kind, _) => Some(kind),
    }
}

/// By process: its program, the script or module that this runs, and a task that is well known.
/// Any other argument may be a secret or an address.
pub fn commands(run: &Run) -> Vec<Option<String>> {
    labels::of(run).into_iter().map(|name| harmless_words(&name.command)).collect()
}

fn harmless_words(command: &str) -> Option<String> {
    const SCRIPTS: [&str; 9] = ["py", "js", "mjs", "cjs", "ts", "jar", "rb", "php", "sh"];
    const TASKS: &str =
        "build check collectstatic compilemessages generate install loaddata migrate seed upgrade";
    let words = Vec::from_iter(command.split(' '));
    let (program, rest) = words.split_first().filter(|it| !it.0.is_empty())?;
    let file =
        rest.iter().find(|it| !it.starts_with('-')).filter(|it| !it.contains([':', '=', '@']));
    let is_script = |file: &&str| file.rsplit_once('.').is_some_and(|it| SCRIPTS.contains(&it.1));
    let code = match rest {
        ["-m", module, ..] if program.starts_with("python") => vec!["-m", module],
        _ => Vec::from_iter(file.and_then(|it| it.rsplit('/').next()).filter(is_script)),
    };
    let task = rest.iter().copied().find(|word| TASKS.split(' ').contains(word));
    Some([*program].into_iter().chain(code).chain(task).dedup().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_keeps_its_code_and_its_task_and_no_other_argument() {
        for (command, kept) in [
            ("python -m django collectstatic --clear", "python -m django collectstatic"),
            ("python3 bin/manage.py migrate shop", "python3 manage.py migrate"),
            ("sh login.sh hunter", "sh login.sh"),
            ("curl -m hunter https://example.com/a.js", "curl"),
        ] {
            assert_eq!(harmless_words(command).unwrap(), kept);
        }
    }
}
