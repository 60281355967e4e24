//! A drawing that only the page has. The text has the same figures in a table.

use std::ops::Range;

use super::document::Tone;
use crate::model::Nanos;

pub enum Chart {
    Curve(Curve),
    Bars(Bars),
}

/// Places are shares of the axes, from the left and from the bottom.
pub struct Curve {
    pub title: String,
    /// From left to right. A line joins those that are not absent.
    pub points: Vec<Dot>,
    /// A line across, with its words.
    pub level: Option<(f64, String)>,
    pub caption: &'static str,
}

pub struct Dot {
    pub x: f64,
    pub y: f64,
    /// Below the axis, and above the dot. Each may be empty.
    pub name: String,
    pub figure: String,
    pub about: String,
    pub tone: Tone,
    /// It has no figure of the curve's.
    pub is_absent: bool,
    /// Its words stand to its left, clear of the next one's.
    pub is_marked: bool,
}

#[derive(Clone)]
pub struct Bars {
    pub title: &'static str,
    pub bars: Vec<Bar>,
}

/// Its start and its length are shares of the width.
#[derive(Clone)]
pub struct Bar {
    pub name: String,
    pub start: f64,
    pub length: f64,
    pub figure: String,
}

impl Bars {
    /// Of spans of time, each with its name, on one axis.
    pub fn of(title: &'static str, spans: Vec<(String, Range<Nanos>)>) -> Self {
        let whole = spans.iter().map(|(_, time)| time.end).max().unwrap_or_default();
        let bars = spans.into_iter().map(|(name, Range { start, end })| Bar {
            name,
            start: start.share_of(whole),
            length: (end - start).share_of(whole),
            figure: (end - start).to_string(),
        });
        Self { title, bars: bars.collect() }
    }
}
