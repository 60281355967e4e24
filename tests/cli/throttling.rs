//! `--cpus`

use crate::support::report::ms;
use crate::support::runtimes::runtime;
use crate::support::{
    Folder, Report, await_stderr, eventually, finish, is_alive, java, signal, skip,
};

const COMPUTES_AND_SLEEPS: &str =
    "import time\nwhile time.process_time() < 0.5: pass\ntime.sleep(0.5)";

const AFFINITY: &str = "python3 -S -c 'import os; print(len(os.sched_getaffinity(0)))'";

fn processors(printed: &str) -> u32 {
    printed.trim().parse().unwrap()
}

fn state(pid: &str) -> String {
    let stat = std::fs::read_to_string(format!("/proc/{}/stat", pid.trim())).unwrap_or_default();
    stat.rsplit_once(") ").map_or("", |(_, rest)| &rest[..1]).to_owned()
}

/// Not everyone may make a control group.
fn ways() -> Vec<&'static str> {
    let trial = Folder::new().run(&["--cpus=500m", "--throttle=cgroup"], &["true"]);
    if trial.code == 0 {
        return vec!["pause", "cgroup"];
    }
    trial.exits(2).says(&["no control group can be made"]);
    skip("no control group can be made");
    vec!["pause"]
}

fn quarter(way: &str, flags: &[&str], command: &[&str]) -> Report {
    let how = format!("--throttle={way}");
    let report =
        Folder::quick().run(&[&["--cpus=250m", &how], flags].concat(), command).exits(0).report();
    assert_eq!(report["throttling"]["by"], way);
    report
}

#[test]
#[ignore = "needs a planted wait"]
fn a_quota_stretches_what_computes_and_is_not_blocked_time() {
    let Some(python) = runtime("python", "3.15") else { return };
    for (way, attach) in ways().into_iter().flat_map(|way| [(way, "auto"), (way, "none")]) {
        let report = quarter(way, &["--attach", attach], &[&python, "-c", COMPUTES_AND_SLEEPS]);
        let told = format!(
            "{way} {attach}: {} {} {}",
            report["totalNs"], report["work"], report["throttling"]
        );
        assert!((2200..5000).contains(&ms(&report["totalNs"])), "{told}");
        assert!((350..900).contains(&ms(&report["work"]["blockedNs"])), "{told}");
        assert!(ms(&report["work"]["queuedNs"]) > 1200, "{told}");
        assert!(ms(&report["throttling"]["throttledNs"]) > 300, "{told}");
        assert_eq!(report["environment"]["cpuLimit"], 0.25);
    }
}

#[test]
#[ignore = "needs a planted wait"]
fn all_its_processes_share_the_quota_however_short_their_lives() {
    let each = "python3 -S -c 'import time\nwhile time.process_time() < 0.05: pass'";
    let script = format!("for n in 1 2 3 4 5; do setsid {each} & {each}; wait; done");
    for way in ways() {
        let report = quarter(way, &["--attach=none"], &["sh", "-c", &script]);
        // By what they used, since a slow machine needs seconds for them with no quota at all.
        let [total, cpu] = [&report["totalNs"], &report["usage"]["cpuNs"]].map(ms);
        assert!(cpu >= 480 && total > 3 * cpu, "{way}: {cpu} ms of CPU time in {total} ms");
    }
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_it_sees_one_processor_and_only_its_sleep_is_blocked() {
    for way in ways() {
        let report = quarter(way, &[], &["java", "-jar", &java::plain()]);
        let [total, blocked] = [&report["totalNs"], &report["work"]["blockedNs"]].map(ms);
        assert_eq!(report["environment"]["processors"], 1);
        assert!((250..total / 5).contains(&blocked), "{way}: {blocked} of {total}");
    }
}

#[test]
fn as_in_a_pod_a_program_keeps_all_processors_unless_it_would_have_read_the_quota() {
    let folder = Folder::new();
    let all = processors(&folder.sh(AFFINITY).stdout);
    folder.write_script("other", &format!("{AFFINITY} > seen"));
    folder.write_script("bin/java", "./other").write_script("start", "bin/java");
    for way in ways() {
        let seen = |program| {
            let flags = ["--cpus=1", "--attach=none", "--throttle", way];
            let report = folder.run(&flags, &[program]).exits(0).report();
            assert_eq!(report["environment"]["cpuLimit"], 1.0);
            let seen = processors(&folder.read("seen"));
            assert_eq!(report["throttling"].is_null(), seen == 1, "{way} {program}");
            seen
        };
        assert_eq!([seen("./other"), seen("./start")], [all, if way == "pause" { 1 } else { all }]);
    }
}

#[test]
#[ignore = "needs a planted wait"]
fn a_whole_limit_is_a_quota_too() {
    let each = "python3 -S -c 'import time\nwhile time.process_time() < 0.5: pass'";
    for way in ways() {
        let flags = ["--cpus=1", "--attach=none", "--throttle", way];
        let script = format!("{each} & {each}; wait");
        let report = Folder::new().run_script(&flags, &script).exits(0).report();
        assert!(ms(&report["totalNs"]) > 800, "{way}: {}", report["totalNs"]);
    }
}

#[test]
fn the_report_names_the_throttling() {
    let folder = Folder::new();
    folder
        .coldstart(&["run", "--cpus", "0.5", "--throttle=pause", "--", "true"])
        .exits(0)
        .prints(&["The limit of 500m throttled it for", "by pausing it"]);
    let all = format!("--cpus={}", processors(&folder.sh(AFFINITY).stdout));
    assert!(folder.run(&[&all], &["true"]).exits(0).report()["throttling"].is_null());
    folder.run(&["--cpus=500M"], &["true"]).exits(2).says(&["such as 2, 0.5 or 500m"]);
    folder
        .run(&["--cpus=500m"], &["docker", "compose", "up"])
        .exits(2)
        .says(&["not the container"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn nothing_stays_paused_and_no_cgroup_is_left_when_coldstart_is_killed() {
    let spin = "trap 'touch termed; exit' TERM; echo $$ > pid; echo spinning; while :; do :; done";
    for way in ways() {
        let (folder, how) = (Folder::new(), format!("--throttle={way}"));
        // A session of its own, so that the kernel does not wake it as an orphan.
        let run =
            ["run", "--cpus=20m", &how, "--show-output", "--", "setsid", "-w", "sh", "-c", spin];
        let mut child = folder.command(&run).spawn().unwrap();
        await_stderr(&mut child, "spinning");
        let pid = folder.read("pid");
        let groups = std::fs::read_to_string(format!("/proc/{}/cgroup", pid.trim())).unwrap();
        let group = groups.lines().find(|line| line.contains("/coldstart-"));
        assert_eq!(group.is_some(), way == "cgroup");
        eventually("it is paused", || way == "cgroup" || state(&pid) == "T");
        signal(child.id(), "KILL");
        finish(child);
        eventually("it has ended", || !is_alive(&pid));
        assert!(way == "cgroup" || folder.has("termed"));
        for root in ["/sys/fs/cgroup", "/sys/fs/cgroup/cpu"] {
            let path = group.map(|line| format!("{root}{}", line.rsplit(':').next().unwrap()));
            eventually("its group is gone", || {
                path.as_ref().is_none_or(|it| !std::fs::exists(it).unwrap())
            });
        }
    }
}
