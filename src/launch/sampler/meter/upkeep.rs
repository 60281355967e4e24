//! The CPU time of the threads that compile, collect garbage or are a probe's, and the largest process so far.

use foldhash::HashMap;
use procfs_core::process::Status;

use crate::launch::os::proc;
use crate::launch::sampler::threads;
use crate::model::Nanos;
use crate::runtime;

#[derive(Default)]
pub struct Upkeep {
    threads: HashMap<u32, Thread>,
    pub peak_bytes: Option<i64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Thread {
    /// A thread names itself only once it runs, so one look does not tell.
    New,
    Programs,
    /// With its CPU time when it was last seen.
    Upkeep(Nanos),
}

impl Upkeep {
    pub fn look_at(&mut self, pid: u32) {
        self.peak_bytes = self.peak_bytes.max(peak_of(pid));
        for id in threads::all(pid).filter(|id| *id != pid) {
            let known = self.threads.get(&id).copied();
            let is_named = || threads::state(pid, id).is_some_and(|it| runtime::is_upkeep(&it.0));
            let ran =
                || Some(threads::times_in(&proc::short(pid, &format!("task/{id}/schedstat"))?)?.0);
            let thread = match known {
                Some(Thread::Programs) => continue,
                Some(Thread::Upkeep(last)) => Thread::Upkeep(ran().unwrap_or(last)),
                _ if is_named() => Thread::Upkeep(ran().unwrap_or_default()),
                Some(Thread::New) if ran() > Some(Nanos::ZERO) => Thread::Programs,
                _ => Thread::New,
            };
            self.threads.insert(id, thread);
        }
    }

    pub fn cpu(&self) -> Nanos {
        let of = |it: &Thread| if let Thread::Upkeep(cpu) = it { *cpu } else { Nanos::ZERO };
        self.threads.values().map(of).sum()
    }
}

pub fn peak_of(pid: u32) -> Option<i64> {
    Some(proc::read::<Status>(pid, "status")?.vmhwm? as i64 * 1024)
}
