//! All the tiles. Each renews its own list of pairs; here is the rarer work that concerns them all.

use glam::I64Vec2;
use rayon::prelude::*;

use super::balls::{BLANK, Balls};
use super::bodies::BodyGroup;
use super::ghosts::Tree;
use super::histories::PairContact;
use super::lanes::LANES;
use super::local::Slots;
use super::skin::{Skin, Trade};
use super::task::{Setting, World};
use super::tiling;
use super::{scratch::SCRATCH, tile::Tile};
use crate::dynamics::walls::WallContact;
use crate::model::Body;

/// A ghost costs little, and new ghosts cost a new list of pairs. At its widest, the low words still tell where a ball is.
const TRADE: Trade = Trade { thinnest: 0.25, widest: 8.0, price: 1000.0 };
/// The balls are tiled anew once they have mixed so far that there is one more ghost for this many of them.
const BALLS_PER_NEW_GHOST: usize = 3;
/// They are also tiled anew once one in this many is gone.
const BALLS_PER_GONE: usize = 16;
/// A ball that crosses a periodic edge stays with its tile, until it is this share of the period beyond.
const STRAYING: i64 = 8;

/// All of a state that the tiles hold. Balls are known by their indices.
#[derive(Default)]
pub struct Contents {
    pub pairs: Vec<PairContact>,
    pub walls: Vec<(u32, WallContact)>,
    /// In rising order of number.
    pub bodies: Vec<Body>,
}

#[derive(Default)]
pub struct Tiles {
    pub all: Vec<Tile>,
    /// How far beyond its balls each tile has ghosts. No ball may drift more than half of that.
    pub margin: Skin,
    /// How many balls there were when they were tiled, and the fewest ghosts since.
    population: usize,
    fewest_ghosts: usize,
}

impl Tiles {
    /// Orders the balls into new tiles.
    pub fn new(setting: Setting, balls: &mut Balls, contents: Contents) -> Self {
        let (space, period) = (&setting.model.space, setting.params.period);
        (0..balls.len()).for_each(|index| balls.put(index, wrapped(balls.quanta(index), period, 0)));
        let (layouts, sources) = tiling::lay_out(balls);
        // For each old index, the new one and its tile.
        let mut homes = vec![[BLANK; 2]; balls.len()];
        for (number, layout) in layouts.iter().enumerate() {
            for index in layout.balls.clone().filter(|&index| sources[index] != BLANK) {
                homes[sources[index] as usize] = [index as u32, number as u32];
            }
        }
        balls.reorder(&sources);

        let mut all = Vec::new();
        for tiling::Layout { balls: own, singles, bodies } in layouts {
            let mut tile = Tile { slots: Slots { own, ghosts: Vec::new() }, singles, ..Tile::default() };
            tile.pairs.forget();
            for first in bodies {
                let numbers = balls.tags[first..first + LANES].iter().map_while(|tag| tag.body);
                let rank = |number: u32| contents.bodies.partition_point(|body| body.number < number);
                let bodies = numbers.map(|number| contents.bodies[rank(number)]).collect();
                tile.bodies.push(BodyGroup::new(setting, bodies, first, balls));
            }
            all.push(tile);
        }
        for (index, contact) in contents.walls {
            let [index, tile] = homes[index as usize];
            all[tile as usize].surroundings.wall_contacts.push((index, contact));
        }
        all.iter_mut().for_each(|tile| tile.surroundings.wall_contacts.sort_by_key(|&(index, _)| index));
        let mut inherited = vec![Vec::new(); all.len()];
        for (pair, history) in contents.pairs {
            let [[first, its_tile], [second, other_tile]] = pair.map(|index| homes[index as usize]);
            let tiles = [its_tile].into_iter().chain((other_tile != its_tile).then_some(other_tile));
            tiles.for_each(|tile| inherited[tile as usize].push(([first, second], history)));
        }

        let shortest_period = period.to_array().into_iter().filter(|&it| it > 0).min().unwrap_or(i64::MAX);
        let widest = (2 * (shortest_period / STRAYING)) as f64 * space.quantum / space.smallest_radius;
        let trade = Trade { widest: widest.clamp(TRADE.thinnest, TRADE.widest), ..TRADE };
        let margin = Skin::new(trade.widest, trade);
        let mut tiles = Self { all, margin, population: balls.population, fewest_ghosts: usize::MAX };
        tiles.find_ghosts(setting, balls, &inherited);
        tiles
    }

    /// Whether new tiles would soon pay for themselves.
    pub fn are_untidy(&self, balls: &Balls) -> bool {
        self.ghosts() > self.fewest_ghosts + self.population / BALLS_PER_NEW_GHOST + LANES
            || (self.population - balls.population) * BALLS_PER_GONE > self.population
    }

    fn ghosts(&self) -> usize {
        self.all.iter().map(|tile| LANES * tile.slots.ghosts.len()).sum()
    }

    /// Anchors the balls where they are, and finds each tile's ghosts. A tile lists its pairs anew if those have changed.
    pub fn renew_ghosts(&mut self, setting: Setting, balls: &mut Balls) {
        self.margin.renew();
        self.find_ghosts(setting, balls, &[]);
    }

    fn find_ghosts(&mut self, setting: Setting, balls: &mut Balls, inherited: &[Vec<PairContact>]) {
        let Balls { bank, rosters, coarse_shift: shift, .. } = balls;
        let (period, mut rosters, mut blocks) = (setting.params.period, &mut rosters[..], &mut bank.blocks[..]);
        let shares = Vec::from_iter(self.all.iter_mut().filter_map(|tile| {
            let own = ..tile.slots.own_blocks().len();
            Some((tile, rosters.split_off_mut(own)?, blocks.split_off_mut(own)?))
        }));
        shares.into_par_iter().for_each(|(tile, rosters, blocks)| {
            tile.surroundings.start_afresh();
            for (roster, block) in rosters.iter_mut().zip(blocks) {
                roster.anchor = roster.centers(block, *shift);
                for lane in 0..if period == I64Vec2::ZERO { 0 } else { LANES } {
                    let quanta = roster.quanta(block, lane, *shift);
                    if wrapped(quanta, period, 1) != quanta {
                        roster.put(block, lane, wrapped(quanta, period, 1), *shift);
                        tile.distrust_lists();
                    }
                }
            }
        });

        let world = World::new(setting, balls);
        let tree = Tree::new(&world);
        let margin = (self.margin.width * setting.params.smallest_radius * 1.001) as i64;
        self.all.par_iter_mut().enumerate().with_max_len(1).for_each(|(number, tile)| {
            let bounds = tree.bounds_of(&tile.slots.own);
            let ghosts = tree.ghosts(&tile.slots.own, bounds.widened(margin), period);
            tile.bounds = bounds.widened(margin / 2);
            if ghosts != tile.slots.ghosts || tile.pairs.marks.is_empty() {
                let inherited = inherited.get(number).map_or(&[][..], Vec::as_slice);
                SCRATCH
                    .with_borrow_mut(|scratch| tile.list_pairs(&world, &mut scratch.of_lists, Some(ghosts), inherited));
            }
        });
        self.fewest_ghosts = self.fewest_ghosts.min(self.ghosts());
    }

    pub fn contents(&self, balls: &Balls, space: &crate::model::Space) -> Contents {
        let is_present = |index: u32| balls.is_present(index as usize);
        let pairs = self.all.par_iter().flat_map_iter(|tile| {
            let mut own = Vec::new();
            tile.pairs.visit_contacts(&tile.slots, |it, is_own| {
                own.extend((is_own && it.0.into_iter().all(is_present)).then_some(it))
            });
            own
        });
        let walls = self.all.iter().flat_map(|tile| &tile.surroundings.wall_contacts);
        let groups = self.all.iter().flat_map(|tile| &tile.bodies);
        let lanes = groups.flat_map(|group| group.present(balls).map(move |lane| (group, lane)));
        let mut bodies = Vec::from_iter(lanes.map(|(it, lane)| it.body(lane, balls.quanta(it.first + lane), space)));
        bodies.sort_unstable_by_key(|body| body.number);
        Contents { pairs: pairs.collect(), walls: walls.copied().filter(|it| is_present(it.0)).collect(), bodies }
    }

    /// The group and the lane of the body that has a part at some index.
    pub fn body_at(&mut self, index: usize) -> (&mut BodyGroup, usize) {
        let tile = self.all.partition_point(|tile| tile.slots.own.end <= index);
        let groups = &mut self.all[tile].bodies;
        let rank = groups.partition_point(|group| group.first <= index) - 1;
        (&mut groups[rank], index % LANES)
    }

    pub fn disturb_all(&mut self) {
        self.all.iter_mut().for_each(Tile::disturb);
    }
}

/// Brings a point back over the periodic edges, if it is further beyond one than some times what [`STRAYING`] allows.
fn wrapped(point: I64Vec2, period: I64Vec2, leeway: i64) -> I64Vec2 {
    let along = |at: i64, period: i64| {
        let slack = leeway * (period / STRAYING);
        if period == 0 || (-slack..period + slack).contains(&at) { at } else { at.rem_euclid(period) }
    };
    I64Vec2::new(along(point.x, period.x), along(point.y, period.y))
}
