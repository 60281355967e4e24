//! Many starts, all made by one scheduler: a series of one command, pairs of two, and the searches of `tune`
//! and `bisect`.

pub mod bisect;
pub mod pairs;
pub mod scheduler;
pub mod series;
pub mod side;
pub mod tune;
