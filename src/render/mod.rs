//! Puts the results of analysis into a format. Text and Markdown share one [`document::Document`].

pub mod document;
pub mod json;
pub mod markdown;
pub mod printable;
pub mod report;
pub mod report_json;
pub mod terminal;
mod timeline;
mod trouble;
pub mod wording;
