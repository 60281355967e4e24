//! A control group with a CPU quota; see cgroups(7). It lies inside coldstart's own, so every other
//! limit of that one still holds.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use procfs_core::{FromRead, ProcessCGroups};

use crate::launch::os;
use crate::model::{Cpus, Nanos};

const MOUNT: &str = "/sys/fs/cgroup";
/// That of Kubernetes and Docker.
pub const PERIOD: Nanos = Nanos::from_millis(100);

/// The CPU time for each period.
pub fn quota(limit: Cpus) -> Nanos {
    Nanos((PERIOD.0 as f64 * limit.as_f64()).round() as i64)
}

pub struct Cgroup {
    path: PathBuf,
    is_version_1: bool,
    processors: u32,
}

/// Where the launcher with that private folder has its group, and whether that is of version 1.
fn place(folder: &Path) -> io::Result<(PathBuf, bool)> {
    let groups = ProcessCGroups::from_file("/proc/self/cgroup").map_err(io::Error::other)?.0;
    let of_version_1 = groups.iter().find(|it| it.controllers.contains(&"cpu".to_owned()));
    let own = of_version_1.or(groups.iter().find(|it| it.controllers.is_empty()));
    let own = &own.ok_or(io::ErrorKind::Unsupported)?.pathname;
    let parent = format!("{MOUNT}{}{own}", of_version_1.map_or("", |_| "/cpu"));
    Ok((Path::new(&parent).join(folder.file_name().unwrap_or_default()), of_version_1.is_some()))
}

/// For the watchdog, once the group is empty.
pub fn remove_cgroup(folder: &Path) {
    let _ = place(folder).and_then(|(path, _)| fs::remove_dir(path));
}

impl Cgroup {
    /// The command will run in it from its first instruction.
    pub fn around(command: &mut Command, folder: &Path, limit: Cpus) -> io::Result<Self> {
        let (path, is_version_1) = place(folder)?;
        fs::create_dir(&path)?;
        let cgroup = Self { path, is_version_1, processors: limit.processors() };
        let [quota, period] = [quota(limit), PERIOD].map(|time| time.to_duration().as_micros());
        if is_version_1 {
            cgroup.set("cpu.cfs_period_us", &period.to_string())?;
            cgroup.set("cpu.cfs_quota_us", &quota.to_string())?;
        } else {
            cgroup.set("cpu.max", &format!("{quota} {period}"))?;
        }
        // To move one thread takes no lock that all others must leave first.
        let members = cgroup.open(if is_version_1 { "tasks" } else { "cgroup.procs" })?;
        os::join_when_spawned(command, members);
        Ok(cgroup)
    }

    fn open(&self, file: &str) -> io::Result<File> {
        File::options().write(true).open(self.path.join(file))
    }

    fn set(&self, file: &str, value: &str) -> io::Result<()> {
        io::Write::write_all(&mut self.open(file)?, value.as_bytes())
    }

    /// The kernel sums it over the processors.
    pub fn throttled(&self) -> Nanos {
        let (key, unit) =
            if self.is_version_1 { ("throttled_time ", 1) } else { ("throttled_usec ", 1000) };
        let stat = fs::read_to_string(self.path.join("cpu.stat")).unwrap_or_default();
        let sum = stat.lines().find_map(|line| line.strip_prefix(key)?.parse::<i64>().ok());
        Nanos(sum.unwrap_or(0).saturating_mul(unit) / i64::from(self.processors))
    }

    pub fn lift(&self) {
        let (file, no_limit) =
            if self.is_version_1 { ("cpu.cfs_quota_us", "-1") } else { ("cpu.max", "max") };
        let _ = self.set(file, no_limit);
    }
}

impl Drop for Cgroup {
    /// A build daemon that was spared goes back to coldstart's own group.
    fn drop(&mut self) {
        for pid in fs::read_to_string(self.path.join("cgroup.procs")).unwrap_or_default().lines() {
            let _ = self.set("../cgroup.procs", pid);
        }
        let _ = fs::remove_dir(&self.path);
    }
}
