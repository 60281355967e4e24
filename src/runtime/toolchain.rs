//! What a build depends on beside its sources and its command.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use regex::Regex;

use super::command;
use crate::model::launch::Launch;

/// Each with the word that has it tell its version. A version manager's shim stays the same file, so they are asked.
const TOOLS: [(&str, &str); 6] = [
    ("java", "-version"),
    ("python3", "--version"),
    ("node", "--version"),
    ("go", "version"),
    ("rustc", "--version"),
    ("cc", "--version"),
];

const VARIABLES: [&str; 14] = [
    "JAVA_HOME",
    "MAVEN_ARGS",
    "VIRTUAL_ENV",
    "CONDA_PREFIX",
    "UV_PYTHON",
    "NODE_ENV",
    "GOFLAGS",
    "GOEXPERIMENT",
    "CGO_ENABLED",
    "RUSTFLAGS",
    "CC",
    "CFLAGS",
    "CXXFLAGS",
    "LDFLAGS",
];

/// A larger file is a program, which is known by its size.
const LARGEST_READ: u64 = 256 * 1024;

/// Texts that differ when the toolchain does: the runtimes, and the programs and variables that `build` names.
pub fn describe(build: &str, launch: &Launch) -> Vec<String> {
    let versions = TOOLS.iter().filter_map(|(tool, word)| {
        let file = command::resolve(tool, launch)?;
        let told = launch.settings.command(&file).arg(word).stdin(Stdio::null()).output().ok()?;
        let text = String::from_utf8_lossy(&[told.stdout, told.stderr].concat()).into_owned();
        Some(format!("{} {text}", file.canonicalize().ok()?.display()))
    });
    // A relative path is the commit's own.
    let words = build.split(|it: char| it.is_whitespace() || ";&|()'\"".contains(it));
    let files = words.filter_map(|word| match Path::new(word).is_absolute() {
        true => Some(word.into()),
        false => command::resolve(word, launch).filter(|_| !word.contains(['/', '\\'])),
    });
    let named = Regex::new(r"\$\{?(\w+)").expect("it is a pattern");
    let names = named.captures_iter(build).map(|it| it.extract::<1>().1[0]).chain(VARIABLES);
    let variables = names.map(|name| format!("{name}={:?}", launch.settings.variable(name)));
    versions.chain(files.filter_map(|it| of_program(&it))).chain(variables).collect()
}

/// A file that is no program may be one that the build writes.
fn of_program(file: &Path) -> Option<String> {
    let file = file.canonicalize().ok()?;
    let size = file.metadata().ok().filter(|it| it.is_file())?.len();
    if which::which(&file).is_err() && !command::is_shell_script(&file) {
        return None;
    }
    let text = (size <= LARGEST_READ).then(|| fs::read_to_string(&file).ok()).flatten();
    Some(format!("{} {size} {text:?}", file.display()))
}
