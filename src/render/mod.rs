//! Puts the results of analysis into a format. Text and Markdown share one [`document::Document`].

pub mod chart;
pub mod document;
pub mod export;
pub mod formats;
pub mod page;
pub mod reportable;
pub mod reports;
pub mod screen;
