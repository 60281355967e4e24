//! Finds the commits that slowed a start.

mod checkout;
mod git;
mod lab;
mod line;
pub mod results;
mod scale;
mod search;
mod timing;

pub use git::{LOCAL_VARIABLES, Repository};
pub use lab::{Lab, Recipe};
pub use scale::Method;
pub use search::{Failure, run};
