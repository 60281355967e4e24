//! A control group with a CPU quota; see cgroups(7). It lies inside coldstart's own, so every other
//! limit of that one still holds.
//!
//! In version 2 only the root may have both processes and ordinary groups with controllers. Any other may have
//! threaded groups, which is enough for the controller `cpu`.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use procfs_core::{FromRead, ProcessCGroups};

use crate::launch::{machine, os};
use crate::model::{Cpus, Nanos};

const MOUNT: &str = "/sys/fs/cgroup";
const KIND: &str = "cgroup.type";
const THREADED: &str = "threaded";
const CONTROLLERS: &str = "cgroup.subtree_control";
/// That of Kubernetes and Docker.
pub const PERIOD: Nanos = Nanos::from_millis(100);

/// The CPU time for each period.
pub fn quota(limit: Cpus) -> Nanos {
    Nanos((PERIOD.0 as f64 * limit.as_f64()).round() as i64)
}

/// The kernel sums the throttled time over the processors that were busy. In a period that ran out, each of them
/// either ran or was throttled, which tells how many there were.
fn by_the_clock(sum: Nanos, periods: i64, limit: Cpus) -> Nanos {
    let busy = sum.share_of(PERIOD) / periods.max(1) as f64 + limit.as_f64();
    Nanos((sum.0 as f64 / busy.max(1.0)) as i64)
}

/// The time that a group has been throttled for, over all processors, and the periods in which it was.
fn throttling_of(group: &Path) -> (Nanos, i64) {
    let stat = fs::read_to_string(group.join("cpu.stat")).unwrap_or_default();
    let figure = |key| stat.lines().find_map(|it| it.strip_prefix(key)?.parse::<i64>().ok());
    let of_version_2 = figure("throttled_usec ").map(|it| it.saturating_mul(1000));
    (
        Nanos(of_version_2.or(figure("throttled_time ")).unwrap_or(0)),
        figure("nr_throttled ").unwrap_or(0),
    )
}

/// The group of the container that coldstart is in, with a quota that its engine has set.
pub struct ContainerGroup {
    limit: Cpus,
    before: (Nanos, i64),
}

impl ContainerGroup {
    pub fn with_quota() -> Option<Self> {
        let limit = Cpus::from_millis((machine::quota()? * 1000.0).round() as u32);
        Some(Self { limit, before: Self::throttling() })
    }

    fn throttling() -> (Nanos, i64) {
        throttling_of(Path::new(MOUNT)).max(throttling_of(&Path::new(MOUNT).join("cpu")))
    }

    pub fn throttled(&self) -> Nanos {
        let (sum, periods) = Self::throttling();
        by_the_clock(sum - self.before.0, periods - self.before.1, self.limit)
    }
}

pub struct Cgroup {
    path: PathBuf,
    is_version_1: bool,
    limit: Cpus,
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
    let _ = place(folder).map(|(path, _)| remove(&path));
}

fn open(group: &Path, file: &str) -> io::Result<File> {
    File::options().write(true).open(group.join(file))
}

fn set(group: &Path, file: &str, value: &str) -> io::Result<()> {
    io::Write::write_all(&mut open(group, file)?, value.as_bytes())
}

/// None for the root, and in version 1.
fn kind(group: &Path) -> Option<String> {
    Some(fs::read_to_string(group.join(KIND)).ok()?.trim().to_owned())
}

/// Gives a new group the controller. The root's controllers are the whole machine's, and are left as they are.
fn delegate(group: &Path) -> io::Result<()> {
    let Some(parent) = group.parent().filter(|it| kind(it).is_some()) else { return Ok(()) };
    set(group, KIND, THREADED)?;
    set(parent, CONTROLLERS, "+cpu")?;
    // The kernel then refuses another coldstart that is just taking it back.
    set(group, CONTROLLERS, "+cpu")
}

/// The last to go takes the controller back, since its parent can have no ordinary groups until then.
fn remove(group: &Path) {
    let is_ours = kind(group).is_some_and(|it| it == THREADED);
    let (Ok(()), Some(parent)) = (fs::remove_dir(group), group.parent()) else { return };
    let mut others = fs::read_dir(parent).into_iter().flatten().flatten();
    if is_ours && !others.any(|it| kind(&it.path()).is_some_and(|it| it == THREADED)) {
        let _ = set(parent, CONTROLLERS, "-cpu");
    }
}

impl Cgroup {
    /// The command will run in it from its first instruction.
    pub fn around(command: &mut Command, folder: &Path, limit: Cpus) -> io::Result<Self> {
        let (path, is_version_1) = place(folder)?;
        fs::create_dir(&path)?;
        let cgroup = Self { path, is_version_1, limit };
        let [quota, period] = [quota(limit), PERIOD].map(|time| time.to_duration().as_micros());
        if is_version_1 {
            cgroup.set("cpu.cfs_period_us", &period.to_string())?;
            cgroup.set("cpu.cfs_quota_us", &quota.to_string())?;
        } else {
            delegate(&cgroup.path)?;
            cgroup.set("cpu.max", &format!("{quota} {period}"))?;
        }
        // To move one thread takes no lock that all others must leave first.
        let members = open(&cgroup.path, if is_version_1 { "tasks" } else { "cgroup.procs" })?;
        os::join_when_spawned(command, members);
        Ok(cgroup)
    }

    fn set(&self, file: &str, value: &str) -> io::Result<()> {
        set(&self.path, file, value)
    }

    pub fn throttled(&self) -> Nanos {
        let (sum, periods) = throttling_of(&self.path);
        by_the_clock(sum, periods, self.limit)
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
        let members = self.path.join(if self.is_version_1 { "tasks" } else { "cgroup.threads" });
        for thread in fs::read_to_string(members).unwrap_or_default().lines() {
            let _ = self.set("../cgroup.procs", thread);
        }
        remove(&self.path);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    #[test]
    fn the_throttled_time_is_that_of_the_clock_however_many_threads_were_busy() {
        let of_ten = |sum, millis| by_the_clock(ms(sum), 10, Cpus::from_millis(millis));
        // One thread at 250m, two at 500m, and eight at 2: each runs for a quarter of a period.
        assert_eq!([of_ten(750, 250), of_ten(1500, 500), of_ten(6000, 2000)], [ms(750); 3]);
        assert_eq!(by_the_clock(Nanos::ZERO, 0, Cpus::from_millis(500)), Nanos::ZERO);
    }

    #[test]
    fn below_any_group_but_the_root_it_is_threaded_and_gets_the_controller() {
        for (is_root, written) in [(true, ["", "", ""]), (false, [THREADED, "+cpu", "+cpu"])] {
            let parent = tempfile::tempdir().unwrap();
            let (parent, group) = (parent.path(), parent.path().join("own"));
            let files = [group.join(KIND), group.join(CONTROLLERS), parent.join(CONTROLLERS)];
            fs::create_dir(&group).unwrap();
            files.iter().for_each(|file| fs::write(file, "").unwrap());
            if !is_root {
                fs::write(parent.join(KIND), "domain\n").unwrap();
            }
            delegate(&group).unwrap();
            assert_eq!(files.map(|file| fs::read_to_string(file).unwrap()), written);
        }
    }
}
