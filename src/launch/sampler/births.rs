//! Finds the processes that have been born since the last look.
//!
//! Ids are handed out in order, so only those up to the newest need a try. Few kernels have
//! `/proc/PID/task/*/children`, and a listing of `/proc` costs as much as the machine has processes.

use foldhash::HashSet;

use super::kept::Kept;
use crate::launch::os::{self, proc};

/// With more new ids than this, a listing is cheaper.
const MOST_TRIED: u32 = 1024;

pub struct Births {
    first: u32,
    /// The machine's newest id at the last look.
    newest: u32,
    load: Kept,
    /// An id is handed out a moment before its process can be seen.
    unseen: Vec<u32>,
    /// All that the last listing had.
    listed: HashSet<u32>,
}

impl Births {
    pub fn after(first: u32) -> Self {
        let (load, (unseen, listed)) = (Kept::at(proc::LOAD.into()), Default::default());
        Self { first, newest: first, load, unseen, listed }
    }

    pub fn has_unseen(&self) -> bool {
        !self.unseen.is_empty()
    }

    /// The ids that may be new, parents before their children.
    pub fn candidates(&mut self) -> Vec<u32> {
        let newest = self.load.read().and_then(|it| proc::newest_pid_in(&it)).unwrap_or_default();
        let last = std::mem::replace(&mut self.newest, newest);
        // The ids wrap around, and a sandbox may not tell the newest.
        if newest == 0 || !(last..=last + MOST_TRIED).contains(&newest) {
            let known = std::mem::replace(&mut self.listed, proc::pids().collect());
            let mut new = Vec::from_iter(self.listed.difference(&known).copied());
            new.sort_by_key(|pid| pid.wrapping_sub(self.first));
            return new;
        }
        let is_process = |pid: &u32| os::cpu_time(*pid).is_some();
        let mut all = Vec::from_iter(self.unseen.drain(..).filter(is_process));
        for pid in last + 1..=newest {
            if is_process(&pid) { all.push(pid) } else { self.unseen.push(pid) }
        }
        all
    }
}
