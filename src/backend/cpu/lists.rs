//! The tiles' lists, and their rebuild. `shaders/neighbours/link.wgsl` and `shaders/neighbours/carry.wgsl` do the same job.

use std::cell::RefCell;

use fearless_simd::{Level, Simd, dispatch};
use rayon::prelude::*;

use super::pairs::{Listing, Pairs, Scratch, reversed};
use super::surroundings::{Surroundings, contacts_of};
use super::{LEAST_TASK, balls::Balls, law::NO_HISTORY, search::Search, skin::Skin, tiling};
use crate::backend::grids::{Census, room_for};
use crate::contact::{History, PackedHistory};
use crate::model::{Model, Walls};
use crate::state::State;

/// The balls are tiled anew once the share of pairs that cross a tile's border has grown by this much.
const MOST_BLURRING: f64 = 0.04;
/// They are also tiled anew once one ball in this many is gone.
const BALLS_PER_GONE: usize = 16;

#[derive(Default)]
pub struct Tile {
    pub pairs: Pairs,
    pub surroundings: Surroundings,
}

#[derive(Default)]
pub struct Lists {
    pub tiles: Vec<Tile>,
    /// How many balls each tile but the last has: a power of two.
    pub tile_length: usize,
    pub skin: Skin,
    /// The tiles before the last rebuild, kept for their memory.
    spare: Vec<Tile>,
    search: Search,
    /// How many balls the grids are laid out for.
    room: usize,
    /// How many balls the lists hold. Those with a higher index are new since the last rebuild.
    listed: usize,
    has_exceptions: bool,
    /// The share of the pairs that lay across borders when the balls were last tiled.
    first_foreign_share: f64,
}

thread_local! {
    static SCRATCH: RefCell<Scratch> = RefCell::default();
}

impl Lists {
    /// Tiles the balls of a state, and lists their neighbours with the state's histories.
    pub fn new(level: Level, model: &Model, walls: &Walls, state: &State, balls: &mut Balls) -> Self {
        let (search, room) = search_for(model, balls);
        let mut lists =
            Self { skin: Skin::new(model.space.skin()), search, room, listed: balls.count, ..Self::default() };
        balls.set_anchors(&model.space);
        lists.retile(balls);
        let id = |index: u32| balls.tags[index as usize].id;
        let pack = |ids: [u32; 2]| state.pair_history(ids).map_or(NO_HISTORY, History::packed);
        let recall = |a, b| if id(a) < id(b) { pack([id(a), id(b)]) } else { reversed(pack([id(b), id(a)])) };
        lists.tiles = lists.link(level, model, balls, |tile, range| {
            tile.pairs.recall(recall);
            tile.surroundings.find(model, walls, balls, range, |index| contacts_of(&state.walls, id(index)));
        });
        lists.first_foreign_share = lists.foreign_share();
        lists
    }

    fn foreign_share(&self) -> f64 {
        let sum = |of: fn(&Pairs) -> usize| self.tiles.iter().map(|tile| of(&tile.pairs)).sum::<usize>() as f64;
        // Where pairs are few, the balls are most of the work.
        sum(|pairs| pairs.foreign) / (sum(Pairs::len) + (self.tiles.len() * self.tile_length) as f64)
    }

    /// Returns the index that each ball had before.
    fn retile(&mut self, balls: &mut Balls) -> Vec<u32> {
        self.tile_length = tiling::tile_length(balls.count);
        self.has_exceptions = balls.tags.iter().any(|tag| tag.fixed || tag.body.is_some());
        let present = (0..balls.count).into_par_iter().with_min_len(LEAST_TASK).filter(|&it| balls.is_present(it));
        let mut order: Vec<_> = present.map(|index| (balls.tags[index].anchor.as_vec2(), index as u32)).collect();
        tiling::arrange(&mut order, self.tile_length);
        let sources: Vec<u32> = order.into_iter().map(|(_, index)| index).collect();
        balls.reorder(&sources);
        sources
    }

    /// Finds each tile's pairs, and leaves the rest of it to `finish`.
    fn link(
        &mut self,
        level: Level,
        model: &Model,
        balls: &Balls,
        finish: impl Fn(&mut Tile, std::ops::Range<usize>) + Sync,
    ) -> Vec<Tile> {
        self.search.sort(balls, self.skin.width() / model.space.quantum);
        let Self { has_exceptions, tile_length, .. } = *self;
        let has_one_material = model.stats.one_material().is_some();
        let listing = Listing { model, balls, search: &self.search, has_one_material, has_exceptions };
        let mut tiles = std::mem::take(&mut self.spare);
        tiles.resize_with(balls.count.div_ceil(tile_length), Tile::default);
        tiles.par_iter_mut().enumerate().with_max_len(1).for_each(|(number, tile)| {
            let range = number * tile_length..balls.count.min((number + 1) * tile_length);
            SCRATCH.with_borrow_mut(
                |scratch| dispatch!(level, simd => tile.pairs.find(simd, &listing, range.clone(), scratch)),
            );
            finish(tile, range);
        });
        tiles
    }

    /// Lists all neighbours anew. Returns whether the balls have changed places.
    pub fn rebuild(&mut self, level: Level, model: &Model, walls: &Walls, balls: &mut Balls) -> bool {
        balls.set_anchors(&model.space);
        self.skin.renew();
        let (listed, shift) = (self.listed as u32, self.tile_length.ilog2());
        let is_blurred = self.foreign_share() > self.first_foreign_share + MOST_BLURRING;
        let is_untidy = is_blurred || balls.count > self.listed || balls.gone * BALLS_PER_GONE > balls.count;
        let sources = is_untidy.then(|| self.retile(balls));
        self.listed = balls.count;
        if balls.count > self.room {
            (self.search, self.room) = search_for(model, balls);
        }
        let tiles = std::mem::take(&mut self.tiles);
        let old = OldTiles { tiles: &tiles, shift, listed, sources: sources.as_deref() };
        self.tiles = self.link(level, model, balls, |tile, range| {
            dispatch!(level, simd => old.carry(simd, &mut tile.pairs));
            tile.surroundings.find(model, walls, balls, range, |index| {
                let source = old.source(index);
                if source < listed { contacts_of(&old.tile(source).surroundings.wall_contacts, source) } else { &[] }
            });
        });
        self.spare = tiles;
        if sources.is_some() {
            self.first_foreign_share = self.foreign_share();
        }
        sources.is_some()
    }

    pub fn bytes(&self) -> usize {
        let tiles = self.tiles.iter().chain(&self.spare);
        tiles.map(|tile| tile.pairs.bytes() + tile.surroundings.bytes()).sum::<usize>() + self.search.bytes()
    }
}

/// The grids for the balls, and how many they are laid out for.
fn search_for(model: &Model, balls: &Balls) -> (Search, usize) {
    let radii = balls.bank.records[..balls.count].iter().map(|record| record.place.radius);
    let census = Census::of(model, radii, room_for(model, balls.count));
    (Search::new(census.grids(&model.space), &model.space), census.balls as usize)
}

struct OldTiles<'a> {
    tiles: &'a [Tile],
    shift: u32,
    /// How many balls the old tiles held.
    listed: u32,
    /// The index that each ball had, if they have changed places.
    sources: Option<&'a [u32]>,
}

impl OldTiles<'_> {
    #[inline(always)]
    fn source(&self, index: u32) -> u32 {
        self.sources.map_or(index, |sources| sources[index as usize])
    }

    #[inline(always)]
    fn tile(&self, source: u32) -> &Tile {
        &self.tiles[(source >> self.shift) as usize]
    }

    #[inline(always)]
    fn carry<S: Simd>(&self, simd: S, pairs: &mut Pairs) {
        pairs.recall(
            #[inline(always)]
            |owner, other| -> PackedHistory {
                // The ball with the lower index has always listed the pair, whichever tile the other was in.
                let (owner, other) = (self.source(owner), self.source(other));
                let (lower, higher) = (owner.min(other), owner.max(other));
                if higher >= self.listed {
                    return NO_HISTORY;
                }
                let history = self.tile(lower).pairs.history_of(simd, lower, higher);
                if owner == lower { history } else { reversed(history) }
            },
        );
    }
}
