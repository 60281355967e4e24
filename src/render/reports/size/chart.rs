//! The curve of `size`.

use crate::analysis::sizing::Sizing;
use crate::analysis::sizing::curve::{Fate, Point};
use crate::render::chart::{Chart, Curve, Dot};
use crate::render::document::Tone;

pub fn of(Sizing { points, present, .. }: &Sizing) -> Chart {
    let longest = points.iter().map(|it| it.total).max().unwrap_or_default();
    let killer = present.as_ref().and_then(|pod| pod.killer);
    let gives_up = killer.map(|(_, it)| it.last_try()[0]).filter(|at| *at <= longest + longest);
    let top = longest.max(gives_up.unwrap_or_default());
    let place = |point: &Point| point.cpus.as_f64().ln();
    let (first, last) = (points.first().map_or(0.0, place), points.last().map_or(0.0, place));
    let dots = points.iter().map(|point| {
        let figure =
            if point.is_ready() { point.total.to_string() } else { "not ready".to_owned() };
        let survives = point.is_ready() && point.fate != Some(Fate::Killed);
        Dot {
            x: if last > first { (place(point) - first) / (last - first) } else { 0.5 },
            y: point.total.share_of(top),
            name: point.cpus.to_string(),
            about: format!("At {}: {figure}", point.cpus),
            figure,
            tone: if survives { Tone::Plain } else { Tone::Bad },
            is_marked: false,
            is_absent: !point.is_ready(),
        }
    });
    Chart::Curve(Curve {
        title: "Time to ready, by CPU limit".to_owned(),
        points: dots.collect(),
        level: gives_up.map(|at| (at.share_of(top), format!("your probe may give up at {at}"))),
        caption: "Time starts at zero, and each doubling of the limit is one distance.",
    })
}
