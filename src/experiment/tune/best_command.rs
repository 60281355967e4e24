//! The best command in the forms that leave coldstart behind: a line, a script and a Dockerfile.

use std::path::{Path, PathBuf};

use super::folder::{DOCKERFILE, SCRIPT, TuneError};
use super::results::BestCommand;
use crate::model::launch::Launch;
use crate::model::secrets;
use crate::replace;
use crate::runtime::tuner::Candidate;
use crate::text::shell::{self, masked_line};

pub fn write(given: &Launch, best: &Candidate, folder: &Path) -> Result<BestCommand, TuneError> {
    let settings = &given.settings;
    let command = secrets::mask_words(&best.launch.words());
    let (line, mut variables) = masked_line(&command);
    // Besides those for secrets, the line needs those of `--env-file`.
    variables.extend(settings.variables.iter().map(|(name, _)| name.clone()));

    let here = std::env::current_dir().unwrap_or_default();
    let cwd = settings.cwd.as_ref().and_then(|cwd| cwd.canonicalize().ok()).unwrap_or(here.clone());
    let cd = format!("cd {}", shell::quote(&cwd.to_string_lossy()));
    let text =
        format!("#!/bin/sh\n# Written by coldstart tune.\nset -e\n{cd}\nexec {line} \"$@\"\n");
    let dockerfile = save(folder.join(DOCKERFILE), &best.dockerfile, false)?;
    let script = save(folder.join(SCRIPT), &text, true)?;
    let line = if cwd == here { line } else { format!("{cd} && {line}") };
    Ok(BestCommand { command, line, variables, script, dockerfile })
}

fn save(file: PathBuf, text: &str, is_executable: bool) -> Result<PathBuf, TuneError> {
    let mut written = replace::replace(&file, |out| out.write_all(text.as_bytes()));
    if is_executable {
        written = written.and_then(|()| replace::make_executable(&file));
    }
    written.map(|()| file.clone()).map_err(|cause| TuneError::Write { file, cause })
}
