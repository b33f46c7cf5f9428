//! Asks for memory ahead of its use. A step reads each list in short spurts, which a processor does not foresee; so once a
//! scene has outgrown the cache, a quarter of the time would go in waiting.

use std::ops::Range;

const CACHE_LINE: usize = 64;
/// Asking for many more at once would stall as reading them does.
const LINES_AT_ONCE: usize = 3;

/// The addresses that are yet to be asked for, in the order of their use.
#[derive(Clone, Default)]
pub struct Prefetch<'a> {
    current: Range<usize>,
    later: &'a [Range<usize>],
}

pub fn addresses<T>(list: &[T]) -> Range<usize> {
    list.as_ptr().addr()..list.as_ptr_range().end.addr()
}

impl<'a> Prefetch<'a> {
    pub fn new(later: &'a [Range<usize>]) -> Self {
        Self { current: 0..0, later }
    }

    /// Asks for a little more. Each turn of a busy loop calls this.
    #[inline(always)]
    pub fn some(&mut self) {
        if self.current.is_empty() {
            let Some(next) = self.later.split_off_first() else { return };
            self.current = next.clone();
        }
        (0..LINES_AT_ONCE).for_each(|line| fetch(self.current.start + line * CACHE_LINE));
        self.current.start += LINES_AT_ONCE * CACHE_LINE;
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[inline(always)]
fn fetch(address: usize) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    // SAFETY: every x86-64 processor has SSE, and a prefetch reads nothing that a program can see, so any address will do.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address)) }
}

/// Stable Rust has no prefetch for other processors.
#[cfg(not(target_arch = "x86_64"))]
fn fetch(_: usize) {}
