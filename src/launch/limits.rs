//! What this machine cannot do of a launch's settings.

use super::{LaunchError, Result, os};
use crate::model::Cpus;
use crate::model::launch::{Launch, Settings, wrapper};

pub fn check(settings: &Settings) -> Result<()> {
    let refusal = match (&settings.cwd, settings.cpus) {
        (Some(cwd), _) if !cwd.is_dir() => {
            Some(format!("--cwd {}: there is no such folder", cwd.display()))
        }
        (_, Some(cpus)) => can_give(cpus).err().map(|why| format!("--cpus {cpus}: {why}")),
        _ => None,
    };
    refusal.map_or(Ok(()), |why| Err(LaunchError::Setting(why)))
}

/// Or else why this machine cannot.
pub fn can_give(cpus: Cpus) -> std::result::Result<(), String> {
    os::Confinement::to(cpus).map(drop)
}

/// Fails where a limit would hold only a client of whatever runs the program.
pub fn check_limitable(launch: &Launch) -> Result<()> {
    let name = wrapper::name_of(&launch.command[0]);
    if !wrapper::is_forwarder(&name) {
        return Ok(());
    }
    Err(LaunchError::Setting(format!(
        "a CPU limit would hold {name}, and not the container\nStart the program directly, or give \
         {name} a limit of its own."
    )))
}
