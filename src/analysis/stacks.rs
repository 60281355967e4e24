//! A run as a call stack that changes over time, which is what flame-graph tools take.
//!
//! The top of the stack is always the step that owns the instant, so a tool's own self times are
//! ours. Where steps cross, one is left and entered again.

use super::profile::Profile;
use super::self_time;
use crate::model::Nanos;

pub enum Move<'a> {
    Enter(&'a str),
    Leave(&'a str),
}

pub struct Lane<'a> {
    pub thread: &'a str,
    /// Balanced, and in time order.
    pub moves: Vec<(Nanos, Move<'a>)>,
}

/// A step by its index, or a gap.
#[derive(Clone, Copy, PartialEq)]
enum Frame {
    Step(usize),
    Gap(usize),
}

/// The start-up thread first, and then each background thread that took time.
pub fn lanes<'a>(profile: &'a Profile) -> Vec<Lane<'a>> {
    let threads = profile.run.steps.threads();
    let mut stretches = vec![Vec::new(); threads.len() + 1];
    self_time::sweep(profile.run, |thread, step, stretch| {
        if let Some(step) = step {
            stretches[thread.map_or(0, |thread| thread + 1)].push((
                stretch.start,
                stretch.end,
                Frame::Step(step),
            ));
        }
    });
    stretches[0].extend(
        profile.gaps.iter().enumerate().map(|(i, gap)| (gap.start, gap.end(), Frame::Gap(i))),
    );
    stretches[0].sort_by_key(|(start, ..)| *start);

    let start_up =
        threads.iter().find(|thread| !thread.background).map_or("main", |thread| &thread.name);
    let names = std::iter::once(start_up).chain(threads.iter().map(|thread| thread.name.as_str()));
    let busy = names
        .zip(stretches)
        .enumerate()
        .filter(|(lane, (_, stretches))| *lane == 0 || !stretches.is_empty());
    let mut is_entered = vec![false; profile.run.steps.len()];
    busy.map(|(_, (thread, stretches))| Lane {
        thread,
        moves: moves(profile, &stretches, &mut is_entered),
    })
    .collect()
}

fn moves<'a>(
    profile: &'a Profile,
    stretches: &[(Nanos, Nanos, Frame)],
    is_entered: &mut [bool],
) -> Vec<(Nanos, Move<'a>)> {
    let steps = &profile.run.steps;
    let label = |frame| match frame {
        Frame::Step(step) => steps.label(&steps[step]),
        Frame::Gap(gap) => profile.gaps[gap].name.as_str(),
    };
    let parent = |frame: &Frame| match *frame {
        Frame::Step(step) => steps[step].parent().map(Frame::Step),
        Frame::Gap(_) => None,
    };
    let (mut moves, mut stack, mut now) = (Vec::new(), Vec::new(), Nanos::ZERO);
    let frames = stretches.iter().map(|(start, end, frame)| (*start, *end, Some(*frame)));
    for (start, end, frame) in frames.chain([(Nanos::MAX, Nanos::MAX, None)]) {
        // After a pause nothing is entered any more.
        let stays =
            |frame: &Frame| start == now && matches!(*frame, Frame::Step(step) if is_entered[step]);
        let to_enter: Vec<Frame> =
            std::iter::successors(frame, parent).take_while(|frame| !stays(frame)).collect();
        let kept = to_enter.last().map_or(frame, parent);
        while let Some(left) = stack.pop_if(|top| Some(*top) != kept) {
            moves.push((now, Move::Leave(label(left))));
            if let Frame::Step(step) = left {
                is_entered[step] = false;
            }
        }
        for entered in to_enter.into_iter().rev() {
            moves.push((start, Move::Enter(label(entered))));
            stack.push(entered);
            if let Frame::Step(step) = entered {
                is_entered[step] = true;
            }
        }
        now = end;
    }
    moves
}
