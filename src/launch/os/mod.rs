//! All that launching needs from the operating system.

#[cfg(target_os = "linux")]
mod linux;
mod members;
#[cfg(not(target_os = "linux"))]
mod portable;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

// How the processes of the machine are seen.
#[cfg(target_os = "linux")]
use linux as table;
#[cfg(not(target_os = "linux"))]
use portable as table;
// How one is started, waited for and signalled.
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;

use members::Members;
pub use system::{
    SHELL, await_exit, close_at_once, describe_exit, in_own_group, now, output_channel,
    pass_script, reap,
};
pub use table::{Brand, Confinement, executable_name, release_space};

use crate::model::{Nanos, Usage};

const STOP_POLL: Duration = Duration::from_millis(5);

/// Not even KILL ends a process that is stuck in the kernel.
const KILL_TIMEOUT: Duration = Duration::from_secs(10);

/// A process that coldstart started, and all that it started in turn, but for build daemons.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Family {
    group: Option<u32>,
    /// Private to one run, so a process that has it in its environment is of that run, however it
    /// has left the group.
    events: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq)]
enum Request {
    Term,
    Kill,
}

impl Family {
    pub fn of_group(group: u32) -> Self {
        Self { group: Some(group), events: None }
    }

    pub fn of_program(group: Option<u32>, events: &Path) -> Self {
        Self { group, events: Some(events.to_owned()) }
    }

    pub fn is_gone(&self) -> bool {
        !Members::of(self).any_left()
    }

    pub fn has_jvm(&self) -> bool {
        Members::of(self).has_jvm()
    }

    /// When the eldest living child of the group's leader started.
    pub fn first_child_start(&self) -> Option<Nanos> {
        Members::of(self).first_child_start()
    }

    /// What the member with that id has used so far, or else all the members together.
    pub fn usage(&self, pid: Option<u32>) -> Usage {
        Members::of(self).usage(pid)
    }

    /// TERM, then KILL for what is left after `grace` or once `is_urgent`.
    pub fn stop(&self, grace: Duration, mut is_urgent: impl FnMut() -> bool) {
        let mut members = Members::of(self);
        members.send(Request::Term);
        let asked = Instant::now();
        while members.any_left() && asked.elapsed() < grace.saturating_add(KILL_TIMEOUT) {
            if is_urgent() || asked.elapsed() >= grace {
                members.send(Request::Kill);
            }
            std::thread::sleep(STOP_POLL);
            members.look_again();
        }
    }
}
