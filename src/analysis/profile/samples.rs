//! Gives each sample to the step or gap that it fell in, with the time that it stands for.

use std::ops::Range;

use foldhash::HashMap;
use itertools::Itertools;

use super::phases::Slice;
use super::self_time::{self, Item, Stretch};
use crate::model::sampling::{Calls, Sample};
use crate::model::system::WaitKind;
use crate::model::{Cause, Frame, Nanos, Run, Sampling};
use crate::runtime::interface::Runtime;

/// Fewer samples are no evidence.
pub const FEWEST_SAMPLES: usize = 5;

/// A sample that came late stands for more time, but for no more than this many intervals a side.
const REACH: i64 = 3;

/// A thread that seems to run, and has used no CPU in this many samples, waits where the JVM does not
/// show it: for another thread's static initializer, or in a native library.
const STALLED_AFTER: usize = 3;

/// A step of fewer intervals than this may get no sample.
const SHORT: i64 = 2;

/// A sample, or the part of a timed event, in one step or gap.
#[derive(Clone)]
pub struct WeightedSample<'a> {
    /// Its place among the run's samples.
    pub index: usize,
    pub sample: &'a Sample,
    calls: &'a Calls,
    pub cause: Cause,
    /// The part of the item's self time that it stands for.
    pub time: Nanos,
    /// What it counts for in a sum over many steps. Most short steps get no sample, so one that falls
    /// in a short step stands for the others too.
    pub weight: Nanos,
    /// Where a timeline shows it. No two overlap, and each lies in its item's self time.
    pub place: Range<Nanos>,
}

impl<'a> WeightedSample<'a> {
    /// From the innermost frame outwards.
    pub fn stack(&self) -> Vec<&'a Frame> {
        self.calls.stack(self.sample.call)
    }

    /// Whether it is an event with a length, and no sample.
    pub fn is_timed(&self) -> bool {
        self.sample.length.is_some()
    }
}

#[derive(Default)]
struct Placed<'a> {
    weighted: Vec<WeightedSample<'a>>,
    /// The self time that lies where there was sampling.
    watched: Nanos,
    /// The part of that which the weights of samples stand for, its own or other steps'.
    covered: Nanos,
}

/// Empty for a run that was not sampled.
#[derive(Default)]
pub struct SamplesByItem<'a>(HashMap<Item, Placed<'a>>);

impl<'a> SamplesByItem<'a> {
    pub fn of(run: &Run, runtime: &dyn Runtime, sampling: &'a Sampling, gaps: &[Slice]) -> Self {
        let samples = sampling.samples.iter().map(|it| it.thread).zip(0..).into_group_map();

        let mut all = HashMap::default();
        for (thread, stretches) in self_time::stretches(run, gaps) {
            let mut items = HashMap::<Item, Placed>::default();
            let mut weighted =
                weigh(runtime, sampling, samples.get(&thread).map_or(&[], Vec::as_slice));
            if thread.is_none() {
                weighted
                    .iter_mut()
                    .for_each(|it| it.cause = unseen_wait(run, it).unwrap_or(it.cause));
            }

            // The probe stops at the program's own ready, which may be before the end of the run.
            let until = run.instants.own_ready.or(sampling.until).unwrap_or(Nanos::MAX);
            let mut next = 0;
            for Stretch { item, time } in &stretches {
                let placed = items.entry(*item).or_default();
                placed.watched += time.end.min(until).since(time.start.max(sampling.from));

                while let Some(it) = weighted.get(next) {
                    let (sample, is_timed) = (it.sample, it.is_timed());
                    if sample.at >= time.end {
                        break;
                    }
                    let place = it.place.start.max(time.start)..it.place.end.min(time.end);
                    if if is_timed { !place.is_empty() } else { sample.at >= time.start } {
                        let (time, weight) = match is_timed {
                            true => (place.end - place.start, place.end - place.start),
                            false => (overlap(&stretches, *item, &it.place), it.time),
                        };
                        placed.weighted.push(WeightedSample { place, time, weight, ..*it });
                    }
                    if is_timed && it.place.end > time.end {
                        break;
                    }
                    next += 1;
                }
            }
            share_out(items.values_mut().collect(), sampling);
            all.extend(items);
        }
        Self(all)
    }

    /// The part of an item's self time that the weights of all the samples stand for.
    pub fn covered(&self, item: Item) -> Nanos {
        self.0.get(&item).map_or(Nanos::ZERO, |placed| placed.covered)
    }

    /// In time order.
    pub fn of_item(&self, item: Item) -> &[WeightedSample<'a>] {
        self.0.get(&item).map_or(&[], |placed| &placed.weighted)
    }
}

/// V8's samples have no CPU time, and show a call that blocks as one that computes. The system knows better.
fn unseen_wait(run: &Run, it: &WeightedSample) -> Option<Cause> {
    let (sample, legs) = (it.sample, &run.critical_path);
    if it.cause != Cause::Computing || sample.cpu.is_some() || it.is_timed() {
        return None;
    }
    let leg = legs.get(legs.partition_point(|leg| leg.end <= sample.at))?;
    match leg.wait.filter(|_| leg.start <= sample.at && run.processes[leg.process].reported)? {
        WaitKind::Sleep => Some(Cause::Sleeping),
        WaitKind::Network => Some(Cause::Network),
        WaitKind::Disk => Some(Cause::Disk),
        WaitKind::Thread => None,
        WaitKind::Lock | WaitKind::Pipe | WaitKind::Other => Some(Cause::Waiting),
    }
}

/// How much of a sample's reach lies in its own item, and not in a pause or a step inside that.
fn overlap(stretches: &[Stretch], item: Item, reach: &Range<Nanos>) -> Nanos {
    let later = &stretches[stretches.partition_point(|it| it.time.end <= reach.start)..];
    let own = later.iter().take_while(|it| it.time.start < reach.end).filter(|it| it.item == item);
    let times = own.map(|it| it.time.end.min(reach.end).since(it.time.start.max(reach.start)));
    times.sum::<Nanos>().max(Nanos(1))
}

impl Placed<'_> {
    /// Of its timed events, or of its samples.
    fn sum(&self, timed: bool) -> Nanos {
        self.weighted.iter().filter(|it| it.is_timed() == timed).map(|it| it.weight).sum()
    }

    fn left(&self) -> Nanos {
        self.watched.since(self.sum(true))
    }
}

/// Of one thread. What the timed events leave of an item's self time goes to its samples, by how far
/// each reaches. For the weights, the short items pool their time.
fn share_out(items: Vec<&mut Placed>, sampling: &Sampling) {
    let is_short = |it: &Placed| it.watched.0 < sampling.interval.0.saturating_mul(SHORT);
    let short = || items.iter().filter(|it| is_short(it));
    let pool: Nanos = short().map(|it| it.left()).sum();
    let reach: Nanos = short().map(|it| it.sum(false)).sum();
    let seen = pool.min(reach);
    for placed in items {
        let (left, own_reach) = (placed.left(), placed.sum(false));
        let is_short = is_short(placed);
        let shared = match is_short {
            true => scaled(left, seen, pool),
            false => scaled(left, own_reach, own_reach),
        };
        placed.covered = placed.sum(true) + shared;
        let inside = placed.weighted.iter().filter(|it| !it.is_timed()).map(|it| it.time).sum();
        for it in placed.weighted.iter_mut().filter(|it| !it.is_timed()) {
            it.time = scaled(it.time, left, inside);
            it.weight = if is_short { scaled(it.weight, seen, reach) } else { it.time };
        }
    }
}

/// Rounded down, and nothing where `by` is nothing.
fn scaled(time: Nanos, times: Nanos, by: Nanos) -> Nanos {
    let product = i128::from(time.0) * i128::from(times.0);
    Nanos(product.checked_div(by.0.into()).and_then(|it| it.try_into().ok()).unwrap_or(0))
}

/// Of one thread. A sample reaches halfway to its neighbours, and none lies inside a timed event.
fn weigh<'a>(
    runtime: &dyn Runtime,
    sampling: &'a Sampling,
    indexes: &[usize],
) -> Vec<WeightedSample<'a>> {
    let end_of = |sample: &Sample| sample.at + sample.length.unwrap_or_default();
    let (mut kept, mut busy_until) = (Vec::<(usize, &Sample)>::new(), Nanos::ZERO);
    for (index, sample) in indexes.iter().map(|index| (*index, &sampling.samples[*index])) {
        if sample.at >= busy_until {
            busy_until = end_of(sample);
            kept.push((index, sample));
        }
    }
    let reach = Nanos(sampling.interval.0.max(1).saturating_mul(REACH));
    let toward = |neighbour: Option<&Sample>, distance: &dyn Fn(&Sample) -> Nanos| match neighbour {
        Some(timed) if timed.length.is_some() => distance(timed).min(reach),
        Some(other) => Nanos(distance(other).0 / 2).min(reach),
        None => Nanos(sampling.interval.0.max(0) / 2),
    };
    let (mut weighted, calls) = (Vec::new(), &sampling.calls);
    let is_stalled = |one: &(usize, &Sample), other: &(usize, &Sample)| {
        one.1.call == other.1.call && one.1.cpu.is_some() && one.1.cpu == other.1.cpu
    };
    for same in kept.chunk_by(is_stalled) {
        let known = same[same.len() / 2].1.known;
        let cause = match runtime.cause(&calls.stack(same[0].1.call), known) {
            Cause::Computing if same.len() >= STALLED_AFTER => Cause::Waiting,
            cause => cause,
        };
        for &(index, sample) in same {
            let at = weighted.len();
            let earlier = at.checked_sub(1).map(|at| kept[at].1);
            let before = toward(earlier, &|other| sample.at - end_of(other));
            let after = toward(kept.get(at + 1).map(|it| it.1), &|other| other.at - sample.at);
            let place = match sample.length {
                Some(_) => sample.at..end_of(sample),
                None => sample.at - before..sample.at + after,
            };
            let time = (place.end - place.start).max(Nanos(1));
            let weight = time;
            weighted.push(WeightedSample { index, sample, calls, cause, time, weight, place });
        }
    }
    weighted
}
