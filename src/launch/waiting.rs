//! What a start that takes long is waiting for, in words.

use super::Program;
use super::ports::Listener;
use super::readiness::Poller;
use super::watch::{Delay, Ending, Watch};
use crate::model::launch::{Readiness, wrapper};
use crate::model::secrets;
use crate::read::events::EventLog;
use crate::runtime::probe::Need;

/// For a program that says nothing to coldstart.
const ADVICE: &str = "The program has not said that it is ready. Tell how to know, with \
                      --ready-listen, --ready-port, --ready-http or --ready-log.";

pub struct Waiting<'a> {
    pub program: &'a Program,
    pub poller: Option<Poller>,
    /// Those that listened before the launch.
    pub strangers: Vec<Listener>,
}

impl Waiting<'_> {
    /// For someone who is watching.
    pub fn hint(&self, delay: Delay, log: &EventLog) -> Option<String> {
        let why = match delay {
            Delay::SinceTheStart if !self.is_silent(log) => return None,
            Delay::SinceTheStart => match wrapper::build_tool(&self.program.launch.command) {
                Some(tool) => {
                    format!("{tool} may still be building. --show-output shows what it is doing.")
                }
                None => match self.program.probes.silence(log, &[], Need::Unmet) {
                    Some(why) => why.message,
                    None => match self.program.probes.why_spared(log) {
                        Some(why) => format!("the probe is left out: {why} {ADVICE}"),
                        None => return Some(ADVICE.to_owned()),
                    },
                },
            },
            Delay::SinceOwnReady => {
                format!("the program has said that it is ready. {}", self.for_flag()?)
            }
        };
        Some(format!("still waiting, and {why}"))
    }

    /// Once the start is over, which also ends the polling. `obstacle` is what kept a listener from being ready.
    pub fn missing(
        self,
        ending: Ending,
        watch: &Watch,
        obstacle: Option<String>,
    ) -> Option<String> {
        if ending == Ending::Exited && watch.has_left_its_start() {
            let lead = "It left processes running that went on with the start.";
            let advice = obstacle.as_deref().unwrap_or(ADVICE);
            return Some(format!("{lead} {advice} To time the command alone, give --ready-exit."));
        }
        let needs_flag = ending == Ending::TimedOut && self.is_silent(watch.log());
        let obstacle = obstacle.filter(|_| ending.has_hung());
        obstacle.or(self.for_flag()).or(needs_flag.then(|| ADVICE.to_owned()))
    }

    /// What a `--ready-*` flag is waiting for, as a sentence.
    fn for_flag(&self) -> Option<String> {
        let missing = match &self.program.launch.settings.readiness {
            Readiness::Own | Readiness::Exit => return None,
            Readiness::Log(pattern) => format!("No line of output matched `{pattern}`."),
            Readiness::Listen => {
                "None of its processes listened on a TCP port and accepted connections there."
                    .to_owned()
            }
            Readiness::Lambda => "It did not ask Lambda's Runtime API for an event.".to_owned(),
            Readiness::Mcp => {
                "It did not answer MCP's first request on standard output.".to_owned()
            }
            Readiness::Port(address) => format!("Nothing listened on {address}."),
            Readiness::Http(url) => match self.poller.as_ref().and_then(Poller::last_status) {
                Some(status) => format!("The last answer of {url} was {status}."),
                None => format!("There was no answer from {url}."),
            },
        };
        Some(secrets::masked(&missing))
    }

    /// Whether the program is to say that it is ready, and has said nothing at all.
    fn is_silent(&self, log: &EventLog) -> bool {
        matches!(self.program.launch.settings.readiness, Readiness::Own) && !log.has_timeline()
    }
}
