//! Ends the program in good order when memory runs out, where Rust would abort it. Large needs are refused
//! beforehand with advice, in `memory.rs`; this catches whatever those estimates miss.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{cell::Cell, io::Write, time::Duration};

use trundle::internal::{memory, staged_file};

/// Whether standard output is to hold a JSON document.
pub static WANTS_JSON: AtomicBool = AtomicBool::new(false);

/// The system's allocator, but for what happens when it fails.
pub struct Allocator;

// SAFETY: each method hands its arguments to the system's allocator and returns what that gives, so it
// keeps the same promises. `checked` either returns its pointer or ends the process, and never unwinds.
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `alloc`.
        checked(unsafe { System.alloc(layout) })
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `alloc_zeroed`.
        checked(unsafe { System.alloc_zeroed(layout) })
    }

    unsafe fn realloc(&self, old: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: the caller keeps the contract of `realloc`, and `old` came from the system's allocator.
        checked(unsafe { System.realloc(old, layout, size) })
    }

    unsafe fn dealloc(&self, old: *mut u8, layout: Layout) {
        // SAFETY: the caller keeps the contract of `dealloc`, and `old` came from the system's allocator.
        unsafe { System.dealloc(old, layout) }
    }
}

#[inline]
fn checked(block: *mut u8) -> *mut u8 {
    if block.is_null() && !memory::is_probing() { give_up() } else { block }
}

#[cold]
fn give_up() -> ! {
    const CAUSE: &str = "the process has run out of memory; use fewer balls, or allow it more";
    static HAS_BEGUN: AtomicBool = AtomicBool::new(false);
    thread_local! {
        static HAS_BEGUN_HERE: Cell<bool> = const { Cell::new(false) };
    }
    // The clean-up itself may find no memory, and then comes here again.
    if !HAS_BEGUN_HERE.replace(true) {
        // Another thread is ending the process already.
        while HAS_BEGUN.swap(true, Relaxed) {
            std::thread::sleep(Duration::from_secs(1));
        }
        _ = writeln!(std::io::stderr(), "error: {CAUSE}");
        if WANTS_JSON.load(Relaxed) {
            _ = writeln!(std::io::stdout(), "{{\n  \"error\": \"{CAUSE}\"\n}}");
        }
        staged_file::salvage_all();
    }
    _exit(4)
}

// SAFETY: every C library has this function with this signature, and it can be called at any time.
unsafe extern "C" {
    /// Ends the process with no clean-up. Rust's `exit` takes locks that the failed allocation's caller may hold.
    safe fn _exit(code: std::ffi::c_int) -> !;
}
