//! Counts the system calls of a start, for `--syscalls`.
//!
//! The tracer is a process of its own. In coldstart it would take the stops and the exit of the command from
//! those who wait for them. When it ends, in whichever way, the kernel lets the program go on untraced.

#[cfg(target_os = "linux")]
mod calls;
#[cfg(target_os = "linux")]
mod folders;
#[cfg(target_os = "linux")]
mod helper;
#[cfg(target_os = "linux")]
mod ptrace;
#[cfg(target_os = "linux")]
mod tally;
#[cfg(target_os = "linux")]
mod tracing;
#[cfg(not(target_os = "linux"))]
mod unsupported;

#[cfg(target_os = "linux")]
pub use helper::{Tracer, serve};
#[cfg(not(target_os = "linux"))]
pub use unsupported::{Tracer, serve};

/// The hidden command that the tracer runs as.
pub const COMMAND: &str = "__tracer";
