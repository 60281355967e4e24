//! Reads a recording or a baseline from whatever a person points at.

mod actuator;
mod baseline;
mod detect;
pub mod env_file;
mod error;
pub mod events;
pub mod http;
mod java_time;
pub mod jfr;
mod json;
pub mod logs;
pub mod manifest;
mod migrate;
mod mistaken;
mod recording;
pub mod text;
mod wiring;
mod yaml;

pub use actuator::mask_dump;
pub use detect::{Content, any, baseline, conditions, is_baseline, recording, recording_of, wired};
pub use error::{MAX_BYTES, Place, Result, Unreadable, WHAT_READS};
pub use text::open;
