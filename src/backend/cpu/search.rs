//! The neighbour search: a counting sort into the grids, and a scan of their rows by lanes.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use fearless_simd::{f32x8, i32x8, mask32x8, prelude::*};
use glam::{IVec2, UVec2};
use rayon::prelude::*;

use super::{LEAST_TASK, balls::Balls};
use crate::backend::grids::{Grids, SizeClass};
use crate::backend::units::in_quanta;
use crate::model::Space;

/// Three cells of a dense pile hold a little under this many balls.
const WIDTH: usize = 8;

/// The grids and the balls sorted into them. All lengths here are in the grids' coarse units.
#[derive(Default)]
pub struct Search {
    grids: Grids,
    size: IVec2,
    period: IVec2,
    /// The skin, and enough more to cover the rounding of both balls' positions and of their distance.
    margin: f32,
    per_quantum: f32,
    /// Where each cell's entries begin.
    starts: Vec<AtomicU32>,
    /// Each ball's cell, and its rank in it.
    ranks: Vec<[u32; 2]>,
    sorted: Vec<AtomicU32>,
    /// The entries: the balls in the order of their cells, and [`WIDTH`] blanks.
    xs: Vec<i32>,
    ys: Vec<i32>,
    radii: Vec<f32>,
    indices: Vec<i32>,
}

/// Indices of balls. The storage runs on past them, so that whole lanes can be written.
#[derive(Default)]
pub struct Found {
    storage: Vec<i32>,
    pub len: usize,
}

impl Found {
    pub fn indices(&self) -> &[u32] {
        bytemuck::cast_slice(&self.storage[..self.len])
    }

    #[inline(always)]
    pub fn retain_from(&mut self, first: usize, keeps: impl Fn(u32) -> bool) {
        for at in first..std::mem::replace(&mut self.len, first) {
            self.storage[self.len] = self.storage[at];
            self.len += usize::from(keeps(self.storage[at] as u32));
        }
    }

    fn remove_doubles_from(&mut self, first: usize) {
        let mut rest = self.storage[first..self.len].to_vec();
        rest.sort_unstable();
        rest.dedup();
        self.len = first + rest.len();
        self.storage[first..self.len].copy_from_slice(&rest);
    }
}

/// One ball, or its image over a periodic edge, in search of neighbours.
struct Seeker<S: Simd> {
    x: i32x8<S>,
    y: i32x8<S>,
    reach: f32x8<S>,
    /// The indices to pass over.
    skipped: Span<S>,
}

/// A range, in the form that one comparison can test.
struct Span<S: Simd> {
    shift: i32x8<S>,
    last: i32x8<S>,
}

impl<S: Simd> Span<S> {
    #[inline(always)]
    fn new(simd: S, first: i32, len: i32) -> Self {
        Self { shift: i32x8::splat(simd, i32::MIN.wrapping_sub(first)), last: i32x8::splat(simd, i32::MIN + (len - 1)) }
    }

    #[inline(always)]
    fn lacks(&self, values: i32x8<S>) -> u64 {
        (values + self.shift).simd_gt(self.last).to_bitmask()
    }
}

impl Search {
    pub fn new(grids: Grids, space: &Space) -> Self {
        let coarse = |point| (in_quanta(point, space.quantum) >> grids.coarse_shift).as_ivec2();
        let per_quantum = 0.5f32.powi(grids.coarse_shift as i32);
        let starts = (0..grids.cell_count).map(|_| AtomicU32::new(0)).collect();
        Self { size: coarse(space.size), period: coarse(space.period()), per_quantum, starts, grids, ..Self::default() }
    }

    #[inline(always)]
    fn center(&self, balls: &Balls, index: usize) -> IVec2 {
        (balls.tags[index].anchor >> self.grids.coarse_shift).as_ivec2().clamp(IVec2::ZERO, self.size)
    }

    /// Files the balls where they are anchored. The order within a cell is left to chance.
    pub fn sort(&mut self, balls: &Balls, skin_in_quanta: f64) {
        let largest = self.grids.classes.last().map_or(0, |grid| grid.radius);
        self.margin = (skin_in_quanta as f32 + 1e-5 * largest as f32) * self.per_quantum + 3.0;
        let each = || (0..balls.count).into_par_iter().with_min_len(LEAST_TASK);
        let radius = |index: usize| balls.bank.records[index].place.radius;
        self.starts.fill_with(AtomicU32::default);
        let mut ranks = std::mem::take(&mut self.ranks);
        let rank = |index: usize| {
            let grid = self.grids.class_of(radius(index));
            let cell = grid.first_cell + grid.key_of(grid.cell_at(self.center(balls, index)));
            [cell, self.starts[cell as usize].fetch_add(1, Relaxed)]
        };
        each().map(rank).collect_into_vec(&mut ranks);
        let mut sum = 0;
        for start in self.starts.iter_mut().map(AtomicU32::get_mut) {
            (*start, sum) = (sum, sum + *start);
        }
        self.sorted.resize_with(balls.count, AtomicU32::default);
        each().zip(&ranks).for_each(|(index, &[cell, rank])| {
            self.sorted[(self.starts[cell as usize].load(Relaxed) + rank) as usize].store(index as u32, Relaxed);
        });
        self.ranks = ranks;

        let [mut xs, mut ys, mut indices] = [&mut self.xs, &mut self.ys, &mut self.indices].map(std::mem::take);
        let mut radii = std::mem::take(&mut self.radii);
        [&mut xs, &mut ys, &mut indices].into_iter().for_each(|column| column.resize(balls.count + WIDTH, 0));
        radii.resize(balls.count + WIDTH, 0.0);
        let entries = (&self.sorted, &mut xs, &mut ys, &mut radii, &mut indices);
        entries.into_par_iter().with_min_len(LEAST_TASK).for_each(|(from, x, y, size, index)| {
            let from = from.load(Relaxed) as usize;
            (*x, *y) = self.center(balls, from).into();
            (*size, *index) = (radius(from) as f32 * self.per_quantum, from as i32);
        });
        (self.xs, self.ys, self.radii, self.indices) = (xs, ys, radii, indices);
    }

    /// Appends every ball within the skin of one, but for those from `skipped_from` up to itself.
    #[inline(always)]
    pub fn neighbours<S: Simd>(&self, simd: S, balls: &Balls, index: usize, skipped_from: usize, found: &mut Found) {
        let center = self.center(balls, index);
        let reach = balls.bank.records[index].place.radius as f32 * self.per_quantum + self.margin;
        let mut seeker = Seeker {
            x: i32x8::splat(simd, center.x),
            y: i32x8::splat(simd, center.y),
            reach: f32x8::splat(simd, reach),
            skipped: Span::new(simd, skipped_from as i32, (index + 1 - skipped_from) as i32),
        };
        for grid in &self.grids.classes {
            let widest = (reach + grid.radius as f32 * self.per_quantum) as i32 + 1;
            let is_periodic = self.period.cmpgt(IVec2::ZERO);
            let (below, above) =
                (is_periodic & (center + widest).cmpge(self.size), is_periodic & center.cmple(IVec2::splat(widest)));
            if !(below | above).any() {
                self.search_grid(simd, grid, &seeker, (center, widest), found);
                continue;
            }
            let first = found.len;
            for y in -i32::from(below.y)..=i32::from(above.y) {
                for x in -i32::from(below.x)..=i32::from(above.x) {
                    let image = center + IVec2::new(x, y) * self.period;
                    (seeker.x, seeker.y) = (i32x8::splat(simd, image.x), i32x8::splat(simd, image.y));
                    self.search_grid(simd, grid, &seeker, (image, widest), found);
                }
            }
            (seeker.x, seeker.y) = (i32x8::splat(simd, center.x), i32x8::splat(simd, center.y));
            // In a vast and narrow world the units are so coarse that two images can be in reach.
            found.remove_doubles_from(first);
        }
    }

    #[inline(always)]
    fn search_grid<S: Simd>(
        &self,
        simd: S,
        grid: &SizeClass,
        seeker: &Seeker<S>,
        (center, widest): (IVec2, i32),
        found: &mut Found,
    ) {
        // It takes three rows even where two would do, since the choice would be mispredicted.
        let (low, high) = if widest as u32 <= grid.cell_size {
            let cell = grid.cell_at(center);
            (cell.saturating_sub(UVec2::ONE), (cell + 1).min(grid.last_cell.into()))
        } else {
            (grid.cell_at(center - widest), grid.cell_at(center + widest))
        };
        let starts = &self.starts[grid.first_cell as usize..];
        let start = |key: u32| starts[key as usize].load(Relaxed) as usize;
        // Round a large ball, the rows of a folded grid could cover its table many times over.
        if (high - low + 1).element_product() > grid.cell_count {
            return self.scan(simd, start(0)..start(grid.cell_count), None, seeker, found);
        }
        for row in low.y..high.y + 1 {
            let first_key = grid.key_of(UVec2::new(low.x, row));
            if grid.key_mask == u32::MAX {
                self.scan(simd, start(first_key)..start(first_key + high.x - low.x + 1), None, seeker, found);
                continue;
            }
            // A folded grid holds other rows in the same cells, and a row may run over its table's end.
            let heights = Span::new(simd, (row * grid.cell_size) as i32, grid.cell_size as i32);
            let end_key = first_key + high.x - low.x + 1;
            self.scan(simd, start(first_key)..start(end_key.min(grid.cell_count)), Some(&heights), seeker, found);
            if end_key > grid.cell_count {
                self.scan(simd, start(0)..start(end_key - grid.cell_count), Some(&heights), seeker, found);
            }
        }
    }

    #[inline(always)]
    fn scan<S: Simd>(
        &self,
        simd: S,
        entries: Range<usize>,
        heights: Option<&Span<S>>,
        seeker: &Seeker<S>,
        found: &mut Found,
    ) {
        if found.storage.len() < found.len + entries.len() + WIDTH {
            found.storage.resize(2 * found.len + entries.len() + WIDTH, 0);
        }
        let (mut at, mut len) = (entries.start, found.len);
        loop {
            let lanes = at..at + WIDTH;
            let (xs, ys) =
                (i32x8::from_slice(simd, &self.xs[lanes.clone()]), i32x8::from_slice(simd, &self.ys[lanes.clone()]));
            let indices = i32x8::from_slice(simd, &self.indices[lanes.clone()]);
            let (x, y): (f32x8<S>, f32x8<S>) = ((xs - seeker.x).to_float(), (ys - seeker.y).to_float());
            let reach = f32x8::from_slice(simd, &self.radii[lanes]) + seeker.reach;
            let wanted = (x * x + y * y).simd_lt(reach * reach).to_bitmask()
                & seeker.skipped.lacks(indices)
                & !heights.map_or(
                    0,
                    #[inline(always)]
                    |heights| heights.lacks(ys),
                )
                & ((1 << (entries.end - at).min(WIDTH)) - 1);
            indices.compress(mask32x8::from_bitmask(simd, wanted)).store_slice(&mut found.storage[len..len + WIDTH]);
            (at, len) = (at + WIDTH, len + wanted.count_ones() as usize);
            if at >= entries.end {
                break;
            }
        }
        found.len = len;
    }

    pub fn bytes(&self) -> usize {
        let columns = self.starts.len() + self.sorted.len() + 4 * self.xs.len();
        4 * columns + size_of_val(&*self.ranks)
    }
}
