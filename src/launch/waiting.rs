//! What a start that takes long is waiting for, in words.

use super::probes::Probes;
use super::readiness::{self, Poller};
use super::watch::{Delay, Ending, Watch};
use crate::model::launch::{Launch, Readiness, wrapper};
use crate::read::events::EventLog;

pub struct Waiting<'a> {
    pub launch: &'a Launch,
    pub probes: &'a Probes,
    pub poller: Option<Poller>,
}

impl Waiting<'_> {
    /// For someone who is watching.
    pub fn hint(&self, delay: Delay, log: &EventLog) -> Option<String> {
        let why = match delay {
            Delay::Idle(port) => return Some(readiness::advice(Some(port))),
            Delay::SinceTheStart if self.is_silent(log) => {
                match (
                    wrapper::build_tool(&self.launch.command),
                    self.probes.silence(log, &[], true),
                ) {
                    (Some(tool), _) => format!(
                        "{tool} may still be building. --show-output shows what it is doing."
                    ),
                    (None, Some(why)) => why.message,
                    (None, None) => return Some(readiness::advice(None)),
                }
            }
            Delay::SinceTheStart => return None,
            Delay::SinceOwnReady => {
                format!("the program has said that it is ready. {}", self.for_flag()?)
            }
        };
        Some(format!("still waiting, and {why}"))
    }

    /// Once the start is over, which also ends the polling.
    pub fn missing(self, ending: Ending, watch: &Watch) -> Option<String> {
        let needs_flag = (ending == Ending::TimedOut && self.is_silent(watch.log()))
            || watch.idle_port.is_some();
        self.for_flag().or(needs_flag.then(|| readiness::advice(watch.idle_port)))
    }

    fn for_flag(&self) -> Option<String> {
        readiness::what_was_missing(&self.launch.settings.readiness, self.poller.as_ref())
    }

    /// Whether the program is to say that it is ready, and has said nothing at all.
    fn is_silent(&self, log: &EventLog) -> bool {
        matches!(self.launch.settings.readiness, Readiness::Own) && !log.has_timeline()
    }
}
