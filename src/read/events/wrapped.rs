//! The lines of a coldstart that is a container's entrypoint.
//!
//! It sends its finished recording, and not what that was made from, since the names and versions of libraries come
//! from files that only the container has.

// On the thread `probe:wrapper`:
//
// - `process START`: it began, at this time in nanoseconds since 1970. The latest start is the one that is read.
// - `part START INDEX COUNT DATA`: one of that many parts of the recording, gzipped and in Base64. They may come in any
//   order.
// - `note TEXT`, `error TEXT`: a hint for whoever reads the log, and why nothing was measured.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::BufWriter;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::write::GzEncoder;

use super::line::{self, Fields, Line};
use crate::model::{Nanos, Recording};
use crate::read::recording::stored;
use crate::read::{Result, Unreadable};
use crate::runtime::probe::wrapper_line;

/// A pipe takes a line of up to 4 KiB in one piece.
const PART_BYTES: usize = 2700;

/// A start is known by when its wrapper began, on the wall clock.
#[derive(Debug, PartialEq)]
pub enum Told {
    Began(Nanos),
    Part {
        start: Nanos,
        index: usize,
        count: usize,
        data: String,
    },
    Error(String),
    Note(String),
    Output(String),
    /// These two are what a recording does not keep.
    LastLine(String),
    Port(u16),
}

impl Told {
    pub fn line(&self, at: Nanos, pid: u32) -> String {
        let line = |verb, fields: &[&dyn Display]| wrapper_line(at, pid, verb, fields);
        match self {
            Self::Began(start) => line("process", &[&start.0]),
            Self::Part { start, index, count, data } => {
                line("part", &[&start.0, index, count, data])
            }
            Self::Error(text) => line("error", &[text]),
            Self::Note(text) => line("note", &[text]),
            Self::Output(text) => line("output", &[text]),
            Self::LastLine(text) => line("last", &[text]),
            Self::Port(port) => line("port", &[port]),
        }
    }

    pub fn in_line(text: &str) -> Option<Self> {
        let Line::Wrapper(fields) = line::parse(text) else { return None };
        Self::of(fields)
    }

    pub(super) fn of(mut fields: Fields) -> Option<Self> {
        Some(match &*fields.word()? {
            "process" => Self::Began(fields.time()?),
            "part" => Self::Part {
                start: fields.time()?,
                index: fields.number()?,
                count: fields.number()?,
                data: fields.word()?,
            },
            "error" => Self::Error(fields.rest()),
            "note" => Self::Note(fields.rest()),
            "output" => Self::Output(fields.rest()),
            "last" => Self::LastLine(fields.rest()),
            "port" => Self::Port(fields.number()?),
            _ => return None,
        })
    }
}

pub fn parts(recording: &Recording, start: Nanos) -> Vec<Told> {
    let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    serde_json::to_writer(BufWriter::new(&mut packer), recording).expect("it is written to memory");
    let bytes = packer.finish().expect("it is written to memory");
    let (chunks, count) = (bytes.chunks(PART_BYTES).enumerate(), bytes.len().div_ceil(PART_BYTES));
    chunks
        .map(|(index, it)| Told::Part { start, index, count, data: BASE64_STANDARD.encode(it) })
        .collect()
}

/// What has come of the latest start, in any order.
#[derive(Default)]
pub struct Records {
    start: Option<Nanos>,
    /// Whether there were others before it.
    pub has_earlier: bool,
    count: usize,
    parts: BTreeMap<usize, String>,
    error: Option<String>,
}

impl Records {
    pub fn is_empty(&self) -> bool {
        self.start.is_none()
    }

    pub fn take(&mut self, told: Told) {
        if let Told::Began(start) | Told::Part { start, .. } = told {
            let has_earlier = self.has_earlier || self.start.is_some_and(|it| it != start);
            if Some(start) > self.start {
                *self = Self { start: Some(start), ..Self::default() };
            }
            self.has_earlier = has_earlier;
        }
        match told {
            Told::Part { start, index, count, data } if Some(start) == self.start => {
                self.count = count;
                self.parts.insert(index, data);
            }
            Told::Error(why) => self.error = Some(why),
            _ => {}
        }
    }

    pub fn is_last_whole(&self) -> bool {
        self.count > 0 && self.parts.len() == self.count
    }

    pub fn last(&self) -> Result<Recording> {
        let lost = |cause: String| {
            Unreadable::because(cause)
                .advise("Take the log again, whole and with no limit on the length of a line.")
        };
        match (&self.error, self.parts.len()) {
            (Some(why), 0) => {
                return Err(Unreadable::because(format!(
                    "coldstart wrap could not measure its last start: {why}"
                )));
            }
            (None, 0) => {
                return Err(Unreadable::because("its last start is not over, or its container was killed")
                    .advise("coldstart wrap writes when the program is ready, fails, times out or is told to stop. After a restart, kubectl logs needs --previous."));
            }
            (_, some) if !self.is_last_whole() => {
                return Err(lost(format!(
                    "it has only {some} of the {} lines of its last start",
                    self.count
                )));
            }
            _ => {}
        }
        let bytes: Vec<_> = self
            .parts
            .values()
            .map(|it| BASE64_STANDARD.decode(it))
            .collect::<std::result::Result<_, _>>()
            .map_err(|_| lost("a line of its last start is cut or changed".to_owned()))?;
        stored(&bytes.concat()[..])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::{self, ms};

    fn lines(start: i64) -> Vec<String> {
        let mut random = fastrand::Rng::with_seed(1);
        let names = Vec::from_iter((0..400).map(|_| format!("bean{}", random.u64(..))));
        let recording =
            made_up::beans(start, &Vec::from_iter(names.iter().map(|it| (&**it, 1))), &[]);
        let all = [Told::Began(ms(start))].into_iter().chain(parts(&recording, ms(start)));
        all.map(|it| it.line(ms(1), 1)).collect()
    }

    fn total(lines: &[String]) -> Result<Nanos> {
        let mut records = Records::default();
        lines.iter().filter_map(|it| Told::in_line(it)).for_each(|it| records.take(it));
        Ok(records.last()?.reported().total)
    }

    #[test]
    fn the_latest_start_is_read_in_any_order_and_only_whole() {
        let mut all = [lines(100), lines(200)].concat();
        assert!(all.len() > 6 && all.iter().all(|it| it.len() < 4096));
        for (damaged, cause) in [
            (all[..all.len() - 1].to_vec(), "it has only"),
            ([lines(100), lines(200)[..1].to_vec()].concat(), "is not over"),
            (all.iter().map(|it| it[..it.len().min(1001)].to_owned()).collect(), ""),
        ] {
            assert!(total(&damaged).unwrap_err().to_string().contains(cause), "{cause}");
        }
        fastrand::Rng::with_seed(2).shuffle(&mut all);
        assert_eq!(total(&all).unwrap(), ms(600));
    }
}
