//! What a process has under way while its leading thread waits in a call that does not say for what:
//! a connection that awaits its answer, or another thread at work.
//!
//! Either may be in the background. It is told only if that thread woke when it was over.

use std::path::PathBuf;

use super::sockets::{self, Connection, Socket, Sockets};
use super::{descriptors, threads};
use crate::launch::os;
use crate::model::Nanos;
use crate::model::system::{HANDOVER, INTERVAL, WaitKind};
use crate::runtime;
use crate::runtime::probe::system_line;

const MOST_AT_ONCE: usize = 8;
/// A search is followed by a pause of so many times its length, but of no more than the next.
const PAUSE_PER_SEARCH: i64 = 200;
const LONGEST_PAUSE: Nanos = Nanos::from_millis(250);
/// A process that uses less of a processor has no thread that is worth looking for.
const BUSY: f64 = 0.1;

#[derive(PartialEq)]
enum Worker {
    /// With the link of its descriptor.
    Peer(Connection, PathBuf),
    Thread(u32),
}

struct Errand {
    worker: Worker,
    name: String,
    from: Nanos,
    /// Until when it is known to have gone on, and whether it did so at the last look.
    until: Nanos,
    is_active: bool,
}

/// What the process was last seen to do.
#[derive(Clone, Copy, Default)]
pub struct Lead {
    pub pid: u32,
    pub thread: u32,
    /// Of all its threads.
    pub cpu: Nanos,
    pub woke: Nanos,
    /// Since when that thread has done no more than wake for a moment.
    pub quiet_since: Nanos,
}

#[derive(Default)]
pub struct Errands {
    open: Vec<Errand>,
    /// When the last search was, and the CPU time that the process had used then.
    searched: (Nanos, Nanos),
    next_search: Nanos,
}

impl Errand {
    fn line(&self, pid: u32, verb: &str) -> String {
        let kind = match self.worker {
            Worker::Peer(..) => WaitKind::Network,
            Worker::Thread(_) => WaitKind::Thread,
        };
        system_line(self.until, pid, verb, &[&kind, &self.name, &self.from.0])
    }

    fn has_woken(&self, lead: &Lead) -> bool {
        lead.woke + INTERVAL + INTERVAL >= self.until
    }
}

impl Errands {
    /// While the thread waits. A process that has not run has begun nothing.
    pub fn search(&mut self, lead: &Lead, now: Nanos, sockets: &mut Sockets) {
        let (last, had_used) = self.searched;
        if now < self.next_search || lead.cpu == had_used {
            return;
        }
        let (pid, since) = (lead.pid, last.max(lead.quiet_since));
        for (link, inode) in descriptors::sockets(pid) {
            if let Socket::Outgoing(it) = sockets.find(pid, &link, inode)
                && let Some(age) = sockets.unanswered_for(&it)
            {
                let from = if age == Nanos::ZERO { lead.woke.max(since) } else { now - age };
                let name = sockets::name_of(it.peer);
                self.add(Worker::Peer(it, link), name, from.max(lead.quiet_since), now);
            }
        }
        if (lead.cpu - had_used).share_of(now - since) >= BUSY {
            for thread in threads::all(pid).filter(|it| *it != lead.thread) {
                if let Some((name, 'R')) = threads::state(pid, thread)
                    && !runtime::is_housekeeping(&name)
                {
                    self.add(Worker::Thread(thread), name, since, now);
                }
            }
        }
        let pause = Nanos((os::now() - now).0.saturating_mul(PAUSE_PER_SEARCH));
        (self.searched, self.next_search) = ((now, lead.cpu), now + pause.min(LONGEST_PAUSE));
    }

    fn add(&mut self, worker: Worker, name: String, from: Nanos, until: Nanos) {
        if self.open.len() < MOST_AT_ONCE && self.open.iter().all(|it| it.worker != worker) {
            self.open.push(Errand { worker, name, from, until, is_active: true });
        }
    }

    /// At a look at which the process has run. `at` is halfway from the look before.
    pub fn follow(&mut self, lead: &Lead, at: Nanos, sockets: &mut Sockets, lines: &mut String) {
        for errand in &mut self.open {
            let was_active = errand.is_active;
            errand.is_active = match &errand.worker {
                Worker::Peer(it, link) => link.exists() && sockets.unanswered_for(it).is_some(),
                Worker::Thread(it) => matches!(threads::state(lead.pid, *it), Some((_, 'R' | 'D'))),
            };
            if was_active || errand.is_active {
                errand.until = at;
            }
        }
        let is_over = |it: &mut Errand| !it.is_active && at - it.until > HANDOVER;
        for errand in self.open.extract_if(.., is_over).filter(|it| it.has_woken(lead)) {
            *lines += &errand.line(lead.pid, "awaited");
        }
    }

    /// One that is at work.
    pub fn thread(&self) -> Option<u32> {
        self.open.iter().filter(|it| it.is_active).find_map(|it| match it.worker {
            Worker::Thread(thread) => Some(thread),
            Worker::Peer(..) => None,
        })
    }

    /// Before a wake is noted, which may be too late for those that have ended.
    pub fn expire(&mut self, lead: &Lead, at: Nanos) {
        self.open.retain(|it| it.is_active || at - it.until <= HANDOVER || it.has_woken(lead));
    }

    /// The thread has gone on without them.
    pub fn abandon(&mut self) {
        self.open.retain(|it| !it.is_active);
    }

    /// The end of a process ends them all.
    pub fn finish(&mut self, lead: &Lead, at: Nanos, has_ended: bool, lines: &mut String) {
        for mut errand in self.open.drain(..) {
            if errand.is_active {
                errand.until = at;
                *lines += &errand.line(lead.pid, if has_ended { "awaited" } else { "awaits" });
            } else if errand.has_woken(lead) || (has_ended && at - errand.until <= HANDOVER) {
                *lines += &errand.line(lead.pid, "awaited");
            }
        }
    }
}
