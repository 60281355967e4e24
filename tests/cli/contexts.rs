//! Runs that start several contexts: a helper before the application, and test suites.

use serde_json::json;

use crate::support::java::{QUICK, plain};
use crate::support::report::{list, ms, texts};
use crate::support::{Folder, MS, Report, in_project};

/// Of `examples/suite`, whose first two classes share one, in whichever order they run.
pub fn assert_three_contexts(report: &Report) {
    let mut classes = texts(&report["contexts"], "testClass");
    classes.sort_unstable();
    assert!(classes[0].ends_with(".BasketTest") || classes[0].ends_with(".CheckoutTest"));
    assert_eq!(classes[1..], ["com.example.suite.DiscountTest", "com.example.suite.MockedTest"]);
    assert!((800..ms(&report["totalNs"])).contains(&ms(&report["contextsNs"])));
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_suite_has_each_context_with_its_test_and_what_sets_it_apart() {
    let folder = Folder::new().with("MAVEN_OPTS", QUICK);
    folder.sh(&format!("cp -R '{0}/src' '{0}/pom.xml' .", in_project("examples/suite"))).exits(0);
    let command = ["mvn", "--batch-mode", &format!("-DargLine={QUICK}"), "test"];
    let report = folder.run(&[], &command).exits(0).report();
    assert_three_contexts(&report);
    let differences = list(&report["contexts"]).iter().map(|it| &it["differences"]);
    assert_eq!(
        json!(Vec::from_iter(differences)),
        json!([[], ["property discount=5", "property shop.password=******"], ["mocked beans"]])
    );
    assert!(!folder.read("coldstart.json").contains("hunter2"));
    folder.coldstart(&["show"]).prints(&["Starting 3 contexts took", "unlike BasketTest: mocked"]);
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_a_helper_is_the_start_only_if_no_application_follows() {
    let run = |scenario: &str| {
        let command = ["java", scenario, "-Dsmall.between=300", "-jar", &plain()];
        Folder::quick().run(&[], &command).exits(0).report()
    };
    let [both, alone] = ["-Dsmall.scenario=helper", "-Dsmall.scenario=only-helper"].map(run);
    let names = ["com.example.small.SmallApplication$Parent", "com.example.small.SmallApplication"];
    assert_eq!(texts(&both["contexts"], "name"), names);
    both.step("slowBean");
    assert!(both["beanCount"].as_i64() > Some(40));

    // The wait for another application is no part of the start.
    let only = &alone["contexts"][0];
    let end = only["startNs"].as_i64().unwrap() + only["totalNs"].as_i64().unwrap();
    assert_eq!((&alone["totalNs"], list(&alone["contexts"]).len()), (&end.into(), 1));
}

/// A process that starts a test's context for each key, 100 ms apart, and takes 60 ms for each.
fn fork(pid: u32, from: i64, keys: &[&str]) -> String {
    let line = |at: i64, event: &str| format!("@coldstart/1 {} {pid} 1 {event}\n", at * MS);
    let mut lines = line(from, &format!("process {}", from * MS));
    lines += &line(from, &format!("fact spring.runAt {}", (from + 40) * MS));
    for (key, id) in keys.iter().zip(0..) {
        let at = from + 40 + 100 * id;
        lines += &line(at, &format!("context {id} test=true name=App testClass=T{pid}{id} {key}"));
        lines += &line(at, &format!("begin {id} spring.context.refresh"));
        lines += &line(at + 60, &format!("end {id}"));
        lines += &line(at + 60, &format!("context {id} end=ready beans=9"));
    }
    lines + &line(from + 100 * keys.len() as i64, "fact work.loaded 1000")
}

#[test]
fn a_context_is_held_against_the_most_alike_before_it() {
    let keys = [
        "key=class:a.App",
        "key=class:a.App key=profile:ci key=customizer:a.OwnCustomizer#1",
        "key=class:a.App key=profile:ci key=customizer:a.OwnCustomizer#2",
        "key=class:a.Other",
        "key=class:a.App",
    ];
    let folder = Folder::new();
    let report = folder.show(fork(7, 0, &keys)).exits(0).report();
    let rows = list(&report["contexts"]).iter().map(|it| json!([it["closest"], it["differences"]]));
    assert_eq!(
        json!(Vec::from_iter(rows)),
        json!([
            [null, []],
            [0, ["OwnCustomizer", "profile ci"]],
            [1, ["OwnCustomizer"]],
            [0, ["class Other", "no class App"]],
            [0, []],
        ])
    );
    assert_eq!(report["contextsNs"], 300 * MS);
    folder
        .coldstart(&["show", "input"])
        .prints(&["the same as T70's, which was dirtied or evicted"]);
}

#[test]
#[ignore = "needs a planted wait"]
fn forks_count_and_only_those_that_overlap_are_background() {
    let folder = Folder::new();
    // Each has a clock of its own, which is pinned to the arrival of its first line.
    folder.write("first", fork(7, 0, &[""]) + &fork(8, 0, &[""])).write("last", fork(9, 0, &[""]));
    let script = "cat first >> $COLDSTART_EVENTS; sleep 1; cat last >> $COLDSTART_EVENTS; sleep 1";
    let report = folder.run(&[], &["sh", "-c", script]).exits(0).report();
    let rows = list(&report["contexts"]).iter().map(|it| json!([it["process"], it["background"]]));
    assert_eq!(json!(Vec::from_iter(rows)), json!([[1, false], [2, true], [3, false]]));
    assert_eq!((&report["work"]["loaded"], ms(&report["contextsNs"])), (&3000.into(), 120));
    assert!(report.warnings().contains(&"several-forks"));
}
