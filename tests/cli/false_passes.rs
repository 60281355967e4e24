//! Starts and histories that look like a pass, and are none.

use serde_json::json;

use crate::support::dump::probed;
use crate::support::report::{list, ms};
use crate::support::server::free_port;
use crate::support::{BASELINE, Folder, assert_contains, in_project};

fn fault(name: &str) -> String {
    in_project(&format!("tests/fixtures/faults/{name}"))
}

const SAYS_READY: &str = "echo ready >> $COLDSTART_EVENTS; exec sleep 60";

/// On a busy machine, a single start may wait for any time.
fn once(folder: &Folder, words: &[&str]) -> crate::support::Ran {
    folder.coldstart(&[&words[..1], &["--runs=1", "--max-blocked=1m"], &words[1..]].concat())
}

#[test]
fn a_program_that_gives_up_is_not_ready_where_the_baselines_said_so() {
    let folder = Folder::new();
    once(&folder, &["baseline", "--", "sh", "-c", SAYS_READY]).exits(0);
    once(&folder, &["check", "--", "sh", "-c", SAYS_READY]).exits(0);
    once(&folder, &["check", "--", "sh", &fault("quits.sh")])
        .exits(3)
        .prints(&["never said that it was ready", "config missing, giving up"]);

    let mut released = folder.baseline();
    released["reference"]["environment"].as_object_mut().unwrap().remove("readyWhen").unwrap();
    once(folder.write(BASELINE, released.to_string()), &["check", "--", "sh", &fault("quits.sh")])
        .exits(0);
}

#[test]
fn nor_is_it_ready_beside_another_run_or_side_that_said_so() {
    let folder = Folder::new();
    let only_once = format!("test -e again && exit; touch again; {SAYS_READY}");
    assert_eq!(folder.run_script(&["--runs=2"], &only_once).exits(3).report()["outcome"], "exited");
    folder.write("main/start.sh", SAYS_READY).write("start.sh", "exit 0");
    folder
        .coldstart(&["compare", "--cwd-a=main", "sh start.sh", "sh start.sh"])
        .exits(3)
        .prints(&["as A did"]);
}

#[test]
fn another_sign_of_ready_is_refused_and_no_secret_is_stored_with_it() {
    let (folder, script) = (Folder::new(), fault("two-lines.sh"));
    let with =
        |verb, pattern| once(&folder, &[verb, "--ready-log", pattern, "--", "sh", &script, "0"]);
    with("baseline", "Started|token=abcdefgh").exits(0);
    assert_eq!(
        folder.baseline()["reference"]["environment"]["readyWhen"],
        "a line matches Started|token=******"
    );
    with("check", "Started|token=abcdefgh").exits(0);
    with("check", "Start")
        .exits(2)
        .says(&["what counts as ready has changed", "a line matches Start\""]);
    once(&folder, &["check", "--", "true"]).exits(2).says(&["to \"it exits\""]);
}

#[test]
fn a_log_that_has_lost_its_first_lines_is_refused() {
    let (folder, whole) = (Folder::new(), probed(500, &[("a", 900), ("b", 100)], &[]));
    let cut: String = whole.split_inclusive('\n').skip(6).collect();
    folder
        .write("whole", &whole)
        .write("cut", cut)
        .write("dump", crate::support::dump::of_beans(&[("a", 1000)]));
    for reference in ["whole", "dump"] {
        folder.coldstart(&["baseline", reference]).exits(0);
        folder.coldstart(&["check", "whole"]).exits(0);
        folder.coldstart(&["check", "cut"]).exits(2).says(&["lacks the line `process`"]);
    }
    folder.coldstart(&["diff", "cut", "whole"]).exits(2);
    std::fs::remove_file(folder.path(BASELINE)).unwrap();
    folder.coldstart(&["check", "--budget=1s", "cut"]).exits(2).says(&["beginning is not known"]);
}

fn history(folder: &Folder, entries: impl IntoIterator<Item = serde_json::Value>) -> &Folder {
    folder.write(BASELINE, json!({"trendHistory": Vec::from_iter(entries)}).to_string())
}

#[test]
fn a_history_that_rose_by_two_fifths_fails_whatever_its_shape() {
    let (folder, alarms) = (Folder::new(), "--fail-on=creep,unexplained");
    folder
        .coldstart(&["trend", alarms, &fault("trend-two-steps.json")])
        .exits(1)
        .says(&["FAIL: creep"]);
    for (shape, code) in [
        (&[1000, 1420, 1420, 1420, 1420, 1420][..], 1),
        (&[1000, 1120, 1120, 1260, 1260, 1420, 1420, 1420], 1),
        (&[1000, 1070, 1140, 1210, 1280, 1350, 1420, 1420, 1420, 1420, 1420, 1420, 1420], 1),
        (&[1000, 1000, 1000, 2000, 2000, 2000, 1450, 1450, 1450, 1450], 1),
        (&[1000, 1000, 1500, 1240, 1420, 1420, 1420, 1420], 1),
        (&[1000, 1000, 1500, 1190, 1420, 1420, 1420, 1420], 1),
        (&[1000, 1000, 1420, 1000, 1000], 0),
        (&[1000, 1000, 800, 1000, 1000, 1000], 0),
    ] {
        let entries =
            shape.iter().map(|time| json!({"totalStartupMs": time * 10, "beanCount": 100}));
        history(&folder, entries).coldstart(&["trend", alarms]).exits(code);
    }
}

#[test]
fn a_new_reference_accepts_an_earlier_jump() {
    let folder = Folder::new();
    folder
        .write("fast", probed(0, &[("a", 4000)], &[]))
        .write("slow", probed(0, &[("a", 6000)], &[]));
    for words in ["baseline fast", "baseline --history-only slow", "baseline --history-only slow"] {
        folder.json(words).exits(0);
    }
    folder.json("trend --fail-on=unexplained").exits(1).says(&["FAIL: unexplained since"]);
    folder.json("baseline slow").exits(0);
    folder.json("trend --fail-on=unexplained").exits(0);
}

#[test]
fn one_entry_on_another_clock_is_set_aside_wherever_it_stands() {
    let folder = Folder::new();
    let ours = json!({"totalStartupMs": 5000, "clock": "process", "source": "launch"});
    let cut_log = json!({"totalStartupMs": 400, "clock": "application", "source": "events"});
    for (odd, place) in
        [(json!({"totalStartupMs": 900}), 4), (json!({"totalStartupMs": 900}), 1), (cut_log, 4)]
    {
        let mut entries = vec![ours.clone(); 4];
        entries.insert(place, odd);
        let json = history(&folder, entries)
            .json("trend")
            .exits(0)
            .says(&["1 of 5 entries are left out", "[other-clock]"])
            .trend();
        assert_eq!((list(&json["entries"]).len(), &json["clock"]), (4, &"process".into()));
    }
}

#[test]
fn a_long_history_is_cut_only_on_request() {
    let folder = Folder::new();
    let length_after = |words: &str| {
        folder.write("start", probed(0, &[("a", 900)], &[])).json(words).exits(0);
        list(&folder.baseline()["trendHistory"]).len()
    };
    history(&folder, vec![json!({"totalStartupMs": 900}); 29]);
    assert_eq!(["baseline --history-size=0 start", "baseline start"].map(length_after), [30, 31]);
    history(&folder, vec![json!({"totalStartupMs": 900}); 40]);
    assert_eq!(length_after("baseline start"), 41);
    folder.json("baseline --history-size=3 start").exits(0).says(&["Dropped the 39 oldest"]);
    assert_eq!(length_after("baseline start"), 3);
}

fn record_ago(folder: &Folder, minutes: i64) -> &Folder {
    folder.run(&[], &["true"]).exits(0);
    let mut recording: serde_json::Value =
        serde_json::from_str(&folder.read("coldstart.json")).unwrap();
    recording["recordedAt"] = (recording["recordedAt"].as_i64().unwrap() - minutes * 60_000).into();
    folder.write("coldstart.json", recording.to_string())
}

#[test]
fn the_age_of_a_recording_that_nobody_named_is_in_every_format() {
    let folder = Folder::new();
    record_ago(&folder, 3 * 1440)
        .coldstart(&["baseline"])
        .exits(0)
        .prints(&["recorded 3 days ago"]);
    record_ago(&folder, 10);
    for format in ["text", "markdown", "html", "junit"] {
        let report = folder.coldstart(&["check", "--format", format]).exits(0).stdout;
        assert_contains(&report, &["Using coldstart.json, recorded 10 minutes ago"]);
    }
    let age = folder.json("check").exits(0).changes("check")["recording"]["ageSeconds"].as_i64();
    assert_eq!(age.unwrap() / 60, 10);
}

#[test]
fn a_check_takes_a_recording_that_nobody_named_only_if_it_is_fresh() {
    let folder = Folder::new();
    record_ago(&folder, 61).json("check --budget=1m").exits(2).says(&["more than an hour old"]);
    record_ago(&folder, 0).json("baseline").exits(0);
    folder.json("check").exits(2).says(&["is what the baseline was made from"]);
    folder.json("check coldstart.json").exits(0);
    record_ago(&folder, 30).json("check").exits(2).says(&["older than the baseline"]);

    let commit = "git -c user.name=a -c user.email=a@example.com commit -qm change --allow-empty";
    folder
        .write("lib.sh", "")
        .sh(&format!("git init -q; git add lib.sh {BASELINE}; {commit}"))
        .exits(0);
    let check_after = |change: &str| {
        folder
            .write("app.sh", "")
            .sh(&format!("coldstart run sh app.sh; {change}; coldstart check --max-blocked=1m"))
    };
    check_after("coldstart baseline --history-only; touch notes").exits(0);
    check_after(commit).exits(2).says(&["of another commit"]);
    for file in ["app.sh", "lib.sh"] {
        check_after(&format!("touch -d '1 second' {file}")).exits(2).says(&["older than", file]);
    }
}

#[test]
fn the_phases_have_no_row_for_what_rounding_leaves() {
    let folder = Folder::new();
    let start = |ready: i64| {
        format!(
            "@coldstart/1 0 7 1 process 0\n@coldstart/1 900400000 7 1 mark a\n@coldstart/1 {ready} 7 1 ready b\n"
        )
    };
    folder
        .write("old", start(1_800_800_000))
        .write("new", start(1_900_000_000))
        .json("baseline old")
        .exits(0);
    let text = folder.coldstart(&["check", "new"]).exits(0).stdout;
    let phases = text.split("\n\n").find(|block| block.starts_with("Phases")).unwrap();
    assert_eq!(Vec::from_iter(phases.lines().skip(1).map(|row| &row.trim()[..2])), ["a ", "b "]);
}

#[test]
#[ignore = "a planted wait"]
fn the_ready_of_a_backgrounded_server_is_waited_for() {
    let folder = Folder::new();
    for seconds in [1, 7] {
        let report = folder
            .run(&[], &["sh", &fault("backgrounded.sh"), &seconds.to_string()])
            .exits(0)
            .report();
        assert!(
            ms(&report["totalNs"]) >= seconds * 1000 && report["instants"]["ownReadyNs"].is_i64()
        );
    }
}

#[test]
#[ignore = "a planted wait"]
fn a_daemon_that_never_says_ready_ends_with_its_command() {
    let folder = Folder::new();
    for (flag, daemon) in [
        ("--timeout=1h", "sleep 7200"),
        ("--timeout=8s", "sh -c ': $COLDSTART_EVENTS; sleep 7200; :'"),
    ] {
        let report =
            folder.run_script(&[flag], &format!("{daemon} >/dev/null 2>&1 &")).exits(0).report();
        assert!(ms(&report["totalNs"]) < 4000, "{}", report["totalNs"]);
    }
}

#[test]
#[ignore = "a planted wait"]
fn a_time_that_cannot_be_right_is_warned_of_with_its_clock() {
    let folder = Folder::new();
    folder
        .run(&[], &["sh", &fault("clock-ms.sh")])
        .says(&["the wall clock in milliseconds", "[wrong-clock]"]);
    folder.run(&[], &["python3", &fault("buffered.py")]).says(&[
        "the wall clock in nanoseconds",
        "waited in a buffer",
        "[wrong-clock]",
    ]);
}

const TIMED_MARK: &str = r#"python3 -c 'import os, time
print("@coldstart/1", time.monotonic_ns(), os.getpid(), "main mark a")' >> $COLDSTART_EVENTS"#;

#[test]
fn a_baseline_allows_for_a_command_that_has_ended_but_not_for_what_the_program_takes_after_ready() {
    let known_bytes = |script: &str| {
        let folder = Folder::new();
        once(&folder, &["baseline", "--", "sh", "-c", script]).exits(0);
        let totals = &folder.baseline()["reference"]["totals"];
        totals["peakMemoryBytes"].as_i64().max(totals["memoryBelowBytes"].as_i64()).unwrap()
    };
    // Its peak comes just before its end, so no look has all of it.
    let short = "dd if=/dev/zero of=/dev/null bs=200M count=1";
    assert!(known_bytes(&format!("{short}; {SAYS_READY}")) > 200_000_000);
    let at_exit =
        format!("trap '{short}; exit' TERM; echo ready >> $COLDSTART_EVENTS; sleep 60 & wait");
    assert!(known_bytes(&at_exit) < 100_000_000);
}

#[test]
fn a_script_may_say_ready_for_a_program_that_writes_timed_lines() {
    let (folder, script) = (Folder::new(), format!("{TIMED_MARK}; {SAYS_READY}"));
    once(&folder, &["baseline", "--", "sh", "-c", &script]).exits(0);
    once(&folder, &["check", "--", "sh", "-c", &script]).exits(0);
    once(&folder, &["check", "--", "sh", "-c", TIMED_MARK]).exits(3);
}

#[test]
#[ignore = "a planted wait"]
fn a_backgrounded_writer_of_timed_lines_is_waited_for_and_must_say_ready() {
    let folder = Folder::new();
    // The variable's name is in no argument and no file, so only the line tells.
    let mark = TIMED_MARK.replace("COLDSTART_EVENTS", "E");
    folder.write("server.sh", format!("sleep 1; {mark}; sleep 6; echo ready >> $E"));
    let ran = folder.run_script(&[], "E=$COLDSTART_EVENTS sh server.sh &");
    assert!(ms(&ran.exits(0).report()["totalNs"]) >= 7000);
    let ran = folder.run_script(&[], &format!("(sleep 1; {TIMED_MARK}; exit 1) &"));
    ran.exits(3).prints(&["went on with the start"]);
}

#[test]
#[ignore = "a planted wait"]
fn the_exit_of_a_script_is_not_the_ready_of_a_server_that_it_puts_in_the_background() {
    let server = "import socket, time; s = socket.create_server(('127.0.0.1', 0)); time.sleep(600)";
    let start = |flags: &[&str], app: &str| {
        Folder::new().write("app.py", app).run_script(flags, "nohup python3 app.py >log 2>&1 &")
    };
    start(&[], server).exits(3).prints(&["went on with the start", "--ready-listen"]);
    start(&["--ready-listen"], server).exits(0);
    start(&["--ready-exit"], server).exits(0);
    start(
        &["--attach=none"],
        &format!("import time; time.sleep(1); {server}; exit()").replace("600", "1"),
    )
    .exits(3);
    let redis = format!("redis-server --bind 127.0.0.1 --port {} --save '' >log", free_port());
    Folder::new().run_script(&["--timeout=1s"], &format!("nohup {redis} &")).exits(3);
    let awaited = format!("{redis} & until grep -q 'to accept' log; do sleep 0.1; done; sleep 0.1");
    Folder::new().run_script(&["--timeout=3s"], &awaited).exits(0);
    start(&[], "raise RuntimeError('no database')").exits(3).prints(&["RuntimeError: no database"]);
}

#[test]
fn a_tool_that_leaves_a_short_errand_behind_is_ready_at_its_exit() {
    let tool =
        "import json, subprocess, sys; subprocess.Popen([sys.executable, '-c', 'import time'])";
    Folder::new().run(&[], &["python3", "-c", tool]).exits(0);
}

#[test]
fn a_log_without_its_beginning_has_budgets_only_between_marks() {
    let folder = Folder::new();
    folder.write("cut", crate::event_lines::lines(&["100 7 main mark a", "400 7 main ready"]));
    let check = |budget| folder.coldstart(&["check", "--budget", budget, "cut"]);
    for budget in ["1s", "start..ready=1s", "..a=1s"] {
        check(budget).exits(2).says(&["beginning is not known"]);
    }
    check("a..ready=1s").exits(0);
    check("a..ready=200ms").exits(1);
}

#[test]
fn a_baseline_remembers_its_service() {
    let (folder, [before, after]) =
        (Folder::new(), ["services-before.log", "services-after.log"].map(fault));
    folder.coldstart(&["check", "--budget=5s", &after]).exits(2).says(&["several services"]);
    folder.coldstart(&["baseline", &before]).exits(0);
    assert_eq!(folder.baseline()["reference"]["environment"]["service"], "orders");
    folder.coldstart(&["check", &before]).exits(0);
    folder.coldstart(&["check", &after]).exits(1).prints(&["+6.00 s"]);
    folder.coldstart(&["diff", &before, &after]).exits(0).prints(&["+6.00 s"]);
    folder.coldstart(&["check", "--service=billing", &after]).exits(2).says(&["service orders"]);

    let after = std::fs::read_to_string(after).unwrap();
    folder.write("pods", after.replace("-1 ", "-7d9f8b6c5-x2k4q ")).json("check pods").exits(1);
    let billing = after.split_inclusive('\n').filter(|line| line.starts_with("billing"));
    folder.write("billing", String::from_iter(billing));
    folder.json("check billing").exits(2).says(&["no service `orders`"]);
    folder.json("baseline --history-only billing").exits(2);
    folder.json("baseline pods").exits(0);
    assert_eq!(ms(&folder.baseline()["reference"]["totalNs"]), 9000);
    folder.json("baseline --service=billing pods").exits(0);
    folder.json("check billing").exits(0);
}

#[test]
fn a_machine_is_not_taken_for_the_service() {
    let (folder, start) = (Folder::new(), probed(0, &[("a", 900)], &[]));
    for (name, host) in [("monday", "alpha"), ("tuesday", "beta")] {
        let entry = |line| format!("{}\n", json!({"host": host, "message": line}));
        folder.write(name, String::from_iter(start.lines().map(entry)));
    }
    folder.json("baseline monday").exits(0);
    assert!(!folder.read(BASELINE).contains("alpha"));
    folder.json("check tuesday").exits(0);
}
