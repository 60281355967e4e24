//! Runs the `coldstart` binary as a user would. `make test` builds the applications that it needs.
//!
//! A test that needs a JVM, a planted wait, a fetched tool or many seconds has
//! `#[ignore = "needs ..."]`, which keeps it out of `make quick`. `make test` runs those too, and one
//! runs by itself with `cargo test --workspace --all-features NAME -- --include-ignored`.

mod advice;
mod archives;
mod bad_input;
mod baselines;
mod bisecting;
mod checks;
mod code;
mod collectors;
mod comparing;
mod containers;
mod contexts;
mod diffs;
mod dockerfiles;
mod docs;
mod docs_output;
mod event_lines;
mod exports;
mod false_passes;
mod first_requests;
mod first_run;
mod frameworks;
mod go;
mod graphs;
mod help;
mod jfr;
mod junit;
mod jvm;
mod launching;
mod libraries;
mod logs;
mod marks;
mod node;
mod pipelines;
mod places;
mod processes;
mod properties;
mod python;
mod readiness;
mod samples;
mod saved_forms;
mod schemas;
mod secrets;
mod settings;
mod show;
mod sizing;
mod stopping;
mod structural_gates;
mod support;
mod targets;
mod throttling;
mod trends;
mod tuning;
mod tuning_spring;
mod unwatched;
mod verdicts;
mod versions;
mod why;
mod wiring;
mod work;
mod work_of_programs;
mod workflows;
