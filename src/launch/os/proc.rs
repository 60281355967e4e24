//! Reads `/proc`; see proc(5). Only Linux has it, and elsewhere nothing is found.
//!
//! `procfs-core` parses. The `procfs` crate around it builds only for Linux, opens a folder before
//! each file, and takes four system calls for each descriptor.

use std::fs;
use std::path::PathBuf;

use procfs_core::{FromRead, LoadAverage};

pub const LOAD: &str = "/proc/loadavg";

pub fn path(pid: u32, file: &str) -> PathBuf {
    format!("/proc/{pid}/{file}").into()
}

pub fn read<T: FromRead>(pid: u32, file: &str) -> Option<T> {
    T::from_file(path(pid, file)).ok()
}

/// A file of one line, in a single read. The sampler does this thousands of times.
#[cfg(target_os = "linux")]
pub fn short(pid: u32, file: &str) -> Option<String> {
    line_in(&fs::File::open(path(pid, file)).ok()?)
}

/// As it is now, however often the file has been read.
#[cfg(target_os = "linux")]
pub fn line_in(file: &fs::File) -> Option<String> {
    let mut bytes = [0; 1024];
    let length = std::os::unix::fs::FileExt::read_at(file, &mut bytes, 0).ok()?;
    Some(String::from_utf8_lossy(&bytes[..length]).into_owned())
}

/// One of the tables under `net`.
#[cfg(target_os = "linux")]
pub fn sockets<T: procfs_core::FromReadSI>(file: &std::path::Path) -> Option<T> {
    /// They depend on the byte order alone.
    const SYSTEM: procfs_core::ExplicitSystemInfo = procfs_core::ExplicitSystemInfo {
        is_little_endian: cfg!(target_endian = "little"),
        boot_time_secs: 0,
        ticks_per_second: 0,
        page_size: 0,
    };
    T::from_file(file, &SYSTEM).ok()
}

/// Of every process of the machine.
pub fn pids() -> impl Iterator<Item = u32> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok())
}

/// What a folder of the process holds, such as `task` or `fd`.
pub fn entries(pid: u32, folder: &str) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(path(pid, folder)).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// It changes whenever a process or a thread is born.
pub fn newest_pid() -> Option<u32> {
    newest_pid_in(&fs::read_to_string(LOAD).ok()?)
}

pub fn newest_pid_in(load: &str) -> Option<u32> {
    Some(LoadAverage::from_read(load.as_bytes()).ok()?.latest_pid)
}

/// How many TCP connections have been opened from this machine, or from this container of it.
pub fn connections_opened() -> Option<u64> {
    let counters = fs::read_to_string("/proc/net/snmp").ok()?;
    let mut rows = counters.lines().filter(|row| row.starts_with("Tcp:"));
    let columns = Vec::from_iter(rows.next()?.split(' ').zip(rows.next()?.split(' ')));
    let count = |name| columns.iter().find(|it| it.0 == name)?.1.parse::<u64>().ok();
    Some(count("ActiveOpens")?.saturating_sub(count("AttemptFails")?))
}

pub fn executable(pid: u32) -> Option<PathBuf> {
    fs::read_link(path(pid, "exe")).ok()
}

/// Its command line.
pub fn words(pid: u32) -> Vec<String> {
    list(pid, "cmdline")
}

/// Its `cmdline` or its `environ`.
pub fn list(pid: u32, file: &str) -> Vec<String> {
    let line = fs::read(path(pid, file)).unwrap_or_default();
    String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect()
}

/// Its command line, and the folder that it is in.
pub fn command(pid: u32) -> Option<(Vec<String>, PathBuf)> {
    Some((words(pid), fs::read_link(path(pid, "cwd")).ok()?))
}

pub fn executable_name(pid: u32) -> Option<String> {
    Some(executable(pid)?.file_name()?.to_string_lossy().into_owned())
}
