//! Orders the balls so that each run of a tile's length is a compact patch of the world. A tile is
//! one task for a thread, and only the pairs across its border are worked out twice.

use glam::Vec2;

use super::LEAST_TASK;

/// A tile of this many balls has a short border for its size, and still fits in a core's own cache.
pub const LONGEST_TILE: usize = 1024;
const SHORTEST_TILE: usize = 256;
/// With several tiles for each thread, one that is held up leaves little for the others to wait for.
const TILES_PER_THREAD: usize = 4;

/// How many balls a tile gets: a power of two.
pub fn tile_length(balls: usize) -> usize {
    // Waking a second thread takes longer than so few balls do.
    if balls <= LONGEST_TILE {
        return LONGEST_TILE;
    }
    (balls / (TILES_PER_THREAD * rayon::current_num_threads())).next_power_of_two().clamp(SHORTEST_TILE, LONGEST_TILE)
}

/// Halves the balls across their longer side, again and again, at a multiple of the tile's length.
pub fn arrange(balls: &mut [(Vec2, u32)], tile_length: usize) {
    let (low, high) =
        balls.iter().fold((Vec2::MAX, Vec2::MIN), |(low, high), &(point, _)| (low.min(point), high.max(point)));
    let axis = (high - low).max_position();
    let along = |a: &(Vec2, u32), b: &(Vec2, u32)| a.0[axis].total_cmp(&b.0[axis]);
    if balls.len() <= tile_length {
        return balls.sort_unstable_by(along);
    }
    let middle = balls.len().div_ceil(tile_length) / 2 * tile_length;
    balls.select_nth_unstable_by(middle, along);
    let (first, second) = balls.split_at_mut(middle);
    if middle < LEAST_TASK {
        arrange(first, tile_length);
        arrange(second, tile_length);
    } else {
        rayon::join(|| arrange(first, tile_length), || arrange(second, tile_length));
    }
}
