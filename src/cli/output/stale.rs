//! Takes away an earlier command's report, so that its PASS is never taken for this one's.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::status_file;
use crate::cli::config::file::{self, TARGET_NAME};
use crate::cli::config::layers;
use crate::model::{Baseline, RecordingHead};
use crate::replace;

/// What the page, JUnit's file and the text of `compare` have near their beginning.
const SIGNS: [&str; 3] = ["· coldstart</title>", "<testsuites name=\"coldstart\"", ": B takes "];

/// A file that held a report. It is emptied and not removed, so that the next report gets its permissions and its
/// links. If none has come when this is dropped, it goes.
pub struct Emptied(PathBuf);

impl Emptied {
    /// None for any other file, which may have been named by mistake.
    pub fn if_report(file: &Path) -> Option<Self> {
        let mut start = Vec::new();
        file.is_file().then(|| File::open(file)?.take(2048).read_to_end(&mut start))?.ok()?;
        is_report(&String::from_utf8_lossy(&start)).then_some(())?;
        replace::replace(file, |_| Ok(())).ok().map(|()| Self(file.to_owned()))
    }
}

impl Drop for Emptied {
    fn drop(&mut self) {
        if fs::symlink_metadata(&self.0).is_ok_and(|it| it.is_file() && it.len() == 0) {
            let _ = fs::remove_file(&self.0);
        }
    }
}

fn is_report(start: &str) -> bool {
    if start.starts_with('{') {
        let strings = Vec::from_iter(start.split('"').skip(1).step_by(2).take(3));
        let stored = [Baseline::KIND, RecordingHead::KIND];
        return matches!(strings[..], ["schemaVersion", "kind", kind] if !stored.contains(&kind));
    }
    let first = start.trim_start_matches('*').split([':', ' ', '\n']).next();
    matches!(first, Some("PASS" | "FAIL")) || SIGNS.iter().any(|sign| start.contains(sign))
}

/// For a command that may not get as far as its own flags and settings: its reports and its status, as far as they
/// can be made out. `targets` are those that are known to be meant.
pub fn clear_unparsed(arguments: &[OsString], targets: Option<String>) {
    let words = arguments.iter().map(|word| word.to_string_lossy());
    let words: Vec<_> = words.take_while(|word| word != "--").collect();
    let command = words.get(1).map_or("", |command| command);
    let flag = |long: &str| values_in(&words, &format!("--{long}"), "=");
    let or_variable = |given: Vec<String>, long| match layers::variable(long) {
        Some((_, value)) if given.is_empty() => value.lines().map(str::to_owned).collect(),
        _ => given,
    };
    let targets = targets.unwrap_or_else(|| or_variable(flag("target"), "target").join(","));
    if command == "check" {
        let given = or_variable(flag("status-file"), "status-file");
        files(&given, "status-file", &targets).iter().for_each(|it| _ = status_file::clear(it));
    }
    let given = [flag("output"), values_in(&words, "-o", "")].concat();
    if !given.is_empty() || (matches!(command, "check" | "compare") && flag("format").is_empty()) {
        let all = files(&or_variable(given, "output"), "output", &targets);
        all.iter().for_each(|file| drop(Emptied::if_report(file)));
    }
}

/// Those that are given, or else those of a setting in `coldstart.toml`, for each of the targets or for all.
fn files(given: &[String], setting: &str, targets: &str) -> Vec<PathBuf> {
    let is_meant = |target: &String| {
        targets.is_empty() || targets.split(',').any(|it| it.trim().eq_ignore_ascii_case(target))
    };
    let mut files = Vec::new();
    for (target, in_file) in file::paths_at_a_glance(setting) {
        let fill =
            |file: &String| file.replace(TARGET_NAME, target.as_deref().unwrap_or(TARGET_NAME));
        if target.as_ref().is_none_or(is_meant) {
            files.extend(if given.is_empty() { &in_file } else { given }.iter().map(fill));
        }
    }
    files.into_iter().map(PathBuf::from).collect()
}

/// Each is the next word, or follows the flag and the joint.
fn values_in(words: &[Cow<str>], flag: &str, joint: &str) -> Vec<String> {
    let values =
        words.iter().enumerate().filter_map(|(at, word)| match word.strip_prefix(flag)? {
            "" => words.get(at + 1).map(|next| next.to_string()),
            rest => rest.strip_prefix('=').or(rest.strip_prefix(joint)).map(str::to_owned),
        });
    values.collect()
}
