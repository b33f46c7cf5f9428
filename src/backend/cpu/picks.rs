//! An index for each lane, checked against a list's length all at once. Checking and scaling each
//! by itself takes a fifth of a step, which is why this file has `unsafe` code.
#![allow(unsafe_code)]

use super::lanes::LANES;

/// The size of the smallest item. A processor multiplies an offset by up to 8 for nothing, which covers the largest.
const STRIDE: u32 = 4;

#[derive(Clone, Copy)]
pub struct Picks {
    /// Each index times [`STRIDE`].
    offsets: [u32; LANES],
    /// No index is larger than this.
    largest: u32,
}

impl Picks {
    #[inline(always)]
    pub fn new(mut indices: [u32; LANES]) -> Self {
        let largest = indices.iter().fold(0, |largest, &index| index.max(largest));
        assert!(largest <= u32::MAX / STRIDE);
        indices.iter_mut().for_each(|index| *index = index.wrapping_mul(STRIDE));
        Self { offsets: indices, largest }
    }

    #[inline(always)]
    pub fn index(&self, lane: usize) -> usize {
        (self.offsets[lane] / STRIDE) as usize
    }

    #[inline(always)]
    fn offset<T>(&self, lane: usize) -> usize {
        const { assert!(size_of::<T>().is_multiple_of(STRIDE as usize)) };
        self.offsets[lane] as usize * (size_of::<T>() / STRIDE as usize)
    }

    #[inline(always)]
    pub fn get<'a, T>(&self, list: &'a [T], lane: usize) -> &'a T {
        assert!((self.largest as usize) < list.len());
        // SAFETY: that is the offset of a whole item, whose index is at most `largest` and so within the list.
        unsafe { &*list.as_ptr().byte_add(self.offset::<T>(lane)) }
    }

    /// Calls `change` on the items of the first lane of each of some sides, then on those of the second, and so on.
    #[inline(always)]
    pub fn update<T>(sides: &[Self], list: &mut [T], mut change: impl FnMut(usize, usize, &mut T)) {
        assert!(sides.iter().all(|side| (side.largest as usize) < list.len()));
        for lane in 0..LANES {
            for (side, picks) in sides.iter().enumerate() {
                // SAFETY: as in `get`. Only one item is borrowed at a time.
                change(side, lane, unsafe { &mut *list.as_mut_ptr().byte_add(picks.offset::<T>(lane)) });
            }
        }
    }
}
