//! Takes event lines out of what a log has put around them: a prefix, colours, JSON or logfmt.

use std::borrow::Cow;

use serde_json::{Deserializer, Value};

use super::origin::{self, Origin};
use crate::read::events::MARKER;

const ESCAPE: char = '\u{1b}';

/// Each shipper that a line passes may wrap it once more.
const DEEPEST: u32 = 8;
/// How many brackets of a prefix are tried as the start of JSON.
const MOST_TRIES: usize = 3;

pub struct Entry {
    pub origin: Origin,
    pub line: String,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// It runs to the end of the log's line.
    Bare,
    /// Its end was marked, so nothing of it is missing.
    Enclosed,
    /// It is in JSON or quotes that cannot be read.
    Damaged,
}

/// Where the first event line begins. JSON may have escaped its slash, once for each wrapping.
pub fn find_marker(text: &str) -> Option<usize> {
    let name = MARKER.trim_end_matches('/');
    text.match_indices(name).map(|(at, _)| at).find(|at| {
        let after = text[at + name.len()..].trim_start_matches('\\');
        ["/", "u002f", "u002F"].iter().any(|slash| after.starts_with(slash))
    })
}

/// Whether it is an event line with nothing around it.
pub fn is_bare(line: &str) -> bool {
    line.starts_with(MARKER) && memchr::memchr(ESCAPE as u8, line.as_bytes()).is_none()
}

/// Whether it begins as an object or a list of entries does, and not as `[INFO]` or `{main}`.
pub fn starts_as_json(text: &str) -> bool {
    let next = |skipped: &[char]| text[1..].trim_start_matches(skipped).chars().next();
    match text.as_bytes().first() {
        Some(b'{') => next(&[' ', '\t', '\r', '\n']) == Some('"'),
        Some(b'[') => matches!(next(&[' ', '\t', '\r', '\n', '[']), Some('"' | '{')),
        _ => false,
    }
}

pub fn without_colours(line: &str) -> Cow<'_, str> {
    match line.contains(ESCAPE) {
        true => anstream::adapter::strip_str(line).to_string().into(),
        false => line.into(),
    }
}

pub fn in_text(text: &str) -> Vec<Entry> {
    in_lines(text, 0)
}

pub fn in_json(value: &Value) -> Vec<Entry> {
    in_value(value, 0)
}

/// A store may keep a message in two fields, as it came and as it was parsed.
pub fn add_unless_repeated(entries: &mut Vec<Entry>, more: Vec<Entry>) {
    let last = &entries[entries.len().saturating_sub(more.len())..];
    if !last.iter().map(|it| &it.line).eq(more.iter().map(|it| &it.line)) {
        entries.extend(more);
    }
}

fn in_lines(text: &str, depth: u32) -> Vec<Entry> {
    text.lines().flat_map(|line| in_line(&without_colours(line), depth)).collect()
}

fn in_line(line: &str, depth: u32) -> Vec<Entry> {
    let (mut entries, mut rest, mut around) = (Vec::new(), line, String::new());
    while let Some(marker) = find_marker(rest) {
        let (start, end, found) = enclosed(rest, marker, depth).unwrap_or_else(|| {
            let line = rest[marker..].to_owned();
            let is_quoted = opening_quote(&rest[..marker]).is_some_and(|quote| {
                quote == 0 || rest[..quote].trim_end().ends_with(['=', ':']) && quote + 1 == marker
            });
            let is_bare = line.starts_with(MARKER) && !is_quoted;
            let form = if is_bare { Form::Bare } else { Form::Damaged };
            (marker, rest.len(), vec![Entry { origin: Origin::default(), line, form }])
        });
        add_unless_repeated(&mut entries, found);
        around += &rest[..start];
        rest = &rest[end..];
    }
    if !entries.is_empty() {
        let origin = origin::of_text(&(around + rest));
        entries.iter_mut().for_each(|entry| entry.origin.put_inside(&origin));
    }
    entries
}

/// The start and the end of the JSON or the quotes that hold the marker, and the entries in them.
fn enclosed(line: &str, marker: usize, depth: u32) -> Option<(usize, usize, Vec<Entry>)> {
    let before = &line[..marker];
    let brackets = before.match_indices(['{', '[']).map(|(at, _)| at);
    let brackets = brackets.filter(|at| starts_as_json(&line[*at..])).take(MOST_TRIES);
    // logfmt quotes as JSON does.
    let mut starts = brackets.chain(opening_quote(before)).filter(|_| depth < DEEPEST);
    starts.find_map(|start| {
        let mut values = Deserializer::from_str(&line[start..]).into_iter::<Value>();
        let (value, end) = (values.next()?.ok()?, start + values.byte_offset());
        // A doubled quote is CSV's, whose backslashes are no escapes.
        (end > marker && !line[end..].starts_with('"'))
            .then(|| (start, end, in_value(&value, depth + 1)))
    })
}

/// The quote that is still open at the end of this text.
fn opening_quote(text: &str) -> Option<usize> {
    let (mut open, mut bytes) = (None, text.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => open = open.xor(Some(at)),
            b'\\' => drop(bytes.next()),
            _ => {}
        }
    }
    open
}

fn in_value(value: &Value, depth: u32) -> Vec<Entry> {
    match value {
        Value::String(text) if find_marker(text).is_some() => enclose(in_lines(text, depth)),
        Value::Array(items) => items.iter().flat_map(|item| in_value(item, depth)).collect(),
        Value::Object(fields) => {
            let (mut entries, mut labels) = (Vec::new(), Vec::new());
            for (key, value) in fields {
                match in_value(value, depth) {
                    found if found.is_empty() => add_labels(key.clone(), value, &mut labels),
                    found => add_unless_repeated(&mut entries, found),
                }
            }
            if !entries.is_empty() {
                let origin = origin::of_fields(labels);
                entries.iter_mut().for_each(|entry| entry.origin.put_inside(&origin));
            }
            entries
        }
        _ => Vec::new(),
    }
}

pub fn enclose(mut entries: Vec<Entry>) -> Vec<Entry> {
    let bare = entries.iter_mut().filter(|entry| entry.form == Form::Bare);
    bare.for_each(|entry| entry.form = Form::Enclosed);
    entries
}

fn add_labels<'a>(path: String, value: &'a Value, labels: &mut Vec<(String, &'a str)>) {
    match value {
        Value::String(text) => labels.push((path, text)),
        Value::Array(items) if items.len() == 1 => add_labels(path, &items[0], labels),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, it)| add_labels(format!("{path}.{key}"), it, labels));
        }
        _ => {}
    }
}
