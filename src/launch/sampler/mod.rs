//! Watches every process of a start through `/proc`, and tells what each did as event lines.
//!
//! It only reads, so the program runs as it would alone. Which process the start was waiting for is
//! found later, by the reader of those lines, which knows what happened next.

pub(super) mod births;
pub(super) mod call;
pub(super) mod descriptors;
mod errands;
mod exits;
mod kept;
mod member;
mod meter;
mod orphans;
pub(super) mod sockets;
pub(super) mod state;
pub(super) mod threads;
mod tree;
pub(super) mod watched;

use std::io::{self, PipeWriter};
use std::path::Path;
use std::thread::{self, JoinHandle};

use rustix::time::{ClockId, clock_gettime};

use super::os;
use crate::model::{Nanos, system};
use exits::{Exits, Wake};
pub use meter::{Meter, Metered};
pub use orphans::Adoption;
use tree::Tree;

/// The share of one processor that it may use.
const BUDGET: f64 = 0.015;
/// A costly look is paid off over about so many pauses, since one long pause would hide a whole command.
const INSTALMENTS: f64 = 8.0;
/// What is owed beyond this is paid off as fast as may be.
const MOST_OWED: Nanos = Nanos::from_millis(3);
/// Only costly looks in a row earn a longer pause. One alone may have met a page fault.
const LONGEST_FOR_ONE: Nanos = Nanos::from_millis(24);
/// What quiet looks may save up for costly ones.
const MOST_SAVED: Nanos = Nanos::from_millis(2);
/// After the end of a process come so many looks, each after an eighth of the usual pause.
const QUICK_LOOKS: u32 = 6;
/// A start that only computes has nothing new to show, and may need every processor. So the pause grows to
/// this part of the time for which that has been so.
const CALMING: i64 = 16;
const LONGEST_INTERVAL: Nanos = Nanos::from_millis(16);

pub struct Sampler {
    stop: PipeWriter,
    thread: JoinHandle<String>,
}

impl Sampler {
    /// `events` tells the run's processes from others, and `folder` holds its probes.
    pub fn begin(
        leader: u32,
        spawned: Nanos,
        events: &Path,
        folder: &Path,
        adoption: Adoption,
        meter: Meter,
    ) -> io::Result<Self> {
        let (stopped, stop) = io::pipe()?;
        let tree = Tree::new(leader, spawned, events, folder, adoption);
        meter.begin(spawned);
        let thread = thread::Builder::new().name("sampler".into());
        Ok(Self { stop, thread: thread.spawn(move || sample(tree, Exits::new(stopped), &meter))? })
    }

    /// After a last look.
    pub fn finish(self) -> String {
        drop(self.stop);
        self.thread.join().unwrap_or_default()
    }
}

fn sample(mut tree: Tree, mut exits: Exits, meter: &Meter) -> String {
    let mut pace =
        Pace { saved: MOST_SAVED, at: os::now(), used: own_cpu_time(), ..Pace::default() };
    let (mut wake, mut quick) = (Wake::Time, 0);
    while wake != Wake::Stop {
        tree.look(wake == Wake::Exit);
        tree.tell(meter);
        exits.watch(tree.lasting());
        quick = if wake == Wake::Exit { QUICK_LOOKS } else { quick.saturating_sub(1) };
        let calm = Nanos(tree.has_only_computed_for().0 / CALMING).min(LONGEST_INTERVAL);
        let pause = pace.pause().max(calm);
        wake = exits.pause(if quick > 0 { Nanos(pause.0 / 8) } else { pause });
    }
    meter.follow(None);
    tree.finish()
}

/// Looks less often for as long as the looks cost more than the budget.
#[derive(Default)]
struct Pace {
    /// Of the last look.
    cost: Nanos,
    saved: Nanos,
    at: Nanos,
    used: Nanos,
}

impl Pace {
    fn pause(&mut self) -> Nanos {
        self.pause_at(os::now(), own_cpu_time())
    }

    fn pause_at(&mut self, at: Nanos, used: Nanos) -> Nanos {
        let earned = Nanos(((at - self.at).0 as f64 * BUDGET) as i64);
        let cost = used - self.used;
        let longest =
            Nanos((2.0 * cost.min(self.cost).0 as f64 / BUDGET) as i64).max(LONGEST_FOR_ONE);
        self.saved = (self.saved + earned - cost).min(MOST_SAVED);
        (self.at, self.used, self.cost) = (at, used, cost);
        let owed = Nanos::ZERO.since(self.saved);
        let due = (owed.0 as f64 / INSTALMENTS).max((owed - MOST_OWED).0 as f64);
        system::INTERVAL + Nanos((due / BUDGET) as i64).min(longest)
    }
}

fn own_cpu_time() -> Nanos {
    let time = clock_gettime(ClockId::ThreadCPUTime);
    Nanos::from_secs(time.tv_sec) + Nanos(time.tv_nsec)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of a processor that looks of this cost take in ten seconds, and the last pause.
    fn paced(cost: Nanos) -> (f64, Nanos) {
        let (mut at, mut used, mut pause) = (Nanos::ZERO, Nanos::ZERO, Nanos::ZERO);
        let mut pace = Pace::default();
        while at < Nanos::from_secs(10) {
            (at, used) = (at + pause + cost, used + cost);
            pause = pace.pause_at(at, used);
        }
        (used.share_of(at), pause)
    }

    #[test]
    fn one_costly_look_hides_no_command() {
        let pause = Pace::default().pause_at(Nanos::from_millis(10), Nanos::from_millis(10));
        assert!(pause < Nanos::from_millis(30), "{pause}");
    }

    #[test]
    fn cheap_looks_keep_the_interval_and_costly_ones_the_budget() {
        assert_eq!(paced(Nanos(30_000)).1, system::INTERVAL);
        for cost in [100_000, 500_000, 3_000_000, 20_000_000] {
            assert!((0.014..0.02).contains(&paced(Nanos(cost)).0), "{cost}");
        }
    }
}
