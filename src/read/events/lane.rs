//! One thread of one process, and the steps that are open on it.

use crate::model::Nanos;

/// Gives a lane's thread in the run, or None for one that is no part of it.
pub type ThreadOf<'a> = &'a dyn Fn(usize) -> Option<Option<usize>>;

pub struct Lane {
    /// An index into the log's processes.
    pub process: usize,
    pub name: String,
    /// It is, or once was, its process's start-up thread.
    pub has_led: bool,
    first_begin: Nanos,
    last_end: Nanos,
    /// Steps that began and have not ended, as handles in rising order.
    pub open: Vec<usize>,
}

impl Lane {
    pub fn new(process: usize, name: String) -> Self {
        let (first_begin, last_end) = (Nanos::MAX, Nanos(i64::MIN));
        Self { process, name, has_led: false, first_begin, last_end, open: Vec::new() }
    }

    pub fn innermost(&self) -> Option<usize> {
        self.open.last().copied()
    }

    pub fn begin(&mut self, handle: usize, at: Nanos) {
        self.first_begin = self.first_begin.min(at);
        self.open.push(handle);
    }

    /// Steps that this one leaves open inside it are no longer anyone's parent. Spring never ends
    /// `beans.post-process` on failure, and the `failed` step is not its child.
    pub fn end(&mut self, handle: usize, at: Nanos) {
        if let Ok(depth) = self.open.binary_search(&handle) {
            self.open.truncate(depth);
        }
        self.last_end = self.last_end.max(at);
    }

    /// Whether all its steps came after all of the other's.
    pub fn follows(&self, other: &Self) -> bool {
        other.is_idle_by(self.first_begin)
    }

    pub fn is_idle_by(&self, at: Nanos) -> bool {
        self.open.is_empty() && self.last_end <= at
    }
}
