//! Falling asleep and waking, in lanes. `src/model/sleep.rs` is the twin.

use fearless_simd::prelude::*;

use super::balls::{ASLEEP, CALM, STILL};
use super::lanes::{Floats, Ints, Mask};
use crate::model::sleep::{DROWSY_SHARE, SleepLimits};

/// Whether any of some balls' flags can change in this step. Among balls that move, none can.
#[inline(always)]
pub fn is_at_stake<S: Simd>(limits: &SleepLimits, flags: Ints<S>) -> bool {
    limits.is_bedtime || (flags & (CALM | ASLEEP)).simd_gt(0).any_true()
}

/// Wakes the sleepers among the lanes whose bits are set in `struck`.
#[inline(always)]
pub fn woken<S: Simd>(flags: Ints<S>, struck: u8) -> Ints<S> {
    let simd = flags.token();
    (Mask::from_bitmask(simd, struck.into()) & (flags & ASLEEP).simd_gt(0)).select(Ints::splat(simd, 0), flags)
}

/// The next flags of some balls that can move, from the squares of their speeds and of the changes in their motion.
#[inline(always)]
pub fn next<S: Simd>(limits: &SleepLimits, flags: Ints<S>, [speed, change]: [Floats<S>; 2]) -> Ints<S> {
    let (simd, square) = (flags.token(), |limit: f64| (limit * limit) as f32);
    let (is_calm, is_asleep) = (flags.simd_eq(CALM), flags.simd_lt(0));
    let (is_slow, mut sleeps) =
        (speed.simd_le(square(limits.speed)), is_asleep & change.simd_le(square(limits.change)));
    let mut stays_calm = is_calm & is_slow;
    if limits.is_bedtime {
        sleeps |= stays_calm & change.simd_le(square(DROWSY_SHARE * limits.change));
        stays_calm = is_slow & !is_asleep;
    }
    sleeps.select(Ints::splat(simd, ASLEEP | STILL), stays_calm.select(Ints::splat(simd, CALM), Ints::splat(simd, 0)))
}
