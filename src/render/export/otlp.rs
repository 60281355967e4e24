//! OTLP/JSON, a trace for each start: <https://opentelemetry.io/docs/specs/otlp/#json-protobuf-encoding>.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;

use serde_json::{Value, json};

use crate::analysis::processes::{PROCESS_STEP, Processes};
use crate::analysis::profile::{Item, Profile};
use crate::model::{Nanos, RecordingHead, Tag, Work};
use crate::render::reports::summary;

const INTERNAL_SPAN: u8 = 1;
const STATUS_ERROR: u8 = 2;

/// A recording, and what is known only where the export is made.
pub struct Export<'a> {
    pub head: &'a RecordingHead,
    pub runs: Vec<Profile<'a>>,
    /// They win over the recording's own.
    pub resource: Vec<(String, String)>,
    /// Since 1970. A run that does not know when it began is taken to have ended now.
    pub now: Nanos,
}

fn attribute(key: &str, value: impl Into<Value>) -> Value {
    // 64-bit integers are written as strings.
    let value = match value.into() {
        Value::Bool(flag) => json!({"boolValue": flag}),
        Value::Number(number) => json!({"intValue": number.to_string()}),
        text => json!({"stringValue": text}),
    };
    json!({"key": key, "value": value})
}

fn work_attributes(work: Work) -> impl Iterator<Item = Value> {
    let Work { allocated_bytes, loaded, cpu_ns, queued_ns, blocked_ns } = work;
    let all = [
        ("coldstart.work.allocated_bytes", allocated_bytes),
        ("coldstart.work.loaded", loaded),
        ("coldstart.work.cpu_ns", cpu_ns),
        ("coldstart.work.queued_ns", queued_ns),
        ("coldstart.work.blocked_ns", blocked_ns),
    ];
    all.into_iter().filter_map(|(key, amount)| Some(attribute(key, amount?)))
}

/// The body of one request.
pub struct Batch {
    pub json: String,
    pub spans: u64,
}

pub fn request(export: &Export) -> Value {
    envelope(export, export.runs.iter().flat_map(|run| spans(run, export.now)).collect())
}

/// The same spans in requests of at most `limit` bytes. A span that is larger by itself goes alone.
pub fn batches(export: &Export, limit: usize) -> impl Iterator<Item = Batch> {
    let room = limit.saturating_sub(envelope(export, Vec::new()).to_string().len());
    let spans = export.runs.iter().flat_map(|run| spans(run, export.now));
    let mut sized = spans.map(|span| (span.to_string().len() + ",".len(), span)).peekable();
    std::iter::from_fn(move || {
        let (mut size, first) = sized.next()?;
        let mut spans = vec![first];
        while let Some((more, span)) = sized.next_if(|(more, _)| size + more <= room) {
            size += more;
            spans.push(span);
        }
        Some(Batch { spans: spans.len() as u64, json: envelope(export, spans).to_string() })
    })
}

fn envelope(Export { head, resource: given, .. }: &Export, spans: Vec<Value>) -> Value {
    let environment = &head.environment;
    let class = environment.main_class.as_deref().and_then(|class| class.rsplit('.').next());
    let program =
        head.command.iter().flatten().next().and_then(|program| program.rsplit(['/', '\\']).next());
    let version = environment.jdk.as_deref().or(environment.runtime_version.as_deref());
    let own = [
        ("service.name", class.or(program).or(Some("unknown_service"))),
        ("process.runtime.version", version),
        ("vcs.ref.head.revision", head.commit.as_deref()),
        ("coldstart.boot", environment.boot.as_deref()),
        ("coldstart.packaging", environment.packaging.as_deref()),
    ];
    let own = own.into_iter().filter(|(key, _)| given.iter().all(|(given, _)| given != key));
    let own = own.filter_map(|(key, value)| Some(attribute(key, value?)));
    let resource: Vec<_> =
        own.chain(given.iter().map(|(key, value)| attribute(key, value.as_str()))).collect();

    let mut scope = json!({"scope": {"name": "coldstart", "version": env!("CARGO_PKG_VERSION")}});
    scope["spans"] = Value::Array(spans);
    let mut request = json!({"resourceSpans": [{"resource": {"attributes": resource}}]});
    request["resourceSpans"][0]["scopeSpans"] = Value::Array(vec![scope]);
    request
}

fn spans(profile: &Profile, now: Nanos) -> Vec<Value> {
    let (run, steps) = (profile.run, &profile.run.steps);
    let zero = run.started_at.unwrap_or(now - run.total);
    // The ids follow from the run, so that a store can tell when one start is sent twice.
    let hash = |salt: u8| {
        BuildHasherDefault::<DefaultHasher>::default().hash_one((salt, zero.0, run.total.0))
    };
    let trace_id = format!("{:016x}{:016x}", hash(0), hash(1));
    let id = |number: usize| format!("{:08x}{:08x}", hash(2) as u32, number + 1);
    let time = |at: Nanos| (zero + at).0.max(0).to_string();
    let span = |number: usize, name: &str, Range { start, end }, attributes: Vec<Value>| {
        json!({
            "traceId": trace_id, "spanId": id(number), "parentSpanId": id(0), "name": name, "kind": INTERNAL_SPAN,
            "startTimeUnixNano": time(start), "endTimeUnixNano": time(end), "attributes": attributes,
        })
    };

    let mut facts = vec![
        attribute("coldstart.outcome", json!(run.outcome)),
        attribute("coldstart.clock", json!(run.clock)),
    ];
    facts.extend(run.bean_count.map(|count| attribute("coldstart.bean_count", count)));
    facts.extend(run.application_time().map(|time| attribute("coldstart.application_ns", time.0)));
    facts.extend(work_attributes(profile.work()));
    let mut root = span(0, "start-up", Nanos::ZERO..run.total, facts);
    root["parentSpanId"] = "".into();
    let marks = run.marks.iter().map(|it| json!({"timeUnixNano": time(it.at), "name": it.name}));
    root["events"] = marks.collect();
    if !run.is_ready() {
        root["status"] = json!({"code": STATUS_ERROR, "message": summary::headline(run)});
    }

    let of_items = profile.items().zip(1..).map(|(item, number)| {
        let mut attributes = vec![attribute("coldstart.self_ns", profile.self_time(item).0)];
        if let Some(step) = item.step().map(|at| &steps[at]) {
            let thread = &steps.threads()[step.thread()];
            let tag = |tag: Tag| attribute(&format!("coldstart.tag.{}", tag.key), tag.value);
            attributes.extend([
                attribute("coldstart.step", steps.name(step)),
                attribute("coldstart.background", thread.background),
                attribute("coldstart.open", step.open),
                attribute("thread.name", thread.name.as_str()),
            ]);
            attributes.extend(steps.tags(step).map(tag));
        } else {
            attributes.push(attribute("coldstart.gap", true));
        }
        attributes.extend(work_attributes(profile.work_by_item.of_item(item)));
        let time = match item {
            Item::Step(at) => steps[at].start..steps[at].end,
            Item::Gap(at) => profile.gaps[at].start..profile.gaps[at].end(),
        };
        let mut span = span(number, profile.label(item), time, attributes);
        span["parentSpanId"] =
            id(profile.parent(item).and_then(Item::step).map_or(0, |at| at + 1)).into();
        span
    });
    // Any other is the program, or has its steps.
    let beside = Processes::of(profile)
        .rows
        .into_iter()
        .filter(|it| it.self_time == Nanos::ZERO && it.parent.is_some());
    let of_processes = beside.zip(profile.items().count() + 1..).filter_map(|(row, number)| {
        let attributes = vec![
            attribute("coldstart.step", PROCESS_STEP),
            attribute("coldstart.background", true),
            attribute("coldstart.count", row.count),
            attribute("process.command_line", row.command),
        ];
        Some(span(number, &row.label, row.start..row.lives.last()?.end, attributes))
    });
    std::iter::once(root).chain(of_items).chain(of_processes).collect()
}
