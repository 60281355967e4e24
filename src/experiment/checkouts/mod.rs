//! Checkouts of their own, for `bisect` and `check --against`. Nothing is written to the user's.

mod commit;
mod git;
mod paths;
mod setup;
mod store;
mod working;

pub use commit::check_out;
pub use paths::{Paths, Ran, places_used};
pub use setup::{CHECKOUT_VARIABLE, OWN_CODE, Setup};
pub use store::Store;
pub use working::copy_working_tree;
