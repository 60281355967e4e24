//! Ctrl-C and TERM. The program is in a process group of its own and sees neither, so coldstart
//! catches them and stops it in good order.

use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use super::{LaunchError, Result};
use crate::model::Nanos;

const POLL: Duration = Duration::from_millis(50);
pub(super) const NO_ANSWER: &str = "no whole answer came in time";

static INTERRUPTS: AtomicU32 = AtomicU32::new(0);

pub(super) fn catch() -> Result<()> {
    match ctrlc::set_handler(|| _ = INTERRUPTS.fetch_add(1, Ordering::Relaxed)) {
        Ok(()) | Err(ctrlc::Error::MultipleHandlers) => Ok(()),
        Err(error) => Err(LaunchError::System("catch Ctrl-C", std::io::Error::other(error))),
    }
}

/// As a first Ctrl-C does, however often it is called.
pub(super) fn request() {
    INTERRUPTS.fetch_max(1, Ordering::Relaxed);
}

/// Waits for a program's answer, or says why none has come.
pub(super) fn receive<T>(
    answers: &Receiver<T>,
    timeout: Nanos,
    has_exited: &dyn Fn() -> bool,
) -> std::result::Result<T, &'static str> {
    let began = Instant::now();
    while began.elapsed() < timeout.to_duration() && !is_requested() {
        let is_last = has_exited();
        match answers.recv_timeout(POLL) {
            Ok(answer) => return Ok(answer),
            Err(RecvTimeoutError::Timeout) if !is_last => {}
            Err(_) => return Err("the program ended before it answered"),
        }
    }
    Err(if is_requested() { "it was interrupted" } else { NO_ANSWER })
}

pub fn is_requested() -> bool {
    count() > 0
}

/// A second Ctrl-C waits for nothing: no grace period, and no cleanup hook.
pub(super) fn is_insisted_on() -> bool {
    count() > 1
}

pub(super) fn count() -> u32 {
    INTERRUPTS.load(Ordering::Relaxed)
}
