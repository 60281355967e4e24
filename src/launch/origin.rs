//! Where a program that is ready serves.

use super::os::Family;
use super::ports;
use crate::model::launch::Readiness;
use crate::read::events::Process;
use crate::text::url;

pub struct Origin {
    /// The scheme and the host.
    site: String,
    pub port: u16,
}

impl Origin {
    /// By the program's own word, by what told that it was ready, or by its only port. Or else why it is not known.
    pub fn of(
        subject: Option<&Process>,
        readiness: &Readiness,
        family: &Family,
    ) -> Result<Self, String> {
        let local = |port| Self { site: "http://localhost".to_owned(), port };
        let asked = match readiness {
            Readiness::Http(url) => Some(Self {
                site: format!(
                    "{}://{}",
                    url.scheme_str().unwrap_or("http"),
                    url.host().unwrap_or_default()
                ),
                port: url::port(url),
            }),
            Readiness::Port(address) => Some(match &address.host {
                Some(host) if host.contains(':') => {
                    Self { site: format!("http://[{host}]"), port: address.port }
                }
                Some(host) => Self { site: format!("http://{host}"), port: address.port },
                None => local(address.port),
            }),
            _ => None,
        };
        let told =
            subject.filter(|it| it.local_pid().is_some()).and_then(|it| it.facts.get("port"));
        match (told, asked) {
            (Some(port), asked) => {
                Ok(asked.filter(|it| it.port == port).unwrap_or_else(|| local(port)))
            }
            (None, Some(asked)) => Ok(asked),
            (None, None) => {
                let held =
                    ports::all_held_by(&family.pids(), &ports::listeners().unwrap_or_default());
                match Vec::from_iter(held)[..] {
                    [port] => Ok(local(port)),
                    [] => Err("the program was not seen to listen on a port".to_owned()),
                    ref all => {
                        Err(format!("the program listens on the ports {all:?}")
                            .replace(['[', ']'], ""))
                    }
                }
            }
        }
    }

    pub fn url(&self) -> String {
        format!("{}:{}", self.site, self.port)
    }
}
