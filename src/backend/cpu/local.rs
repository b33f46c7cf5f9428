//! A thread's copy of the tile that it is working on, laid out for gathering. A *slot* is an index into it: first come the
//! tile's own balls, and then its ghosts.

use std::ops::Range;

use bytemuck::{cast, cast_slice};
use fearless_simd::prelude::*;
use glam::{I64Vec2, Vec2};

use super::balls::{ASLEEP, Block, GONE};
use super::lanes::{Floats, Ints, LANES, Register, Row, Vectors, columns, rows};
use super::{ghosts::Ghost, law::Turning, picks::Picks, task::World};

/// The low words of the positions in a block, at some earlier step.
#[repr(C, align(32))]
#[derive(Clone, Copy)]
pub struct Mark(pub [[i32; LANES]; 2]);

/// Which ball is in each slot.
#[derive(Default)]
pub struct Slots {
    /// The indices of the tile's own balls.
    pub own: Range<usize>,
    pub ghosts: Vec<Ghost>,
}

#[derive(Default)]
pub struct Local {
    /// A row for each slot: the low words of the position, and the velocity.
    rows: Vec<[Register; 4]>,
    /// These have a word for each slot.
    spins: Vec<Register>,
    flags: Vec<Register>,
    seconds: Vec<Row>,
}

/// What has become of the balls in all slots since they were marked.
pub struct Overview {
    /// No two have moved further than this relative to each other, in quanta. So a falling cloud keeps its list.
    pub spread: f32,
    pub gone: i32,
    pub has_sleepers: bool,
    pub is_still: bool,
}

impl Mark {
    /// How far some balls have come from it, in quanta.
    #[inline(always)]
    pub fn drift<S: Simd>(&self, [x, y]: [Ints<S>; 2]) -> Vectors<S> {
        let [from_x, from_y] = low_words(x.token(), &self.0);
        Vectors::new((x - from_x).to_float(), (y - from_y).to_float())
    }
}

impl Slots {
    #[inline(always)]
    pub fn index(&self, slot: usize) -> usize {
        let of_ghost = |rank: usize| self.ghosts[rank / LANES].block as usize * LANES + rank % LANES;
        slot.checked_sub(self.own.len()).map_or(self.own.start + slot, of_ghost)
    }

    pub fn own_blocks(&self) -> Range<usize> {
        self.own.start / LANES..self.own.end / LANES
    }

    pub fn len(&self) -> usize {
        self.own.len() + self.ghosts.len() * LANES
    }

    /// The number of the block that fills one run of slots, and what to add to its positions.
    #[inline(always)]
    pub fn block(&self, rank: usize, period: I64Vec2) -> (usize, I64Vec2) {
        match rank.checked_sub(self.own.len() / LANES).map(|rank| self.ghosts[rank]) {
            Some(ghost) => (ghost.block as usize, ghost.image.as_i64vec2() * period),
            None => (self.own.start / LANES + rank, I64Vec2::ZERO),
        }
    }

    /// That block itself, and the low words of its positions as the tile sees them.
    #[inline(always)]
    pub fn read<'a, S: Simd>(&self, simd: S, world: &World<'a>, rank: usize) -> (&'a Block, [Ints<S>; 2]) {
        let (number, shift) = self.block(rank, world.params.period);
        let block = &world.bank.blocks[number];
        let [x, y] = low_words(simd, &block.low);
        (block, if shift == I64Vec2::ZERO { [x, y] } else { [x + shift.x as i32, y + shift.y as i32] })
    }
}

impl Local {
    /// Copies the balls in some slots. `visit` hears of each block: its rank, its low words and its flags.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &mut self,
        simd: S,
        world: &World,
        slots: &Slots,
        mut visit: impl FnMut(usize, [Ints<S>; 2], Ints<S>),
    ) {
        let (world, count) = (*world, slots.len() / LANES);
        self.rows.resize(count, Default::default());
        self.spins.resize(count, Default::default());
        self.flags.resize(count, Default::default());
        let mut copies = self.rows.iter_mut().zip(&mut self.spins).zip(&mut self.flags).enumerate();
        let mut copy = std::convert::identity(
            #[inline(always)]
            |block: &Block, [x, y]: [Ints<S>; 2]| {
                let Some((rank, ((copy, spins), flags))) = copies.next() else { return };
                let velocity = Vectors::load(simd, &block.velocity);
                *copy = cast(rows([x.bitcast(), y.bitcast(), velocity.x, velocity.y]));
                (*spins, *flags) = (cast(block.spin), cast(block.flags));
                visit(rank, [x, y], Ints::load_array_ref(simd, &block.flags));
            },
        );
        for block in &world.bank.blocks[slots.own_blocks()] {
            copy(block, low_words(simd, &block.low));
        }
        for rank in slots.own_blocks().len()..count {
            let (block, low) = slots.read(simd, &world, rank);
            copy(block, low);
        }
        self.seconds.clear();
        if let Some(own) = world.bank.seconds.get(slots.own.clone()) {
            self.seconds.extend_from_slice(own);
            let blocks = world.bank.seconds.as_chunks::<LANES>().0;
            slots.ghosts.iter().for_each(|ghost| self.seconds.extend(blocks[ghost.block as usize]));
        }
    }

    /// Gathers the balls, and compares them with their `marks`. The spread is exact only where that decides whether it is within a `skin`.
    #[inline(always)]
    pub fn gather_and_look<S: Simd>(
        &mut self,
        simd: S,
        world: &World,
        slots: &Slots,
        marks: &[Mark],
        skin: f32,
    ) -> Overview {
        let (far, zero) = (Floats::splat(simd, f32::MAX), Ints::splat(simd, 0));
        let (mut least, mut most) = (Vectors::new(far, far), Vectors::new(-far, -far));
        let (mut any, mut all, mut gone) = (zero, !zero, zero);
        self.gather(
            simd,
            world,
            slots,
            #[inline(always)]
            |rank, low, flags| {
                // This puts the drift of a ball that is gone beyond the other end of each range.
                let (drift, aside) = (marks[rank].drift(low), (flags & GONE).simd_eq(0).select(zero.bitcast(), far));
                least = Vectors::new(least.x.min(drift.x + aside), least.y.min(drift.y + aside));
                most = Vectors::new(most.x.max(drift.x - aside), most.y.max(drift.y - aside));
                (any, all, gone) = (any | flags, all & flags, gone + (flags & GONE));
            },
        );
        let least = Vec2::new(least.x.reduce_min(), least.y.reduce_min());
        let sides = (Vec2::new(most.x.reduce_max(), most.y.reduce_max()) - least).max(Vec2::ZERO);
        let mut spread = sides.length();
        // The drifts seldom reach the corners of their box, so a circle round them may still fit.
        if spread > skin && sides.max_element() <= skin {
            let (middle, mut furthest) = (Vectors::splat(simd, (least + 0.5 * sides).to_array()), -far);
            for (rank, mark) in marks.iter().enumerate() {
                let (block, low) = slots.read(simd, world, rank);
                let (flags, offset) = (Ints::load_array_ref(simd, &block.flags), mark.drift(low) - middle);
                furthest = furthest.max((flags & GONE).simd_eq(0).select(offset.dot(offset), -far));
            }
            spread = 2.0 * furthest.reduce_max().sqrt();
        }
        let has_sleepers = (any & ASLEEP).simd_gt(0).any_true();
        Overview { spread, gone: gone.reduce_sum() / GONE, has_sleepers, is_still: all.simd_lt(0).all_true() }
    }

    #[inline(always)]
    pub fn places_and_velocities<S: Simd>(&self, simd: S, slots: &Picks) -> ([Ints<S>; 2], Vectors<S>) {
        let all: &[Row] = cast_slice(&self.rows);
        let [x, y, along_x, along_y] = columns(simd, |lane| *slots.get(all, lane));
        ([x.bitcast(), y.bitcast()], Vectors::new(along_x, along_y))
    }

    #[inline(always)]
    pub fn spins<S: Simd>(&self, simd: S, slots: &Picks) -> Floats<S> {
        Floats::from_fn(simd, |lane| *slots.get(cast_slice(&self.spins), lane))
    }

    #[inline(always)]
    pub fn flags<S: Simd>(&self, simd: S, slots: &Picks) -> Ints<S> {
        Ints::from_fn(simd, |lane| *slots.get(cast_slice(&self.flags), lane))
    }

    #[inline(always)]
    pub fn turning<S: Simd, const RICH: bool>(&self, simd: S, slots: &Picks) -> Turning<S> {
        turning::<S, RICH>(simd, |lane| *slots.get(&self.seconds, lane))
    }
}

#[inline(always)]
pub fn low_words<S: Simd>(simd: S, [x, y]: &[[i32; LANES]; 2]) -> [Ints<S>; 2] {
    [Ints::load_array_ref(simd, x), Ints::load_array_ref(simd, y)]
}

/// Unpacks rows of [`Bank::seconds`](super::balls::Bank::seconds).
#[inline(always)]
pub fn turning<S: Simd, const RICH: bool>(simd: S, second: impl Fn(usize) -> Row) -> Turning<S> {
    let zero = Floats::splat(simd, 0.0);
    let [x, y, third, fourth] = if RICH { columns(simd, second) } else { [zero; 4] };
    let (both, none, is_part) = (Vectors::new(x, y), Vectors::new(zero, zero), !fourth.simd_eq(0.0));
    Turning {
        roll: Vectors::select(is_part, none, both),
        lever: Vectors::select(is_part, both, none),
        inverse_roll_mass: third.max(0.0),
        held: Vectors::new(third.min(0.0), fourth.min(0.0)),
    }
}
