//! The allocator: Talc, made to grow the memory in large steps and to count what is in use.
//!
//! Rust's own is slow to align a block to 16 bytes, as every row is. Both ask for 64 KB at a time,
//! and V8 answers each request with garbage collection, which then takes most of the time of
//! loading a large table.

#![expect(unsafe_code, reason = "an allocator cannot be written without it")]

use std::{
    alloc::{GlobalAlloc, Layout},
    arch::wasm32::memory_size,
    hint::black_box,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use talc::wasm::{WasmDynamicTalc, new_wasm_dynamic_allocator};
use wasm_bindgen::prelude::wasm_bindgen;

const PAGE_BYTES: usize = 64 << 10;

#[global_allocator]
static HEAP: Heap = Heap {
    talc: new_wasm_dynamic_allocator(),
    bytes: AtomicUsize::new(0),
    peak: AtomicUsize::new(0),
    pages: AtomicUsize::new(0),
};

struct Heap {
    talc: WasmDynamicTalc,
    bytes: AtomicUsize,
    peak: AtomicUsize,
    /// The size of the memory when it was last looked at.
    pages: AtomicUsize,
}

/// The bytes that are allocated. For benchmarks.
#[wasm_bindgen]
pub fn heap_bytes() -> f64 {
    HEAP.bytes.load(Relaxed) as f64
}

/// The most that [`heap_bytes`] has been since this was last called.
#[wasm_bindgen]
pub fn take_peak_heap_bytes() -> f64 {
    HEAP.peak.swap(HEAP.bytes.load(Relaxed), Relaxed) as f64
}

impl Heap {
    /// Notes that `block`, of `new` bytes, has taken the place of `old` bytes.
    #[inline]
    fn noting(&self, block: *mut u8, old: usize, new: usize) -> *mut u8 {
        if !block.is_null() {
            let bytes = self.bytes.load(Relaxed) - old + new;
            self.bytes.store(bytes, Relaxed);
            self.peak.fetch_max(bytes, Relaxed);
        }
        if memory_size(0) != self.pages.load(Relaxed) {
            self.grow_ahead();
        }
        block
    }

    /// Takes a quarter as much again and frees it. Memory is never given back, so that is kept for
    /// later requests. Pages that are not touched cost nothing.
    #[cold]
    fn grow_ahead(&self) {
        let bytes = (memory_size(0) / 4).max(1) * PAGE_BYTES;
        if let Ok(layout) = Layout::from_size_align(bytes, 1) {
            // SAFETY: the size is not zero, and the block is freed with the layout it was given.
            unsafe {
                let block = black_box(self.talc.alloc(layout));
                if !block.is_null() {
                    self.talc.dealloc(block, layout);
                }
            }
        }
        self.pages.store(memory_size(0), Relaxed);
    }
}

// SAFETY: every call goes to Talc as it came, and its answer is returned as it is.
unsafe impl GlobalAlloc for Heap {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.noting(unsafe { self.talc.alloc(layout) }, 0, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        self.noting(unsafe { self.talc.realloc(block, layout, bytes) }, layout.size(), bytes)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        self.bytes.fetch_sub(layout.size(), Relaxed);
        unsafe { self.talc.dealloc(block, layout) }
    }
}
