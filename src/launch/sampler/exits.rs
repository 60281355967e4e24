//! Pauses between two looks, and no longer than until a process ends.
//!
//! What a script does after a long command is often over in a millisecond, such as a try of a port
//! between two sleeps. Looks at fixed times would miss most of those.

use std::io::PipeReader;
use std::os::fd::{AsRawFd, OwnedFd};
use std::ptr;

use rustix::process::{Pid, PidfdFlags, pidfd_open};

use crate::model::Nanos;

const MOST_WATCHED: usize = 8;

#[derive(PartialEq)]
pub enum Wake {
    Time,
    Exit,
    Stop,
}

pub struct Exits {
    /// Its other end is closed when the sampling is to stop.
    stop: PipeReader,
    /// There is no descriptor before Linux 5.3, or once it has told of the end.
    watched: Vec<(u32, Option<OwnedFd>)>,
}

impl Exits {
    pub fn new(stop: PipeReader) -> Self {
        Self { stop, watched: Vec::new() }
    }

    /// Those that matter most come first.
    pub fn watch(&mut self, pids: impl Iterator<Item = u32>) {
        let pids = Vec::from_iter(pids.take(MOST_WATCHED));
        self.watched.retain(|(pid, _)| pids.contains(pid));
        for pid in pids {
            if self.watched.iter().all(|it| it.0 != pid) {
                let open = |pid| pidfd_open(pid, PidfdFlags::empty()).ok();
                self.watched.push((pid, Pid::from_raw(pid as i32).and_then(open)));
            }
        }
    }

    pub fn pause(&mut self, time: Nanos) -> Wake {
        let watched = self.watched.iter().map(|(_, it)| it.as_ref().map_or(-1, AsRawFd::as_raw_fd));
        let all = watched.chain([self.stop.as_raw_fd()]);
        let mut all =
            Vec::from_iter(all.map(|fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 }));
        let (time, mut timeout) = (time.to_duration(), libc::timespec::default());
        (timeout.tv_sec, timeout.tv_nsec) = (time.as_secs() as _, time.subsec_nanos() as _);
        // SAFETY: the pointers are to live values, and the length is the list's.
        unsafe { libc::ppoll(all.as_mut_ptr(), all.len() as _, &timeout, ptr::null()) };
        if all.pop().is_some_and(|stop| stop.revents != 0) {
            return Wake::Stop;
        }
        let ended = self.watched.iter_mut().zip(all).filter(|(_, it)| it.revents != 0);
        if ended.filter_map(|((_, it), _)| it.take()).count() > 0 { Wake::Exit } else { Wake::Time }
    }
}
