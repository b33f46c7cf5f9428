//! The end of a step on the CPU: sensors, sinks and open edges, for the balls that are near one.

use glam::DVec2;
use rayon::prelude::*;

use super::{CpuStepper, LEAST_TASK, task::Outcome};
use crate::dynamics::RawEvent;
use crate::model::Ball;
use crate::model::zones::{Loss, Nearby, Path};

/// A ball that zones may act on: its index, where it was before the step, and those zones.
type Origin = (usize, DVec2, Nearby);

#[derive(Default)]
pub struct Origins {
    of_balls: Vec<Origin>,
    /// The origins of bodies' parts. They are used only if a body strays, which is known after it has moved.
    of_parts: Vec<Origin>,
}

impl CpuStepper {
    /// Call this after the free balls have moved, and before any gets a new anchor.
    pub(super) fn origins(&self, outcome: &Outcome) -> Origins {
        let (balls, space, all) = (&self.balls, &self.model.space, self.model.zones.all());
        if !self.model.has_losses() && all.sensors == 0 {
            return Origins::default();
        }
        let origin = |(index, zones): (usize, Nearby)| {
            let from = space.wrap(balls.tags[index].position(&self.spare.records[index].place, space));
            balls.is_present(index).then_some((index, from, zones))
        };
        let listed = self.lists.tiles.iter().flat_map(|tile| &tile.surroundings.near_zones);
        let listed = listed.map(|&(index, zones)| (index as usize, zones));
        // A ball that has gone further than its list allows for may have come to any zone.
        let is_far = |&index: &usize| {
            let tag = &balls.tags[index];
            (tag.quanta(&balls.bank.records[index].place) - tag.anchor).as_dvec2().length() * space.quantum
                > 0.5 * space.skin()
        };
        let far = (0..if outcome.has_strayed { balls.count } else { 0 }).filter(is_far);
        let unlisted = far.chain(outcome.leaps.iter().map(|&(index, _)| index)).map(|index| (index, all));
        let parts =
            (0..if self.bodies.is_empty() { 0 } else { balls.count }).filter(|&it| balls.tags[it].body.is_some());
        Origins {
            of_balls: unlisted.chain(listed).filter_map(origin).collect(),
            of_parts: parts.filter_map(|index| origin((index, all))).collect(),
        }
    }

    pub(super) fn pass_zones(&mut self, origins: Origins, has_body_strayed: bool, events: &mut Vec<RawEvent>) {
        let (model, balls) = (self.model.clone(), &self.balls);
        let (space, zones) = (&model.space, &model.zones);
        let mut moved = if has_body_strayed { origins.of_parts } else { Vec::new() };
        moved.extend(origins.of_balls);
        let notable = moved.into_par_iter().with_min_len(LEAST_TASK).filter_map(|(index, from, near)| {
            let path = Path::new(space, from, balls.position(index, space));
            let loss = zones.loss(space, &path, near.sinks);
            let is_notable = loss.is_some() || zones.passages(&path, near.sensors).next().is_some();
            is_notable.then_some((index, path, near.sensors, loss))
        });
        let mut notable: Vec<_> = notable.collect();
        // Masses are summed in the order of the ids, whatever the tiles. A ball that is both listed and
        // unlisted keeps its first entry, which has all the zones.
        notable.sort_by_key(|&(index, ..)| balls.tags[index].id);
        notable.dedup_by_key(|&mut (index, ..)| index);
        for (index, path, sensors, _) in &notable {
            self.tally.follow(&model, self.step, &balls.get(*index, space), (path, *sensors), events);
        }
        for (index, loss) in notable.into_iter().filter_map(|(index, .., loss)| Some((index, loss?))) {
            for ball in self.lose(index, loss) {
                events.extend(RawEvent::of_loss(&model, self.step, &ball));
            }
        }
    }

    /// Removes a ball, or all of its body, and returns them.
    pub(super) fn lose(&mut self, index: usize, loss: Loss) -> Vec<Ball> {
        let indices = self.balls.tags[index].body.map_or(vec![index], |number| self.bodies.remove(number, &self.model));
        let lost = indices.iter().map(|&index| self.balls.get(index, &self.model.space)).collect();
        for index in indices {
            self.balls.remove(index);
            self.tally.lose(loss);
        }
        lost
    }
}
