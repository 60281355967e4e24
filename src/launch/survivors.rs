//! Whether what a command has left running may yet say that it is ready.

use std::fs;
use std::path::PathBuf;

use super::os::proc;
use crate::read::events::EVENTS_VARIABLE;

/// A larger file is data, and no program.
const LARGEST_PROGRAM: u64 = 128 << 20;

/// By the variable's name in a process's arguments, in a file that they name, or in its executable.
/// Only Linux tells.
pub fn knows_event_lines(pid: u32) -> bool {
    let arguments = fs::read(proc::path(pid, "cmdline")).unwrap_or_default();
    let words = String::from_utf8_lossy(&arguments).into_owned();
    let named = words.split('\0').map(|word| proc::path(pid, "cwd").join(word));
    let is_program = |file: &PathBuf| {
        fs::metadata(file).is_ok_and(|it| it.is_file() && it.len() <= LARGEST_PROGRAM)
    };
    let files =
        named.chain([proc::path(pid, "exe")]).filter(is_program).filter_map(|it| fs::read(it).ok());
    let mut texts = std::iter::once(arguments).chain(files);
    texts.any(|text| memchr::memmem::find(&text, EVENTS_VARIABLE.as_bytes()).is_some())
}
