//! What the threads and the connections of a start have been doing, from one census to the next.

use std::ops::Range;

use foldhash::HashMap;

use super::census::{Census, Connection, Doing, Member, Thread};
use super::spells::{self, NOTABLE, Spell, Spells};
use crate::model::Nanos;

/// A thread is active while it uses more than one part in so many of the time that it could.
const IDLE_PART: i64 = 5;
/// A thread that has gone back to sleep this often may do so for ever.
const LOOP_TURNS: u32 = 2;

/// A wait that the start may go on after, in words such as "`sleep` sleeps".
pub enum Pending {
    Sleep(String),
    Call(String),
}

pub struct Rest {
    /// The last activity.
    pub since: Nanos,
    pub is_working: bool,
    pub pending: Option<String>,
    /// What looks like a rest may be a wait.
    pub is_doubtful: bool,
}

#[derive(Default)]
pub struct Activity {
    looked: Option<Nanos>,
    /// Of those that count however small they are.
    last_event: Nanos,
    threads: HashMap<u32, ThreadHistory>,
    connections: HashMap<u64, ConnectionHistory>,
}

#[derive(Default)]
struct ThreadHistory {
    last: Thread,
    stopped_running: Nanos,
    work: Spells,
    waits: Spells,
    wait: Option<Wait>,
}

/// Calls, and sleeps of one length, that follow one another are one wait.
struct Wait {
    since: Nanos,
    turns: u32,
    /// Of its last sleep, which began between two looks.
    length: Option<Range<Nanos>>,
    current: Pending,
    /// It takes two looks, since a thread passes through other waits as it wakes.
    seemed_over: Option<Nanos>,
}

#[derive(Default)]
struct ConnectionHistory {
    /// And since when it has been so.
    last: Option<(Connection, Nanos)>,
    spells: Spells,
}

impl Activity {
    pub fn note(&mut self, event: Nanos) {
        self.last_event = self.last_event.max(event);
    }

    pub fn last_event(&self) -> Nanos {
        self.last_event
    }

    /// Of a thread that waits.
    pub fn stopped_running(&self, thread: &Thread) -> Option<Nanos> {
        Some(self.threads.get(&thread.id)?.stopped_running)
    }

    pub fn see(&mut self, census: &Census, pending: impl Fn(&Member) -> Option<Pending>) {
        let now = census.at;
        let before = self.looked.replace(now).unwrap_or(now);
        let mut earlier = std::mem::take(&mut self.threads);
        for member in &census.members {
            for thread in &member.threads {
                let mut history = earlier.remove(&thread.id).unwrap_or_default();
                let pending = thread.leads.then(|| pending(member)).flatten();
                history.see_wait(thread, pending, before, now);
                history.see_work(thread, before, now);
                self.threads.insert(thread.id, history);
            }
        }
        for (id, mut history) in earlier {
            history.end_wait(now);
            history.work.see(now, None);
            if !history.work.is_empty() || !history.waits.is_empty() {
                self.threads.insert(id, history);
            }
        }
        for history in self.threads.values_mut() {
            history.work.forget_until(self.last_event);
            history.waits.forget_until(self.last_event);
        }

        let open = census.connections.as_deref().unwrap_or_default();
        open.iter().for_each(|it| _ = self.connections.entry(it.inode).or_default());
        self.connections.retain(|inode, history| {
            history.see(open.iter().find(|it| it.inode == *inode), before, now);
            history.spells.forget_until(self.last_event);
            history.last.is_some() || !history.spells.is_empty()
        });
    }

    pub fn rest(&self, now: Nanos) -> Rest {
        let (mut all, mut since) = (Vec::new(), self.last_event);
        let (mut is_working, mut is_doubtful, mut pending) = (false, false, None);
        for ThreadHistory { last, work, waits, wait, .. } in self.threads.values() {
            let (worked, has_timer) =
                work.notable(now, wait.as_ref().filter(|it| it.is_loop()).map(|it| it.since));
            let (waited, has_loop) = waits.notable(now, None);
            is_working |=
                work.is_open() && (last.leads || worked.last().is_some_and(|it| it.end == now));
            is_doubtful |= has_timer || has_loop || wait.is_some();
            if last.doing == Doing::Unknown {
                // It may have slept for any time before that.
                since = worked.iter().map(|it| it.end).fold(since, Nanos::max);
            }
            if let Some(wait) = wait {
                match &wait.current {
                    Pending::Sleep(_) if wait.is_loop() && wait.seemed_over.is_none() => {}
                    Pending::Sleep(words) | Pending::Call(words) => pending = Some(words.clone()),
                }
            }
            all.extend(worked.into_iter().chain(waited));
        }
        for ConnectionHistory { last, spells } in self.connections.values() {
            let (calls, has_timer) = spells.notable(now, None);
            all.extend(calls);
            is_doubtful |= has_timer;
            match last.as_ref().map(|(it, _)| (it.awaits_answer, it.peer)) {
                Some((Some(true), peer)) => {
                    pending = Some(format!("it has had no answer from {peer}"))
                }
                Some((None, _)) => is_doubtful = true,
                _ => {}
            }
        }
        Rest { since: spells::last_activity(since, all), is_working, pending, is_doubtful }
    }
}

impl Wait {
    fn is_loop(&self) -> bool {
        self.turns >= LOOP_TURNS
    }
}

impl ThreadHistory {
    fn see_work(&mut self, thread: &Thread, before: Nanos, now: Nanos) {
        let (ran, queued) = (thread.ran - self.last.ran, thread.queued - self.last.queued);
        let is_running = thread.doing == Doing::Running;
        if is_running || ran != Nanos::ZERO || thread.doing != self.last.doing {
            let has_run_on = self.last.doing == Doing::Running && !is_running;
            self.stopped_running = if has_run_on { now.min(before + ran + queued) } else { now };
        }
        let is_active = is_running || (ran.0 > 0 && ran.0 * IDLE_PART >= (now - before - queued).0);
        let spell = Spell { start: before, end: self.stopped_running, size: ran };
        self.work.see(now, is_active.then_some(spell));
        self.last = thread.clone();
    }

    fn see_wait(&mut self, thread: &Thread, pending: Option<Pending>, before: Nanos, now: Nanos) {
        let has_woken = thread.ran != self.last.ran || self.wait.is_none();
        let length = match thread.doing {
            // A shorter one may be for a lock, such as Python's own.
            Doing::Sleep(left) if has_woken && left >= NOTABLE && pending.is_some() => {
                Some(left..if before < now { left + (now - before) } else { Nanos::MAX })
            }
            _ => None,
        };
        let earlier = self.wait.as_ref().and_then(|it| it.length.as_ref());
        let is_shorter = |one: &Range<Nanos>, other: &Range<Nanos>| one.end + NOTABLE < other.start;
        if earlier.zip(length.as_ref()).is_some_and(|(a, b)| is_shorter(a, b) || is_shorter(b, a)) {
            self.end_wait(now);
        }
        match (pending, &mut self.wait) {
            (Some(current), None) => {
                self.waits.see(now, None);
                self.wait = Some(Wait { since: now, turns: 0, length, current, seemed_over: None });
            }
            (Some(current), Some(wait)) => {
                wait.turns += u32::from(has_woken);
                wait.length = length.or(wait.length.take());
                (wait.current, wait.seemed_over) = (current, None);
            }
            (None, Some(wait)) if thread.doing != Doing::Running => match wait.seemed_over {
                None => wait.seemed_over = Some(now),
                Some(_) => self.end_wait(now),
            },
            (None, _) => {}
        }
    }

    fn end_wait(&mut self, now: Nanos) {
        if let Some(Wait { since, seemed_over, .. }) = self.wait.take() {
            let end = seemed_over.unwrap_or(now);
            self.waits.see(now, Some(Spell { start: since, end, size: end - since }));
            self.waits.see(now, None);
        }
    }
}

impl ConnectionHistory {
    fn see(&mut self, connection: Option<&Connection>, before: Nanos, now: Nanos) {
        let traffic = |it: &Connection| (it.sent, it.received);
        let last = self.last.take();
        let unchanged =
            last.as_ref().filter(|(last, _)| connection.map(traffic) == Some(traffic(last)));
        let start = match (&last, connection) {
            (Some((last, _)), _) if last.awaits_answer == Some(true) => Some(before),
            // What comes unasked was the answer to a call that could not be told from a rest.
            (Some((last, since)), Some(it))
                if last.awaits_answer.is_none()
                    && it.received > last.received
                    && (it.sent == last.sent || last.received == 0) =>
            {
                Some(*since)
            }
            // One quick call is a heartbeat, and many in a row are work.
            (Some(_), Some(_)) if unchanged.is_none() => {
                Some(if self.spells.is_open() { before } else { now })
            }
            _ => None,
        };
        self.spells.see(now, start.map(|start| Spell { start, end: now, size: now - start }));
        let since = unchanged.map_or(now, |(_, since)| *since);
        self.last = connection.map(|it| (it.clone(), since));
    }
}
