//! What a descriptor stands for, and who is at its other end.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use procfs_core::process::FDTarget;
use procfs_core::{FromRead, Locks};

use crate::launch::os::proc;

#[derive(PartialEq)]
pub enum Target {
    File(PathBuf),
    /// Each has its inode.
    Pipe(u64),
    Socket(u64),
}

pub fn path(pid: u32, descriptor: u32) -> PathBuf {
    proc::path(pid, &format!("fd/{descriptor}"))
}

pub fn target(pid: u32, descriptor: u32) -> Option<Target> {
    target_of(&path(pid, descriptor))
}

fn target_of(link: &Path) -> Option<Target> {
    match fs::read_link(link).ok()?.to_str()?.parse().ok()? {
        FDTarget::Path(file) => Some(Target::File(file)),
        FDTarget::Pipe(inode) => Some(Target::Pipe(inode)),
        FDTarget::Socket(inode) => Some(Target::Socket(inode)),
        _ => None,
    }
}

/// Each as its link and its inode.
pub fn sockets(pid: u32) -> impl Iterator<Item = (PathBuf, u64)> {
    proc::entries(pid, "fd").filter_map(|link| match target_of(&link)? {
        Target::Socket(inode) => Some((link, inode)),
        _ => None,
    })
}

/// The first of these processes that has the pipe as that standard stream.
pub fn holder_of_pipe(inode: u64, stream: u32, among: &[u32]) -> Option<u32> {
    among.iter().copied().find(|pid| target(*pid, stream) == Some(Target::Pipe(inode)))
}

/// The name of the process that took the lock which `pid` waits for. It may have ended, and left the lock to its shell.
pub fn holder_of_lock(pid: u32, descriptor: u32) -> Option<String> {
    let inode = fs::metadata(path(pid, descriptor)).ok()?.ino();
    // A lock is listed before those that wait for it.
    let lock = Locks::from_file("/proc/locks").ok()?.0.into_iter().find(|it| it.inode == inode)?;
    let holder = u32::try_from(lock.pid?).ok().filter(|holder| *holder != pid)?;
    Some(format!("{} (process {holder})", proc::short(holder, "comm")?.trim_end()))
}
