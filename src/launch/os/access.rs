//! Reads the files of a process that has changed its user.
//!
//! A container's root lacks `CAP_SYS_PTRACE`, and may then see the calls and descriptors of its own
//! user's processes alone. The check goes by the ids for file access, which a thread can change for itself.

use procfs_core::process::Status;
use rustix::process::{getegid, geteuid};

use super::proc;

#[derive(Clone, Copy, PartialEq)]
pub struct User {
    user: u32,
    group: u32,
}

/// While this lives, the calling thread opens files as another user.
pub struct Acting(());

impl User {
    /// None unless coldstart can act as that user, and is not doing so already.
    pub fn of(pid: u32) -> Option<Self> {
        let status = geteuid().is_root().then(|| proc::read::<Status>(pid, "status"))??;
        Some(Self { user: status.euid, group: status.egid }).filter(|it| *it != Self::own())
    }

    fn own() -> Self {
        Self { user: geteuid().as_raw(), group: getegid().as_raw() }
    }

    pub fn act(self) -> Acting {
        self.set();
        Acting(())
    }

    fn set(self) {
        // SAFETY: neither call takes a pointer, and both change only this thread.
        unsafe {
            libc::setfsgid(self.group);
            libc::setfsuid(self.user);
        }
    }
}

impl Drop for Acting {
    fn drop(&mut self) {
        User::own().set();
    }
}
