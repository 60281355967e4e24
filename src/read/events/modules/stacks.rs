//! From the places of a trace to frames.

use foldhash::HashMap;

use super::libraries::Libraries;
use crate::model::sampling::{DEEPEST_STACK, Glimpse, Sample};
use crate::model::{Sampling, secrets};
use crate::runtime::trace::{Place, Sources, Trace};
use crate::runtime::vocabulary::Vocabulary;

pub struct Namer<'a> {
    pub sources: &'a mut dyn Sources,
    pub libraries: &'a mut Libraries,
    pub vocabulary: &'a Vocabulary,
}

impl Namer<'_> {
    pub fn frame(&mut self, Place { source, function, location }: &Place) -> String {
        let origin = self.sources.of_source(source);
        self.libraries.list(&origin, 0);
        let joint = if (self.vocabulary.is_file)(&origin.label) { '#' } else { '.' };
        secrets::masked(&format!("{}{joint}{function}({location})", origin.label))
    }

    /// On the trace's clock. None unless the probe sampled.
    pub fn sampling<'t>(&mut self, trace: &'t Trace) -> Option<Sampling> {
        let interval = trace.interval()?;
        let gc = Some(trace.pauses.iter().map(|(_, time)| time.end - time.start).sum());
        let from = trace.facts.time("why.from").unwrap_or(trace.attached);
        let mut sampling =
            Sampling { interval, from, until: trace.exit, gc, ..Sampling::default() };
        let mut frames = HashMap::<&Place, u32>::default();
        let mut call_of = |stack: &'t [Place]| {
            stack.iter().take(DEEPEST_STACK).rev().fold(None, |caller, place| {
                let add = || sampling.calls.add_frame(self.frame(place));
                let frame = *frames.entry(place).or_insert_with(add);
                Some(sampling.calls.add_call(caller, frame))
            })
        };
        for glimpse in &trace.beside {
            let Some(call) = call_of(&glimpse.stack) else { continue };
            let thread = secrets::masked(&glimpse.thread);
            let known = glimpse.state.cause();
            sampling.beside.push(Glimpse { at: glimpse.at, thread, call, cpu: None, known });
        }
        for sample in &trace.samples {
            let (at, cpu, call) = (sample.at, sample.cpu, call_of(&sample.stack));
            let holder = sample.holder.as_deref().map(secrets::masked);
            let known = sample.state.cause();
            sampling.samples.push(Sample { at, call, cpu, known, holder, ..Sample::default() });
        }
        Some(sampling)
    }
}
