//! The search over a runtime's remedies.

pub mod best_command;
mod dropping;
mod folder;
mod ladder;
mod results;
mod rounds;
mod screen;
mod search;
mod starter;

pub use folder::Folder;
pub use results::{Best, Dropped, Rung, Trial, Tuning};
pub use rounds::Method;
pub use search::{Request, Search};
