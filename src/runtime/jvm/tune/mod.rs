//! The remedies for a slow JVM.

mod application;
mod archives;
mod build_file;
mod class_log;
mod command;
mod copies;
mod image;
mod jar;
mod recipe;
mod references;
pub mod remedies;
mod tools;
pub mod tuner;
mod variant;
