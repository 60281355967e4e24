//! What goes out from a running start: to the thread that watches it, and to the user.

use std::process::ExitStatus;

use crate::model::Nanos;

/// What the threads around a program tell the one that watches it.
pub enum Signal {
    Exited(ExitStatus, Nanos),
    Ready(Nanos),
    /// It has said so in its protocol.
    Failed(Nanos),
    Mark(String, Nanos),
    CannotWrite(String),
    /// The port of a `--ready-*` flag, and who else has opened it.
    Stranger(u16, String),
}

/// Where a launch tells of its progress.
pub trait Console: Send + Sync {
    /// What is happening now. It replaces the last such text.
    fn progress(&self, doing: &str);
    /// A line that stays.
    fn note(&self, text: &str);
    /// A line of the program's own output.
    fn output(&self, line: &str);
}
