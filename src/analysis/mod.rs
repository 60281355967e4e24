//! Pure functions of a recording: no clock, file or process is touched here.

pub mod processes;
pub mod profile;
pub mod regression;
pub mod report;
pub mod sizing;
pub mod stable;
pub mod stats;
pub mod why;
pub mod wiring;
