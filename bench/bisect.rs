//! How often `bisect` finds a planted commit, beside `git bisect run` with one timed start.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use serde_json::Value;

use crate::measure::{
    chosen, in_project, json_of, median, rounds, run_report, texts, time, under_changing_load,
};

const COMMITS: usize = 64;
const MODULES: usize = 200;
const TURNS: usize = 600_000;
const STARTER: &str = "<dependency><groupId>org.springframework.boot</groupId>\
                       <artifactId>spring-boot-starter-security</artifactId></dependency>";
const BUILD: &str = "/usr/bin/python3 -m compileall -q .";

/// It skips what does not build or start, which many such scripts do not.
const TIMED_START: &str = "/usr/bin/python3 -m compileall -q . || exit 125
    began=$(date +%s%N); /usr/bin/python3 app.py || exit 125; test $(($(date +%s%N) - began)) -lt $0";

#[derive(Clone, Copy, PartialEq)]
enum Plant {
    Work,
    Time,
}

fn git(folder: &Path, words: &[&str]) -> String {
    let mut command = Command::new("git");
    command.current_dir(folder).args(["-c", "user.name=a", "-c", "user.email=a@example.com"]);
    String::from_utf8(command.args(words).output().unwrap().stdout).unwrap().trim().to_owned()
}

fn commit(folder: &Path, subject: &str) -> String {
    git(folder, &["add", "-A"]);
    git(folder, &["commit", "-q", "--allow-empty", "-m", subject]);
    git(folder, &["rev-parse", "HEAD"])
}

fn write_app(folder: &Path, modules: usize, turns: usize, first_line: &str) {
    let imports = String::from_iter((0..modules).map(|at| format!("import part{at}\n")));
    fs::write(
        folder.join("app.py"),
        format!("{first_line}\n{imports}for turn in range({turns}): pass\n"),
    )
    .unwrap();
}

/// The seconds of a quiet start of what is checked out.
fn seconds(folder: &Path) -> f64 {
    median(
        (0..7).map(|_| {
            time(Command::new("/usr/bin/python3").arg("app.py").current_dir(folder)).seconds
        }),
    )
}

/// So many more turns make the start a tenth longer, as coldstart times it: tracing adds a quarter to so small a program.
fn tenth() -> usize {
    let folder = tempfile::tempdir().unwrap();
    begin(folder.path());
    let cwd = folder.path().display().to_string();
    let of = |turns| {
        write_app(folder.path(), MODULES, turns, "");
        run_report(&["--cwd", &cwd, "--", "/usr/bin/python3", "app.py"])["totalNs"]
            .as_f64()
            .unwrap()
    };
    let ratio = median((0..99).map(|_| of(2 * TURNS) / of(TURNS)));
    (TURNS as f64 * 0.1 / (ratio - 1.0)) as usize
}

fn begin(folder: &Path) -> String {
    git(folder, &["init", "-q"]);
    // Those that a later commit imports are costly.
    let costly = format!("for turn in range({TURNS}): pass\n");
    for at in 0..MODULES + 2 {
        let text = if at < MODULES { "def price(): pass\n" } else { &costly };
        fs::write(folder.join(format!("part{at}.py")), text).unwrap();
    }
    fs::write(folder.join(".gitignore"), "__pycache__").unwrap();
    write_app(folder, MODULES, TURNS, "");
    time(Command::new("sh").args(["-c", BUILD]).current_dir(folder));
    commit(folder, "first")
}

/// Gives its first commit and the planted ones. Four others do not build, and four do not start.
fn history(folder: &Path, seed: u64, plants: &[Plant], tenth: usize) -> (String, Vec<String>) {
    let (mut rng, first) = (fastrand::Rng::with_seed(seed), begin(folder));
    let places = Vec::from_iter(plants.iter().enumerate().map(|(at, _)| {
        let width = COMMITS / plants.len();
        at * width + rng.usize(1..=width)
    }));
    // A broken parent would leave a range, which is the right answer and not the one that is counted.
    let mut free = Vec::from_iter(
        (1..COMMITS).filter(|at| !places.contains(at) && !places.contains(&(at + 1))),
    );
    rng.shuffle(&mut free);
    let (mut modules, mut turns, mut planted) = (MODULES, TURNS, Vec::new());
    for at in 1..=COMMITS {
        let plant = places.iter().position(|it| *it == at).map(|which| plants[which]);
        modules += usize::from(plant == Some(Plant::Work));
        turns += if plant == Some(Plant::Time) { tenth } else { 0 };
        let first_line = match free.iter().position(|it| *it == at) {
            Some(0..4) => "def (".to_owned(),
            Some(4..8) => "import missing".to_owned(),
            _ => format!("# {at}"),
        };
        write_app(folder, modules, turns, &first_line);
        let hash = commit(folder, &format!("change {at}"));
        planted.extend(plant.map(|_| hash));
    }
    (first, planted)
}

fn bisect(folder: &Path, good: &str, build: &str, command: &[&str]) -> Value {
    let cwd = folder.display().to_string();
    json_of(&[&["bisect", good, "HEAD", "--cwd", &cwd, "--build", build, "--"], command].concat())
}

/// Its limit lies midway between the quiet starts of the ends.
fn nanos_between(folder: &Path, good: &str) -> String {
    let [bad, good] = ["HEAD", good].map(|end| {
        git(folder, &["checkout", "-q", end]);
        seconds(folder)
    });
    git(folder, &["checkout", "-q", "-"]);
    format!("{:.0}", good.midpoint(bad) * 1e9)
}

fn by_git(folder: &Path, good: &str, limit: &str) -> Option<String> {
    git(folder, &["bisect", "start", "HEAD", good]);
    let printed = git(folder, &["bisect", "run", "sh", "-c", TIMED_START, limit]);
    printed
        .lines()
        .find_map(|line| line.strip_suffix(" is the first bad commit"))
        .map(str::to_owned)
}

fn row(name: &str, tries: usize, plants: &[Plant], tenth: usize) {
    if !chosen(name) {
        return;
    }
    let (mut ours, mut theirs, mut starts, mut ratios) = ([0; 2], [0; 2], Vec::new(), Vec::new());
    let began = Instant::now();
    for seed in 0..rounds(tries) as u64 {
        let folder = tempfile::tempdir().unwrap();
        let (folder, (good, mut planted)) =
            (folder.path(), history(folder.path(), seed, plants, tenth));
        let limit = nanos_between(folder, &good);
        let both = || {
            (
                bisect(folder, &good, BUILD, &["/usr/bin/python3", "app.py"]),
                by_git(folder, &good, &limit),
            )
        };
        let (found, of_git) = under_changing_load(seed, 3, 500..5000, both);
        let named = found["culprits"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|it| Some(it["commit"].as_str()?.to_owned()));
        planted.sort();
        for (tally, mut named) in
            [(&mut ours, Vec::from_iter(named)), (&mut theirs, Vec::from_iter(of_git))]
        {
            named.sort();
            tally[0] += usize::from(named == planted);
            tally[1] += usize::from(named.iter().any(|it| !planted.contains(it)));
        }
        starts.push(format!("{} by {}", found["starts"], found["measure"].as_str().unwrap()));
        ratios.push(found["ends"]["ratio"].as_f64().unwrap_or(f64::NAN));
    }
    println!(
        "{name}: right and wrong {ours:?}, of git {theirs:?}; starts {}; ends {ratios:.2?}; {:.0?}",
        starts.join(", "),
        began.elapsed()
    );
}

/// The example service gains a starter in the fifth of twelve commits.
fn real() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, source) = (folder.path(), in_project("examples/orders"));
    time(
        Command::new("cp")
            .arg("-r")
            .arg(source.join("src"))
            .arg(source.join("pom.xml"))
            .arg(folder),
    );
    git(folder, &["init", "-q"]);
    let (good, pom) =
        (commit(folder, "Begin"), fs::read_to_string(source.join("pom.xml")).unwrap());
    let hashes = Vec::from_iter((1..=12).map(|at| {
        let more = format!("<dependencies>{}", if at < 5 { "" } else { STARTER });
        fs::write(folder.join("pom.xml"), pom.replacen("<dependencies>", &more, 1)).unwrap();
        let note = format!("package com.example.orders; @org.springframework.stereotype.Component class Note{at} {{}}");
        fs::write(folder.join(format!("src/main/java/com/example/orders/Note{at}.java")), note).unwrap();
        commit(folder, &format!("Change {at}"))
    }));
    let began = Instant::now();
    let found = bisect(folder, &good, "mvn -q package", &["java", "-jar", "target/orders.jar"]);
    let (culprit, is_right) = (&found["culprits"][0], found["commit"] == hashes[4]);
    println!(
        "orders: right {is_right}, by {}, in {} starts and {:.0?}",
        found["measure"],
        found["starts"],
        began.elapsed()
    );
    println!(
        "  share {}, of {} culprits; {:?}",
        culprit["share"],
        found["culprits"].as_array().unwrap().len(),
        texts(&culprit["diff"]["newLibraries"])
    );
}

pub fn run() {
    let tenth = tenth();
    row("a new module", 10, &[Plant::Work], tenth);
    row("10% of time", 10, &[Plant::Time], tenth);
    row("7% of time", 10, &[Plant::Time], tenth * 7 / 10);
    row("nothing", 20, &[], tenth);
    row("two new modules", 5, &[Plant::Work; 2], tenth);
    row("twice 10% of time", 3, &[Plant::Time; 2], tenth);
    if chosen("orders") {
        real();
    }
}
