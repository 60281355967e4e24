//! `--syscalls`: the counts, and that tracing does no harm.

use std::collections::BTreeMap;

use crate::support::report::{find, list};
use crate::support::{Folder, await_stderr, eventually, finish, is_alive, signal};

const TRACED: [&str; 2] = ["--syscalls", "--attach=none"];

fn status(pid: &str) -> String {
    std::fs::read_to_string(format!("/proc/{}/status", pid.trim())).unwrap_or_default()
}

#[test]
#[ignore = "needs a compiler"]
fn the_dynamic_linkers_search_is_the_finding() {
    let folder = Folder::new();
    let build = "echo 'int part(void) { return 0; }' | cc -shared -fPIC -x c -o part.so -
        mkdir lib; needs= path=
        for n in $(seq 20); do cp part.so lib/libpart$n.so; needs=\"$needs -lpart$n\"; done
        for n in $(seq 50); do mkdir -p empty/$n; path=\"$path$PWD/empty/$n:\"; done
        echo 'int main(void) { return 0; }' |
          cc -x c -o app - -Llib -Wl,--no-as-needed $needs -Wl,-rpath,$path$PWD/lib";
    folder.sh(build).exits(0);
    let report = folder.run(&TRACED, &["./app"]).exits(0).report();
    let first = &report["syscalls"]["callers"][0];
    assert!(first["linker"] == true && first["call"].is_null(), "{first}");
    assert!(first["count"].as_u64() >= Some(1000), "{first}");
    let under = format!("paths that do not exist, mostly under {}", folder.path("empty").display());
    folder.coldstart(&["show"]).prints(&["The dynamic linker tried ", &under, "ENOENT"]);
}

#[test]
#[ignore = "needs a compiler"]
fn the_counts_are_those_of_strace_over_all_processes_and_threads() {
    let source = r#"#include <pthread.h>
        #include <unistd.h>
        void *look(void *it) { for (int i = 0; i < 100; i++) chdir("absent/folder"); return it; }
        void *replace(void *it) { execlp("ls", "ls", "-R", "data", NULL); return it; }
        int main(void) {
          pthread_t all[8];
          for (int i = 0; i < 8; i++) pthread_create(&all[i], NULL, look, NULL);
          for (int i = 0; i < 8; i++) pthread_join(all[i], NULL);
          pthread_create(all, NULL, replace, NULL);
          pthread_exit(NULL);
        }"#;
    let folder = Folder::new();
    folder.write("app.c", source).write("data/a/b", "").sh("cc -pthread -o app app.c").exits(0);
    let script = "./app; chmod -R u+w data; ./app";
    let words = ["-fc", "-U", "name,calls,errors", "-o", "counts", "sh", "-c", script];
    finish(folder.program("strace").args(words).spawn().unwrap()).exits(0);
    let counts = folder.read("counts");
    let by_strace = BTreeMap::from_iter(counts.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        Some((words.next()?, [(); 2].map(|()| words.next().map_or(Some(0), |it| it.parse().ok()))))
    }));
    let report = folder.run_script(&TRACED, script).exits(0).report();
    let syscalls = &report["syscalls"];
    for name in ["chdir", "execve", "getdents64", "fchmodat", "set_robust_list"] {
        let call = find(&syscalls["calls"], "name", name);
        assert_eq!([call["count"].as_u64(), call["failed"].as_u64()], by_strace[name], "{name}");
    }
    let absent = find(&syscalls["folders"], "path", folder.path("absent").to_str().unwrap());
    assert_eq!((&absent["count"], &absent["failed"]), (&1600.into(), &1600.into()));
    let sum: u64 = list(&syscalls["calls"]).iter().map(|it| it["count"].as_u64().unwrap()).sum();
    assert_eq!(syscalls["count"], sum);
}

#[test]
fn signals_stops_and_exit_codes_are_as_without_it() {
    let script = "trap 'echo caught' USR1; kill -USR1 $$
        sh -c 'kill -TRAP $$'; echo trap $?
        sh -c 'echo $$ > pid; kill -STOP $$; test -e continued' & child=$!
        until test -s pid && grep -qi '^State:.t' /proc/$child/status; do :; done
        sleep 0.1; touch continued; while kill -CONT $child; do sleep 0.01; done 2>/dev/null &
        wait $child; echo stopped $?; exit 7";
    let report = Folder::new().run_script(&TRACED, script).exits(3).report();
    let output = report["failure"]["output"].to_string();
    crate::support::assert_contains(&output, &["caught", "trap 133", "stopped 0"]);
    assert_eq!(report["failure"]["exitCode"], 7);
    assert!(report["syscalls"]["count"].as_u64() > Some(100));
    Folder::new().run(&TRACED, &["no-such-program"]).exits(2).says(&["there is no such program"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn the_count_and_the_tracing_end_at_ready() {
    let folder = Folder::new();
    let script =
        "echo $$ > pid; echo ready >> $COLDSTART_EVENTS; sleep 0.3; mkdir late; exec sleep 600";
    let words = ["run", "--format=json", "--syscalls", "--keep-running", "--", "sh", "-c", script];
    let mut child = folder.command(&words).spawn().unwrap();
    await_stderr(&mut child, "keeps running");
    eventually("it is not traced", || status(&folder.read("pid")).contains("TracerPid:\t0\n"));
    eventually("it has gone on", || folder.has("late"));
    signal(child.id(), "INT");
    assert!(!finish(child).exits(0).report()["syscalls"]["calls"].to_string().contains("mkdir"));
}

#[test]
fn nothing_is_left_when_coldstart_is_killed() {
    let folder = Folder::new();
    let script =
        "trap 'touch asked; exit' TERM; echo $$ > part; mv part pid; while :; do : < pid; done";
    let child = folder.command(&["run", "--syscalls", "--", "sh", "-c", script]).spawn().unwrap();
    eventually("it has begun", || folder.has("pid"));
    let (pid, status) = (folder.read("pid"), status(&folder.read("pid")));
    let thread = status.lines().find_map(|it| it.strip_prefix("TracerPid:\t")).unwrap();
    assert!(is_alive(thread));
    signal(child.id(), "KILL");
    finish(child);
    eventually("both have ended", || !is_alive(&pid) && !is_alive(thread));
    assert!(folder.has("asked"));
}

#[test]
fn a_refusal_is_explained_and_nothing_is_started() {
    // A process has only one tracer.
    let inner = [env!("CARGO_BIN_EXE_coldstart"), "run", "--syscalls", "--", "touch", "started"];
    let folder = Folder::new();
    folder.run(&TRACED, &inner).exits(3).prints(&["refuses to let the program be traced"]);
    assert!(!folder.has("started"));
}

#[test]
fn its_times_are_never_gated() {
    let folder = Folder::new();
    folder.json("baseline --runs=1 -- true").exits(0);
    assert_eq!(folder.run(&TRACED, &["true"]).exits(0).report().warnings(), ["traced"]);
    for command in ["check coldstart.json", "baseline coldstart.json"] {
        folder.json(command).exits(2).says(&["made with --syscalls"]);
    }
    for command in ["check", "baseline", "size", "tune"] {
        folder.json(&format!("{command} --syscalls -- true")).exits(2).says(&["--syscalls"]);
    }
    folder.json("diff coldstart-baseline.json coldstart.json").exits(0).says(&["[traced]"]);
}
