//! Reads all that the program prints: keeps its last lines, and watches for the ones that matter.

use std::collections::VecDeque;
use std::io::{ErrorKind, Read, Write};
use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use regex::Regex;

use super::probes::Probes;
use super::signal::Signal;
use super::{Console, os};
use crate::model::launch::{LogMark, Readiness, Settings};
use crate::model::{Nanos, secrets};
use crate::runtime;

/// How many lines a failure shows.
pub const TAIL: usize = 20;

/// Of a stack trace, which would otherwise push its own message out of the last lines.
const FRAMES_KEPT: usize = 2;

/// A longer line is broken in two, so that output without line ends takes no more memory.
const LONGEST_LINE: usize = 64 * 1024;
const LONGEST_LINE_SHOWN: usize = 400;

/// What the probe and the marks libraries print when an append fails.
const CANNOT_WRITE: &str = "coldstart: cannot write events: ";

pub struct Output {
    tail: Arc<Mutex<VecDeque<String>>>,
    readers: Vec<JoinHandle<()>>,
    longest_settling: Duration,
}

/// One of the program's streams.
pub struct Source {
    stream: Box<dyn Read + Send>,
    /// It gets all of that, byte for byte, but for the lines that are there only for a probe.
    relay: Option<Box<dyn Write + Send>>,
}

impl Source {
    pub fn of(stream: impl Read + Send + 'static) -> Self {
        Self { stream: Box::new(stream), relay: None }
    }

    pub fn relayed_to(self, relay: impl Write + Send + 'static) -> Self {
        Self { relay: Some(Box::new(relay)), ..self }
    }
}

#[derive(Clone)]
struct Scanner {
    ready: Option<Regex>,
    matched: Nanos,
    marks: Arc<Mutex<Vec<LogMark>>>,
    echo: Option<Arc<dyn Console>>,
    signals: Sender<Signal>,
    tail: Arc<Mutex<VecDeque<String>>>,
    probes: Arc<Probes>,
    frames_in_a_row: usize,
}

/// Most runtimes hold their output back when it goes to a pipe, and then a line's time would be
/// that of the next flush. On a terminal they write each line at once.
pub fn needs_terminal(settings: &Settings) -> bool {
    matches!(settings.readiness, Readiness::Log(_)) || !settings.log_marks.is_empty()
}

impl Output {
    pub fn follow(
        sources: Vec<Source>,
        settings: &Settings,
        console: &Arc<dyn Console>,
        signals: Sender<Signal>,
        probes: Arc<Probes>,
    ) -> Self {
        let tail = Arc::<Mutex<VecDeque<String>>>::default();
        let scanner = Scanner {
            ready: match &settings.readiness {
                Readiness::Log(pattern) => Some(pattern.clone()),
                _ => None,
            },
            matched: Nanos::ZERO,
            marks: Arc::new(settings.log_marks.clone().into()),
            echo: settings.show_output.then(|| console.clone()),
            signals,
            tail: tail.clone(),
            probes,
            frames_in_a_row: 0,
        };
        // The last lines of a log must not be lost to a slow reader.
        let is_relayed = sources.iter().any(|it| it.relay.is_some());
        let longest_settling = Duration::from_millis(if is_relayed { 10_000 } else { 200 });
        let follow = |source| {
            let scanner = scanner.clone();
            thread::spawn(move || scanner.scan(source))
        };
        Self { tail, readers: sources.into_iter().map(follow).collect(), longest_settling }
    }

    /// Gives the reader time to reach the end, which never comes if a daemon has the other side.
    pub fn settle(&self) {
        let deadline = Instant::now() + self.longest_settling;
        while !self.readers.iter().all(JoinHandle::is_finished) && Instant::now() < deadline {
            thread::sleep(Duration::from_micros(200));
        }
    }

    pub fn last_lines(&self) -> Vec<String> {
        let tail = self.tail.lock().unwrap_or_else(PoisonError::into_inner);
        let mut lines = Vec::from_iter(tail.iter().map(|line| secrets::mask_message(line)));
        for line in lines.iter_mut().filter(|line| line.len() > LONGEST_LINE_SHOWN) {
            line.replace_range(line.floor_char_boundary(LONGEST_LINE_SHOWN).., "...");
        }
        lines
    }
}

impl Scanner {
    fn scan(mut self, Source { mut stream, mut relay }: Source) {
        let mut buffer = vec![0; LONGEST_LINE];
        let (mut unfinished, mut passed, mut to_pass) = (Vec::new(), 0, Vec::new());
        let mut pass_on = |bytes: &[u8]| {
            _ = relay.as_mut().map(|it| it.write_all(bytes).and_then(|()| it.flush()))
        };
        loop {
            let got = match stream.read(&mut buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => continue,
                // A terminal reports its end as an error.
                Ok(0) | Err(_) => break,
                Ok(got) => got,
            };
            let at = os::now();
            for piece in buffer[..got].split_inclusive(|byte| *byte == b'\n') {
                unfinished.extend_from_slice(piece);
                let line = plain(&unfinished);
                let is_whole = piece.ends_with(b"\n") || unfinished.len() >= LONGEST_LINE;
                if !self.probes.overhear(&line, is_whole, at) {
                    to_pass.extend_from_slice(
                        &unfinished[std::mem::replace(&mut passed, unfinished.len())..],
                    );
                    self.match_patterns(&line, is_whole, at);
                    if is_whole {
                        self.keep(line);
                    }
                }
                if is_whole {
                    unfinished.clear();
                    passed = 0;
                }
            }
            pass_on(&std::mem::take(&mut to_pass));
        }
        pass_on(&unfinished[passed..]);
        if !unfinished.is_empty() {
            let line = plain(&unfinished);
            self.match_patterns(&line, true, os::now());
            self.keep(line);
        }
    }

    /// A prompt has no line end, so an unfinished line can match too, unless the pattern asks
    /// where the line ends.
    fn match_patterns(&mut self, line: &str, is_whole: bool, at: Nanos) {
        let matches = |pattern: &Regex| {
            (is_whole || !pattern.as_str().contains('$')) && pattern.is_match(line)
        };
        let mut marks = self.marks.lock().unwrap_or_else(PoisonError::into_inner);
        for mark in marks.extract_if(.., |mark| matches(&mark.pattern)) {
            let _ = self.signals.send(Signal::Mark(mark.name, at));
        }
        // The first match may turn out to be a job's. One signal serves all that was read at once.
        if at != self.matched && self.ready.as_ref().is_some_and(matches) {
            self.matched = at;
            let _ = self.signals.send(Signal::Ready(at));
        }
    }

    fn keep(&mut self, line: String) {
        if let Some((_, cause)) = line.split_once(CANNOT_WRITE) {
            let _ = self.signals.send(Signal::CannotWrite(cause.to_owned()));
        }
        if let Some(console) = &self.echo {
            console.output(&secrets::mask_message(&line));
        }
        if runtime::ALL.iter().any(|runtime| runtime.is_complaint(&line)) {
            self.probes.heard().complaint.get_or_insert_with(|| line.clone());
        }
        let is_frame = line.starts_with(char::is_whitespace)
            && ["at ", "... "].iter().any(|start| line.trim_start().starts_with(start));
        self.frames_in_a_row = if is_frame { self.frames_in_a_row + 1 } else { 0 };
        if !line.trim().is_empty() && self.frames_in_a_row <= FRAMES_KEPT {
            let mut tail = self.tail.lock().unwrap_or_else(PoisonError::into_inner);
            if tail.len() == TAIL {
                tail.pop_front();
            }
            tail.push_back(line);
        }
    }
}

/// A line without its colours and its end.
fn plain(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    let line = line.trim_end_matches(['\n', '\r']);
    anstream::adapter::strip_str(line).to_string()
}
