//! Whether a baseline's reference can go on standing for a new measurement.

use super::diff::Diff;
use super::limits::Limits;
use super::work::finding::WorkLimits;
use crate::model::Summary;

/// The gates on time and on work see no change either way, at half their limits. The other half is left
/// for the noise of the next check.
pub fn is_same(kept: Summary, new: Summary, time: Limits, work: WorkLimits) -> bool {
    let time = Limits { absolute: time.absolute / 2, percent: time.percent / 2.0, ..time };
    let (was, is, has_work) = (kept.total.0, new.total.0, !new.work.is_unknown());
    let is_within_half = |from: &Summary, to: &Summary| {
        Diff::between(from.clone(), to.clone(), work).is_ok_and(|Diff { work, .. }| {
            !has_work || work.nearest().is_some_and(|it| it.strength() < 0.5)
        })
    };
    !time.is_more(was, is)
        && !time.is_less(was, is)
        && is_within_half(&kept, &new)
        && is_within_half(&new, &kept)
}
