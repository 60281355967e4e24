//! The ways to know from outside that a program is ready.

use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering};
use std::thread;
use std::time::Duration;

use ureq::Agent;
use ureq::http::Uri;

use super::os::{self, Family};
use super::signal::Signal;
use super::{LaunchError, Program, Result, ports};
use crate::model::launch::{Address, Readiness};
use crate::model::secrets;
use crate::read::http;

/// A refused connection costs the program nothing, so a port is tried often. A request makes it
/// work, so a URL that answers with an error is asked less often.
const PORT_POLL: Duration = Duration::from_micros(500);
const HTTP_POLL: Duration = Duration::from_millis(10);
const CONNECT_TIMEOUT: Duration = Duration::from_millis(250);
const BEFORE_LAUNCH_TIMEOUT: Duration = Duration::from_secs(2);

fn resolve(address: &Address) -> Result<Vec<SocketAddr>> {
    let hosts = address.host.as_deref().map_or(vec!["127.0.0.1", "::1"], |host| vec![host]);
    let mut sockets = Vec::new();
    for host in hosts {
        let found = (host, address.port).to_socket_addrs();
        sockets.extend(found.map_err(|error| LaunchError::Setting(format!("{address}: {error}")))?);
    }
    Ok(sockets)
}

fn first_open(sockets: &[SocketAddr]) -> Option<SocketAddr> {
    sockets.iter().copied().find(|socket| {
        os::connect(socket, CONNECT_TIMEOUT).is_ok_and(|stream| {
            // Sooner or later the system picks the very port as our own end, and TCP then connects
            // the socket to itself.
            let is_itself = stream.local_addr().ok() == stream.peer_addr().ok();
            if is_itself {
                os::close_at_once(stream);
            }
            !is_itself
        })
    })
}

/// Asks a port or a URL again and again, until it answers or this is dropped.
pub struct Poller(Arc<Poll>);

#[derive(Default)]
struct Poll {
    sockets: Vec<SocketAddr>,
    url: Option<Uri>,
    /// Open before the launch, so a proxy answers for the program and its owner says nothing.
    is_proxied: bool,
    is_over: AtomicBool,
    last_status: AtomicU16,
}

impl Poller {
    /// Fails if the answer is there already. None for a readiness that needs no asking.
    pub fn before_launch(readiness: &Readiness) -> Result<Option<Self>> {
        let (address, url) = match readiness {
            Readiness::Port(address) => (address.clone(), None),
            Readiness::Http(url) => (Address::of(url), Some(url.clone())),
            Readiness::Listen if ports::listeners().is_none() => {
                let why = "--ready-listen: this system does not tell who listens\nName the port with --ready-port.";
                return Err(LaunchError::Setting(why.to_owned()));
            }
            _ => return Ok(None),
        };
        let sockets = resolve(&address)?;
        let succeeds = |url| is_success(status(&http::client(BEFORE_LAUNCH_TIMEOUT, true), url));
        let was_open = first_open(&sockets).is_some();
        if was_open && url.as_ref().is_none_or(succeeds) {
            let name =
                url.map_or(address.to_string(), |url| secrets::mask(&url.to_string()).into());
            return Err(LaunchError::AlreadyAnswering(name));
        }
        Ok(Some(Self(Arc::new(Poll { sockets, url, is_proxied: was_open, ..Poll::default() }))))
    }

    pub fn begin(&self, program: &Program) {
        let (family, signals) = (program.family.clone(), program.sender.clone());
        // A first request may take as long as the whole start is allowed to.
        let (poll, timeout) = (self.0.clone(), program.launch.settings.timeout.to_duration());
        thread::spawn(move || {
            let client = poll.url.as_ref().map(|_| http::client(timeout, true));
            poll.await_answer(client.as_ref(), &family).map(|signal| signals.send(signal))
        });
    }

    pub fn last_status(&self) -> Option<u16> {
        Some(self.0.last_status.load(Ordering::Relaxed)).filter(|status| *status != NO_ANSWER)
    }
}

impl Drop for Poller {
    fn drop(&mut self) {
        self.0.is_over.store(true, Ordering::Relaxed);
    }
}

impl Poll {
    fn await_answer(&self, client: Option<&Agent>, family: &Family) -> Option<Signal> {
        let socket = self.until(PORT_POLL, || first_open(&self.sockets))?;
        if let Some((client, url)) = client.zip(self.url.as_ref()) {
            let client = http::beginning_at(socket, client);
            self.until(HTTP_POLL, || {
                let status = status(&client, url);
                self.last_status.store(status, Ordering::Relaxed);
                is_success(status).then_some(())
            })?;
        }
        let ready = Signal::Ready(os::now());
        Some(self.stranger(family).unwrap_or(ready))
    }

    fn until<T>(&self, pause: Duration, look: impl Fn() -> Option<T>) -> Option<T> {
        while !self.is_over.load(Ordering::Relaxed) {
            match look() {
                None => thread::sleep(pause),
                found => return found,
            }
        }
        None
    }

    fn stranger(&self, family: &Family) -> Option<Signal> {
        let is_local = |it: &&SocketAddr| it.ip().is_loopback() || it.ip().is_unspecified();
        let port = self.sockets.iter().find(is_local).filter(|_| !self.is_proxied)?.port();
        Some(Signal::Stranger(port, ports::stranger_on(port, family)?))
    }
}

const NO_ANSWER: u16 = 0;

fn status(client: &Agent, url: &Uri) -> u16 {
    client.get(url).call().map_or(NO_ANSWER, |answer| answer.status().as_u16())
}

fn is_success(status: u16) -> bool {
    (200..300).contains(&status)
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader, ErrorKind, Write};
    use std::net::{TcpListener, TcpStream};

    use super::*;

    #[test]
    fn a_shut_port_refuses_at_once_and_a_url_is_asked_where_the_port_is_open() {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let open = server.local_addr().unwrap();
        // The near end of a connection has a port that nobody else can take, and that is not listened on.
        let holder = TcpStream::connect(open).unwrap();
        let shut = holder.local_addr().unwrap();
        let refusal = os::connect(&shut, CONNECT_TIMEOUT).unwrap_err();
        assert_eq!(refusal.kind(), ErrorKind::ConnectionRefused);
        assert_eq!(first_open(&[shut, open]), Some(open));

        thread::spawn(move || {
            let earlier = Vec::from_iter(server.incoming().take(2));
            let (mut stream, _) = server.accept().unwrap();
            BufReader::new(&stream).lines().map_while(|it| it.ok()).find(String::is_empty);
            stream.write_all(b"HTTP/1.1 204 No Content\r\n\r\n").map(|()| earlier)
        });
        let client = http::beginning_at(open, &http::client(Duration::from_secs(60), true));
        assert_eq!(status(&client, &format!("http://{shut}/").parse().unwrap()), 204);
    }
}
