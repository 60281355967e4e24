//! The commits that `bisect` has tried, as a curve.

use crate::experiment::bisect::results::{Bisection, Tried};
use crate::model::share;
use crate::render::chart::{Chart, Curve, Dot};
use crate::render::document::Tone;

pub fn of(Bisection { tried, culprits, measure, words, .. }: &Bisection) -> Option<Chart> {
    let amounts = || tried.iter().filter_map(|it| it.amount);
    let (least, most, last) = (amounts().min()?, amounts().max()?, tried.len() - 1);
    let dots = tried.iter().enumerate().map(|(at, Tried { commit, amount, skipped, .. })| {
        let is_culprit = culprits.iter().any(|it| it.commit() == Some(commit));
        let shown = amount.filter(|_| skipped.is_none());
        let figure = shown.map_or("skipped".to_owned(), |it| measure.amount(it).to_string());
        let is_end = at == 0 || at == last;
        Dot {
            x: share(at as i64, last as i64),
            // Over a narrower range noise would look like a climb.
            y: share(amount.unwrap_or(least) - least, (most - least).max(least / 50)),
            name: if is_end { commit.short().to_owned() } else { String::new() },
            about: format!("{} {}: {figure}", commit.short(), commit.subject),
            figure: match (is_culprit, is_end) {
                (true, _) => commit.short().to_owned(),
                (_, true) => figure,
                _ => String::new(),
            },
            tone: if is_culprit { Tone::Bad } else { Tone::Plain },
            is_marked: is_culprit,
            is_absent: shown.is_none(),
        }
    });
    Some(Chart::Curve(Curve {
        title: format!("The commits that were tried, by {}", words.name_of(*measure)),
        points: dots.collect(),
        level: None,
        caption: "The earliest is on the left, a ring was skipped, and the axis does not start at zero.",
    }))
}
