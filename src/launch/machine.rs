//! The facts of where a program runs: the machine, and the commit that is checked out.

use std::fs;
use std::path::Path;
use std::process::Command;

use procfs_core::{CpuInfo, FromRead};

use crate::model::{Cpus, Environment};

pub fn describe(environment: &mut Environment, cpus: Option<Cpus>) {
    let available = || u32::try_from(std::thread::available_parallelism().ok()?.get()).ok();
    environment.os = Some(format!("{} {}", std::env::consts::OS, std::env::consts::ARCH));
    environment.cpu_model = cpu_model();
    environment.processors = environment.processors.or_else(available);
    environment.cpu_limit = cpus.map(Cpus::as_f64).or_else(quota);
}

pub fn commit(folder: Option<&Path>) -> Option<String> {
    let mut git = Command::new("git");
    git.current_dir(folder.unwrap_or(Path::new(".")));
    answer_of(git.args(["rev-parse", "--verify", "HEAD"]))
}

fn cpu_model() -> Option<String> {
    if cfg!(target_os = "macos") {
        return answer_of(Command::new("sysctl").args(["-n", "machdep.cpu.brand_string"]));
    }
    Some(CpuInfo::from_file("/proc/cpuinfo").ok()?.model_name(0)?.to_owned())
}

fn answer_of(command: &mut Command) -> Option<String> {
    let output = command.output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8(output.stdout).ok()?.trim().to_owned())
}

/// The control group's limit, in processors, as a container sees it.
pub fn quota() -> Option<f64> {
    let read = |file: &str| fs::read_to_string(format!("/sys/fs/cgroup/{file}")).ok();
    let version_1 = || Some(read("cpu/cpu.cfs_quota_us")? + &read("cpu/cpu.cfs_period_us")?);
    let both = read("cpu.max").or_else(version_1)?;
    let mut numbers = both.split_whitespace().map(|number| number.parse::<f64>().ok());
    let (quota, period) = (numbers.next()??, numbers.next()??);
    (quota > 0.0 && period > 0.0).then_some(quota / period)
}
