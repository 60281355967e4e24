//! Pure functions of a recording: no clock, file or process is touched here.

pub mod owners;
pub mod phases;
pub mod profile;
pub mod ranking;
pub mod report;
pub mod self_time;
pub mod spread;
pub mod timeline;
pub mod tree;
pub mod trouble;
