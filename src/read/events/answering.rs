//! Which thread answers a request, of all those that a probe has seen move meanwhile.
//!
//! The probe goes on looking for a moment after the reply. A thread that then stands where it stood during
//! the request was idle there, however deep its stack: the request did not wait for that.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use crate::model::sampling::{Glimpse, Sample};
use crate::model::{Cause, FirstRequest, Nanos, Sampling};
use crate::runtime::interface::Runtime;

/// Makes one sample of each look, where there are only glimpses. `reply` is on their clock.
pub fn sampled(mut sampling: Sampling, reply: Nanos, runtime: &dyn Runtime) -> Sampling {
    if !sampling.samples.is_empty() {
        return sampling;
    }
    let mut glimpses = std::mem::take(&mut sampling.beside);
    glimpses.sort_by_key(|it| it.at);
    // The thread that answered needs a moment to come to rest.
    let settled = reply + Nanos(FirstRequest::AFTERMATH.0 / 3);
    let mut after = HashMap::<&str, HashSet<u32>>::default();
    for it in glimpses.iter().filter(|it| it.at >= settled) {
        after.entry(&it.thread).or_default().insert(it.call);
    }
    let sample = |look: &[Glimpse]| {
        let ranked = look.iter().filter_map(|it| {
            let after = after.get(&*it.thread);
            let stack = sampling.calls.stack(Some(it.call));
            // Back where it was, then at rest elsewhere, and last one that goes on with work of its own.
            let unrest = after.map_or(0, |calls| calls.len().min(2));
            let waits = runtime.cause(&stack, it.known) == Cause::Waiting;
            let is_idle = after.is_some_and(|calls| calls.contains(&it.call));
            (!is_idle).then_some(((Reverse(unrest), !waits, stack.len()), it))
        });
        let chosen = ranked.max_by_key(|(rank, _)| *rank).map(|(_, it)| it);
        let (call, known) = (chosen.map(|it| it.call), chosen.and_then(|it| it.known));
        Sample { at: look[0].at, call, known, ..Sample::default() }
    };
    let samples = glimpses.chunk_by(|one, next| one.at == next.at).map(sample).collect();
    Sampling { samples, ..sampling }
}
