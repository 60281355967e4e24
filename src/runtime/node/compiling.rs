//! Gives V8's compiling to the file that it compiles. The stack has only the file that asked for that one.

use super::sources::TOP_LEVEL;
use crate::runtime::trace::{Load, MAIN, Part, Place, Sample, State, Trace};

/// What it compiles through `vm` is no file.
pub fn is_by_program(sample: &Sample) -> bool {
    sample.stack.first().is_some_and(|it| it.source == "node:vm")
}

/// The loads and the samples must be in order.
pub fn assign(trace: &mut Trace) {
    let timed = trace.loads.iter().filter(|it| it.thread == MAIN && it.part != Part::Evaluation);
    let (mut loads, mut running) = (timed.peekable(), Vec::<&Load>::new());
    for sample in trace.samples.iter_mut().filter(|it| it.state == State::Compiling) {
        running.extend(std::iter::from_fn(|| loads.next_if(|it| it.start <= sample.at)));
        while running.pop_if(|it| it.end.is_some_and(|end| end <= sample.at)).is_some() {}
        if let Some(load) = running.last().filter(|_| !is_by_program(sample)) {
            sample.stack = vec![Place::in_file(&load.name, TOP_LEVEL, 1)];
        }
    }
}
