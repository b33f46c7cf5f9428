//! Sixteen balls or contacts side by side: one register with AVX-512, two with AVX2, four with NEON.
//!
//! Whatever takes lanes is `#[inline(always)]`, since only the function that `dispatch!` calls is
//! compiled for the chosen instruction set. No multiply-add is fused, so all sets give the same bits.

use std::ops::{Add, Mul, Sub};

use bytemuck::Pod;
use fearless_simd::{f32x4, f32x8, f32x16, i32x16, mask32x16, prelude::*};

pub const LANES: usize = 16;
pub type Floats<S> = f32x16<S>;
pub type Ints<S> = i32x16<S>;
pub type Mask<S> = mask32x16<S>;
/// Four words of one ball or contact.
pub type Row = [f32; 4];

/// A vector in the plane for each lane.
#[derive(Clone, Copy)]
pub struct Vectors<S: Simd> {
    pub x: Floats<S>,
    pub y: Floats<S>,
}

impl<S: Simd> Vectors<S> {
    #[inline(always)]
    pub fn new(x: Floats<S>, y: Floats<S>) -> Self {
        Self { x, y }
    }

    #[inline(always)]
    pub fn splat(simd: S, [x, y]: [f32; 2]) -> Self {
        Self::new(Floats::splat(simd, x), Floats::splat(simd, y))
    }

    #[inline(always)]
    pub fn select(mask: Mask<S>, if_true: Self, if_false: Self) -> Self {
        Self::new(mask.select(if_true.x, if_false.x), mask.select(if_true.y, if_false.y))
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Floats<S> {
        self.x * other.x + self.y * other.y
    }

    #[inline(always)]
    pub fn length(self) -> Floats<S> {
        self.dot(self).sqrt()
    }

    #[inline(always)]
    pub fn perp(self) -> Self {
        Self::new(-self.y, self.x)
    }

    #[inline(always)]
    pub fn capped(self, cap: Floats<S>) -> Self {
        let size = self.length();
        Self::select(size.simd_gt(cap), self * (cap / size.max(1e-30)), self)
    }
}

impl<S: Simd> Add for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl<S: Simd> Sub for Vectors<S> {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl<S: Simd, Factor: Copy> Mul<Factor> for Vectors<S>
where
    Floats<S>: Mul<Factor, Output = Floats<S>>,
{
    type Output = Self;

    #[inline(always)]
    fn mul(self, factor: Factor) -> Self {
        Self::new(self.x * factor, self.y * factor)
    }
}

/// The items of a list from `first` on, one for each lane.
#[inline(always)]
pub fn group<T>(list: &[T], first: usize) -> &[T; LANES] {
    list[first..].first_chunk().expect("lists are filled up to whole lanes")
}

/// The value, held between minus and plus the bound.
#[inline(always)]
pub fn bounded<S: Simd>(value: Floats<S>, bound: Floats<S>) -> Floats<S> {
    value.min(bound).max(-bound)
}

/// Reads a record of four words for each lane, and returns each word of them all.
#[inline(always)]
pub fn columns<S: Simd, Record: Pod>(simd: S, record: impl Fn(usize) -> Record) -> [Floats<S>; 4] {
    let [a, b, c, d] = half_columns(simd, &record, 0);
    let [e, f, g, h] = half_columns(simd, &record, 8);
    [a.combine(e), b.combine(f), c.combine(g), d.combine(h)]
}

#[inline(always)]
fn half_columns<S: Simd, Record: Pod>(simd: S, record: &impl Fn(usize) -> Record, first: usize) -> [f32x8<S>; 4] {
    let mut twos = [f32x8::splat(simd, 0.0); 4];
    for (lane, two) in (first..).zip(&mut twos) {
        let low = f32x4::load_array(simd, bytemuck::cast(record(lane)));
        *two = low.combine(f32x4::load_array(simd, bytemuck::cast(record(lane + 4))));
    }
    transposed(twos)
}

/// The reverse of [`columns`].
#[inline(always)]
pub fn rows<S: Simd>([a, b, c, d]: [Floats<S>; 4]) -> [Row; LANES] {
    let [a, b, c, d] = [a.split(), b.split(), c.split(), d.split()];
    let mut rows = [Row::default(); LANES];
    for (first, half) in [(0, [a.0, b.0, c.0, d.0]), (8, [a.1, b.1, c.1, d.1])] {
        for (lane, two) in (first..).zip(transposed(half)) {
            let (low, high) = two.split();
            (rows[lane], rows[lane + 4]) = (low.to_array(), high.to_array());
        }
    }
    rows
}

/// Transposes the square of the lower halves, and that of the upper ones.
#[inline(always)]
fn transposed<S: Simd>([a, b, c, d]: [f32x8<S>; 4]) -> [f32x8<S>; 4] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = a.token().level().as_avx2() {
        let simd = a.token();
        let [a, b, c, d] = transposed_with_avx2(avx2, [a.to_array(), b.to_array(), c.to_array(), d.to_array()]);
        return [a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)];
    }
    let [a, b, c, d] = [a.split(), b.split(), c.split(), d.split()];
    let (low, high) = (transposed_square([a.0, b.0, c.0, d.0]), transposed_square([a.1, b.1, c.1, d.1]));
    [low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2]), low[3].combine(high[3])]
}

#[inline(always)]
fn transposed_square<S: Simd>([a, b, c, d]: [f32x4<S>; 4]) -> [f32x4<S>; 4] {
    let (even, odd) = (a.interleave(c), b.interleave(d));
    let (front, back) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
    [front.0, front.1, back.0, back.1]
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// The portable shuffles cross the halves of a register, which takes twice as long.
    #[inline(always)]
    fn transposed_with_avx2(_avx2: Avx2, square: [[f32; 8]; 4]) -> [[f32; 8]; 4] {
        use std::arch::x86_64::{__m256, _mm256_unpackhi_ps as high, _mm256_unpacklo_ps as low};
        let [a, b, c, d]: [__m256; 4] = bytemuck::cast(square);
        let (even, odd) = ((low(a, c), high(a, c)), (low(b, d), high(b, d)));
        bytemuck::cast([low(even.0, odd.0), high(even.0, odd.0), low(even.1, odd.1), high(even.1, odd.1)])
    }
);
