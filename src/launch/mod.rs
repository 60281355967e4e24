//! Starts a program, waits for it to be ready, and stops it again.

mod conclusion;
mod container;
mod engine;
mod error;
pub mod events_file;
mod handover;
mod interface;
pub mod interrupt;
mod jobs;
mod launcher;
mod limits;
mod machine;
mod origin;
mod os;
mod output;
mod ports;
mod probation;
mod probes;
mod program;
mod protocol;
mod readiness;
mod requests;
#[cfg_attr(not(target_os = "linux"), path = "no_sampler.rs")]
mod sampler;
mod serving;
mod shared_folder;
mod signal;
mod start;
mod survivors;
pub mod syscalls;
mod throttle;
mod traces;
mod waiting;
mod watch;
pub mod watchdog;
pub mod wrapper;

pub use container::static_binary;
pub use error::{LaunchError, Result, scratch_error};
pub use interface::Launcher;
pub use launcher::LocalLauncher;
pub use limits::{can_give, check, check_limitable};
pub use machine::commit;
use program::Program;
pub use signal::Console;
pub use start::{Running, Start};
