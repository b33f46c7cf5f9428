// The grids of the neighbour search: one for each class of sizes, in one array of cells.
// A grid with more cells than balls could fill is folded on to a shorter table.
// The last cell of all collects the balls that are gone.

const CELLS_PER_THREAD = 16u;
const CELLS_PER_BLOCK = CELLS_PER_THREAD * WORKGROUP;

// A position in units so coarse that the whole world fits 30 bits.
fn coarse(position: Fixed) -> vec2<i32> {
    let shift = vec2(params.coarse_shift);
    return bitcast<vec2<i32>>((position.high << (32u - shift)) | (position.low >> shift));
}

fn cell_at(grid: SizeClass, point: vec2<i32>) -> vec2<u32> {
    return min(vec2<u32>(max(point, vec2(0))) / grid.cell_size, grid.last_cell);
}

fn key_of(grid: SizeClass, cell: vec2<u32>) -> u32 {
    return (cell.y * grid.row_stride + cell.x) & grid.key_mask;
}

fn cell_of(place: Place, position: Fixed) -> u32 {
    if is_gone(place) {
        return params.cell_count - 1u;
    }
    var index = 0u;
    while index + 1u < params.class_count && place.radius > params.classes[index].radius {
        index++;
    }
    let grid = params.classes[index];
    return grid.first_cell + key_of(grid, cell_at(grid, coarse(position)));
}

