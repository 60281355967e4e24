//! How true a CPU quota is, and how steady a first request.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::measure::{COLDSTART, in_project, json_of, median, millis, rounds, run_report};

const PLANTED: &str = "import time\nwhile time.process_time() < 1: pass\ntime.sleep(0.5)";
const NOBODY: u32 = 65534;

/// Version 1, as a container engine would make it.
const CONTAINER: &str = "/sys/fs/cgroup/cpu/coldstart-bench";

fn orders() -> String {
    in_project("examples/orders/target/orders.jar").display().to_string()
}

fn planted() {
    let folder = tempfile::tempdir().unwrap();
    fs::set_permissions(&folder, fs::Permissions::from_mode(0o755)).unwrap();
    fs::copy(COLDSTART, folder.path().join("coldstart")).unwrap();
    let mut command = Command::new(folder.path().join("coldstart"));
    command.args([
        "size",
        "--format=json",
        "--limits=250m,500m,1",
        "--",
        "/usr/bin/python3",
        "-c",
        PLANTED,
    ]);
    if rustix::process::geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    let sized: Value =
        serde_json::from_slice(&command.current_dir(&folder).output().unwrap().stdout).unwrap();
    for it in sized["limits"].as_array().unwrap() {
        let [total, blocked] = [&it["totalNs"], &it["work"]["blockedNs"]].map(millis);
        println!(
            "planted, at {}: {total:.0} ms, {blocked:.0} blocked, {}",
            it["cpus"], it["throttling"]
        );
    }
}

pub fn run() {
    planted();
    let container = Path::new(CONTAINER);
    if fs::create_dir(container).is_err() {
        return println!("no control group of version 1 can be made");
    }
    fs::write(container.join("cpu.cfs_quota_us"), "50000").unwrap();
    let (jar, join) = (orders(), format!("echo 0 > {CONTAINER}/tasks; exec java -jar \"$0\""));
    let ways = [
        vec!["--", "sh", "-c", &join, &jar],
        vec!["--cpus=500m", "--throttle=cgroup", "--", "java", "-jar", &jar],
        vec!["--cpus=500m", "--throttle=pause", "--", "java", "-jar", &jar],
    ];
    let all = Vec::from_iter((0..rounds(3)).map(|round| {
        let mut reports = [0, 1, 2].map(|at| run_report(&ways[(at + round) % 3]));
        reports.rotate_right(round % 3);
        reports
    }));
    fs::remove_dir(container).unwrap();
    for (at, name) in
        ["a container's quota", "--throttle cgroup", "--throttle pause"].into_iter().enumerate()
    {
        let ratios = Vec::from_iter(
            all.iter().map(|it| millis(&it[at]["totalNs"]) / millis(&it[0]["totalNs"])),
        );
        let [total, blocked] = ["/totalNs", "/work/blockedNs"]
            .map(|key| median(all.iter().map(|it| millis(it[at].pointer(key).unwrap()))));
        println!(
            "orders at 500m, {name}: {total:.0} ms, {blocked:.0} blocked, against the first {ratios:.2?}"
        );
    }
}

/// Each recording of five starts is checked against a baseline of each other.
pub fn first_request() {
    let (folder, jar) = (tempfile::tempdir().unwrap(), orders());
    let file = |name: &str, at: usize| {
        folder.path().join(format!("{name}-{at}.json")).display().to_string()
    };
    let count = rounds(5);
    for at in 0..count {
        let (save, baseline) = (file("run", at), file("baseline", at));
        json_of(&[
            "baseline",
            "--save",
            &save,
            "--baseline",
            &baseline,
            "--first-request=/orders",
            "--",
            "java",
            "-jar",
            &jar,
        ]);
    }
    let check = |(one, other)| {
        json_of(&[
            "check",
            "--fail-on=first-request",
            "--baseline",
            &file("baseline", one),
            &file("run", other),
        ])
    };
    let pairs = (0..count).flat_map(|one| {
        (0..count).filter(move |other| *other != one).map(move |other| (one, other))
    });
    let checks = Vec::from_iter(pairs.map(check));
    let times = checks.iter().map(|it| millis(&it["after"]["firstRequests"]["/orders"]["firstNs"]));
    let (least, most) = (times.clone().fold(f64::MAX, f64::min), times.fold(0.0, f64::max));
    let failed = checks.iter().filter(|it| it["passed"] == false).count();
    println!(
        "unchanged: {failed} of {} checks fail; the medians are {least:.0} to {most:.0} ms",
        checks.len()
    );
}
