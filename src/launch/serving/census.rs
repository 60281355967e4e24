//! How the processes of a start stand at one instant.

#![cfg_attr(not(target_os = "linux"), allow(dead_code, reason = "only Linux tells of threads"))]

use std::collections::BTreeSet;
use std::iter::successors;
use std::net::SocketAddr;

use crate::model::Nanos;

#[derive(Clone, Default)]
pub struct Census {
    pub at: Nanos,
    pub members: Vec<Member>,
    /// Those that they have opened themselves. None where the system does not tell.
    pub connections: Option<Vec<Connection>>,
}

#[derive(Clone, Default)]
pub struct Member {
    pub pid: u32,
    pub parent: u32,
    pub name: String,
    pub words: Vec<String>,
    /// It is known to start the program and wait for it, as npm does.
    pub is_launcher: bool,
    /// Those that it listens on.
    pub ports: BTreeSet<u16>,
    /// Without a runtime's housekeepers.
    pub threads: Vec<Thread>,
}

#[derive(Clone, Default)]
pub struct Thread {
    pub id: u32,
    /// It runs the program's `main`.
    pub leads: bool,
    pub ran: Nanos,
    pub queued: Nanos,
    pub doing: Doing,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Doing {
    /// Or it would, but for a limit, a tracer or another process.
    Running,
    /// It waits for a connection on these ports.
    Accepts(Vec<u16>),
    /// The same, for a debugger.
    Debugs(Vec<u16>),
    /// Its event loop waits, for none of the ports.
    Events,
    Child,
    /// As a shell's `wait` does, or a program that has nothing more to do.
    Signal,
    /// It waits for what another process writes.
    Input,
    /// With the time that was left when it was first seen, or zero.
    Sleep(Nanos),
    /// It waits for this, such as a peer or a lock.
    Call(String),
    /// It waits for another thread.
    Idle,
    #[default]
    Unknown,
}

#[derive(Clone)]
pub struct Connection {
    pub inode: u64,
    pub peer: SocketAddr,
    /// None where it cannot be told.
    pub awaits_answer: Option<bool>,
    pub sent: u32,
    pub received: u32,
}

impl Census {
    /// Itself first.
    pub fn ancestry<'a>(&'a self, member: &'a Member) -> impl Iterator<Item = &'a Member> {
        let parent = |it: &&Member| self.members.iter().find(|other| other.pid == it.parent);
        successors(Some(member), parent).take(self.members.len())
    }
}

impl Member {
    pub fn doing(&self) -> &Doing {
        self.threads.iter().find(|it| it.leads).map_or(&Doing::Unknown, |it| &it.doing)
    }
}
