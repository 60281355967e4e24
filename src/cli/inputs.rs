//! Keeps what any command writes off the files that it is set up by: the settings, the variables and the program.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::ArgMatches;

use super::config::project::Project;
use super::config::{file, words};
use super::output::destination::Destination;
use crate::replace;

pub fn spare(flags: &ArgMatches, project: &Project, destination: &Destination) -> Result<()> {
    let sides = ["a", "b"].iter().flat_map(|side| values(flags, side));
    let sides = sides.flat_map(|line| words::split(&line.to_string_lossy()).unwrap_or_default());
    let given = values(flags, "command").map(Path::to_owned).chain(sides.map(PathBuf::from));
    let (cwd, home) = (file_of(flags, "cwd"), project.home.as_deref());
    let given = given.map(|word| cwd.unwrap_or(Path::new("")).join(word));
    let configured = project.command().ok().flatten().unwrap_or_default();
    let configured = configured.iter().map(|it| cwd.or(home).unwrap_or(Path::new("")).join(it));

    let settings = ["env-file", "event"]
        .iter()
        .flat_map(|it| values(flags, it))
        .map(Path::to_owned)
        .chain(file::path());
    let inputs = Vec::from_iter(settings.chain(given).chain(configured).filter(|it| it.is_file()));
    for flag in ["save", "status-file"] {
        let is_input = |file: &&Path| inputs.iter().any(|it| replace::is_same_file(it, file));
        if let Some(file) = file_of(flags, flag).filter(is_input) {
            let file = file.display();
            bail!("--{flag} {file}: this would replace a file that is read\nGive it another name.");
        }
    }
    destination.spare(&inputs)
}

pub fn file_of<'a>(flags: &'a ArgMatches, flag: &str) -> Option<&'a Path> {
    values(flags, flag).next()
}

/// None for a flag that the command does not have.
fn values<'a>(flags: &'a ArgMatches, flag: &str) -> impl Iterator<Item = &'a Path> + use<'a> {
    flags.try_get_raw(&flag.replace('-', "_")).ok().flatten().into_iter().flatten().map(Path::new)
}
