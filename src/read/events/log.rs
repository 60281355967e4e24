//! Takes in event lines one by one, from a file or from a program that is starting.

use foldhash::HashMap;

use super::clock::Arrival;
use super::lane::Lane;
use super::libraries;
use super::line::{self, Event, Fields, Line};
use super::modules::lines::{Traces, is_of_failure};
use super::process::Process;
use super::system::Sampled;
use super::wrapped::{Records, Told};
use crate::model::{Draft, Gauge, Mark, Nanos, StepsBuilder, Thread, secrets};
use crate::read::{Result, Unreadable};
use crate::runtime::probe::PROBE_THREAD;
use crate::runtime::trace::Trace;

/// Each mark is a phase, and no one reads more than this.
const MAX_MARKS: usize = 10_000;

/// How much a running program may tell. A file has the limits of any input instead.
const LIVE_LINES: u64 = 500_000;
const LIVE_BYTES: u64 = 64 << 20;
/// The same for the lines of probes' threads, over all processes.
const TRACED_BYTES: u64 = 256 << 20;

/// Two libraries in one process each write a header, and may not agree on its start to the tick.
const SAME_START: Nanos = Nanos::from_millis(50);

#[derive(Default)]
pub struct EventLog {
    /// For a live run: when the program was spawned, on the clock of the arrival times.
    spawned: Option<Nanos>,
    /// What the wall clock is ahead of that one.
    pub epoch: Nanos,
    pub(super) processes: Vec<Process>,
    pub(super) lanes: Vec<Lane>,
    pub(super) steps: StepsBuilder,
    pub(super) traces: Traces,
    pub(super) sampled: Sampled,
    pub(super) wrapped: Records,
    pub(super) skipped: Skipped,
    by_pid: HashMap<Option<u32>, usize>,
    /// Open steps by process and id, as handle and lane. Untimed steps of one name can nest.
    open: HashMap<(usize, String), Vec<(usize, usize)>>,
    lines: u64,
    bytes: u64,
    traced_bytes: u64,
    are_traces_closed: bool,
    hears_failures: bool,
}

/// Counts of the lines that were not used.
#[derive(Default)]
pub(super) struct Skipped {
    pub malformed: u64,
    pub first_malformed: Option<u64>,
    pub untimed: u64,
    /// The lines of a log that are no events.
    pub other: u64,
    pub capped: u64,
}

impl EventLog {
    pub fn live(spawned: Nanos) -> Self {
        Self { spawned: Some(spawned), ..Self::default() }
    }

    fn arrival(&self, at: Option<Nanos>) -> Option<Arrival> {
        Some(Arrival { at: at?, spawned: self.spawned?, epoch: self.epoch })
    }

    pub fn processes(&self) -> &[Process] {
        &self.processes
    }

    pub fn traces(&self) -> &[Trace] {
        &self.traces.all
    }

    /// Whether any process has told of a start-up, or has had a probe to tell of it.
    pub fn has_start(&self) -> bool {
        self.has_timeline() || !self.traces().is_empty() || !self.wrapped.is_empty()
    }

    pub fn has_timeline(&self) -> bool {
        self.processes.iter().any(|it| it.has_timeline() && !it.is_job)
    }

    /// When the last line without a time came in.
    pub fn last_arrival(&self) -> Option<Nanos> {
        self.by_pid.get(&None).map(|script| self.processes[*script].last_event)
    }

    pub fn has_events_after(&self, at: Nanos) -> bool {
        self.processes.iter().any(|process| process.last_event > at)
    }

    /// A line of a file, where other text may stand between the events.
    pub fn push_stored(&mut self, text: &str, number: u64) -> Result<()> {
        self.lines = number - 1;
        self.push(text, None)
    }

    /// Whole lines that a running program has just written. Nothing that it writes ends the run.
    pub fn push_live(&mut self, lines: &[u8], arrival: Nanos) {
        let is_flood = self.lines > LIVE_LINES || self.bytes > LIVE_BYTES;
        let kept = if is_flood {
            let has_room = self.traced_bytes <= TRACED_BYTES;
            let traced = lines_with(lines, PROBE_THREAD).filter(|it| {
                has_room && matches!(line::parse(&String::from_utf8_lossy(it)), Line::Traced { .. })
            });
            last_words(lines).chain(traced).collect::<Vec<_>>()
        } else {
            lines.split_inclusive(|byte| *byte == b'\n').collect()
        };
        self.skipped.capped +=
            memchr::memchr_iter(b'\n', lines).count().saturating_sub(kept.len()) as u64;
        for line in kept {
            let line = String::from_utf8_lossy(line);
            if self.push(line.trim_end_matches(['\n', '\r']), Some(arrival)).is_err() {
                self.skip_malformed();
            }
        }
    }

    /// Lines on a probe's thread that coldstart has written itself, and that no cap drops.
    pub fn push_seen(&mut self, lines: &str) {
        for line in lines.lines() {
            match line::parse(line) {
                Line::Traced { at, pid, thread, fields } => {
                    self.traces.take(at, pid, thread, fields, None)
                }
                Line::System { at, pid, fields } => self.sampled.take(at, pid, fields),
                _ => None,
            };
        }
    }

    pub fn set_job(&mut self, pid: u32, is_job: bool) {
        if let Some(index) = self.by_pid.get(&Some(pid)) {
            self.processes[*index].is_job = is_job;
        }
    }

    /// What a probe sees from now on is how the program is stopped.
    pub fn close_traces(&mut self) {
        self.are_traces_closed = true;
    }

    /// Whether closed traces still take the lines that tell of a failure.
    pub fn hear_failures(&mut self, does: bool) {
        self.hears_failures = does;
    }

    /// A mark that was seen from outside.
    pub fn push_mark(&mut self, name: &str, at: Nanos) {
        let process = self.process_of(None, at, None, None);
        self.mark(process, &secrets::mask(name), at);
    }

    pub fn skip_malformed(&mut self) {
        self.skipped.malformed += 1;
        self.skipped.first_malformed.get_or_insert(self.lines);
    }

    fn push(&mut self, text: &str, arrival: Option<Nanos>) -> Result<()> {
        let line = line::parse(text);
        if arrival.is_some() && matches!(line, Line::Traced { .. }) {
            self.traced_bytes += text.len() as u64;
        } else {
            self.lines += 1;
            self.bytes += text.len() as u64;
        }
        match (line, arrival) {
            (Line::Traced { .. }, _) if self.traced_bytes > TRACED_BYTES => {
                self.skipped.capped += 1
            }
            (Line::Traced { at, pid, thread, fields }, _) => {
                let arrival = self.arrival(arrival);
                let is_heard = !self.are_traces_closed
                    || (self.hears_failures && is_of_failure(Fields(fields.0)));
                if is_heard && self.traces.take(at, pid, thread, fields, arrival).is_none() {
                    self.skip_stray();
                }
            }
            (Line::System { at, pid, fields }, None) => {
                if self.sampled.take(at, pid, fields).is_none() {
                    self.skip_stray();
                }
            }
            (Line::Wrapper(fields), None) => {
                Told::of(fields).into_iter().for_each(|it| self.wrapped.take(it))
            }
            (Line::Timed { at, pid, thread, event }, _) => {
                let process = self.process_of(Some(pid), at, Some(&event), arrival);
                let writer = &mut self.processes[process];
                if let Some(arrival) = arrival.filter(|_| writer.offset != Nanos::ZERO) {
                    writer.clock.see(at, arrival);
                }
                self.apply(process, thread, at, event)?;
            }
            (Line::Untimed(event), Some(at)) => {
                let process = self.process_of(None, at, None, arrival);
                self.apply(process, Thread::UNTIMED, at, event)?;
            }
            (Line::Untimed(_), None) => self.skipped.untimed += 1,
            (Line::Newer(version), _) => {
                let cause =
                    format!("its event lines have version {version}, from a newer coldstart");
                return Err(Unreadable::because(cause).advise("Upgrade coldstart."));
            }
            (Line::Malformed, _)
            | (Line::Other | Line::System { .. } | Line::Wrapper(_), Some(_)) => {
                self.skip_malformed()
            }
            (Line::Other, None) => self.skipped.other += 1,
            (Line::Blank, _) => {}
        }
        Ok(())
    }

    fn process_of(
        &mut self,
        pid: Option<u32>,
        at: Nanos,
        event: Option<&Event>,
        arrival: Option<Nanos>,
    ) -> usize {
        if let Some(&known) = self.by_pid.get(&pid) {
            let Some(Event::Process { start }) = event else { return known };
            // A container's program has the same pid at each start.
            let process = &self.processes[known];
            let apart = process.start.map(|known| known - process.offset - *start);
            let is_same = apart.is_some_and(|apart| apart.0.saturating_abs() <= SAME_START.0);
            if is_same && (arrival.is_some() || !process.is_over()) {
                return known;
            }
        }
        let offset = self.arrival(arrival).map_or(Nanos::ZERO, |it| it.offset(at..at, None));
        let (first_event, last_event) = (at + offset, at + offset);
        self.processes.push(Process { pid, offset, first_event, last_event, ..Process::default() });
        self.by_pid.insert(pid, self.processes.len() - 1);
        self.processes.len() - 1
    }

    /// A process's first thread is its start-up thread, until another takes the lead.
    fn lane_of(&mut self, process: usize, thread: &str) -> usize {
        let (lanes, by_thread) = (&mut self.lanes, &mut self.processes[process].lanes);
        let lane = by_thread.get(thread).copied().unwrap_or_else(|| {
            by_thread.insert(thread.to_owned(), lanes.len());
            lanes.push(Lane::new(process, thread.to_owned()));
            lanes.len() - 1
        });
        if *self.processes[process].lead.get_or_insert(lane) == lane {
            lanes[lane].has_led = true;
        }
        lane
    }

    /// `at` is on the process's own clock.
    fn apply(&mut self, index: usize, thread: &str, at: Nanos, event: Event) -> Result<()> {
        let lane = self.lane_of(index, thread);
        let process = &mut self.processes[index];
        let at = at + process.offset;
        process.first_event = process.first_event.min(at);
        process.last_event = process.last_event.max(at);
        match event {
            Event::Process { start } => {
                process.start.get_or_insert((start + process.offset).min(at));
            }
            Event::Thread(name) => self.lanes[lane].name = name.into_owned(),
            Event::Lead => self.lead(index, lane, at),
            Event::Begin { id, name } => self.begin(lane, id, &name, at)?,
            Event::Tag { id, key, value } => {
                match self.open.get(&(index, id.to_owned())).and_then(|s| s.last()) {
                    Some(&(handle, _)) => self.steps.tag(handle, &key, &value),
                    None => self.skip_stray(),
                }
            }
            Event::End { id } => self.end(lane, id, at),
            Event::Mark(name) => self.mark(index, &name, at),
            Event::Ready(name) if !process.is_over() => {
                process.ready = Some(at);
                // A desktop program's `main` hands over to the thread that paints.
                let follows = |lead: usize| self.lanes[lane].follows(&self.lanes[lead]);
                if process.lead.is_some_and(follows) {
                    self.lanes[lane].has_led = true;
                }
                if !name.is_empty() {
                    process.marks.push(Mark { name: name.into_owned(), at });
                }
            }
            Event::Failed(exception) if process.failed.is_none() => {
                process.failed = Some(at);
                process.exception = exception.lines().map(str::to_owned).collect();
            }
            Event::Stack(stack) => {
                process.stack = stack.lines().map(|line| line.to_owned().into()).collect()
            }
            Event::Fact { key, value } => process.facts.add(key, value.into_owned()),
            Event::Bean(bean) => process.beans.push(*bean),
            Event::Edge(edge) => process.edges.push(edge),
            Event::Condition(name, condition) => _ = process.conditions.insert(name, condition),
            Event::Library(library) => libraries::add(&mut process.libraries, *library),
            Event::Context(id, fields) => process.contexts.add(id, at, fields),
            Event::Wait(wait) => process.waits.push(wait),
            Event::Frame { id, text } => process.samples.frame(id, &text),
            Event::Sample(delta) => {
                if process.samples.sample(lane, at, delta).is_none() {
                    self.skip_stray();
                }
            }
            Event::Beside { thread, frame_ids } => {
                if process.samples.glimpse(at, thread, frame_ids).is_none() {
                    self.skip_stray();
                }
            }
            Event::Call(fields) => process.calls.extend(process.samples.call(at, fields)),
            Event::Gauge(gauge) => process.gauges.push(Gauge { at, thread: Some(lane), ..gauge }),
            Event::Totals(totals) => process.totals.push((at, totals)),
            Event::Done => process.done += 1,
            Event::Ready(_) => process.is_ready_twice = true,
            Event::Failed(_) | Event::Unknown => {}
        }
        Ok(())
    }

    /// The start-up thread has moved, and what it left open ends here.
    fn lead(&mut self, process: usize, lane: usize, at: Nanos) {
        let previous = self.processes[process].lead.replace(lane);
        self.lanes[lane].has_led = true;
        if let Some(previous) = previous.filter(|previous| *previous != lane) {
            for handle in std::mem::take(&mut self.lanes[previous].open) {
                self.steps.end(handle, at);
            }
        }
    }

    fn begin(&mut self, lane: usize, id: &str, name: &str, at: Nanos) -> Result<()> {
        let parent = self.lanes[lane].innermost().map(|parent| parent as i64);
        let draft =
            Draft { id: self.steps.len() as i64, parent, thread: lane, start: at, end: None };
        let handle = self.steps.add(name, draft)?;
        let process = self.lanes[lane].process;
        self.lanes[lane].begin(handle, at);
        self.processes[process].has_steps = true;
        let same_id = self.open.entry((process, id.to_owned())).or_default();
        self.processes[process].has_id_twice |= !same_id.is_empty();
        same_id.push((handle, lane));
        Ok(())
    }

    /// A step may end on another thread than it began on. A bare `end` ends the innermost.
    fn end(&mut self, lane: usize, id: &str, at: Nanos) {
        let key = (self.lanes[lane].process, id.to_owned());
        let step = match self.open.get_mut(&key) {
            None if id.is_empty() => self.lanes[lane].innermost().map(|handle| (handle, lane)),
            same_id => same_id.and_then(Vec::pop),
        };
        if self.open.get(&key).is_some_and(Vec::is_empty) {
            self.open.remove(&key);
        }
        let Some((handle, lane)) = step else { return self.skip_stray() };
        self.steps.end(handle, at);
        self.lanes[lane].end(handle, at);
    }

    fn mark(&mut self, process: usize, name: &str, at: Nanos) {
        let marks = &mut self.processes[process].marks;
        if marks.len() < MAX_MARKS {
            marks.push(Mark { name: name.to_owned(), at });
        } else {
            self.skipped.capped += 1;
        }
    }

    /// A line about a step that is not open, which is no fault once beginnings are being dropped.
    fn skip_stray(&mut self) {
        if self.skipped.capped > 0 {
            self.skipped.capped += 1;
        } else {
            self.skip_malformed();
        }
    }
}

/// Of a flood, only the first line of each kind that ends a start. The rest is not even split into
/// lines, since a program can write them faster than that.
fn last_words(lines: &[u8]) -> impl Iterator<Item = &[u8]> {
    ["ready", "failed", "done"].into_iter().filter_map(|verb| {
        lines_with(lines, verb).find(|line| match line::parse(&String::from_utf8_lossy(line)) {
            Line::Timed { event, .. } | Line::Untimed(event) => {
                matches!(event, Event::Ready(_) | Event::Failed(_) | Event::Done)
            }
            _ => false,
        })
    })
}

fn lines_with<'a>(lines: &'a [u8], text: &'a str) -> impl Iterator<Item = &'a [u8]> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = done + memchr::memmem::find(&lines[done..], text.as_bytes())?;
        done = at + memchr::memchr(b'\n', &lines[at..])?;
        Some(&lines[memchr::memrchr(b'\n', &lines[..at]).map_or(0, |end| end + 1)..done])
    })
}
