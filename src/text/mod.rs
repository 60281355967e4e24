//! Text that any layer may have to write: JSON, words for a shell, escapes and lists.

pub mod json;
pub mod phrases;
pub mod printable;
pub mod shell;
pub mod url;
