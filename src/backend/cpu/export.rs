//! Reads the CPU stepper's balls and contacts out into a [`State`].

use rayon::prelude::*;

use super::{CpuStepper, LEAST_TASK, law::APART, pairs::reversed};
use crate::{Instance, contact::History, state::State};

impl CpuStepper {
    pub(super) fn present(&self) -> impl ParallelIterator<Item = usize> {
        (0..self.balls.count).into_par_iter().with_min_len(LEAST_TASK).filter(|&index| self.balls.is_present(index))
    }

    pub(super) fn export(&self) -> State {
        let id = |index: u32| self.balls.tags[index as usize].id;
        let mut state = State { step: self.step, bodies: self.bodies.present().collect(), ..State::default() };
        let mut order: Vec<usize> = self.present().collect();
        order.par_sort_unstable_by_key(|&index| self.balls.tags[index].id);
        let order = order.par_iter().with_min_len(LEAST_TASK);
        state.balls = order.map(|&index| self.balls.get(index, &self.model.space)).collect();
        (state.tally, state.ids) = (self.tally.clone(), self.ids);

        for tile in &self.lists.tiles {
            for pair in 0..tile.pairs.len() {
                let ([owner, other], history) = (tile.pairs.ends(pair), tile.pairs.history(pair));
                let is_whole = || self.balls.is_present(owner as usize) && self.balls.is_present(other as usize);
                // A pair across a border is in both tiles.
                if History::from_words(history).relaxed != APART && owner < other && is_whole() {
                    let (a, b) = (id(owner), id(other));
                    let (ids, history) = if a < b { ([a, b], history) } else { ([b, a], reversed(history)) };
                    // The sum turns −0 into 0, since which it is depends on the side that listed the pair.
                    state.pairs.push((ids, History::unpacked(history.map(|word| word + 0.0))));
                }
            }
            let contacts = tile.surroundings.wall_contacts.iter().filter(|it| self.balls.is_present(it.0 as usize));
            state.walls.extend(contacts.map(|&(index, contact)| (id(index), contact)));
        }
        state.pairs.par_sort_unstable_by_key(|&(ids, _)| ids);
        state.walls.sort_by_key(|&(id, _)| id);
        state
    }

    pub(super) fn export_instances(&self) -> Vec<Instance> {
        self.present().map(|index| Instance::of(&self.balls.get(index, &self.model.space), &self.model)).collect()
    }
}
