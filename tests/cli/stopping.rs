//! However a run ends, no child is left.

use std::process::Child;

use crate::support::java::plain;
use crate::support::report::list;
use crate::support::{Folder, await_stderr, eventually, finish, is_alive, signal};

/// A child, one that ignores TERM, one that has left the session and dropped its environment, and
/// one that has left its parent too.
const FAMILY: &str = r#"
    echo $$ >> pids
    echo "$COLDSTART_EVENTS" > events
    sleep 600 & echo $! >> pids
    sh -c 'trap "" TERM; echo $$ >> pids; while :; do sleep 1; done' &
    (setsid env -i sh -c 'echo $$ >> pids; exec sleep 600' &)
    setsid env -i sh -c 'echo $$ >> pids; exec sleep 600' &
    until [ "$(wc -l < pids)" = 5 ]; do sleep 0.01; done
    echo all born
"#;

fn spawn_family(folder: &Folder, flags: &[&str], then: &str) -> Child {
    let script = format!("{FAMILY}{then}; wait");
    let common =
        ["run", "--format=json", "--show-output", "--grace=300ms", "--cleanup=touch clean"];
    let mut child =
        folder.command(&[&common, flags, &["--", "sh", "-c", &script]].concat()).spawn().unwrap();
    await_stderr(&mut child, "all born");
    child
}

fn survivors(folder: &Folder) -> Vec<String> {
    folder.read("pids").lines().filter(|pid| is_alive(pid)).map(str::to_owned).collect()
}

fn has_tidied_up(folder: &Folder) -> bool {
    let events = std::path::PathBuf::from(folder.read("events").trim());
    survivors(folder).is_empty() && folder.has("clean") && !events.parent().unwrap().exists()
}

#[test]
#[ignore = "needs a planted wait"]
fn after_ready_and_after_a_time_out() {
    for (flag, then, code) in
        [("--runs=1", "echo ready >> $COLDSTART_EVENTS", 0), ("--timeout=3s", ":", 3)]
    {
        let folder = Folder::new();
        finish(spawn_family(&folder, &[flag], then)).exits(code);
        assert!(has_tidied_up(&folder), "{:?}", survivors(&folder));
    }
}

#[test]
fn after_ctrl_c_which_reports_and_keeps_the_earlier_recording() {
    for name in ["INT", "TERM", "HUP"] {
        let folder = Folder::new();
        folder.write("coldstart.json", "earlier");
        let child = spawn_family(&folder, &[], ":");
        signal(child.id(), name);
        assert!(finish(child).exits(130).report().warnings().contains(&"interrupted"));
        assert!(has_tidied_up(&folder), "{:?}", survivors(&folder));
        assert_eq!(folder.read("coldstart.json"), "earlier");
    }
}

#[test]
fn after_coldstart_is_killed() {
    let folder = Folder::new();
    let child = spawn_family(&folder, &[], ":");
    assert_eq!(survivors(&folder).len(), 5);
    signal(child.id(), "KILL");
    finish(child);
    eventually("the watchdog has tidied up", || has_tidied_up(&folder));
}

#[test]
#[ignore = "needs a JVM"]
fn a_hung_jvm_does_not_outlive_a_killed_coldstart() {
    let folder = Folder::quick();
    let script = format!("java -Dsmall.scenario=hang -jar '{}' & echo $! > pids; wait", plain());
    let mut child =
        folder.command(&["run", "--show-output", "--", "sh", "-c", &script]).spawn().unwrap();
    await_stderr(&mut child, "waiting for ever");
    assert_eq!(survivors(&folder).len(), 1);
    signal(child.id(), "KILL");
    finish(child);
    eventually("the JVM is gone", || survivors(&folder).is_empty());
}

#[test]
#[ignore = "needs a planted wait"]
fn a_program_gets_its_grace_period() {
    let folder = Folder::new();
    let script = "trap 'sleep 0.3; touch saved; exit' TERM; echo ready >> $COLDSTART_EVENTS; while :; do sleep 0.1; done";
    folder.run_script(&["--grace=1m"], script).exits(0);
    assert!(folder.has("saved"));
}

#[test]
fn a_build_daemon_and_what_the_setup_started_are_spared() {
    let folder = Folder::new();
    let daemon = "setsid sh -c 'echo $$ >> pids; echo ready >> $COLDSTART_EVENTS; while :; do sleep 1; done' \
                  org.gradle.launcher.daemon.bootstrap.GradleDaemon";
    folder.write("start.sh", format!("{daemon} & wait"));
    folder.run(&["--setup=sleep 600 & echo $! >> pids"], &["sh", "start.sh"]).exits(0);
    let survivors = survivors(&folder);
    survivors.iter().for_each(|pid| signal(pid, "KILL"));
    assert_eq!(survivors.len(), 2);
}

#[test]
fn ctrl_c_keeps_the_runs_that_were_finished() {
    let folder = Folder::new();
    let script = "echo >> n; [ $(wc -l < n) -lt 3 ] || { echo third; sleep 600; }";
    let mut child = folder
        .command(&["run", "--runs=5", "--show-output", "--", "sh", "-c", script])
        .spawn()
        .unwrap();
    await_stderr(&mut child, "third");
    signal(child.id(), "INT");
    finish(child).exits(130).says(&["after 2 of 5 runs"]);
    assert_eq!(list(&folder.coldstart(&["show", "--format=json"]).report()["runs"]).len(), 2);
}

#[test]
fn keep_running_reports_first_and_stops_at_ctrl_c() {
    let folder = Folder::new();
    let mut child = spawn_family(&folder, &["--keep-running"], "echo ready >> $COLDSTART_EVENTS");
    await_stderr(&mut child, "keeps running");
    assert!(folder.has("coldstart.json") && survivors(&folder).len() == 5);
    signal(child.id(), "INT");
    assert_eq!(finish(child).exits(0).report()["outcome"], "ready");
    assert!(has_tidied_up(&folder));
}
