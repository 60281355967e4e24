//! A file of event lines, or a log that has them among its own, in the forms that logs are kept in.

mod cri;
mod entry;
mod order;
mod origin;
mod services;
mod table;

use serde_json::Value;

use super::events::{self, EventLog, MARKER};
use super::json::JsonStream;
use super::text::TextStream;
use super::{Place, Result, Unreadable};
use crate::model::Recording;
use crate::model::service::Wanted;
use entry::{Entry, Form};
use origin::Origin;
use services::{Chosen, Services};
use table::Table;

/// Whether text that starts like JSON or markup is a log with event lines, by its first part.
pub fn is_a_log(start: &str) -> bool {
    let mut lines = start.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_a_record = |line: &str| {
        line.ends_with('}') || line.get(1..2).is_some_and(|it| it.parse::<u8>().is_ok())
    };
    lines.next().is_some_and(is_a_record) && lines.any(|line| entry::find_marker(line).is_some())
}

/// Whether a JSON document stands below a Markdown fence or a comment.
pub fn is_json_below_a_note(start: &str) -> bool {
    let (first, rest) = start.split_once('\n').unwrap_or_default();
    let is_a_note = ["```", "//", "/*", "#"].iter().any(|sign| first.starts_with(sign));
    is_a_note && entry::starts_as_json(rest.trim_start()) && !is_a_log(rest)
}

pub fn has_events(json: &Value) -> bool {
    match json {
        Value::String(text) => entry::find_marker(text).is_some(),
        Value::Array(items) => items.iter().any(has_events),
        Value::Object(fields) => fields.values().any(has_events),
        _ => false,
    }
}

/// Reports the last start of one service.
pub fn read(text: TextStream, service: Wanted) -> Result<Recording> {
    let mut reader = Reader::default();
    let is_a_list = text.window().starts_with('[') && entry::starts_as_json(text.window());
    match is_a_list {
        true => reader.json(JsonStream::new(text))?,
        false => reader.lines(text)?,
    }
    reader.finish(service)
}

/// The same, where a first JSON document had to be read to tell that this is a log.
pub fn read_after(first: &Value, json: JsonStream, service: Wanted) -> Result<Recording> {
    let mut reader = Reader::default();
    reader.take(entry::in_json(first), 1)?;
    reader.json(json)?;
    reader.finish(service)
}

#[derive(Default)]
struct Reader {
    services: Services,
    /// The lines without the marker, which are only counted.
    others: EventLog,
    has_header: bool,
    first_damaged: Option<u64>,
    is_cut: bool,
}

impl Reader {
    /// Documents of any layout, and then whatever follows them. Its lines are numbered by entry.
    fn json(&mut self, mut json: JsonStream) -> Result<()> {
        let mut number = 0;
        let mut take = |json: &mut JsonStream| {
            number += 1;
            self.take(entry::in_json(&json.value()?), number)
        };
        while entry::starts_as_json(json.rest()?) {
            if json.is_at(b'[')? { json.array(&mut take)? } else { take(&mut json)? }
        }
        self.lines(json.into_text())
    }

    fn lines(&mut self, mut text: TextStream) -> Result<()> {
        let (mut parts, nobody) = (cri::Parts::default(), Origin::default());
        let mut number = text.place(0).line - 1;
        while let Some((line, is_whole)) = text.line()? {
            number += 1;
            if is_whole && !self.services.is_empty() && entry::is_bare(line) {
                self.services.push(&nobody, line, number)?;
                continue;
            }
            let Some(line) = parts.join(line) else { continue };
            let line = entry::without_colours(&line);
            let marker = entry::find_marker(&line);
            let table = match marker {
                _ if !self.services.is_empty() => None,
                Some(marker) => Table::with_row(&line, marker),
                None => Table::with_header(&line, number),
            };
            if let Some(table) = table {
                return table.read((line.into_owned(), number), text, |it, at| self.take(it, at));
            }
            // A writer that was killed in mid-line may have cut a name or a number short.
            let is_cut = |line: &str| !is_whole && !events::is_whole_without_its_end(line);
            if marker.is_some() {
                let mut entries = entry::in_text(&line);
                let cut = entries.pop_if(|last| match last.form {
                    Form::Bare => is_cut(&last.line),
                    form => form == Form::Damaged && !is_whole,
                });
                self.is_cut |= cut.is_some();
                self.take(entries, number)?;
            } else if is_cut(&line) {
                self.is_cut = true;
            } else {
                self.others.push_stored(&line, number)?;
            }
        }
        self.is_cut |= parts.unfinished().any(|part| entry::find_marker(part).is_some());
        Ok(())
    }

    fn take(&mut self, entries: Vec<Entry>, number: u64) -> Result<()> {
        for Entry { origin, line, form } in entries {
            if form == Form::Damaged {
                self.first_damaged.get_or_insert(number);
                // With no fields it counts as a line that cannot be read.
                self.services.push(&origin, MARKER, number)?;
                continue;
            }
            if let Some(after) = events::header_of(&line).filter(|_| !self.has_header) {
                check_nothing_follows(after.trim(), number)?;
                self.has_header = true;
            }
            self.services.push(&origin, &line, number)?;
        }
        Ok(())
    }

    fn finish(self, service: Wanted) -> Result<Recording> {
        let Chosen { log, service, warning } = self.services.choose(service)?;
        let is_empty = log.processes().is_empty() && !log.has_start();
        if let Some(line) = self.first_damaged.filter(|_| is_empty) {
            return Err(unknown_form("in damaged JSON or quotes", line));
        }
        let mut recording = events::last_start(log, &self.others, self.is_cut, warning)?;
        recording.head.environment.service = service;
        Ok(recording)
    }
}

fn unknown_form(form: &str, line: u64) -> Unreadable {
    Unreadable::because(format!("its event lines are {form}"))
        .advise("Export the log as plain text, JSON, logfmt or CSV.")
        .at(Place { line, column: None })
}

/// A header ends in a number, so it shows whether the log puts text after each line. On other
/// lines that text would pass for a part of a name.
fn check_nothing_follows(after: &str, line: u64) -> Result<()> {
    let form = match after.chars().next() {
        None => return Ok(()),
        Some('\'') => "in single quotes, as in YAML",
        Some('"') => "in quotes that are neither JSON's nor CSV's",
        Some('|' | '│') => "in a table that is drawn with bars",
        Some('<') => "in HTML or XML",
        Some(_) => "followed by other text",
    };
    Err(unknown_form(form, line))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;
    use crate::model::{Clock, Code, Outcome};

    fn log(text: &str) -> Result<Recording> {
        read(TextStream::new(text.as_bytes())?, Wanted::Any)
    }

    const START: &str = "@coldstart/1 1000000 7 1 process 0\n@coldstart/1 5000000 7 1 ready\n";

    #[test]
    fn of_two_starts_with_one_pid_the_last_is_read() {
        let recording =
            log(&format!("{START}other text\n{}", START.replace("5000", "9000"))).unwrap();
        assert_eq!(recording.reported().total, ms(9));
        assert!(recording.reported().warnings[0].is(Code::SeveralStarts));
    }

    #[test]
    fn a_last_line_without_its_end_is_not_believed() {
        let recording = log(START.trim_end()).unwrap();
        assert_eq!(recording.reported().outcome, Outcome::Unknown);
        assert!(recording.reported().warnings[0].is(Code::CutLine));
    }

    #[test]
    fn without_a_header_the_clock_is_not_the_processs() {
        let recording = log(&START.replace("process 0", "mark first")).unwrap();
        let run = recording.reported();
        assert_eq!((run.clock, run.total), (Clock::Application, ms(4)));
    }

    #[test]
    fn lines_that_no_file_can_use_are_refused_by_name() {
        for (text, cause) in [
            ("mark a\nready\n", "have no times"),
            ("@coldstart/2 1\n", "version 2"),
            ("@coldstart/1 x\n", "line 1: none"),
            ("hello\n", "neither"),
        ] {
            assert!(log(text).unwrap_err().to_string().contains(cause), "{cause}");
        }
    }
}
