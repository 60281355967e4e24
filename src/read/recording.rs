//! A recording that coldstart saved. It passes through the builder like any other source, so a
//! damaged one cannot break what the model promises.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::json::{self, JsonStream};
use super::text::TextStream;
use super::{Result, Unreadable, migrate};
use crate::model::system::Leg;
use crate::model::{
    Draft, Nanos, Process, Recording, Run, StepsBuilder, StoredStep, Thread, context, gauge,
    secrets,
};
use crate::runtime;

/// A run that is read but not yet understood: the version may come after it.
#[derive(Default)]
pub struct StoredRun {
    fields: Map<String, Value>,
    steps: StepsBuilder,
    threads_used: usize,
}

/// Where nothing else can be meant.
pub fn stored(input: impl std::io::Read) -> Result<Recording> {
    let (mut json, mut fields, mut all) =
        (JsonStream::new(TextStream::new(input)?), Map::new(), Vec::new());
    json.object(|json, key| match key {
        "runs" => runs(json).map(|runs| all = runs),
        _ => json.value().map(|value| drop(fields.insert(key.to_owned(), value))),
    })?;
    json.end()?;
    assemble(fields, all)
}

pub fn runs(json: &mut JsonStream) -> Result<Vec<StoredRun>> {
    let mut runs = Vec::new();
    json.array(|json| {
        let mut run = StoredRun::default();
        json.object(|json, key| match key {
            "steps" => json.array(|json| {
                json.borrowed(|window| {
                    let (step, length) = json::first(window)?;
                    Ok((run.add(&step)?, length))
                })
            }),
            _ => json.value().map(|value| drop(run.fields.insert(key.to_owned(), value))),
        })?;
        runs.push(run);
        Ok(())
    })?;
    Ok(runs)
}

pub fn assemble(fields: Map<String, Value>, runs: Vec<StoredRun>) -> Result<Recording> {
    let head = understand(fields.into())?;
    let mut runs = runs.into_iter().map(StoredRun::into_run);
    let first = runs.next().ok_or_else(|| damaged("it has no runs"))?;
    let mut recording = Recording::new(head, first?);
    for run in runs {
        recording.push(run?);
    }
    Ok(migrate::recording(recording))
}

impl StoredRun {
    /// For one that is small enough to have been read whole.
    fn of(value: Value) -> Result<Self> {
        let mut run = Self { fields: understand(value)?, ..Self::default() };
        let steps = run.fields.remove("steps");
        for step in steps.iter().filter_map(Value::as_array).flatten() {
            run.add(&StoredStep::deserialize(step).map_err(damaged)?)?;
        }
        Ok(run)
    }

    fn add(&mut self, step: &StoredStep) -> Result<()> {
        let draft = Draft {
            id: step.id,
            parent: step.parent,
            thread: step.thread,
            start: step.start_ns,
            end: (!step.open).then_some(step.start_ns + step.total_ns),
        };
        let handle = self.steps.add(&step.name, draft)?;
        for tag in &step.tags {
            self.steps.tag(handle, &tag.key, &tag.value);
        }
        self.threads_used = self.threads_used.max(step.thread.saturating_add(1));
        Ok(())
    }

    fn into_run(mut self) -> Result<Run> {
        let threads: Vec<Thread> =
            self.fields.remove("threads").map_or(Ok(Vec::new()), understand)?;
        let [of_requests, of_processes] = ["firstRequests", "processes"].map(|key| {
            let items =
                self.fields.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten();
            Vec::from_iter(items.map(|it| it.get_mut("seen").map(Value::take)))
        });
        migrate::run(&mut self.fields);
        let mut run: Run = understand(self.fields.into())?;
        let requests = run.first_requests.iter_mut().map(|it| &mut it.seen).zip(of_requests);
        let processes = run.processes.iter_mut().map(|it| &mut it.seen).zip(of_processes);
        for (place, seen) in requests.chain(processes) {
            *place = seen.map(|seen| Self::of(seen)?.into_run()).transpose()?;
        }
        if threads.len() < self.threads_used {
            return Err(damaged("a step names a thread that its run does not have"));
        }
        let is_there = |process: &Process| {
            process.parent.is_none_or(|it| it < run.processes.len())
                && process.threads.iter().all(|it| *it < threads.len())
        };
        if !run.processes.iter().all(is_there) {
            return Err(damaged("a process names a parent or a thread that its run does not have"));
        }
        let legs = &run.critical_path;
        let is_sound = |leg: &Leg| {
            leg.process < run.processes.len() && Nanos::ZERO <= leg.start && leg.start <= leg.end
        };
        if !legs.iter().all(is_sound)
            || !legs.iter().flat_map(|it| [it.start, it.end]).chain([run.total]).is_sorted()
                && !legs.is_empty()
        {
            return Err(damaged(
                "its critical path is out of order, or names a process that it does not have",
            ));
        }
        if run.gauges.iter().any(|it| it.thread.is_some_and(|it| it >= threads.len())) {
            return Err(damaged("a gauge names a thread that its run does not have"));
        }
        if run.total < Nanos::ZERO {
            return Err(damaged("a run has a negative totalNs"));
        }
        if run.sampling.as_ref().is_some_and(|sampling| !sampling.is_sound(threads.len())) {
            let cause = "its samples name a frame, a call or a thread that it does not have";
            return Err(damaged(cause));
        }
        run.sampling = run.sampling.map(|sampling| sampling.clipped(Nanos::ZERO, run.total));
        gauge::clip(&mut run.gauges, Nanos::ZERO, run.total);
        context::clip(&mut run.contexts, Nanos::ZERO, run.total);
        let threads = threads.into_iter().map(Some).collect();
        run.steps = self.steps.build(Nanos::ZERO, run.total, threads, runtime::classify).steps;
        run.marks.retain(|mark| (Nanos::ZERO..=run.total).contains(&mark.at));
        run.marks.sort_by_key(|mark| mark.at);
        Ok(run)
    }
}

/// Whoever wrote the file may have known fewer forms of a secret.
fn understand<T: DeserializeOwned>(mut value: Value) -> Result<T> {
    secrets::mask_strings(&mut value);
    serde_json::from_value(value).map_err(damaged)
}

fn damaged(cause: impl std::fmt::Display) -> Unreadable {
    Unreadable::because(format!("the recording is damaged: {cause}"))
        .advise("Record it again with `coldstart run`.")
}
