//! `baseline`: what it writes, and that it never loses what was there.

use serde_json::json;

use crate::saved_forms::forms_of;
use crate::support::dump::{dump, event, of_beans, probed, worked, worked_trend};
use crate::support::report::{list, texts};
use crate::support::{BASELINE, Folder, finish, signal};

fn with_run() -> Folder {
    let folder = Folder::new();
    let facts = ["jdk 17.0.9", "boot 3.5.16", "profile prod", "profile eu", "jvm.startAt 0"];
    let flags = ["jvm.flag -Ddb.password=hunter2", "jvm.flag -javaagent:/home/me/tools/otel.jar"];
    folder.write(
        "run",
        probed(
            400,
            &[("slow", 100), ("quick", 99), ("a@1f2e3d4c", 1)],
            &[&facts[..], &flags].concat(),
        ),
    );
    folder
}

fn history_length(folder: &Folder) -> usize {
    list(&folder.baseline()["trendHistory"]).len()
}

#[test]
fn an_entry_has_what_is_known_and_nothing_else() {
    let folder = with_run();
    let git = "git init -q && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a && git rev-parse HEAD";
    let commit = finish(folder.program("sh").args(["-c", git]).spawn().unwrap()).exits(0).stdout;
    folder.json("baseline run --note=nightly").exits(0).trend();
    folder
        .write("dump", of_beans(&[("a", 5)]))
        .json("baseline dump --commit=v2 --history-only")
        .exits(0);

    let mut history = folder.baseline()["trendHistory"].take();
    for entry in history.as_array_mut().unwrap() {
        let timestamp = entry.as_object_mut().unwrap().shift_remove("timestamp").unwrap();
        assert!((jiff::Timestamp::now().as_millisecond() - timestamp.as_i64().unwrap()) < 600_000);
    }
    let probed = json!({
        "totalStartupMs": 600, "slowBeanCount": 1, "beanCount": 3, "clock": "process", "applicationMs": 200,
        "runs": 1, "source": "events", "commit": commit.trim(), "note": "nightly", "jdk": "17.0.9", "boot": "3.5.16",
        "topSelfMs": {"before Spring": 400, "slow": 100, "quick": 99, "a": 1, "spring.context.refresh": 0},
    });
    assert_eq!(history[0], probed);
    assert_eq!(
        (&history[1]["clock"], &history[1]["commit"]),
        (&"application".into(), &"v2".into())
    );
    assert!(history[1].get("beanCount").is_none() && history[1].get("jdk").is_none());
}

#[test]
fn the_file_is_fit_to_commit() {
    let folder = with_run();
    folder.json("baseline run").exits(0);
    let first = folder.read(BASELINE);
    assert!(
        !first.contains("hunter2") && !first.contains("/home") && first.contains(".../otel.jar"),
        "{first}"
    );
    folder.json("baseline run").exits(0);
    let second = folder.read(BASELINE);
    assert!(
        second.starts_with(first.trim_end_matches(['\n', ' ', ']', '}'])),
        "only an entry is added"
    );
    let names: Vec<_> =
        std::fs::read_dir(folder.path("")).unwrap().map(|e| e.unwrap().file_name()).collect();
    assert_eq!(names.len(), 2, "{names:?}");
}

#[test]
fn the_history_is_capped_and_history_only_leaves_the_reference() {
    let folder = with_run();
    folder.json("baseline run --note=0").exits(0);
    let reference = folder.baseline()["reference"].take();
    folder.write("slower", probed(4000, &[("slow", 100)], &[]));
    for note in 1..=3 {
        folder
            .json(&format!("baseline slower --history-only --history-size=3 --note={note}"))
            .exits(0);
    }
    assert_eq!(texts(&folder.baseline()["trendHistory"], "note"), ["1", "2", "3"]);
    assert_eq!(folder.baseline()["reference"], reference);
    folder.json("check slower").exits(1);

    folder.write(
        BASELINE,
        json!({"trendHistory": vec![json!({"totalStartupMs": 1}); 40]}).to_string(),
    );
    folder.json("baseline run --history-size=0").exits(0);
    assert_eq!(history_length(&folder), 41);
    folder.json("baseline run").exits(0);
    assert_eq!(history_length(&folder), 42);
    folder.json("baseline run --history-size=30").exits(0);
    folder.json("baseline run").exits(0);
    assert_eq!(history_length(&folder), 30);
}

#[test]
fn unknown_fields_survive_however_the_file_was_saved() {
    let old = r#"{"team": "café",
        "trendHistory": [{"timestamp": 1, "totalStartupMs": 12.5, "later": {"b": [1], "a": null}}]}"#;
    for (form, bytes) in forms_of(old) {
        let folder = with_run();
        folder.write(BASELINE, bytes).json("baseline run").exits(0);
        let (old, new) =
            (serde_json::from_str::<serde_json::Value>(old).unwrap(), folder.baseline());
        assert_eq!(
            (&new["team"], &new["trendHistory"][0]),
            (&old["team"], &old["trendHistory"][0]),
            "{form}"
        );
    }
}

#[test]
fn a_file_that_cannot_be_understood_is_refused_before_any_run_and_left() {
    let folder = with_run();
    folder.json("baseline run").exits(0);
    let good = folder.read(BASELINE);
    for (content, words) in [
        (good[..good.len() / 2].to_owned(), "cut short"),
        (good.replace("    \"totalNs\"", "<<<<<<< HEAD\n    \"totalNs\""), "merge-conflict"),
        (format!("<<<<<<< HEAD\n{good}"), "merge-conflict"),
        (good.replace("\"schemaVersion\": 1", "\"schemaVersion\": 2"), "newer coldstart"),
        (
            good.replace("\"totalStartupMs\": 600", "\"totalStartupMs\": \"x\""),
            "entry 1 of trendHistory",
        ),
        (String::new(), "empty"),
        (worked(), "not a baseline"),
    ] {
        folder.write(BASELINE, &content);
        for command in ["baseline -- touch started", "check -- touch started", "trend"] {
            folder.json(command).exits(2).says(&[BASELINE, words]);
        }
        assert!(folder.read(BASELINE) == content && !folder.has("started"));
    }
}

#[test]
fn a_run_that_is_not_ready_never_becomes_a_baseline() {
    let folder = Folder::new();
    assert_eq!(folder.json("baseline -- false").exits(3).report()["outcome"], "exited");
    folder.write("partial", dump(vec![event(0, None, "spring.context.refresh", 0, 5)]));
    folder.json("baseline partial").exits(2).says(&["does not say that the program became ready"]);
    assert!(!folder.has(BASELINE));
}

#[test]
fn a_command_is_run_five_times_and_a_bare_one_says_what_it_used() {
    let folder = Folder::new();
    folder.json("baseline --ready-exit --save=coldstart.json -- true").exits(0);
    let entry = &folder.baseline()["trendHistory"][0];
    assert!(entry["runs"] == 5 && entry["minMs"].as_f64() <= entry["maxMs"].as_f64());
    assert!(entry.get("slowBeanCount").is_none() && entry.get("applicationMs").is_none());
    folder.run(&["--ready-exit"], &["true"]).exits(0);
    let said = ["Using coldstart.json, recorded", "ago", "[coarse-gate]"];
    folder.json("check --fail-on=startup-time").exits(0).says(&said);
    folder.write("coldstart.toml", "command = 'touch started'").json("baseline").exits(0);
    assert!(folder.has("started"));
}

#[test]
fn profiles_in_the_name() {
    let folder = with_run();
    folder.write("plain", probed(1, &[("a", 1)], &[])).write("dump", worked());
    for source in ["run", "plain"] {
        folder.json(&format!("baseline {source} --baseline=b-{{profiles}}.json")).exits(0);
        folder.json(&format!("check {source} --baseline=b-{{profiles}}.json")).exits(0);
    }
    let services = folder.json("trend --baseline=b-{profiles}.json").exits(0).trend();
    assert_eq!(texts(&services["services"], "file"), ["b-default.json", "b-eu-prod.json"]);
    folder
        .json("baseline dump --baseline=b-{profiles}.json")
        .exits(2)
        .says(&["does not tell its active profiles"]);
}

#[test]
fn twenty_writers_at_once_lose_no_entry() {
    let folder = with_run();
    let spawn =
        |n: u32| folder.command(&["baseline", "run", "--note", &n.to_string()]).spawn().unwrap();
    let writers: Vec<_> = (0..20).map(spawn).collect();
    writers.into_iter().for_each(|writer| drop(finish(writer).exits(0)));
    let baseline = folder.baseline();
    let notes: std::collections::BTreeSet<_> =
        texts(&baseline["trendHistory"], "note").into_iter().collect();
    assert_eq!(notes.len(), 20);
    assert!(list(&baseline["trendHistory"]).is_sorted_by_key(|entry| entry["timestamp"].as_i64()));
}

#[test]
fn a_kill_or_a_full_disk_leaves_the_old_file_or_the_new() {
    let folder = Folder::new();
    let names: Vec<_> = (0..3000).map(|n| format!("bean{n}")).collect();
    folder.write("run", of_beans(&names.iter().map(|name| (name.as_str(), 1)).collect::<Vec<_>>()));
    folder.json("baseline run").exits(0);
    let old = folder.read(BASELINE);

    // Past the limit on a file's size a write kills the process, or fails if it ignores the signal.
    // That stops it at a chosen byte of the new file, with no luck needed.
    for (trap, code) in [(":", -1), ("trap '' XFSZ", 2)] {
        for blocks in [0, 1, 100, old.len() / 512 - 1] {
            let script = format!("{trap}; ulimit -c 0; ulimit -f {blocks}; exec $0 baseline run");
            let mut writer = folder.program("sh");
            finish(writer.args(["-c", &script, env!("CARGO_BIN_EXE_coldstart")]).spawn().unwrap())
                .exits(code);
            assert!(folder.read(BASELINE) == old);
        }
    }

    // A writer that is killed while it waits for the lock holds nobody up.
    let lock = std::fs::File::open(folder.path("")).unwrap();
    lock.lock().unwrap();
    let waiting = folder.command(&["baseline", "run"]).spawn().unwrap();
    signal(waiting.id(), "KILL");
    finish(waiting);
    drop(lock);
    folder.json("baseline run").exits(0);
    assert_eq!(history_length(&folder), 2);
}

#[test]
fn moving_from_wiredoctor_is_no_regression() {
    let folder = Folder::new();
    let theirs = std::fs::read_to_string(worked_trend("every-verdict")).unwrap();
    folder.write("wiredoctor-baseline.json", &theirs).write("renamed.json", &theirs);
    folder
        .write("run", probed(3000, &[("a", 5400)], &[]))
        .write("slower", probed(0, &[("a", 6480)], &[]));
    folder.json("check run").exits(2).says(&["--import wiredoctor-baseline.json"]);

    let check = folder
        .json("check run --baseline=renamed.json")
        .exits(0)
        .says(&["application's clock"])
        .changes("check");
    assert_eq!((&check["deltaNs"], &check["clock"]), (&0.into(), &"application".into()));
    folder.json("check slower --baseline=renamed.json").exits(1).prints(&["--import renamed.json"]);
    folder
        .json("check run --baseline=renamed.json --fail-on=slow-bean")
        .exits(2)
        .says(&["total times"]);
    assert_eq!(folder.json("diff renamed.json run").exits(0).changes("diff")["deltaNs"], 0);

    for file in ["wiredoctor-baseline.json", "renamed.json"] {
        folder
            .json(&format!("baseline run --baseline={file}"))
            .exits(2)
            .says(&["WireDoctor's own"]);
        folder.json(&format!("baseline --import={file}")).exits(0);
        assert_eq!((folder.read(file), history_length(&folder)), (theirs.clone(), 10));
    }
    folder.json("check slower").exits(1);
    let trend = folder.json("baseline run").exits(0).prints(&["application's clock"]).trend();
    let last = list(&trend["intervals"]).last().unwrap();
    assert_eq!((&last["deltaMs"], &last["verdict"]), (&0.into(), &"steady".into()));
}

#[test]
fn no_report_and_no_recording_replaces_a_baseline() {
    let folder = Folder::new();
    folder.write("in.json", worked()).coldstart(&["baseline", "in.json"]).exits(0);
    let whole = folder.read(BASELINE);
    let in_conflict = whole.replace("\"reference\"", "\n<<<<<<< HEAD\n\"reference\"");
    for kept in [&whole, &in_conflict, r#"{"totalStartupMs": 900, "trendHistory": []}"#] {
        folder.write("kept.json", kept);
        for command in [
            "run -o kept.json -- true",
            "run --save kept.json -- true",
            "show in.json -o kept.json",
        ] {
            folder.json(command).exits(2).says(&["would replace a baseline"]);
            assert_eq!(folder.read("kept.json"), kept);
        }
    }
    for command in ["check in.json", "trend", "show in.json", "show in.json"] {
        folder.json(&format!("{command} -o report.json")).exits(0);
    }
}
