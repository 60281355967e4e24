//! From the call that a process is in to what it waits for.

use super::call::Call;
use super::descriptors::{self, Target};
use super::sockets::{self, Socket, Sockets};
use super::threads;
use crate::model::system::{Blocked, WaitKind};

/// The other end of a pipe is looked for among so many of the youngest processes.
const MOST_NEIGHBOURS: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Running,
    /// With its object where that is known, and the process that it waits for.
    Waits(Blocked, String, Option<u32>),
}

/// What all the processes of a look share.
#[derive(Default)]
pub struct Surroundings {
    pub sockets: Sockets,
    /// The living ones, the oldest first.
    pub pids: Vec<u32>,
}

impl State {
    pub fn bare(blocked: Blocked) -> Self {
        Self::Waits(blocked, String::new(), None)
    }

    fn on(kind: WaitKind, object: impl ToString) -> Self {
        Self::Waits(Blocked::On(kind), object.to_string(), None)
    }

    pub fn is(&self, blocked: Blocked) -> bool {
        matches!(self, Self::Waits(it, ..) if *it == blocked)
    }

    pub fn of(pid: u32, thread: u32, call: Call, around: &mut Surroundings) -> Self {
        // A thread that is stopped still shows its last call. Only a throttle or a tracer stops it.
        let by_scheduler = |file: String, asleep| match threads::state(pid, thread) {
            Some((_, 'D')) => Self::on(WaitKind::Disk, file),
            Some((_, 'S')) => Self::bare(asleep),
            _ => Self::Running,
        };
        let (descriptor, far_stream) = match call {
            Call::Running => return Self::Running,
            Call::Child(child) => return Self::Waits(Blocked::Child, String::new(), child),
            Call::Signal => return Self::bare(Blocked::Signal),
            Call::Sleep => return Self::bare(Blocked::On(WaitKind::Sleep)),
            Call::Accepting | Call::Joining(_) | Call::Events(_) | Call::Resumed => {
                return Self::bare(Blocked::Event);
            }
            Call::Other => return by_scheduler(String::new(), Blocked::Event),
            Call::Hidden => return by_scheduler(String::new(), Blocked::Hidden),
            Call::Reading(descriptor) | Call::Locking(descriptor) => (descriptor, 1),
            Call::Writing(descriptor) => (descriptor, 0),
        };
        match descriptors::target(pid, descriptor) {
            Some(Target::File(file)) if matches!(call, Call::Locking(_)) => {
                Self::on(WaitKind::Lock, file.display())
            }
            Some(Target::File(file)) => by_scheduler(file.display().to_string(), Blocked::Event),
            Some(Target::Pipe(inode)) => {
                let youngest = &around.pids[around.pids.len().saturating_sub(MOST_NEIGHBOURS)..];
                let other = descriptors::holder_of_pipe(inode, far_stream, youngest);
                Self::Waits(Blocked::On(WaitKind::Pipe), String::new(), other)
            }
            Some(Target::Socket(inode)) => {
                match around.sockets.find(pid, &descriptors::path(pid, descriptor), inode) {
                    Socket::Outgoing(it) => Self::on(WaitKind::Network, sockets::name_of(it.peer)),
                    Socket::Accepted(peer) => Self::on(WaitKind::Network, sockets::name_of(peer)),
                    Socket::Local => Self::on(WaitKind::Pipe, "a local socket"),
                    Socket::Open => Self::bare(Blocked::Event),
                }
            }
            None => by_scheduler(String::new(), Blocked::Event),
        }
    }
}
