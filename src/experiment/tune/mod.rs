//! The search over a runtime's remedies.

pub mod best_command;
mod dropping;
mod folder;
mod ladder;
mod measurer;
mod results;
mod search;
mod stage;
mod starter;

pub use folder::Folder;
pub use measurer::Method;
pub use results::{Best, Dropped, Rung, Trial, Tuning};
pub use search::run;
