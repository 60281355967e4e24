//! What each way of recording adds to the example service's start, and how much of it each tells of.

use std::io::{BufRead, BufReader};
use std::net::TcpListener;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::measure::{COLDSTART, in_project, json_of, median, millis, percent_above, rounds};

const WAYS: [&str; 6] = ["plain", "--no-sampling", "coldstart", "--why", "Boot's buffer", "JFR"];

/// In milliseconds.
struct Start {
    wall: f64,
    /// From the first instant that its report knows of to the last.
    reported: f64,
    in_steps: Option<f64>,
    probe_cost: Option<f64>,
}

/// Every way is timed alike: from outside, up to the line that Boot logs as it becomes ready.
fn start(way: &str, folder: &Path) -> Start {
    let [saved, jfr] =
        ["saved.json", "start.jfr"].map(|name| folder.join(name).display().to_string());
    let record = format!("-XX:StartFlightRecording=filename={jfr}");
    let (flag, jvm_flags) = match way {
        "plain" => ("--attach=none", vec![]),
        "coldstart" => ("--attach=auto", vec![]),
        "--no-sampling" | "--why" => (way, vec![]),
        "JFR" => ("--attach=none", vec!["-Dorders.recorder=jfr", &record]),
        _ => ("--attach=none", vec!["-Dorders.recorder=buffer"]),
    };
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut command = Command::new(COLDSTART);
    command.args([
        "run",
        flag,
        "--ready-log=changed to ACCEPTING_TRAFFIC",
        "--keep-running",
        "--show-output",
    ]);
    command.args(["--grace=30s", "--save", &saved, "--", "java"]).args(jvm_flags);
    command.arg("-jar").arg(in_project("examples/orders/target/orders.jar"));
    command
        .arg(format!("--server.port={port}"))
        .arg("--logging.level.org.springframework.boot.availability=debug");
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stderr.take().unwrap()).lines().map(Result::unwrap);
    let log: String = lines.by_ref().take_while(|line| !line.contains("keeps running")).collect();
    let url = format!("http://127.0.0.1:{port}/actuator/startup");
    let dump = (way == "Boot's buffer").then(|| json_of(&["show", &url]));
    // SAFETY: the call takes no pointer, and the id is that of a child which has not been reaped.
    unsafe { libc::kill(child.id() as libc::pid_t, libc::SIGINT) };
    lines.for_each(drop);
    assert!(child.wait().unwrap().success(), "{log}");

    let seen = json_of(&["show", &saved]);
    let wall = millis(&seen["totalNs"]);
    let report = match way {
        "plain" => {
            let seconds =
                log.split("Started OrdersApplication in ").nth(1).unwrap().split(' ').next();
            let reported = seconds.unwrap().parse::<f64>().unwrap() * 1000.0;
            return Start { wall, reported, in_steps: None, probe_cost: None };
        }
        "JFR" => json_of(&["show", &jfr]),
        _ => dump.unwrap_or(seen),
    };
    let gaps: f64 =
        report["gaps"].as_array().unwrap().iter().map(|gap| millis(&gap["totalNs"])).sum();
    let (reported, cost) = (millis(&report["totalNs"]), &report["probeCostNs"]);
    Start {
        wall,
        reported,
        in_steps: Some(reported - gaps),
        probe_cost: (*cost != Value::Null).then(|| millis(cost)),
    }
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    start(WAYS[0], folder.path());
    // Each round begins one way later, so that each way has each place equally often.
    let round = |round: usize| {
        let mut ways = WAYS;
        ways.rotate_left(round % WAYS.len());
        let mut starts = ways.map(|way| start(way, folder.path()));
        starts.rotate_right(round % WAYS.len());
        starts
    };
    let rounds: Vec<_> = (0..rounds(18)).map(round).collect();
    println!("{} rounds", rounds.len());
    for (at, way) in WAYS.iter().enumerate() {
        let ratios: Vec<_> = rounds.iter().map(|round| round[at].wall / round[0].wall).collect();
        let (added, error) = percent_above(&ratios);
        let share = |part: fn(&Start) -> Option<f64>| {
            let shares =
                rounds.iter().map(|round| Some(part(&round[at])? / round[at].wall * 100.0));
            shares
                .collect::<Option<Vec<_>>>()
                .map_or("-".to_owned(), |all| format!("{:.1}%", median(all)))
        };
        println!(
            "{way}: {:.2} s, {added:+.1}% ± {error:.1}%; reported {}, in steps {}; the probe's own timed cost {}",
            median(rounds.iter().map(|round| round[at].wall)) / 1000.0,
            share(|start| Some(start.reported)),
            share(|start| start.in_steps),
            share(|start| start.probe_cost),
        );
    }
}

/// Only the default against a plain start, which leaves time for enough pairs to see a few percent.
pub fn pairs() {
    let folder = tempfile::tempdir().unwrap();
    let [plain, probed] = ["plain", "coldstart"].map(|way| {
        let folder = folder.path();
        move || start(way, folder).wall
    });
    plain();
    let ratio =
        |round| if round % 2 == 0 { probed() / plain() } else { (plain() / probed()).recip() };
    let ratios = Vec::from_iter((0..rounds(48)).map(ratio));
    let (added, error) = percent_above(&ratios);
    println!("{} pairs: the probe adds {added:+.1}% ± {error:.1}%", ratios.len());
}
