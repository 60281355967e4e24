//! Python, Node and Go beside their own tools: whether the two rank alike, and what each costs.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::earlier::{Earlier, RELEASE};
use crate::measure::{COLDSTART, chosen, median, millis, percent_above, rounds};
use crate::programs::{self, Program, folder};

type Times = BTreeMap<String, f64>;

/// The report, and what the program printed.
fn start(binary: &Path, program: &Program, flag: &str, with_own_tool: bool) -> (Value, String) {
    let mut command = Command::new(binary);
    command.args([
        "run",
        "--format=json",
        "--save=/dev/null",
        "--show-output",
        "--top=100000",
        flag,
    ]);
    let mut words = program.command.clone();
    match program.runtime {
        _ if !with_own_tool => {}
        "python" => _ = command.env("PYTHONPROFILEIMPORTTIME", "1"),
        "go" => _ = command.env("GODEBUG", "inittrace=1"),
        _ => {
            _ = words.splice(
                1..1,
                ["--cpu-prof", "--cpu-prof-name=own.cpuprofile", "--require=./exits.cjs"]
                    .map(String::from),
            )
        }
    }
    let output = command.args(program.flags()).arg("--").args(words).output().unwrap();
    let printed = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{}: {printed}", program.name);
    (serde_json::from_slice(&output.stdout).unwrap(), printed)
}

fn rows<'a>(report: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    report[key].as_array().unwrap().iter()
}

/// By module, and for Node by package, since `--cpu-prof` has functions. `-X importtime` counts a collection for
/// the import that it interrupts, which `with_collections` does too.
fn ours(program: &Program, report: &Value, with_collections: bool) -> Times {
    let mut times = Times::new();
    for step in rows(report, "steps") {
        let parent = step["parent"].as_u64().map(|at| &report["steps"][at as usize]);
        let owner = parent
            .filter(|_| with_collections && step["label"] == "garbage collection")
            .unwrap_or(step);
        let label = owner["label"].as_str().unwrap();
        if !owner["name"].as_str().unwrap().ends_with(".runtime") {
            let name = if program.runtime == "node" { package(label) } else { label.to_owned() };
            *times.entry(name).or_default() += millis(&step["selfNs"]);
        }
    }
    times
}

fn package(path: &str) -> String {
    Vec::from_iter(path.split('/').take(1 + usize::from(path.starts_with('@')))).join("/")
}

fn theirs(program: &Program, printed: &str) -> Times {
    let lines = printed.lines().map(|line| Vec::from_iter(line.split_whitespace()));
    let lines = lines.filter_map(|words| match words[..] {
        ["import", "time:", micros, "|", _, "|", name] => {
            Some((name.to_owned(), micros.parse::<f64>().ok()? / 1e3))
        }
        ["init", name, _, "ms,", time, ..] => Some((name.replace("%2e", "."), time.parse().ok()?)),
        _ => None,
    });
    // A reloader's child prints last.
    if program.runtime == "node" { of_cpu_profile() } else { lines.collect() }
}

/// A sample counts for the package of the innermost top level on its stack.
fn of_cpu_profile() -> Times {
    let profile: Value =
        serde_json::from_slice(&fs::read(folder().join("own.cpuprofile")).unwrap()).unwrap();
    let mut owners = BTreeMap::<u64, String>::new();
    for node in rows(&profile, "nodes") {
        let (id, frame) = (node["id"].as_u64().unwrap(), &node["callFrame"]);
        if frame["functionName"] == "" && frame["lineNumber"] == 0 && frame["columnNumber"] == 0 {
            let file = frame["url"].as_str().unwrap().rsplit_once("/node_modules/");
            owners.extend(file.map(|(_, inside)| (id, package(inside))));
        }
        let children = node["children"].as_array().into_iter().flatten();
        let inherited = children.filter_map(|it| Some((it.as_u64()?, owners.get(&id)?.clone())));
        owners.extend(Vec::from_iter(inherited));
    }
    let mut times = Times::new();
    for (id, delta) in rows(&profile, "samples").zip(rows(&profile, "timeDeltas")) {
        if let Some(owner) = owners.get(&id.as_u64().unwrap()) {
            *times.entry(owner.clone()).or_default() += delta.as_f64().unwrap() / 1e3;
        }
    }
    times
}

/// By the medians of several starts.
fn top_five(starts: &[Times]) -> Vec<(&str, f64)> {
    let middle = |name: &str| median(starts.iter().map(|it| it.get(name).copied().unwrap_or(0.0)));
    let mut all = Vec::from_iter(starts[0].keys().map(|name| (name.as_str(), middle(name))));
    all.sort_by(|one, other| other.1.total_cmp(&one.1));
    all.into_iter().take(5).collect()
}

fn assert_adds_up(report: &Value) {
    let sum = |key, field: &str| {
        rows(report, key)
            .filter(|it| it["background"] != true)
            .filter_map(|it| it[field].as_i64())
            .sum::<i64>()
    };
    let total = report["totalNs"].as_i64().unwrap();
    assert_eq!(
        [sum("phases", "totalNs"), sum("gaps", "totalNs") + sum("steps", "selfNs")],
        [total; 2]
    );
    assert!(sum("libraries", "selfNs") <= total);
}

pub fn run() {
    let (own, release) = (Path::new(COLDSTART), Earlier::at(RELEASE));
    for program in programs::all().into_iter().filter(|it| chosen(it.name)) {
        start(own, &program, "--attach=auto", false);
        let (mut totals, mut rankings, mut loaded) =
            (Vec::new(), [const { Vec::new() }; 3], Value::Null);
        for round in 0..rounds(32) {
            let mut total = [0.0; 4];
            // Untraced, traced, with the runtime's own tool, and traced by the release. Each follows each equally often.
            for way in [0, 1, 3, 2].map(|it| (it + round) % 4) {
                let (report, printed) = start(
                    if way == 3 { &release.binary } else { own },
                    &program,
                    if way % 2 == 1 { "--attach=auto" } else { "--attach=none" },
                    way == 2,
                );
                total[way] = millis(&report["totalNs"]);
                if way == 1 {
                    assert_adds_up(&report);
                    rankings[0].push(ours(&program, &report, false));
                    rankings[2].push(ours(&program, &report, true));
                    loaded = report["work"]["loaded"].clone();
                }
                rankings[1].extend((way == 2).then(|| theirs(&program, &printed)));
            }
            totals.push(total);
        }
        let [probe, tool, earlier, change] = [(1, 0), (2, 0), (3, 0), (1, 3)].map(|(way, base)| {
            let (added, error) =
                percent_above(&Vec::from_iter(totals.iter().map(|it| it[way] / it[base])));
            format!("{added:+.1}% ± {error:.1}%")
        });
        let [one, other, with_collections] = rankings.each_ref().map(|it| top_five(it));
        let shared = one.iter().filter(|(name, _)| other.iter().any(|it| it.0 == *name)).count();
        let plain = median(totals.iter().map(|it| it[0]));
        println!(
            "{}: {plain:.0} ms, {loaded} loaded; coldstart {probe}, its own tool {tool}; {shared} of the top five agree",
            program.name
        );
        println!("  the release costs {earlier}, and this build is {change} beside it");
        println!("  coldstart: {one:.1?}\n  its own:   {other:.1?}");
        if program.runtime == "python" {
            println!("  coldstart, with collections: {with_collections:.1?}");
        }
    }
}
