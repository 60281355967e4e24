//! Holds a program to a fraction of a processor, as a container's quota does.

mod cgroup;
mod pauses;
mod pausing;

use std::path::Path;
use std::process::Command;

use super::os::Family;
use super::{LaunchError, Result};
use crate::model::launch::Settings;
use crate::model::{Nanos, Run, Throttler, Throttling};
use cgroup::Cgroup;
pub use cgroup::remove_cgroup;
use pauses::Pauses;
use pausing::Pauser;

/// Dropping it leaves nothing paused.
pub enum Throttle {
    Cgroup(Cgroup),
    Pause(Pauser),
}

/// What a throttle did until the end of a start.
pub enum Throttled {
    InCgroup(Nanos),
    By(Pauses),
}

impl Throttle {
    /// Before the command is spawned. `folder` is the launcher's. None for whole processors.
    pub fn prepare(
        settings: &Settings,
        folder: &Path,
        command: &mut Command,
    ) -> Result<Option<Self>> {
        let Some(limit) = settings.cpus.filter(|limit| !limit.is_whole()) else {
            return Ok(None);
        };
        let may_use = settings.throttler != Some(Throttler::Pause);
        match may_use.then(|| Cgroup::around(command, folder, limit)) {
            Some(Ok(cgroup)) => Ok(Some(Self::Cgroup(cgroup))),
            Some(Err(cause)) if settings.throttler.is_some() => Err(LaunchError::Setting(format!(
                "--throttle cgroup: no control group can be made here: {cause}\n\
                 Without that flag the program is paused instead."
            ))),
            _ => Ok(Some(Self::Pause(Pauser::new(limit)))),
        }
    }

    pub fn begin(&self, family: &Family, spawned: Nanos) {
        if let Self::Pause(pauser) = self {
            pauser.begin(family.clone(), spawned);
        }
    }

    /// Just after `end`.
    pub fn so_far(&self, spawned: Nanos, end: Nanos) -> Throttled {
        match self {
            Self::Cgroup(cgroup) => Throttled::InCgroup(cgroup.throttled()),
            Self::Pause(pauser) => Throttled::By(Pauses::within(spawned..end, &pauser.pauses())),
        }
    }

    /// The program has all of its processors from now on.
    pub fn lift(&self) {
        match self {
            Self::Cgroup(cgroup) => cgroup.lift(),
            Self::Pause(pauser) => pauser.lift(),
        }
    }
}

impl Throttled {
    /// The kernel counts its own throttling as a wait for a processor, and a pause as nothing.
    pub fn enter_into(self, run: &mut Run) {
        let (by, time) = match self {
            Self::InCgroup(time) => (Throttler::Cgroup, time),
            Self::By(pauses) => {
                pauses.count_as_queued(run);
                (Throttler::Pause, pauses.before(run.total))
            }
        };
        run.throttling = Some(Throttling { by, time: time.min(run.total) });
    }
}
