//! The best command in the forms that leave coldstart behind: a line, a script and a Dockerfile.

use std::path::PathBuf;

use super::folder::{DOCKERFILE, SCRIPT, TuneError};
use super::results::BestCommand;
use crate::model::launch::Launch;
use crate::model::secrets;
use crate::replace;
use crate::runtime::tuner::Candidate;
use crate::text::shell::{self, masked_line};

/// With no folder, it writes no file.
pub fn write(
    given: &Launch,
    best: &Candidate,
    folder: Option<&PathBuf>,
) -> Result<BestCommand, TuneError> {
    let settings = &given.settings;
    let (patch, patched) = best.patched.clone().unzip();
    let launch = patched.as_ref().unwrap_or(&best.launch);
    let command = secrets::mask_words(&launch.words());
    let (mut line, mut variables) = masked_line(&command);
    // A search path keeps what it has when the line is run, such as a probe.
    let added = launch.settings.assignments.iter().skip(settings.assignments.len());
    for (name, value) in added.filter(|it| it.0.ends_with("PATH")) {
        let word = shell::quote(&format!("{name}={value}")).into_owned();
        line = line.replacen(&format!("{word} "), &format!("{word}\"${{{name}:+:${name}}}\" "), 1);
    }
    // Besides those for secrets, the line needs those of `--env-file`.
    variables.extend(settings.variables.iter().map(|(name, _)| name.clone()));

    let here = std::env::current_dir().unwrap_or_default();
    let cwd = settings.cwd.as_ref().and_then(|cwd| cwd.canonicalize().ok()).unwrap_or(here.clone());
    let cd = format!("cd {}", shell::quote(&cwd.to_string_lossy()));
    let text =
        format!("#!/bin/sh\n# Written by coldstart tune.\nset -e\n{cd}\nexec {line} \"$@\"\n");
    let dockerfile =
        folder.map(|it| save(it.join(DOCKERFILE), &best.dockerfile, false)).transpose()?;
    let script = folder.map(|it| save(it.join(SCRIPT), &text, true)).transpose()?;
    let line = if cwd == here { line } else { format!("{cd} && {line}") };
    Ok(BestCommand { command, line, variables, script, dockerfile, patch })
}

fn save(file: PathBuf, text: &str, is_executable: bool) -> Result<PathBuf, TuneError> {
    let mut written = replace::replace(&file, |out| out.write_all(text.as_bytes()));
    if is_executable {
        written = written.and_then(|()| replace::make_executable(&file));
    }
    written.map(|()| file.clone()).map_err(|cause| TuneError::Write { file, cause })
}
