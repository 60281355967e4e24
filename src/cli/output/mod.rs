//! Where results go: files, the terminal, a browser, a collector.

pub mod browser;
mod collector;
pub mod console;
pub mod destination;
pub mod endings;
pub mod format;
pub mod otlp;
pub mod stale;
pub mod status_file;
