//! The neighbour search within one tile: a counting sort into a grid for each factor of two in radius, and a scan of their
//! rows by lanes. A grid is folded on to a short table, so its cost follows the balls and not the area.

use std::ops::Range;

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*};

use crate::backend::grids::SIZE_CLASSES;

/// Three cells of a dense pile hold a little under this many balls.
const WIDTH: usize = 8;

/// A ball, in units so coarse that no coordinate is negative or near overflowing.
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
    /// The entries: the discs in the order of their cells. Each has its key, and a word in each column, which runs on for [`WIDTH`] more.
    keys: Vec<u32>,
    columns: [Vec<i32>; 4],
}

/// A grid's entries: x, y, the bits of the radius, and the slot.
#[derive(Clone, Copy)]
struct Entries<'a>([&'a [i32]; 4]);

/// Where the pairs go. It has room for them all.
struct Found<'a> {
    columns: [&'a mut [i32]; 2],
    count: usize,
}

#[derive(Default)]
pub struct Search {
    /// From the largest balls down.
    grids: Vec<Grid>,
    largest_radius: f32,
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

        let repeated = starts[repeated_cells] as usize;
        self.columns.iter_mut().for_each(|column| column.resize(count + repeated + WIDTH, 0));
        self.keys.resize(count, 0);
        let [xs, ys, radii, slots] = self.columns.each_mut().map(|column| &mut column[..count]);
        for (disc, &[key, rank]) in self.discs.iter().zip(&ranks) {
            let at = (starts[key as usize] + rank) as usize;
            (self.keys[at], [xs[at], ys[at]], radii[at], slots[at]) =
                (key, disc.center, disc.radius.to_bits() as i32, disc.slot);
        }
        self.columns.iter_mut().for_each(|column| column.copy_within(..repeated, count));
        (self.starts, self.ranks) = (starts, ranks);
    }
}

impl Search {
    /// Forgets all discs. The next have radii up to this.
    pub fn begin(&mut self, largest_radius: f32) {
        self.grids.resize_with(SIZE_CLASSES, Grid::default);
        self.grids.iter_mut().for_each(|grid| grid.discs.clear());
        self.largest_radius = largest_radius;
    }

    #[inline(always)]
    pub fn add(&mut self, disc: Disc) {
        let halvings =
            self.largest_radius.to_bits().saturating_sub(disc.radius.to_bits()) >> (f32::MANTISSA_DIGITS - 1);
        self.grids[(halvings as usize).min(SIZE_CLASSES - 1)].discs.push(disc);
    }

    /// Finds each pair of discs that are within a `margin` of touching, unless both have slots from `own` on.
    #[inline(always)]
    pub fn find<S: Simd>(&mut self, simd: S, margin: f32, own: i32) {
        let mut grids = std::mem::take(&mut self.grids);
        for grid in grids.iter_mut().filter(|grid| !grid.discs.is_empty()) {
            grid.sort(margin);
        }
        // If the room for the pairs is too little, the search counts them and is done again.
        loop {
            let room = self.found[0]
                .len()
                .max(8 * grids.iter().map(|grid| grid.discs.len()).sum::<usize>())
                .max(self.count + WIDTH);
            let columns = self.found.each_mut().map(|column| {
                column.resize(room, 0);
                &mut column[..room]
            });
            let mut found = Found { columns, count: 0 };
            for (class, grid) in grids.iter().enumerate().filter(|(_, grid)| !grid.discs.is_empty()) {
                grid.search_among_equals(simd, margin, own, &mut found);
                for &larger in grids[..class].iter().flat_map(|grid| &grid.discs) {
                    grid.search_round(larger, margin, &Seeker::new(simd, larger, margin, own), &mut found);
                }
            }
            self.count = found.count;
            if self.count + WIDTH <= room {
                break;
            }
        }
        self.grids = grids;
    }

    pub fn pairs(&self) -> impl ExactSizeIterator<Item = [usize; 2]> {
        self.found[0][..self.count].iter().zip(&self.found[1]).map(|(&a, &b)| [a as usize, b as usize])
    }
}

impl Grid {
    /// With one length for all columns, a scan checks its bounds once.
    #[inline(always)]
    fn all_entries(&self) -> Entries<'_> {
        let [xs, ys, radii, slots] = &self.columns;
        Entries([xs, &ys[..xs.len()], &radii[..xs.len()], &slots[..xs.len()]])
    }

    /// Each ball looks only ahead in its row and in the row above, so each pair is found once.
    #[inline(always)]
    fn search_among_equals<S: Simd>(&self, simd: S, margin: f32, own: i32, found: &mut Found) {
        let (entries, starts, row_stride) = (self.all_entries(), &self.starts[..], self.row_stride);
        for (at, &key) in self.keys.iter().enumerate() {
            let [x, y, radius, slot] = entries.0.map(|column| column[at]);
            let seeker =
                Seeker::new(simd, Disc { center: [x, y], radius: f32::from_bits(radius as u32), slot }, margin, own);
            let (ahead, above) = (key as usize + 2, key as usize + row_stride);
            entries.scan(at + 1..starts[ahead] as usize, &seeker, found);
            entries.scan(starts[above - 1] as usize..starts[above + 2] as usize, &seeker, found);
        }
    }

    #[inline(always)]
    fn search_round<S: Simd>(&self, larger: Disc, margin: f32, seeker: &Seeker<S>, found: &mut Found) {
        let (entries, reach) = (self.all_entries(), (1.0001 * (larger.radius + self.largest_radius) + margin) as i32);
        let span = |at: i32| self.cell_along(at - reach)..self.cell_along(at.saturating_add(reach)) + 1;
        let [columns, rows] = larger.center.map(span);
        // Round a very large ball, the rows would cover the table more than once.
        if columns.len() > self.row_stride || rows.len() * self.row_stride > self.cell_count {
            return entries.scan(0..self.discs.len(), seeker, found);
        }
        for row in rows {
            let key = self.key_of(columns.start, row);
            entries.scan(self.starts[key] as usize..self.starts[key + columns.len()] as usize, seeker, found);
        }
    }
}

impl Entries<'_> {
    #[inline(always)]
    fn scan<S: Simd>(self, entries: Range<usize>, seeker: &Seeker<S>, found: &mut Found) {
        let (simd, Self([xs, ys, radii, slots]), mut at) = (seeker.x.token(), self, entries.start);
        loop {
            let lanes = at..at + WIDTH;
            let x: f32x8<S> = (i32x8::from_slice(simd, &xs[lanes.clone()]) - seeker.x).to_float();
            let y: f32x8<S> = (i32x8::from_slice(simd, &ys[lanes.clone()]) - seeker.y).to_float();
            let reach = i32x8::from_slice(simd, &radii[lanes.clone()]).bitcast::<f32x8<S>>() + seeker.reach;
            let (slots, ranks) =
                (i32x8::from_slice(simd, &slots[lanes]), i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7]));
            let wanted: mask32x8<S> = (x * x + y * y).simd_lt(reach * reach)
                & slots.simd_lt(seeker.end_slot)
                & ranks.simd_lt((entries.end - at) as i32);
            let ([seekers, others], free) = (&mut found.columns, found.count..found.count + WIDTH);
            if let (Some(seekers), Some(others)) = (seekers.get_mut(free.clone()), others.get_mut(free)) {
                seeker.slot.store_slice(seekers);
                slots.compress(wanted).store_slice(others);
            }
            (at, found.count) = (at + WIDTH, found.count + wanted.to_bitmask().count_ones() as usize);
            if at >= entries.end {
                break;
            }
        }
    }
}
