//! The answer of Spring Boot's `/actuator/startup`.

use std::borrow::Cow;

use regex::{Captures, Regex};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::java_time::{self, InstantReader};
use super::json::{self, JsonStream};
use super::{Result, Unreadable};
use crate::model::{
    Code, Draft, Environment, Failure, Instants, Nanos, Outcome, Recording, RecordingHead, Run,
    SourceKind, Steps, StepsBuilder, Thread, Warning, secrets,
};
use crate::runtime;
use crate::runtime::jvm::spring::names;

// Before Boot 3 the endpoint follows the application's own naming strategy, hence the aliases.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Event<'a> {
    #[serde(borrow, alias = "start_time", alias = "start-time")]
    start_time: Option<&'a RawValue>,
    #[serde(borrow, alias = "end_time", alias = "end-time")]
    end_time: Option<&'a RawValue>,
    #[serde(borrow)]
    duration: Option<&'a RawValue>,
    #[serde(borrow, alias = "startup_step", alias = "startup-step")]
    startup_step: StartupStep<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StartupStep<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    /// Absent for step 0 where Jackson is set to leave out default values.
    #[serde(default)]
    id: i64,
    #[serde(alias = "parent_id", alias = "parent-id")]
    parent_id: Option<i64>,
    #[serde(borrow)]
    tags: Option<Vec<Tag<'a>>>,
}

#[derive(Deserialize)]
struct Tag<'a> {
    #[serde(borrow)]
    key: Cow<'a, str>,
    #[serde(borrow)]
    value: Option<Text<'a>>,
}

/// serde borrows a `Cow` only where it is a field's whole type, not inside an `Option`.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Event<'_> {
    /// Where `duration` and `endTime` disagree, `duration` wins.
    fn span(&self, instants: &mut InstantReader) -> Result<(Nanos, Nanos)> {
        let unread = |field: &str, raw: &RawValue| {
            Unreadable::because(format!("this step's {field}, {raw}, is not a time"))
                .advise("Times are ISO-8601, as Spring writes them, or decimal seconds.")
        };
        let mut instant =
            |field, raw: &RawValue| instants.read(raw.get()).ok_or_else(|| unread(field, raw));
        let duration = |raw: &RawValue, beside: &RawValue| {
            java_time::duration(raw.get(), java_time::unit_of_instant(beside.get()))
                .map(|duration| duration.max(Nanos::ZERO))
                .ok_or_else(|| unread("duration", raw))
        };
        match (self.start_time, self.duration, self.end_time) {
            (Some(raw), Some(length), _) => {
                let start = instant("startTime", raw)?;
                Ok((start, start + duration(length, raw)?))
            }
            (Some(start), None, Some(end)) => {
                let start = instant("startTime", start)?;
                Ok((start, instant("endTime", end)?.max(start)))
            }
            (None, Some(length), Some(raw)) => {
                let end = instant("endTime", raw)?;
                Ok((end - duration(length, raw)?, end))
            }
            _ => Err(Unreadable::because("this step needs two of startTime, duration and endTime")),
        }
    }
}

/// The events of a dump, on the wall clock.
#[derive(Default)]
pub struct Timeline {
    steps: StepsBuilder,
    instants: InstantReader,
    /// From the first start to the last end.
    span: Option<(Nanos, Nanos)>,
    ready: Option<Nanos>,
    failed: Option<Nanos>,
    has_id_zero: bool,
}

pub fn timeline(json: &mut JsonStream) -> Result<Timeline> {
    let mut timeline = Timeline::default();
    json.object(|json, key| match key {
        "events" => json.array(|json| {
            json.borrowed(|window| {
                let (event, length) = json::first(window)?;
                Ok((timeline.add(&event)?, length))
            })
        }),
        _ => json.value().map(|IgnoredAny| ()),
    })?;
    Ok(timeline)
}

impl Timeline {
    fn add(&mut self, event: &Event) -> Result<()> {
        let (start, end) = event.span(&mut self.instants)?;
        let step = &event.startup_step;
        let draft = Draft { id: step.id, parent: step.parent_id, thread: 0, start, end: Some(end) };
        let handle = self.steps.add(&step.name, draft)?;
        for tag in step.tags.iter().flatten() {
            let value = tag.value.as_ref().map_or("", |value| &value.0);
            self.steps.tag(handle, &tag.key, value);
        }
        let (first, last) = self.span.unwrap_or((start, end));
        self.span = Some((first.min(start), last.max(end)));
        self.has_id_zero |= step.id == 0;
        // An application that runs inside or before the real one is ready earlier.
        if names::is_ready_step(&step.name) {
            self.ready = self.ready.max(Some(end));
        } else if step.name == names::FAILED {
            self.failed = self.failed.max(Some(end));
        }
        Ok(())
    }

    pub fn into_recording(mut self, fields: &Map<String, Value>) -> Result<Recording> {
        let Some((zero, last)) = self.span else {
            return Err(Unreadable::because("its timeline has no steps").advise(
                "A POST to /actuator/startup empties it. Restart the application, and use GET.",
            ));
        };
        // Boot 2.4.0 to 2.4.5 count from 1 and give roots the parent 0. Later, step 0 is `starting`,
        // which ends first and so is never the step that a full buffer drops.
        if !self.has_id_zero {
            self.steps.treat_as_no_parent(0);
        }
        let (outcome, end) = match (self.failed, self.ready) {
            (Some(failed), _) => (Outcome::Failed, failed),
            (None, Some(ready)) => (Outcome::Ready, ready),
            (None, None) => (Outcome::Unknown, last),
        };
        let built = self.steps.build(zero, end, vec![Some(Thread::only())], runtime::classify);
        let mut run = run_of(built.steps, outcome, zero, end);
        run.warnings.extend(partial_trace(&run, built.orphans));
        if built.late > 0 {
            let (late, after) = (built.late, last - end);
            let message = format!(
                "{late} steps began after the start was over, in the {after} that followed, and are left out"
            );
            run.warnings.push(Warning::new(Code::AfterReady, message));
        }

        let keys = ["springBootVersion", "spring_boot_version"];
        let boot = keys.iter().find_map(|key| Some(fields.get(*key)?.as_str()?.to_owned()));
        Ok(recording_of(run, SourceKind::Actuator, Environment { boot, ..Environment::default() }))
    }
}

/// A run that is known by Spring's steps alone, from `zero` to `end` on the wall clock.
pub fn run_of(steps: Steps, outcome: Outcome, zero: Nanos, end: Nanos) -> Run {
    let (total, application_start) = (end - zero, steps.iter().next().map(|step| step.start));
    let own_ready = (outcome == Outcome::Ready).then_some(total);
    let instants = Instants { application_start, own_ready, ..Instants::default() };
    let failure = (outcome == Outcome::Failed).then(|| failure(&steps));
    Run { outcome, total, started_at: Some(zero), instants, failure, steps, ..Run::default() }
}

/// Of a run from [`run_of`], whose steps tell the rest of its environment.
pub fn recording_of(run: Run, source: SourceKind, environment: Environment) -> Recording {
    let main_class = run.steps.iter().next().and_then(|it| run.steps.tag(it, names::MAIN_CLASS));
    let mut head = RecordingHead::new(source);
    head.recorded_at = run.started_at.map(|zero| zero.0 / 1_000_000);
    head.environment = Environment { main_class: main_class.map(str::to_owned), ..environment };
    head.environment.runtime = runtime::recognise(&run, &head.environment);
    Recording::new(head, run)
}

fn failure(steps: &Steps) -> Failure {
    let failed = steps.iter().rfind(|step| steps.name(step) == names::FAILED);
    let exception = failed.and_then(|step| {
        let class = names::class_in(steps.tag(step, names::EXCEPTION)?);
        let message = steps.tag(step, names::MESSAGE).unwrap_or_default();
        Some(format!("{class}: {message}"))
    });
    Failure { exception: exception.into_iter().collect(), ..Failure::default() }
}

/// A full buffer drops the steps that end last, which are the enclosing ones.
fn partial_trace(run: &Run, orphans: usize) -> Option<Warning> {
    let steps = &run.steps;
    let has_refresh = steps.iter().any(|step| steps.name(step) == names::REFRESH);
    let sign = if orphans > 0 {
        format!("{orphans} steps have lost their parent")
    } else if !has_refresh && run.outcome != Outcome::Failed {
        "there is no refresh step".to_owned()
    } else if run.outcome == Outcome::Unknown {
        "the last steps are missing".to_owned()
    } else {
        return None;
    };
    let message = format!(
        "the trace is partial: {sign}. The buffer was full, filtered or read too early, and the \
         missing steps' time shows as gaps. Raise the capacity of BufferingApplicationStartup."
    );
    Some(Warning::new(Code::PartialTrace, message))
}

/// A dump with the secrets in its tags masked, and every other byte as it was. It is not parsed, so
/// that one which is cut short or strange can still be kept.
pub fn mask_dump(dump: &[u8]) -> String {
    const STRING: &str = r#""(?:[^"\\]|\\.)*""#;
    let tag = format!(r#"(?:("key"\s*:\s*({STRING})\s*,\s*))?("value"\s*:\s*)({STRING})"#);
    let tag = Regex::new(&tag).expect("the pattern is fixed, and the tests compile it");
    let mask = |tag: &Captures| {
        let text = |group| tag.get(group).map_or("", |found| found.as_str());
        let unquoted = |group| serde_json::from_str::<String>(text(group)).unwrap_or_default();
        let value = unquoted(4);
        match secrets::mask_tag(&unquoted(2), &value) {
            masked if masked == value => text(0).to_owned(),
            masked => format!("{}{}{}", text(1), text(3), Value::from(masked)),
        }
    };
    tag.replace_all(&String::from_utf8_lossy(dump), mask).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::made_up::ms;

    fn read(events: &[(&str, &str)]) -> Result<Recording> {
        let events = events.iter().enumerate().map(|(id, (name, times))| {
            format!(r#"{{{times}, "startupStep": {{"id": {id}, "name": "{name}"}}}}"#)
        });
        let text = format!(r#"{{"events": [{}]}}"#, Vec::from_iter(events).join(","));
        let mut json = JsonStream::new(crate::read::text::TextStream::new(text.as_bytes())?);
        timeline(&mut json)?.into_recording(&Map::new())
    }

    #[test]
    fn any_two_of_a_steps_three_times_will_do() {
        for times in [
            r#""startTime": 5, "duration": "PT2S""#,
            r#""startTime": 5, "endTime": 7"#,
            r#""duration": 2, "endTime": 7"#,
        ] {
            let recording = read(&[("a", times)]).unwrap();
            let run = recording.reported();
            assert_eq!((run.started_at, run.total), (Some(ms(5000)), ms(2000)));
        }
        assert!(read(&[("a", r#""startTime": 5"#)]).unwrap_err().to_string().contains("two of"));
    }

    #[test]
    fn a_dump_ends_at_ready_and_says_what_came_after() {
        let recording = read(&[
            ("spring.context.refresh", r#""startTime": 1, "endTime": 3"#),
            ("spring.boot.application.ready", r#""startTime": 3, "endTime": 4"#),
            ("request", r#""startTime": 60, "endTime": 61"#),
        ])
        .unwrap();
        let run = recording.reported();
        assert_eq!((run.outcome, run.total, run.steps.len()), (Outcome::Ready, ms(3000), 2));
        assert!(matches!(&run.warnings[..], [only] if only.is(Code::AfterReady)));
    }

    #[test]
    fn masking_a_dump_changes_only_its_secrets() {
        let dump = r#"[{"key" : "token", "value":"abc"}, {"key":"a","value":"\u0062"}, {"cut"#;
        assert_eq!(mask_dump(dump.as_bytes()), dump.replace("abc", "******"));
    }
}
