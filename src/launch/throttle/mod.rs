//! Holds a program to some processors' worth of time, as a container's quota does.

mod cgroup;
mod pauses;
mod pausing;

use std::path::Path;
use std::process::Command;

use super::os::{Confinement, Family};
use super::{LaunchError, Result};
use crate::model::launch::Launch;
use crate::model::{Nanos, Run, Throttler, Throttling};
use crate::runtime;
pub use cgroup::remove_cgroup;
use cgroup::{Cgroup, ContainerGroup};
use pauses::Pauses;
use pausing::Pauser;

/// Dropping it leaves nothing paused.
pub enum Throttle {
    Cgroup(Cgroup),
    Pause(Pauser),
    /// It is the engine's, and is only read.
    Container(ContainerGroup),
}

/// What a throttle did until the end of a start.
pub enum Throttled {
    InCgroup(Nanos),
    By(Pauses),
}

impl Throttle {
    /// Before the command is spawned. `folder` is the launcher's. The confinement must last until then.
    ///
    /// A pod has only a quota, and sees all the node's processors. A runtime that sizes itself by the quota cannot
    /// see pauses, so under those it is confined to as many processors as it would have counted.
    pub fn prepare(
        launch: &Launch,
        folder: &Path,
        command: &mut Command,
    ) -> Result<(Option<Self>, Option<Confinement>)> {
        if launch.settings.wrapping.is_some() {
            return Ok((ContainerGroup::with_quota().map(Self::Container), None));
        }
        let Some(limit) = launch.settings.cpus else { return Ok((None, None)) };
        let all = Confinement::most().map_err(LaunchError::Setting)?;
        let can_run_out = |processors: u32| limit.as_f64() < processors.into();
        let throttler = launch.settings.throttler;
        if can_run_out(all) && throttler != Some(Throttler::Pause) {
            match Cgroup::around(command, folder, limit) {
                Ok(cgroup) => return Ok((Some(Self::Cgroup(cgroup)), None)),
                Err(_) if throttler.is_none() => {}
                Err(cause) => {
                    return Err(LaunchError::Setting(format!(
                        "--throttle cgroup: no control group can be made here: {cause}\n\
                         Without that flag the program is paused instead."
                    )));
                }
            }
        }
        let counted = runtime::ALL.iter().find_map(|it| it.processors_under(limit, launch));
        let processors = counted.map_or(all, |counted| counted.min(all));
        let pauser = can_run_out(processors).then(|| Self::Pause(Pauser::new(limit, processors)));
        Ok((pauser, Some(Confinement::to(processors).map_err(LaunchError::Setting)?)))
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
            Self::Container(group) => Throttled::InCgroup(group.throttled()),
            Self::Pause(pauser) => Throttled::By(Pauses::within(spawned..end, &pauser.pauses())),
        }
    }

    /// The program has all of its processors from now on.
    pub fn lift(&self) {
        match self {
            Self::Cgroup(cgroup) => cgroup.lift(),
            Self::Pause(pauser) => pauser.lift(),
            Self::Container(_) => {}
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
