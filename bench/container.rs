//! What measuring adds to a start inside a container, beside what it adds outside. Both use the static binary.

use std::fs;
use std::process::Command;

use crate::measure::{found_by, median, percent_above, rounds};

/// It times its child, and sums the CPU time that its own parent, which may be coldstart, has used meanwhile.
const TIMER: &str = r#"
import os, subprocess, sys, time
parent = os.getppid()
used = lambda: time.clock_gettime_ns(~parent << 3 | 2) if parent else 0
before, began = used(), time.monotonic_ns()
subprocess.run([sys.executable, "program.py"], check=True)
print("took", time.monotonic_ns() - began, used() - before)
"#;

const PROGRAM: &str = r#"
import argparse, asyncio, dataclasses, decimal, email.mime.text, http.server, json, logging.config, pydoc, unittest.mock
kinds = [dataclasses.make_dataclass(f"Kind{n}", ["a", "b", "c"], order=True) for n in range(1200)]
"#;

pub fn run() {
    let python = found_by("scripts/runtime", &["python", "3.13"]);
    let (settings, image) =
        (found_by("scripts/engine", &[]), found_by("scripts/engine", &[&python]));
    let (binary, folder) = (found_by("scripts/static", &[]), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("timer.py"), TIMER).unwrap();
    fs::write(folder.path().join("program.py"), PROGRAM).unwrap();
    let measured = format!("{binary} run --save=/dev/null --show-output --");
    let contained = format!("podman run --rm --volume=.:/srv --workdir=/srv {image}");
    let start = |before: &str| {
        let line = format!("{before} {python} -I timer.py");
        let words = Vec::from_iter(line.split_whitespace());
        let mut command = Command::new(words[0]);
        command.env("CONTAINERS_CONF", format!("{settings}/containers.conf"));
        command.env("CONTAINERS_STORAGE_CONF", format!("{settings}/storage.conf"));
        let output = command.args(&words[1..]).current_dir(folder.path()).output().unwrap();
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        let figures = printed.lines().find_map(|it| it.strip_prefix("took ")?.split_once(' '));
        <[&str; 2]>::from(figures.expect(&printed)).map(|it| it.parse::<f64>().unwrap())
    };

    let ways =
        [String::new(), measured.clone(), contained.clone(), format!("{measured} {contained}")];
    ways.iter().for_each(|way| _ = start(way));
    let all = Vec::from_iter((0..rounds(40)).map(|round| {
        let mut times = [[0.0; 2]; 4];
        for way in (0..4).map(|at| at ^ (round % 4)) {
            times[way] = start(&ways[way]);
        }
        times
    }));
    let added = |plain: usize| Vec::from_iter(all.iter().map(|it| it[plain + 1][0] / it[plain][0]));
    for (name, plain) in [("outside", 0), ("inside", 2)] {
        let (length, (percent, error)) =
            (median(all.iter().map(|it| it[plain][0] / 1e6)), percent_above(&added(plain)));
        let share = median(all.iter().map(|it| it[plain + 1][1] / it[plain + 1][0] * 100.0));
        println!(
            "{name}, {length:.0} ms: {percent:+.1}% ± {error:.1}%, and coldstart uses {share:.1}% of a processor"
        );
    }
    let (percent, error) = percent_above(&Vec::from_iter(
        added(2).iter().zip(added(0)).map(|(inside, outside)| inside / outside),
    ));
    println!("inside over outside: {percent:+.1}% ± {error:.1}% in {} rounds", all.len());
}
