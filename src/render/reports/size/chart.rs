//! The times of `size`, as bars.

use crate::analysis::sizing::Sizing;
use crate::analysis::sizing::curve::Fate;
use crate::render::chart::{Bar, Bars};
use crate::render::document::Tone;
use crate::text::phrases::optional;

pub fn of(Sizing { points, present, .. }: &Sizing) -> Bars {
    let ready = points.iter().filter(|it| it.is_ready());
    let longest = ready.map(|it| it.total).max().unwrap_or_default();
    let killer = present.as_ref().and_then(|pod| pod.killer);
    let gives_up = killer.map(|(_, it)| it.last_try()[0]).filter(|at| *at <= longest + longest);
    let top = longest.max(gives_up.unwrap_or_default());
    let bars = points.iter().map(|point| {
        let survives = point.is_ready() && point.fate != Some(Fate::Killed);
        Bar {
            name: point.cpus.to_string(),
            place: point.is_ready().then(|| (0.0, point.total.share_of(top))),
            figure: if point.is_ready() { point.total.to_string() } else { "not ready".to_owned() },
            tone: if survives { Tone::Plain } else { Tone::Bad },
        }
    });
    Bars {
        title: "Time to ready, by CPU limit".to_owned(),
        bars: bars.collect(),
        axis: None,
        level: gives_up.map(|at| at.share_of(top)),
        caption: optional(
            gives_up.map(|at| format!("Your probe may give up at {at}, the dashed line.")),
        ),
    }
}
