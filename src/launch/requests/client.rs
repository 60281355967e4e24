//! Sends one request, and times it.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::mpsc;
use std::thread;

use ureq::http::header::CONNECTION;
use ureq::http::{HeaderMap, HeaderName, HeaderValue, Request, Uri};

use crate::launch::{interrupt, os};
use crate::model::{Nanos, secrets};
use crate::read::http;

#[derive(Clone)]
pub struct Client {
    agent: ureq::Agent,
    headers: HeaderMap,
    timeout: Nanos,
}

pub struct Reply {
    pub status: Option<u16>,
    /// Of the body.
    pub checksum: Option<u32>,
    /// On the monotonic clock. Or else why it is no success.
    pub time: Result<Range<Nanos>, String>,
}

impl Reply {
    pub fn none(why: &str) -> Self {
        Self { status: None, checksum: None, time: Err(secrets::mask_message(why)) }
    }
}

impl Client {
    /// Each request has a connection of its own, so that the warm ones pay for that as the first does.
    pub fn new(headers: &[(String, String)], timeout: Nanos) -> Self {
        let parsed = |(name, value): &(String, String)| {
            name.parse::<HeaderName>().ok().zip(value.parse().ok())
        };
        let mut headers = HeaderMap::from_iter(headers.iter().filter_map(parsed));
        headers.insert(CONNECTION, HeaderValue::from_static("close"));
        Self { agent: http::client(timeout.to_duration(), true), headers, timeout }
    }

    /// On another thread, so that Ctrl-C and the time-out end a body that never does.
    pub fn get(&self, url: &Uri) -> Reply {
        let (client, url, (sender, reply)) = (self.clone(), url.clone(), mpsc::channel());
        thread::spawn(move || sender.send(client.timed(url)));
        match interrupt::receive(&reply, self.timeout, &|| false) {
            Ok(Ok(reply)) => reply,
            Ok(Err(ureq::Error::Io(error))) if error.kind() == ErrorKind::ConnectionRefused => {
                Reply::none("the connection was refused")
            }
            Ok(Err(ureq::Error::Timeout(_))) => Reply::none(interrupt::NO_ANSWER),
            Ok(Err(error)) => Reply::none(&error.to_string()),
            Err(why) => Reply::none(why),
        }
    }

    fn timed(&self, url: Uri) -> Result<Reply, ureq::Error> {
        let mut request = Request::get(url).body(())?;
        *request.headers_mut() = self.headers.clone();
        let sent = os::now();
        let response = self.agent.run(request)?;
        let (status, mut body) = (response.status(), flate2::CrcWriter::new(io::sink()));
        let time = match status.is_success() {
            true => io::copy(&mut response.into_body().into_reader(), &mut body)
                .map(|_| Ok(sent..os::now()))?,
            false => Err(format!("the answer was {status}")),
        };
        Ok(Reply { status: Some(status.as_u16()), checksum: Some(body.crc().sum()), time })
    }
}
