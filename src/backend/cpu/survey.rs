//! What the solver asks of the CPU stepper between two steps: a survey, and the rescaling of its contacts. Both are rare
//! beside steps, so they take one contact at a time and share the reference's code.

use glam::{DVec2, Vec2};
use rayon::prelude::*;

use super::lanes::LANES;
use super::{CpuStepper, balls::Balls, law::APART, lists::Tile, params::Params, sums::ELSEWHERE};
use crate::contact::History;
use crate::dynamics::walls;
use crate::model::{Model, Walls};
use crate::state::survey::{Survey, Surveyor};

/// What all tiles read.
struct Context<'a> {
    model: &'a Model,
    params: &'a Params,
    balls: &'a Balls,
    walls: &'a Walls,
}

impl CpuStepper {
    pub(super) fn survey(&mut self) -> Survey {
        let surveyors = self.for_each_tile(|context, balls, tile| {
            let mut surveyor = Surveyor::default();
            balls.clone().for_each(|index| context.survey_ball(index, &mut surveyor));
            context.visit_pairs(balls.start, tile, |history, overlap, radii, counts_it| {
                surveyor.add_pair(history.pressed(overlap).filter(|_| counts_it), radii);
                None
            });
            context.visit_walls(tile, |history, overlap, radius| surveyor.add_wall(history.pressed(overlap), radius));
            surveyor
        });
        surveyors.into_iter().fold(Surveyor::default(), Surveyor::merge).finish()
    }

    pub(super) fn rescale(&mut self, factor: f64) {
        self.for_each_tile(|context, balls, tile| {
            context.visit_pairs(balls.start, tile, |mut history, overlap, _, _| {
                history.rescale(overlap, factor);
                Some(history)
            });
            context.visit_walls(tile, |history, overlap, _| {
                history.rescale(overlap, factor);
                *history = History::unpacked(history.packed());
            });
        });
    }

    /// `work` gets the indices of a tile's balls.
    fn for_each_tile<T: Send>(
        &mut self,
        work: impl Fn(&Context, std::ops::Range<usize>, &mut Tile) -> T + Sync,
    ) -> Vec<T> {
        if self.is_stale {
            self.rebuild();
        }
        let context = Context { model: &self.model, params: &self.params, balls: &self.balls, walls: &self.walls };
        let (length, count) = (self.lists.tile_length, self.balls.count);
        let take = |(number, tile)| work(&context, number * length..count.min(number * length + length), tile);
        match &mut self.lists.tiles[..] {
            [tile] => vec![take((0, tile))],
            tiles => tiles.par_iter_mut().enumerate().map(take).collect(),
        }
    }
}

impl Context<'_> {
    fn survey_ball(&self, index: usize, surveyor: &mut Surveyor) {
        let (Balls { bank, extras, .. }, Model { space, gravity, .. }) = (self.balls, self.model);
        let radius = f64::from(bank.records[index].place.radius) * space.quantum;
        let [x, y, spin, inverse_mass] = bank.records[index].motion.map(f64::from);
        let [roll, force] = [&bank.seconds, extras]
            .map(|rows| rows.get(index).map_or(DVec2::ZERO, |row| Vec2::from_slice(row).as_dvec2()));
        if radius > 0.0 && inverse_mass > 0.0 {
            let rim = roll.extend(radius * spin).length_squared();
            surveyor.add_ball(radius, inverse_mass, (DVec2::new(x, y), rim), force);
            surveyor.add_drop(gravity.dot(
                self.model.lowest_corner()
                    - space.wrap(self.balls.tags[index].position(&bank.records[index].place, space)),
            ));
        }
    }

    /// `visit` gets the history, the overlap and the radii of each pair that touched in the last step, and may return a new history.
    /// A pair across a border is in both tiles, and only one of them is told to count it.
    fn visit_pairs(
        &self,
        first: usize,
        tile: &mut Tile,
        mut visit: impl FnMut(History, f64, [f64; 2], bool) -> Option<History>,
    ) {
        let (records, quantum) = (&self.balls.bank.records, self.model.space.quantum);
        for (number, group) in tile.pairs.groups.iter_mut().enumerate() {
            let shifts = tile.pairs.shifts.get(number).unwrap_or(&[[0; LANES]; 2]);
            for lane in 0..LANES {
                let words = std::array::from_fn(|word| group.histories[word][lane]);
                if History::from_words(words).relaxed == APART {
                    continue;
                }
                let indices = [first + group.owners.index(lane), group.others.index(lane)];
                let [own, other] = [records[indices[0]].place, records[indices[1]].place];
                if own.radius == 0 || other.radius == 0 {
                    continue;
                }
                let along = |axis: usize| {
                    let apart = own.low[axis].wrapping_sub(other.low[axis]).wrapping_add(shifts[axis][lane]).abs();
                    let period = self.params.narrow_period.map_or(0, |period| period[axis]);
                    f64::from(if apart > period / 2 { apart - period } else { apart })
                };
                let radii = [f64::from(own.radius) * quantum, f64::from(other.radius) * quantum];
                let overlap = radii[0] + radii[1] - DVec2::new(along(0), along(1)).length() * quantum;
                let counts_it = group.other_ranks.index(lane) != ELSEWHERE as usize || indices[0] < indices[1];
                if let Some(history) = visit(History::unpacked(words), overlap, radii, counts_it) {
                    group.histories.iter_mut().zip(history.packed()).for_each(|(lanes, word)| lanes[lane] = word);
                }
            }
        }
    }

    /// `visit` gets the history and the overlap of each wall contact of the last step, and its ball's radius.
    fn visit_walls(&self, tile: &mut Tile, mut visit: impl FnMut(&mut History, f64, f64)) {
        let (around, space, mut found) = (&mut tile.surroundings, &self.model.space, Vec::new());
        for (index, contact) in &mut around.wall_contacts {
            let near = &around.near_walls[around.near_walls.partition_point(|&(ball, _)| ball < *index)..];
            let pieces = near.iter().take_while(|(ball, _)| ball == index).map(|&(_, piece)| piece as usize);
            let place = &self.balls.bank.records[*index as usize].place;
            let radius = f64::from(place.radius) * space.quantum;
            let position = self.balls.tags[*index as usize].position(place, space);
            walls::find_overlaps(position, radius, self.walls, pieces, &mut found);
            let overlap = contact.overlap_among(&found);
            visit(&mut contact.history, overlap, radius);
        }
    }
}
