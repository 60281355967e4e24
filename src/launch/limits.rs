//! What this machine cannot do of a launch's settings.

use super::LaunchError::Setting;
use super::{Result, os};
use crate::model::Cpus;
use crate::model::launch::{ContainerRun, Launch, Settings, wrapper};

pub fn check(settings: &Settings) -> Result<()> {
    if let Some(cwd) = settings.cwd.as_ref().filter(|cwd| !cwd.is_dir()) {
        return Err(Setting(format!("--cwd {}: there is no such folder", cwd.display())));
    }
    let Some(cpus) = settings.cpus else { return Ok(()) };
    can_give(cpus).map_err(|why| Setting(format!("--cpus {cpus}: {why}")))
}

/// Or else why this machine cannot.
pub fn can_give(cpus: Cpus) -> std::result::Result<(), String> {
    match os::Confinement::most()? {
        most if most < cpus.processors() => Err(format!("this machine has only {most} to give")),
        _ => Ok(()),
    }
}

/// Fails where a limit would hold only a client of whatever runs the program.
pub fn check_limitable(launch: &Launch) -> Result<()> {
    let name = wrapper::name_of(&launch.command[0]);
    if !wrapper::is_forwarder(&name) || ContainerRun::of(launch).is_some() {
        return Ok(());
    }
    Err(Setting(format!(
        "a CPU limit would hold {name}, and not the container\nStart the program directly, or give \
         {name} a limit of its own."
    )))
}
