//! Orders the balls into tiles: compact patches of the world, each of which is one task for a thread.

use std::ops::Range;

use glam::IVec2;
use rayon::{iter::Either, prelude::*};

use super::balls::{BLANK, Balls};
use super::{LEAST_TASK, lanes::LANES};

/// A tile of this many balls has a short border for its size, and still fits in a core's own cache.
const LONGEST_TILE: usize = 1024;
const SHORTEST_TILE: usize = 256;

/// A free ball, or a body, whose parts stay in one tile.
#[derive(Clone, Copy)]
struct Item {
    point: IVec2,
    /// A ball's index, or where a body's parts begin in the list of all parts.
    first: u32,
    /// Zero for a ball that is no part.
    parts: u32,
}

/// Where one tile's balls lie after the reordering.
pub struct Layout {
    pub balls: Range<usize>,
    /// How many of those come before the parts, blanks included.
    pub singles: usize,
    /// Where each group of bodies begins. It has a block for each part, and a lane for each body.
    pub bodies: Vec<usize>,
}

/// Returns the tiles, and the index that each of their balls has had so far.
pub fn lay_out(balls: &Balls) -> (Vec<Layout>, Vec<u32>) {
    let (tag, all) = (|index: u32| &balls.tags[index as usize], (0..balls.len() as u32).into_par_iter());
    let point =
        |index: u32| balls.rosters[index as usize / LANES].anchor.map(|axis| axis[index as usize % LANES]).into();
    let present = all.with_min_len(LEAST_TASK).filter(|&index| balls.is_present(index as usize));
    let (mut items, mut parts): (Vec<_>, Vec<_>) = present.partition_map(|index| match tag(index).body {
        None => Either::Left(Item { point: point(index), first: index, parts: 0 }),
        Some(_) => Either::Right(index),
    });
    parts.par_sort_unstable_by_key(|&index| tag(index).id);
    let mut first = 0;
    for body in parts.chunk_by(|&a, &b| tag(a).body == tag(b).body) {
        items.push(Item { point: point(body[0]), first, parts: body.len() as u32 });
        first += body.len() as u32;
    }
    let tiles = tile_count(balls.population).min(items.len());
    let (lengths, mut rest) = (arrange(&mut items, tiles), &mut items[..]);

    let (mut layouts, mut sources) = (Vec::new(), Vec::with_capacity(balls.population + LANES * tiles));
    let fill_up = |sources: &mut Vec<u32>| sources.resize(sources.len().next_multiple_of(LANES), BLANK);
    for tile in lengths.into_iter().filter_map(|length| rest.split_off_mut(..length)).filter(|it| !it.is_empty()) {
        tile.sort_by_key(|item| item.parts);
        let (start, (singles, bodies)) = (sources.len(), tile.split_at(tile.partition_point(|item| item.parts == 0)));
        sources.extend(singles.iter().map(|item| item.first));
        fill_up(&mut sources);
        let mut layout = Layout { balls: start..start, singles: sources.len() - start, bodies: Vec::new() };
        for group in bodies.chunk_by(|a, b| a.parts == b.parts).flat_map(|alike| alike.chunks(LANES)) {
            layout.bodies.push(sources.len());
            for part in 0..group[0].parts {
                sources.extend(group.iter().map(|body| parts[(body.first + part) as usize]));
                fill_up(&mut sources);
            }
        }
        layouts.push(Layout { balls: start..sources.len(), ..layout });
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
    let mut share = items.len() * (tiles / 2) / tiles;
    // Bodies count by their parts, which only a first cut can tell.
    let weight = |items: &[Item]| items.iter().map(|item| item.parts.max(1) as usize).sum::<usize>();
    let (all, count) = (weight(items), items.len());
    if all > count {
        let found = weight(cut(items, share).0);
        share = (share + count * (tiles / 2) / tiles).saturating_sub(found * count / all).min(count);
    }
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
        items.iter().fold((IVec2::MAX, IVec2::MIN), |(low, high), it| (low.min(it.point), high.max(it.point)));
    let axis = high.saturating_sub(low).max_position();
    if middle < items.len() {
        items.select_nth_unstable_by_key(middle, |item| item.point[axis]);
    }
    items.split_at_mut(middle)
}
