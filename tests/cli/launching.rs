//! `run`, on shell scripts: the series, the hooks, the output and the recording.

use crate::support::report::{list, ms, validated};
use crate::support::{Folder, assert_contains};

/// Counts its starts in the file `n`, and has the count in `$n`.
const COUNT: &str = "echo >> n; n=$(wc -l < n);";

#[test]
#[ignore = "needs a planted wait"]
fn the_lower_middle_run_is_reported_and_no_warm_up_is_stored() {
    let folder = Folder::new();
    let script = format!(
        "{COUNT} echo mark start$n >> $COLDSTART_EVENTS; \
         case $n in 2) sleep 1.5;; 4) sleep 1;; 5) sleep 0.5;; esac"
    );
    let ran = folder.run_script(&["--warmup=1", "--runs=4"], &script).exits(0);
    let report = ran.says(&["warm-up 1 of 1", "run 4 of 4"]).report();
    assert_eq!(report["marks"][0]["name"], "start5");
    assert_eq!(report["totalNs"], report["runs"][3]["totalNs"]);
    assert_eq!(report["spread"]["maxNs"], report["runs"][0]["totalNs"]);
    assert_eq!(report.warnings(), ["noisy"]);

    let recording = validated(&folder.read("coldstart.json"), "recording");
    let first_marks: Vec<_> =
        list(&recording["runs"]).iter().map(|run| &run["marks"][0]["name"]).collect();
    assert_eq!(first_marks, ["start2", "start3", "start4", "start5"]);
    assert_eq!(folder.coldstart(&["show", "--format=json"]).exits(0).report(), report);
}

#[test]
fn a_run_that_is_not_ready_ends_the_series_and_is_reported() {
    let folder = Folder::new();
    let script = format!("{COUNT} [ $n = 1 ] && exit; seq 100; echo broken >&2; exit 7");
    let report = folder.run_script(&["--runs=5"], &script).exits(3).report();
    assert_eq!((&report["outcome"], list(&report["runs"]).len()), (&"exited".into(), 2));
    assert_eq!(report["failure"]["exitCode"], 7);
    folder.coldstart(&["show"]).exits(0).prints(&["status 7", "  100\n  broken", "run 2"]);
}

#[test]
fn the_programs_output_stays_out_of_the_report() {
    let folder = Folder::new();
    let script = r"printf 'chat%s \033]0;title\007\n' ter; head -c 3000000 /dev/zero | tr '\0' x";
    let quiet = folder.run_script(&[], script).exits(0);
    assert!(!quiet.stdout.contains("chatter") && !quiet.stderr.contains("chatter"));
    let loud = folder.run_script(&["--show-output"], script).exits(0).says(&["chatter"]);
    assert!(!loud.stdout.contains("chatter") && !loud.stderr.contains('\u{1b}'));
}

#[test]
#[ignore = "needs a planted wait"]
fn hooks_run_in_order_untimed_and_with_the_programs_folder_and_variables() {
    let folder = Folder::new();
    folder.write("sub/x", "").write("a.env", "WHO=me");
    let flags = [
        "--cwd=sub",
        "--env-file=a.env",
        "--runs=2",
        "--setup=echo setup $WHO >> log",
        "--prepare=sleep 1; echo prepare >> log",
        "--cleanup=echo cleanup >> log",
    ];
    let began = std::time::Instant::now();
    let ran = folder.run_script(&flags, "echo start $WHO >> log");
    let elapsed = began.elapsed().as_millis() as i64;
    assert_eq!(folder.read("sub/log"), "setup me\nprepare\nstart me\nprepare\nstart me\ncleanup\n");
    // On a machine of any speed, the runs and the two sleeps fit side by side unless they overlap.
    let timed: i64 = list(&ran.exits(0).report()["runs"]).iter().map(|it| ms(&it["totalNs"])).sum();
    assert!(timed + 2000 <= elapsed, "{timed} ms of {elapsed} ms were timed");
}

#[test]
fn the_cleanup_runs_after_any_failure() {
    for (flag, script, code, words) in [
        (
            "--setup=echo no db; exit 4",
            "true",
            2,
            &["setup hook exited with status 4", "no db"][..],
        ),
        ("--prepare=false", "true", 2, &["prepare hook"]),
        ("--runs=1", "false", 3, &[]),
        ("--timeout=100ms", "sleep 600", 3, &[]),
    ] {
        let folder = Folder::new();
        folder.run_script(&[flag, "--cleanup=touch clean"], script).exits(code).says(words);
        assert!(folder.has("clean"), "{flag}");
    }
}

#[test]
fn a_hook_that_fails_midway_loses_no_finished_run() {
    let folder = Folder::new();
    let prepare = format!("--prepare={COUNT} [ $n != 3 ]");
    folder.run_script(&["--runs=5", &prepare], "true").exits(2).says(&["prepare hook"]);
    assert_eq!(list(&folder.coldstart(&["show", "--format=json"]).report()["runs"]).len(), 2);
}

#[test]
#[ignore = "needs a planted wait"]
fn peak_memory_and_cpu_time_are_recorded() {
    let hog = "x = b'x' * (200 << 20)\nimport time\nwhile time.process_time() < 0.3: pass\n";
    let serve = "print('up'); time.sleep(600)";
    for (flag, rest) in [("--ready-exit", ""), ("--ready-log=up", serve)] {
        let report = Folder::new()
            .run(&[flag], &["python3", "-c", &format!("{hog}{rest}")])
            .exits(0)
            .report();
        let usage = &report["usage"];
        assert!(
            (200..400).contains(&(usage["peakMemoryBytes"].as_u64().unwrap() >> 20)),
            "{usage}"
        );
        assert!(ms(&usage["cpuNs"]) >= 280, "{usage}");
    }
}

#[test]
fn no_secret_is_printed_or_saved() {
    let folder =
        Folder::new().with("API_TOKEN", "from-the-environment").with("PLAIN", "not-stored");
    folder.write("a.env", "DB_PASSWORD=from-the-file");
    let script = r#"echo "using $DB_PASSWORD, $API_TOKEN and $1"; exit 1"#;
    let command = ["sh", "-c", script, "--password", "from-a-flag", "--url=redis://u:in-a-url@h"];
    let ran = folder.run(&["--env-file=a.env", "--show-output"], &command).exits(3);
    let all = format!("{}{}{}", ran.stdout, ran.stderr, folder.read("coldstart.json"));
    assert_contains(&all, &["using ******, ****** and ******"]);
    for secret in ["from-the", "from-a-flag", "in-a-url", "not-stored"] {
        assert!(!all.contains(secret), "{secret} in {all}");
    }
}

#[test]
fn a_program_that_says_nothing_is_told_of_the_flags_and_not_of_spring() {
    let ran = Folder::new().run_script(&["--timeout=200ms"], "sleep 600").exits(3);
    let report = ran.prints(&["has not said that it is ready", "--ready-listen"]).report();
    assert_eq!((&report["outcome"], ms(&report["totalNs"])), (&"timedOut".into(), 200));
    assert!(report.warnings().is_empty(), "{:?}", report.warnings());
}

#[test]
fn of_a_hook_that_prints_much_only_the_last_whole_lines_are_read() {
    let folder = Folder::new();
    folder.write("out", format!("first\npassword={}\nlast\n", "x".repeat(1 << 20)));
    let ran = folder.run(&["--prepare=cat out; false"], &["true"]).exits(2).says(&["last"]);
    assert!(!ran.stderr.contains("first") && !ran.stderr.contains("xxx"), "{}", ran.stderr);
}
