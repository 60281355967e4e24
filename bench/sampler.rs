//! What the sampler of the system takes of a processor and of memory, and what a start pays beside the release.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::earlier::{Earlier, RELEASE};
use crate::measure::{
    COLDSTART, chosen, from_maven, in_project, median, millis, percent_above, rounds,
};
use crate::programs;

const SHORT_ONES: &str = "for n in $(seq 5000); do /bin/true $n; done";
const ROUND_TRIPS: &str = r#"node -e '
const net = require("net"), until = Date.now() + 3000;
const server = net.createServer((it) => it.on("data", () => setTimeout(() => it.end("."), 10)));
const ask = () => net.connect(server.address().port).on("close", () => Date.now() < until ? ask() : server.close()).resume().write("?");
server.listen(0, ask)'"#;
const THREADS: &str = "python3 -c '
import threading, time
done = threading.Event()
for _ in range(199): threading.Thread(target=done.wait).start()
threading.Thread(target=lambda: (sum(range(150_000_000)), done.set())).start()'";

const SCRIPTS: [(&str, &str); 6] = [
    ("one wait", "sleep 3"),
    ("one busy process", "timeout 3 sha256sum /dev/zero"),
    ("5,000 short processes", SHORT_ONES),
    ("200 idle processes", "for n in $(seq 200); do sleep 3 & done; wait"),
    ("200 threads", THREADS),
    ("a new connection every 10 ms", ROUND_TRIPS),
];

fn report(binary: &Path, arguments: &[String]) -> Value {
    let mut command = Command::new(binary);
    let output = command
        .args(["run", "--format=json", "--save=/dev/null"])
        .args(arguments)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The sampler's share of a processor, and coldstart's memory in KiB. The script reads both as it ends.
fn used(script: &str) -> (f64, f64) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let script = format!(
        "{script}\ncd /proc/$PPID; cut -d' ' -f1 $(dirname $(grep -lx sampler task/*/comm))/schedstat > {0}
         awk '/RssAnon/ {{ print $2 }}' status >> {0}",
        file.path().display()
    );
    let arguments = ["--attach=none", "--ready-exit", "--", "sh", "-c", &script].map(String::from);
    let total = report(Path::new(COLDSTART), &arguments)["totalNs"].as_f64().unwrap();
    let text = fs::read_to_string(file).unwrap();
    let numbers = Vec::from_iter(text.lines().map(|it| it.parse::<f64>().unwrap()));
    (numbers[0] / total * 100.0, numbers[1])
}

pub fn run() {
    for (name, script) in SCRIPTS.into_iter().filter(|it| chosen(it.0)) {
        let shares = Vec::from_iter((0..rounds(3)).map(|_| used(script).0));
        let most = shares.iter().copied().fold(0.0, f64::max);
        println!("{name}: {:.2}% of a processor, and at most {most:.2}%", median(shares));
    }
    let [short, long] = ["sleep 1", "sleep 20"].map(|script| used(script).1);
    println!("coldstart's memory after a wait of 1 s: {short} KiB; of 20 s: {long} KiB");
}

/// Of starts that take over a second.
pub fn cost() {
    let words = |words: &[&str]| Vec::from_iter(words.iter().map(|it| it.to_string()));
    let jar = in_project("examples/small/target/plain-3.5.16/small.jar").display().to_string();
    let mock = from_maven("org.wiremock:wiremock-standalone:3.9.1").display().to_string();
    let in_folder = format!("--cwd={}", env!("CARGO_TARGET_TMPDIR"));
    let mut starts = vec![
        ("a script", words(&["--", "sh", "-c", &SHORT_ONES.replace("5000", "2500")])),
        ("Spring", words(&["--", "java", "-jar", &jar])),
        (
            "WireMock",
            words(&[
                "--ready-log=port:",
                &in_folder,
                "--",
                "java",
                "-jar",
                &mock,
                "--port=0",
                "--bind-address=127.0.0.1",
            ]),
        ),
    ];
    let large = programs::all().into_iter().filter(|it| it.name.contains("large"));
    starts.extend(large.map(|it| (it.name, [it.flags(), words(&["--"]), it.command].concat())));
    let release = Earlier::at(RELEASE);
    for (name, arguments) in starts.into_iter().filter(|it| chosen(it.0)) {
        let time = |binary: &Path| millis(&report(binary, &arguments)["totalNs"]);
        let length = time(&release.binary).min(time(Path::new(COLDSTART)));
        let ratios = release.compare(rounds(40), time).all;
        let (added, error) = percent_above(&ratios);
        println!("{name}, {length:.0} ms: {added:+.1}% ± {error:.1}% in {} pairs", ratios.len());
    }
}
