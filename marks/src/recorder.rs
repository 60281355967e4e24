//! The rows, in a fixed number of slots. Each has one writer, so no thread waits for another.

use std::cell::UnsafeCell;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::Duration;

use crate::name::Name;
use crate::{Row, Timeline};

pub const CAP: usize = 256;
pub const RUNTIME_STARTING: &str = "runtime starting";

pub struct Recorder {
    claimed: AtomicU64,
    is_ready: AtomicBool,
    /// The last is for `ready`. The first mark sets them all up, so no later one meets a page fault.
    rows: OnceLock<Box<[Place]>>,
}

/// A `OnceLock` for one known writer, without the two atomic exchanges that racing ones need.
#[derive(Default)]
struct Place {
    entry: UnsafeCell<Option<Entry>>,
    is_filled: AtomicBool,
}

// SAFETY: only the holder of the place's `Slot` writes the entry, once, and others read it only
// after `is_filled` has published it.
unsafe impl Sync for Place {}

impl Place {
    fn get(&self) -> Option<&Entry> {
        // SAFETY: once it is filled, it is never written again.
        self.is_filled.load(Acquire).then(|| unsafe { (*self.entry.get()).as_ref() })?
    }
}

/// A [`Row`], as it is kept.
pub struct Entry {
    pub name: Name,
    pub at: Duration,
    pub total: Option<Duration>,
}

impl Entry {
    pub fn row(&self) -> Row {
        Row { name: self.name.as_str().to_owned(), at: self.at, total: self.total }
    }
}

/// The right to record one row. A span takes it when it begins, so the cap drops the short spans
/// inside a long one and not the long one.
#[derive(Debug)]
pub struct Slot(usize);

impl Slot {
    pub fn number(&self) -> usize {
        self.0
    }
}

impl Recorder {
    pub const fn new() -> Self {
        Self { claimed: AtomicU64::new(0), is_ready: AtomicBool::new(false), rows: OnceLock::new() }
    }

    #[inline]
    pub fn claim(&self) -> Option<Slot> {
        let number = self.claimed.fetch_add(1, Relaxed);
        (number < CAP as u64).then_some(Slot(number as usize))
    }

    /// Only the first caller gets it.
    pub fn claim_ready(&self) -> Option<Slot> {
        (!self.is_ready.swap(true, Relaxed)).then_some(Slot(CAP))
    }

    #[cfg(feature = "tracing")]
    pub fn is_ready(&self) -> bool {
        self.is_ready.load(Relaxed)
    }

    fn rows(&self) -> &[Place] {
        self.rows.get_or_init(|| (0..=CAP).map(|_| Place::default()).collect())
    }

    /// The slot must be one that this recorder gave.
    pub fn fill(&self, slot: Slot, entry: Entry) {
        let place = &self.rows()[slot.0];
        // SAFETY: each slot is given once and is used up here, and nobody reads an unfilled place.
        unsafe { *place.entry.get() = Some(entry) };
        place.is_filled.store(true, Release);
    }

    pub fn timeline(&self, runtime_starting: Option<Duration>) -> Timeline {
        let first =
            runtime_starting.map(|at| Row { name: RUNTIME_STARTING.to_owned(), at, total: None });
        let recorded = self.rows().iter().filter_map(Place::get).map(Entry::row);
        let mut rows: Vec<Row> = first.into_iter().chain(recorded).collect();
        // Of spans that end together, the inner one has ended first.
        rows.sort_by_key(|row| (row.at, row.total));
        Timeline { rows, dropped: self.claimed.load(Relaxed).saturating_sub(CAP as u64) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The Java library's tests play the same file, which describes itself.
    const VECTORS: &str = include_str!("../tests/vectors.txt");

    fn play(script: &str) -> Timeline {
        let recorder = Recorder::new();
        let (mut first_call, mut open) = (None, Vec::new());
        for line in script.lines().filter(|line| !line.starts_with('#')) {
            let mut words = line.splitn(3, ' ');
            let at = Duration::from_nanos(words.next().unwrap().parse().unwrap());
            let (verb, name) = (words.next().unwrap(), words.next().unwrap_or_default());
            let name = name.replace("<ESC>", "\u{1b}").replace("<LF>", "\n");
            let mark = |slot| recorder.fill(slot, Entry { name: Name::of(&name), at, total: None });
            match verb {
                "start" => first_call = Some(at),
                "ready" => {
                    recorder.claim_ready().or_else(|| recorder.claim()).into_iter().for_each(mark)
                }
                "mark" => recorder.claim().into_iter().for_each(mark),
                "flood" => (0..1_000_000).filter_map(|_| recorder.claim()).for_each(mark),
                "begin" => open.push((recorder.claim(), name, at)),
                "end" => {
                    if let (Some(slot), name, began) = open.pop().unwrap() {
                        recorder.fill(
                            slot,
                            Entry { name: Name::of(&name), at, total: Some(at - began) },
                        );
                    }
                }
                other => panic!("{other}"),
            }
        }
        recorder.timeline(first_call)
    }

    #[test]
    fn the_shared_vectors_give_their_tables() {
        let cases: Vec<_> = VECTORS.split("\n\n").filter_map(|c| c.split_once("\n--\n")).collect();
        assert_eq!(cases.len(), 5);
        for (script, table) in cases {
            let lines = table.lines().flat_map(|line| match line.split_once('*') {
                Some((times, line)) => vec![line; times.parse().unwrap()],
                None => vec![line],
            });
            assert_eq!(play(script).to_string(), lines.collect::<Vec<_>>().join("\n"));
        }
    }
}
