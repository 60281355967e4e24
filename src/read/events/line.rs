//! The grammar of one event line, as `docs/formats.md` gives it.

// Only the JVM's probe writes these verbs, so the manual leaves them out:
//
// - `bean NAME KEY=VALUE...`: a bean definition: `type`, `declaredIn`, `alias`, `scope`, `role`, `lazy`, `created`,
//   `proxy`, `instanceOf`, `entry`, `auto`.
// - `edge FROM TO KEY=VALUE...`: one bean needs another: `kind` (`lazy`, `factory`, `depends-on`), `point`, `as`. `fact
//   wiring` follows the last.
// - `condition NAME OUTCOME REASON`: `matched`, `notMatched`, `excluded` or `unconditional`.
// - `library NAME KEY=VALUE...`: a jar: `version`, `own`, `signed`, a `package=NAME:CLASSES` for each package with
//   those below it, and `bundles=GROUP:ARTIFACT:VERSION`. Lines in a row add to one library. They count only if `done`
//   follows.
// - `context ID KEY=VALUE...`: the first line with an `ID` is the start of a context, and the others add to it: `name`,
//   `test`, `testClass`, a `key=KIND:VALUE` for each part of a test's configuration, `beans`, and `end` (`ready` or
//   `failed`). One without a name is dropped.
// - `frame ID TEXT`: a frame, as `a.Class.method(File.java:12)`; `ID` is a number.
// - `sample STATE CPU HOLDER KEPT ID...`: the stack of the line's thread: the `KEPT` outermost frames of its last one,
//   and then these, inwards. `STATE` is `blocked` or `-`, `CPU` its CPU time or -1, and `HOLDER` the thread that has
//   its lock or that it joins, or `-`.
// - `beside NAME [cpu=NANOS] ID...`: the whole stack of another thread, with its CPU time so far, at the time of a
//   sample of the start-up thread that waits, or of the first after its wait. During a first request, that of each
//   thread that has moved.
// - `call KIND WHERE PEER ID...`: at these frames the program opens a `connection` or sends a `request`. `WHERE` is
//   `main` for the start-up thread, or `beside`, and `PEER` is `HOST:PORT` or `-`.
// - `gauge CPU CLASSES [BYTES QUEUED PAUSED STOLEN WAITED]`: sums so far, at the instant of a `begin` or an `end`: the
//   thread's CPU time, the classes loaded, the bytes that the thread allocated, its wait for a processor, the JVM's
//   pauses, the most that a hypervisor can have taken from the thread, and its sleeps and waits for other threads. The
//   last five may be -1.
// - `totals BYTES CLASSES`: what all threads have allocated and loaded so far, from a process that does not know when
//   it is ready. The run takes those of its end. Each may be -1.
// - `wait ROLE THREAD LOCK HOLDER`: in a start that hangs; `ROLE` is `deadlocked`, `start-up` or `held-up`.

use std::borrow::Cow;
use std::str::FromStr;

use super::totals::Totals;
use super::{libraries, wiring};
use crate::model::{Bean, Condition, Edge, Gauge, Library, Nanos, Wait, secrets};
use crate::runtime::probe::{MARKER, PROBE_THREAD, SYSTEM_THREAD, WRAPPER_THREAD};
use crate::runtime::trace::MAIN;

/// It names the file that a program appends its lines to.
pub const EVENTS_VARIABLE: &str = "COLDSTART_EVENTS";
const VERSION: u32 = 1;

/// In place of a name.
const NOBODY: &str = "-";

#[derive(Debug, PartialEq)]
pub enum Line<'a> {
    Timed {
        at: Nanos,
        pid: u32,
        thread: &'a str,
        event: Event<'a>,
    },
    /// On a probe's thread. Its fields begin with the verb, and are masked as they enter the model.
    Traced {
        at: Nanos,
        pid: u32,
        thread: u64,
        fields: Fields<'a>,
    },
    /// Of the sampler of the system, with its fields as for the last.
    System {
        at: Nanos,
        pid: u32,
        fields: Fields<'a>,
    },
    /// Of a coldstart that is a container's entrypoint, likewise.
    Wrapper(Fields<'a>),
    /// Written for people; it gets the time of its arrival.
    Untimed(Event<'a>),
    Newer(u32),
    /// It has the marker, and cannot be read.
    Malformed,
    /// No event line at all.
    Other,
    Blank,
}

/// A `Gauge` is without its time and its thread, and `Unknown` is a verb that a later writer added.
#[derive(Debug, PartialEq)]
pub enum Event<'a> {
    Process { start: Nanos },
    Thread(Cow<'a, str>),
    Lead,
    Begin { id: &'a str, name: Cow<'a, str> },
    Tag { id: &'a str, key: Cow<'a, str>, value: Cow<'a, str> },
    End { id: &'a str },
    Mark(Cow<'a, str>),
    Ready(Cow<'a, str>),
    Failed(Cow<'a, str>),
    Stack(Cow<'a, str>),
    Fact { key: &'a str, value: Cow<'a, str> },
    Bean(Box<Bean>),
    Edge(Edge),
    Condition(String, Condition),
    Wait(Wait),
    Context(&'a str, Vec<(&'a str, String)>),
    Library(Box<Library>),
    Frame { id: u32, text: Cow<'a, str> },
    Sample(StackDelta<'a>),
    Beside { thread: String, frame_ids: &'a str },
    Call(Fields<'a>),
    Gauge(Gauge),
    Totals(Totals),
    Done,
    Unknown,
}

/// A thread's stack, as its difference from that thread's last one.
#[derive(Debug, PartialEq)]
pub struct StackDelta<'a> {
    pub is_blocked: bool,
    pub cpu: Option<Nanos>,
    pub holder: Option<Cow<'a, str>>,
    /// How many of the outermost frames stay.
    pub kept: usize,
    /// The ids of the frames inside those, outermost first.
    pub frames: &'a str,
}

/// What is left of a line.
#[derive(Debug, PartialEq)]
pub struct Fields<'a>(pub &'a str);

impl Fields<'_> {
    /// None for one that is empty or missing.
    pub fn word(&mut self) -> Option<String> {
        let word;
        (word, self.0) = split_word(self.0);
        (!word.is_empty()).then(|| unescape(word).into_owned())
    }

    pub fn number<T: FromStr>(&mut self) -> Option<T> {
        self.word()?.parse().ok()
    }

    /// None for -1.
    pub fn time(&mut self) -> Option<Nanos> {
        self.number().filter(|nanos| *nanos >= 0).map(Nanos)
    }

    pub fn rest(&self) -> String {
        unescape(self.0).into_owned()
    }
}

pub fn parse(line: &str) -> Line<'_> {
    let timed = line.strip_prefix(MARKER).or_else(|| Some(line.split_once(MARKER)?.1));
    match timed {
        Some(rest) => parse_timed(rest.trim_end()).unwrap_or(Line::Malformed),
        None => parse_untimed(line.trim_start_matches('\u{feff}').trim()),
    }
}

/// The time of a timed line, which is not read further.
pub fn time_of(line: &str) -> Option<Nanos> {
    Some(Nanos(line.split(' ').nth(1)?.parse().ok()?))
}

/// For a line that begins with a header, what follows that.
pub fn header_of(line: &str) -> Option<&str> {
    let mut words = line.splitn(6, ' ');
    words.next()?.strip_prefix(MARKER).filter(|version| version.parse() == Ok(VERSION))?;
    words.nth(3).filter(|verb| *verb == "process")?;
    let start = words.next()?.trim_start_matches('-');
    let after = start.trim_start_matches(|digit: char| digit.is_ascii_digit());
    (after.len() < start.len()).then_some(after)
}

/// Whether nothing of an event can be missing from a last line that has no line end.
pub fn is_whole_without_its_end(line: &str) -> bool {
    match parse(line) {
        Line::Timed { event, .. } => event == Event::Done,
        Line::Traced { fields, .. } | Line::System { fields, .. } => fields.0 == "done",
        // A part that is cut does not unpack.
        Line::Wrapper(_) => true,
        Line::Malformed | Line::Newer(_) => false,
        Line::Other => !MARKER.starts_with(line),
        Line::Untimed(_) | Line::Blank => true,
    }
}

fn split_word(text: &str) -> (&str, &str) {
    text.split_once(' ').unwrap_or((text, ""))
}

/// An untimed step's name is also its id, and a backslash is just a backslash.
fn parse_untimed(line: &str) -> Line<'_> {
    let (verb, name) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    let name = name.trim_start();
    Line::Untimed(match (verb.to_ascii_lowercase().as_str(), name) {
        ("", _) => return Line::Blank,
        ("ready", _) => Event::Ready(secrets::mask(name)),
        ("end", _) => Event::End { id: name },
        (_, "") => return Line::Other,
        ("mark", _) => Event::Mark(secrets::mask(name)),
        ("begin", _) => Event::Begin { id: name, name: name.into() },
        _ => return Line::Other,
    })
}

fn parse_timed(line: &str) -> Option<Line<'_>> {
    let (version, rest) = split_word(line);
    match version.parse().ok()? {
        VERSION => {}
        0 => return None,
        newer => return Some(Line::Newer(newer)),
    }
    let mut words = rest.splitn(4, ' ');
    let at = Nanos(words.next()?.parse().ok()?);
    let pid = words.next()?.parse().ok()?;
    let (thread, rest) = (words.next()?, words.next()?);
    if let Some(thread) = thread.strip_prefix(PROBE_THREAD) {
        if thread == SYSTEM_THREAD {
            return Some(Line::System { at, pid, fields: Fields(rest) });
        }
        if thread == WRAPPER_THREAD {
            return Some(Line::Wrapper(Fields(rest)));
        }
        let thread = thread.parse().unwrap_or(MAIN);
        return Some(Line::Traced { at, pid, thread, fields: Fields(rest) });
    }
    Some(Line::Timed { at, pid, thread, event: parse_event(rest)? })
}

fn parse_event(text: &str) -> Option<Event<'_>> {
    let (verb, rest) = split_word(text);
    let (first, more) = split_word(rest);
    let (second, last) = split_word(more);

    Some(match verb {
        "process" => Event::Process { start: Nanos(first.parse().ok()?) },
        "thread" => Event::Thread(field(rest)),
        "lead" => Event::Lead,
        "ready" => Event::Ready(field(rest)),
        "failed" => Event::Failed(message(rest).into()),
        "stack" => Event::Stack(field(rest)),
        "done" => Event::Done,
        "" => return None,
        "begin" | "end" | "tag" | "mark" | "fact" | "bean" | "edge" | "library" | "context"
            if first.is_empty() =>
        {
            return None;
        }
        "begin" if more.is_empty() => return None,
        "begin" => Event::Begin { id: first, name: unescape(more) },
        "end" => Event::End { id: first },
        "tag" => Event::Tag { id: first, key: unescape(second), value: unescape(last) },
        "mark" => Event::Mark(field(rest)),
        "fact" => {
            // It may be a flag, whose secret an exception will repeat.
            let value = secrets::mask_words(&[unescape(more)]).concat();
            Event::Fact { key: first, value: value.into() }
        }
        "bean" => Event::Bean(wiring::bean(name(first), fields(more)).into()),
        "edge" => Event::Edge(wiring::edge([name(first), name(second)], fields(last))),
        "library" => Event::Library(libraries::library(name(first), fields(more)).into()),
        "context" => Event::Context(first, fields(more).collect()),
        "condition" => {
            let reason = (!last.is_empty()).then(|| message(last));
            Event::Condition(name(first), Condition { outcome: second.parse().ok()?, reason })
        }
        "wait" => {
            let mut words = more.split(' ');
            let mut next = || words.next().map(name);
            let (thread, lock, holder) =
                (next()?, next()?, next().filter(|holder| holder != NOBODY));
            Event::Wait(Wait { thread, lock, holder, deadlocked: first == "deadlocked" })
        }
        "frame" => Event::Frame { id: first.parse().ok()?, text: field(more) },
        "sample" => {
            let mut words = more.splitn(4, ' ');
            Event::Sample(StackDelta {
                is_blocked: first == "blocked",
                cpu: Some(Nanos(words.next()?.parse().ok()?)).filter(|cpu| *cpu >= Nanos::ZERO),
                holder: Some(words.next()?).filter(|holder| *holder != NOBODY).map(field),
                kept: words.next()?.parse().ok()?,
                frames: words.next().unwrap_or_default(),
            })
        }
        "beside" => Event::Beside { thread: name(first), frame_ids: more },
        "call" => Event::Call(Fields(rest)),
        "gauge" => {
            let mut numbers = more.split(' ').map(str::parse::<i64>);
            let classes = numbers.next()?.ok()?;
            let mut next = || numbers.next()?.ok().filter(|number| *number >= 0);
            let (allocated, queued, paused) = (next(), next().map(Nanos), next().map(Nanos));
            let (stolen, waited) = (next().map(Nanos), next().map(Nanos));
            let gauge =
                Gauge { cpu: Some(Nanos(first.parse().ok()?)), classes, ..Gauge::default() };
            Event::Gauge(Gauge { allocated, queued, paused, stolen, waited, ..gauge })
        }
        "totals" => {
            let count = |word: &str| word.parse().ok().map(|it: i64| (it >= 0).then_some(it));
            Event::Totals(Totals { allocated: count(first)?, loaded: count(second)? })
        }
        // A no-break space, from a log viewer's page, has joined it to its first field.
        _ if !verb.is_ascii() => return None,
        _ => Event::Unknown,
    })
}

/// All text of an event is masked here, except a step's, which passes through the builder.
fn field(text: &str) -> Cow<'_, str> {
    match unescape(text) {
        Cow::Borrowed(plain) => secrets::mask(plain),
        Cow::Owned(plain) => secrets::masked(&plain).into(),
    }
}

fn message(text: &str) -> String {
    secrets::mask_message(&unescape(text))
}

fn name(word: &str) -> String {
    field(word).into_owned()
}

fn fields(text: &str) -> impl Iterator<Item = (&str, String)> {
    text.split(' ').filter_map(|field| field.split_once('=')).map(|(key, value)| (key, name(value)))
}

fn unescape(text: &str) -> Cow<'_, str> {
    if !text.contains('\\') {
        return text.into();
    }
    let mut plain = String::with_capacity(text.len());
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let is_escape = |next: &char| letter == '\\' && matches!(next, 'n' | 'r' | 's' | '\\');
        plain.push(match letters.next_if(is_escape) {
            Some('n') => '\n',
            Some('r') => '\r',
            Some('s') => ' ',
            _ => letter,
        });
    }
    plain.into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_timed_line_is_found_behind_a_logs_own_prefix() {
        let event =
            Event::Tag { id: "3", key: "a key".into(), value: "two\nlines \\n C:\\dir".into() };
        let (at, pid, thread) = (Nanos(-5), 7, "1");
        assert_eq!(
            parse(r"12:00 @coldstart/1 -5 7 1 tag 3 a\skey two\nlines \\n C:\dir  "),
            Line::Timed { at, pid, thread, event }
        );
    }

    #[test]
    fn other_lines_are_told_apart() {
        let mark = Line::Untimed(Event::Mark(r"C:\new".into()));
        assert_eq!(parse("Mark  C:\\new \r"), mark);
        assert_eq!(parse("mark"), Line::Other);
        assert_eq!(parse("marker x"), Line::Other);
        assert_eq!(parse("@coldstart/1 soon 7 1 ready"), Line::Malformed);
        assert_eq!(parse("@coldstart/1 1 7 1 begin 4"), Line::Malformed);
        assert_eq!(parse("@coldstart/2 anything"), Line::Newer(2));
    }
}
