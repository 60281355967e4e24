//! A run as a call stack that changes over time, which is what flame-graph tools take.
//!
//! The innermost step of the stack is always the one that owns the instant, so a tool's own self times
//! are ours. Where steps cross, one is left and entered again. Sampled frames lie inside the steps.

use std::ops::Range;

use super::samples::WeightedSample;
use super::self_time::{self, Stretch};
use super::{Item, Profile};
use crate::model::Nanos;

pub enum Move<'a> {
    Enter(&'a str),
    Leave(&'a str),
}

/// Balanced, and in time order.
type Moves<'a> = Vec<(Nanos, Move<'a>)>;

pub struct Lane<'a> {
    pub thread: &'a str,
    pub moves: Moves<'a>,
}

fn start_up_thread<'a>(profile: &Profile<'a>) -> &'a str {
    let threads = profile.run.steps.threads();
    threads.iter().find(|thread| !thread.background).map_or("main", |thread| &thread.name)
}

/// Light samples would blur the exact times of all but the longest steps.
fn is_exported(profile: &Profile) -> bool {
    profile.run.sampling.as_ref().is_some_and(|it| !it.is_light)
}

/// Each stack from its thread's name inwards, and its time. A stack can come many times. Steps that
/// are too short to be sampled are stood for by those of them that were.
pub fn totals<'a>(profile: &'a Profile) -> impl Iterator<Item = (Vec<&'a str>, Nanos)> {
    let (steps, start_up) = (&profile.run.steps, start_up_thread(profile));
    profile.items().filter(|item| profile.self_time(*item) > Nanos::ZERO).flat_map(move |item| {
        let around = std::iter::successors(Some(item), |item| profile.parent(*item));
        let mut path: Vec<_> = around.map(|item| profile.label(item)).collect();
        path.push(match item {
            Item::Step(at) if steps.is_background(&steps[at]) => {
                &steps.threads()[steps[at].thread()].name
            }
            _ => start_up,
        });
        path.reverse();
        let (samples, covered) = match is_exported(profile) {
            true => (profile.samples.of_item(item), profile.samples.covered(item)),
            false => (&[][..], Nanos::ZERO),
        };
        let bare = (path.clone(), profile.self_time(item) - covered);
        let stack = move |it| [path.clone(), methods(profile, it)].concat();
        let sampled = samples.iter().map(move |it| (stack(it), it.weight));
        sampled.chain([bare]).filter(|(_, time)| *time > Nanos::ZERO)
    })
}

/// The start-up thread first, and then each background thread that took time.
pub fn lanes<'a>(profile: &'a Profile) -> Vec<Lane<'a>> {
    let threads = profile.run.steps.threads();
    let start_up = start_up_thread(profile);
    let mut is_entered = vec![false; profile.run.steps.len()];
    let lane = |(thread, stretches): (Option<usize>, Vec<Stretch>)| Lane {
        thread: thread.map_or(start_up, |thread| &threads[thread].name),
        moves: moves(profile, &stretches, &mut is_entered),
    };
    self_time::stretches(profile.run, &profile.gaps).into_iter().map(lane).collect()
}

fn moves<'a>(profile: &'a Profile, stretches: &[Stretch], is_entered: &mut [bool]) -> Moves<'a> {
    let parent = |item: &Item| profile.parent(*item);
    let (mut moves, mut stack, mut now) = (Vec::new(), Vec::new(), Nanos::ZERO);
    let items = stretches.iter().map(|Stretch { item, time }| (time.start, time.end, Some(*item)));
    for (start, end, item) in items.chain([(Nanos::MAX, Nanos::MAX, None)]) {
        // After a pause nothing is entered any more.
        let stays =
            |item: &Item| start == now && matches!(*item, Item::Step(step) if is_entered[step]);
        let to_enter: Vec<Item> =
            std::iter::successors(item, parent).take_while(|item| !stays(item)).collect();
        let kept = to_enter.last().map_or(item, parent);
        while let Some(left) = stack.pop_if(|top| Some(*top) != kept) {
            moves.push((now, Move::Leave(profile.label(left))));
            if let Item::Step(step) = left {
                is_entered[step] = false;
            }
        }
        for entered in to_enter.into_iter().rev() {
            moves.push((start, Move::Enter(profile.label(entered))));
            stack.push(entered);
            if let Item::Step(step) = entered {
                is_entered[step] = true;
            }
        }
        moves.extend(item.into_iter().flat_map(|item| sampled_moves(profile, item, start..end)));
        now = end;
    }
    moves
}

/// The methods of a sample inside its step, outermost first.
pub fn methods<'a>(profile: &Profile, sample: &WeightedSample<'a>) -> Vec<&'a str> {
    profile.runtime.inside_step(&sample.stack()).iter().rev().map(|frame| frame.name()).collect()
}

/// Of the frames that were sampled in an item, in that time. They are balanced by themselves.
fn sampled_moves<'a>(profile: &Profile<'a>, item: Item, time: Range<Nanos>) -> Moves<'a> {
    let sightings = if is_exported(profile) { profile.samples.of_item(item) } else { &[] };
    let later = &sightings[sightings.partition_point(|it| it.place.start < time.start)..];
    let inside =
        later.iter().take_while(|it| it.place.start < time.end).filter(|it| !it.place.is_empty());
    let stacks = inside.map(|it| (it.place.clone(), methods(profile, it)));
    let (mut moves, mut entered, mut now) = (Vec::new(), Vec::new(), time.start);
    for (place, stack) in stacks.chain([(time.end..time.end, Vec::new())]) {
        // Halving the odd nanoseconds between two samples leaves one over.
        let is_adjoining = place.start - now <= Nanos(1);
        let pairs = entered.iter().zip(&stack);
        let shared = pairs.take_while(|(one, other)| is_adjoining && one == other).count();
        moves.extend(entered.drain(shared..).rev().map(|method| (now, Move::Leave(method))));
        moves.extend(stack[shared..].iter().map(|method| (place.start, Move::Enter(method))));
        (entered, now) = (stack, place.end);
    }
    moves
}

/// The stretches in which each method was sampled in a step or gap. Of two with the same times, the
/// outer comes first.
pub fn method_spans<'a>(profile: &Profile<'a>, item: Item) -> Vec<(&'a str, Range<Nanos>)> {
    let (mut began, mut spans) = (Vec::new(), Vec::new());
    for (at, change) in sampled_moves(profile, item, Nanos::ZERO..profile.run.total) {
        match change {
            Move::Enter(_) => began.push(at),
            Move::Leave(name) => spans.extend(began.pop().map(|start| (name, start..at))),
        }
    }
    spans.reverse();
    spans
}
