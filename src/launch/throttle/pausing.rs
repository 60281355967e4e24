//! A quota that needs no privilege: the program is paused once it has used a period's CPU time.

use std::cell::Cell;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use crate::launch::os::{self, Account, Family};
use crate::model::{Cpus, Nanos};

const SHORTEST_WAIT: Nanos = Nanos(500_000);

#[derive(Clone)]
struct Loop {
    processors: u32,
    quota: Nanos,
    period: Nanos,
    /// On the monotonic clock. One that is not over lasts for ever.
    pauses: Arc<Mutex<Vec<Range<Nanos>>>>,
}

pub struct Pauser {
    shared: Loop,
    /// The thread ends when the sender is dropped.
    running: Cell<Option<(Sender<()>, JoinHandle<()>)>>,
}

impl Pauser {
    pub fn new(limit: Cpus, [quota, period]: [Nanos; 2]) -> Self {
        let shared = Loop { processors: limit.processors(), quota, period, pauses: Arc::default() };
        Self { shared, running: Cell::default() }
    }

    pub fn begin(&self, family: Family, spawned: Nanos) {
        let (shared, (sender, lifted)) = (self.shared.clone(), mpsc::channel());
        self.running
            .set(Some((sender, thread::spawn(move || shared.run(&family, spawned, &lifted)))));
    }

    pub fn pauses(&self) -> Vec<Range<Nanos>> {
        self.shared.pauses.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn lift(&self) {
        if let Some((sender, thread)) = self.running.take() {
            drop(sender);
            let _ = thread.join();
        }
    }
}

impl Drop for Pauser {
    fn drop(&mut self) {
        self.lift();
    }
}

impl Loop {
    /// What a period leaves unused is lost, and what it overdraws is taken from the next.
    fn run(&self, family: &Family, spawned: Nanos, lifted: &Receiver<()>) {
        let mut account = Account::of(family);
        let (mut period_end, mut allowed, mut is_paused) =
            (spawned + self.period, self.quota, false);
        loop {
            let used = account.used();
            while os::now() >= period_end {
                (period_end, allowed) = (period_end + self.period, allowed.min(used) + self.quota);
            }
            if is_paused != (used >= allowed) {
                is_paused = !is_paused;
                self.switch(&account, is_paused);
            }
            let soonest = Nanos((allowed - used).0 / i64::from(self.processors)).max(SHORTEST_WAIT);
            let wait = (period_end - os::now()).min(if is_paused { Nanos::MAX } else { soonest });
            if lifted.recv_timeout(wait.to_duration()) != Err(RecvTimeoutError::Timeout) {
                break;
            }
        }
        if is_paused {
            self.switch(&account, false);
        }
    }

    fn switch(&self, account: &Account, is_paused: bool) {
        let mut pauses = self.pauses.lock().unwrap_or_else(PoisonError::into_inner);
        if is_paused {
            account.pause();
            pauses.push(os::now()..Nanos::MAX);
        } else {
            pauses.last_mut().into_iter().for_each(|last| last.end = os::now());
            account.resume();
        }
    }
}
