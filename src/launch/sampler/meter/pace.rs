//! How fast the machine is, by a fixed workload.
//!
//! A virtual processor is half as fast while its sibling is busy, which changes several times a second and
//! for each processor by itself. So the workload runs during the start, on the processor that the program is on.
//! It is the C library's formatting, which slows down as a runtime does, and which no build of coldstart changes.

use std::ffi::c_char;
use std::hint::black_box;

use procfs_core::process::Stat;
use rustix::thread::{CpuSet, sched_setaffinity};

use crate::launch::os::{self, proc};
use crate::model::Nanos;

/// About 20 µs. A third as many go before, since the caches hold what the program has left in them.
const ROUNDS: i32 = 150;
const BEFORE_LAUNCH: usize = 8;
/// The pause is this part of the start so far, within these bounds.
const GROWTH: i64 = 25;
const PAUSES: [Nanos; 2] = [Nanos::from_millis(10), Nanos::from_millis(100)];
/// One that took this many times as long as most was interrupted.
const INTERRUPTED: i64 = 2;

pub fn name() -> String {
    cfg_select! {
        target_env = "gnu" => {
            // SAFETY: it gives a static string.
            let version = unsafe { std::ffi::CStr::from_ptr(libc::gnu_get_libc_version()) };
            format!("glibc {}", version.to_string_lossy())
        }
        _ => { "musl".to_owned() }
    }
}

fn work(rounds: i32) {
    let mut text = [0 as c_char; 64];
    for round in 0..rounds {
        // SAFETY: the arguments are those of the format, and the length is the buffer's.
        black_box(unsafe {
            let (format, word) = (c"%d:%s:%x".as_ptr(), c"pace".as_ptr());
            libc::snprintf(text.as_mut_ptr(), text.len(), format, round, word, round * 7);
            libc::strtol(text.as_ptr(), std::ptr::null_mut(), 10)
        });
    }
}

fn timed() -> Nanos {
    work(ROUNDS / 3);
    let began = os::now();
    work(ROUNDS);
    os::now() - began
}

/// The calling thread stays on that one's processor.
pub fn beside(pid: u32, thread: u32) -> Option<Nanos> {
    let stat = proc::short(pid, &format!("task/{thread}/stat"))?;
    let stat: Stat = procfs_core::FromRead::from_read(stat.as_bytes()).ok()?;
    let mut only = CpuSet::new();
    only.set(usize::try_from(stat.processor?).ok().filter(|it| *it < CpuSet::MAX_CPU)?);
    // Where that is refused, any processor is better than none.
    let _ = sched_setaffinity(None, &only);
    (stat.state == 'R').then(timed)
}

pub fn pause_at(age: Nanos) -> Nanos {
    Nanos(age.0 / GROWTH).clamp(PAUSES[0], PAUSES[1])
}

/// The times of the workload, each with the time that it stands for.
pub struct Paces(Vec<(Nanos, Nanos)>);

impl Paces {
    /// A start may be over before the first pause is.
    pub fn before_launch() -> Self {
        let weight = Nanos(PAUSES[0].0 / BEFORE_LAUNCH as i64);
        Self((0..BEFORE_LAUNCH).map(|_| (timed(), weight)).collect())
    }

    pub fn add(&mut self, time: Nanos, stands_for: Nanos) {
        self.0.push((time, stands_for));
    }

    /// The program gets more done while the machine is fast, so it is the speeds that are averaged.
    pub fn mean(&mut self) -> Option<Nanos> {
        self.0.sort();
        let most = self.0.get(self.0.len() / 2)?.0.0.saturating_mul(INTERRUPTED);
        let whole = || self.0.iter().filter(|(time, _)| (1..=most).contains(&time.0));
        let done: f64 = whole().map(|(time, weight)| weight.share_of(*time)).sum();
        let time: Nanos = whole().map(|(_, weight)| *weight).sum();
        (done > 0.0).then(|| Nanos((time.0 as f64 / done) as i64))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pace_is_that_at_which_the_work_got_done_and_leaves_out_an_interruption() {
        let paces = [(20, 100), (40, 50), (40, 50), (900, 100)];
        let mut paces = Paces(paces.map(|(time, weight)| (Nanos(time * 3), Nanos(weight))).into());
        assert!((79..=80).contains(&paces.mean().unwrap().0));
    }
}
