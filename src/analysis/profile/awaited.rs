//! Follows a wait of the start-up thread to the thread that it was for.
//!
//! A future does not say who will complete it. So the thread is the holder of the lock, or else one
//! whose work ended with the wait, or else one that ran the program's own code.

use std::collections::BTreeMap;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::Serialize;

use super::samples::{FEWEST_SAMPLES, WeightedSample};
use crate::analysis::stats::sums::summed;
use crate::model::sampling::{Glimpse, Sample};
use crate::model::{Cause, Nanos, Sampling};
use crate::runtime::catalog::{Catalog, OWN};
use crate::runtime::interface::Runtime;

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
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Awaited<'a> {
    #[serde(flatten)]
    pub task: Task<'a>,
    /// Of the wait for that thread.
    #[serde(rename = "waitNs")]
    pub time: Nanos,
}

/// By the index of a sample of the start-up thread.
#[derive(Default)]
pub struct Waits<'a>(HashMap<usize, Task<'a>>);

type Seen<'a> = Vec<(&'a Glimpse, Task<'a>)>;

impl<'a> Waits<'a> {
    pub fn of(sampling: &'a Sampling, runtime: &dyn Runtime, catalog: &Catalog<'a>) -> Self {
        let seen = |from: Nanos, to: Nanos| -> Seen {
            let later = &sampling.beside[sampling.beside.partition_point(|it| it.at < from)..];
            let tasks = later.iter().take_while(|it| it.at <= to).filter_map(|it| {
                let stack = sampling.calls.stack(Some(it.call));
                let (charge, cause) =
                    (runtime.charge(&stack, catalog)?, runtime.cause(&stack, None));
                let (method, library) = (charge.frame.name(), charge.library);
                Some((it, Task { thread: &it.thread, method, library, cause }))
            });
            tasks.collect()
        };
        let own = sampling.samples.iter().enumerate().filter(|(_, it)| it.thread.is_none());
        let own = Vec::from_iter(own.take_while(|_| !sampling.beside.is_empty()));
        let mut waits = own.chunk_by(|a, b| a.1.call == b.1.call).peekable();
        let mut tasks = HashMap::default();
        while let Some(wait) = waits.next() {
            // What was seen at its first sample belongs to the wait before it.
            let [_, (_, second), ..] = wait else { continue };
            let last = wait[wait.len() - 1].1;
            let after = waits.peek().map(|next| seen(next[0].1.at, next[0].1.at));
            let Some(chosen) = choose(seen(second.at, last.at), after, last) else { continue };
            for (index, sample) in wait {
                let latest = chosen.partition_point(|(it, _)| it.at <= sample.at);
                tasks.insert(*index, chosen[latest.saturating_sub(1)].1);
            }
        }
        Self(tasks)
    }

    pub fn behind(&self, samples: &[&WeightedSample]) -> Option<Awaited<'a>> {
        let waiting = samples.iter().filter(|it| it.cause == Cause::Waiting);
        let tasks =
            Vec::from_iter(waiting.filter_map(|it| Some((*self.0.get(&it.index)?, it.time))));
        let (thread, time) =
            *summed(tasks.iter().map(|(task, time)| (task.thread, *time))).first()?;
        let its = || tasks.iter().copied().filter(|(task, _)| task.thread == thread);
        let method = summed(its().map(|(task, time)| (task.method, time)))[0].0;
        let task = summed(its().filter(|(task, _)| task.method == method))[0].0;
        (its().count() >= FEWEST_SAMPLES).then_some(Awaited { task, time })
    }
}

/// `after` is None for a wait that lasted to the end of the samples.
fn choose<'a>(during: Seen<'a>, after: Option<Seen>, last: &Sample) -> Option<Seen<'a>> {
    let mut threads = BTreeMap::<&str, Seen>::new();
    during.into_iter().for_each(|it| threads.entry(it.1.thread).or_default().push(it));
    let going_on =
        after.map(|all| HashMap::from_iter(all.iter().map(|(_, it)| (it.thread, it.method))));
    let ranked = threads.into_iter().filter_map(|(thread, seen)| {
        let (glimpse, task) = seen[seen.len() - 1];
        let has_moved = seen.iter().any(|(it, _)| it.call != glimpse.call);
        let has_ended = going_on.as_ref().map(|after| after.get(thread) != Some(&task.method));
        let is_holder = last.holder.as_deref() == Some(thread);
        let is_own = seen.iter().any(|(_, task)| task.library == OWN);
        let is_likely = has_ended.unwrap_or(has_moved || is_own) || (is_own && has_moved);
        let rank =
            (is_holder, has_ended, glimpse.at, is_own, task.cause != Cause::Waiting, seen.len());
        (is_holder || is_likely).then_some((rank, seen))
    });
    ranked.max_by_key(|(rank, _)| *rank).map(|(_, seen)| seen)
}
