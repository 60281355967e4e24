//! Decides from one census after another when a server was ready.

// A server is ready at its last activity. That is 25 ms of computing in one go, a module that is loaded, a port that is
// opened, a process that begins or ends, a connection that awaits its answer, or a main thread's sleep or wait. It is
// not the work of a compiler, a collector or a probe, work of a like size that keeps coming back, an idle connection,
// or a shell or a master that waits for the server. A master that listens before its workers have loaded, as gunicorn's
// does, is not ready until one of them accepts.

use std::collections::{BTreeMap, BTreeSet};

use super::activity::{Activity, Pending};
use super::census::{Census, Doing, Member};
use super::roles;
use super::spells::QUIET;
use crate::model::Nanos;
use crate::model::launch::{Served, ServingRule};

/// How long the quiet must last where it may be a wait.
pub const QUIET_IN_DOUBT: Nanos = Nanos::from_secs(10);
/// And where nothing is left that could accept.
const QUIET_IF_PARKED: Nanos = Nanos::from_millis(500);
/// A server's `main` that sleeps this long has nothing more to do. A script before the server may mean it.
const LONG_SLEEP: Nanos = Nanos::from_secs(59);
const ENDLESS_SLEEP: Nanos = Nanos::from_secs(59 * 60);

pub enum Verdict {
    Ready(Served),
    /// It is ready if nothing more happens.
    Quiet,
    Working,
    /// But a debugger's.
    NoPort,
    /// With why, as the end of a sentence about this port.
    Held(u16, String),
}

#[derive(Default)]
pub struct Rule {
    /// By `--ready-listen`.
    is_asked: bool,
    pub activity: Activity,
    pids: Vec<u32>,
    /// Those that are listened on, but for debuggers.
    ports: BTreeSet<u16>,
    debuggers: BTreeSet<u16>,
    /// By port, the processes that have waited for a connection on it.
    servers: BTreeMap<u16, BTreeSet<u32>>,
    /// When the last port got its first.
    accepted: Nanos,
    had_outsider: bool,
}

impl Rule {
    pub fn new(is_asked: bool) -> Self {
        Self { is_asked, ..Self::default() }
    }

    /// No instant before this can turn out to be the end.
    pub fn earliest(&self) -> Nanos {
        if self.is_asked && self.has_server() { self.accepted } else { self.activity.last_event() }
    }

    pub fn has_server(&self) -> bool {
        !self.servers.is_empty()
    }

    /// With the instant at which it was ready, or would have been. `may_speak` is asked whether the program may
    /// yet say so itself.
    pub fn judge(&mut self, census: &Census, may_speak: impl FnOnce() -> bool) -> (Nanos, Verdict) {
        self.see(census);
        let now = census.at;
        let Some(port) = self.port(census) else { return (now, Verdict::NoPort) };
        let ready = |rule| Verdict::Ready(Served { rule, port });
        let outsider = census.members.iter().find(|it| self.is_outsider(it, census));
        // Between two children, a script may seem to wait for the server alone.
        let had_outsider = std::mem::replace(&mut self.had_outsider, outsider.is_some());
        let rest = self.activity.rest(now);
        let accepts_on_all = self.ports.iter().all(|it| self.servers.contains_key(it));
        let mut holders = census.members.iter().filter(|it| self.holds(it));
        let is_hidden = holders.all(|it| it.threads.iter().all(|it| it.doing == Doing::Unknown));

        if self.is_asked && is_hidden {
            return (now, ready(ServingRule::Listens));
        }
        if self.is_asked && accepts_on_all {
            let is_late = now - self.accepted >= QUIET_IN_DOUBT && !rest.is_working;
            let is_ready = (outsider.is_none() && !had_outsider) || is_late;
            return (
                self.accepted,
                if is_ready { ready(ServingRule::Accepts) } else { Verdict::Quiet },
            );
        }
        // A worker that has changed its user may be closed even to that user.
        let may_serve =
            |it: &Member| *it.doing() == Doing::Unknown && self.is_of_holder(it, census);
        let obstacle = match outsider {
            _ if self.is_asked => None,
            _ if is_hidden => Some("this system does not show what it is doing".to_owned()),
            _ if census.members.iter().any(|it| roles::runs_tests(&it.words)) => {
                Some("it runs tests, which end with their exit".to_owned())
            }
            _ if !self.has_server() && !census.members.iter().any(may_serve) => {
                Some("nothing accepts connections there".to_owned())
            }
            Some(Member { name, .. }) if rest.pending.is_none() => {
                Some(format!("that may be a helper's, since `{name}` does not listen"))
            }
            _ => None,
        };
        let is_sure = || {
            let has_part = |it: &Member| self.holds(it) || self.only_waits(it);
            let is_over = |it: &Member| {
                self.is_parked(it, census) || matches!(it.doing(), Doing::Child | Doing::Signal)
            };
            !rest.is_doubtful
                && match self.is_asked {
                    true => census.members.iter().all(|it| is_over(it) && !may_wake(it)),
                    false => {
                        accepts_on_all
                            && census.connections.is_some()
                            && census.members.iter().all(|it| has_part(it) || is_over(it))
                            && !may_speak()
                    }
                }
        };
        let (quiet, least) =
            (now - rest.since, if self.is_asked { QUIET_IF_PARKED } else { QUIET });
        let verdict = match obstacle.or(rest.pending.clone()) {
            _ if rest.is_working => Verdict::Working,
            Some(why) => Verdict::Held(port, why),
            None if quiet < least || (quiet < QUIET_IN_DOUBT && !is_sure()) => Verdict::Quiet,
            None if !self.is_asked => ready(ServingRule::Quiet),
            None if self.has_server() => ready(ServingRule::Accepts),
            None => ready(ServingRule::Listens),
        };
        let at = if rest.is_working { now } else { rest.since };
        (if self.is_asked && self.has_server() { self.accepted } else { at }, verdict)
    }

    fn see(&mut self, census: &Census) {
        let mut activity = std::mem::take(&mut self.activity);
        activity.see(census, |member| self.pending(member, census));
        let threads = || {
            census.members.iter().flat_map(|it| it.threads.iter().map(move |thread| (it, thread)))
        };
        for (_, thread) in threads() {
            if let Doing::Debugs(ports) = &thread.doing {
                self.debuggers.extend(ports);
            }
        }
        let ports = census.members.iter().flat_map(|it| &it.ports).copied();
        let ports = BTreeSet::from_iter(ports.filter(|it| !self.debuggers.contains(it)));
        let pids = Vec::from_iter(census.members.iter().map(|it| it.pid));
        if ports != self.ports || pids != self.pids {
            activity.note(census.at);
        }
        self.servers.retain(|port, _| ports.contains(port));
        for (member, thread) in threads() {
            let Doing::Accepts(accepted) = &thread.doing else { continue };
            for port in accepted.iter().filter(|it| ports.contains(it)) {
                if !self.servers.contains_key(port) {
                    let at = activity.stopped_running(thread).filter(|_| self.ports.contains(port));
                    self.accepted = self.accepted.max(at.unwrap_or(census.at));
                    activity.note(self.accepted);
                }
                self.servers.entry(*port).or_default().insert(member.pid);
            }
        }
        (self.activity, self.ports, self.pids) = (activity, ports, pids);
    }

    /// A helper is the program's child, or was started before it. Of the program's ports this is the lowest.
    fn port(&self, census: &Census) -> Option<u16> {
        let is_served = |port: &&u16| {
            self.ports.contains(port) && (self.servers.contains_key(port) || !self.has_server())
        };
        let port_of = |it: &Member| it.ports.iter().find(is_served).copied();
        let is_topmost = |it: &&Member| census.ancestry(it).skip(1).all(|it| port_of(it).is_none());
        let holders = census.members.iter().filter(|it| port_of(it).is_some());
        port_of(holders.filter(is_topmost).max_by_key(|it| it.pid)?)
    }

    fn holds(&self, member: &Member) -> bool {
        !member.ports.is_disjoint(&self.ports)
    }

    fn is_of_holder(&self, member: &Member, census: &Census) -> bool {
        census.ancestry(member).any(|it| self.holds(it))
    }

    fn serves(&self, member: &Member) -> bool {
        self.servers.values().any(|pids| pids.contains(&member.pid))
    }

    /// For other processes, which are judged for themselves.
    fn only_waits(&self, member: &Member) -> bool {
        match member.doing() {
            Doing::Child | Doing::Signal | Doing::Input => true,
            Doing::Idle if member.threads.iter().any(|it| it.doing == Doing::Child) => true,
            _ => member.is_launcher || roles::is_debugger(&member.words),
        }
    }

    fn is_parked(&self, member: &Member, census: &Census) -> bool {
        let is_trusted = self.is_asked || self.is_of_holder(member, census);
        let least = if is_trusted { LONG_SLEEP } else { ENDLESS_SLEEP };
        matches!(member.doing(), Doing::Sleep(left) if *left >= least)
            || roles::only_keeps_alive(&member.words)
    }

    /// It may be the program, which has yet to listen.
    fn is_outsider(&self, member: &Member, census: &Census) -> bool {
        !self.is_of_holder(member, census)
            && !self.only_waits(member)
            && !self.is_parked(member, census)
    }

    fn pending(&self, member: &Member, census: &Census) -> Option<Pending> {
        let name = &member.name;
        let is_above = |it: &Member| census.ancestry(it).skip(1).any(|it| it.pid == member.pid);
        let is_master = || census.members.iter().any(|it| self.serves(it) && is_above(it));
        // An event loop has other threads look up its names.
        let mut all = member.threads.iter().map(|it| &it.doing);
        let lookup = all.find(|it| matches!(it, Doing::Call(on) if on.starts_with("name server")));
        match lookup.unwrap_or(member.doing()) {
            Doing::Call(what) => Some(Pending::Call(format!("`{name}` waits for {what}"))),
            Doing::Child | Doing::Input
                if self.serves(member) && census.members.iter().any(is_above) && !is_master() =>
            {
                Some(Pending::Call(format!("`{name}` waits for a child")))
            }
            Doing::Sleep(_) if member.is_launcher || self.is_parked(member, census) => None,
            Doing::Sleep(_) if self.holds(member) && !self.serves(member) && is_master() => None,
            Doing::Sleep(_) => Some(Pending::Sleep(format!("`{name}` sleeps"))),
            _ => None,
        }
    }
}

/// Whether another thread than its first has something left to wait for. Shorter sleeps are a runtime's ticks.
fn may_wake(member: &Member) -> bool {
    member.threads.iter().filter(|it| !it.leads).any(|it| match it.doing {
        Doing::Sleep(left) => left > QUIET_IF_PARKED,
        ref doing => matches!(doing, Doing::Call(_) | Doing::Events | Doing::Input),
    })
}

#[cfg(test)]
mod tests;
