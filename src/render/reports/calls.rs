//! The part of a comparison that names new calls to peers.

use crate::analysis::regression::calls::NewCall;
use crate::analysis::regression::diff::Diff;
use crate::render::document::{Document, Tone};

const CALLS: usize = 6;

pub fn add_changes(document: &mut Document, diff: &Diff) {
    let Ok(changes) = &diff.calls else { return };
    let line = |call: &NewCall| match &call.doubt {
        None => (format!("A new call to a peer: {}.", call.message()), Tone::Bad),
        Some(doubt) => (format!("Maybe a new call: {}; {doubt}.", call.message()), Tone::Doubtful),
    };
    let more = changes.new.len().saturating_sub(CALLS);
    let more = (more > 0).then(|| format!("And {more} more, which the JSON lists."));
    let missed = (changes.can_be_missed && !changes.new.is_empty()).then(|| {
        "Only samples tell of this program's calls, so a quick one can be missed.".to_owned()
    });
    let notes = more.into_iter().chain(missed).map(|note| (note, Tone::Faint));
    document.lines(changes.new.iter().take(CALLS).map(line).chain(notes));
}
