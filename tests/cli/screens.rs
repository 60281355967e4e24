//! The default reports fit one screen, and have each planted cost on it.

use crate::support::java::{hidden, orders, plain};
use crate::support::runtimes::{project, runtime};
use crate::support::sampled::{LOAD, WORK, start};
use crate::support::{Folder, Ran, assert_contains, dump, in_project};

fn by_default(folder: Folder) -> Folder {
    folder.with("COLDSTART_ALL", "")
}

#[track_caller]
fn screen(ran: Ran, code: i32, texts: &[&str]) -> String {
    let text = ran.exits(code).stdout;
    let is_narrow = text.lines().all(|line| line.chars().count() <= 100);
    assert!(text.lines().count() <= 24 && is_narrow, "\n{text}");
    assert_contains(&text.split_whitespace().collect::<Vec<_>>().join(" "), texts);
    text
}

#[test]
fn an_own_bean_comes_before_the_frameworks_larger_steps_and_all_gives_every_table() {
    let folder = by_default(Folder::new());
    let before = in_project("tests/fixtures/orders/before.json.gz");
    let said =
        ["Phases: jvm", "scanning and reading configuration", "keystoreLoader", "Next: open"];
    let text = screen(folder.coldstart(&["show", &before]), 0, &said);
    assert!(text.lines().nth(1).unwrap().starts_with("Your own"), "{text}");
    assert!(!text.contains("Enclosing steps"), "{text}");
    folder
        .coldstart(&["show", &before, "--all"])
        .prints(&["Enclosing steps", "Self time by owner"]);
}

#[test]
fn where_nothing_own_stands_out_the_time_is_the_frameworks_and_tune_is_next() {
    let folder = by_default(Folder::new());
    let loading: &[(i64, &[&str])] = &[(900, LOAD)];
    let own: &[(i64, &[&str])] = &[(20, WORK)];
    let facts = ["why.light true", "spring.runAt 0"];
    folder.write("input", start(&[("a", loading), ("b", loading), ("own", own)], &facts));
    let said = ["The time is the framework's", "of it goes to loading classes", "`coldstart tune`"];
    screen(folder.coldstart(&["show", "input"]), 0, &said);
}

#[test]
fn own_code_has_its_row_behind_any_ten_larger_steps_of_the_framework() {
    let folder = by_default(Folder::new());
    let loading: &[(i64, &[&str])] = &[(900, LOAD)];
    let own: &[(i64, &[&str])] = &[(300, WORK)];
    let names = Vec::from_iter((0..15).map(|at| format!("library{at}")));
    let mut steps = Vec::from_iter(names.iter().map(|it| (&**it, loading)));
    steps.push(("own", own));
    folder.write("input", start(&steps, &["why.light true", "spring.runAt 0"]));
    screen(folder.coldstart(&["show", "input"]), 0, &["900 ms library0", "300 ms own"]);
}

#[test]
fn a_check_with_very_many_findings_keeps_its_verdict_and_its_advice() {
    let folder = by_default(Folder::new());
    let names = Vec::from_iter((0..60).map(|at| format!("{}{at}", "aLongName".repeat(7))));
    let beans = |millis| dump::of_beans(&Vec::from_iter(names.iter().map(|it| (&**it, millis))));
    folder.write("before", beans(10)).write("after", beans(200));
    folder.coldstart(&["baseline", "before"]).exits(0);
    screen(folder.coldstart(&["check", "before"]), 0, &["PASS"]);
    let gates = "--fail-on=startup-time,slow-bean";
    screen(folder.coldstart(&["check", "after", gates]), 1, &["FAIL", "To accept this change"]);
}

#[test]
fn a_program_with_marks_keeps_its_whole_timeline() {
    let marks = String::from_iter(
        (1..=20).map(|at| format!("@coldstart/1 {at}000000 7 1 mark step {at}\n")),
    );
    let folder = by_default(Folder::new());
    folder.write(
        "input",
        format!("@coldstart/1 0 7 1 process 0\n{marks}@coldstart/1 21000000 7 1 ready\n"),
    );
    let text = folder.coldstart(&["show", "input"]).exits(0).stdout;
    (1..=20).for_each(|at| assert_contains(&text, &[&format!("ms  step {at}\n")]));
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_the_orders_example_as_it_starts_passes_and_fails() {
    let (folder, jar) = (by_default(Folder::quick()), orders());
    let planted = ["tariffCacheWarmer", "keystoreLoader", "BacklogRunner"];
    let text = screen(folder.coldstart(&["run", "--", "java", "-jar", &jar]), 0, &planted);
    crate::docs_output::assert_shows("README.md", &text);
    screen(folder.coldstart(&["show"]), 0, &planted);
    folder.coldstart(&["baseline", "coldstart.json"]).exits(0);
    screen(folder.coldstart(&["check", "coldstart.json"]), 0, &["PASS"]);
    let slower = ["check", "--runs=1", "--", "java", "-Dorders.tariff-delay=5000", "-jar", &jar];
    let text = screen(folder.coldstart(&slower), 1, &["FAIL", "tariffCacheWarmer"]);
    assert_eq!(text.matches("FAIL").count(), 1, "{text}");
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_all_nine_hidden_costs_are_on_the_screen() {
    let ran = by_default(Folder::quick()).coldstart(&["run", "--", "java", "-jar", &hidden()]);
    let planted = [
        "Broker",
        "Warmer",
        "Announcer",
        "Importer",
        "Vault",
        "Shipper",
        "Firewall",
        "Postcodes",
        "Auditor",
    ];
    screen(ran, 0, &planted);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_the_small_example_as_it_starts_and_throws() {
    let (folder, jar) = (by_default(Folder::quick()), plain());
    screen(folder.coldstart(&["run", "--", "java", "-jar", &jar]), 0, &["slowBean"]);
    let throws = folder.coldstart(&["run", "--", "java", "-Dsmall.scenario=fail", "-jar", &jar]);
    screen(throws, 3, &["It went wrong in", "Caused by", "Next: read"]);
}

#[test]
#[ignore = "needs Python and a planted wait"]
fn the_module_that_ends_a_start_is_named_and_is_not_charged_with_the_shutdown() {
    let Some(python) = runtime("python", "3.13") else { return };
    for broken in ["def (", "import sys; sys.exit('no settings')", "raise ValueError('no')"] {
        let main = "import atexit, time\natexit.register(time.sleep, 1)\nimport outer";
        let files = [("main.py", main), ("outer.py", "import broken"), ("broken.py", broken)];
        let folder = by_default(project(&files));
        screen(
            folder.coldstart(&["run", "--", &python, "main.py"]),
            3,
            &["It went wrong in broken."],
        );
        let report = folder.json("show").report();
        let is_charged = |it: &serde_json::Value| {
            it["label"] == "broken" && it["selfNs"].as_i64() > Some(500_000_000)
        };
        assert!(!report["culprits"].as_array().unwrap().iter().any(is_charged), "{broken}");
    }
}

#[test]
#[ignore = "needs Python's packages"]
fn pytests_own_bytecode_counts_as_bytecode() {
    let Some(python) = crate::support::runtimes::python_with(&["pytest"]) else { return };
    let folder = project(&[("test_one.py", "def test_one(): assert True")]);
    let ran = folder.coldstart(&["run", "--warmup=1", "--", &python, "-m", "pytest"]).exits(0);
    assert!(!ran.stderr.contains("no-bytecode"), "{}", ran.stderr);
}
