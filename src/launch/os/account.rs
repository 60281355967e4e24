//! The CPU time that a family or a process has used, cheap enough to be read many times a second.

use foldhash::HashMap;

use super::family::{Family, Members};
use super::request::Request;
use super::{proc, system, table};
use crate::model::Nanos;
use crate::runtime::trace::Reading;

/// A member may also have ended, or left its parent.
const LOOK_EVERY: Nanos = Nanos::from_millis(100);

/// Of its first thread, which `/proc` lists first.
pub fn reading(pid: u32) -> Option<Reading> {
    let threads = table::scheduling(pid)?.threads;
    let (&(cpu, queued), cpu_of_all) = (threads.first()?, threads.iter().map(|it| it.0).sum());
    Some(Reading { at: system::now(), cpu, queued: Some(queued), cpu_of_all })
}

pub struct Account<'a> {
    members: Members<'a>,
    /// When they were last looked for, and the machine's newest process then.
    looked: (Nanos, Option<u32>),
    /// By id: its parent, and what it had used when it was last seen.
    seen: HashMap<u32, (u32, Nanos)>,
    /// Of those that have ended and that no member will wait for.
    lost: Nanos,
    used: Nanos,
}

impl<'a> Account<'a> {
    pub fn of(family: &'a Family) -> Self {
        let (seen, lost, used) = Default::default();
        Self { members: Members::of(family), looked: (system::now(), None), seen, lost, used }
    }

    /// It never falls, though a child is in no count from its end until its parent has waited for it.
    pub fn used(&mut self) -> Nanos {
        let (now, newest) = (system::now(), proc::newest_pid());
        if newest != self.looked.1 || now - self.looked.0 >= LOOK_EVERY {
            self.looked = (now, newest);
            self.members.look_again();
            self.forget_the_dead();
        }
        for process in &self.members.living {
            self.seen.extend(process.cpu_now().map(|cpu| (process.pid, (process.parent, cpu))));
        }
        self.used = self.used.max(self.lost + self.seen.values().map(|(_, cpu)| *cpu).sum());
        self.used
    }

    fn forget_the_dead(&mut self) {
        let is_living = |pid: &u32| self.members.living.iter().any(|it| it.pid == *pid);
        for (pid, (_, cpu)) in &self.seen {
            let line = std::iter::successors(Some(*pid), |pid| Some(self.seen.get(pid)?.0));
            if !line.take(self.seen.len()).any(|pid| is_living(&pid)) {
                self.lost += *cpu;
            }
        }
        self.seen.retain(|pid, _| is_living(pid));
    }

    pub fn pause(&self) {
        self.members.send(Request::Pause);
    }

    pub fn resume(&self) {
        self.members.send(Request::Resume);
    }
}
