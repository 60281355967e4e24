//! What a start needs of the other end of its protocol.

use std::ops::Range;

use crate::model::{Nanos, Run};

/// From a request to its answer, on the monotonic clock. Or else why there was none.
pub type Answered = Result<Range<Nanos>, String>;

pub trait Protocol {
    /// What its first request is called, where it has one to send.
    fn request(&self) -> Option<String>;

    /// Sends that request once. `has_exited` tells when no answer can come any more.
    fn send(&self, timeout: Nanos, has_exited: &dyn Fn() -> bool) -> Answered;

    /// What it has heard of a failure, or has to warn of.
    fn enter_into(&self, run: &mut Run);
}
