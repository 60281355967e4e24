//! Takes from a recording's events what tells of the start.

use foldhash::HashMap;

use super::bytes::Result;
use super::chunk::{TickClock, Value};
use crate::model::sampling::{Calls, DEEPEST_STACK, Sample};
use crate::model::{Cause, Nanos, secrets};
use crate::runtime::jvm::spring::names;
use crate::text::phrases::optional;

const STEP: &str = "org.springframework.core.metrics.jfr.FlightRecorderStartupEvent";

/// Two clocks that disagree by more than this are of two JVMs, or the wall clock was set.
const SAME_CLOCK: Nanos = Nanos::from_secs(1);

pub struct Step {
    pub id: i64,
    pub name: String,
    pub tags: String,
    /// An index into the threads.
    pub thread: usize,
    pub start: Nanos,
    pub end: Nanos,
}

pub struct Jvm {
    pub start: Nanos,
    pub version: Option<String>,
    pub arguments: Option<String>,
}

/// Times are on the wall clock, and each `thread` is an index into `threads`.
#[derive(Default)]
pub struct Events {
    pub steps: Vec<Step>,
    pub threads: Vec<String>,
    pub samples: Vec<Sample>,
    pub calls: Calls,
    /// Their starts and lengths.
    pub pauses: Vec<(Nanos, Nanos)>,
    pub jvms: Vec<Jvm>,
    /// When the recording began.
    pub from: Option<Nanos>,
    clock: Option<TickClock>,
    /// A recording can go on for hours after the start.
    is_past_ready: bool,
    thread_by_id: HashMap<i64, usize>,
    frame_by_text: HashMap<String, u32>,
    /// These two are by the keys of one chunk.
    frame_by_method: HashMap<(i64, i64), u32>,
    call_by_trace: HashMap<i64, Option<u32>>,
}

impl Events {
    /// A JVM's ticks go on from chunk to chunk, and one origin for them all keeps the steps nested.
    pub fn begin_chunk(&mut self, clock: TickClock) -> TickClock {
        self.frame_by_method.clear();
        self.call_by_trace.clear();
        let goes_on = |first: &TickClock| {
            (first.instant(clock.start_ticks) - clock.start).0.saturating_abs() < SAME_CLOCK.0
        };
        let Some(first) = self.clock.filter(goes_on) else {
            (self.is_past_ready, self.from) = (false, Some(clock.start));
            return *self.clock.insert(clock);
        };
        let mut latest = self.steps.iter().rev().take(1000);
        self.is_past_ready |= latest.any(|step| names::is_ready_step(&step.name));
        first
    }

    pub fn take(&mut self, name: &str, event: Value, clock: TickClock) -> Result<()> {
        let known = match name {
            STEP => return self.step(event, clock),
            "jdk.JVMInformation" => return self.jvm(event),
            _ if self.is_past_ready => return Ok(()),
            "jdk.GCPhasePause" => {
                return span(event, clock).map(|(from, to)| self.pauses.push((from, to - from)));
            }
            "jdk.ExecutionSample" | "jdk.NativeMethodSample" => None,
            "jdk.ThreadSleep" => Some(Cause::Sleeping),
            "jdk.ThreadPark" => Some(Cause::Waiting),
            "jdk.JavaMonitorEnter" | "jdk.JavaMonitorWait" => Some(Cause::Waiting),
            "jdk.SocketRead" | "jdk.SocketWrite" => Some(Cause::Network),
            "jdk.FileRead" | "jdk.FileWrite" | "jdk.FileForce" => Some(Cause::Disk),
            _ => return Ok(()),
        };
        let (start, end) = span(event, clock)?;
        let thread = if known.is_some() { "eventThread" } else { "sampledThread" };
        let sample = Sample {
            at: start,
            length: known.map(|_| end - start),
            thread: Some(self.thread(event, thread)?),
            call: event.field("stackTrace")?.map_or(Ok(None), |trace| self.call(trace))?,
            cpu: None,
            known,
            holder: event.text(&["previousOwner", "javaName"])?.map(|name| secrets::masked(&name)),
        };
        self.samples.push(sample);
        Ok(())
    }

    fn step(&mut self, event: Value, clock: TickClock) -> Result<()> {
        let (start, end) = span(event, clock)?;
        let step = Step {
            id: event.number("eventId")?.unwrap_or_default(),
            name: event.text(&["name"])?.unwrap_or_default(),
            tags: event.text(&["tags"])?.unwrap_or_default(),
            thread: self.thread(event, "eventThread")?,
            start,
            end,
        };
        self.steps.push(step);
        Ok(())
    }

    /// Each chunk has one.
    fn jvm(&mut self, event: Value) -> Result<()> {
        if let Some(start) = event.number("jvmStartTime")?.map(Nanos::from_millis)
            && self.jvms.last().is_none_or(|last| last.start != start)
        {
            let version = event.text(&["jvmVersion"])?;
            let arguments = event.text(&["jvmArguments"])?;
            self.jvms.push(Jvm { start, version, arguments });
        }
        Ok(())
    }

    fn thread(&mut self, event: Value, field: &str) -> Result<usize> {
        let id = event.field(field)?.map_or(Ok(None), |thread| thread.number("javaThreadId"))?;
        let id = id.unwrap_or_default();
        if let Some(known) = self.thread_by_id.get(&id) {
            return Ok(*known);
        }
        let name = event.text(&[field, "javaName"])?.filter(|name| !name.is_empty());
        self.threads.push(name.map_or(format!("thread {id}"), |name| secrets::masked(&name)));
        self.thread_by_id.insert(id, self.threads.len() - 1);
        Ok(self.threads.len() - 1)
    }

    fn call(&mut self, trace: Value) -> Result<Option<u32>> {
        if let Some(known) = trace.key.and_then(|key| self.call_by_trace.get(&key)) {
            return Ok(*known);
        }
        let mut call = None;
        for frame in trace.array("frames", DEEPEST_STACK)?.into_iter().rev() {
            if let Some(method) = frame.field("method")? {
                let frame = self.frame(method, frame.number("lineNumber")?.unwrap_or_default())?;
                call = Some(self.calls.add_call(call, frame));
            }
        }
        self.call_by_trace.extend(trace.key.map(|key| (key, call)));
        Ok(call)
    }

    /// JFR keeps no names of source files, so a frame has its line alone.
    fn frame(&mut self, method: Value, line: i64) -> Result<u32> {
        if let Some(known) = method.key.and_then(|key| self.frame_by_method.get(&(key, line))) {
            return Ok(*known);
        }
        let class = method.text(&["type", "name", "string"])?.unwrap_or_default().replace('/', ".");
        let name = method.text(&["name", "string"])?.unwrap_or_default();
        let place = optional((line > 0).then(|| format!("(line {line})")));
        let entry = self.frame_by_text.entry(format!("{class}.{name}{place}"));
        let frame = *entry.or_insert_with_key(|text| self.calls.add_frame(text.clone()));
        self.frame_by_method.extend(method.key.map(|key| ((key, line), frame)));
        Ok(frame)
    }
}

fn span(event: Value, clock: TickClock) -> Result<(Nanos, Nanos)> {
    let start = event.number("startTime")?.unwrap_or_default();
    let duration = event.number("duration")?.unwrap_or_default().max(0);
    Ok((clock.instant(start), clock.instant(start.saturating_add(duration))))
}
