//! The search over a runtime's remedies.

mod best_command;
mod dropping;
mod folder;
mod ladder;
mod measurer;
mod results;
mod search;
mod stage;

pub use folder::Folder;
pub use measurer::Method;
pub use results::{Best, BestCommand, Dropped, FirstRequest, Rung, Trial, Tuning};
pub use search::run;
