//! The loads on a tile's balls, summed exactly, so that the order of the contacts does not matter.

use fearless_simd::{f64x4, prelude::*};

use super::lanes::{Floats, LANES, Mask, Vectors, columns, rows};
use super::law::{Load, Push};
use super::{picks::Picks, tiling::LONGEST_TILE};

#[repr(align(32))]
#[derive(Clone, Copy, Default)]
struct Sum([f64; 4]);

/// The rank that stands for all balls of other tiles. Its sum is never read.
pub const ELSEWHERE: u32 = LONGEST_TILE as u32;

/// The sums for each ball of a tile, indexed by its place in the tile. Each load is first rounded to a multiple
/// of a tiny force, the `grain`, so that adding is exact. All sums are zero between steps.
#[derive(Default)]
pub struct Sums {
    grain: f32,
    per_grain: f32,
    /// The force and the twist; and, in metres, the deepest overlap with a wall.
    main: Vec<Sum>,
    tumbles: Vec<Sum>,
}

impl Sums {
    pub fn begin(&mut self, grain: f32) {
        (self.grain, self.per_grain) = (grain, 1.0 / grain);
        self.main.resize(LONGEST_TILE + 1, Sum::default());
        self.tumbles.resize(LONGEST_TILE + 1, Sum::default());
    }

    /// Adds the push in each lane that `counts` to its first ball, and to its second if that has `ranks` too.
    #[inline(always)]
    pub fn add<S: Simd, const RICH: bool>(&mut self, simd: S, ranks: &[&Picks], mut push: Push<S>, counts: Mask<S>) {
        let zero = Floats::splat(simd, 0.0);
        let Push { force, twists: [first, second], tumble } = &mut push;
        for part in [&mut force.x, &mut force.y, first, second, &mut tumble.x, &mut tumble.y] {
            *part = counts.select((*part * self.per_grain).round_ties_even(), zero);
        }
        let Push { force, twists, tumble } = push;
        add_rows(simd, &mut self.main, ranks[0], [force.x, force.y, twists[0], zero]);
        if let Some(ranks) = ranks.get(1) {
            add_rows(simd, &mut self.main, ranks, [-force.x, -force.y, twists[1], zero]);
        }
        for ranks in if RICH { ranks } else { &[] } {
            add_rows(simd, &mut self.tumbles, ranks, [tumble.x, tumble.y, zero, zero]);
        }
    }

    /// Notes that a ball overlaps a wall.
    pub fn note_overlap(&mut self, rank: usize, overlap: f32) {
        let deepest = &mut self.main[rank].0[3];
        *deepest = deepest.max(overlap.into());
    }

    /// The loads on the balls from some rank in the tile on, and their deepest overlaps with walls.
    #[inline(always)]
    pub fn take<S: Simd, const RICH: bool>(&mut self, simd: S, rank: usize) -> (Load<S>, Floats<S>) {
        let [x, y, twist, deepest] = narrowed(simd, &mut self.main[rank..rank + LANES]);
        let [tumble_x, tumble_y, ..] =
            if RICH { narrowed(simd, &mut self.tumbles[rank..rank + LANES]) } else { [Floats::splat(simd, 0.0); 4] };
        let (force, tumble) = (Vectors::new(x, y) * self.grain, Vectors::new(tumble_x, tumble_y) * self.grain);
        (Load { force, twist: twist * self.grain, tumble }, deepest)
    }
}

#[inline(always)]
fn add_rows<S: Simd>(simd: S, sums: &mut [Sum], ranks: &Picks, parts: [Floats<S>; 4]) {
    let rows = rows(parts);
    ranks.update(
        sums,
        #[inline(always)]
        |lane, Sum(sum)| {
            let [a, b, c, d] = rows[lane];
            let wide = f64x4::load_array(simd, [a.into(), b.into(), c.into(), d.into()]);
            *sum = (f64x4::load_array(simd, *sum) + wide).to_array();
        },
    );
}

#[inline(always)]
fn narrowed<S: Simd>(simd: S, sums: &mut [Sum]) -> [Floats<S>; 4] {
    let narrow = columns(simd, |lane| {
        let [a, b, c, d] = sums[lane].0;
        [a as f32, b as f32, c as f32, d as f32]
    });
    sums.fill(Sum::default());
    narrow
}
