//! Chrome's trace events, which Perfetto reads:
//! <https://perfetto.dev/docs/getting-started/other-formats>.

use std::io::{self, Write};
use std::ops::Range;

use serde_json::{Map, Value, json};

use crate::analysis::processes::Processes;
use crate::analysis::profile::{Item, Profile, stacks};
use crate::model::Nanos;
use crate::render::reports::summary;
use crate::text::json;

const PROCESS: u32 = 1;

fn micros(time: Nanos) -> f64 {
    time.0 as f64 / 1e3
}

struct Track {
    /// None for the phases' track.
    thread: Option<usize>,
    name: String,
    /// The ends of the slices that are open on it, the innermost last.
    ends: Vec<Nanos>,
}

impl Track {
    /// Slices on a track must nest.
    fn takes(&mut self, start: Nanos, end: Nanos) -> bool {
        while self.ends.pop_if(|open| *open <= start).is_some() {}
        let nests = self.ends.last().is_none_or(|open| end <= *open);
        self.ends.extend(nests.then_some(end));
        nests
    }
}

pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let (run, steps) = (profile.run, &profile.run.steps);
    let track = |thread, name: &str| Track { thread, name: name.to_owned(), ends: Vec::new() };
    let mut tracks = vec![track(None, "phases")];
    let threads = steps.threads();
    tracks.extend(threads.iter().enumerate().map(|(index, it)| track(Some(index), &it.name)));
    let start_up = threads.iter().position(|thread| !thread.background).map(|thread| thread + 1);
    let start_up = start_up.unwrap_or_else(|| {
        tracks.push(track(None, "main"));
        tracks.len() - 1
    });

    let slice = |category: &str, track: usize, name: &str, start: Nanos, total: Nanos| json!({"ph": "X", "cat": category, "pid": PROCESS, "tid": track + 1, "name": name, "ts": micros(start), "dur": micros(total)});
    let phases = profile.phases.iter().map(|it| slice("phase", 0, &it.name, it.start, it.total));
    let mut events = Vec::from_iter(phases);
    let with_work = |mut event: Value, item| {
        let work = profile.work_by_item.of_item(item);
        if !work.is_unknown() {
            event["args"]["work"] = json!(work);
        }
        event
    };
    events.extend(profile.gaps.iter().enumerate().map(|(index, gap)| {
        with_work(slice("gap", start_up, &gap.name, gap.start, gap.total), Item::Gap(index))
    }));
    let frames = |item, track| {
        let spans = stacks::method_spans(profile, item).into_iter();
        spans.map(move |(name, at)| slice("frame", track, name, at.start, at.end - at.start))
    };
    events.extend((0..profile.gaps.len()).flat_map(|gap| frames(Item::Gap(gap), start_up)));
    for (index, (step, self_time)) in steps.iter().zip(&profile.self_times).enumerate() {
        let thread = Some(step.thread());
        let fitting = tracks
            .iter_mut()
            .position(|track| track.thread == thread && track.takes(step.start, step.end));
        let fitting = fitting.unwrap_or_else(|| {
            let name = format!("{} (overlapping)", threads[step.thread()].name);
            tracks.push(Track { thread, name, ends: vec![step.end] });
            tracks.len() - 1
        });
        let tags: Map<String, Value> =
            steps.tags(step).map(|tag| (tag.key.into(), tag.value.into())).collect();
        let mut event = slice("step", fitting, steps.label(step), step.start, step.total());
        event["args"] =
            json!({"step": steps.name(step), "selfNs": self_time, "open": step.open, "tags": tags});
        events.push(with_work(event, Item::Step(index)));
        events.extend(frames(Item::Step(index), fitting));
    }
    events.extend(run.marks.iter().map(|mark| {
        json!({"ph": "i", "s": "p", "cat": "mark", "pid": PROCESS, "tid": 1, "name": mark.name, "ts": micros(mark.at)})
    }));
    let named = |kind: &str, track: usize, name: &str| json!({"ph": "M", "name": kind, "pid": PROCESS, "tid": track + 1, "args": {"name": name}});
    events.push(named("process_name", 0, &summary::headline(run)));
    events.extend(tracks.iter().enumerate().map(|(at, it)| named("thread_name", at, &it.name)));
    events.extend(processes(profile));
    let mut trace = json!({"displayTimeUnit": "ms"});
    trace["traceEvents"] = events.into();
    json::write(&trace, 2, out)
}

/// Each command is a process of the trace, with its parts of the critical path inside its lives.
fn processes(profile: &Profile) -> Vec<Value> {
    let mut events = Vec::new();
    for (row, pid) in Processes::of(profile).rows.iter().zip(PROCESS + 1..) {
        let slice = |name: &str, time: &Range<Nanos>| json!({"ph": "X", "cat": "process", "pid": pid, "tid": pid, "name": name, "ts": micros(time.start), "dur": micros(time.end - time.start)});
        events.push(json!({"ph": "M", "name": "process_name", "pid": pid, "tid": pid, "args": {"name": row.command}}));
        events.extend(row.lives.iter().map(|time| slice(&row.label, time)));
        events.extend(row.legs.iter().map(|(time, wait)| {
            slice(&wait.map_or("running".to_owned(), |kind| format!("wait: {kind}")), time)
        }));
    }
    events
}
