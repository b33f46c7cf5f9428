//! Orders the balls into tiles: compact patches of the world, each of which is one task for a thread.

use std::ops::Range;

use glam::Vec2;
use rayon::prelude::*;

use super::balls::{BLANK, Balls};
use super::{LEAST_TASK, lanes::LANES};

/// A tile of this many balls has a short border for its size, and still fits in a core's own cache.
const LONGEST_TILE: usize = 1024;
const SHORTEST_TILE: usize = 256;

/// A free ball, or a body. A body's parts follow each other, and stay in one tile.
#[derive(Clone, Copy)]
struct Item {
    point: Vec2,
    first: u32,
    /// Zero for a ball that is no part.
    parts: u32,
}

/// Where one tile's balls lie after the reordering.
pub struct Layout {
    pub balls: Range<usize>,
    /// How many of those come before the parts, blanks included.
    pub singles: usize,
    /// Where each body's parts lie among the tile's balls. Bodies with as many parts follow each other.
    pub bodies: Vec<Range<usize>>,
}

/// Returns the tiles, and the index that each of their balls has had so far.
pub fn lay_out(balls: &Balls) -> (Vec<Layout>, Vec<u32>) {
    let (tags, present) = (&balls.tags, (0..balls.len()).into_par_iter().with_min_len(LEAST_TASK));
    let body_at = |index: usize| tags.get(index).and_then(|tag| tag.body);
    let item = |index: usize| {
        let body = tags[index].body;
        let is_first = balls.is_present(index) && (body.is_none() || body != body_at(index.wrapping_sub(1)));
        is_first.then(|| {
            let parts = (index..).take_while(|&other| body.is_some() && body_at(other) == body).count() as u32;
            Item { point: tags[index].anchor.as_vec2(), first: index as u32, parts }
        })
    };
    let mut items: Vec<Item> = present.filter_map(item).collect();
    let tiles = tile_count(balls.population).min(items.len());
    let (lengths, mut rest) = (arrange(&mut items, tiles), &mut items[..]);

    let (mut layouts, mut sources) = (Vec::new(), Vec::with_capacity(balls.population + LANES * tiles));
    let fill_up = |sources: &mut Vec<u32>| sources.resize(sources.len().next_multiple_of(LANES), BLANK);
    for tile in lengths.into_iter().filter_map(|length| rest.split_off_mut(..length)).filter(|it| !it.is_empty()) {
        tile.sort_by_key(|item| item.parts);
        let (start, (singles, bodies)) = (sources.len(), tile.split_at(tile.partition_point(|item| item.parts == 0)));
        sources.extend(singles.iter().map(|item| item.first));
        fill_up(&mut sources);
        let singles = sources.len() - start;
        let bodies = Vec::from_iter(bodies.iter().map(|&Item { first, parts, .. }| {
            sources.extend(first..first + parts);
            sources.len() - start - parts as usize..sources.len() - start
        }));
        fill_up(&mut sources);
        layouts.push(Layout { balls: start..sources.len(), singles, bodies });
    }
    (layouts, sources)
}

/// Each thread gets as many, if the balls are enough for that.
fn tile_count(balls: usize) -> usize {
    // Waking a second thread takes longer than one tile does.
    if balls <= LONGEST_TILE {
        return 1;
    }
    balls.div_ceil(LONGEST_TILE).next_multiple_of(rayon::current_num_threads()).min(balls / SHORTEST_TILE)
}

/// Cuts the items across their longer side, again and again, down to one group of lanes. Returns how many each tile has.
fn arrange(items: &mut [Item], tiles: usize) -> Vec<usize> {
    if tiles <= 1 {
        arrange_tile(items);
        return vec![items.len()];
    }
    let share = items.len() * (tiles / 2) / tiles;
    let (first, second) = cut(items, if share > LANES { share / LANES * LANES } else { share });
    let is_small = first.len() < LEAST_TASK;
    let (mut low, mut high) = (|| arrange(first, tiles / 2), || arrange(second, tiles - tiles / 2));
    let (low, high) = if is_small { (low(), high()) } else { rayon::join(low, high) };
    [low, high].concat()
}

fn arrange_tile(items: &mut [Item]) {
    if items.len() > LANES {
        let (first, second) = cut(items, items.len().div_ceil(LANES) / 2 * LANES);
        arrange_tile(first);
        arrange_tile(second);
    }
}

fn cut(items: &mut [Item], middle: usize) -> (&mut [Item], &mut [Item]) {
    let (low, high) =
        items.iter().fold((Vec2::MAX, Vec2::MIN), |(low, high), it| (low.min(it.point), high.max(it.point)));
    let axis = (high - low).max_position();
    if middle < items.len() {
        items.select_nth_unstable_by(middle, |a, b| a.point[axis].total_cmp(&b.point[axis]));
    }
    items.split_at_mut(middle)
}
