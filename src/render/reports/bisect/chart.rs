//! The commits that `bisect` has tried, as bars.

use crate::experiment::bisect::results::{Bisection, Tried};
use crate::model::share;
use crate::render::chart::{Bar, Bars};
use crate::render::document::Tone;

pub fn of(Bisection { tried, culprits, measure, words, .. }: &Bisection) -> Option<Bars> {
    let measured = |it: &Tried| it.amount.filter(|_| it.skipped.is_none());
    let amounts = || tried.iter().filter_map(measured);
    let (least, most) = (amounts().min()?, amounts().max()?);
    // Over a narrower range noise would look like a climb.
    let left = (least - (most - least).max(least / 50) / 2).max(0);
    let bars = tried.iter().map(|it @ Tried { commit, .. }| {
        let is_culprit = culprits.iter().any(|it| it.commit() == Some(commit));
        Bar {
            name: format!("{} {}", commit.short(), commit.subject),
            place: measured(it).map(|amount| (0.0, share(amount - left, most - left))),
            figure: measured(it).map_or("skipped".to_owned(), |it| measure.amount(it).to_string()),
            tone: if is_culprit { Tone::Bad } else { Tone::Plain },
        }
    });
    Some(Bars {
        title: format!("The commits that were tried, by {}", words.name_of(*measure)),
        bars: bars.collect(),
        axis: Some([left, most].map(|it| measure.amount(it).to_string())),
        level: None,
        caption: "The earliest is at the top. The axis need not start at zero.".to_owned(),
    })
}
