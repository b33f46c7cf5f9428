//! A grid that lists, for any point, the wall pieces that a ball there might be near.

use glam::{DVec2, UVec2};

use super::{Piece, Space};
use crate::base::numbers::counting_sort;

#[derive(Clone, Debug)]
pub struct WallGrid {
    pub min: DVec2,
    pub cell_size: f64,
    pub cells: UVec2,
    /// Where each cell's list begins in `pieces`, row by row, and where the last one ends.
    pub starts: Vec<u32>,
    /// Each list is in rising order.
    pub pieces: Vec<u32>,
}

impl WallGrid {
    pub fn new(space: &Space, walls: &[Piece]) -> Self {
        let reach = space.scale().radii[1] + space.skin();
        // A step may carry a ball half a period over an edge before it is wrapped.
        let min = -0.5 * space.period() - reach;
        let extent = space.size - 2.0 * min;
        // The number of cells follows the number of pieces, never the area of the world.
        let budget = (12 * walls.len()).clamp(256, 1 << 18) as f64;
        let cell_size = (extent.element_product() / budget).sqrt().max(extent.max_element() / 1024.0).max(reach);
        let cells = (extent / cell_size).ceil().as_uvec2().max(UVec2::ONE);
        let mut grid = Self { min, cell_size, cells, starts: Vec::new(), pieces: Vec::new() };

        let mut entries = Vec::new();
        for (index, piece) in walls.iter().enumerate() {
            // The GPU finds the cell in f32; the hundredth of a cell covers that.
            let (reach, [low, high]) = (reach + 0.01 * cell_size, piece.shape.bounds());
            let block = [grid.cell_at(low - reach), grid.cell_at(high + reach) + 1];
            grid.visit_cells(piece, reach, block, &mut |cell| entries.push((cell, index as u32)));
        }
        (grid.starts, grid.pieces) = counting_sort(&entries, cells.element_product());
        grid
    }

    /// Halves the block of cells again and again, so that a long diagonal costs its length only.
    fn visit_cells(&self, piece: &Piece, reach: f64, [low, high]: [UVec2; 2], visit: &mut impl FnMut(u32)) {
        let half = 0.5 * self.cell_size * (high - low).as_dvec2();
        if piece.shape.distance(self.min + self.cell_size * low.as_dvec2() + half) > half.length() + reach {
            return;
        }
        if high - low == UVec2::ONE {
            return visit(low.y * self.cells.x + low.x);
        }
        let axis = (high - low).max_position();
        let (mut first_high, mut second_low) = (high, low);
        first_high[axis] = (low[axis] + high[axis]) / 2;
        second_low[axis] = first_high[axis];
        self.visit_cells(piece, reach, [low, first_high], visit);
        self.visit_cells(piece, reach, [second_low, high], visit);
    }

    fn cell_at(&self, point: DVec2) -> UVec2 {
        ((point - self.min) / self.cell_size).as_uvec2().min(self.cells - 1)
    }

    /// The entries of the cells from `first` to column `last_x` of its row.
    fn entries(&self, first: UVec2, last_x: u32) -> &[u32] {
        let start = |x: u32| self.starts[(first.y * self.cells.x + x) as usize] as usize;
        &self.pieces[start(first.x)..start(last_x + 1)]
    }

    pub fn near(&self, point: DVec2) -> impl Iterator<Item = usize> {
        let cell = self.cell_at(point);
        self.entries(cell, cell.x).iter().map(|&piece| piece as usize)
    }

    /// The pieces that a ball somewhere in a rectangle might be near, some of them more than once.
    pub fn within(&self, low: DVec2, high: DVec2) -> impl Iterator<Item = usize> {
        let (first, last) = (self.cell_at(low), self.cell_at(high));
        (first.y..=last.y).flat_map(move |y| self.entries(UVec2::new(first.x, y), last.x)).map(|&piece| piece as usize)
    }
}
