//! What the arguments of a blocked call point to: the descriptors that it watches, and its timer.

use std::fs;

use super::call::{self, EPOLL_WAIT, POLL, SELECT};
use crate::launch::os::{self, proc};
use crate::model::Nanos;

/// A server at its start has far fewer.
const MOST_WATCHED: usize = 1024;

/// Of an `accept`, a `select`, a `poll` or an `epoll_wait`. `text` is that of [`call::text`].
pub fn descriptors(pid: u32, text: &str) -> Vec<u32> {
    let Some((number, [first, second, ..])) = call::parts(text) else { return Vec::new() };
    let count = |argument: u64| (argument as u32 as usize).min(MOST_WATCHED);
    let memory = |address, length| call::memory(pid, address, length).unwrap_or_default();
    match number {
        libc::SYS_accept | libc::SYS_accept4 => vec![first as u32],
        POLL | libc::SYS_ppoll => {
            let entries = memory(first, count(second) * size_of::<libc::pollfd>());
            entries.as_chunks().0.iter().step_by(2).map(|it| u32::from_ne_bytes(*it)).collect()
        }
        SELECT | libc::SYS_pselect6 => {
            let set = memory(second, count(first).next_multiple_of(64) / 8);
            let words = set.as_chunks().0.iter().map(|it| u64::from_ne_bytes(*it));
            let bits = words.flat_map(|word| (0..64).map(move |bit| word >> bit & 1 == 1));
            bits.zip(0..).filter_map(|(is_set, it)| is_set.then_some(it)).collect()
        }
        EPOLL_WAIT | libc::SYS_epoll_pwait | libc::SYS_epoll_pwait2 => {
            let file = proc::path(pid, &format!("fdinfo/{}", first as u32));
            let lines = fs::read_to_string(file).unwrap_or_default();
            let watched = lines.lines().filter_map(|it| it.strip_prefix("tfd:"));
            let watched = watched.filter_map(|it| it.split_whitespace().next()?.parse().ok());
            watched.take(MOST_WATCHED).collect()
        }
        _ => Vec::new(),
    }
}

/// What is left of a call that watches no descriptor and ends by itself, at most. A timed wait for a lock is how a JVM sleeps.
pub fn timer(pid: u32, text: &str) -> Option<Nanos> {
    let (number, [first, second, third, fourth, fifth]) = call::parts(text)?;
    let until = |address, is_wall_clock| {
        let now = if is_wall_clock { Nanos::since_1970() } else { os::now() };
        Some(call::timespec(pid, address)?.since(now))
    };
    let flags = second as i32;
    match number {
        libc::SYS_nanosleep => call::timespec(pid, first),
        libc::SYS_clock_nanosleep if flags & libc::TIMER_ABSTIME == 0 => call::timespec(pid, third),
        libc::SYS_clock_nanosleep => until(third, first as i32 == libc::CLOCK_REALTIME),
        SELECT | libc::SYS_pselect6 if first as u32 == 0 => call::timespec(pid, fifth),
        POLL if flags == 0 && third as i32 >= 0 => Some(Nanos::from_millis(third as i32 as i64)),
        libc::SYS_ppoll if flags == 0 => call::timespec(pid, third),
        libc::SYS_futex => call::futex_timeout(pid, flags, fourth),
        _ => None,
    }
}
