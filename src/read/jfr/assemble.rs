//! From a recording's events to one run.

use std::cmp::Reverse;

use super::events::{Events, Jvm, Step};
use crate::model::{
    Clock, Code, Draft, Environment, Nanos, Outcome, Recording, Sampling, SourceKind, StepsBuilder,
    Thread, Warning,
};
use crate::read::{Result, actuator};
use crate::runtime;
use crate::runtime::jvm::environment::agents_and_flags;
use crate::runtime::jvm::spring::names;

/// JFR's default period for samples of running code.
const INTERVAL: Nanos = Nanos::from_millis(20);

/// None without a step.
pub fn recording(mut events: Events) -> Result<Option<Recording>> {
    let jvm = events.jvms.pop();
    let mut steps = std::mem::take(&mut events.steps);
    let after_others = jvm.as_ref().filter(|_| !events.jvms.is_empty());
    steps.retain(|step| after_others.is_none_or(|jvm| step.start >= jvm.start));
    steps.sort_by_key(|step| (step.start, Reverse(step.end), step.id));
    let Some(first) = steps.first() else { return Ok(None) };
    let last_called = |is_it: fn(&str) -> bool| steps.iter().rfind(|step| is_it(&step.name));
    let failed = last_called(|name| name == names::FAILED);
    let (outcome, last) = match (failed, last_called(names::is_ready_step)) {
        (Some(failed), _) => (Outcome::Failed, failed),
        (None, Some(ready)) => (Outcome::Ready, ready),
        _ => (Outcome::Unknown, steps.iter().max_by_key(|step| step.end).unwrap_or(first)),
    };
    let start_up = if outcome == Outcome::Unknown { first.thread } else { last.thread };
    let jvm_start = jvm.as_ref().map(|jvm| jvm.start).filter(|start| *start <= first.start);
    let (zero, end) = (jvm_start.unwrap_or(first.start), last.end);
    let total = end - zero;

    // Only the threads that have steps are the run's.
    let (mut places, mut threads) = (vec![None; events.threads.len()], Vec::new());
    for step in steps.iter().filter(|step| step.start <= end) {
        places[step.thread].get_or_insert_with(|| {
            let name = events.threads[step.thread].clone();
            threads.push(Some(Thread { name, background: step.thread != start_up }));
            threads.len() - 1
        });
    }
    let late = steps.iter().filter(|step| step.start > end).count();
    let built =
        nested(&steps[..steps.len() - late], &places)?.build(zero, end, threads, runtime::classify);

    events.samples.retain_mut(|sample| {
        let place = sample.thread.and_then(|thread| places[thread]);
        sample.thread = place.filter(|_| sample.thread != Some(start_up));
        place.is_some()
    });
    let pauses = events.pauses.iter().filter(|(start, _)| (zero..end).contains(start));
    let sampling = Sampling {
        interval: INTERVAL,
        from: events.from.unwrap_or(zero),
        gc: pauses.map(|(_, length)| *length).reduce(|sum, length| sum + length),
        calls: events.calls,
        samples: events.samples,
        ..Sampling::default()
    };
    let mut run = actuator::run_of(built.steps, outcome, zero, end);
    run.clock = if jvm_start.is_some() { Clock::Process } else { Clock::Application };
    run.sampling = Some(sampling.clipped(zero, total)).filter(|it| !it.samples.is_empty());
    let mut warn = |code, message: &str| run.warnings.push(Warning::new(code, message));
    if first.name != names::STARTING {
        warn(Code::PartialTrace, "the recording lacks the first steps of the start");
    }
    if late > 0 {
        let message = format!("{late} steps began after the start was over, and are left out");
        warn(Code::AfterReady, &message);
    }
    if let jvms @ 2.. = events.jvms.len() + 1 {
        warn(Code::SeveralStarts, &format!("the file is of {jvms} JVMs; this is the last"));
    }
    Ok(Some(actuator::recording_of(run, SourceKind::Jfr, environment(jvm))))
}

/// Many versions of Spring write a step's own id as its parent's, and all share one chain of parents
/// among the threads. So a step's parent is the innermost one that was running on its thread.
fn nested(steps: &[Step], places: &[Option<usize>]) -> Result<StepsBuilder> {
    let mut builder = StepsBuilder::default();
    let mut running = vec![Vec::<(i64, Nanos)>::new(); places.len()];
    for (step, id) in steps.iter().zip(0..) {
        let around = &mut running[step.thread];
        while around.pop_if(|(_, end)| *end < step.end || *end == step.start).is_some() {}
        let parent = around.last().map(|(id, _)| *id);
        let thread = places[step.thread].unwrap_or_default();
        let draft = Draft { id, parent, thread, start: step.start, end: Some(step.end) };
        let handle = builder.add(&step.name, draft)?;
        around.push((id, step.end));
        for (key, value) in tags(&step.tags) {
            builder.tag(handle, key, value);
        }
    }
    Ok(builder)
}

/// Each is `key=value,` with nothing escaped. A comma is a value's own unless a key follows it at once.
fn tags(text: &str) -> Vec<(&str, &str)> {
    let text = text.strip_suffix(',').unwrap_or(text);
    let begins_with_key = |at: &usize| {
        let key = text[*at..]
            .find(|letter: char| !letter.is_ascii_alphanumeric() && !"._-".contains(letter));
        key.is_some_and(|length| length > 0 && text[at + length..].starts_with('='))
    };
    let later = text.match_indices(',').map(|(comma, _)| comma + 1).filter(begins_with_key);
    let starts: Vec<usize> = std::iter::once(0).chain(later).chain([text.len() + 1]).collect();
    starts.windows(2).filter_map(|pair| text[pair[0]..pair[1] - 1].split_once('=')).collect()
}

fn environment(jvm: Option<Jvm>) -> Environment {
    let (version, arguments) = jvm.map_or((None, None), |jvm| (jvm.version, jvm.arguments));
    // "OpenJDK 64-Bit Server VM (17.0.15+6) for linux-amd64 JRE (17.0.15+6), built on ..."
    let jdk = version
        .and_then(|text| Some(text.split_once("JRE (")?.1.split(['+', ')']).next()?.to_owned()));
    // The arguments are joined by spaces, which a value may have too.
    let flags = arguments.map(|text| {
        let mut flags = Vec::from_iter(text.split(" -").map(str::to_owned));
        flags[1..].iter_mut().for_each(|flag| flag.insert(0, '-'));
        agents_and_flags(&flags)
    });
    let (agents, jvm_flags) = flags.unzip();
    let sampling = Some("by JFR".to_owned());
    Environment { jdk, agents, jvm_flags, sampling, ..Environment::default() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tags_value_keeps_its_commas() {
        let text = "beanName=a,b,beanType=Map<K, V>,message=x=1, y=2,,";
        let expected = [("beanName", "a,b"), ("beanType", "Map<K, V>"), ("message", "x=1, y=2,")];
        assert_eq!(tags(text), expected);
        assert_eq!(tags(""), []);
    }
}
