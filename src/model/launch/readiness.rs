//! What tells that a program is ready.

use std::fmt;
use std::str::FromStr;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_with::{As, DisplayFromStr};
use ureq::http::Uri;

use crate::model::{Environment, secrets};
use crate::text::url;

#[derive(Clone, Debug, Serialize, Deserialize, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Readiness {
    /// The probe's word, a `ready` line, a successful exit, or a server that has gone quiet.
    Own,
    Log(#[serde(with = "As::<DisplayFromStr>")] Regex),
    Port(Address),
    /// A 2xx answer.
    Http(#[serde(with = "As::<DisplayFromStr>")] Uri),
    /// One of its own processes accepts connections on a port.
    Listen,
    Exit,
    /// It asks Lambda's Runtime API for its first event.
    Lambda,
    /// It answers the first request of the Model Context Protocol.
    Mcp,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Address {
    /// None for this machine, on either version of IP.
    pub host: Option<String>,
    pub port: u16,
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (host, port) = text.trim().rsplit_once(':').unwrap_or(("", text.trim()));
        let port = port.parse().ok().filter(|port| *port != 0 && !text.contains('/'));
        let host = Some(host.trim_matches(['[', ']'])).filter(|host| !host.is_empty());
        let port = port.ok_or("write PORT or HOST:PORT, with a port from 1 to 65535")?;
        Ok(Self { host: host.map(str::to_owned), port })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.host {
            Some(host) => write!(f, "{host}:{}", self.port),
            None => write!(f, "port {}", self.port),
        }
    }
}

impl Address {
    pub fn of(url: &Uri) -> Self {
        Self { host: Some(url::host(url).to_owned()), port: url::port(url) }
    }
}

impl Readiness {
    /// What ended a start, as it is stored. A host and a query differ by machine, or hold a secret.
    pub fn describe(&self, has_said_ready: bool) -> String {
        secrets::mask_message(&match self {
            Self::Own if has_said_ready => Environment::SAYS_READY.to_owned(),
            Self::Own | Self::Exit => Environment::EXITS.to_owned(),
            Self::Listen => ServingRule::Listens.to_string(),
            Self::Lambda => "it asks for its first event".to_owned(),
            Self::Mcp => "it answers its first MCP request".to_owned(),
            Self::Log(pattern) => format!("a line matches {pattern}"),
            Self::Port(address) => format!("port {} accepts", address.port),
            Self::Http(url) => match url.path().trim_start_matches('/') {
                "" => format!("port {} answers", url::port(url)),
                path => format!("port {} answers for {path}", url::port(url)),
            },
        })
    }
}

/// How a server was seen to be ready.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Served {
    pub rule: ServingRule,
    pub port: u16,
}

/// Each is stored as these words.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumString)]
pub enum ServingRule {
    /// With no flag.
    #[strum(serialize = "it serves and has gone quiet")]
    Quiet,
    #[strum(serialize = "it accepts connections")]
    Accepts,
    /// Where it cannot be seen to accept them.
    #[strum(serialize = "it listens")]
    Listens,
}
