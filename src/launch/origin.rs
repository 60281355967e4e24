//! Where a program that is ready serves.

use itertools::Itertools;

use super::{Program, ports};
use crate::model::launch::Readiness;
use crate::read::events::Process;
use crate::text::url;

pub struct Origin {
    /// The scheme and the host.
    pub site: String,
    pub port: u16,
}

impl Origin {
    /// By the program's own word, by what told that it was ready, or by its only port. Or else why it is not known.
    pub fn of(subject: Option<&Process>, program: &Program) -> Result<Self, String> {
        let asked = Self::asked_by(&program.launch.settings.readiness);
        let told =
            subject.filter(|it| it.local_pid().is_some()).and_then(|it| it.facts.get("port"));
        let asked = asked.filter(|it| told.is_none_or(|port| it.port == port));
        if let Some(origin) = asked.or(told.map(Self::local)) {
            return Ok(origin);
        }
        let (pids, listeners) = (program.family.pids(), ports::listeners().unwrap_or_default());
        match &Vec::from_iter(ports::all_held_by(&pids, &listeners))[..] {
            [port] => Ok(Self::local(*port)),
            [] => Err("the program was not seen to listen on a port".to_owned()),
            all => Err(format!("the program listens on the ports {}", all.iter().join(", "))),
        }
    }

    fn local(port: u16) -> Self {
        Self { site: "http://localhost".to_owned(), port }
    }

    fn asked_by(readiness: &Readiness) -> Option<Self> {
        match readiness {
            Readiness::Http(url) => {
                let (scheme, host) = (url.scheme_str().unwrap_or("http"), url.host());
                let site = format!("{scheme}://{}", host.unwrap_or_default());
                Some(Self { site, port: url::port(url) })
            }
            Readiness::Port(address) => {
                let site = match address.host.as_deref().unwrap_or("localhost") {
                    host if host.contains(':') => format!("http://[{host}]"),
                    host => format!("http://{host}"),
                };
                Some(Self { site, port: address.port })
            }
            _ => None,
        }
    }
}
