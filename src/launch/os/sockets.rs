//! Asks Linux for its TCP sockets; see sock_diag(7).
//!
//! To list the listeners in `/proc/net/tcp` takes fifty times as long, and that file does not tell who spoke last.

use std::net::{IpAddr, SocketAddr};

use rustix::io::{read, retry_on_intr, write};
use rustix::net::{AddressFamily, SocketFlags, SocketType, netlink, socket_with};

use crate::model::Nanos;

/// The kernel's numbers for the states of TCP.
const ESTABLISHED: u8 = 1;
const SYN_SENT: u8 = 2;
const FIN_WAIT_1: u8 = 4;
const FIN_WAIT_2: u8 = 5;
const LISTEN: u8 = 10;
/// A client may close its own half, and go on reading.
const CONNECTED: u32 = 1 << ESTABLISHED | 1 << SYN_SENT | 1 << FIN_WAIT_1 | 1 << FIN_WAIT_2;

const SOCK_DIAG_BY_FAMILY: u16 = 20;
const INET_DIAG_INFO: u16 = 2;
/// The sizes of `nlmsghdr`, `inet_diag_req_v2` and `inet_diag_msg`.
const HEADER: usize = 16;
const REQUEST: usize = 56;
const MESSAGE: usize = 72;

pub struct Socket {
    pub inode: u64,
    pub port: u16,
    pub address: IpAddr,
    pub peer: SocketAddr,
    /// Whether it is connecting, or has sent something and had nothing since. None where it has done neither, or
    /// both within one tick of the kernel's clock.
    pub awaits_answer: Option<bool>,
    pub since_sent: Nanos,
    /// In segments of data.
    pub sent: u32,
    pub received: u32,
}

/// None where the system does not tell.
pub fn listening() -> Option<Vec<Socket>> {
    in_states(1 << LISTEN)
}

/// Also those that are still connecting.
pub fn connected() -> Option<Vec<Socket>> {
    in_states(CONNECTED)
}

/// This one connection, for as long as an answer can come on it.
pub fn between(local: SocketAddr, peer: SocketAddr) -> Option<Socket> {
    let address = |it: SocketAddr| match it.ip() {
        IpAddr::V4(ip) => [&ip.octets()[..], &[0; 12]].concat(),
        IpAddr::V6(ip) => ip.octets().to_vec(),
    };
    let (ports, any_interface, any_cookie) = ([local.port(), peer.port()], [0; 4], [0xff; 8]);
    let ports = ports.map(u16::to_be_bytes).concat();
    let id = [&*ports, &address(local), &address(peer), &any_interface, &any_cookie].concat();
    let family = if peer.is_ipv4() { libc::AF_INET } else { libc::AF_INET6 };
    ask(family, CONNECTED, Some(&id))?.pop()
}

fn in_states(states: u32) -> Option<Vec<Socket>> {
    let mut all = ask(libc::AF_INET, states, None)?;
    all.extend(ask(libc::AF_INET6, states, None).unwrap_or_default());
    Some(all)
}

/// For the one with that `inet_diag_sockid`, or else for all.
fn ask(family: i32, states: u32, id: Option<&[u8]>) -> Option<Vec<Socket>> {
    let (kind, flags) = (SocketType::DGRAM, SocketFlags::CLOEXEC);
    let kernel = socket_with(AddressFamily::NETLINK, kind, flags, Some(netlink::SOCK_DIAG)).ok()?;
    let flags = libc::NLM_F_REQUEST | if id.is_none() { libc::NLM_F_DUMP } else { 0 };
    let mut request = [
        &((HEADER + REQUEST) as u32).to_ne_bytes()[..],
        &SOCK_DIAG_BY_FAMILY.to_ne_bytes(),
        &(flags as u16).to_ne_bytes(),
        &[0; 8],
        &[family as u8, libc::IPPROTO_TCP as u8, 1 << (INET_DIAG_INFO - 1), 0],
        &states.to_ne_bytes(),
        id.unwrap_or_default(),
    ]
    .concat();
    request.resize(HEADER + REQUEST, 0);
    write(&kernel, &request).ok()?;

    let (mut sockets, mut buffer) = (Vec::new(), [0; 8192]);
    loop {
        let length = retry_on_intr(|| read(&kernel, &mut buffer)).ok().filter(|it| *it > 0)?;
        let mut rest = &buffer[..length];
        while !rest.is_empty() {
            let length = number(rest, 0)? as usize;
            let body = rest.get(HEADER..length)?;
            if u16::from_ne_bytes(bytes(rest, 4)?) != SOCK_DIAG_BY_FAMILY {
                // The last message has the number of an error, or 0.
                return (number(body, 0)? == 0).then_some(sockets);
            }
            if states >> body.get(1)? & 1 == 1 {
                sockets.push(socket_of(body)?);
            }
            if id.is_some() {
                return Some(sockets);
            }
            rest = rest.get(length.next_multiple_of(4)..).unwrap_or_default();
        }
    }
}

fn socket_of(message: &[u8]) -> Option<Socket> {
    let [family, state] = bytes(message, 0)?;
    let address = |at| match i32::from(family) {
        libc::AF_INET => bytes::<4>(message, at).map(IpAddr::from),
        _ => bytes::<16>(message, at).map(|it| IpAddr::from(it).to_canonical()),
    };
    // These are the places in `tcp_info`. Its times are milliseconds ago.
    let info = attribute(message.get(MESSAGE..)?, INET_DIAG_INFO).unwrap_or_default();
    let [unacknowledged, last_sent, last_received, last_acknowledged, received, sent] =
        [24, 44, 52, 56, 152, 156].map(|at| number(info, at).unwrap_or_default());
    let awaits_answer = match (sent, received) {
        _ if state == SYN_SENT => Some(true),
        (0, 0) => None,
        (0, _) | (_, 0) => Some(received == 0),
        _ if last_sent != last_received => Some(last_sent < last_received),
        // An answer would have carried the acknowledgement.
        _ => (unacknowledged > 0 || last_acknowledged < last_received).then_some(true),
    };
    Some(Socket {
        inode: number(message, 68)?.into(),
        port: u16::from_be_bytes(bytes(message, 4)?),
        address: address(8)?,
        peer: SocketAddr::new(address(24)?, u16::from_be_bytes(bytes(message, 6)?)),
        awaits_answer,
        since_sent: Nanos::from_millis(if state == SYN_SENT { 0 } else { last_sent.into() }),
        sent,
        received,
    })
}

fn attribute(mut all: &[u8], wanted: u16) -> Option<&[u8]> {
    loop {
        let length = usize::from(u16::from_ne_bytes(bytes(all, 0)?));
        let value = all.get(4..length)?;
        if u16::from_ne_bytes(bytes(all, 2)?) == wanted {
            return Some(value);
        }
        all = all.get(length.next_multiple_of(4)..)?;
    }
}

fn bytes<const N: usize>(all: &[u8], at: usize) -> Option<[u8; N]> {
    all.get(at..)?.first_chunk().copied()
}

fn number(all: &[u8], at: usize) -> Option<u32> {
    bytes(all, at).map(u32::from_ne_bytes)
}

#[cfg(test)]
mod tests {
    use std::io::{Read, Write};
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn the_side_that_has_asked_awaits_an_answer() {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        // Some sandboxes have no such interface.
        let Some(listeners) = listening() else { return };
        assert!(listeners.iter().any(|it| it.port == address.port()));
        let mut client = TcpStream::connect(address).unwrap();
        let (mut server, near) = listener.accept().unwrap();
        let awaits =
            |peer| connected()?.iter().find(|it| it.peer == peer).map(|it| it.awaits_answer);
        assert_eq!(awaits(address), Some(None));
        client.write_all(b"?").unwrap();
        server.read_exact(&mut [0]).unwrap();
        assert_eq!([awaits(address), awaits(near)], [Some(Some(true)), Some(Some(false))]);
    }
}
