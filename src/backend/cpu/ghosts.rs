//! Finds each tile's ghosts: the blocks of other tiles, and the images over periodic edges, that may come to touch its own.

use std::ops::Range;

use fearless_simd::dispatch;
use glam::{DVec2, I16Vec2, I64Vec2, IVec2};
use rayon::prelude::*;

use super::{LEAST_TASK, balls::GONE, lanes::LANES, task::World};
use crate::model::Space;

/// How many boxes of one level lie in one of the next.
const BRANCHES: usize = 4;

/// A whole block is copied as quickly as two single balls, and its balls lie close together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ghost {
    pub block: u32,
    /// How many periods to add to the balls' positions.
    pub image: I16Vec2,
}

/// A rectangle in quanta.
#[derive(Clone, Copy)]
pub struct Bounds {
    pub low: I64Vec2,
    pub high: I64Vec2,
}

/// Bounds that hold nothing. They are far from overflowing, so that they can be moved.
impl Default for Bounds {
    fn default() -> Self {
        Self { low: I64Vec2::MAX / 2, high: I64Vec2::MIN / 2 }
    }
}

impl Bounds {
    /// Round the balls of one block.
    #[inline(always)]
    pub fn of_block(world: &World, number: usize) -> Self {
        let (block, shift, radii) = (&world.bank.blocks[number], world.coarse_shift, world.constants[number].radius);
        let [x, y] = world.rosters[number].centers(block, shift);
        // `sign` is 1 for the least, and −1 for minus the most. Two units cover the rounding of the centre and the radius.
        let least = |centers: [i32; LANES], sign: i32| {
            let edge = |lane: usize| (sign * centers[lane]).wrapping_sub((radii[lane] >> shift) + 2);
            (0..LANES).fold(i32::MAX, |least, lane| {
                least.min(if block.flags[lane] & GONE == 0 { edge(lane) } else { i32::MAX })
            })
        };
        let [low, high] = [1, -1].map(|sign| (IVec2::new(least(x, sign), least(y, sign)) * sign).as_i64vec2() << shift);
        Self { low, high }
    }

    pub fn in_metres(self, space: &Space) -> [DVec2; 2] {
        [self.low, self.high].map(|corner| corner.as_dvec2() * space.quantum)
    }

    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    #[inline(always)]
    pub fn widened(self, margin: i64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    #[inline(always)]
    pub fn meets(&self, other: &Self) -> bool {
        (self.low.cmple(other.high) & other.low.cmple(self.high)).all()
    }
}

/// Boxes round blocks, and boxes round runs of those. The tiles' order keeps them small.
pub struct Tree {
    /// The first level has a box for each block, and the last has one for all.
    levels: Vec<Vec<Bounds>>,
}

fn union(boxes: impl IntoIterator<Item = Bounds>) -> Bounds {
    boxes.into_iter().fold(Bounds::default(), Bounds::and)
}

impl Tree {
    pub fn new(world: &World) -> Self {
        let groups = (0..world.bank.blocks.len()).into_par_iter().with_min_len(LEAST_TASK / LANES);
        let of_group = |block| dispatch!(world.level, _ => Bounds::of_block(world, block));
        let above = |level: &Vec<Bounds>| {
            (level.len() > 1).then(|| level.chunks(BRANCHES).map(|it| union(it.iter().copied())).collect())
        };
        Self { levels: std::iter::successors(Some(groups.map(of_group).collect()), above).collect() }
    }

    pub fn bounds_of(&self, tile: &Range<usize>) -> Bounds {
        union(self.levels[0][tile.start / LANES..tile.end / LANES].iter().copied())
    }

    /// The ghosts that reach into some bounds round a tile. The `period` is zero along an axis that has none.
    pub fn ghosts(&self, tile: &Range<usize>, around: Bounds, period: I64Vec2) -> Vec<Ghost> {
        let (mut ghosts, most) = (Vec::new(), period.signum().as_i16vec2());
        for image in (-most.y..=most.y).flat_map(|y| (-most.x..=most.x).map(move |x| I16Vec2::new(x, y))) {
            let shift = image.as_i64vec2() * period;
            let sought = Bounds { low: around.low - shift, high: around.high - shift };
            let own = if image == I16Vec2::ZERO { tile.clone() } else { 0..0 };
            self.visit([self.levels.len() - 1, 0], &sought, &own, &mut |block| ghosts.push(Ghost { block, image }));
        }
        ghosts
    }

    fn visit(&self, [level, node]: [usize; 2], sought: &Bounds, own: &Range<usize>, found: &mut impl FnMut(u32)) {
        let length = LANES * BRANCHES.pow(level as u32);
        let balls = node * length..(node + 1) * length;
        let is_own = own.start <= balls.start && balls.end <= own.end;
        if is_own || !self.levels[level].get(node).is_some_and(|bounds| bounds.meets(sought)) {
            return;
        }
        if level == 0 {
            found(node as u32);
        } else {
            (0..BRANCHES).for_each(|branch| self.visit([level - 1, node * BRANCHES + branch], sought, own, found));
        }
    }
}
