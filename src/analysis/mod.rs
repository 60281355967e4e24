//! Pure functions of a recording: no clock, file or process is touched here.

pub mod profile;
pub mod regression;
pub mod sizing;
pub mod stats;
pub mod why;
pub mod wiring;
