#![doc = include_str!("../README.md")]
//!
//! # Names
//!
//! A name is anything that can be displayed. `format_args!` makes one at run time, and is not
//! evaluated for a mark that is dropped:
//!
//! ```
//! # let count = 3;
//! coldstart_marks::mark(format_args!("{count} plug-ins loaded"));
//! ```
//!
//! # Limits
//!
//! The first 256 marks and spans are kept, and later ones are only counted. `runtime starting` and
//! the first [`ready`] are kept besides. No function panics or takes a lock that another holds for
//! long, and any thread may call them.
//!
//! # The start of the process
//!
//! The first row, `runtime starting`, lasts until the first call of this library, so make one at
//! the top of `main`. Its start is exact under `coldstart run`. Otherwise it comes from the system:
//! up to 10 ms early on Linux, to the microsecond on macOS, and within a tick of the system's clock
//! (up to 16 ms) on Windows. Where it cannot be had, the row is left out, and times run from the
//! first call.

mod events;
#[cfg(feature = "tracing")]
mod layer;
mod name;
mod os;
mod recorder;
mod session;
mod timeline;

use std::fmt::Display;

#[cfg(feature = "tracing")]
pub use layer::layer;
use recorder::{Recorder, Slot};
use session::Session;
pub use timeline::{Row, Timeline};

static RECORDER: Recorder = Recorder::new();

/// Records an instant.
#[inline]
pub fn mark(name: impl Display) {
    if let Some(slot) = RECORDER.claim() {
        Session::get().mark(slot, &name);
    }
}

/// Begins a span, which ends when the guard is dropped. Spans nest.
#[inline]
pub fn span(name: impl Display) -> Span {
    Span(RECORDER.claim().map(|slot| Session::get().begin(slot, &name)))
}

/// Does the work inside a [`span`].
pub fn in_span<T>(name: impl Display, work: impl FnOnce() -> T) -> T {
    let _span = span(name);
    work()
}

/// Says that the start-up is over, and logs the timeline. A later call is an ordinary [`mark`].
pub fn ready(name: impl Display) {
    match RECORDER.claim_ready() {
        Some(slot) => Session::get().ready(slot, &name),
        None => mark(name),
    }
}

/// All that is recorded so far, whatever the log level. A span is in it once it has ended.
pub fn timeline() -> Timeline {
    RECORDER.timeline(Session::get().runtime_starting)
}

/// Logs the paths of the shared libraries that the process has loaded by now, and returns them.
pub fn log_modules() -> Vec<String> {
    Session::get().log_modules()
}

/// A span that is running. Dropping it ends the span.
#[must_use = "the span ends when this is dropped"]
#[derive(Debug)]
pub struct Span(Option<Begun>);

#[derive(Debug)]
struct Begun {
    slot: Slot,
    name: name::Name,
    at: std::time::Duration,
}

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        if let Some(begun) = self.0.take() {
            Session::get().end(begun);
        }
    }
}
