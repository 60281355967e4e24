//! False alarms and catches on real starts: `compare`, one run against one, and `hyperfine`.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::measure::{in_project, java, json_of, millis, rounds, texts, under_changing_load};

/// What `compare` calls a change by default.
const MIN_CHANGE: f64 = 1.03;

/// At its defaults: ten runs of A, then ten of B. It gives no verdict, so B is taken to be slower
/// where its mean is, by the least change that counts and by more than two standard errors.
fn hyperfine_says_slower(a: &str, b: &str) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new("hyperfine");
    command.args(["-N", "--warmup=1", "--export-json"]).arg(file.path()).args([a, b]);
    assert!(command.stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success());
    let export: Value = serde_json::from_slice(&std::fs::read(file.path()).unwrap()).unwrap();
    let [(a, of_a), (b, of_b)] = [0, 1].map(|side| {
        let result = &export["results"][side];
        let runs = result["times"].as_array().unwrap().len() as f64;
        (result["mean"].as_f64().unwrap(), result["stddev"].as_f64().unwrap().powi(2) / runs)
    });
    b / a >= MIN_CHANGE && b - a > 2.0 * (of_a + of_b).sqrt()
}

fn series(title: &str, count: usize, is_loaded: bool, a: &str, b: &str) {
    let mut tally = BTreeMap::<String, usize>::new();
    let mut pairs = Vec::new();
    for round in 0..count as u64 {
        let seed = format!("--seed={round}");
        let both = || (json_of(&["compare", &seed, a, b]), hyperfine_says_slower(a, b));
        let (report, by_hyperfine) =
            if is_loaded { under_changing_load(round, 1, 2000..20_000, both) } else { both() };
        let first = &report["samples"][0];
        let is_named = report["verdict"] == "slower" && report["changes"][0]["label"] == "slowBean";
        let counted = [
            (format!("compare {}", report["verdict"].as_str().unwrap()), true),
            ("compare names slowBean".to_owned(), is_named),
            (
                "one run slower".to_owned(),
                millis(&first["bNs"]) / millis(&first["aNs"]) >= MIN_CHANGE,
            ),
            ("hyperfine slower".to_owned(), by_hyperfine),
        ];
        for (name, is_so) in counted {
            *tally.entry(name).or_default() += usize::from(is_so);
        }
        pairs.push(report["pairs"].as_u64().unwrap());
    }
    println!("{title}, {count} times: {tally:?}; pairs {pairs:?}");
}

pub fn run() {
    // With an AOT cache it starts in a third of the time, and a thousand starts are needed.
    let (folder, jar) =
        (tempfile::tempdir().unwrap(), in_project("examples/small/target/plain-3.5.16/small.jar"));
    let out = format!("--out={}", folder.path().display());
    let given = [&java(25), "-Dsmall.bean=0", "-jar", jar.to_str().unwrap()];
    let tuned =
        json_of(&[&["tune", "--only=aot-cache", "--runs=1", &out, "--"], &given[..]].concat());
    let a = shlex::try_join(texts(&tuned["best"]["command"])).unwrap();
    let start = millis(&json_of(&["compare", "--runs=5", &a, &a])["before"]["totalNs"]);
    let b = a.replace("small.bean=0", &format!("small.bean={:.0}", start / 10.0));
    println!("a start takes {start:.0} ms, and the plant is a tenth of that");

    let count = rounds(10);
    series("itself, quiet", count, false, &a, &a);
    series("itself, under load", count, true, &a, &a);
    series("planted, quiet", count.div_ceil(2), false, &a, &b);
}
