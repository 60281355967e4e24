//! The facts of where a program runs: the machine, and the commit that is checked out.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::model::{Cpus, Environment};

pub fn describe(environment: &mut Environment, cpus: Option<Cpus>) {
    let available = || u32::try_from(std::thread::available_parallelism().ok()?.get()).ok();
    environment.os = Some(format!("{} {}", std::env::consts::OS, std::env::consts::ARCH));
    environment.cpu_model = cpu_model();
    environment.processors =
        environment.processors.or(cpus.map(Cpus::processors)).or_else(available);
    environment.cpu_limit = cpus.map(Cpus::as_f64).or_else(quota);
}

pub fn commit(folder: Option<&Path>) -> Option<String> {
    let mut git = Command::new("git");
    git.current_dir(folder.unwrap_or(Path::new("."))).args(["rev-parse", "--verify", "HEAD"]);
    let output = git.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}

fn cpu_model() -> Option<String> {
    if cfg!(target_os = "macos") {
        let mut sysctl = Command::new("sysctl");
        let output = sysctl.args(["-n", "machdep.cpu.brand_string"]).output().ok()?;
        return Some(String::from_utf8(output.stdout).ok()?.trim().to_owned());
    }
    let processors = fs::read_to_string("/proc/cpuinfo").ok()?;
    let line = processors.lines().find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().to_owned())
}

/// The control group's limit, in processors, as a container sees it.
fn quota() -> Option<f64> {
    let read = |file: &str| fs::read_to_string(format!("/sys/fs/cgroup/{file}")).ok();
    let version_1 = || Some(read("cpu/cpu.cfs_quota_us")? + &read("cpu/cpu.cfs_period_us")?);
    let both = read("cpu.max").or_else(version_1)?;
    let mut numbers = both.split_whitespace().map(|number| number.parse::<f64>().ok());
    let (quota, period) = (numbers.next()??, numbers.next()??);
    (quota > 0.0 && period > 0.0).then_some(quota / period)
}
