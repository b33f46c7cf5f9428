//! The loads on a tile's balls, summed exactly, so that the order of the contacts does not matter.

use fearless_simd::{f64x4, prelude::*};
use glam::{DVec2, DVec3};

use super::lanes::{Floats, LANES, Mask, Register, Vectors, columns, rows};
use super::law::{Load, Push};
use super::picks::Picks;
use crate::contact;

#[repr(align(32))]
#[derive(Clone, Copy, Default)]
struct Sum([f64; 4]);

/// What a contact's first ball takes of its force and its two twists, and what its second takes.
const SHARES: [[f64; 4]; 2] = [[1.0, 1.0, 1.0, 0.0], [-1.0, -1.0, 0.0, 1.0]];

/// The sums for each slot of a tile. Each load is first rounded to a multiple of a tiny force, the `grain`, so that adding
/// is exact.
#[derive(Default)]
pub struct Sums {
    grain: f32,
    /// How many of the first sums are zero between steps. Those of ghosts are never read, and so never cleared.
    cleared: usize,
    /// The force, and the twists from the contacts in which the ball is the first and the second.
    main: Vec<Sum>,
    /// Empty unless a scene has a floor.
    tumbles: Vec<Sum>,
    /// The deepest overlap with a wall, in metres.
    deepest: Vec<Register>,
    /// For each of the tile's own blocks, a bit for each ball that another has just met. It is kept only among sleepers.
    struck: Vec<u8>,
}

/// A [`Push`] in grains, which is zero in the lanes that do not count.
#[derive(Clone, Copy, Default)]
pub struct Pushes {
    main: [Register; 4],
    tumble: [Register; 2],
}

impl Pushes {
    #[inline(always)]
    pub fn set<S: Simd, const RICH: bool>(&mut self, Push { force, twists, tumble }: Push<S>, counts: Mask<S>) {
        let parts = [force.x, force.y, twists[0], twists[1], tumble.x, tumble.y];
        for (Register(lanes), part) in
            self.main.iter_mut().chain(&mut self.tumble).zip(parts).take(if RICH { 6 } else { 4 })
        {
            counts.select(part, Floats::splat(counts.token(), 0.0)).store_array(lanes);
        }
    }
}

/// The sums of a tile's balls, to be taken a block at a time.
pub struct Totals<'a> {
    grain: f32,
    main: &'a mut [[Sum; LANES]],
    tumbles: &'a mut [[Sum; LANES]],
    deepest: &'a mut [Register],
    pub struck: &'a [u8],
}

impl Totals<'_> {
    /// The loads on one block's balls, and their deepest overlaps with walls. This clears them.
    #[inline(always)]
    pub fn take<S: Simd, const RICH: bool>(&mut self, simd: S, block: usize) -> (Load<S>, Floats<S>) {
        let main = &mut self.main[block];
        let mut load = load(simd, self.grain, |lane| &main[lane]);
        *main = Default::default();
        if RICH && let Some(tumbles) = self.tumbles.get_mut(block) {
            load.tumble = self::load(simd, self.grain, |lane| &tumbles[lane]).force;
            *tumbles = Default::default();
        }
        (load, Floats::load_array(simd, std::mem::take(&mut self.deepest[block]).0))
    }
}

impl Sums {
    /// Gets ready for a tile with so many `slots`, of which the first are its `own`.
    pub fn begin(&mut self, [own, slots]: [usize; 2], grain: f32, has_floor: bool) {
        let length = slots.max(self.main.len());
        self.main.resize(length, Sum::default());
        self.tumbles.resize(if has_floor { length } else { 0 }, Sum::default());
        self.deepest.resize(length / LANES, Register::default());
        let used = self.cleared.min(own)..own;
        self.tumbles.get_mut(used.clone()).unwrap_or_default().fill(Sum::default());
        self.deepest[used.start / LANES..own / LANES].fill(Register::default());
        self.main[used].fill(Sum::default());
        self.struck.clear();
        self.struck.resize(own / LANES, 0);
        (self.grain, self.cleared) = (grain, own);
    }

    /// Adds each lane's push to its first ball, and to its second if that has `slots` too.
    #[inline(always)]
    pub fn add<S: Simd, const RICH: bool>(&mut self, simd: S, slots: &[Picks], pushes: &Pushes) {
        add_rows(simd, &mut self.main, slots, &pushes.main, SHARES);
        if RICH && !self.tumbles.is_empty() {
            let [x, y] = pushes.tumble;
            add_rows(simd, &mut self.tumbles, slots, &[x, y, Register::default(), Register::default()], [[1.0; 4]; 2]);
        }
    }

    /// Adds a load that was worked out in `f64` to a ball of some radius.
    pub fn push(&mut self, slot: usize, load: &contact::Load, radius: f64) {
        let add = |Sum(sum): &mut Sum, parts: DVec3| {
            let whole = (parts / f64::from(self.grain)).round();
            (0..3).for_each(|word| sum[word] += whole[word]);
        };
        add(&mut self.main[slot], load.force.extend(load.torque / radius));
        self.tumbles.get_mut(slot).into_iter().for_each(|sum| add(sum, load.tumble.extend(0.0)));
    }

    /// The force and the torque on a ball of some radius.
    pub fn so_far(&self, slot: usize, radius: f64) -> (DVec2, f64) {
        let [x, y, first, second] = self.main[slot].0.map(|it| it * f64::from(self.grain));
        (DVec2::new(x, y), (first + second) * radius)
    }

    pub fn note_blow(&mut self, slot: usize) {
        self.struck.get_mut(slot / LANES).into_iter().for_each(|bits| *bits |= 1 << (slot % LANES));
    }

    /// Notes that a ball overlaps a wall.
    pub fn note_overlap(&mut self, slot: usize, overlap: f32) {
        let deepest = &mut self.deepest[slot / LANES].0[slot % LANES];
        *deepest = deepest.max(overlap);
    }

    pub fn totals(&mut self) -> Totals<'_> {
        let (main, tumbles) = (self.main.as_chunks_mut().0, self.tumbles.as_chunks_mut().0);
        Totals { grain: self.grain, main, tumbles, deepest: &mut self.deepest, struck: &self.struck }
    }
}

#[inline(always)]
fn load<'a, S: Simd>(simd: S, grain: f32, sum: impl Fn(usize) -> &'a Sum) -> Load<S> {
    let [x, y, first, second] = columns(simd, |lane| {
        let [a, b, c, d] = sum(lane).0;
        [a as f32, b as f32, c as f32, d as f32]
    });
    Load { force: Vectors::new(x, y) * grain, twist: (first + second) * grain, tumble: Vectors::splat(simd, [0.0; 2]) }
}

/// The products are exact, so it changes no bit whether the multiply-adds are fused.
#[inline(always)]
fn add_rows<S: Simd>(simd: S, sums: &mut [Sum], slots: &[Picks], parts: &[Register; 4], shares: [[f64; 4]; 2]) {
    let mut whole = [Floats::splat(simd, 0.0); 4];
    for (whole, Register(part)) in whole.iter_mut().zip(parts) {
        *whole = Floats::load_array_ref(simd, part).round_ties_even();
    }
    let rows = rows(whole);
    Picks::update(
        slots,
        sums,
        #[inline(always)]
        |side, lane, Sum(sum)| {
            let [a, b, c, d] = rows[lane];
            let wide = f64x4::load_array(simd, [a.into(), b.into(), c.into(), d.into()]);
            *sum = wide.mul_add(f64x4::load_array(simd, shares[side]), f64x4::load_array(simd, *sum)).to_array();
        },
    );
}
