//! Who listens on which TCP port. Only Linux tells; see proc_net(5).

use std::collections::BTreeSet;
use std::fs;

use procfs_core::net::{TcpNetEntries, TcpState};
use procfs_core::process::{FDTarget, Stat};
use procfs_core::{ExplicitSystemInfo, FromReadSI};

use super::os::{Family, proc};
use crate::model::launch::wrapper::is_forwarder;

/// The tables of sockets depend on the byte order alone.
const SYSTEM: ExplicitSystemInfo = ExplicitSystemInfo {
    is_little_endian: cfg!(target_endian = "little"),
    boot_time_secs: 0,
    ticks_per_second: 0,
    page_size: 0,
};

#[derive(Clone, Copy, PartialEq)]
pub struct Listener {
    pub port: u16,
    inode: u64,
}

/// None where the system does not tell.
pub fn listeners() -> Option<Vec<Listener>> {
    let table = |file| TcpNetEntries::from_file(file, &SYSTEM).ok().map(|table| table.0);
    let all = [table("/proc/net/tcp")?, table("/proc/net/tcp6").unwrap_or_default()];
    let listening = all.iter().flatten().filter(|socket| socket.state == TcpState::Listen);
    Some(listening.map(|it| Listener { port: it.local_address.port(), inode: it.inode }).collect())
}

/// The lowest port of these that one of the processes holds.
pub fn held_by(pids: &[u32], listeners: &[Listener]) -> Option<u16> {
    all_held_by(pids, listeners).pop_first()
}

pub fn all_held_by(pids: &[u32], listeners: &[Listener]) -> BTreeSet<u16> {
    let port = |file| match fs::read_link(file).ok()?.to_str()?.parse().ok()? {
        FDTarget::Socket(inode) => Some(listeners.iter().find(|it| it.inode == inode)?.port),
        _ => None,
    };
    pids.iter().flat_map(|pid| proc::entries(*pid, "fd")).filter_map(port).collect()
}

/// The name and id of the process that listens on a port of this machine, if it is plainly neither
/// the program nor a container.
pub fn stranger_on(port: u16, family: &Family) -> Option<String> {
    let mut listeners = listeners()?;
    listeners.retain(|listener| listener.port == port);
    if held_by(&family.pids(), &listeners).is_some() || family.has_process(is_forwarder) {
        return None;
    }
    let owner = proc::pids().find(|pid| held_by(&[*pid], &listeners).is_some())?;
    let name = proc::read::<Stat>(owner, "stat")?.comm;
    // A container on the host's network listens by itself, and has a file system of its own.
    let mounts = |pid| fs::read_link(proc::path(pid, "ns/mnt")).ok();
    let is_container = is_forwarder(&name) || mounts(owner) != mounts(std::process::id());
    // It may be a child that was born since the first look.
    (!is_container && !family.pids().contains(&owner)).then(|| format!("{name} (process {owner})"))
}
