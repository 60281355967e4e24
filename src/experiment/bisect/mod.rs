//! Finds the commits that slowed a start.

mod checkout;
mod git;
mod metric;
mod midpoint;
mod paths;
pub mod results;
mod revisions;
mod search;
mod timing;

pub use git::{LOCAL_VARIABLES, Repository};
pub use metric::Method;
pub use revisions::{Setup, Skip};
pub use search::{Failure, run};
