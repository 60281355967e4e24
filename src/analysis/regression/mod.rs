//! Whether a start got worse: summaries, their difference, the gates and the trend.

pub mod bean_gates;
pub mod budget;
pub mod calls;
pub mod change;
pub mod check;
pub mod comparison;
pub mod diff;
pub mod explanation;
pub mod first_start;
pub mod forbidden;
pub mod gates;
pub mod libraries;
pub mod likeness;
pub mod limits;
pub mod places;
pub mod requests;
pub mod rounding;
pub mod sameness;
pub mod summarize;
pub mod totals;
pub mod trend;
pub mod work;
