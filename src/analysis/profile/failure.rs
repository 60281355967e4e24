//! What a start was doing when it failed or hung.

use super::Profile;
use crate::model::{Cause, Frame, Outcome};

/// The chain of steps, outermost first, that were open on the start-up thread when it went wrong.
pub fn chain(Profile { run, framework, .. }: &Profile) -> Vec<usize> {
    let stuck_in = || framework.map_or(run.steps.last_open(|_| true), |it| it.stuck_in(run));
    let innermost = (!run.is_ready()).then(stuck_in).flatten();
    let mut chain: Vec<_> =
        std::iter::successors(innermost, |&step| run.steps[step].parent()).collect();
    chain.reverse();
    chain
}

/// What the start-up thread of a start that hung was doing, and in whose code.
pub fn hang<'a>(profile: &Profile<'a>) -> Option<(Cause, Option<&'a Frame>)> {
    let &Profile { run, runtime, .. } = profile;
    let failure =
        run.failure.as_ref().filter(|it| it.exception.is_empty() && !it.stack.is_empty())?;
    let stack = Vec::from_iter(&failure.stack);
    let start_up =
        |name: &str| run.steps.threads().iter().any(|it| !it.background && it.name == name);
    let is_blocked =
        failure.waits.iter().any(|wait| wait.holder.is_some() && start_up(&wait.thread));
    let cause = runtime.cause(&stack, is_blocked.then_some(Cause::Waiting).or(failure.known));
    let has_hung = matches!(run.outcome, Outcome::TimedOut | Outcome::Unknown);
    has_hung.then(|| (cause, runtime.nearest(&stack, &profile.catalog).map(|it| it.frame)))
}
