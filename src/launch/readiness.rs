//! The ways to know from outside that a program is ready.

use std::net::{SocketAddr, TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering};
use std::sync::mpsc::Sender;
use std::thread;
use std::time::Duration;

use ureq::http::Uri;

use super::os::{self, Family};
use super::signal::Signal;
use super::{LaunchError, Result, ports};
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

fn is_open(sockets: &[SocketAddr]) -> bool {
    sockets.iter().any(|socket| {
        TcpStream::connect_timeout(socket, CONNECT_TIMEOUT).is_ok_and(|stream| {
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
#[derive(Default)]
pub struct Poller {
    /// None of them, for any port of the program's own.
    sockets: Vec<SocketAddr>,
    url: Option<Uri>,
    /// Open before the launch, so a proxy answers for the program and its owner says nothing.
    is_proxied: bool,
    is_over: Arc<AtomicBool>,
    last_status: Arc<AtomicU16>,
}

impl Poller {
    /// Fails if the answer is there already. None for a readiness that needs no asking.
    pub fn before_launch(readiness: &Readiness) -> Result<Option<Self>> {
        let (address, url) = match readiness {
            Readiness::Port(address) => (address.clone(), None),
            Readiness::Http(url) => (Address::of(url), Some(url.clone())),
            Readiness::Listen if ports::listeners().is_none() => {
                let why = "--ready-listen: only Linux tells who listens\nName the port with --ready-port.";
                return Err(LaunchError::Setting(why.to_owned()));
            }
            Readiness::Listen => return Ok(Some(Self::default())),
            _ => return Ok(None),
        };
        let sockets = resolve(&address)?;
        let succeeds = |url| is_success(status(&http::client(BEFORE_LAUNCH_TIMEOUT, true), url));
        let was_open = is_open(&sockets);
        if was_open && url.as_ref().is_none_or(succeeds) {
            let name =
                url.map_or(address.to_string(), |url| secrets::mask(&url.to_string()).into());
            return Err(LaunchError::AlreadyAnswering(name));
        }
        let (is_over, last_status) = Default::default();
        Ok(Some(Self { sockets, url, is_proxied: was_open, is_over, last_status }))
    }

    /// A first request may take as long as the whole start is allowed to.
    pub fn begin(&self, timeout: Duration, family: Family, signals: Sender<Signal>) {
        let (sockets, url, is_proxied) = (self.sockets.clone(), self.url.clone(), self.is_proxied);
        let (is_over, last_status) = (self.is_over.clone(), self.last_status.clone());
        if sockets.is_empty() {
            thread::spawn(move || await_listening(&family, &is_over, &signals));
            return;
        }
        thread::spawn(move || {
            let client = url.map(|url| (http::client(timeout, true), url));
            let mut has_opened = false;
            while !is_over.load(Ordering::Relaxed) {
                has_opened = has_opened || is_open(&sockets);
                let is_ready = has_opened
                    && client.as_ref().is_none_or(|(client, url)| {
                        let status = status(client, url);
                        last_status.store(status, Ordering::Relaxed);
                        is_success(status)
                    });
                if is_ready {
                    let (at, local) = (
                        os::now(),
                        sockets.iter().find(|it| it.ip().is_loopback() || it.ip().is_unspecified()),
                    );
                    let stranger = local
                        .filter(|_| !is_proxied)
                        .and_then(|it| Some((it.port(), ports::stranger_on(it.port(), &family)?)));
                    let _ =
                        signals.send(stranger.map_or(Signal::Ready(at), |(port, owner)| {
                            Signal::Stranger(port, owner)
                        }));
                    return;
                }
                thread::sleep(if has_opened { HTTP_POLL } else { PORT_POLL });
            }
        });
    }

    fn last_status(&self) -> Option<u16> {
        Some(self.last_status.load(Ordering::Relaxed)).filter(|status| *status != NO_ANSWER)
    }
}

/// Only a new listener costs a search for its owner. It gets two, as a daemon may fork during the first.
fn await_listening(family: &Family, is_over: &AtomicBool, signals: &Sender<Signal>) {
    let (mut known, mut searched_once) = (Vec::new(), Vec::new());
    while !is_over.load(Ordering::Relaxed) {
        let (began, listeners) = (os::now(), ports::listeners().unwrap_or_default());
        let at = os::now();
        let is_new = listeners.iter().any(|listener| !known.contains(listener));
        if is_new && ports::held_by(&family.pids(), &listeners).is_some() {
            let _ = signals.send(Signal::Ready(at));
            return;
        }
        known = std::mem::replace(&mut searched_once, listeners);
        // The kernel walks all its sockets for each look, which must not take the program's processor.
        thread::sleep(((at - began).to_duration() * 10).clamp(PORT_POLL, HTTP_POLL * 2));
    }
}

impl Drop for Poller {
    fn drop(&mut self) {
        self.is_over.store(true, Ordering::Relaxed);
    }
}

const NO_ANSWER: u16 = 0;

fn status(client: &ureq::Agent, url: &Uri) -> u16 {
    client.get(url).call().map_or(NO_ANSWER, |answer| answer.status().as_u16())
}

fn is_success(status: u16) -> bool {
    (200..300).contains(&status)
}

/// What a run that did not become ready was waiting for, as a sentence.
pub fn what_was_missing(readiness: &Readiness, poller: Option<&Poller>) -> Option<String> {
    let missing = match (readiness, poller.and_then(Poller::last_status)) {
        (Readiness::Own | Readiness::Exit, _) => return None,
        (Readiness::Log(pattern), _) => format!("No line of output matched `{pattern}`."),
        (Readiness::Listen, _) => "None of its processes listened on a TCP port.".to_owned(),
        (Readiness::Port(address), _) => format!("Nothing listened on {address}."),
        (Readiness::Http(url), Some(status)) => format!("The last answer of {url} was {status}."),
        (Readiness::Http(url), None) => format!("There was no answer from {url}."),
    };
    Some(secrets::masked(&missing))
}

/// For a program that says nothing to coldstart.
pub fn advice(idle_port: Option<u16>) -> String {
    match idle_port {
        Some(port) => format!(
            "The program listens on port {port} and is idle, but has not said that it is ready. Give \
             --ready-listen, or --ready-port {port}."
        ),
        None => {
            "The program has not said that it is ready. Tell how to know, with --ready-listen, \
                 --ready-port, --ready-http or --ready-log."
                .to_owned()
        }
    }
}
