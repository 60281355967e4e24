//! The gate's verdicts on real changes to real programs. `changes/` has those, and the stages that are run here.

use std::path::Path;
use std::process::{Command, Stdio};

use crate::measure::{COLDSTART, found_by, in_project, time, under_load};

fn stages(names: &[&str], load: usize) -> Command {
    let mut command = Command::new("python3");
    command.arg("-B").arg(in_project("bench/changes/stages.py")).arg(COLDSTART).args(names);
    command.arg("--folder").arg(Path::new(env!("CARGO_TARGET_TMPDIR")).join("changes"));
    command.arg(format!("--load={load}")).stdin(Stdio::null());
    command
}

fn finish(mut command: Command) {
    assert!(command.status().unwrap().success(), "{command:?} failed");
}

/// javac compiles the probe again and again until the command has ended.
fn finish_beside_a_compiler(command: Command) {
    let classes = tempfile::tempdir().unwrap();
    let mut compiler = Command::new("sh");
    compiler.args(["-c", "javac -d \"$0\" $(find src stubs -name '*.java')"]).arg(classes.path());
    compiler.current_dir(in_project("probe"));
    std::thread::scope(|scope| {
        let checks = scope.spawn(|| finish(command));
        while !checks.is_finished() {
            time(&mut compiler);
        }
        checks.join().unwrap();
    });
}

pub fn run() {
    found_by("scripts/need", &["git", "pg_ctlcluster:postgresql"]);
    finish(stages(&["build", "size", "baseline", "check"], 0));
    for load in 2..=8 {
        under_load(load, || finish_beside_a_compiler(stages(&["check"], load)));
    }
    finish(stages(&["report"], 0));
}
