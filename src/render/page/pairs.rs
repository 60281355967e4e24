//! The two charts of a comparison. They are SVG that is placed by percent, so they fit any width
//! without a script.

use askama::Template;

use crate::analysis::regression::comparison::Comparison;
use crate::analysis::stats::verdict::Finding;
use crate::model::Nanos;
use crate::render::reports::compare::tone;
use crate::render::reports::wording::change;

#[derive(Template)]
#[template(path = "pairs.html")]
pub struct Pairs<'a> {
    finding: &'a Finding,
    ratios: Vec<f64>,
    /// The tolerance.
    band: [f64; 2],
    /// The ends of the two axes.
    ends: [f64; 2],
    times: [Nanos; 2],
}

impl<'a> Pairs<'a> {
    pub fn of(Comparison { finding, design, .. }: &'a Comparison) -> Self {
        let ratios: Vec<f64> = finding.pairs.iter().map(|[a, b]| b.share_of(*a)).collect();
        let band = [(1.0 - design.tolerance).max(0.0), 1.0 + design.tolerance];
        let all = || ratios.iter().chain(&band).copied();
        let ends = [all().fold(1.0, f64::min), all().fold(1.001, f64::max)];
        Self { finding, ratios, band, ends, times: finding.extremes() }
    }

    fn x(&self, ratio: &f64) -> f64 {
        8.0 + 84.0 * (ratio - self.ends[0]) / (self.ends[1] - self.ends[0])
    }

    fn y(&self, time: &Nanos) -> f64 {
        160.0 - 140.0 * (*time - self.times[0]).share_of(self.times[1] - self.times[0])
    }
}
