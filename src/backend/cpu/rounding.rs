//! Exact overlaps, and the unbiased rounding of small increments. `shaders/shared/fixed.wgsl` is the twin.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;

use super::lanes::{Floats, Ints, Vectors};

/// 2³² units of an angle make a turn.
const WORD: f32 = 4_294_967_296.0;

/// reach² − |offset|² for lengths under 2³⁰. The large parts cancel as integers.
#[inline(always)]
pub fn exact_square_gap<S: Simd>(reach: Ints<S>, [x, y]: [Ints<S>; 2]) -> Floats<S> {
    let [reach, x, y] = [square(reach), square(x), square(y)];
    (reach.0 - x.0 - y.0).to_float::<Floats<S>>() * 1_073_741_824.0 + (reach.1 - x.1 - y.1)
}

/// A length's square, as a whole number of 2³⁰ and the rest.
#[inline(always)]
fn square<S: Simd>(length: Ints<S>) -> (Ints<S>, Floats<S>) {
    let (upper, lower, whole) =
        (length >> 15, (length & 0x7fff).to_float::<Floats<S>>(), length.to_float::<Floats<S>>());
    (upper * upper, lower * (whole + whole - lower))
}

/// The low word of a whole number of any size.
#[inline(always)]
pub fn low_word<S: Simd>(whole: Floats<S>) -> Ints<S> {
    let rest = whole - (whole * WORD.recip()).round_ties_even() * WORD;
    rest.simd_lt(0.5 * WORD).select(rest, -rest).to_int()
}

/// The cosine and sine of an angle in 2⁻³² turns. The system's own may differ between systems.
#[inline(always)]
pub fn facing_of<S: Simd>(angle: Ints<S>) -> Vectors<S> {
    let quadrant = (angle + 0x2000_0000) & (3 << 30);
    let x = (angle - quadrant).to_float::<Floats<S>>() * (TAU / WORD);
    let s = x * x;
    let sine = x + x * s * (s * (s * (s * (1.0 / 362_880.0) - 1.0 / 5040.0) + 1.0 / 120.0) - 1.0 / 6.0);
    let cosine =
        s * (s * (s * (s * (s * (-1.0 / 3_628_800.0) + 1.0 / 40320.0) - 1.0 / 720.0) + 1.0 / 24.0) - 0.5) + 1.0;
    let within_half =
        Vectors::select((quadrant << 1).simd_lt(0), Vectors::new(-sine, cosine), Vectors::new(cosine, sine));
    Vectors::select(quadrant.simd_lt(0), within_half * -1.0, within_half)
}

/// A step's number in the golden-ratio sequence, between −½ and ½. Added before a rounding, it makes increments that are too
/// small to count add up to the right sum.
#[derive(Clone, Copy)]
pub struct Dither(f32);

impl Dither {
    pub fn of_step(step: u64) -> Self {
        // It stays short of a half, so that what is whole is left as it is.
        Self((((step as u32).wrapping_mul(0x9e37_79b9) >> 10) as f32 + 0.5) / 4_194_304.0 - 0.5)
    }

    #[inline(always)]
    fn round<S: Simd>(self, value: Floats<S>) -> Ints<S> {
        (value + self.0).round_ties_even().to_int()
    }

    #[inline(always)]
    pub fn whole_quanta<S: Simd>(self, travel: Vectors<S>) -> [Ints<S>; 2] {
        [self.round(travel.x), self.round(travel.y)]
    }

    /// So many radians in whole units of an angle.
    #[inline(always)]
    pub fn whole_turn<S: Simd>(self, radians: Floats<S>) -> Ints<S> {
        let turns = radians * TAU.recip();
        self.round((turns - turns.round_ties_even()) * WORD)
    }

    /// value + increment, dithered by a unit in the value's last place.
    #[inline(always)]
    pub fn add<S: Simd>(self, value: Floats<S>, increment: Floats<S>) -> Floats<S> {
        // A power of two takes the finer unit that lies below it.
        let power = (value * (1.0 - 0.5 * f32::EPSILON)).bitcast::<Ints<S>>() & 0x7f80_0000;
        value + (increment + power.bitcast::<Floats<S>>() * (self.0 * f32::EPSILON))
    }

    #[inline(always)]
    pub fn add_vectors<S: Simd>(self, value: Vectors<S>, increment: Vectors<S>) -> Vectors<S> {
        Vectors::new(self.add(value.x, increment.x), self.add(value.y, increment.y))
    }
}
