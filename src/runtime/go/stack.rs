//! Reads what Go prints at a panic, or at QUIT.

use crate::model::Cause;
use crate::runtime::trace::{Place, Trace};

/// A panic is followed by its own goroutine, and a start that hung is the first's.
pub fn read(trace: &mut Trace) {
    let Some(first) = trace.printed.first() else { return };
    let has_hung = first.starts_with("SIGQUIT");
    trace.exception.extend((!has_hung).then(|| first.clone()));
    let header = if has_hung { "goroutine 1 " } else { "goroutine " };
    let Some(at) = trace.printed.iter().position(|line| line.starts_with(header)) else { return };
    let state = trace.printed[at].split_once('[').map_or("", |(_, state)| state);
    trace.known = has_hung.then_some(match state.split([',', ']']).next() {
        Some("running" | "runnable") => Cause::Computing,
        Some("sleep") => Cause::Sleeping,
        Some("IO wait") => Cause::Network,
        _ => Cause::Waiting,
    });
    let places = trace.printed[at + 1..].chunks_exact(2).map_while(|it| place(&it[0], &it[1]));
    trace.stack =
        places.filter(|it| it.source != "runtime" && !it.source.starts_with("internal/")).collect();
}

/// Of `example.com/db.(*Pool).Open(0xc0)` and `\t/src/db/pool.go:12 +0x1d`.
fn place(call: &str, file: &str) -> Option<Place> {
    let (name, location) =
        (call.rsplit_once('(')?.0, file.strip_prefix('\t')?.split(" +0x").next()?);
    let last_part = name.rfind('/').unwrap_or(0);
    let dot = name[last_part..].find('.').map(|dot| last_part + dot);
    let (package, function) = dot.map_or(("runtime", name), |dot| (&name[..dot], &name[dot + 1..]));
    Some(Place {
        source: percent_encoding::percent_decode_str(package).decode_utf8_lossy().into_owned(),
        function: function.replace(['(', '*', ')'], ""),
        location: location.rsplit('/').next()?.split(' ').next()?.to_owned(),
    })
}
