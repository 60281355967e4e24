//! False alarms and catches of the gate on work, from single starts on a quiet and on a busy machine.
//!
//! It takes over an hour, so its recordings stay in `target/tmp/work` and a second run goes on from them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::measure::{COLDSTART, json_of, median, millis, rounds, under_load};
use crate::services::{CLINIC, ORDERS, Service};

const UNCHANGED: &str = "unchanged";
const STARTER: &str = "starter";
/// Each but the starter is called as its bean is.
const PLANTS: [&str; 4] = ["priceTable", "rateClient", "checksum", STARTER];

pub fn folder() -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("work");
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// The name of the recording, which is made unless an earlier run has left it.
pub fn record(name: &str, flags: &[&str], command: &[String]) -> String {
    let file = folder().join(format!("{name}.json")).display().to_string();
    if !Path::new(&file).exists() {
        let mut run = Command::new(COLDSTART);
        run.args(["run", "--grace=0", "--timeout=10m", "--save", &file])
            .args(flags)
            .arg("--")
            .args(command);
        let output = run.stdout(Stdio::null()).output().unwrap();
        assert!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    }
    file
}

pub fn baseline(name: &str, command: &[String]) -> String {
    let recording = record(&format!("{name}-baseline"), &["--warmup=1", "--runs=5"], command);
    let flag = format!("--baseline={}", recording.replace(".json", ".reference"));
    json_of(&["baseline", &flag, &recording]);
    flag
}

struct Start {
    kind: &'static str,
    name: String,
    command: Vec<String>,
    /// Busy loops.
    load: usize,
}

/// From one start with a trial size of each, the arguments for 3% more allocation and for 300 ms of computing.
fn sizes(service: Service, command: &[String]) -> [String; 2] {
    let (rows, turns) = (50_000.0, 100_000_000.0);
    let trial = [format!("--plant.rows={rows}"), format!("--plant.turns={turns}")];
    let report = json_of(&[
        "show",
        &record(&format!("{}-sizes", service.name), &[], &[command, &trial].concat()),
    ]);
    let work = |label: &str| {
        &report["steps"].as_array().unwrap().iter().find(|it| it["label"] == label).unwrap()["work"]
    };
    let [table, all] =
        [work("priceTable"), &report["work"]].map(|it| it["allocatedBytes"].as_f64().unwrap());
    [
        format!("--plant.rows={:.0}", rows * 0.03 * (all - table) / table),
        format!("--plant.turns={:.0}", turns * 300.0 / millis(&work("checksum")["cpuNs"])),
    ]
}

/// Every second start of each kind is under load.
fn starts(service: Service) -> Vec<Start> {
    let [plain, with_starter] = [false, true].map(|it| service.command(&folder(), it));
    let [rows, turns] = sizes(service, &plain);
    let with = |argument: String| [plain.clone(), vec![argument]].concat();
    let planted = [with(rows), with("--plant.sleep=150".to_owned()), with(turns), with_starter];
    let count = rounds(100);
    let planted =
        PLANTS.into_iter().zip(planted).map(|(kind, command)| (kind, command, count / 10));
    let mut loads = (2..=8).cycle();
    let mut starts = Vec::new();
    for (kind, command, count) in planted.chain([(UNCHANGED, plain.clone(), count)]) {
        starts.extend((0..count).map(|number| Start {
            kind,
            name: format!("{}-{kind}-{number}", service.name),
            command: command.clone(),
            load: if number % 2 == 0 { 0 } else { loads.next().unwrap() },
        }));
    }
    starts
}

/// Under load five go at a time, which shortens the wait, and adds each to the others' load.
fn record_all(starts: &[Start]) {
    for load in [0, 2, 3, 4, 5, 6, 7, 8] {
        let alike: Vec<_> = starts.iter().filter(|start| start.load == load).collect();
        let lanes = alike.chunks(alike.len().div_ceil(if load == 0 { 1 } else { 5 }).max(1));
        let record_lane =
            |lane: &[&Start]| lane.iter().for_each(|it| drop(record(&it.name, &[], &it.command)));
        under_load(load, || {
            std::thread::scope(|scope| {
                lanes.for_each(|lane| _ = scope.spawn(|| record_lane(lane)))
            });
        });
    }
}

/// The starter is named by one of the beans that it brings.
fn is_named_first(kind: &str, check: &Value) -> bool {
    let first = &check["work"]["findings"][0]["label"];
    if kind == STARTER {
        check["newBeans"].as_array().unwrap().contains(first)
    } else {
        first == kind
    }
}

fn judge(service: Service, baseline: &str, starts: &[Start]) {
    let mut tallies = BTreeMap::<_, [usize; 4]>::new();
    let (mut times, mut bytes) = ([Vec::new(), Vec::new()], Vec::new());
    for Start { kind, name, command, load } in starts {
        let check = json_of(&[
            "check",
            "--fail-on=work,startup-time",
            baseline,
            &record(name, &[], command),
        ]);
        let gate =
            |name| check["gates"].as_array().unwrap().iter().find(|it| it["name"] == name).unwrap();
        let [by_work, by_time] = ["work", "startup-time"].map(|name| gate(name)["passed"] == false);
        let is_named = by_work && is_named_first(kind, &check);
        let tally = tallies.entry((*kind, *load > 0)).or_default();
        tally
            .iter_mut()
            .zip([true, by_work, is_named, by_time])
            .for_each(|(sum, is)| *sum += usize::from(is));
        if *kind == UNCHANGED {
            times[usize::from(*load > 0)].push(millis(&check["totalNs"]) / 1e3);
            bytes.push(check["work"]["after"]["allocatedBytes"].as_f64().unwrap() / 1e6);
        }
        if if *kind == UNCHANGED { by_work } else { !is_named } {
            println!("  {name}, load {load}: {}", gate("work")["message"]);
        }
    }
    let range = |all: &[f64]| {
        let [least, most] =
            [f64::min, f64::max].map(|pick| all.iter().copied().reduce(pick).unwrap());
        format!("{least:.1} to {most:.1}, median {:.1}", median(all.to_vec()))
    };
    println!(
        "{}: unchanged, quiet {} s; busy {} s; {} MB",
        service.name,
        range(&times[0]),
        range(&times[1]),
        range(&bytes)
    );
    for ((kind, is_busy), [all, by_work, named, by_time]) in tallies {
        let machine = if is_busy { "busy" } else { "quiet" };
        println!(
            "{kind}, {machine}, of {all}: work fails {by_work} and names it first in {named}; startup-time fails {by_time}"
        );
    }
}

pub fn run() {
    let services = [ORDERS, CLINIC].map(|service| {
        (service, baseline(service.name, &service.command(&folder(), false)), starts(service))
    });
    services.iter().for_each(|(.., starts)| record_all(starts));
    services.iter().for_each(|(service, baseline, starts)| judge(*service, baseline, starts));
}
