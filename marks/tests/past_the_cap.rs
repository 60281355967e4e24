//! The library's state is the process's, so this test has a binary to itself.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::fmt;

use coldstart_marks::{in_span, mark, ready, timeline};

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: it only passes the calls on.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

struct Name(fn() -> fmt::Result);

impl fmt::Display for Name {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0()
    }
}

#[test]
fn past_the_cap_a_mark_builds_no_name_and_allocates_nothing() {
    mark(Name(|| Err(fmt::Error)));
    std::thread::scope(|threads| {
        for _ in 0..5 {
            threads.spawn(|| (0..51).for_each(|number| mark(format_args!("mark {number}"))));
        }
    });
    assert_eq!(timeline().dropped, 0);

    let before = ALLOCATIONS.get();
    assert!(before > 0, "the allocator counts");
    for _ in 0..500_000 {
        mark(Name(|| panic!("a name was built")));
        in_span(Name(|| panic!("a name was built")), || ());
    }
    assert_eq!(ALLOCATIONS.get(), before);

    ready("up");
    let timeline = timeline();
    assert_eq!((timeline.rows.len(), timeline.dropped), (1 + 256 + 1, 1_000_000));
    assert_eq!((&*timeline.rows[0].name, &*timeline.rows[257].name), ("runtime starting", "up"));
    assert!(timeline.rows.is_sorted_by_key(|row| row.at));
}
