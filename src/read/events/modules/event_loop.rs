//! Reads the lines `ask` and `callback`.

use foldhash::HashMap;

use crate::model::Nanos;
use crate::model::sampling::DEEPEST_STACK;
use crate::read::events::line::Fields;
use crate::runtime::trace::{Ask, Callback, EventLoop, Place};

pub fn ask(
    event_loop: &mut EventLoop,
    at: Nanos,
    mut fields: Fields,
    frames: &HashMap<u32, Place>,
) -> Option<()> {
    let (kind, state) = (fields.word()?, fields.word()?);
    let [is_pending, is_unref] =
        ["pending", "unref"].map(|it| state.split(',').any(|word| word == it));
    let (during, within) = (fields.number()?, earlier_ask(event_loop, &mut fields));
    let ids = fields.0.split_ascii_whitespace().rev().take(DEEPEST_STACK);
    // Later lines know it by its number, so it stays even if a frame is missing.
    let stack: Option<_> = ids.map(|id| frames.get(&id.parse().ok()?).cloned()).collect();
    let stack = stack.unwrap_or_default();
    event_loop.asks.push(Ask { at, kind, is_pending, is_unref, during, within, stack });
    Some(())
}

pub fn callback(event_loop: &mut EventLoop, at: Nanos, mut fields: Fields) -> Option<()> {
    let last = event_loop.callbacks.last().map_or(at, |it| it.idle.end);
    let (at, idle) = (at.max(last), fields.time()?);
    let (ask, sign) = (earlier_ask(event_loop, &mut fields), fields.word()?);
    let idle = (at - idle).max(last)..at;
    event_loop.callbacks.push(Callback { idle, ask, gives_sign: sign != "-" });
    Some(())
}

fn earlier_ask(event_loop: &EventLoop, fields: &mut Fields) -> Option<usize> {
    fields.number().filter(|it| *it < event_loop.asks.len())
}
