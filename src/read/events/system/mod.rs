//! The lines of the sampler of the system, which tell of every process of a start.

mod lines;
mod lives;
mod lulls;
mod path;

pub use lines::Sampled;
pub use lives::complete;
