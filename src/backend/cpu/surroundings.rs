//! What a tile's balls are near, other than each other: walls, open edges, zones and patches of the floor.

use std::ops::Range;

use glam::DVec2;

use super::balls::Balls;
use crate::dynamics::walls::WallContact;
use crate::model::{Model, Walls, floor::distance_and_size, zones::Nearby};

/// Each list names balls by their indices, in rising order.
#[derive(Default)]
pub struct Surroundings {
    /// A ball and a piece of wall that it may touch.
    pub near_walls: Vec<(u32, u32)>,
    /// The wall contacts of the last step.
    pub wall_contacts: Vec<(u32, WallContact)>,
    /// The balls that may be lost or set off a sensor, each with the zones that it is near.
    pub near_zones: Vec<(u32, Nearby)>,
    /// The floor's surface under all of them, unless one may come to a patch's edge.
    pub one_surface: Option<usize>,
}

impl Surroundings {
    /// `contacts` gives the wall contacts that a ball has had so far.
    pub fn find<'a>(
        &mut self,
        model: &Model,
        walls: &Walls,
        balls: &Balls,
        tile: Range<usize>,
        contacts: impl Fn(u32) -> &'a [(u32, WallContact)],
    ) {
        let space = &model.space;
        // A little more than a ball can drift before the next rebuild.
        let leeway = 0.51 * space.skin();
        let position = |index: usize| balls.tags[index].anchor.as_dvec2() * space.quantum;
        let (low, high) = (tile.clone().map(position))
            .fold((DVec2::MAX, DVec2::MIN), |(low, high), point| (low.min(point), high.max(point)));
        let (low, high) = (low - leeway, high + leeway);
        let moving = || tile.clone().filter(|&index| !balls.tags[index].fixed);

        self.near_walls.clear();
        self.wall_contacts.clear();
        // A wall that moves may do so by half the skin too.
        let wall_leeway = if walls.live.is_empty() { leeway } else { space.skin() };
        if walls.has_any_near(low, high, space.largest_radius + wall_leeway) {
            for index in moving() {
                let reach = f64::from(balls.bank.records[index].place.radius) * space.quantum + wall_leeway;
                let (point, listed) = (position(index), self.near_walls.len());
                let near = walls.near(point).filter(|&piece| walls[piece].shape.distance(point) < reach);
                self.near_walls.extend(near.map(|piece| (index as u32, piece as u32)));
                if self.near_walls.len() > listed {
                    self.wall_contacts.extend(contacts(index as u32).iter().map(|&(_, it)| (index as u32, it)));
                }
            }
        }

        self.near_zones.clear();
        let of_tile = model.zones.near(space, [low, high], model.zones.all());
        if of_tile != Nearby::default() {
            let near = |point: DVec2| model.zones.near(space, [point - leeway, point + leeway], of_tile);
            let all = moving().map(|index| (index as u32, near(position(index))));
            self.near_zones.extend(all.filter(|&(_, zones)| zones != Nearby::default()));
        }

        let (middle, radius) = (0.5 * (low + high), 0.5 * low.distance(high));
        let may_wrap = space.wrap(low) != low || space.wrap(high) != high;
        self.one_surface = model.floor.as_ref().and_then(|floor| {
            let mut patches = floor.patches.iter();
            let is_even = patches.all(|patch| !may_wrap && distance_and_size(&patch.outline, middle).0 > radius);
            is_even.then(|| floor.surface_at(middle))
        });
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.near_walls) + size_of_val(&*self.wall_contacts) + size_of_val(&*self.near_zones)
    }
}

/// The run of one ball in a list that is in the order of the balls.
pub fn contacts_of(contacts: &[(u32, WallContact)], ball: u32) -> &[(u32, WallContact)] {
    let rest = &contacts[contacts.partition_point(|&(other, _)| other < ball)..];
    &rest[..rest.iter().take_while(|&&(other, _)| other == ball).count()]
}
