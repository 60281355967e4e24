//! Recordings that take long to make. They stay in `target/tmp/work`, and a second run goes on from them.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crate::measure::{COLDSTART, json_of};

pub fn folder() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("work");
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// The name of the recording, which is made unless an earlier run has left it.
pub fn record(name: &str, flags: &[&str], command: &[String]) -> String {
    let file = folder().join(format!("{name}.json")).display().to_string();
    if !Path::new(&file).exists() {
        let mut run = Command::new(COLDSTART);
        run.args(["run", "--grace=0", "--timeout=10m", "--save", &file])
            .args(flags)
            .arg("--")
            .args(command);
        let output = run.stdout(Stdio::null()).output().unwrap();
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    }
    file
}

pub fn baseline(name: &str, command: &[String]) -> String {
    let recording = record(&format!("{name}-baseline"), &["--warmup=1", "--runs=5"], command);
    let flag = format!("--baseline={}", recording.replace(".json", ".reference"));
    json_of(&["baseline", &flag, &recording]);
    flag
}
