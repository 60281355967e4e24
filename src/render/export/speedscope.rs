//! An evented profile for each thread, and a sampled one of the allocation: <https://www.speedscope.app/file-format-schema.json>.

use std::io::{self, Write};

use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::analysis::profile::stacks::{self, Move};
use crate::analysis::profile::{Item, Profile};
use crate::render::reports::summary;
use crate::text::json;

/// Each sample repeats its whole stack, so a deeper one would make the file grow with the square.
const DEEPEST: usize = 64;

pub fn write(profile: &Profile, out: &mut dyn Write) -> io::Result<()> {
    let (run, mut frames) = (profile.run, IndexSet::<&str, RandomState>::default());
    let mut frame_of = |name| frames.insert_full(name).0;
    let mut profiles = Vec::new();
    for lane in stacks::lanes(profile) {
        let events = lane.moves.into_iter().map(|(at, change)| {
            let (kind, name) = match change {
                Move::Enter(name) => ("O", name),
                Move::Leave(name) => ("C", name),
            };
            json!({"type": kind, "frame": frame_of(name), "at": at})
        });
        profiles.push(json!({
            "type": "evented",
            "name": lane.thread,
            "unit": "nanoseconds",
            "startValue": 0,
            "endValue": run.total,
            "events": events.collect::<Vec<_>>(),
        }));
    }
    let allocating = profile.items().filter_map(|item| {
        let bytes =
            profile.work_by_item.of_item(item).allocated_bytes.filter(|bytes| *bytes > 0)?;
        Some((Vec::from_iter(nesting(profile, item).map(&mut frame_of)), bytes))
    });
    let (samples, weights): (Vec<_>, Vec<i64>) = allocating.unzip();
    profiles.extend((!samples.is_empty()).then(|| {
        json!({
            "type": "sampled",
            "name": "allocation",
            "unit": "bytes",
            "startValue": 0,
            "endValue": weights.iter().copied().fold(0, i64::saturating_add),
            "samples": samples,
            "weights": weights,
        })
    }));
    let mut file = json!({
        "$schema": "https://www.speedscope.app/file-format-schema.json",
        "name": summary::headline(run),
        "exporter": concat!("coldstart ", env!("CARGO_PKG_VERSION")),
        "shared": {"frames": Value::from_iter(frames.iter().map(|name| json!({"name": name})))},
    });
    file["profiles"] = profiles.into();
    json::write(&file, 4, out)
}

/// The labels of the steps around an item, outermost first, and then its own.
fn nesting<'a>(profile: &'a Profile, item: Item) -> impl Iterator<Item = &'a str> {
    let parent = |item: &Item| profile.parent(*item);
    let items = Vec::from_iter(std::iter::successors(Some(item), parent).take(DEEPEST));
    items.into_iter().rev().map(|item| profile.label(item))
}
