//! What recording work adds to a start. `BESIDE` names a build of coldstart that records none.

use std::process::Command;

use serde_json::Value;

use crate::measure::{COLDSTART, median, millis, percent_above, rounds};
use crate::recordings::folder;
use crate::services::{CLINIC, ORDERS};

fn start(coldstart: &str, command: &[String]) -> Value {
    let mut run = Command::new(coldstart);
    let output = run
        .args(["run", "--format=json", "--save=/dev/null", "--grace=0", "--"])
        .args(command)
        .output()
        .unwrap();
    assert!(
        output.status.success()
            && !String::from_utf8_lossy(&output.stderr).contains("archive-unused"),
        "{output:?}"
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

pub fn run() {
    let Ok(beside) = std::env::var("BESIDE") else {
        return println!("BESIDE names no build to hold this one against");
    };
    for service in [ORDERS, CLINIC] {
        let command = service.command(&folder());
        let pair = |round: usize| {
            let mut builds = [beside.as_str(), COLDSTART];
            builds.rotate_left(round % 2);
            let mut reports = builds.map(|build| start(build, &command));
            reports.rotate_left(round % 2);
            reports
        };
        let pairs = Vec::from_iter((0..rounds(8)).map(pair));
        let [without, with] = [0, 1].map(|side| {
            median(pairs.iter().map(|pair| {
                100.0 * millis(&pair[side]["probeCostNs"]) / millis(&pair[side]["totalNs"])
            }))
        });
        let ratios = Vec::from_iter(
            pairs.iter().map(|[a, b]| millis(&b["totalNs"]) / millis(&a["totalNs"])),
        );
        let (added, error) = percent_above(&ratios);
        println!(
            "{}, {} pairs: the probe's own code takes {without:.2}% without work and {with:.2}% with it; the start {added:+.1}% ± {error:.1}%",
            service.name,
            pairs.len()
        );
    }
}
