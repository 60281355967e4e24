//! A drawing that only the page has. The text has the same figures in a table.

use std::ops::Range;

use super::document::Tone;
use crate::model::Nanos;

/// One below the other, so that each has room for its name on any screen.
#[derive(Clone, Default)]
pub struct Bars {
    pub title: String,
    pub bars: Vec<Bar>,
    /// What the left end and the right end stand for.
    pub axis: Option<[String; 2]>,
    /// A line across the bars, as a share of the width.
    pub level: Option<f64>,
    pub caption: String,
}

#[derive(Clone)]
pub struct Bar {
    pub name: String,
    /// Its start and its length, as shares of the width. None where there is nothing to draw.
    pub place: Option<(f64, f64)>,
    pub figure: String,
    pub tone: Tone,
}

impl Bars {
    /// Of spans of time, each with its name, on one axis.
    pub fn of(title: &str, spans: Vec<(String, Range<Nanos>)>) -> Self {
        let whole = spans.iter().map(|(_, time)| time.end).max().unwrap_or_default();
        let bars = spans.into_iter().map(|(name, Range { start, end })| Bar {
            name,
            place: Some((start.share_of(whole), (end - start).share_of(whole))),
            figure: (end - start).to_string(),
            tone: Tone::Plain,
        });
        Self { title: title.to_owned(), bars: bars.collect(), ..Self::default() }
    }
}
