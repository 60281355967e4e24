//! Puts the steps of a trace among the program's own spans.

use std::ops::Range;

use foldhash::HashMap;

use super::libraries::Module;
use crate::model::{Draft, Nanos, Run, Steps, StepsBuilder, Thread};
use crate::runtime;
use crate::runtime::trace::{MAIN, Part};
use crate::runtime::vocabulary::{BUNDLE, FAILED, FATAL, IMPORTED_BY, MODULE, PART, Vocabulary};

/// A line without a time gets that of its arrival, which is no later than this.
const ARRIVAL: Nanos = Nanos::from_millis(100);

/// On the run's clock. What has not ended lasts for ever.
pub struct Span<'a> {
    name: &'a str,
    tags: Vec<(String, String)>,
    thread: Lane,
    time: Range<Nanos>,
    /// For one of the program's own, its index among those.
    own: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Lane {
    Own(usize),
    Traced(u64),
}

impl<'a> Span<'a> {
    pub fn of_module(module: &Module, zero: Nanos, vocabulary: &'a Vocabulary) -> Self {
        let load = module.load;
        let tags = [
            (MODULE, Some(&*module.label)),
            (PART, (load.part != Part::Whole).then(|| load.part.into())),
            (IMPORTED_BY, module.importer.as_deref()),
            (FAILED, load.has_failed.then_some("true")),
            (FATAL, load.is_fatal.then_some("true")),
            (BUNDLE, load.is_bundle.then_some("true")),
        ];
        let tags = tags.into_iter().filter_map(|(key, value)| Some((key.into(), value?.into())));
        Self {
            name: vocabulary.module_step,
            tags: tags.collect(),
            thread: Lane::Traced(load.thread),
            time: load.start - zero..load.end.map_or(Nanos::MAX, |end| end - zero),
            own: None,
        }
    }

    pub fn of_runtime(name: &'a str, label: &str, thread: u64, time: Range<Nanos>) -> Self {
        let tags = vec![(PART.to_owned(), label.to_owned())];
        Self { name, tags, thread: Lane::Traced(thread), time, own: None }
    }
}

/// The run's own spans, and these.
pub fn together(run: &Run, traced: Vec<Span>) -> Steps {
    let own = &run.steps;
    let own_spans = own.iter().enumerate().map(|(index, step)| {
        let (thread, end) =
            (&own.threads()[step.thread()], if step.open { Nanos::MAX } else { step.end });
        let is_late = thread.name == Thread::UNTIMED && !thread.background;
        Span {
            name: own.name(step),
            tags: own.tags(step).map(|tag| (tag.key.into(), tag.value.into())).collect(),
            thread: Lane::Own(step.thread()),
            time: if is_late { true_start(step.start..end, &traced) } else { step.start }..end,
            own: Some(index),
        }
    });
    let mut spans = Vec::from_iter(own_spans);
    spans.extend(traced);
    spans.sort_by_key(|span| span.time.start);

    let (mut threads, mut places) = (own.threads().to_vec(), HashMap::default());
    let (mut builder, mut ids) = (StepsBuilder::default(), vec![None; own.len()]);
    let mut running = HashMap::<Option<usize>, Vec<usize>>::default();
    for (id, span) in spans.iter().enumerate() {
        let thread = match span.thread {
            Lane::Own(thread) => thread,
            Lane::Traced(thread) => *places.entry(thread).or_insert_with(|| {
                let other = Thread { name: format!("thread {}", threads.len()), background: true };
                threads.push(if thread == MAIN { Thread::only() } else { other });
                threads.len() - 1
            }),
        };
        let around = running.entry(threads[thread].background.then_some(thread)).or_default();
        while around.pop_if(|outer| spans[*outer].time.end <= span.time.start).is_some() {}
        let innermost =
            around.last().copied().filter(|it| span.own.is_none() || spans[*it].own.is_none());
        let told = span.own.and_then(|index| ids[own[index].parent()?]);
        around.push(id);
        span.own.inspect(|index| ids[*index] = Some(id));
        let (parent, end) = (innermost.max(told).map(|it| it as i64), Some(span.time.end));
        let draft = Draft { id: id as i64, parent, thread, start: span.time.start, end };
        let Ok(handle) = builder.add(span.name, draft) else { break };
        span.tags.iter().for_each(|(key, value)| builder.tag(handle, key, value));
    }
    let threads = threads.into_iter().map(Some).collect();
    builder.build(Nanos::ZERO, run.total, threads, runtime::classify).steps
}

/// A span around an import may seem to begin inside it, and would then take its time.
fn true_start(time: Range<Nanos>, traced: &[Span]) -> Nanos {
    let crossed = traced.iter().filter(|it| {
        it.thread == Lane::Traced(MAIN)
            && it.time.contains(&time.start)
            && it.time.end <= time.end
            && time.start - it.time.start <= ARRIVAL
    });
    crossed.map(|it| it.time.start).min().unwrap_or(time.start)
}
