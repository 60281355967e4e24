//! Many starts: a series of one command, pairs of two, and the search of `tune`.

pub mod bisect;
pub mod pairs;
pub mod series;
pub mod size;
pub mod tune;
