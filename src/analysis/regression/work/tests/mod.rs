mod steps;
mod totals;

use super::WorkChange;
use super::finding::{WorkLimits, WorkVerdict};
use crate::model::Summary;

const NOTHING: [&str; 0] = [];

fn change(before: &Summary, after: &Summary) -> WorkChange {
    WorkChange::between(before, after, WorkLimits::DEFAULT)
}

fn said(before: &Summary, after: &Summary) -> Vec<String> {
    let change = change(before, after);
    assert_eq!(change.verdict == WorkVerdict::Same, change.findings.is_empty());
    change.findings.into_iter().map(|finding| finding.message).collect()
}
