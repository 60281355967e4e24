//! What each thread of a process is doing, from the sampler's readers. What has not run is not read again.

use foldhash::HashMap;
use procfs_core::process::Stat;

use super::census::{Connection, Doing, Member, Thread};
use super::roles;
use crate::launch::os::access::{Acting, User};
use crate::launch::os::{self, proc, sockets};
use crate::launch::ports::Listener;
use crate::launch::sampler::births::Births;
use crate::launch::sampler::call::{self, Call};
use crate::launch::sampler::descriptors::{self, Target};
use crate::launch::sampler::state::{State, Surroundings};
use crate::launch::sampler::{threads, watched};
use crate::model::Nanos;
use crate::model::system::{Blocked, WaitKind};
use crate::runtime;
use crate::runtime::terms::Threads;

#[derive(Default)]
pub struct Inspector {
    seen: HashMap<u32, Seen>,
    around: Surroundings,
    births: Option<Births>,
}

#[derive(Default)]
struct Seen {
    cpu: Option<Nanos>,
    has_run: bool,
    second_leads: bool,
    /// By their inodes.
    sockets: Vec<u64>,
    member: Member,
}

fn acting_for(pid: u32) -> Option<Acting> {
    call::text(pid, pid).is_none().then(|| User::of(pid))?.map(User::act)
}

fn ports_of<'a>(sockets: &'a [u64], all: &'a [Listener]) -> impl Iterator<Item = u16> + 'a {
    all.iter().filter(|it| it.inode.is_some_and(|it| sockets.contains(&it))).map(|it| it.port)
}

impl Inspector {
    /// Whether any of these processes, each with its parent, may have had a child since this was last asked.
    pub fn has_births(&mut self, lineage: &[(u32, u32)]) -> bool {
        let is_child = |stat: Stat| lineage.iter().any(|it| it.0 == stat.ppid as u32);
        let Some(births) = &mut self.births else {
            self.births = Some(Births::after(proc::newest_pid().unwrap_or_default()));
            return true;
        };
        births.candidates().into_iter().filter_map(|pid| proc::read(pid, "stat")).any(is_child)
    }

    /// Begins a look. Says whether any of the processes listens.
    pub fn find_ports(&mut self, pids: &[u32], listeners: &[Listener]) -> bool {
        self.seen.retain(|pid, _| pids.contains(pid));
        for &pid in pids {
            let (seen, cpu) = (self.seen.entry(pid).or_default(), os::cpu_time(pid));
            // The time of a thread that is on a processor may be a tick old.
            let was_running = seen.member.threads.iter().any(|it| it.doing == Doing::Running);
            if std::mem::replace(&mut seen.cpu, cpu) != cpu || was_running || cpu.is_none() {
                let _acting = acting_for(pid);
                seen.sockets = descriptors::sockets(pid).map(|(_, inode)| inode).collect();
                seen.has_run = true;
            }
            seen.member.ports = ports_of(&seen.sockets, listeners).collect();
        }
        self.seen.values().any(|it| !it.member.ports.is_empty())
    }

    /// None for one that has ended.
    pub fn member(&mut self, pid: u32, listeners: &[Listener]) -> Option<Member> {
        let Seen { has_run, second_leads, member, .. } = self.seen.get_mut(&pid)?;
        if std::mem::take(has_run) {
            let _acting = acting_for(pid);
            let name = threads::state(pid, pid).map(|(name, _)| name).unwrap_or_default();
            let ids = Vec::from_iter(threads::all(pid));
            // To tell its runtime may take a look into its executable.
            let of_runtime = || runtime::threads_of(&name, &proc::path(pid, "exe"));
            if name != member.name {
                *second_leads = of_runtime() == Threads::SecondLeads;
            }
            let mut lead = ids.get(1).filter(|_| *second_leads).copied().unwrap_or(pid);
            let mut reader = Reader { pid, listeners, around: &mut self.around };
            let all = ids
                .iter()
                .filter_map(|id| reader.thread(*id, member.threads.iter().find(|it| it.id == *id)));
            let mut all = Vec::from_iter(all);
            if all.iter().all(|it| it.id != lead) {
                lead = all.first().map_or(lead, |it| it.id);
            }
            all.iter_mut().for_each(|it| it.leads = it.id == lead);
            (member.pid, member.name, member.threads) = (pid, name, all);
            member.words = proc::words(pid);
        }
        (!member.threads.is_empty()).then(|| member.clone())
    }

    pub fn connections(&self, listeners: &[Listener]) -> Option<Vec<Connection>> {
        let held = Vec::from_iter(self.seen.values().flat_map(|it| &it.sockets));
        let is_listener = |inode: &&u64| listeners.iter().any(|it| it.inode == Some(**inode));
        if held.iter().all(is_listener) {
            return Some(Vec::new());
        }
        let own = sockets::connected()?.into_iter().filter(|socket| {
            held.contains(&&socket.inode) && listeners.iter().all(|it| it.port != socket.port)
        });
        let connection = |sockets::Socket {
                              inode, peer, awaits_answer, sent, received, ..
                          }| {
            Connection { inode, peer, awaits_answer, sent, received }
        };
        Some(own.map(connection).collect())
    }
}

struct Reader<'a> {
    pid: u32,
    listeners: &'a [Listener],
    around: &'a mut Surroundings,
}

impl Reader<'_> {
    /// None for one that has ended, and for a runtime's housekeeper.
    fn thread(&mut self, id: u32, last: Option<&Thread>) -> Option<Thread> {
        let times = self.times(id);
        let (ran, queued) = times.unwrap_or_default();
        let last = last.filter(|it| it.doing != Doing::Running);
        if let Some(last) = last.filter(|it| it.ran == ran && ran > Nanos::ZERO && id != self.pid) {
            return Some(last.clone());
        }
        let (name, state) = threads::state(self.pid, id)?;
        if matches!(state, 'Z' | 'X') || (id != self.pid && runtime::is_housekeeping(&name)) {
            return None;
        }
        let text = call::text(self.pid, id);
        let ports = text.as_ref().map(|text| self.ports_awaited(text)).unwrap_or_default();
        let doing = match (Call::of(self.pid, text.as_deref()), last) {
            _ if !ports.is_empty() && self.is_for_debugging(id, &name) => Doing::Debugs(ports),
            _ if !ports.is_empty() => Doing::Accepts(ports),
            _ if times.is_none() => Doing::Unknown,
            _ if !matches!(state, 'S' | 'D') => Doing::Running,
            // Its sleep is as long as it was at first.
            (_, Some(last)) if last.ran == ran && ran > Nanos::ZERO => last.doing.clone(),
            (Call::Resumed, Some(last)) => last.doing.clone(),
            (call, _) => self.doing(id, call, &text.unwrap_or_default()),
        };
        // Its time is complete only once it is off the processor.
        let (ran, queued) = self.times(id).unwrap_or((ran, queued));
        Some(Thread { id, leads: false, ran, queued, doing })
    }

    fn times(&self, id: u32) -> Option<(Nanos, Nanos)> {
        threads::times_in(&proc::short(self.pid, &format!("task/{id}/schedstat"))?)
    }

    fn ports_awaited(&self, call: &str) -> Vec<u16> {
        let awaited = watched::descriptors(self.pid, call).into_iter();
        let sockets = awaited.filter_map(|it| match descriptors::target(self.pid, it)? {
            Target::Socket(inode) => Some(inode),
            _ => None,
        });
        ports_of(&Vec::from_iter(sockets), self.listeners).collect()
    }

    fn is_for_debugging(&self, id: u32, name: &str) -> bool {
        let variables = proc::list(self.pid, "environ").join("\n");
        roles::is_for_debugging(name, id == self.pid, &proc::words(self.pid), &variables)
    }

    fn doing(&mut self, id: u32, call: Call, text: &str) -> Doing {
        let State::Waits(blocked, object, _) = State::of(self.pid, id, call, self.around) else {
            return Doing::Running;
        };
        match (blocked, watched::timer(self.pid, text)) {
            (_, Some(left)) => Doing::Sleep(left),
            (Blocked::On(WaitKind::Sleep), None) | (Blocked::Signal, _) => Doing::Signal,
            (Blocked::On(WaitKind::Pipe), _) => Doing::Input,
            (Blocked::On(WaitKind::Lock), _) => Doing::Call(format!("the lock on {object}")),
            (Blocked::On(WaitKind::Disk), _) => Doing::Call("the disk".to_owned()),
            (Blocked::On(_), _) => Doing::Call(object),
            (Blocked::Child, _) => Doing::Child,
            (Blocked::Hidden, _) => Doing::Unknown,
            _ if call == Call::Resumed => Doing::Sleep(Nanos::ZERO),
            _ if watched::descriptors(self.pid, text).is_empty() => Doing::Idle,
            _ => Doing::Events,
        }
    }
}
