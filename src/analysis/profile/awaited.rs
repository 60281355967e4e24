//! Follows a wait of the start-up thread to the thread that it was for.
//!
//! A future does not say who will complete it. So the thread is the holder of the lock, or else one
//! whose work ended with the wait, or else one that ran the program's own code. A thread that is idle
//! is never the one: its own wait outlasts this one.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::Serialize;

use super::path::{self, Call, Route, Taken};
use super::samples::{FEWEST_SAMPLES, WeightedSample};
use crate::analysis::stats::sums::summed;
use crate::model::sampling::{Glimpse, Sample};
use crate::model::{Cause, Nanos, Sampling};
use crate::runtime::catalog::{Catalog, OWN};
use crate::runtime::interface::Runtime;

/// A probe looks at the other threads ever more rarely, but again within this time, or this part of the
/// wait so far. A thread that is not seen by then has no more work.
const NEXT_LOOK: Nanos = Nanos::from_millis(100);
const NEXT_LOOK_PART: i64 = 8;

/// What another thread did meanwhile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Task<'a> {
    pub thread: &'a str,
    pub method: &'a str,
    /// `application` for the program's own.
    pub library: &'a str,
    pub cause: Cause,
}

/// The thread that was waited for the longest, and the method that it was mostly in.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Awaited<'a> {
    #[serde(flatten)]
    pub task: Task<'a>,
    /// In that thread, from the caller to what took the time.
    pub path: Vec<Call<'a>>,
    /// Of the wait for that thread.
    #[serde(rename = "waitNs")]
    pub time: Nanos,
}

#[derive(Default)]
pub struct Waits<'a> {
    /// By the index of a sample of the start-up thread.
    behind: HashMap<usize, Seen<'a>>,
    /// By innermost call.
    routes: HashMap<u32, Option<Route<'a>>>,
}

#[derive(Clone, Copy)]
struct Seen<'a> {
    at: Nanos,
    call: u32,
    task: Task<'a>,
}

/// Samples in a row at one place, each with its index.
type Wait<'w, 'a> = &'w [(usize, &'a Sample)];

/// What is known of the end of a wait.
enum End<'w, 'a> {
    /// The other threads, just after it.
    Seen(&'w [Seen<'a>]),
    /// The start was over before the next sample.
    Unseen,
    Never,
}

impl<'a> Waits<'a> {
    pub fn of(
        sampling: &'a Sampling,
        is_ready: bool,
        runtime: &dyn Runtime,
        catalog: &Catalog<'a>,
    ) -> Self {
        let mut waits = Self::default();
        let all = waits.look(sampling, runtime, catalog);
        let between = |from: Nanos, to: Nanos| {
            &all[all.partition_point(|it| it.at < from)..all.partition_point(|it| it.at <= to)]
        };
        let own = sampling.samples.iter().enumerate().filter(|(_, it)| it.thread.is_none());
        let own = Vec::from_iter(own.take_while(|_| !all.is_empty()));
        let is_same = |(_, one): &(_, &Sample), (_, next): &(_, &Sample)| {
            one.call == next.call && one.holder == next.holder
        };
        let mut chunks = own.chunk_by(is_same).peekable();
        while let Some(wait) = chunks.next() {
            let (first, last) = (wait[0].1, wait[wait.len() - 1].1);
            let end = match chunks.peek() {
                Some(next) => End::Seen(between(next[0].1.at, next[0].1.at)),
                None if is_ready => End::Unseen,
                None => End::Never,
            };
            waits.behind.extend(match (&first.holder, wait.get(1)) {
                (Some(holder), _) => held(wait, holder, between(first.at, last.at)),
                // What was seen at its first sample belongs to the wait before it.
                (None, Some((_, second))) => inferred(wait, between(second.at, last.at), &end),
                (None, None) => Vec::new(),
            });
        }
        waits
    }

    /// A thread that seems to run, and has used no CPU since it was last seen there, waits in native code.
    fn look(
        &mut self,
        sampling: &'a Sampling,
        runtime: &dyn Runtime,
        catalog: &Catalog<'a>,
    ) -> Vec<Seen<'a>> {
        let mut latest = HashMap::<&str, &Glimpse>::default();
        let seen = sampling.beside.iter().filter_map(|it| {
            let is_still = |last: &Glimpse| (last.call, last.cpu) == (it.call, it.cpu);
            let is_stalled =
                latest.insert(&it.thread, it).is_some_and(is_still) && it.cpu.is_some();
            let stack = sampling.calls.stack(Some(it.call));
            let route = || Route::of(&stack, runtime, catalog);
            let charge = self.routes.entry(it.call).or_insert_with(route).as_ref()?.charge;
            let cause = match runtime.cause(&stack, it.known) {
                Cause::Computing if is_stalled => Cause::Waiting,
                cause => cause,
            };
            let (method, library) = (charge.frame.name(), charge.library);
            let task = Task { thread: &it.thread, method, library, cause };
            Some(Seen { at: it.at, call: it.call, task })
        });
        seen.collect()
    }

    /// Where the thread stood that this sample waited for, and what it was doing.
    pub fn behind_one(&self, sample: &WeightedSample) -> Option<(&Route<'a>, Cause)> {
        let seen = self.behind.get(&sample.index).filter(|_| sample.cause.is_wait())?;
        Some((self.routes[&seen.call].as_ref()?, seen.task.cause))
    }

    pub fn behind(&self, samples: &[&WeightedSample]) -> Option<Awaited<'a>> {
        let waiting = samples.iter().filter(|it| it.cause.is_wait());
        let mut all =
            Vec::from_iter(waiting.filter_map(|it| Some((self.behind.get(&it.index)?, it.time))));
        let (thread, time) =
            *summed(all.iter().map(|(it, time)| (it.task.thread, *time))).first()?;
        all.retain(|(it, _)| it.task.thread == thread);
        if all.len() < FEWEST_SAMPLES {
            return None;
        }
        let method = summed(all.iter().map(|(it, time)| (it.task.method, *time)))[0].0;
        all.retain(|(it, _)| it.task.method == method);
        let task = summed(all.iter().map(|(it, time)| (it.task, *time)))[0].0;
        let taken = all.iter().filter_map(|&(it, time)| {
            Some(Taken { route: self.routes[&it.call].as_ref()?, time, cause: it.task.cause })
        });
        Some(Awaited { task, path: path::of(&Vec::from_iter(taken), &[]), time })
    }
}

/// The runtime has said which thread it is, so all of the wait is for that, whatever it does.
fn held<'a>(wait: Wait, holder: &str, during: &[Seen<'a>]) -> Vec<(usize, Seen<'a>)> {
    let seen = Vec::from_iter(during.iter().filter(|it| it.task.thread == holder));
    let latest = |at: Nanos| seen.get(seen.partition_point(|it| it.at <= at).saturating_sub(1));
    wait.iter().filter_map(|(index, sample)| Some((*index, **latest(sample.at)?))).collect()
}

/// The likeliest thread gets those samples of the wait at which it was seen at work.
fn inferred<'a>(wait: Wait, during: &[Seen<'a>], end: &End) -> Vec<(usize, Seen<'a>)> {
    let mut threads = BTreeMap::<&str, Vec<Seen>>::new();
    during.iter().for_each(|it| threads.entry(it.task.thread).or_default().push(*it));
    let (start, second, last) = (wait[0].1.at, wait[1].1.at, wait[wait.len() - 1].1.at);
    let reaches = |it: &Seen, at: Nanos| {
        at - it.at <= NEXT_LOOK.max(Nanos((it.at - start).0 / NEXT_LOOK_PART))
    };
    // Something has ended the wait. If all that were left slept or read in one method, it was that.
    let lasts = threads.values().map(|seen| &seen[seen.len() - 1]);
    let left = lasts.filter(|it| reaches(it, last) && it.task.cause != Cause::Waiting);
    let is_sole = matches!(end, End::Unseen) && left.map(|it| it.task.method).all_equal();

    let ranked = threads.iter().filter_map(|(thread, seen)| {
        let latest = &seen[seen.len() - 1];
        let (after, has_ended) = match end {
            End::Seen(all) => {
                let after = all.iter().find(|it| it.task.thread == *thread);
                (after, Some(after.is_none_or(|it| it.task.method != latest.task.method)))
            }
            _ => (Some(latest).filter(|it| !is_sole || it.task.cause == Cause::Waiting), None),
        };
        let idle_in = after.filter(|it| it.task.cause.is_wait()).map(|it| it.call);
        let work = Vec::from_iter(seen.iter().filter(|it| Some(it.call) != idle_in));
        let has_moved = seen.iter().any(|it| it.call != latest.call);
        let is_own = work.iter().any(|it| it.task.library == OWN);
        let has_only_waited = work.iter().all(|it| it.task.cause == Cause::Waiting);
        // One that has only waited, and is at work afterwards, was woken by the start-up thread.
        let is_woken = has_only_waited && !has_moved && after.is_some();
        let is_likely = has_ended.unwrap_or(has_moved || is_own) || (is_own && has_moved);
        let [_, .., last_work] = work[..] else { return None };
        let rank = (has_ended, last_work.at, !has_only_waited, is_own, work.len());
        (is_likely && !is_woken && reaches(last_work, last)).then_some((rank, seen, idle_in))
    });
    let Some((_, seen, idle_in)) = ranked.max_by_key(|(rank, ..)| *rank) else { return Vec::new() };
    let at_work = |&(index, sample): &(usize, &Sample)| {
        let at = sample.at.max(second);
        let latest = seen[..seen.partition_point(|it| it.at <= at)].last()?;
        (reaches(latest, at) && Some(latest.call) != idle_in).then_some((index, *latest))
    };
    wait.iter().filter_map(at_work).collect()
}
