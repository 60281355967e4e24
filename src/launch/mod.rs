//! Starts a program, waits for it to be ready, and stops it again.

mod conclusion;
mod error;
pub mod events_file;
pub mod interrupt;
mod launcher;
mod machine;
mod origin;
mod os;
mod output;
mod ports;
mod program;
mod readiness;
mod requests;
mod settings;
mod signal;
mod start;
mod survivors;
mod throttle;
mod traced;
mod tracing;
mod watch;
pub mod watchdog;
pub mod wrapper;

pub use error::{LaunchError, Result, scratch_error};
pub use launcher::Launcher;
pub use machine::commit;
pub use program::Program;
pub use readiness::{Address, Readiness};
pub use requests::target::{Requests, Target};
pub use settings::{Attach, Hooks, Launch, LogMark, Rate, Settings, can_give};
pub use signal::Console;
pub use start::Start;
pub use wrapper::build_tool;
