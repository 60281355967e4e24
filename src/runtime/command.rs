//! What a command runs, as far as its words and its scripts tell.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::model::launch::{Launch, wrapper};

/// A larger file that a command names is a program or an archive, not a script or a list of flags.
const LARGEST_SCRIPT: u64 = 256 * 1024;
/// The extensions of what is run without being executable.
const CODE: [&str; 12] =
    ["jar", "war", "py", "pyz", "js", "cjs", "mjs", "ts", "sh", "rb", "php", "dll"];
pub const SHELLS: [&str; 6] = ["sh", "bash", "dash", "ash", "zsh", "ksh"];

/// The file that a shell would run for this word.
pub fn resolve(word: &str, launch: &Launch) -> Option<PathBuf> {
    let cwd = std::path::absolute(launch.settings.cwd.as_deref().unwrap_or(".".as_ref())).ok()?;
    which::which_in(word, launch.settings.variable("PATH"), cwd).ok()
}

/// The program, and the files that its words name, such as scripts and lists of flags.
fn named_files(launch: &Launch) -> BTreeSet<PathBuf> {
    let cwd = launch.settings.cwd.clone().unwrap_or_default();
    let words = launch.command.iter().flat_map(|word| word.split(' ').chain([word.as_str()]));
    let files = words.map(|word| cwd.join(word.trim_start_matches('@')));
    files.chain(resolve(&launch.command[0], launch)).filter(|it| is_small(it)).collect()
}

pub fn is_small(file: &Path) -> bool {
    fs::metadata(file).is_ok_and(|it| it.is_file() && it.len() <= LARGEST_SCRIPT)
}

/// Wherever a runtime's flags may be written: the command, the variables that hold options, and the files that it names.
pub fn texts(launch: &Launch) -> Vec<String> {
    let variables = launch.settings.all_variables();
    let options = variables.filter(|(name, _)| name.contains("OPT") || name.contains("ARGS"));
    let files = named_files(launch).into_iter().filter_map(|file| fs::read_to_string(file).ok());
    launch.command.iter().cloned().chain(options.map(|(_, value)| value)).chain(files).collect()
}

fn is_package_manager(tool: &str) -> bool {
    matches!(tool, "npm" | "yarn" | "pnpm")
}

/// What its `#!` line says.
pub fn interpreter(file: &Path) -> Option<String> {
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

pub fn is_shell_script(file: &Path) -> bool {
    let is_shell = |word: &str| SHELLS.contains(&wrapper::name_of(word).as_str());
    let is_script = || {
        file.extension().is_some_and(|it| it == "sh")
            || interpreter(file).is_some_and(|line| line.split_whitespace().any(is_shell))
    };
    is_small(file) && is_script()
}

/// The shell scripts that the command names, and the scripts of a package manager.
pub fn scripts(launch: &Launch) -> Vec<PathBuf> {
    let all = named_files(launch).into_iter().filter(|file| is_shell_script(file));
    let has_manifest = wrapper::build_tool(&launch.command).is_some_and(is_package_manager);
    let manifest =
        has_manifest.then(|| launch.settings.cwd.clone().unwrap_or_default().join("package.json"));
    all.chain(manifest).collect()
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

/// The files and folders of code that the command and its scripts name.
pub fn code(launch: &Launch) -> Vec<PathBuf> {
    let folder = launch.settings.cwd.as_deref().unwrap_or(".".as_ref());
    let words = [launch.command.clone(), words(launch)].concat();
    code_in(&words, folder).into_iter().chain(resolve(&launch.command[0], launch)).collect()
}

/// Those that these words name from that folder. Some may not exist.
pub fn code_in(words: &[String], folder: &Path) -> Vec<PathBuf> {
    let mut all = Vec::new();
    for (before, word) in [""].into_iter().chain(words.iter().map(String::as_str)).zip(words) {
        let is_class_path = matches!(before, "-cp" | "-classpath" | "--class-path");
        let is_code = |file: &PathBuf| {
            is_class_path
                || file.extension().is_some_and(|own| CODE.iter().any(|it| own == *it))
                || which::which_in(file, None::<&str>, folder).is_ok()
        };
        let parts = word.split(['=', ',', '*']).flat_map(std::env::split_paths);
        all.extend(parts.map(|it| folder.join(it)).filter(is_code));
    }
    all
}

/// Whether one of the words gives the variable a value that leaves out what it had.
pub fn replaces(words: &[String], variable: &str) -> bool {
    let uses = [format!("${variable}"), format!("${{{variable}")];
    let goes_on = |rest: &str| rest.starts_with(|it: char| it.is_ascii_alphanumeric() || it == '_');
    let keeps =
        |word: &String| uses.iter().flat_map(|it| word.split(it).skip(1)).any(|it| !goes_on(it));
    words.iter().any(|word| word.starts_with(&format!("{variable}="))) && !words.iter().any(keeps)
}

/// Whether the command is plainly another runtime's, or leaves a daemon that would keep its variables.
pub fn is_foreign(launch: &Launch) -> bool {
    matches!(wrapper::name_of(&launch.command[0]).as_str(), "java" | "javaw")
        || wrapper::build_tool(&launch.command)
            .is_some_and(|it| !is_package_manager(it) && it != wrapper::GO)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_variable_itself_keeps_what_it_had() {
        let is_replaced = |value| replaces(&[format!("PYTHONPATH={value}")], "PYTHONPATH");
        for value in ["src", "src:$PYTHONPATH_X", "${PYTHONPATH_X}", "$PYTHONPATH2"] {
            assert!(is_replaced(value), "{value}");
        }
        for value in ["$PYTHONPATH:src", "${PYTHONPATH:-src}", "$PYTHONPATH_X:$PYTHONPATH"] {
            assert!(!is_replaced(value), "{value}");
        }
    }
}
