//! The first requests of several runs, and the gate on them.

use std::collections::BTreeMap;

use super::bean_gates::Judgement;
use super::limits::Limits;
use crate::analysis::profile::Profile;
use crate::analysis::report::requests::{answers, costs};
use crate::analysis::stats::median::median;
use crate::model::{Answer, Nanos, Recording, RequestTimes, Summary, share};
use crate::text::phrases::optional;

pub const NOT_IN_BASELINE: &str = "Write the baseline with the same --first-request.";

/// By path: those that succeeded in every run.
pub fn medians(recording: &Recording) -> BTreeMap<String, RequestTimes> {
    let paths = recording.reported().first_requests.iter().map(|it| &it.answer.path);
    let timed = paths.filter_map(|path| {
        let all = || answers(recording).filter(|it| it.path == *path);
        let middle = |time: fn(&Answer) -> Option<Nanos>| {
            median(all().map(time).collect::<Option<Vec<_>>>()?)
        };
        let (first, warm) = (middle(|it| it.first)?, middle(|it| it.warm));
        Some((path.clone(), RequestTimes { first, warm }))
    });
    timed.collect()
}

/// The same, or else why there are not times for all.
pub fn all_medians(recording: &Recording) -> Result<BTreeMap<String, RequestTimes>, String> {
    if let Some(failed) = answers(recording).find(|it| it.first.is_none()) {
        let why = failed.failure.as_deref().unwrap_or("it has no time");
        return Err(format!("the request for {} failed: {why}", failed.path));
    }
    let all = medians(recording);
    if all.is_empty() { Err("no --first-request was sent".to_owned()) } else { Ok(all) }
}

/// Of all the first requests together.
pub fn total(recording: &Recording) -> Option<Nanos> {
    Some(all_medians(recording).ok()?.values().map(|it| it.first).sum())
}

pub fn judge(reference: &Summary, recording: &Recording, limits: Limits) -> Judgement {
    let times = all_medians(recording)?;
    if let Some(unsent) = reference.first_requests.keys().find(|path| !times.contains_key(*path)) {
        return Err(format!(
            "the baseline has {unsent}, and this run did not ask for it\n{NOT_IN_BASELINE}"
        ));
    }
    let (mut passed, mut messages) = (true, Vec::new());
    for cost in costs(&Profile::of(recording)) {
        let path = &cost.answer.path;
        let lack = || format!("the baseline has no time for {path}\n{NOT_IN_BASELINE}");
        let (before, after) =
            (reference.first_requests.get(path).ok_or_else(lack)?.first, times[path].first);
        let (is_more, delta) = (limits.is_more(before.0, after.0), after - before);
        let percent = share(delta.0, before.0) * 100.0;
        let largest =
            cost.culprits.first().filter(|it| is_more && it.self_time.share_of(delta) >= 0.5);
        let largest =
            optional(largest.map(|it| format!(", with {} in {}", it.self_time, it.label)));
        messages.push(format!("{path} {delta:+} ({percent:+.1}%){largest}"));
        passed &= !is_more;
    }
    Ok((passed, format!("{}; {}", messages.join("; "), limits.against(passed))))
}
