//! A table's memory does not grow with its rows. It has a binary to itself, for the allocator.

use std::alloc::{GlobalAlloc, Layout, System};
use std::io::Cursor;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use cyclotome_numbers::{Features, Table};

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes on to the system's allocator as it came.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(HELD.fetch_add(layout.size(), Relaxed) + layout.size(), Relaxed);
        // SAFETY: the caller's contract is the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: `pointer` is from `System`, with this layout.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn peak_bytes(rows: usize) -> usize {
    const COLUMNS: usize = 200;
    let text = (["-1,25"; COLUMNS].join(";") + "\n\n").repeat(rows);
    let before = HELD.load(Relaxed);
    PEAK.store(before, Relaxed);
    let table = Table::open(Cursor::new(&text), &Features::unnamed(COLUMNS), None, None).unwrap();
    assert_eq!(table.filter(|row| row.as_deref() == Ok(&[-1.25; COLUMNS])).count(), rows);
    PEAK.load(Relaxed) - before
}

#[test]
fn more_rows_take_no_more_memory() {
    let (few, many) = (peak_bytes(500), peak_bytes(20_000));
    assert!(many <= few + 4096 && few < 8 << 20, "{few} and {many} bytes");
}
