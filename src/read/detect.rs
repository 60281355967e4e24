//! Tells the kind of an input from its content, and hands it to that reader.

use std::io::Read;

use serde_json::{Map, Value};

use super::json::JsonStream;
use super::text::{self, TextStream};
use super::{Result, Unreadable, actuator, http, jfr, logs, mistaken, wiring};
use crate::model::service::Wanted;
use crate::model::{
    BASELINE_VERSION, Baseline, Conditions, RECORDING_VERSION, Recording, RecordingHead, Run,
    Wiring,
};

pub enum Content {
    Recording(Box<Recording>),
    Baseline(Box<Baseline>),
}

pub fn recording(input: impl Read) -> Result<Recording> {
    recording_of(input, Wanted::Any)
}

/// `service` picks one from a log that has several, here and below.
pub fn recording_of(input: impl Read, service: Wanted) -> Result<Recording> {
    match any(input, service)? {
        Content::Recording(recording) => Ok(*recording),
        Content::Baseline(_) => Err(Unreadable::because("it is a baseline, which holds no whole run")
            .advise("`coldstart trend` and `coldstart diff` read it, and `coldstart baseline --import` carries its history over.")),
    }
}

pub fn baseline(input: impl Read) -> Result<Baseline> {
    let Content::Baseline(baseline) = any(input, Wanted::Any)? else {
        let how = "`coldstart baseline FILE` makes a baseline of it.";
        return Err(Unreadable::because("it is a recording of a run, not a baseline").advise(how));
    };
    Ok(*baseline)
}

/// By its beginning alone, so that one which is damaged further on counts too.
pub fn is_baseline(input: impl Read) -> bool {
    let text = text::unpacked(input).and_then(|(_, input)| TextStream::new(input));
    let Ok(mut text) = text else { return false };
    let is_json = text.peek_past_space().is_ok_and(|first| first == Some(b'{'));
    let kind = text.window().split_once("\"kind\"").and_then(|(_, rest)| rest.split('"').nth(1));
    is_json && kind.map_or(text.window().contains("\"trendHistory\""), |it| it == Baseline::KIND)
}

pub fn any(input: impl Read, service: Wanted) -> Result<Content> {
    parse(input, service)?.map_err(|fields| mistaken::json(&fields))
}

/// The bean graph, and the recording that it is from if it is no dump.
pub fn wired(input: impl Read, service: Wanted) -> Result<(Wiring, Option<Recording>)> {
    const SOURCES: &str = "The wiring comes from a recording of `coldstart run`, /actuator/beans, or WireDoctor's baseline.";
    let refuse = |cause, advice: &str| Err(Unreadable::because(cause).advise(advice));
    match parse(input, service)? {
        Ok(Content::Recording(recording)) if recording.reported().edges.is_some() => {
            let Run { beans, edges, conditions, .. } = recording.reported().clone();
            let edges = edges.unwrap_or_default();
            Ok((Wiring { beans, edges, conditions, main_class: None }, Some(*recording)))
        }
        Ok(Content::Baseline(baseline)) if baseline.is_wiredoctors => {
            Ok((wiring::wiredoctors(&baseline.written)?, None))
        }
        Ok(Content::Recording(_)) => refuse(
            "it has times, and no bean graph",
            &format!("{SOURCES} Beside /actuator/beans, --timings takes a file like this one."),
        ),
        Ok(_) => refuse("it is a baseline, which keeps only what the gates need", SOURCES),
        Err(fields) if wiring::has(&fields, &["beans"]) => Ok((wiring::beans(fields)?, None)),
        Err(fields) => Err(mistaken::other_json(&fields, "it is JSON, but has no beans", SOURCES)),
    }
}

pub fn conditions(input: impl Read) -> Result<Conditions> {
    const NOT_IT: &str = "it is not the answer of /actuator/conditions";
    let Err(fields) = parse(input, Wanted::Any)? else { return Err(Unreadable::because(NOT_IT)) };
    if wiring::has(&fields, &wiring::CONDITION_KEYS) {
        return wiring::conditions(fields);
    }
    Err(mistaken::other_json(&fields, NOT_IT, "--conditions takes /actuator/conditions."))
}

/// The content, or the fields of some other JSON object.
type Parsed = Result<Content, Map<String, Value>>;

fn parse(input: impl Read, service: Wanted) -> Result<Parsed> {
    let (head, input) = text::unpacked(input)?;
    if head == jfr::MAGIC {
        return jfr::read(input).map(|recording| Ok(Content::Recording(recording.into())));
    }
    let mut text = TextStream::new(input)?;
    skip_headers(&mut text)?;
    match text.peek_past_space()? {
        None => Err(Unreadable::because("it is empty")
            .advise("If a command wrote it, look at that command's errors. A JVM that is killed leaves its JFR file empty.")),
        Some(b'{') if !logs::is_a_log(text.window()) => json_document(JsonStream::new(text), service),
        Some(b'<') if !logs::is_a_log(text.window()) => Err(mistaken::conflict(text.window().as_bytes())
            .unwrap_or_else(|| mistaken::markup(text.window()))),
        Some(_) if logs::is_json_below_a_note(text.window()) => {
            Err(Unreadable::because("it has a Markdown fence or a comment above its JSON")
                .advise("Keep only the JSON."))
        }
        Some(_) => logs::read(text, service).map(|recording| Ok(Content::Recording(recording.into()))),
    }
}

/// Those that `curl -i` puts above a body. A redirect, a proxy or `100 Continue` each add a block,
/// and only the last one's status counts.
fn skip_headers(text: &mut TextStream) -> Result<()> {
    let mut status = None;
    while text.peek_past_space()?.is_some() && text.window().starts_with("HTTP/") {
        let first = text.line()?.map_or("", |(line, _)| line);
        status = first.split(' ').nth(1).and_then(|code| code.parse().ok());
        while text.line()?.is_some_and(|(line, _)| !line.trim().is_empty()) {}
    }
    match status {
        None | Some(200..300) => Ok(()),
        Some(status) => Err(http::refusal(status)),
    }
}

/// JSON's keys come in any order, so the kind is known only when a telling one appears.
fn json_document(mut json: JsonStream, service: Wanted) -> Result<Parsed> {
    let mut fields = Map::<String, Value>::new();
    let (mut timeline, mut runs, mut reference) = (None, None, None);
    json.object(|json, key| {
        match key {
            "timeline" if json.is_at(b'{')? => timeline = Some(actuator::timeline(json)?),
            "reference" if json.is_at(b'{')? => reference = Some(json.value()?),
            "runs" if json.is_at(b'[')? => {
                check_kind(&fields)?;
                runs = Some(super::recording::runs(json)?);
            }
            _ => drop(fields.insert(key.to_owned(), json.value()?)),
        }
        Ok(())
    })?;
    check_kind(&fields)?;
    let is_baseline = super::baseline::is_one(&fields);
    let is_known = timeline.is_some() || runs.is_some() || fields.contains_key("contexts");
    if !is_baseline && !is_known && (json.is_at(b'{')? || fields.values().any(logs::has_events)) {
        let recording = logs::read_after(&fields.into(), json, service)?;
        return Ok(Ok(Content::Recording(recording.into())));
    }
    json.end()?;
    let recording = match (timeline, runs) {
        _ if is_baseline => {
            return Ok(Ok(Content::Baseline(super::baseline::assemble(fields, reference)?.into())));
        }
        (Some(timeline), _) => timeline.into_recording(&fields)?,
        (None, Some(runs)) if fields.contains_key("kind") => {
            super::recording::assemble(fields, runs)?
        }
        _ => return Ok(Err(fields)),
    };
    Ok(Ok(Content::Recording(recording.into())))
}

/// Refuses coldstart's reports, and stored files that this version would misread.
fn check_kind(fields: &Map<String, Value>) -> Result<()> {
    let Some(version) = fields.get("schemaVersion").and_then(Value::as_u64) else {
        return Ok(());
    };
    let newest = match fields.get("kind").and_then(Value::as_str) {
        Some(RecordingHead::KIND) => RECORDING_VERSION,
        Some(Baseline::KIND) | None => BASELINE_VERSION,
        Some(_) => {
            let cause = "it is a report, not a recording or a baseline";
            let how =
                "`coldstart run` saves the recording as coldstart.json, or where --save says.";
            return Err(Unreadable::because(cause).advise(how));
        }
    };
    if version > newest.into() {
        return Err(Unreadable::because(format!(
            "it has format version {version}, from a newer coldstart; this one reads up to {newest}"
        ))
        .advise("Upgrade coldstart."));
    }
    Ok(())
}
