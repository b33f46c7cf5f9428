//! One step of one tile. It reads the old state of all balls, and writes the new one of its own.

use std::cell::RefCell;

use fearless_simd::{Level, Simd, dispatch};

use super::contacts::{WallTouches, touch_balls, touch_walls};
use super::task::{Outcome, Share, Step};
use super::{advance::advance, sums::Sums};

thread_local! {
    static SCRATCH: RefCell<(Sums, WallTouches)> = RefCell::default();
}

impl Step<'_> {
    pub fn take(&self, level: Level, mut share: Share) -> Outcome {
        SCRATCH.with_borrow_mut(|(sums, touches)| {
            let is_rich = !share.seconds.is_empty();
            sums.begin(self.params.force_grain);
            touches.find(self, &share.tile.surroundings);
            if is_rich {
                dispatch!(level, simd => self.in_lanes::<_, true>(simd, &mut share, sums, touches))
            } else {
                dispatch!(level, simd => self.in_lanes::<_, false>(simd, &mut share, sums, touches))
            }
        })
    }

    #[inline(always)]
    fn in_lanes<S: Simd, const RICH: bool>(
        &self,
        simd: S,
        share: &mut Share,
        sums: &mut Sums,
        touches: &mut WallTouches,
    ) -> Outcome {
        let mut events = std::mem::take(&mut touches.impacts);
        touch_balls::<S, RICH>(simd, self, share.first, &mut share.tile.pairs, sums, &mut events);
        touch_walls::<S, RICH>(simd, self, share.first, touches, &mut share.tile.surroundings, sums);
        advance::<S, RICH>(simd, self, share, sums, Outcome { events, ..Outcome::default() })
    }
}
