//! Cuts a run into a few consecutive slices, and names the gaps that lie in each.

use std::ops::Range;

use schemars::JsonSchema;
use serde::Serialize;

use crate::model::{Nanos, Outcome, Run};
use crate::runtime::terms::Phase;

pub const ENGINE: &str = "engine";
pub const LAUNCHER: &str = "launcher";
pub const SERVING: &str = "serving";

/// The marks libraries' first mark, which is named for the time before it.
const RUNTIME_STARTING: &str = "runtime starting";

/// A phase or a gap.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Slice {
    pub name: String,
    #[serde(rename = "startNs")]
    pub start: Nanos,
    #[serde(rename = "totalNs")]
    pub total: Nanos,
}

impl Slice {
    pub fn end(&self) -> Nanos {
        self.start + self.total
    }
}

/// The phases, which sum to the run's total, and the `uncovered` time cut at their borders.
pub fn phases_and_gaps(
    run: &Run,
    own: Option<Vec<Phase>>,
    uncovered: &[Range<Nanos>],
) -> (Vec<Slice>, Vec<Slice>) {
    let first = [(ENGINE, run.instants.engine_end), (LAUNCHER, run.instants.program_start)];
    let mut plan = Vec::from_iter(
        first.iter().filter(|it| it.1.is_some()).map(|(name, at)| Phase::new(name, name, *at)),
    );
    plan.extend(own.unwrap_or_else(|| of_marks(run)));
    plan.push(last_phase(run));

    let (mut phases, mut gaps) = (Vec::<Slice>::new(), Vec::new());
    let mut uncovered = uncovered.iter().peekable();
    for phase in plan {
        let start = phases.last().map_or(Nanos::ZERO, Slice::end);
        if start == run.total && !phases.is_empty() {
            break;
        }
        let end = phase.end.unwrap_or(run.total).clamp(start, run.total);
        while let Some(gap) = uncovered.peek().filter(|gap| gap.start < end) {
            let from = gap.start.max(start);
            let total = gap.end.min(end) - from;
            if total > Nanos::ZERO {
                gaps.push(Slice { name: phase.gap_name.clone(), start: from, total });
            }
            if gap.end > end {
                break;
            }
            uncovered.next();
        }
        phases.push(Slice { name: phase.name, start, total: end - start });
    }
    (phases, gaps)
}

/// What is left after the last border that the run has.
fn last_phase(run: &Run) -> Phase {
    match (run.instants.own_ready, run.outcome) {
        (Some(_), _) => Phase::new(SERVING, SERVING, None),
        (None, Outcome::Ready) => Phase::new("ready", "until ready", None),
        (None, _) => Phase::new("unfinished", "until the end", None),
    }
}

fn of_marks(run: &Run) -> Vec<Phase> {
    let until = |name: &str, at| match name {
        RUNTIME_STARTING => Phase::new(name, name, Some(at)),
        _ => Phase::new(name, &format!("until {name}"), Some(at)),
    };
    let mut plan: Vec<_> = run.marks.iter().map(|mark| until(&mark.name, mark.at)).collect();
    let last_mark = run.marks.last().map(|mark| mark.at);
    let nameless_ready = run.instants.own_ready.filter(|at| Some(*at) > last_mark);
    plan.extend(nameless_ready.map(|at| until("ready", at)));
    plan
}

/// The phases that lie before the application's own clock starts, or after its ready.
pub fn off_application_clock() -> Vec<Phase> {
    let first = crate::runtime::ALL.iter().filter_map(|runtime| runtime.first_phase());
    first.chain([LAUNCHER, SERVING].map(|name| Phase::new(name, name, None))).collect()
}
