//! Runs a command and says what it took.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const COLDSTART: &str = env!("CARGO_BIN_EXE_coldstart");

pub struct Took {
    pub seconds: f64,
    pub peak_bytes: u64,
}

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The number of rounds, which `ROUNDS` in the environment overrides.
pub fn rounds(default: usize) -> usize {
    std::env::var("ROUNDS").map_or(default, |rounds| rounds.parse().unwrap())
}

/// Whether a row is to be measured. `ROWS` in the environment is a pattern for their names.
pub fn chosen(name: &str) -> bool {
    std::env::var("ROWS").map_or(true, |rows| regex::Regex::new(&rows).unwrap().is_match(name))
}

pub fn time(command: &mut Command) -> Took {
    time_exiting(command, 0)
}

#[expect(clippy::zombie_processes, reason = "wait4 reaps it, and gives its peak memory too")]
pub fn time_exiting(command: &mut Command, code: i32) -> Took {
    let began = Instant::now();
    let child = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    let (mut status, mut usage) = (0, libc::rusage::default());
    // SAFETY: both pointers are to live values.
    unsafe { libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage) };
    assert_eq!(status, code << 8, "{command:?} failed");
    Took { seconds: began.elapsed().as_secs_f64(), peak_bytes: usage.ru_maxrss as u64 * 1024 }
}

/// The JSON report of `coldstart run` with these arguments.
pub fn run_report(arguments: &[&str]) -> Value {
    let mut command = Command::new(COLDSTART);
    command.args(["run", "--format=json", "--save=/dev/null"]).args(arguments);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The JSON of a command that may fail a gate.
pub fn json_of(arguments: &[&str]) -> Value {
    let mut command = Command::new(COLDSTART);
    command.args([arguments[0], "--format=json"]).args(&arguments[1..]);
    let output = command.output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(0 | 1)), "{stderr}");
    serde_json::from_slice(&output.stdout).unwrap()
}

/// The path that a script finds or fetches.
pub fn found_by(script: &str, arguments: &[&str]) -> String {
    let output = Command::new(in_project(script)).args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().trim().to_owned()
}

/// The jar of `GROUP:ARTIFACT:VERSION`, which may go on with `:jar:CLASSIFIER`.
pub fn from_maven(artifact: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let name = Vec::from_iter(artifact.split(':').skip(1).filter(|it| *it != "jar")).join("-");
    let jar = folder.join(format!("{name}.jar"));
    if !jar.exists() {
        let copy = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy";
        let flags =
            [format!("-Dartifact={artifact}"), format!("-DoutputDirectory={}", folder.display())];
        time(Command::new("mvn").args(["--batch-mode", copy]).args(flags));
    }
    jar
}

pub fn java(release: u32) -> String {
    found_by("scripts/jdk", &[&release.to_string()]) + "/bin/java"
}

/// Beside that many busy loops.
pub fn under_load<T>(loops: usize, work: impl FnOnce() -> T) -> T {
    beside(loops, || std::iter::repeat((true, Duration::from_secs(1))), work)
}

/// The loops run and rest together, for so many milliseconds at a time.
pub fn under_changing_load<T>(
    seed: u64,
    loops: usize,
    millis: Range<u64>,
    work: impl FnOnce() -> T,
) -> T {
    let spells = || {
        let (mut rng, millis) = (fastrand::Rng::with_seed(seed), millis.clone());
        let turns = std::iter::successors(Some(rng.bool()), |is_busy| Some(!is_busy));
        turns.map(move |is_busy| (is_busy, Duration::from_millis(rng.u64(millis.clone()))))
    };
    beside(loops, spells, work)
}

/// Each spell says whether the loops are busy, and for how long.
fn beside<T, S: Iterator<Item = (bool, Duration)>>(
    loops: usize,
    spells: impl Fn() -> S + Sync,
    work: impl FnOnce() -> T,
) -> T {
    let is_done = AtomicBool::new(false);
    let result = std::thread::scope(|scope| {
        for _ in 0..loops {
            scope.spawn(|| {
                let (mut until, goes_on) = (Instant::now(), || !is_done.load(Ordering::Relaxed));
                for (is_busy, length) in spells().take_while(|_| goes_on()) {
                    until += length;
                    while Instant::now() < until && goes_on() {
                        if !is_busy {
                            std::thread::sleep(Duration::from_millis(10));
                        }
                    }
                }
            });
        }
        let result = catch_unwind(AssertUnwindSafe(work));
        is_done.store(true, Ordering::Relaxed);
        result
    });
    result.unwrap_or_else(|panic| resume_unwind(panic))
}

pub fn texts(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
}

pub fn millis(nanos: &Value) -> f64 {
    nanos.as_f64().unwrap() / 1e6
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

/// The geometric mean of paired ratios, and two standard errors, both in percent above 1. The plain mean
/// would be above 1 for two sides that are alike, by more the noisier they are.
pub fn percent_above(ratios: &[f64]) -> (f64, f64) {
    let (count, logs) = (ratios.len() as f64, ratios.iter().map(|ratio| ratio.ln()));
    let mean = logs.clone().sum::<f64>() / count;
    let variance = logs.map(|it| (it - mean).powi(2)).sum::<f64>() / (count - 1.0);
    (mean.exp_m1() * 100.0, 200.0 * mean.exp() * (variance / count).sqrt())
}
