//! What to start, and how.

mod readiness;
mod requests;
mod settings;
pub mod wrapper;

pub use readiness::{Address, Readiness, Served, ServingRule};
pub use requests::{Requests, Target};
pub use settings::{Attach, Hooks, Launch, LogMark, Rate, Settings};
