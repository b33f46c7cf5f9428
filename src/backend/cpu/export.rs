//! Turns a [`State`] into what the CPU stepper's tiles hold, and back.

use rayon::prelude::*;

use super::{CpuStepper, LEAST_TASK, tiles::Contents};
use crate::{Instance, contact::History, model::Ball, state::State};

impl Contents {
    pub fn of(state: &State) -> Self {
        let index = |id: u32| state.index_of(id).expect("a contact's balls are present") as u32;
        Self {
            pairs: state.pairs.par_iter().map(|&(ids, history)| (ids.map(index), history.packed())).collect(),
            walls: state.walls.iter().map(|&(id, contact)| (index(id), contact)).collect(),
            bodies: state.bodies.iter().filter(|body| body.has_balls()).copied().collect(),
        }
    }
}

impl CpuStepper {
    pub(super) fn present(&self) -> impl ParallelIterator<Item = usize> {
        (0..self.balls.len()).into_par_iter().with_min_len(LEAST_TASK).filter(|&index| self.balls.is_present(index))
    }

    pub(super) fn export(&self) -> State {
        let id = |index: u32| self.balls.tags[index as usize].id;
        let Contents { pairs, walls, mut bodies } = self.tiles.contents(&self.balls, &self.model.space);
        bodies.extend(self.machinery.bodies.iter().flatten().filter(|body| !body.has_balls()));
        bodies.sort_by_key(|body| body.number);
        let (balls, machine) = (self.export_balls(), self.machinery.state.clone());
        // The sum turns −0 into 0, since which it is depends on the pairs that share its lanes.
        let pairs =
            pairs.into_iter().map(|(pair, history)| (pair.map(id), History::unpacked(history.map(|it| it + 0.0))));
        let (mut pairs, mut walls) =
            (Vec::from_iter(pairs), Vec::from_iter(walls.into_iter().map(|(it, contact)| (id(it), contact))));
        pairs.par_sort_unstable_by_key(|&(ids, _)| ids);
        // In a narrow period, a new list gives a contact's history to each image of its pair.
        pairs.dedup_by_key(|&mut (ids, _)| ids);
        walls.sort_by_key(|&(id, _)| id);
        State { step: self.step, balls, bodies, pairs, walls, tally: self.tally.clone(), ids: self.ids, machine }
    }

    /// In the order of their ids.
    pub(super) fn export_balls(&self) -> Vec<Ball> {
        let mut order: Vec<usize> = self.present().collect();
        order.par_sort_unstable_by_key(|&index| self.balls.tags[index].id);
        order.par_iter().with_min_len(LEAST_TASK).map(|&index| self.balls.get(index, &self.model.space)).collect()
    }

    pub(super) fn export_instances(&self) -> Vec<Instance> {
        self.present().map(|index| Instance::of(&self.balls.get(index, &self.model.space), &self.model)).collect()
    }
}
