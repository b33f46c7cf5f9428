//! The grids in which the GPU looks for neighbours: one for each factor of two
//! in radius, in one array of cells. `shaders/neighbours/grid.wgsl` is the twin.

use bytemuck::{Pod, Zeroable};

use super::units::radius_in_quanta;
use crate::model::{Model, Space};

/// This many factors of two cover radii that differ by `limits::SIZE_RATIO`.
pub const SIZE_CLASSES: usize = 11;
/// A grid with more cells than this for each ball is folded, so memory never follows the area.
const CELLS_PER_BALL: u64 = 4;

/// The grid for balls of up to `radius` quanta. Its cells are measured in coarse units.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable, serde::Serialize)]
pub struct SizeClass {
    pub radius: u32,
    pub cell_size: u32,
    pub first_cell: u32,
    pub cell_count: u32,
    pub row_stride: u32,
    pub key_mask: u32,
    pub last_cell: [u32; 2],
}

#[derive(Clone, Default)]
pub struct Grids {
    /// A position in quanta, shifted right by this, is in coarse units. The world fits 30 bits of those.
    pub coarse_shift: u32,
    /// The grids, from the smallest radius up.
    pub classes: Vec<SizeClass>,
    /// The cells of all grids, and one more for the balls that are gone.
    pub cell_count: u32,
}

/// What a stepper needs to know of the balls before it lays out its memory.
#[derive(Clone, Default)]
pub struct Census {
    /// How many balls there is room for, newcomers included.
    pub balls: u32,
    /// From the largest class down: the largest radius in quanta, and how many there may be.
    classes: [(u32, u64); SIZE_CLASSES],
    /// The skin in metres. A smaller newcomer may narrow it later, which leaves the grids as they are.
    skin: f64,
}

impl Census {
    /// Counts balls with these radii in quanta, and leaves `room` for so many more.
    pub fn of(model: &Model, radii: impl Iterator<Item = u32>, room: u32) -> Self {
        let space = &model.space;
        let (mut census, in_quanta) = (Self::default(), |radius: f64| radius_in_quanta(radius, space.quantum));
        // The grids must serve every newcomer that leaves the scale as it is.
        let present = [space.smallest_radius, space.largest_radius];
        let [smallest, largest] = model.stats.newcomers.map_or(present, |_| space.scale().radii).map(in_quanta);
        let class_of = |radius: u32| ((largest / radius.max(1)).max(1).ilog2() as usize).min(SIZE_CLASSES - 1);
        let mut note = |radius: u32, more: u32| {
            let (top, count) = &mut census.classes[class_of(radius)];
            (*top, *count) = (radius.max(*top), *count + u64::from(more));
        };
        let count = radii.map(|radius| note(radius, 1)).count() as u32;
        if let Some([low, high]) =
            model.stats.newcomers.map(|range| range.map(|it| in_quanta(it).clamp(smallest, largest)))
        {
            let classes = class_of(high)..class_of(low) + 1;
            classes
                .clone()
                .for_each(|class| note(high.min(largest >> class), room.div_ceil(classes.len() as u32).max(1)));
        }
        Self { balls: count + room, skin: space.skin(), ..census }
    }

    pub fn grids(&self, space: &Space) -> Grids {
        let size = (space.size / space.quantum).as_u64vec2();
        let shift = (64 - size.max_element().leading_zeros()).saturating_sub(30).max(1);
        let (mut classes, mut first_cell) = (Vec::new(), 0);
        for (radius, count) in self.classes.into_iter().rev().filter(|&(_, count)| count > 0) {
            // A little wider than the reach of a search, with its allowance for rounding.
            let cell_size = ((2.001 * f64::from(radius) + self.skin / space.quantum) as u64 >> shift) + 8;
            let last_cell = (size >> shift) / cell_size;
            let all_cells = (last_cell + 1).element_product();
            let (cell_count, row_stride, key_mask) = if all_cells <= CELLS_PER_BALL * count + 1024 {
                (all_cells as u32, last_cell.x as u32 + 1, u32::MAX)
            } else {
                // Rows a golden section of the table apart spread a clump of any shape evenly over it.
                let cells = (CELLS_PER_BALL / 2 * count + 64).next_power_of_two() as u32;
                (cells, (f64::from(cells) * 0.618_033_988_75) as u32 | 1, cells - 1)
            };
            let (cell_size, last_cell) = (cell_size as u32, last_cell.as_uvec2().to_array());
            classes.push(SizeClass { radius, cell_size, first_cell, cell_count, row_stride, key_mask, last_cell });
            first_cell += cell_count;
        }
        Grids { coarse_shift: shift, classes, cell_count: first_cell + 1 }
    }
}

/// How many vacant places to keep beside so many balls, so that growing is rare.
pub fn room_for(model: &Model, balls: usize) -> u32 {
    if model.stats.newcomers.is_some() { (balls / 2 + 256) as u32 } else { 0 }
}
