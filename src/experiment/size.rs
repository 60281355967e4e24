//! Starts one command under several CPU limits, in rounds, so that whatever the machine does meets them all.

use crate::launch::{LaunchError, Launcher, Start, interrupt};
use crate::model::launch::Launch;
use crate::model::{Cpus, Outcome, Recording};

#[derive(Default)]
pub struct Measured {
    /// The smallest first. A start that was not ready is the last of its limit.
    pub limits: Vec<(Cpus, Recording)>,
    /// The one that the program served on.
    pub port: Option<u16>,
    /// The first start of all, if it failed for another reason than time.
    pub failure: Option<Recording>,
    pub cut_short_by: Option<LaunchError>,
}

/// `limits` are in rising order. The warm-ups have the largest, and each round begins with that.
pub fn measure(
    launcher: &mut Launcher,
    launch: &Launch,
    limits: &[Cpus],
    runs: u32,
    warmups: u32,
) -> Measured {
    let warmups = (0..warmups).flat_map(|_| limits.last()).map(|limit| (*limit, None));
    let rounds =
        (1..=runs).flat_map(|round| limits.iter().rev().map(move |limit| (*limit, Some(round))));
    let mut measured = Measured::default();
    for (limit, round) in warmups.chain(rounds) {
        let known = measured.limits.iter().position(|(other, _)| *other == limit);
        if known.is_some_and(|at| !measured.limits[at].1.reported().is_ready()) {
            continue;
        }
        let mut launch = launch.clone();
        launch.settings.cpus = Some(limit);
        let label = round.map_or(format!("warm-up at {limit}"), |round| {
            format!("run {round} of {runs} at {limit}")
        });
        let started = launcher.start(&launch, &label, false);
        let Start { head, run, port, .. } = match started {
            Ok(start) if !interrupt::is_requested() => start,
            other => {
                measured.cut_short_by = other.err().or(Some(LaunchError::Interrupted));
                break;
            }
        };
        launcher.note(&format!(
            "{label}: {}{}",
            if run.is_ready() { "" } else { "not ready after " },
            run.total
        ));
        measured.port = measured.port.or(port.filter(|_| run.is_ready()));
        match known {
            _ if measured.limits.is_empty()
                && !matches!(run.outcome, Outcome::Ready | Outcome::TimedOut) =>
            {
                measured.failure = Some(Recording::new(head, run));
                break;
            }
            _ if round.is_none() && run.is_ready() => {}
            Some(at) => measured.limits[at].1.push(run),
            None => measured.limits.insert(0, (limit, Recording::new(head, run))),
        }
    }
    if measured.limits.iter().any(|(_, recording)| recording.says_ready()) {
        measured
            .limits
            .iter_mut()
            .for_each(|(_, recording)| recording.require_ready_line("another run"));
    }
    measured
}
