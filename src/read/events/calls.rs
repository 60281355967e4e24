//! Reads the line `call`, which all probes write alike.

use super::line::Fields;
use crate::model::{Extent, Facts, Nanos, PeerCall, secrets};

/// Without its stack. What is left of `fields` are the ids of its frames, the outermost first.
pub fn call(at: Nanos, fields: &mut Fields) -> Option<PeerCall> {
    let (kind, thread, peer) = (fields.word()?, fields.word()?, fields.word()?);
    Some(PeerCall {
        at,
        peer: (peer != "-").then(|| secrets::masked(&peer)),
        is_request: kind == "request",
        background: thread == "beside",
        stack: Vec::new(),
    })
}

/// On the run's clock, and without those of a first request. None unless the process listened for them.
pub fn of_run(
    calls: impl Iterator<Item = PeerCall>,
    facts: &Facts,
    extent: &Extent,
) -> Option<Vec<PeerCall>> {
    let asked = extent.launched.and_then(|it| it.asked).unwrap_or(Nanos::MAX);
    let calls = calls.filter(|call| call.at < asked);
    let calls = calls.map(|call| PeerCall { at: call.at.since(extent.zero), ..call });
    facts.says("hearsCalls", "true").then(|| calls.collect())
}
