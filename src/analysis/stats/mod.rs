//! Statistics that hold up on a noisy machine.

pub mod creep;
pub mod median;
pub mod signed_rank;
pub mod spread;
pub mod sums;
pub mod verdict;
