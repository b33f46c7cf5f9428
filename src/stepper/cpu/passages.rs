//! The end of a step on the CPU: sensors, sinks and open edges, for the balls that are near one.

use glam::DVec2;
use rayon::prelude::*;

use super::{CpuStepper, LEAST_TASK};
use crate::physics::{
    incident::{Cause, Incident},
    zones::Loss,
};

impl CpuStepper {
    /// The balls that something can become of: those listed as near a zone, unless some have strayed.
    fn candidates(&self, has_strayed: bool) -> Vec<usize> {
        let is_moving = |&index: &usize| self.balls.is_present(index) && !self.balls.tags[index].fixed;
        if has_strayed {
            return (0..self.balls.count).filter(is_moving).collect();
        }
        let near = self.lists.tiles.iter().flat_map(|tile| &tile.surroundings.near_zones);
        near.map(|&index| index as usize).filter(is_moving).collect()
    }

    /// Where the balls that may set off a sensor were before the step. Call this before any is moored anew.
    pub(super) fn origins(&self, has_strayed: bool) -> Vec<(usize, DVec2)> {
        if self.model.zones.sensors.is_empty() {
            return Vec::new();
        }
        let space = &self.model.space;
        let origin =
            |index: usize| space.wrap(self.balls.tags[index].position(&self.spare.records[index].place, space));
        // Whether a body strays is not known yet.
        self.candidates(has_strayed || !self.bodies.is_empty())
            .into_iter()
            .map(|index| (index, origin(index)))
            .collect()
    }

    pub(super) fn pass_zones(&mut self, origins: &[(usize, DVec2)], has_strayed: bool, incidents: &mut Vec<Incident>) {
        let (model, balls) = (&*self.model, &self.balls);
        let (space, zones) = (&model.space, &model.zones);
        let passes = |&&(index, from): &&(usize, DVec2)| {
            zones.passages(space, from, balls.position(index, space)).next().is_some()
        };
        let mut passers: Vec<_> = origins.par_iter().with_min_len(LEAST_TASK).filter(passes).collect();
        // Masses are summed in the order of the ids, whatever the tiles.
        passers.sort_unstable_by_key(|&&(index, _)| balls.tags[index].id);
        for &(index, from) in passers {
            self.tally.follow(model, self.step, &balls.get(index, space), from, incidents);
        }
        if !model.has_losses() {
            return;
        }
        let loss = |index: usize| Some((index, zones.loss(space, balls.position(index, space))?));
        let mut lost: Vec<_> =
            self.candidates(has_strayed).into_par_iter().with_min_len(LEAST_TASK).filter_map(loss).collect();
        lost.sort_unstable_by_key(|&(index, _)| balls.tags[index].id);
        for (index, loss) in lost {
            for id in self.lose(index, loss) {
                incidents.extend(self.model.least_impact.map(|_| Incident::new(self.step, id, Cause::Gone)));
            }
        }
    }

    /// Removes a ball, or all of its body, and returns their ids.
    pub(super) fn lose(&mut self, index: usize, loss: Loss) -> Vec<u32> {
        let indices = self.balls.tags[index].body.map_or(vec![index], |number| self.bodies.remove(number, &self.model));
        for &index in &indices {
            self.balls.remove(index);
            self.tally.lose(loss);
        }
        indices.into_iter().map(|index| self.balls.tags[index].id).collect()
    }
}
