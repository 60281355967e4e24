//! What to start, and how.

mod container;
mod readiness;
mod requests;
mod settings;
pub mod wrapper;

pub use container::ContainerRun;
pub use readiness::{Address, Readiness, Served, ServingRule};
pub use requests::{Event, Requests, Target};
pub use settings::{Attach, Hooks, Launch, LogMark, Rate, Settings, Wrapping};
