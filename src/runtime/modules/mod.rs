//! What the runtimes share whose start is the loading of modules: Python, Node and Go.

pub mod attribution;
pub mod language;
pub mod likeness;
pub mod paths;
mod phases;
pub mod plan;
pub mod tuner;
