//! What each library costs, and how the libraries of two starts differ.

use serde_json::{Value, json};

use crate::support::java::{java, plain, small};
use crate::support::report::{find, list, ms, texts};
use crate::support::sampled::{Bean, LOAD, SLEEP, WORK, start};
use crate::support::{Folder, assert_contains};

/// A start, and what its probe writes afterwards.
fn with(beans: &[Bean], events: &[&str]) -> String {
    let lines = events.iter().map(|event| format!("@coldstart/1 9000000000 7 1 {event}\n"));
    start(beans, &[]) + &String::from_iter(lines)
}

fn rows(all: &Value, keys: &[&str]) -> Value {
    let cell = |it: &Value, key: &&str| {
        if key.ends_with("Ns") { ms(&it[key]).into() } else { it[key].clone() }
    };
    list(all).iter().map(|it| Value::from_iter(keys.iter().map(|key| cell(it, key)))).collect()
}

const OWN: &str = "library application own=true package=com.shop:4";
const PARSER: &str = "library parser version=1.0 package=org.lib:30";

#[test]
fn self_time_is_the_running_librarys_and_class_loading_the_askers() {
    let beans: [Bean; 3] =
        [("a", &[(300, SLEEP), (100, WORK)]), ("b", &[(250, LOAD)]), ("health", &[(50, SLEEP)])];
    let events = [
        OWN,
        PARSER,
        "library spring-boot-actuator version=3.5 package=org.springframework.boot.actuate:7",
        "library unused version=2",
        "bean health type=org.springframework.boot.actuate.health.Endpoint",
        "done",
    ];
    let folder = Folder::new();
    let report = folder.show(with(&beans, &events)).exits(0).report();
    assert_eq!(
        rows(
            &report["libraries"],
            &["name", "version", "own", "selfNs", "totalNs", "loaded", "beans"]
        ),
        json!([
            ["parser", "1.0", false, 350, 350, 30, 0],
            ["application", null, true, 350, 450, 4, 0],
            ["Actuator", "3.5", false, 0, 50, 7, 1],
            ["unused", "2", false, 0, 0, 0, 0],
        ])
    );
    folder
        .coldstart(&["show", "input"])
        .prints(&["Libraries, by self time", "from 1 jar so far: unused"]);
    let cut_off = folder.show(with(&beans, &events[..2])).report();
    assert_eq!(cut_off["libraries"], json!([]));
}

#[test]
fn a_comparison_leads_with_the_libraries_and_does_not_blame_the_machine() {
    let side = |millis, events: &[&str]| {
        let stacks = [(millis, WORK)];
        let beans = ["a", "b", "c", "d", "e", "f"].map(|name| (name, &stacks[..]));
        with(
            &beans,
            &[
                events,
                &[OWN, "library spring-core version=6 package=org.springframework.core:9", "done"],
            ]
            .concat(),
        )
    };
    let folder = Folder::new();
    folder.write("before", side(100, &[PARSER, "library old version=3 package=org.old:20"]));
    let after = [
        "library parser version=2.0 package=org.lib:40",
        "library spring-security-core version=6.5 package=org.springframework.security.core:300",
        "library spring-security-web version=6.5 package=org.springframework.security.web:200",
        "library spring-web version=6 package=org.springframework.web:50",
        "bean a type=org.springframework.security.web.Chain",
    ];
    folder.write("after", side(130, &after)).write("bare", start(&[("a", &[(100, WORK)])], &[]));
    folder.coldstart(&["baseline", "before"]).exits(0);
    let checked = folder.json("check after").exits(0).changes("check");
    assert_eq!(
        rows(&checked["libraryChanges"], &["name", "kind", "after", "loaded", "beansNs"]),
        json!([
            ["Spring Security", "new", "6.5", 500, 130],
            ["spring-web", "new", "6", 50, 0],
            ["old", "removed", null, -20, 0],
            ["parser", "upgraded", "2.0", 10, 0],
        ])
    );
    assert_eq!(
        json!([
            checked["newLibraries"],
            checked["removedLibraries"],
            checked["explanation"]["kind"]
        ]),
        json!([["Spring Security", "spring-web"], ["old"], "mixed"])
    );
    let text = folder.coldstart(&["check", "after"]).stdout;
    assert_contains(text.split("Gates").next().unwrap(), &["Spring Security", "1.0 → 2.0"]);
    for sides in ["bare after", "after after"] {
        assert_eq!(
            folder.json(&format!("diff {sides}")).changes("diff")["libraryChanges"],
            json!([])
        );
    }
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_new_starters_are_named_as_people_know_them() {
    for (boot, jdk) in [("2.7.18", 8), ("4.2.0", 25)] {
        let (folder, Some(java)) = (Folder::quick(), java(jdk)) else { return };
        folder.run(&["--save=before"], &[&java, "-jar", &small("plain", boot)]).exits(0);
        let command = [&java, "-Dserver.port=0", "-jar", &small("web", boot)];
        let report = folder.run(&["--save=after"], &command).exits(0).report();
        let actuator = find(&report["libraries"], "name", "Actuator");
        assert!(
            actuator["version"] == boot && ms(&actuator["totalNs"]) >= ms(&actuator["selfNs"]),
            "{actuator}"
        );
        assert!(
            actuator["beans"].as_u64() > Some(10) && ms(&actuator["beansNs"]) > 0,
            "{actuator}"
        );
        let changes = folder.json("diff before after").exits(0).changes("diff");
        assert_contains(
            &changes["newLibraries"].to_string(),
            &["Tomcat", "Actuator", "spring-webmvc"],
        );
        assert_eq!(changes["removedLibraries"], json!([]));
    }
}

#[test]
#[ignore = "needs a JVM"]
fn jvm_an_extracted_jar_has_the_libraries_of_the_executable_one() {
    let folder = Folder::quick();
    folder
        .sh(&format!("java -Djarmode=tools -jar '{}' extract --destination apart", plain()))
        .exits(0);
    let [packed, apart] = [&*plain(), "apart/small.jar"].map(|jar| {
        let report = folder.run(&[], &["java", "-jar", jar]).exits(0).report();
        assert!(find(&report["libraries"], "name", "application")["beans"].as_u64() > Some(3));
        let mut jars =
            Vec::from_iter(texts(&report["libraries"], "name").into_iter().map(String::from));
        jars.retain(|name| !name.contains("jarmode"));
        jars.sort();
        jars
    });
    assert!(packed.contains(&"Logback".to_owned()), "{packed:?}");
    assert_eq!(packed, apart);
}
