//! Puts further steps among those that a run has.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::{Either, Itertools};

use super::steps::{NO_PARENT, TagText};
use super::{Nanos, Step, StepKind, Steps, Thread};

/// A step of the start-up thread that is another process's. Its texts are masked already.
pub struct Inserted {
    pub name: String,
    pub label: String,
    pub time: Range<Nanos>,
    pub open: bool,
    pub tags: Vec<(&'static str, String)>,
}

impl Steps {
    /// Each new step lies in the one that encloses it, and so does an old one that had no parent.
    /// Of two with the same time, the old or the earlier one is the outer.
    pub fn with(&self, mut new: Vec<Inserted>) -> Self {
        let mut all = Self { steps: Vec::with_capacity(self.len() + new.len()), ..self.clone() };
        let leading = all.threads.iter().position(|it| !it.background).unwrap_or_else(|| {
            all.threads.push(Thread::only());
            all.threads.len() - 1
        });
        let order = |time: Range<Nanos>| (time.start, Reverse(time.end));
        new.sort_by_key(|it| order(it.time.clone()));
        let merged =
            self.iter().map(Either::Left).merge_by(new.into_iter().map(Either::Right), |a, b| {
                let time = |it: &Either<&Step, Inserted>| {
                    it.as_ref().either(|it| it.start..it.end, |it| it.time.clone())
                };
                order(time(a)) <= order(time(b))
            });
        let (mut places, mut open) = (Vec::with_capacity(self.len()), Vec::<usize>::new());
        for step in merged {
            let (index, is_new) = (all.steps.len(), step.is_right());
            let mut step = match step {
                Either::Left(old) => {
                    places.push(index as u32);
                    Step { parent: old.parent().map_or(NO_PARENT, |it| places[it]), ..*old }
                }
                Either::Right(new) => all.step_of(new, leading),
            };
            if !all.is_background(&step) {
                while open.pop_if(|it| all.steps[*it].end <= step.start).is_some() {}
                let around = open.iter().rfind(|it| all.steps[**it].end >= step.end);
                if let Some((around, outer)) = around.map(|at| (*at, &all.steps[*at]))
                    && (is_new || (step.parent == NO_PARENT && outer.kind == StepKind::Process))
                {
                    step.parent = around as u32;
                    step.thread = if is_new { outer.thread } else { step.thread };
                }
                open.push(index);
            }
            all.steps.push(step);
        }
        all
    }

    fn step_of(
        &mut self,
        Inserted { name, label, time, open, tags }: Inserted,
        thread: usize,
    ) -> Step {
        let (first_tag, tag_count) = (self.tags.len() as u32, tags.len() as u32);
        for (key, value) in tags {
            let (key, value) = (self.texts.share(key), self.texts.share(&value));
            self.tags.push(TagText { step: self.steps.len() as u32, key, value });
        }
        Step {
            start: time.start,
            end: time.end,
            open,
            kind: StepKind::Process,
            thread: thread as u32,
            parent: NO_PARENT,
            name: self.texts.share(&name),
            label: self.texts.share(&label),
            first_tag,
            tag_count,
        }
    }
}
