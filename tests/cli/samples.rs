//! Dumps that other people's applications wrote.

use crate::support::report::{list, ms};
use crate::support::{Folder, Report, sample};

fn show(name: &str) -> Option<Report> {
    let path = sample(&format!("startup/{name}.json"))?;
    Some(Folder::new().coldstart(&["show", "--format=json", &path]).exits(0).report())
}

#[test]
fn a_complete_dump_whose_ids_begin_at_zero() {
    let Some(report) = show("boot-3.1.4-complete") else { return };
    assert_eq!(report.warnings(), ["no-process-start"]);
    assert_eq!((&report["outcome"], &report["clock"]), (&"ready".into(), &"application".into()));
    assert_eq!(report["totalNs"], 3_128_726_100i64);
    assert_eq!(list(&report["steps"]).len(), 317);
    let between_roots: i64 =
        list(&report["gaps"]).iter().map(|gap| gap["totalNs"].as_i64().unwrap()).sum();
    assert_eq!(between_roots / 1_000_000, 292);
    assert!(report["failure"].is_null(), "its exception tags are those of a healthy start");
}

#[test]
fn a_dump_with_decimal_seconds() {
    let Some(report) = show("epoch-seconds") else { return };
    assert_eq!(report.warnings(), ["partial-trace", "no-process-start", "no-ready"]);
    let step = report.step("spring.boot.application.environment-prepared");
    assert_eq!((&step["startNs"], &step["totalNs"]), (&199_983_000.into(), &225_399_000.into()));
}

#[test]
fn a_truncated_buffer_keeps_its_orphans() {
    let Some(report) = show("boot-2.4.0-missing-parents") else { return };
    assert_eq!(report.warnings(), ["partial-trace", "no-process-start", "no-ready"]);
    assert_eq!(report["outcome"], "unknown");
    assert_eq!(list(&report["steps"]).len(), 419);
    assert!(report["warnings"][0]["message"].as_str().unwrap().contains("165 steps"));
}

#[test]
fn twenty_minutes_of_requests_after_ready_are_cut() {
    let Some(report) = show("boot-2.4.0-kept-recording") else { return };
    assert_eq!(report.warnings(), ["after-ready", "no-process-start"]);
    assert_eq!(ms(&report["totalNs"]), 5646);
    assert_eq!(list(&report["steps"]).len(), 368);
}
