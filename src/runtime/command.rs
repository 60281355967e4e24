//! What a command runs, as far as its words and its scripts tell.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::model::launch::{Launch, wrapper};

/// A larger file that a command names is a program or an archive, not a script or a list of flags.
const LARGEST_SCRIPT: u64 = 256 * 1024;
const SHELLS: [&str; 5] = ["sh", "bash", "dash", "zsh", "ksh"];

/// The file that a shell would run for this word.
pub fn resolve(word: &str, launch: &Launch) -> Option<PathBuf> {
    let cwd = launch.settings.cwd.clone().unwrap_or_default();
    let path = launch.settings.variable("PATH").filter(|_| !word.contains(['/', '\\']));
    let folders = path.map_or(vec![PathBuf::new()], |it| std::env::split_paths(&it).collect());
    folders.iter().map(|folder| cwd.join(folder).join(word)).find(|file| file.is_file())
}

pub fn may_be_script(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|found| found.is_file() && found.len() <= LARGEST_SCRIPT)
}

fn is_package_manager(tool: &str) -> bool {
    matches!(tool, "npm" | "yarn" | "pnpm")
}

/// What its `#!` line says.
fn interpreter(file: &Path) -> Option<String> {
    let mut start = Vec::new();
    File::open(file).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    line.lines().next().map(str::to_owned)
}

/// Whether the command is a program whose name begins so, or a script for one.
pub fn is_run_by(name: &str, launch: &Launch) -> bool {
    let is_it = |word: &str| wrapper::name_of(word).starts_with(name);
    match resolve(&launch.command[0], launch).and_then(|file| interpreter(&file)) {
        Some(line) => line.split_whitespace().any(is_it),
        None => is_it(&launch.command[0]),
    }
}

/// The shell scripts that the command names, and the scripts of a package manager.
pub fn scripts(launch: &Launch) -> Vec<PathBuf> {
    let cwd = launch.settings.cwd.clone().unwrap_or_default();
    let named = launch.command.iter().flat_map(|word| word.split(' ')).map(|word| cwd.join(word));
    let is_shell = |word: &str| SHELLS.contains(&wrapper::name_of(word).as_str());
    let is_script = |file: &PathBuf| {
        may_be_script(file)
            && (file.extension().is_some_and(|it| it == "sh")
                || interpreter(file).is_some_and(|line| line.split_whitespace().any(is_shell)))
    };
    let all = named.chain(resolve(&launch.command[0], launch)).filter(is_script);
    let has_manifest = wrapper::build_tool(&launch.command).is_some_and(is_package_manager);
    let manifest = has_manifest.then(|| cwd.join("package.json"));
    Vec::from_iter(BTreeSet::from_iter(all.chain(manifest)))
}

/// Of the command, its `#!` line and its scripts, in order, and without comments.
pub fn words(launch: &Launch) -> Vec<String> {
    let first_line = resolve(&launch.command[0], launch).and_then(|file| interpreter(&file));
    let scripts = scripts(launch).into_iter().filter_map(|file| fs::read_to_string(file).ok());
    let texts = Vec::from_iter(launch.command.iter().cloned().chain(first_line).chain(scripts));
    let lines = texts.iter().flat_map(|text| text.lines());
    let lines = lines.filter(|line| !line.trim_start().starts_with('#'));
    let words = lines.flat_map(|line| line.split([' ', '\t', ';', '&', '|', '(', ')', '`']));
    words.map(|word| word.replace(['"', '\''], "")).filter(|word| !word.is_empty()).collect()
}

/// Whether one of the words gives the variable a value that leaves out what it had.
pub fn replaces(words: &[String], variable: &str) -> bool {
    let values = words.iter().filter_map(|word| word.strip_prefix(variable)?.strip_prefix('='));
    values.count() > 0
        && !words.iter().any(|it| {
            [format!("${variable}"), format!("${{{variable}")].iter().any(|kept| it.contains(kept))
        })
}

/// Whether the command is plainly another runtime's, or leaves a daemon that would keep its variables.
pub fn is_foreign(launch: &Launch) -> bool {
    matches!(wrapper::name_of(&launch.command[0]).as_str(), "java" | "javaw")
        || wrapper::build_tool(&launch.command).is_some_and(|it| !is_package_manager(it))
}
