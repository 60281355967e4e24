//! Many starts, all made by one scheduler: a series of one command, pairs of two or of two checkouts, and the
//! searches of `tune` and `bisect`.

pub mod against;
pub mod bisect;
pub mod checkouts;
pub mod pairs;
pub mod scheduler;
pub mod series;
pub mod side;
pub mod tune;
pub mod warming;
