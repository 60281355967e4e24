//! The event lines that are about a process, and not its own word: its modules, and what is seen of it from outside.

mod event_loop;
mod forks;
mod gauges;
mod libraries;
pub mod lines;
mod stacks;
pub mod starts;
mod steps;
pub mod subject;
pub mod traced;
