//! Exact overlaps, and the unbiased rounding of small increments. `shaders/shared/fixed.wgsl` is the twin.

use fearless_simd::prelude::*;

use super::lanes::{Floats, Ints, Vectors};

/// reach² − |offset|² for lengths under 2³⁰. The large parts cancel as integers.
#[inline(always)]
pub fn exact_square_gap<S: Simd>(reach: Ints<S>, [x, y]: [Ints<S>; 2]) -> Floats<S> {
    let [reach, x, y] = [square(reach), square(x.abs()), square(y.abs())];
    (reach.0 - x.0 - y.0).to_float::<Floats<S>>() * 1_073_741_824.0 + (reach.1 - x.1 - y.1)
}

/// A length's square, as a whole number of 2³⁰ and the rest.
#[inline(always)]
fn square<S: Simd>(length: Ints<S>) -> (Ints<S>, Floats<S>) {
    let (upper, lower) = (length >> 15, length & 0x7fff);
    (upper * upper, lower.to_float::<Floats<S>>() * (length + length - lower).to_float::<Floats<S>>())
}

/// A step's number in the golden-ratio sequence, from 0 to 1.
#[derive(Clone, Copy)]
pub struct Dither(f32);

impl Dither {
    pub fn of_step(step: u64) -> Self {
        Self(((step as u32).wrapping_mul(0x9e37_79b9) >> 8) as f32 / 16_777_216.0)
    }

    #[inline(always)]
    pub fn round<S: Simd>(self, value: Floats<S>) -> Floats<S> {
        let below = value.floor();
        (value - below).simd_gt(self.0).select(below + 1.0, below)
    }

    /// value + increment, with the increment rounded to whole units in the last place.
    #[inline(always)]
    pub fn add<S: Simd>(self, value: Floats<S>, increment: Floats<S>) -> Floats<S> {
        let larger: Ints<S> = value.abs().max(increment.abs()).max(1e-30).bitcast();
        let exponent = (larger & 0x7f80_0000) - (23 << 23);
        let units_per_one: Floats<S> = (-exponent + (254 << 23)).bitcast();
        value + self.round(increment * units_per_one) * exponent.bitcast::<Floats<S>>()
    }

    #[inline(always)]
    pub fn add_vectors<S: Simd>(self, value: Vectors<S>, increment: Vectors<S>) -> Vectors<S> {
        Vectors::new(self.add(value.x, increment.x), self.add(value.y, increment.y))
    }
}
