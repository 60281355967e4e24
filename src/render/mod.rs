//! Puts the results of analysis into a format. Text and Markdown share one [`document::Document`].

pub mod check;
pub mod compare;
pub mod diff;
pub mod document;
pub mod export;
pub mod json;
pub mod junit;
pub mod markdown;
pub mod page;
pub mod printable;
pub mod report;
pub mod report_json;
pub mod targets;
pub mod terminal;
mod timeline;
pub mod trend;
pub mod trend_json;
mod trouble;
pub mod tune;
pub mod tune_json;
mod why;
pub mod wiring;
pub mod wording;
