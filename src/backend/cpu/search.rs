//! The neighbour search within one tile: a counting sort into a grid for each factor of two in radius, and a scan of their
//! rows by lanes. A grid is folded on to a short table, so its cost follows the balls and not the area.

use std::ops::Range;

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*};

use crate::backend::grids::SIZE_CLASSES;

/// Three cells of a dense pile hold a little under this many balls.
const WIDTH: usize = 8;

/// A ball, in units so coarse that no coordinate is negative or over 2³⁰.
#[derive(Clone, Copy)]
pub struct Disc {
    pub center: [i32; 2],
    pub radius: f32,
    pub slot: i32,
}

/// The cells of a row follow each other in the table. Its start is repeated at its end, so that no scan has to wrap.
#[derive(Default)]
struct Grid {
    discs: Vec<Disc>,
    largest_radius: f32,
    /// 2³² over the size of a cell.
    cells_per_word: u64,
    row_stride: usize,
    cell_count: usize,
    /// Where each cell's entries begin.
    starts: Vec<u32>,
    /// Each disc's cell, and its rank in it.
    ranks: Vec<[u32; 2]>,
    /// The entries: the discs in the order of their cells, and [`WIDTH`] blanks.
    keys: Vec<u32>,
    xs: Vec<i32>,
    ys: Vec<i32>,
    radii: Vec<f32>,
    slots: Vec<i32>,
}

#[derive(Default)]
pub struct Search {
    /// From the largest balls down.
    grids: [Grid; SIZE_CLASSES],
    /// The two slots of each pair. The storage runs on past them, so that whole lanes can be written.
    found: [Vec<i32>; 2],
    count: usize,
}

/// One ball in search of neighbours.
struct Seeker<S: Simd> {
    x: i32x8<S>,
    y: i32x8<S>,
    reach: f32x8<S>,
    slot: i32x8<S>,
    /// It takes only the slots below this, since a pair of two ghosts is not the tile's concern.
    end_slot: i32x8<S>,
}

impl<S: Simd> Seeker<S> {
    #[inline(always)]
    fn new(simd: S, Disc { center: [x, y], radius, slot }: Disc, margin: f32, own: i32) -> Self {
        Self {
            x: i32x8::splat(simd, x),
            y: i32x8::splat(simd, y),
            reach: f32x8::splat(simd, radius + margin),
            slot: i32x8::splat(simd, slot),
            end_slot: i32x8::splat(simd, if slot < own { i32::MAX } else { own }),
        }
    }
}

impl Grid {
    #[inline(always)]
    fn cell_along(&self, coordinate: i32) -> usize {
        ((coordinate.max(0) as u64 * self.cells_per_word) >> 32) as usize
    }

    #[inline(always)]
    fn key_of(&self, column: usize, row: usize) -> usize {
        row.wrapping_mul(self.row_stride).wrapping_add(column) & (self.cell_count - 1)
    }

    #[inline(always)]
    fn entries(&self, keys: Range<usize>) -> Range<usize> {
        self.starts[keys.start] as usize..self.starts[keys.end] as usize
    }

    #[inline(always)]
    fn sort(&mut self, margin: f32) {
        let count = self.discs.len();
        self.largest_radius = self.discs.iter().fold(0.0, |most, it| if it.radius > most { it.radius } else { most });
        self.cells_per_word = (1 << 32) / ((2.0001 * self.largest_radius + margin) as u64 + 2);
        self.cell_count = (3 * count / 2).next_power_of_two().max(16);
        self.row_stride = self.cell_count.isqrt() | 1;
        let repeated_cells = self.row_stride + 2;

        let (mut starts, mut ranks) = (std::mem::take(&mut self.starts), std::mem::take(&mut self.ranks));
        starts.clear();
        starts.resize(self.cell_count + 1, 0);
        ranks.clear();
        ranks.extend(self.discs.iter().map(|&Disc { center: [x, y], .. }| {
            let key = self.key_of(self.cell_along(x), self.cell_along(y));
            starts[key] += 1;
            [key as u32, starts[key] - 1]
        }));
        let mut sum = 0;
        starts.iter_mut().for_each(|start| (*start, sum) = (sum, sum + *start));
        starts.extend_from_within(1..=repeated_cells);
        starts[self.cell_count + 1..].iter_mut().for_each(|start| *start += count as u32);

        let Self { keys, xs, ys, radii, slots, .. } = self;
        let repeated = starts[repeated_cells] as usize;
        [&mut *xs, ys, slots].into_iter().for_each(|column| column.resize(count + repeated + WIDTH, 0));
        radii.resize(xs.len(), 0.0);
        keys.resize(count, 0);
        for (disc, &[key, rank]) in self.discs.iter().zip(&ranks) {
            let at = (starts[key as usize] + rank) as usize;
            (keys[at], [xs[at], ys[at]], radii[at], slots[at]) = (key, disc.center, disc.radius, disc.slot);
        }
        [xs, ys, slots].into_iter().for_each(|column| column.copy_within(..repeated, count));
        radii.copy_within(..repeated, count);
        (self.starts, self.ranks) = (starts, ranks);
    }
}

impl Search {
    /// Finds each pair of discs that are within a `margin` of touching, unless both have slots from `own` on.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, discs: impl Iterator<Item = Disc>, largest: f32, margin: f32, own: i32) {
        let mut grids = std::mem::take(&mut self.grids);
        grids.iter_mut().for_each(|grid| grid.discs.clear());
        for disc in discs {
            let halvings = largest.to_bits().saturating_sub(disc.radius.to_bits()) >> (f32::MANTISSA_DIGITS - 1);
            grids[(halvings as usize).min(SIZE_CLASSES - 1)].discs.push(disc);
        }
        self.count = 0;
        for class in 0..SIZE_CLASSES {
            if grids[class].discs.is_empty() {
                continue;
            }
            grids[class].sort(margin);
            self.search_among_equals(simd, &grids[class], margin, own);
            for &larger in grids[..class].iter().flat_map(|grid| &grid.discs) {
                self.search_round(&grids[class], larger, margin, &Seeker::new(simd, larger, margin, own));
            }
        }
        self.grids = grids;
    }

    pub fn pairs(&self) -> impl ExactSizeIterator<Item = [usize; 2]> {
        self.found[0][..self.count].iter().zip(&self.found[1]).map(|(&a, &b)| [a as usize, b as usize])
    }

    /// Each ball looks only ahead in its row and in the row above, so each pair is found once.
    #[inline(always)]
    fn search_among_equals<S: Simd>(&mut self, simd: S, grid: &Grid, margin: f32, own: i32) {
        for (at, &key) in grid.keys.iter().enumerate() {
            let disc = Disc { center: [grid.xs[at], grid.ys[at]], radius: grid.radii[at], slot: grid.slots[at] };
            let (seeker, above) = (Seeker::new(simd, disc, margin, own), key as usize + grid.row_stride);
            self.scan(grid, at + 1..grid.starts[key as usize + 2] as usize, &seeker);
            self.scan(grid, grid.entries(above - 1..above + 2), &seeker);
        }
    }

    #[inline(always)]
    fn search_round<S: Simd>(&mut self, grid: &Grid, larger: Disc, margin: f32, seeker: &Seeker<S>) {
        let reach = (1.0001 * (larger.radius + grid.largest_radius) + margin) as i32;
        let span = |at: i32| grid.cell_along(at - reach)..grid.cell_along(at.saturating_add(reach)) + 1;
        let [columns, rows] = larger.center.map(span);
        // Round a very large ball, the rows would cover the table more than once.
        if columns.len() > grid.row_stride || rows.len() * grid.row_stride > grid.cell_count {
            return self.scan(grid, 0..grid.discs.len(), seeker);
        }
        for row in rows {
            let key = grid.key_of(columns.start, row);
            self.scan(grid, grid.entries(key..key + columns.len()), seeker);
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(&mut self, grid: &Grid, entries: Range<usize>, seeker: &Seeker<S>) {
        let (simd, mut at, mut count) = (seeker.x.token(), entries.start, self.count);
        let [seekers, others] = &mut self.found;
        loop {
            if others.len() < count + WIDTH {
                [&mut *seekers, others].into_iter().for_each(|column| column.resize(2 * count + WIDTH, 0));
            }
            let (lanes, free) = (at..at + WIDTH, count..count + WIDTH);
            let x: f32x8<S> = (i32x8::from_slice(simd, &grid.xs[lanes.clone()]) - seeker.x).to_float();
            let y: f32x8<S> = (i32x8::from_slice(simd, &grid.ys[lanes.clone()]) - seeker.y).to_float();
            let slots = i32x8::from_slice(simd, &grid.slots[lanes.clone()]);
            let reach = f32x8::from_slice(simd, &grid.radii[lanes]) + seeker.reach;
            let ranks = i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]);
            let wanted: mask32x8<S> = (x * x + y * y).simd_lt(reach * reach)
                & slots.simd_lt(seeker.end_slot)
                & ranks.simd_lt((entries.end - at) as i32);
            seeker.slot.store_slice(&mut seekers[free.clone()]);
            slots.compress(wanted).store_slice(&mut others[free]);
            (at, count) = (at + WIDTH, count + wanted.to_bitmask().count_ones() as usize);
            if at >= entries.end {
                break;
            }
        }
        self.count = count;
    }
}
