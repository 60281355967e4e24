//! A quota that needs no privilege: the program is paused once it has used a period's CPU time.

use std::cell::Cell;
use std::ops::Range;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};

use super::cgroup::{PERIOD, quota};
use crate::launch::os::{self, Account, Family};
use crate::model::{Cpus, Nanos};

const SHORTEST_WAIT: Nanos = Nanos(500_000);

/// On the monotonic clock. One that is not over lasts for ever.
type Log = Mutex<Vec<Range<Nanos>>>;

pub struct Pauser {
    limit: Cpus,
    /// Those that the program may run on.
    processors: u32,
    pauses: Arc<Log>,
    /// The thread ends when the sender is dropped.
    running: Cell<Option<(Sender<()>, JoinHandle<()>)>>,
}

impl Pauser {
    pub fn new(limit: Cpus, processors: u32) -> Self {
        Self { limit, processors, pauses: Arc::default(), running: Cell::default() }
    }

    pub fn begin(&self, family: Family, spawned: Nanos) {
        let (limit, processors, pauses) = (self.limit, self.processors, self.pauses.clone());
        let (sender, lifted) = mpsc::channel();
        let thread =
            thread::spawn(move || hold(&family, limit, processors, spawned, &lifted, &pauses));
        self.running.set(Some((sender, thread)));
    }

    pub fn pauses(&self) -> Vec<Range<Nanos>> {
        self.pauses.lock().unwrap_or_else(PoisonError::into_inner).clone()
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

/// What a period leaves unused is lost, and what it overdraws is taken from the next.
fn hold(
    family: &Family,
    limit: Cpus,
    processors: u32,
    spawned: Nanos,
    lifted: &Receiver<()>,
    pauses: &Log,
) {
    let mut account = Account::of(family);
    let (mut period_end, mut allowed, mut is_paused) = (spawned + PERIOD, quota(limit), false);
    loop {
        let used = account.used();
        while os::now() >= period_end {
            (period_end, allowed) = (period_end + PERIOD, allowed.min(used) + quota(limit));
        }
        if is_paused != (used >= allowed) {
            is_paused = !is_paused;
            switch(pauses, &account, is_paused);
        }
        let soonest = Nanos((allowed - used).0 / i64::from(processors)).max(SHORTEST_WAIT);
        let wait = (period_end - os::now()).min(if is_paused { Nanos::MAX } else { soonest });
        if lifted.recv_timeout(wait.to_duration()) != Err(RecvTimeoutError::Timeout) {
            break;
        }
    }
    if is_paused {
        switch(pauses, &account, false);
    }
}

fn switch(pauses: &Log, account: &Account, is_paused: bool) {
    let mut pauses = pauses.lock().unwrap_or_else(PoisonError::into_inner);
    if is_paused {
        account.pause();
        pauses.push(os::now()..Nanos::MAX);
    } else {
        pauses.last_mut().into_iter().for_each(|last| last.end = os::now());
        account.resume();
    }
}
