//! A system that tells nothing of its processes, such as WASI. Times run from the first call.

use std::fs::OpenOptions;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

pub fn now() -> Duration {
    static FIRST_CALL: LazyLock<Instant> = LazyLock::new(Instant::now);
    // In a browser there is no clock to ask, and asking panics.
    if cfg!(target_os = "unknown") { Duration::ZERO } else { FIRST_CALL.elapsed() }
}

pub fn parent_id() -> Option<u32> {
    None
}

pub fn without_waiting(options: &mut OpenOptions) -> &mut OpenOptions {
    options
}

pub fn file_size_limit() -> Option<u64> {
    None
}

pub fn process_start() -> Option<Duration> {
    None
}

pub fn loaded_libraries() -> Vec<String> {
    Vec::new()
}
