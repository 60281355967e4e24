//! How exact coldstart is about a program that it watches from outside.

use std::io::Write;
use std::net::TcpListener;
use std::process::Command;
use std::time::Duration;

use serde_json::Value;

use crate::measure::{median, millis, rounds, run_report};

/// With a port, this argument makes the benchmark's own binary the server.
pub const CHILD: &str = "--listen-after-a-pause";

/// Its own ready is stamped just before it listens, so the lag is never understated.
pub fn child(port: &str) {
    std::thread::sleep(Duration::from_millis(50));
    let mut now = libc::timespec::default();
    // SAFETY: the pointer is to a live timespec.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut now) };
    let _listener = TcpListener::bind(format!("127.0.0.1:{port}")).unwrap();
    let events = std::env::var("COLDSTART_EVENTS").unwrap();
    let line = format!(
        "@coldstart/1 {}{:09} {} main ready\n",
        now.tv_sec,
        now.tv_nsec,
        std::process::id()
    );
    std::fs::File::options().append(true).open(events).unwrap().write_all(line.as_bytes()).unwrap();
    std::thread::park();
}

fn by_hyperfine() -> f64 {
    let arguments = ["-N", "--runs=20", "--style=none", "--export-json=/dev/stdout", "sleep 0.02"];
    let output = Command::new("hyperfine").args(arguments).output().unwrap();
    // It writes its export after each command, and again at the end.
    let mut exports = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    exports.next().unwrap().unwrap()["results"][0]["median"].as_f64().unwrap() * 1e3
}

pub fn run() {
    let by_coldstart =
        || millis(&run_report(&["--ready-exit", "--runs=20", "--", "sleep", "0.02"])["totalNs"]);
    let pairs: Vec<_> = (0..rounds(15)).map(|_| (by_coldstart(), by_hyperfine())).collect();
    let (ours, theirs) = (median(pairs.iter().map(|p| p.0)), median(pairs.iter().map(|p| p.1)));
    println!(
        "sleep 0.02: coldstart {ours:.2} ms, hyperfine -N {theirs:.2} ms, {:+.2} ms",
        ours - theirs
    );

    let program = std::env::current_exe().unwrap();
    let lag = |_| {
        let port =
            TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string();
        let report =
            run_report(&["--ready-port", &port, "--", program.to_str().unwrap(), CHILD, &port]);
        millis(&report["totalNs"]) - millis(&report["instants"]["ownReadyNs"])
    };
    let mut lags: Vec<f64> = (0..rounds(100)).map(lag).collect();
    lags.sort_by(f64::total_cmp);
    let (worst, nearly) = (lags[lags.len() - 1], lags[(lags.len() - 1) * 95 / 100]);
    println!(
        "a port is noticed after {:.2} ms (95%: {nearly:.2} ms, worst {worst:.2} ms)",
        median(lags)
    );
}
