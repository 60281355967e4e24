//! Files that a release wrote open in every later one. Each folder of `tests/fixtures/formats` holds
//! one format version's, as they were written. They are never changed or removed.

use crate::support::report::{list, ms};
use crate::support::{BASELINE, Folder, in_project};

fn stored(name: &str) -> Folder {
    let folder = Folder::new();
    for file in ["coldstart.json", BASELINE] {
        folder.write(
            file,
            std::fs::read(in_project(&format!("tests/fixtures/formats/{name}/{file}"))).unwrap(),
        );
    }
    folder
}

#[test]
fn a_recording_of_version_1_opens_whole() {
    let folder = stored("1");
    let stored: serde_json::Value = serde_json::from_str(&folder.read("coldstart.json")).unwrap();
    let report = folder.json("show").exits(0).report();
    let run = list(&stored["runs"]).iter().find(|run| run["totalNs"] == report["totalNs"]).unwrap();
    assert_eq!(
        (list(&report["runs"]).len(), list(&report["steps"]).len()),
        (3, list(&run["steps"]).len())
    );
    assert_eq!((&report["beanCount"], &report["usage"]), (&run["beanCount"], &run["usage"]));
    for (name, fact) in stored["environment"].as_object().unwrap() {
        assert_eq!(&report["environment"][name], fact);
    }
    assert!(ms(&report.step("slowBean")["selfNs"]) >= 300);
}

#[test]
fn a_baseline_of_version_1_opens_whole_and_takes_a_write() {
    let folder = stored("1");
    let stored: serde_json::Value = serde_json::from_str(&folder.read(BASELINE)).unwrap();
    let check = folder
        .json("check --fail-on=startup-time,slow-bean,bean-count coldstart.json")
        .exits(0)
        .changes("check");
    assert!(
        check["deltaNs"] == 0
            && list(&check["changes"]).is_empty()
            && list(&check["environment"]).is_empty()
    );
    assert_eq!(list(&folder.json("trend").exits(0).trend()["entries"]).len(), 2);

    folder.json("baseline --history-only").exits(0);
    let rewritten = folder.baseline();
    assert_eq!(rewritten["reference"], stored["reference"]);
    assert_eq!(list(&rewritten["trendHistory"])[..2], *list(&stored["trendHistory"]));
}

#[test]
fn samples_and_wiring_of_version_1_open_whole() {
    let folder = stored("1/sampled");
    let report = folder.json("show").exits(0).report();
    assert_eq!(report.step("slowBean")["why"]["causes"][0]["kind"], "sleeping");
    assert_eq!(
        folder.json("wiring").exits(0).valid("wiring")["cycles"],
        serde_json::json!([["egg", "hen"]])
    );
    folder.json("check --fail-on=new-cycle,condition-changed coldstart.json").exits(0);

    let mut before = folder.baseline();
    before["reference"]["environment"]["jvmFlags"][0] = "-Dsmall.bean=******".into();
    before["reference"]["environment"]["jvmFlags"][1] = "-Dsmall.cycle=******".into();
    assert_eq!(before["reference"]["cycles"], serde_json::json!([["egg", "hen"]]));
    folder.json("baseline --history-only").exits(0);
    assert_eq!(folder.baseline()["reference"], before["reference"]);
}

#[test]
fn what_each_runtime_stored_opens_whole_and_takes_a_write() {
    for runtime in ["jvm", "python", "node", "go"] {
        let folder = stored(&format!("1/{runtime}"));
        let stored: serde_json::Value =
            serde_json::from_str(&folder.read("coldstart.json")).unwrap();
        let report = folder.json("show").exits(0).report();
        let run =
            list(&stored["runs"]).iter().find(|run| run["totalNs"] == report["totalNs"]).unwrap();
        assert_eq!(
            (&report["runtime"], list(&report["steps"]).len(), &report["work"]["loaded"]),
            (&runtime.into(), list(&run["steps"]).len(), &run["work"]["loaded"])
        );
        // The work of a step comes from the gauges, which a sampled run had among its samples.
        assert!(
            list(&report["steps"]).iter().any(|it| it["work"]["loaded"].as_i64() > Some(0)),
            "{runtime}"
        );

        let before = folder.baseline();
        let check = folder.json("check --fail-on=work coldstart.json").exits(0).changes("check");
        assert_eq!(list(&check["environment"]), &[] as &[serde_json::Value], "{runtime}");
        folder.json("baseline --history-only coldstart.json").exits(0);
        let after = folder.baseline();
        assert_eq!(after["reference"], before["reference"]);
        assert_eq!(list(&after["trendHistory"])[..2], *list(&before["trendHistory"]));
    }
}
