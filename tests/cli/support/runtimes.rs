use serde_json::Value;

use super::java::found_by;
use super::report::{list, ms};
use super::{Folder, Ran, Report};

/// `python`, `node` or `go`, in that version.
pub fn runtime(name: &str, version: &str) -> Option<String> {
    found_by("scripts/runtime", &[name, version])
}

/// A program of a package such as `pnpm@10.18.0`.
pub fn from_npm(package: &str, program: &str) -> Option<String> {
    found_by("scripts/npm-tool", &[package, program])
}

/// A Python that has these packages.
pub fn python_with(packages: &[&str]) -> Option<String> {
    found_by("scripts/venv", packages)
}

/// A folder with these files.
pub fn project(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::new().with("PYTHONDONTWRITEBYTECODE", "");
    files.iter().for_each(|(name, text)| _ = folder.write(name, text));
    folder
}

fn is_another_process(step: &Value) -> bool {
    step["name"] == "process" || list(&step["tags"]).iter().any(|tag| tag["key"] == "process")
}

/// A wait is never shorter than it was planted, and a busy machine makes it longer.
#[track_caller]
pub fn assert_planted(report: &Report, label: &str, planted: i64) {
    let culprits = list(&report["culprits"]);
    let first = culprits
        .iter()
        .filter(|it| it["gap"] == false && !it["label"].as_str().unwrap().contains(" start"))
        .find(|it| !is_another_process(report.step(it["label"].as_str().unwrap())))
        .unwrap();
    assert_eq!(first["label"], label);
    assert!((planted * 9 / 10..planted * 2).contains(&ms(&first["selfNs"])), "{first}");
}

#[track_caller]
pub fn tag<'a>(step: &'a Value, key: &str) -> &'a str {
    super::report::find(&step["tags"], "key", key)["value"].as_str().unwrap()
}

impl Folder {
    pub fn write_baseline(&self, flags: &[&str], command: &[&str]) {
        self.coldstart(&[&["baseline", "--runs=2"], flags, &["--"], command].concat()).exits(0);
    }

    pub fn check_work(&self, flags: &[&str], command: &[&str]) -> Ran {
        self.coldstart(&[&["check", "--fail-on=work"], flags, &["--"], command].concat())
    }
}
