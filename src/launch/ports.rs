//! Who listens on which TCP port. Linux has tables of its own for that; see proc_net(5).

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use procfs_core::process::{FDTarget, Stat};

use super::os::{Family, as_its_user, proc};
use crate::model::launch::wrapper::is_forwarder;

/// Linux tells its socket, which a process may then be asked for. The other systems tell the process.
#[derive(Clone, Copy, PartialEq)]
pub struct Listener {
    pub port: u16,
    pub inode: Option<u64>,
    pid: Option<u32>,
}

/// None where the system does not tell.
#[cfg(target_os = "linux")]
pub fn listeners() -> Option<Vec<Listener>> {
    let Some(all) = super::os::sockets::listening() else { return in_tables() };
    Some(
        all.iter().map(|it| Listener { port: it.port, inode: Some(it.inode), pid: None }).collect(),
    )
}

/// This takes milliseconds.
#[cfg(target_os = "linux")]
fn in_tables() -> Option<Vec<Listener>> {
    use procfs_core::net::{TcpNetEntries, TcpState};
    let table = |file: &str| proc::sockets::<TcpNetEntries>(file.as_ref()).map(|table| table.0);
    let all = [table("/proc/net/tcp")?, table("/proc/net/tcp6").unwrap_or_default()];
    let listening = all.iter().flatten().filter(|socket| socket.state == TcpState::Listen);
    let listener = |port, inode| Listener { port, inode: Some(inode), pid: None };
    Some(listening.map(|it| listener(it.local_address.port(), it.inode)).collect())
}

#[cfg(not(target_os = "linux"))]
pub use by_process as listeners;

/// On Linux this would read every descriptor of every process, for each look.
#[cfg(any(test, not(target_os = "linux")))]
pub fn by_process() -> Option<Vec<Listener>> {
    use ::listeners::{Protocol, SocketState, get_all};
    let all = get_all().ok()?.into_iter();
    let listening =
        all.filter(|it| (it.protocol, it.state) == (Protocol::TCP, SocketState::Listen));
    let listener = |port, pid| Listener { port, inode: None, pid: Some(pid) };
    Some(listening.map(|it| listener(it.socket.port(), it.process.pid)).collect())
}

/// The lowest port of these that one of the processes holds.
pub fn held_by(pids: &[u32], listeners: &[Listener]) -> Option<u16> {
    all_held_by(pids, listeners).pop_first()
}

pub fn is_any_held_by(pids: &[u32]) -> bool {
    listeners().is_some_and(|all| held_by(pids, &all).is_some())
}

pub fn all_held_by(pids: &[u32], listeners: &[Listener]) -> BTreeSet<u16> {
    let port = |target: PathBuf| match target.to_str()?.parse().ok()? {
        FDTarget::Socket(inode) => Some(listeners.iter().find(|it| it.inode == Some(inode))?.port),
        _ => None,
    };
    let targets = |pid| {
        let all = Vec::from_iter(proc::entries(pid, "fd").filter_map(|it| fs::read_link(it).ok()));
        (!all.is_empty()).then_some(all)
    };
    let by_socket =
        pids.iter().filter_map(|&pid| as_its_user(pid, || targets(pid))).flatten().filter_map(port);
    let named = listeners.iter().filter(|it| it.pid.is_some_and(|pid| pids.contains(&pid)));
    by_socket.chain(named.map(|it| it.port)).collect()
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

#[cfg(test)]
mod tests {
    use std::net::{TcpListener, TcpStream, UdpSocket};

    use super::*;

    #[test]
    fn a_list_by_process_has_only_the_tcp_ports_that_are_listened_on() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let client = TcpStream::connect(server.local_addr().unwrap()).unwrap();
        let datagrams = UdpSocket::bind("127.0.0.1:0").unwrap();
        let (all, own) = (by_process().unwrap(), std::process::id());
        let held = all_held_by(&[own], &all);
        let sockets = [server.local_addr(), client.local_addr(), datagrams.local_addr()];
        assert_eq!(sockets.map(|it| held.contains(&it.unwrap().port())), [true, false, false]);
        assert_eq!(held_by(&[u32::MAX], &all), None);
    }
}
