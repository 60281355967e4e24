//! Linux, where `/proc` shows every process of a family wherever it has gone.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io::Write;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use procfs_core::FromRead;
use procfs_core::process::{LimitValue, Limits, Schedstat, Stat, Status};
use rustix::fs::{FallocateFlags, fallocate};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
use rustix::time::{ClockId, clock_gettime};

use super::scheduling::Scheduling;
use super::{now, proc};
use crate::model::Nanos;
use crate::read::events::EVENTS_VARIABLE;

pub struct Process {
    pub pid: u32,
    pub name: String,
    pub parent: u32,
    pub group: u32,
    /// Its own, and that of the children that it has waited for.
    pub cpu: Nanos,
    children_cpu: Nanos,
    /// In ticks since the boot.
    pub start: u64,
}

pub fn younger_than_us() -> Vec<Process> {
    let stat = |pid| proc::read::<Stat>(pid, "stat");
    let since = stat(std::process::id()).map_or(0, |own| own.starttime);
    // A process whose first thread has ended is shown as a zombie while its others still run.
    let is_alive = |it: &Stat| !matches!(it.state, 'Z' | 'X') || it.num_threads > 1;
    let all = proc::pids().filter_map(stat);
    all.filter(|it| it.starttime >= since && is_alive(it)).map(Process::of).collect()
}

impl Process {
    fn of(stat: Stat) -> Self {
        let children_cpu = time_of((stat.cutime + stat.cstime) as u64);
        Self {
            pid: stat.pid as u32,
            name: stat.comm,
            parent: stat.ppid as u32,
            group: stat.pgrp as u32,
            cpu: time_of(stat.utime + stat.stime) + children_cpu,
            children_cpu,
            start: stat.starttime,
        }
    }

    pub fn has_argument(&self, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
        has_word(self.pid, "cmdline", is_wanted)
    }

    pub fn is_of_run(&self, events: &Path) -> bool {
        is_of_run(self.pid, events)
    }

    /// As `cpu`, but its own part is exact and of this moment.
    pub fn cpu_now(&self) -> Option<Nanos> {
        Some(self.children_cpu + cpu_time(self.pid)?)
    }

    /// On the monotonic clock.
    pub fn started_at(&self) -> Option<Nanos> {
        let uptime = clock_gettime(ClockId::Boottime);
        let age = Nanos::from_secs(uptime.tv_sec) + Nanos(uptime.tv_nsec) - time_of(self.start);
        Some(now() - age)
    }

    pub fn peak_bytes(&self) -> Option<u64> {
        Some(proc::read::<Status>(self.pid, "status")?.vmhwm? * 1024)
    }
}

fn has_word(pid: u32, file: &str, is_wanted: impl Fn(&[u8]) -> bool) -> bool {
    let words = fs::read(proc::path(pid, file)).unwrap_or_default();
    words.split(|byte| *byte == 0).any(is_wanted)
}

/// By what it has inherited of the run that has this file.
pub fn is_of_run(pid: u32, events: &Path) -> bool {
    let mark = [EVENTS_VARIABLE.as_bytes(), b"=", events.as_os_str().as_bytes()].concat();
    let locks = proc::read::<Limits>(pid, "limits").map(|it| it.max_file_locks.soft_limit);
    matches!(locks, Some(LimitValue::Value(tag)) if tag == RunTag::number(events))
        || has_word(pid, "environ", |word| word == mark)
}

/// Of all its threads. None for an id that is a thread's, or no one's.
pub fn cpu_time(pid: u32) -> Option<Nanos> {
    let (mut clock, mut time) = (0, libc::timespec::default());
    // SAFETY: the pointers are to live values.
    let is_known = unsafe {
        libc::clock_getcpuclockid(pid.try_into().ok()?, &mut clock) == 0
            && libc::clock_gettime(clock, &mut time) == 0
    };
    is_known.then(|| Duration::new(time.tv_sec as u64, time.tv_nsec as u32).into())
}

/// It also tells of a child that has exited and is not yet reaped.
pub fn scheduling(pid: u32) -> Option<Scheduling> {
    let stat: Stat = proc::read(pid, "stat")?;
    let threads = proc::entries(pid, "task")
        .filter_map(|thread| Schedstat::from_file(thread.join("schedstat")).ok())
        .map(|it| (Nanos(it.sum_exec_runtime as i64), Nanos(it.run_delay as i64)));
    // The page faults of the children that it has waited for.
    let has_ended_children = stat.cminflt > 0;
    Some(Scheduling { cpu: Process::of(stat).cpu, has_ended_children, threads: threads.collect() })
}

pub fn time_of(ticks: u64) -> Nanos {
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
    /// The processors that coldstart may run on.
    pub fn most() -> Result<u32, String> {
        sched_getaffinity(None).map(|all| all.count()).map_err(|error| error.to_string())
    }

    pub fn to(processors: u32) -> Result<Self, String> {
        let failed = |error: rustix::io::Errno| error.to_string();
        let all = sched_getaffinity(None).map_err(failed)?;
        let mut some = CpuSet::new();
        let allowed = (0..CpuSet::MAX_CPU).filter(|cpu| all.is_set(*cpu));
        allowed.take(processors as usize).for_each(|cpu| some.set(cpu));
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

/// Gives the disk back the part of a file that has been read, so that a flood cannot fill it.
pub fn release_space(file: &File, length: u64) {
    let _ = fallocate(file, FallocateFlags::PUNCH_HOLE | FallocateFlags::KEEP_SIZE, 0, length);
}
