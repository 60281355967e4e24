//! The first requests to a program that is ready, and the warm ones after them.

mod client;
mod watching;

use std::io;
use std::ops::Range;

use ureq::http::Uri;

use super::events_file::EventsFile;
use super::origin::Origin;
use super::program::watch_request;
use super::{Program, os};
use crate::model::launch::Target;
use crate::model::{Answer, Extent, FirstRequest, Nanos, Outcome, Run};
use crate::read::events::{EventLog, Process};
use client::{Client, Reply};
use watching::Watcher;

/// So many warm requests are sent, and no more than the fewest once they have taken that long.
const MOST_WARM: usize = 21;
const FEWEST_WARM: usize = 3;
const LONGEST_WARMING: Nanos = Nanos::from_secs(2);

/// Sends one request, each time that it is called.
type Sending<'a> = Box<dyn Fn() -> Reply + 'a>;

/// All the first ones, and then the warm ones. `origin` is where a bare path is asked for, or else why that is
/// not known.
pub fn send(
    program: &Program,
    origin: &Result<Origin, String>,
    events: &EventsFile,
    subject: Option<&Process>,
) -> io::Result<Vec<FirstRequest>> {
    let settings = &program.launch.settings;
    let client = &Client::new(&settings.requests.headers, settings.timeout);
    let over_http = settings.requests.targets.iter().map(|target| {
        let get = |url| Box::new(move || client.get(&url)) as Sending;
        (target.label(), url_of(target, origin).map(get))
    });
    let of_protocol = program.protocol.iter().filter_map(|protocol| {
        let send = || Reply {
            status: None,
            checksum: None,
            time: protocol.send(settings.timeout, &|| program.family.is_gone()),
        };
        Some((protocol.request()?, Ok(Box::new(send) as Sending)))
    });
    let requests = of_protocol.chain(over_http);
    // Whoever answers at its port now is not the program.
    if program.family.is_gone() {
        return Ok(requests.map(|(label, _)| unsent(label)).collect());
    }
    let probe = subject.filter(|it| it.has_probe()).and_then(Process::local_pid);
    let has_trace = !events.log.traces().is_empty();
    let watcher = probe.map(Watcher::Events).or(has_trace.then_some(Watcher::Trace));
    let file = watch_request(&events.path);
    let mut firsts = Vec::new();
    for (label, send) in requests {
        let (reply, told) = match (&send, watcher) {
            (Ok(send), Some(watcher)) => watcher.around(&file, send)?,
            (Ok(send), None) => (send(), String::new()),
            (Err(why), _) => (Reply::none(why), String::new()),
        };
        firsts.push((label, send, reply, told));
    }
    let sent = firsts.into_iter().map(|(path, send, Reply { status, checksum, time }, told)| {
        let (failure, time) = (time.clone().err(), time.ok());
        let first = time.as_ref().map(|time| time.end - time.start);
        let mut answer = Answer { path, status, checksum, failure, first, ..Answer::default() };
        send.iter().filter(|_| time.is_some()).for_each(|send| warm(send, &mut answer));
        let seen = time.as_ref().filter(|_| !told.is_empty()).map(|time| run_of(&told, time));
        FirstRequest { answer, seen, time }
    });
    Ok(sent.collect())
}

fn unsent(path: String) -> FirstRequest {
    let failure = Some("the program had exited".to_owned());
    let answer = Answer { path, failure, ..Answer::default() };
    FirstRequest { answer, seen: None, time: None }
}

fn url_of(target: &Target, origin: &Result<Origin, String>) -> Result<Uri, String> {
    match (target, origin) {
        (Target::Url(url), _) => Ok(url.clone()),
        (Target::Path(path), Ok(Origin { site, port })) => {
            format!("{site}:{port}{path}").parse().map_err(|error| format!("{error}"))
        }
        (Target::Path(_), Err(why)) => Err(format!("{why}, so it takes a whole URL")),
    }
}

fn warm(send: &Sending, answer: &mut Answer) {
    let (deadline, mut times) = (os::now() + LONGEST_WARMING, Vec::new());
    while times.len() < FEWEST_WARM || (times.len() < MOST_WARM && os::now() < deadline) {
        match send().time {
            Ok(time) => times.push(time.end - time.start),
            Err(why) => {
                answer.failure = Some(format!("when it was sent again, {why}"));
                return;
            }
        }
    }
    times.sort();
    (answer.warm, answer.warm_requests) = (Some(times[(times.len() - 1) / 2]), times.len() as u32);
}

fn run_of(lines: &str, time: &Range<Nanos>) -> Run {
    let mut log = EventLog::live(Nanos::ZERO);
    log.push_live(lines.as_bytes(), os::now());
    let extent =
        Extent { zero: time.start, end: time.end, outcome: Outcome::Ready, ..Extent::default() };
    let (_, run) = log.into_launched_run(&extent, Vec::new());
    Run { warnings: Vec::new(), processes: Vec::new(), ..run }
}
