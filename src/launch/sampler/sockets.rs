//! A socket's peer, and whether that owes an answer.

use std::net::SocketAddr;
use std::path::Path;

use foldhash::HashMap;
use procfs_core::net::UdpNetEntries;

use crate::launch::os::{proc, sockets};
use crate::model::Nanos;

const NAME_SERVICE: u16 = 53;
/// A program that opens sockets without end must not fill the memory.
const MOST_KNOWN: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Socket {
    /// The program has called out.
    Outgoing(Connection),
    /// Someone has called the program.
    Accepted(SocketAddr),
    /// It listens, or is not connected.
    Open,
    /// Of another family, such as Unix's.
    Local,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Connection {
    local: SocketAddr,
    pub peer: SocketAddr,
    pub is_tcp: bool,
}

pub fn name_of(peer: SocketAddr) -> String {
    match (peer.ip().to_canonical(), peer.port()) {
        (address, NAME_SERVICE) => format!("name server {address}"),
        address => SocketAddr::from(address).to_string(),
    }
}

#[derive(Default)]
pub struct Sockets {
    /// By inode. To read a table, the kernel goes through all of its buckets, which takes a millisecond.
    known: HashMap<u64, Socket>,
}

impl Sockets {
    /// `link` is the descriptor's, under `/proc`.
    pub fn find(&mut self, pid: u32, link: &Path, inode: u64) -> Socket {
        if let Some(known) = self.known.get(&inode) {
            return *known;
        }
        if self.known.len() > MOST_KNOWN {
            self.known.clear();
        }
        let mut protocol = [0; 32];
        let length = rustix::fs::getxattr(link, "system.sockprotoname", &mut protocol);
        match protocol[..length.unwrap_or(0)].strip_suffix(b"\0") {
            Some(b"TCP" | b"TCPv6") => self.read_tcp(),
            Some(b"UDP") => self.read_udp(pid, "net/udp", inode),
            Some(b"UDPv6") => self.read_udp(pid, "net/udp6", inode),
            _ => _ = self.known.insert(inode, Socket::Local),
        }
        self.known.get(&inode).copied().unwrap_or(Socket::Open)
    }

    /// Not from `/proc/net/tcp`, which also has the thousands of connections that have just been closed.
    fn read_tcp(&mut self) {
        let listening = sockets::listening().unwrap_or_default();
        self.known.extend(listening.iter().map(|it| (it.inode, Socket::Open)));
        self.known.extend(sockets::connected().into_iter().flatten().map(|it| {
            let (local, peer) = (SocketAddr::new(it.address, it.port), it.peer);
            match listening.iter().any(|listener| listener.port == it.port) {
                true => (it.inode, Socket::Accepted(peer)),
                false => (it.inode, Socket::Outgoing(Connection { local, peer, is_tcp: true })),
            }
        }));
    }

    fn read_udp(&mut self, pid: u32, table: &str, inode: u64) {
        let all = proc::sockets::<UdpNetEntries>(&proc::path(pid, table));
        let entry = all.into_iter().flat_map(|it| it.0).find(|it| it.inode == inode);
        self.known.extend(entry.map(|it| match (it.local_address, it.remote_address) {
            (_, peer) if peer.port() == 0 => (inode, Socket::Open),
            (local, peer) => (inode, Socket::Outgoing(Connection { local, peer, is_tcp: false })),
        }));
    }

    /// For how long its peer has owed an answer: the program spoke last, or nothing has come at all.
    /// A name server owes one for as long as the socket is open.
    pub fn unanswered_for(&mut self, connection: &Connection) -> Option<Nanos> {
        if !connection.is_tcp {
            return (connection.peer.port() == NAME_SERVICE).then_some(Nanos::ZERO);
        }
        let socket = sockets::between(connection.local, connection.peer)?;
        let is_owed = socket.awaits_answer == Some(true);
        (is_owed || socket.received == 0).then_some(socket.since_sent)
    }
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::{TcpListener, TcpStream};
    use std::os::fd::AsRawFd;

    use super::super::descriptors::{self, Target};
    use super::*;

    fn found(sockets: &mut Sockets, socket: &impl AsRawFd) -> Socket {
        let (pid, descriptor) = (std::process::id(), socket.as_raw_fd() as u32);
        let Some(Target::Socket(inode)) = descriptors::target(pid, descriptor) else { panic!() };
        sockets.find(pid, &descriptors::path(pid, descriptor), inode)
    }

    #[test]
    fn a_peer_owes_an_answer_until_it_has_given_one() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut client = TcpStream::connect(server.local_addr().unwrap()).unwrap();
        let (mut accepted, from) = server.accept().unwrap();
        let mut sockets = Sockets::default();
        assert_eq!(found(&mut sockets, &server), Socket::Open);
        assert_eq!(found(&mut sockets, &accepted), Socket::Accepted(from));
        let Socket::Outgoing(connection) = found(&mut sockets, &client) else { panic!() };
        assert_eq!(name_of(connection.peer), server.local_addr().unwrap().to_string());

        client.write_all(b"?").unwrap();
        assert!(sockets.unanswered_for(&connection).is_some());
        accepted.write_all(b"!").unwrap();
        client.read_exact(&mut [0]).unwrap();
        assert_eq!(sockets.unanswered_for(&connection), None);
    }
}
