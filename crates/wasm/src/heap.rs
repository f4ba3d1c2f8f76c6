//! Makes the heap grow in large steps.
//!
//! Rust's allocator asks for 64 KB at a time, and V8 answers each request with garbage collection,
//! which then takes most of the time of loading a large table.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::{
    alloc::{GlobalAlloc, Layout, System},
    arch::wasm32::memory_size,
    hint::black_box,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

const PAGE_BYTES: usize = 64 << 10;

#[global_allocator]
static HEAP: GrowsAhead = GrowsAhead { pages: AtomicUsize::new(0) };

struct GrowsAhead {
    /// The size of the memory when it was last looked at.
    pages: AtomicUsize,
}

impl GrowsAhead {
    #[inline]
    fn noting_growth(&self, block: *mut u8) -> *mut u8 {
        if memory_size(0) != self.pages.load(Relaxed) {
            self.grow_ahead();
        }
        block
    }

    /// Takes a quarter as much again and frees it. `System` never gives memory back, so it keeps
    /// that for later requests. Pages that are not touched cost nothing.
    #[cold]
    fn grow_ahead(&self) {
        let bytes = (memory_size(0) / 4).max(1) * PAGE_BYTES;
        if let Ok(layout) = Layout::from_size_align(bytes, 1) {
            // SAFETY: the size is not zero, and the block is freed with the layout it was given.
            unsafe {
                let block = black_box(System.alloc(layout));
                if !block.is_null() {
                    System.dealloc(block, layout);
                }
            }
        }
        self.pages.store(memory_size(0), Relaxed);
    }
}

// SAFETY: every call goes to `System` as it came, and its answer is returned as it is.
unsafe impl GlobalAlloc for GrowsAhead {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.noting_growth(unsafe { System.alloc(layout) })
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.noting_growth(unsafe { System.realloc(block, layout, size) })
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}
