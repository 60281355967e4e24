//! The gate on work and its reports, on made-up starts. `work_of_programs.rs` has real ones.

use serde_json::{Value, json};

use crate::support::report::{find, list, texts};
use crate::support::{BASELINE, Folder, MS, in_project};

/// Six beans that allocate 100 MB and compute for 500 ms each. Each waits `load` times as long for a
/// processor, and `priceTable` allocates `more` MB besides.
fn start(load: i64, more: i64, facts: &[&str]) -> String {
    let mut lines = vec![(0, "process 0".to_owned()), (0, "fact spring.runAt 0".to_owned())];
    let (mut now, mut bytes) = (0, 0);
    for (name, done) in ["a", "b", "c", "d", "e", "priceTable"].into_iter().zip(1..) {
        lines.extend([
            (now, "begin 1 spring.beans.instantiate".to_owned()),
            (now, format!("tag 1 beanName {name}")),
        ]);
        now += 500 * MS * (1 + load);
        bytes += (100 + if name == "priceTable" { more } else { 0 }) * 1_000_000;
        let cpu = done * 500 * MS;
        lines.extend([
            (now, "end 1".to_owned()),
            (now, format!("gauge {cpu} {} {bytes} {} 0", done * 1000, cpu * load)),
        ]);
    }
    lines.push((now, "ready".to_owned()));
    let totals = [format!("work.allocatedBytes {bytes}"), format!("cpuNs {}", 3000 * MS)];
    lines.extend(
        totals
            .iter()
            .map(String::as_str)
            .chain(facts.iter().copied())
            .map(|fact| (now, format!("fact {fact}"))),
    );
    lines.iter().map(|(at, event)| format!("@coldstart/1 {at} 7 1 {event}\n")).collect()
}

fn with_baseline() -> Folder {
    let folder = Folder::new();
    folder.write("quiet", start(0, 0, &["jdk 17.0.9"])).json("baseline quiet").exits(0);
    folder.write("busy", start(3, 0, &["jdk 17.0.15"])).write("more", start(0, 29, &[]));
    folder
}

#[test]
fn more_work_fails_a_check_unless_other_gates_are_named_and_is_always_reported() {
    let folder = with_baseline();
    let finding = json!({
        "label": "priceTable", "measure": "allocatedBytes", "before": 100_000_000, "after": 129_000_000,
        "costNs": 145 * MS, "path": [], "message": "priceTable allocates 29 MB more (100 MB → 129 MB)",
    });
    for (command, code, schema) in [
        ("check more --fail-on=startup-time", 0, "check"),
        ("check more", 1, "check"),
        ("diff quiet more", 0, "diff"),
    ] {
        let work = &folder.json(command).exits(code).changes(schema)["work"];
        assert_eq!(
            (&work["verdict"], &work["findings"]),
            (&json!("more"), &json!([finding])),
            "{command}"
        );
    }
    folder.json("check more --fail-on=work --max-work-percent=5").exits(0);
    folder
        .write("coldstart.toml", "fail-on = ['work', 'creep']\nmax-work-percent = 4.5")
        .json("check more")
        .exits(1);
    folder.json("trend").exits(0);
}

#[test]
fn the_reports_lead_with_the_finding() {
    let folder = with_baseline();
    let check = folder
        .coldstart(&["check", "more", "--fail-on=work", "-o", "-", "-o", "a.md", "-o", "a.xml"])
        .exits(1);
    insta::assert_snapshot!(check.stdout);
    assert!(!check.stderr.contains("few-runs"), "one start is enough");
    assert!(
        folder.read("a.md").lines().next().unwrap().contains("priceTable allocates 29 MB more")
    );
    assert!(
        folder
            .read("a.xml")
            .contains("<failure message=\"more work: priceTable allocates 29 MB more")
    );
    let diff = folder.coldstart(&["diff", "more", "quiet"]).exits(0);
    assert!(
        diff.stdout.starts_with("Less work: priceTable allocates 29 MB less\n"),
        "{}",
        diff.stdout
    );
}

#[test]
fn a_busy_machine_fails_the_gate_on_time_and_not_that_on_work_and_is_named() {
    let folder = with_baseline();
    folder.json("check busy --fail-on=startup-time").exits(1);
    assert_eq!(folder.json("check busy").exits(0).changes("check")["work"]["verdict"], "same");
    for command in [
        "show busy",
        "check busy",
        "diff quiet busy",
        "baseline busy",
        "check quiet",
        "diff coldstart-baseline.json quiet",
    ] {
        let ran = folder.coldstart(&Vec::from_iter(command.split(' ')));
        ran.says(&["the start waited 9.00 s for a processor", "[starved]"]);
    }
    assert!(!folder.coldstart(&["show", "quiet"]).stderr.contains("starved"));
}

#[test]
fn unlike_starts_are_refused_by_this_gate_alone_with_the_difference_and_the_cure() {
    let folder = with_baseline();
    folder.write("other", start(0, 0, &["jdk 21.0.2"]));
    for command in ["check other", "check other --fail-on=work"] {
        folder.json(command).exits(2).says(&["JDK (17 → 21)", "coldstart baseline"]);
    }
    let on_time = folder.json("check other --fail-on=startup-time").exits(0).changes("check");
    assert_eq!(on_time["work"]["verdict"], "unknown");
    folder
        .coldstart(&["check", "other", "--fail-on=startup-time"])
        .prints(&["Work is not compared", "JDK (17 → 21)"]);
}

#[test]
fn a_baseline_of_the_release_has_no_work_and_is_refused_before_any_start() {
    let (folder, old) =
        (Folder::new(), in_project("tests/fixtures/formats/1/coldstart-baseline.json"));
    let check = folder.coldstart(&[
        "check",
        "--fail-on=work",
        "--baseline",
        &old,
        "--",
        "touch",
        "started",
    ]);
    check.exits(2).says(&["the baseline has no work recorded", "coldstart baseline"]);
    assert!(!folder.has("started"));
}

#[test]
fn noise_in_the_work_changes_no_line_of_a_step_in_the_baseline() {
    let folder = with_baseline();
    let first = folder.baseline();
    let noisy = start(0, 0, &[]).replace(" 1000 100000000 0 0", " 1003 100020000 2000000 0");
    folder.write("noisy", noisy).json("baseline noisy").exits(0);
    assert_eq!(folder.baseline()["reference"]["steps"], first["reference"]["steps"]);
    assert_eq!(
        first["reference"]["steps"]["a"]["work"],
        json!({"allocatedBytes": 100_000_000, "loaded": 1000, "cpuNs": 500 * MS})
    );
}

#[test]
fn the_history_tells_the_machine_from_the_code_and_creep_in_work_has_its_own_alarm() {
    let folder = with_baseline();
    let append = |load, more| {
        folder
            .write("next", start(load, more, &["jdk 17"]))
            .json("baseline next --history-only")
            .exits(0)
    };
    let latest = append(3, 0).trend();
    assert_eq!(texts(&latest["intervals"], "verdict"), ["unexplained"]);
    assert!(latest["caption"].as_str().unwrap().contains("waited 9.00 s longer for a processor"));
    // As before its work was known, since it has no bean count.
    folder.json("trend --fail-on=unknown").exits(1);

    let latest = [0, 2, 4, 6, 8, 10].map(|more| append(0, more).trend());
    assert_eq!(
        (&latest[5]["workCreep"]["measure"], &latest[5]["creep"]),
        (&json!("allocatedBytes"), &Value::Null)
    );
    folder.json("trend --fail-on=creep").exits(0);
    folder.coldstart(&["trend", "--fail-on=work-creep"]).exits(1).prints(&[
        "600.0 ▁",
        "610.0 ▄",
        "Creep in work: allocation +",
    ]);
    let latest = append(1, 40).trend();
    assert_eq!(
        (&latest["intervals"][7]["verdict"], &latest["intervals"][7]["work"]),
        (&json!("grew"), &json!("more"))
    );
    assert_eq!(folder.read(BASELINE).matches("countedUnder\": \"").count(), 9);
}

#[test]
fn the_exports_carry_each_steps_work() {
    let folder = with_baseline();
    let export =
        |format: &str| folder.coldstart(&["show", "more", "--format", format]).exits(0).stdout;
    let parsed = |format| serde_json::from_str::<Value>(&export(format)).unwrap();
    assert!(export("csv").ends_with(",129000000,1000,500000000,0,0\r\n"));
    assert_eq!(
        find(&parsed("perfetto")["traceEvents"], "name", "priceTable")["args"]["work"]["allocatedBytes"],
        129_000_000
    );
    let speedscope = parsed("speedscope");
    let allocation = find(&speedscope["profiles"], "unit", "bytes");
    let last = allocation["samples"][5][0].as_u64().unwrap() as usize;
    assert_eq!(
        (&speedscope["shared"]["frames"][last]["name"], &allocation["weights"][5]),
        (&json!("priceTable"), &json!(129_000_000))
    );
    let otlp = parsed("otlp");
    let spans = list(&otlp["resourceSpans"][0]["scopeSpans"][0]["spans"]);
    let bytes = |span: &Value| {
        find(&span["attributes"], "key", "coldstart.work.allocated_bytes")["value"]["intValue"]
            .clone()
    };
    assert_eq!([bytes(&spans[0]), bytes(&spans[6])], ["629000000", "129000000"]);
}

#[test]
fn a_source_without_counters_has_nulls() {
    let report =
        Folder::new().show("@coldstart/1 0 7 1 begin 1 a\n@coldstart/1 9 7 1 ready\n").report();
    let nulls = json!({"allocatedBytes": null, "loaded": null, "cpuNs": null, "queuedNs": null, "blockedNs": null});
    assert_eq!(report.step("a")["work"], nulls);
    assert!(report["work"].as_object().unwrap().values().all(Value::is_null));
}
