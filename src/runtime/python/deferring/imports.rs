//! The imports of a run, by library.

use crate::model::{Run, Step, StepKind};

pub fn library_of(module: &str) -> &str {
    module.split('.').next().unwrap_or(module)
}

/// Those that are inside no other import of their own library.
pub fn outermost(run: &Run) -> impl Iterator<Item = &Step> {
    let steps = &run.steps;
    let library =
        |step: &Step| (step.kind == StepKind::Module).then(|| library_of(steps.label(step)));
    steps.iter().filter(move |step| {
        let mut around = std::iter::successors(step.parent(), |at| steps[*at].parent());
        library(step).is_some_and(|own| around.all(|at| library(&steps[at]) != Some(own)))
    })
}
