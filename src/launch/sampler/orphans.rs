//! Stays the ancestor of a process whose parent has ended, where Yama shows only descendants.
//!
//! See <https://docs.kernel.org/admin-guide/LSM/Yama.html>. A daemon then finds that its parent is
//! coldstart and not process 1, so it is not done where nothing is gained.

use std::{fs, thread};

use rustix::process::{Pid, WaitId, WaitIdOptions, getpid, set_child_subreaper, waitid};

const SCOPE: &str = "/proc/sys/kernel/yama/ptrace_scope";
const DESCENDANTS_ONLY: &str = "1";

/// While this lives, orphans become coldstart's children. It must be there before the first fork.
pub struct Adoption {
    is_on: bool,
}

impl Adoption {
    pub fn where_needed() -> Self {
        let is_needed = fs::read_to_string(SCOPE).is_ok_and(|it| it.trim() == DESCENDANTS_ONLY);
        Self { is_on: is_needed && set_child_subreaper(Some(getpid())).is_ok() }
    }

    pub(super) fn is_on(&self) -> bool {
        self.is_on
    }

    pub(super) fn end(&self) {
        if self.is_on {
            let _ = set_child_subreaper(None);
        }
    }
}

impl Drop for Adoption {
    fn drop(&mut self) {
        self.end();
    }
}

/// As soon as it ends, for a script may be waiting with `kill -0` for it to be gone.
pub fn reap(pid: u32) {
    if let Some(pid) = Pid::from_raw(pid as i32) {
        thread::spawn(move || waitid(WaitId::Pid(pid), WaitIdOptions::EXITED));
    }
}
