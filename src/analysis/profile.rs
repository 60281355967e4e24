//! Where one run's time went.

use super::phases::{Slice, phases_and_gaps};
use super::self_time::attribute;
use crate::model::{Nanos, Run};

/// The phases sum to the run's total. So do the gaps and the self times of the steps that are not
/// background.
pub struct Profile<'a> {
    pub run: &'a Run,
    /// By step.
    pub self_times: Vec<Nanos>,
    pub phases: Vec<Slice>,
    pub gaps: Vec<Slice>,
}

impl<'a> Profile<'a> {
    pub fn of(run: &'a Run) -> Self {
        let attribution = attribute(run);
        let (phases, gaps) = phases_and_gaps(run, &attribution.uncovered);
        Self { run, self_times: attribution.self_times, phases, gaps }
    }
}
