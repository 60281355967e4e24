//! Linux, where `/proc` shows every process of a family wherever it has gone.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use rustix::fs::{FallocateFlags, fallocate};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use rustix::time::{ClockId, clock_gettime};

use super::now;
use super::scheduling::Scheduling;
use crate::model::{Cpus, Nanos};
use crate::read::events::EVENTS_VARIABLE;
use crate::runtime::trace::Reading;

/// A line of `/proc/PID/stat`; see proc(5).
pub struct Process {
    pub pid: u32,
    pub name: String,
    pub parent: u32,
    pub group: u32,
    /// A process whose first thread has ended is shown as a zombie while its others still run.
    is_dead: bool,
    /// Its own, and that of the children that it has waited for.
    pub cpu: Nanos,
    children_cpu: Nanos,
    has_ended_children: bool,
    /// In ticks since the boot.
    pub start: u64,
}

pub fn younger_than_us() -> Vec<Process> {
    let since = Process::of(std::process::id()).map_or(0, |own| own.start);
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter_map(Process::of).filter(|it| it.start >= since && !it.is_dead).collect()
}

/// It changes whenever a process or a thread is born.
pub fn newest_pid() -> Option<u32> {
    fs::read_to_string("/proc/loadavg").ok()?.split_whitespace().last()?.parse().ok()
}

impl Process {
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
            cpu: time_of((11..=14).map(number).sum::<Option<u64>>()?),
            children_cpu: time_of(number(13)? + number(14)?),
            // The page faults of the children that it has waited for.
            has_ended_children: number(8)? > 0,
            start: number(19)?,
        })
    }

    fn has_word(&self, file: &str, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
        let words = fs::read(format!("/proc/{}/{file}", self.pid)).unwrap_or_default();
        words.split(|byte| *byte == 0).any(is_wanted)
    }

    fn has_tag(&self, tag: &str) -> bool {
        let limits = fs::read_to_string(format!("/proc/{}/limits", self.pid)).unwrap_or_default();
        let locks = limits.lines().find_map(|line| line.strip_prefix("Max file locks"));
        locks.and_then(|limits| limits.split_whitespace().next()) == Some(tag)
    }

    pub fn has_argument(&self, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
        self.has_word("cmdline", is_wanted)
    }

    pub fn is_of_run(&self, events: &Path) -> bool {
        let mark = [EVENTS_VARIABLE.as_bytes(), b"=", events.as_os_str().as_bytes()].concat();
        self.has_tag(&RunTag::number(events).to_string())
            || self.has_word("environ", |word| word == mark)
    }

    /// As `cpu`, but its own part is exact and of this moment.
    pub fn cpu_now(&self) -> Option<Nanos> {
        let (mut clock, mut time) = (0, libc::timespec::default());
        // SAFETY: the pointers are to live values.
        let is_known = unsafe {
            libc::clock_getcpuclockid(self.pid.try_into().ok()?, &mut clock) == 0
                && libc::clock_gettime(clock, &mut time) == 0
        };
        is_known.then(|| {
            self.children_cpu + Duration::new(time.tv_sec as u64, time.tv_nsec as u32).into()
        })
    }

    /// On the monotonic clock.
    pub fn started_at(&self) -> Option<Nanos> {
        let uptime = clock_gettime(ClockId::Boottime);
        Some(
            now() - (Nanos::from_secs(uptime.tv_sec) + Nanos(uptime.tv_nsec) - time_of(self.start)),
        )
    }

    pub fn peak_bytes(&self) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.pid)).ok()?;
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
        Some(peak.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
    }
}

/// It also tells of a child that has exited and is not yet reaped.
pub fn scheduling(pid: u32) -> Option<Scheduling> {
    let Process { cpu, has_ended_children, .. } = Process::of(pid)?;
    let threads = fs::read_dir(format!("/proc/{pid}/task")).ok()?.flatten().filter_map(|thread| {
        let line = fs::read_to_string(thread.path().join("schedstat")).ok()?;
        let mut numbers = line.split(' ').map(|number| number.parse().ok().map(Nanos));
        Some((numbers.next()??, numbers.next()??))
    });
    Some(Scheduling { cpu, has_ended_children, threads: threads.collect() })
}

/// Of its first thread, which `/proc` lists first.
pub fn reading(pid: u32) -> Option<Reading> {
    let threads = scheduling(pid)?.threads;
    let (&(cpu, queued), cpu_of_all) = (threads.first()?, threads.iter().map(|it| it.0).sum());
    Some(Reading { at: now(), cpu, queued: Some(queued), cpu_of_all })
}

fn time_of(ticks: u64) -> Nanos {
    Nanos((ticks * (1_000_000_000 / rustix::param::clock_ticks_per_second())) as i64)
}

/// While this lives, a child inherits a number that is its run's alone.
///
/// A daemon leaves its group and its parent, and one that sets its title, as Redis does, overwrites
/// its environment too. It keeps its limit on file locks, which Linux has not enforced since 2.4.
pub struct RunTag(Rlimit);

impl RunTag {
    pub fn of(events: &Path) -> Self {
        let own = getrlimit(Resource::Locks);
        let _ = setrlimit(Resource::Locks, Rlimit { current: Some(Self::number(events)), ..own });
        Self(own)
    }

    fn number(events: &Path) -> u64 {
        BuildHasherDefault::<DefaultHasher>::default().hash_one(events) >> 2
    }
}

impl Drop for RunTag {
    fn drop(&mut self) {
        let _ = setrlimit(Resource::Locks, self.0);
    }
}

/// While this lives, the calling thread has only some processors, and a child inherits that.
pub struct Confinement(CpuSet);

impl Confinement {
    pub fn to(cpus: Cpus) -> Result<Self, String> {
        let failed = |error: rustix::io::Errno| error.to_string();
        let all = sched_getaffinity(None).map_err(failed)?;
        if cpus.processors() > all.count() {
            return Err(format!("this machine has only {} to give", all.count()));
        }
        let mut some = CpuSet::new();
        let allowed = (0..CpuSet::MAX_CPU).filter(|cpu| all.is_set(*cpu));
        allowed.take(cpus.processors() as usize).for_each(|cpu| some.set(cpu));
        sched_setaffinity(None, &some).map_err(failed)?;
        Ok(Self(all))
    }
}

impl Drop for Confinement {
    fn drop(&mut self) {
        let _ = sched_setaffinity(None, &self.0);
    }
}

/// `members` is the file that lists those of a control group.
pub fn join_when_spawned(command: &mut Command, members: File) {
    // SAFETY: between fork and exec it makes one system call, and allocates nothing.
    unsafe { command.pre_exec(move || (&members).write_all(b"0")) };
}

pub fn executable(pid: u32) -> Option<PathBuf> {
    fs::read_link(format!("/proc/{pid}/exe")).ok()
}

pub fn executable_name(pid: u32) -> Option<String> {
    Some(executable(pid)?.file_name()?.to_string_lossy().into_owned())
}

/// Gives the disk back the part of a file that has been read, so that a flood cannot fill it.
pub fn release_space(file: &File, length: u64) {
    let _ = fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, 0, length);
}
