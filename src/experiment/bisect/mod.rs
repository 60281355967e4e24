//! Finds the commits that slowed a start.

mod metric;
mod midpoint;
pub mod results;
mod revisions;
mod search;
mod timing;

pub use metric::Method;
pub use revisions::Skip;
pub use search::{Failure, run};
