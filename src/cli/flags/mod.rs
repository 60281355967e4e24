//! The flags that several commands share.

pub mod against;
pub mod baseline_file;
pub mod forbid;
pub mod launch;
pub mod source;
mod stale;
pub mod subject;
pub mod values;
pub mod verdict;
pub mod view;
pub mod watching;
pub mod work;
