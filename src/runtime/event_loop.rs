//! The callbacks of an event loop, and what the program had asked for to get each.

use std::ops::Range;

use super::trace::Place;
use crate::model::Nanos;

#[derive(Clone, Debug, Default)]
pub struct EventLoop {
    pub asks: Vec<Ask>,
    /// In time order. The first is the main script, and the last only ends the record.
    pub callbacks: Vec<Callback>,
}

/// A timer, a request, a write that awaits its answer, or anything else that the runtime will call back for.
#[derive(Clone, Debug, Default)]
pub struct Ask {
    pub at: Nanos,
    /// The runtime's word for it. A timer's has its delay after a colon.
    pub kind: String,
    /// It was still set, or unanswered, as the record ended.
    pub is_pending: bool,
    /// A timer that did not keep its program alive.
    pub is_unref: bool,
    /// The callback in which it was made.
    pub during: usize,
    /// The earlier ask whose callback or tick was running.
    pub within: Option<usize>,
    pub stack: Vec<Place>,
}

#[derive(Clone, Debug, Default)]
pub struct Callback {
    /// The loop's wait for it, which ends as it begins.
    pub idle: Range<Nanos>,
    pub ask: Option<usize>,
    /// It opened a port or printed something, so it may have ended the start.
    pub gives_sign: bool,
}
