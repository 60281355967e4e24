//! All that differs by system. Instants are durations on the system's monotonic clock, which is the
//! one that coldstart and a JVM read too.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
#[cfg_attr(not(any(unix, windows)), path = "other.rs")]
mod system;

pub use system::{
    file_size_limit, loaded_libraries, now, parent_id, process_start, without_waiting,
};
