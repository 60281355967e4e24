//! What each command says: a document for people, and JSON for programs.

pub mod bisect;
pub mod check;
pub mod code;
pub mod compare;
pub mod contexts;
pub mod diff;
pub mod failure;
pub mod history;
pub mod libraries;
pub mod path;
pub mod processes;
pub mod requests;
pub mod run;
pub mod run_json;
pub mod size;
pub mod syscalls;
pub mod targets;
pub mod timeline;
pub mod trend;
pub mod tune;
pub mod tune_json;
pub mod why;
pub mod wiring;
pub mod wording;
pub mod work;
pub mod work_json;
