//! Blocked time on the start-up thread. What a background step waits for counts once the start waits too.

use super::finding::{Finding, WHOLE_START};
use super::sides::{Pair, Sides};
use super::suspects::Suspects;
use crate::analysis::regression::explanation::ENOUGH_RUNS;
use crate::model::{Measure, Nanos, Summary, share};

/// A step that runs also waits now and then for a lock of the runtime's, or loses its processor to a
/// hypervisor. This share of the rest of its time is allowed for that.
pub const INCIDENTAL: f64 = 0.1;

/// On a busy machine the holder of such a lock waits too, so the limit rises by up to this share.
const WHEN_STARVED: f64 = 1.0 / 3.0;

/// A wait that varies by less is for a timer, and not for another thread.
const STEADY: f64 = 0.02;

/// None where a side does not know its blocked time.
pub fn findings(sides: Sides, limit: Nanos) -> Option<Vec<Finding>> {
    let totals @ [from, to] = sides.totals(Measure::Blocked)?;
    let starved = share(sides.to.work.get(Measure::Queued).unwrap_or(0), sides.to.total.0).min(1.0);
    let limit = limit.0.max(1) as f64 * (1.0 + starved * WHEN_STARVED);
    if sides.have_step_times() {
        let unblocked = |side: &Summary, blocked: i64| side.total.0.saturating_sub(blocked);
        let stretch = share(unblocked(sides.to, to), unblocked(sides.from, from)).max(1.0);
        return Some(of_steps(sides, stretch, limit));
    }
    let spread = sides.reference.work_spread.get(Measure::Blocked).unwrap_or(0);
    let excess = (to - from) as f64
        - spread as f64
        - INCIDENTAL * sides.to.total.0.saturating_sub(to - from).max(0) as f64;
    let finding = Finding::new(WHOLE_START, Measure::Blocked, totals, excess / limit);
    Some(Vec::from_iter((excess >= limit).then_some(finding)))
}

/// `stretch` is how many times as long the start took over all that is no wait.
fn of_steps(sides: Sides, stretch: f64, limit: f64) -> Vec<Finding> {
    let is_background = |step: &Pair| step.to.or(step.from).is_some_and(|cost| cost.background);
    let mut suspects = Suspects::default();
    for step in sides.steps().filter(|step| !is_background(step)) {
        let [from, to] = step.amounts(Measure::Blocked).map(|amount| amount as f64);
        let spread = sides.reference.steps.get(step.label).and_then(|cost| cost.blocked_spread);
        let spread = spread.map_or(0.0, |spread| spread.0.max(0) as f64);
        let is_steady =
            sides.reference.runs >= ENOUGH_RUNS && from >= limit && spread <= from * STEADY;
        let allowed = (from + spread) * if is_steady { 1.0 } else { stretch };
        let [from_time, to_time] = step.amounts(Measure::Time).map(|amount| amount as f64);
        let incidental = |time: f64, blocked: f64| INCIDENTAL * (time - blocked).max(0.0);
        let excess = to - allowed - incidental(to_time, to);
        if excess >= limit {
            suspects.steps.push((step, to - allowed, excess));
        } else if from - to - incidental(from_time, from) >= (from / 2.0).max(limit / 3.0) {
            suspects.lost += allowed - to;
        }
    }
    suspects.findings(Measure::Blocked, 1.0, limit)
}
