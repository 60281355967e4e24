//! Linux, where `/proc` shows every process of a family wherever it has gone.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{FallocateFlags, fallocate};
use rustix::process::{Resource, Rlimit, getrlimit, kill_process, kill_process_group, setrlimit};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};

use rustix::time::{ClockId, clock_gettime};

use super::unix::{now, pid_of, signal_for};
use super::{Family, Request};
use crate::launch::events_file;
use crate::model::{Nanos, Usage};

/// Processes that a build tool means to outlive the build, by a word of their command lines.
const BUILD_DAEMONS: [&str; 5] = [
    "org.gradle.launcher.daemon.bootstrap.GradleDaemon",
    "org.gradle.process.internal.worker.GradleWorkerMain",
    "org.jetbrains.kotlin.daemon.KotlinCompileDaemon",
    "org.mvndaemon.mvnd.common.MavenDaemon",
    "sccache",
];

/// A line of `/proc/PID/stat`; see proc(5).
#[derive(Clone, Debug)]
struct Stat {
    pid: u32,
    name: String,
    parent: u32,
    group: u32,
    /// A process whose first thread has ended is shown as a zombie while its others still run.
    is_dead: bool,
    /// Its own, and that of the children that it has waited for.
    cpu_ticks: u64,
    start_ticks: u64,
}

impl Stat {
    fn of(pid: u32) -> Option<Self> {
        let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let (before, after) = stat.rsplit_once(") ")?;
        let fields: Vec<&str> = after.split(' ').collect();
        let number = |index: usize| fields.get(index)?.parse::<u64>().ok();
        Some(Self {
            pid,
            name: before.split_once('(')?.1.to_owned(),
            parent: number(1)? as u32,
            group: number(2)? as u32,
            is_dead: matches!(fields[0], "Z" | "X") && number(17)? <= 1,
            cpu_ticks: (11..=14).map(number).sum::<Option<u64>>()?,
            start_ticks: number(19)?,
        })
    }

    fn has_word(&self, file: &str, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
        let words = fs::read(format!("/proc/{}/{file}", self.pid)).unwrap_or_default();
        words.split(|byte| *byte == 0).any(is_wanted)
    }

    fn has_brand(&self, brand: &str) -> bool {
        let limits = fs::read_to_string(format!("/proc/{}/limits", self.pid)).unwrap_or_default();
        let locks = limits.lines().find_map(|line| line.strip_prefix("Max file locks"));
        locks.and_then(|limits| limits.split_whitespace().next()) == Some(brand)
    }

    fn is_build_daemon(&self) -> bool {
        let names_one = |word: &[u8]| {
            let is_named = |name: &&str| !word.contains(&b' ') && word.ends_with(name.as_bytes());
            BUILD_DAEMONS.iter().any(is_named)
        };
        self.has_word("cmdline", names_one)
    }

    fn peak_bytes(&self) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid)).ok()?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
        Some(peak.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
    }
}

fn time_of(ticks: u64) -> Nanos {
    Nanos((ticks * (1_000_000_000 / rustix::param::clock_ticks_per_second())) as i64)
}

/// The living processes of a family.
pub struct Members<'a> {
    family: &'a Family,
    living: Vec<Stat>,
    has_daemon_in_group: bool,
}

impl<'a> Members<'a> {
    pub fn of(family: &'a Family) -> Self {
        let mut members = Self { family, living: Vec::new(), has_daemon_in_group: false };
        members.look_again();
        members
    }

    /// A process is a member by its group, its environment, its [`Brand`] or its parent, and stays one
    /// when that parent dies. Ids that the program names are not trusted: they may be a container's.
    pub fn look_again(&mut self) {
        let since = Stat::of(std::process::id()).map_or(0, |own| own.start_ticks);
        let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
        let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
        let younger = pids.filter_map(Stat::of).filter(|p| p.start_ticks >= since && !p.is_dead);
        let mark = self.family.events.as_ref().map(|path| {
            [events_file::VARIABLE.as_bytes(), b"=", path.as_os_str().as_bytes()].concat()
        });
        let brand = self.family.events.as_deref().map(|events| Brand::number(events).to_string());
        let (mut members, mut others): (Vec<_>, Vec<_>) = younger.partition(|process| {
            let is_same =
                |known: &Stat| (known.pid, known.start_ticks) == (process.pid, process.start_ticks);
            Some(process.group) == self.family.group
                || self.living.iter().any(is_same)
                || brand.as_ref().is_some_and(|brand| process.has_brand(brand))
                || mark
                    .as_ref()
                    .is_some_and(|mark| process.has_word("environ", |word| word == mark))
        });
        let mut visited = 0;
        while let Some(parent) = members.get(visited).map(|member| member.pid) {
            members.extend(others.extract_if(.., |process| process.parent == parent));
            visited += 1;
        }
        let is_spared = |process: &mut Stat| {
            Some(process.pid) != self.family.group && process.is_build_daemon()
        };
        let daemons: Vec<_> = members.extract_if(.., is_spared).collect();
        self.has_daemon_in_group =
            daemons.iter().any(|daemon| Some(daemon.group) == self.family.group);
        self.living = members;
    }

    pub fn any_left(&self) -> bool {
        !self.living.is_empty()
    }

    pub fn has_jvm(&self) -> bool {
        self.living.iter().any(|process| process.name == "java")
    }

    pub fn send(&self, request: Request) {
        // A signal to the group also reaches a child that is being born just now.
        let is_in_use = |group: &u32| self.living.iter().any(|process| process.group == *group);
        let group = self.family.group.filter(|group| !self.has_daemon_in_group && is_in_use(group));
        if let Some(group) = group.and_then(pid_of) {
            let _ = kill_process_group(group, signal_for(request));
        }
        let outside = self.living.iter().filter(|process| Some(process.group) != group);
        for pid in outside.filter_map(|process| pid_of(process.pid)) {
            let _ = kill_process(pid, signal_for(request));
        }
    }

    pub fn first_child_start(&self) -> Option<Nanos> {
        let children =
            self.living.iter().filter(|process| Some(process.parent) == self.family.group);
        let since_boot = time_of(children.map(|child| child.start_ticks).min()?);
        let uptime = clock_gettime(ClockId::Boottime);
        Some(now() - (Nanos::from_secs(uptime.tv_sec) + Nanos(uptime.tv_nsec) - since_boot))
    }

    pub fn usage(&self, pid: Option<u32>) -> Usage {
        let named = self.living.iter().position(|process| Some(process.pid) == pid);
        let counted = named.map_or(&self.living[..], |index| &self.living[index..=index]);
        let ticks = counted.iter().map(|process| process.cpu_ticks).reduce(u64::saturating_add);

        Usage {
            cpu: ticks.map(time_of),
            peak_memory_bytes: counted
                .iter()
                .filter_map(Stat::peak_bytes)
                .reduce(u64::saturating_add),
        }
    }
}

/// While this lives, a child inherits a number that is its run's alone.
///
/// A daemon leaves its group and its parent, and one that sets its title, as Redis does, overwrites
/// its environment too. It keeps its limit on file locks, which Linux has not enforced since 2.4.
pub struct Brand(Rlimit);

impl Brand {
    pub fn of(events: &Path) -> Self {
        let own = getrlimit(Resource::Locks);
        let _ = setrlimit(Resource::Locks, Rlimit { current: Some(Self::number(events)), ..own });
        Self(own)
    }

    fn number(events: &Path) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(events) >> 2
    }
}

impl Drop for Brand {
    fn drop(&mut self) {
        let _ = setrlimit(Resource::Locks, self.0);
    }
}

/// While this lives, the calling thread has only some processors, and a child inherits that.
pub struct Confinement(CpuSet);

impl Confinement {
    pub fn to(cpus: u32) -> Result<Self, String> {
        let failed = |error| format!("--cpus {cpus}: {error}");
        let all = sched_getaffinity(None).map_err(failed)?;
        if cpus > all.count() {
            return Err(format!("--cpus {cpus}: this machine has only {} to give", all.count()));
        }
        let mut some = CpuSet::new();
        let allowed = (0..CpuSet::MAX_CPU).filter(|cpu| all.is_set(*cpu));
        allowed.take(cpus as usize).for_each(|cpu| some.set(cpu));
        sched_setaffinity(None, &some).map_err(failed)?;
        Ok(Self(all))
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        let _ = sched_setaffinity(None, &self.0);
    }
}

pub fn executable_name(pid: u32) -> Option<String> {
    let executable = fs::read_link(format!("/proc/{pid}/exe")).ok()?;
    Some(executable.file_name()?.to_string_lossy().into_owned())
}

/// Gives the disk back the part of a file that has been read, so that a flood cannot fill it.
pub fn release_space(file: &File, length: u64) {
    let _ = fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, 0, length);
}
