//! What the runtimes share whose start is the loading of modules: Python, Node and Go.

mod attribution;
mod gauges;
pub mod language;
mod libraries;
pub mod merge;
pub mod paths;
mod phases;
pub mod request;
mod stacks;
mod steps;
pub mod subject;
pub mod trace_file;
pub mod tuner;
pub mod vocabulary;
