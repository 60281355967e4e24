//! `--status-file`. An old PASS must never be taken for this run's.

use std::borrow::Cow;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::cli::config::file::{self, TARGET_NAME};
use crate::cli::config::layers;

const FLAG: &str = "status-file";

/// Removes an earlier status. A file that holds anything else was named by mistake, and stays.
pub fn clear(file: &Path) -> Result<()> {
    if !file.is_file() || file.starts_with("/dev") {
        return Ok(());
    }
    let mut start = Vec::new();
    let read = std::fs::File::open(file).and_then(|opened| opened.take(4).read_to_end(&mut start));
    if read.is_ok() && start.starts_with(b"{") {
        let file = file.display();
        bail!("--status-file {file}: it holds JSON, and would be replaced\nGive it another name.");
    }
    std::fs::remove_file(file).with_context(|| format!("cannot remove the old {}", file.display()))
}

/// For a `check` that may not get as far as its own flags and settings: as far as they can be made out.
pub fn clear_unparsed(arguments: &[OsString]) {
    let words = arguments.iter().map(|word| word.to_string_lossy());
    let words: Vec<_> = words.take_while(|word| word != "--").collect();
    if words.get(1).is_none_or(|command| command != "check") {
        return;
    }
    let above_the_file = |long| flag_in(&words, long).or_else(|| Some(layers::variable(long)?.1));
    let (given, named) = (above_the_file(FLAG).map(PathBuf::from), above_the_file("target"));
    for (target, in_file) in file::paths_at_a_glance(FLAG) {
        let is_meant = target.as_ref().zip(named.as_ref()).is_none_or(|(target, named)| {
            named.split(',').any(|name| name.trim().eq_ignore_ascii_case(target))
        });
        if let Some(file) = given.clone().or(in_file).filter(|_| is_meant) {
            let _ = clear(&match target {
                Some(target) => file.to_string_lossy().replace(TARGET_NAME, &target).into(),
                None => file,
            });
        }
    }
}

fn flag_in(words: &[Cow<str>], long: &str) -> Option<String> {
    let flag = format!("--{long}");
    words.iter().enumerate().find_map(|(index, word)| match word.strip_prefix(&flag)? {
        "" => words.get(index + 1).map(|next| next.to_string()),
        rest => rest.strip_prefix('=').map(str::to_owned),
    })
}
