//! Eight balls or contacts side by side: one register with AVX2, and two with SSE or NEON. With twice as many, the
//! contact law no longer fits in AVX2's registers.
//!
//! Whatever takes lanes is `#[inline(always)]`, since only the function that `dispatch!` calls is
//! compiled for the chosen instruction set. No multiply-add is fused, so all sets give the same bits.

use std::ops::{Add, Mul, Sub};

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x4, f32x8, i32x8, mask32x8, prelude::*};

pub const LANES: usize = 8;
pub type Floats<S> = f32x8<S>;
pub type Ints<S> = i32x8<S>;
pub type Mask<S> = mask32x8<S>;
/// Four words of one ball or contact.
pub type Row = [f32; 4];

/// A word for each lane, where one instruction can load it without crossing a cache line.
#[repr(C, align(32))]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Register(pub [f32; LANES]);

impl Register {
    #[inline(always)]
    pub fn of<S: Simd>(lanes: Floats<S>) -> Self {
        Self(lanes.to_array())
    }

    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> Floats<S> {
        Floats::load_array_ref(simd, &self.0)
    }
}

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
    pub fn load(simd: S, [x, y]: &[[f32; LANES]; 2]) -> Self {
        Self::new(Floats::load_array_ref(simd, x), Floats::load_array_ref(simd, y))
    }

    #[inline(always)]
    pub fn of(simd: S, [x, y]: &[Register; 2]) -> Self {
        Self::new(x.load(simd), y.load(simd))
    }

    #[inline(always)]
    pub fn to_arrays(self) -> [[f32; LANES]; 2] {
        [self.x.to_array(), self.y.to_array()]
    }

    /// Turns vectors by the angles whose cosines and sines these are.
    #[inline(always)]
    pub fn rotate(self, other: Self) -> Self {
        Self::new(self.x * other.x - self.y * other.y, self.x * other.y + self.y * other.x)
    }

    /// The dot product with the other's [`Vectors::perp`].
    #[inline(always)]
    pub fn across(self, other: Self) -> Floats<S> {
        self.y * other.x - self.x * other.y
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

#[inline(always)]
pub fn first_lanes<S: Simd>(simd: S, count: usize) -> Mask<S> {
    Mask::from_bitmask(simd, (1 << count.min(LANES)) - 1)
}

/// The bits that are set, from the lowest.
#[inline(always)]
pub fn members(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

#[inline(always)]
pub fn lanes_in(bitmask: u64) -> impl Iterator<Item = usize> {
    members(bitmask as u32).map(|lane| lane % LANES)
}

/// The value, held between minus and plus the bound.
#[inline(always)]
pub fn bounded<S: Simd>(value: Floats<S>, bound: Floats<S>) -> Floats<S> {
    value.min(bound).max(-bound)
}

/// Reads a record of four words for each lane, and returns each word of them all.
#[inline(always)]
pub fn columns<S: Simd, Record: Pod>(simd: S, record: impl Fn(usize) -> Record) -> [Floats<S>; 4] {
    let mut twos = [f32x8::splat(simd, 0.0); 4];
    for (lane, two) in twos.iter_mut().enumerate() {
        let low = f32x4::load_array(simd, bytemuck::cast(record(lane)));
        *two = low.combine(f32x4::load_array(simd, bytemuck::cast(record(lane + 4))));
    }
    transposed(twos)
}

/// The reverse of [`columns`].
#[inline(always)]
pub fn rows<S: Simd>(columns: [Floats<S>; 4]) -> [Row; LANES] {
    let mut rows = [Row::default(); LANES];
    for (lane, two) in transposed(columns).into_iter().enumerate() {
        let (low, high) = two.split();
        (rows[lane], rows[lane + 4]) = (low.to_array(), high.to_array());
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
