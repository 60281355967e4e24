//! The costliest libraries of the example service, beside async-profiler's of the same starts.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{self, File};
use std::io::{Cursor, Read};
use std::path::Path;

use serde_json::Value;
use zip::ZipArchive;

use crate::measure::{from_maven, in_project, millis, rounds, run_report, texts};

const VERSION: &str = "4.6";
const INTERVAL_MILLIS: f64 = 5.0;
const TOP: usize = 5;

type Times = BTreeMap<String, f64>;

fn fetch_profiler(folder: &Path) -> String {
    let jar = File::open(from_maven(&format!("tools.profiler:async-profiler:{VERSION}"))).unwrap();
    ZipArchive::new(jar).unwrap().extract(folder).unwrap();
    let system = if cfg!(target_arch = "aarch64") { "linux-arm64" } else { "linux-x64" };
    format!("{}/{system}/libasyncProfiler.so", folder.display())
}

/// The file of each class, from the jar itself and not from the probe.
fn files_of_classes(jar: &Path) -> HashMap<String, String> {
    let (mut outer, mut files) =
        (ZipArchive::new(File::open(jar).unwrap()).unwrap(), HashMap::new());
    for index in 0..outer.len() {
        let mut entry = outer.by_index(index).unwrap();
        let name = entry.name().unwrap().into_owned();
        if let Some(class) = name.strip_prefix("BOOT-INF/classes/") {
            files.insert(class.to_owned(), "application".to_owned());
        } else if let Some(file) = name.strip_prefix("BOOT-INF/lib/").filter(|it| !it.is_empty()) {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes).unwrap();
            let inner = ZipArchive::new(Cursor::new(bytes)).unwrap();
            files.extend(
                inner.file_names().map(|class| (class.unwrap().into_owned(), file.to_owned())),
            );
        }
    }
    files
}

/// A sample counts for its innermost frame from a jar. Only the grouping of jars is the report's.
fn profilers_times(stacks: &str, files: &HashMap<String, String>, report: &Value) -> Times {
    let library_of = |file: &str| {
        let is_its = |jar: &&str| {
            let rest = file.strip_prefix(*jar).and_then(|rest| rest.strip_prefix('-'));
            rest.is_some_and(|version| version.starts_with(|it: char| it.is_ascii_digit()))
        };
        let mut all = report["libraries"].as_array().unwrap().iter();
        let found = all.find(|it| texts(&it["jars"]).iter().any(is_its));
        found.map_or(file, |it| it["name"].as_str().unwrap()).to_owned()
    };
    let mut times = Times::new();
    let before_ready = |line: &&str| line.contains("JarLauncher.main") && !line.contains("/Facts.");
    for line in stacks.lines().filter(before_ready) {
        let (stack, samples) = line.rsplit_once(' ').unwrap();
        let file_of = |frame: &str| files.get(&format!("{}.class", frame.split('.').next()?));
        if let Some(file) = stack.rsplit(';').find_map(file_of) {
            *times.entry(library_of(file)).or_default() +=
                samples.parse::<f64>().unwrap() * INTERVAL_MILLIS;
        }
    }
    times
}

fn top(times: &Times, most: usize) -> Vec<&str> {
    let mut names = Vec::from_iter(times.keys().map(String::as_str));
    names.sort_by(|a, b| times[*b].total_cmp(&times[*a]));
    names.truncate(most);
    names
}

pub fn run() {
    let (folder, jar) =
        (tempfile::tempdir().unwrap(), in_project("examples/orders/target/orders.jar"));
    let (files, stacks) = (files_of_classes(&jar), folder.path().join("stacks"));
    let agent = format!(
        "-agentpath:{}=start,event=wall,interval={INTERVAL_MILLIS}ms,collapsed,file={}",
        fetch_profiler(folder.path()),
        stacks.display()
    );
    for flag in ["--attach=auto", "--why"] {
        let (starts, mut sums, mut shared) = (rounds(5), [Times::new(), Times::new()], Vec::new());
        for _ in 0..starts {
            let report = run_report(&[flag, "--", "java", &agent, "-jar", jar.to_str().unwrap()]);
            let rows = report["libraries"].as_array().unwrap().iter();
            let ours: Times = rows
                .map(|it| (it["name"].as_str().unwrap().to_owned(), millis(&it["selfNs"])))
                .collect();
            assert!(ours.values().sum::<f64>() <= millis(&report["totalNs"]));
            let sides =
                [ours, profilers_times(&fs::read_to_string(&stacks).unwrap(), &files, &report)];
            let [ours, theirs] = sides.each_ref().map(|it| BTreeSet::from_iter(top(it, TOP)));
            shared.push(ours.intersection(&theirs).count());
            for (sum, times) in sums.iter_mut().zip(sides) {
                times
                    .into_iter()
                    .for_each(|(name, it)| *sum.entry(name).or_default() += it / starts as f64);
            }
        }
        println!(
            "{flag}: of the first {TOP}, each start shares {shared:?}. Mean ms, ours and the profiler's:"
        );
        for name in top(&sums[1], TOP + 2) {
            println!("  {name}: {:.0}, {:.0}", sums[0].get(name).unwrap_or(&0.0), sums[1][name]);
        }
    }
}
