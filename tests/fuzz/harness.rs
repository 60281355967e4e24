//! What the fuzz targets and their quick version both do with an input.
#![allow(dead_code, reason = "each target uses one reader")]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use coldstart::analysis::profile::Profile;
use coldstart::analysis::profile::stacks;
use coldstart::analysis::report::{Report, View};
use coldstart::read::text::TextStream;
use coldstart::read::{jfr, logs};

/// The readers' own buffers, and the patterns for secrets, which no input changes.
const FIXED: usize = 1 << 20;

thread_local!(static LARGEST: Cell<usize> = const { Cell::new(0) });

struct Watching;

#[global_allocator]
static ALLOCATOR: Watching = Watching;

// SAFETY: all is left to the system's allocator.
unsafe impl GlobalAlloc for Watching {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        LARGEST.set(LARGEST.get().max(layout.size()));
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[derive(Clone, Copy)]
pub enum Reader {
    Jfr,
    EventLines,
}

/// Says whether the input could be read. It panics if an allocation goes beyond the input's size, or
/// the run that comes of it does not add up.
pub fn read(reader: Reader, bytes: &[u8]) -> bool {
    LARGEST.set(0);
    let recording = match reader {
        Reader::Jfr => jfr::read(bytes),
        // What gzip makes of its bytes is not the reader's doing.
        Reader::EventLines if bytes.starts_with(&[0x1f, 0x8b]) => return false,
        Reader::EventLines => {
            TextStream::new(bytes).and_then(|text| logs::read(text, Default::default()))
        }
    };
    assert!(
        LARGEST.get() <= bytes.len() + FIXED,
        "{} bytes for an input of {}",
        LARGEST.get(),
        bytes.len()
    );
    let Ok(recording) = recording else { return false };

    let (profile, view) = (Profile::of(&recording), View::default());
    let sum = profile.start_up_items().map(|item| profile.self_time(item)).sum();
    assert_eq!(profile.run.total, sum);
    if let Some(reasons) = Report::new(&recording, &profile, &view).reasons {
        let shares: f64 = reasons.whole.causes.iter().map(|cause| cause.share).sum();
        assert!((0.0..=1.000_001).contains(&shares), "{shares}");
    }
    for lane in stacks::lanes(&profile) {
        assert!(lane.moves.is_sorted_by_key(|(at, _)| *at));
    }
    true
}
