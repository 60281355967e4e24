//! `--status-file`. An old PASS must never be taken for this run's.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::Config;

const FLAG: &str = "status-file";

/// Removes an earlier status. A file that holds anything else was named by mistake, and stays.
pub fn clear(file: &Path) -> Result<()> {
    if !file.is_file() || file.starts_with("/dev") {
        return Ok(());
    }
    let mut start = Vec::new();
    let read = std::fs::File::open(file).and_then(|opened| opened.take(4).read_to_end(&mut start));
    if read.is_ok() && start.starts_with(b"{") {
        bail!(
            "--status-file {}: it holds JSON, and would be replaced\nGive it another name.",
            file.display()
        );
    }
    std::fs::remove_file(file).with_context(|| format!("cannot remove the old {}", file.display()))
}

/// For a `check` whose flags or settings cannot be parsed, as far as they can be made out.
pub fn clear_unparsed(arguments: &[OsString]) {
    let words: Vec<_> = arguments
        .iter()
        .map(|word| word.to_string_lossy())
        .take_while(|word| word != "--")
        .collect();
    if words.get(1).is_none_or(|command| command != "check") {
        return;
    }
    let flag = format!("--{FLAG}");
    let given =
        words.iter().enumerate().find_map(|(index, word)| match word.strip_prefix(&flag)? {
            "" => words.get(index + 1).map(|next| PathBuf::from(&**next)),
            rest => rest.strip_prefix('=').map(PathBuf::from),
        });
    let in_environment = || std::env::var_os("COLDSTART_STATUS_FILE").map(PathBuf::from);
    if let Some(file) = given.or_else(in_environment).or_else(|| Config::path_at_a_glance(FLAG)) {
        let _ = clear(&file);
    }
}
