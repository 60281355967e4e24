//! Who listens on which TCP port. Only Linux tells; see proc_net(5).

use super::os::Family;
use crate::model::launch::wrapper::is_forwarder;
use std::collections::BTreeSet;
use std::fs;

const LISTEN: &str = "0A";

#[derive(Clone, Copy, PartialEq)]
pub struct Listener {
    pub port: u16,
    inode: u64,
}

/// None where the system does not tell.
pub fn listeners() -> Option<Vec<Listener>> {
    let tables = fs::read_to_string("/proc/net/tcp").ok()?
        + &fs::read_to_string("/proc/net/tcp6").unwrap_or_default();
    let listener = |row: &str| {
        let fields: Vec<_> = row.split_whitespace().collect();
        let port = u16::from_str_radix(fields.get(1)?.rsplit_once(':')?.1, 16).ok()?;
        (*fields.get(3)? == LISTEN)
            .then_some(Listener { port, inode: fields.get(9)?.parse().ok()? })
    };
    Some(tables.lines().filter_map(listener).collect())
}

/// The lowest port of these that one of the processes holds.
pub fn held_by(pids: &[u32], listeners: &[Listener]) -> Option<u16> {
    all_held_by(pids, listeners).pop_first()
}

pub fn all_held_by(pids: &[u32], listeners: &[Listener]) -> BTreeSet<u16> {
    let files =
        pids.iter().flat_map(|pid| fs::read_dir(format!("/proc/{pid}/fd"))).flatten().flatten();
    let inodes = files.filter_map(|file| {
        let target = fs::read_link(file.path()).ok()?;
        target.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.parse::<u64>().ok()
    });
    inodes.filter_map(|inode| Some(listeners.iter().find(|it| it.inode == inode)?.port)).collect()
}

/// The name and id of the process that listens on a port of this machine, if it is plainly neither
/// the program nor a container.
pub fn stranger_on(port: u16, family: &Family) -> Option<String> {
    let mut listeners = listeners()?;
    listeners.retain(|listener| listener.port == port);
    if held_by(&family.pids(), &listeners).is_some() || family.has_process(is_forwarder) {
        return None;
    }
    let mut all = fs::read_dir("/proc")
        .ok()?
        .flatten()
        .filter_map(|it| it.file_name().to_str()?.parse().ok());
    let owner: u32 = all.find(|pid| held_by(&[*pid], &listeners).is_some())?;
    let name = fs::read_to_string(format!("/proc/{owner}/comm")).ok()?;
    // A container on the host's network listens by itself, and has a file system of its own.
    let mounts = |pid: u32| fs::read_link(format!("/proc/{pid}/ns/mnt")).ok();
    let is_container = is_forwarder(&name) || mounts(owner) != mounts(std::process::id());
    // It may be a child that was born since the first look.
    (!is_container && !family.pids().contains(&owner))
        .then(|| format!("{} (process {owner})", name.trim_end()))
}
