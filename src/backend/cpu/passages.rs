//! The end of a step on the CPU: what the tiles have left undone. That is the balls and bodies that jump, and those that
//! sensors, sinks and open edges act on.

use super::balls::{ASLEEP, record_at};
use super::{CpuStepper, task::Outcome};
use crate::backend::units::in_quanta;
use crate::dynamics::RawEvent;
use crate::model::Ball;
use crate::model::zones::{Loss, Path};

impl CpuStepper {
    pub(super) fn finish_jumps(&mut self, outcome: &mut Outcome) {
        let (setting, balls, tiles) = self.parts();
        let (space, all, mut has_moved) = (&setting.model.space, setting.model.zones.all(), !outcome.leaps.is_empty());
        // These may have come to any zone. They go first, so that they outrank what their tiles have noted.
        let mut passages = Vec::new();
        for &(index, travel) in &outcome.leaps {
            passages.push((index, balls.position(index, space), all));
            balls.put(index, balls.quanta(index) + in_quanta(travel, space.quantum));
        }
        for &(first, body) in &outcome.jumps {
            let (group, lane) = tiles.body_at(first);
            passages.extend(group.parts_of(lane).map(|index| (index, balls.position(index, space), all)));
            has_moved |= group.set(setting, lane, body, balls);
        }
        outcome.passages.splice(..0, passages);
        self.is_upset |= has_moved;
    }

    pub(super) fn pass_zones(&mut self, Outcome { passages, events, .. }: &mut Outcome) {
        if passages.is_empty() {
            return;
        }
        let (model, balls, mut losses) = (self.model.clone(), &self.balls, Vec::new());
        // Masses are summed in the order of the ids, whatever the tiles.
        passages.sort_by_key(|&(index, ..)| balls.tags[index].id);
        passages.dedup_by_key(|&mut (index, ..)| index);
        for &(index, from, near) in &*passages {
            let ball = balls.get(index, &model.space);
            let path = Path::new(&model.space, from, ball.position);
            self.tally.follow(&model, self.step, &ball, (&path, near.sensors), events);
            losses.extend(model.zones.loss(&model.space, &path, near.sinks).map(|loss| (index, loss)));
        }
        // No other tile has seen such a ball awake, so one that it bears would sleep on in the air.
        if losses.iter().any(|&(index, _)| record_at(&self.spare.blocks, index).flags & ASLEEP != 0) {
            self.tiles.disturb_all();
        }
        for (index, loss) in losses {
            for ball in self.lose(index, loss) {
                events.extend(RawEvent::of_loss(&model, self.step, &ball));
            }
        }
    }

    /// Removes a ball, or all of its body, and returns them.
    pub(super) fn lose(&mut self, index: usize, loss: Loss) -> Vec<Ball> {
        if !self.balls.is_present(index) {
            return Vec::new();
        }
        let indices = match self.balls.tags[index].body {
            Some(_) => {
                let (group, lane) = self.tiles.body_at(index);
                group.parts_of(lane).collect()
            }
            None => vec![index],
        };
        let lost = indices.iter().map(|&index| self.balls.get(index, &self.model.space)).collect();
        for index in indices {
            self.balls.remove(index);
            self.tally.lose(loss);
        }
        lost
    }
}
