//! What happens to the CPU stepper between two steps: arrivals, edits and queries.

use std::sync::Arc;

use rayon::prelude::*;

use super::{CpuStepper, params::Params};
use crate::backend::{Change, Query, WatchedBalls};
use crate::dynamics::{Burst, RawEvent, edit::Edits};
use crate::model::{Ball, zones::Loss};
use crate::{Result, base::memory, state::measure};

impl CpuStepper {
    pub(super) fn apply(&mut self, change: Change) -> Result<()> {
        change.take_ids(&mut self.ids, &mut self.tally.added)?;
        match change {
            Change::Model(model) | Change::LiveWalls(model) => {
                self.lists.skin.widest = model.space.skin();
                (self.params, self.walls) = (Params::new(&model), model.walls_at(self.step));
                (self.model, self.is_stale) = (model, true);
            }
            Change::Law(model) => {
                // How far live walls have gone is worked out from the present length of a step.
                self.is_stale |= !model.walls.live.is_empty();
                (self.params, self.walls, self.model) = (Params::new(&model), model.walls_at(self.step), model);
            }
            Change::Rescale(factor) => self.rescale(factor),
            Change::Add(balls) => self.add(&balls),
            Change::Emit(burst) => self.emit(Arc::unwrap_or_clone(burst)),
            Change::Edit(edits) => self.edit(&edits),
            Change::Ask(query) => self.answer(query),
        }
        Ok(())
    }

    pub(super) fn run_emitters(&mut self) -> Result<()> {
        for emitter in self.model.emitting(self.step) {
            if let Some(burst) = self.ids.burst(&self.model, self.step, emitter)? {
                memory::check_growth(self.balls.count, burst.balls.len())?;
                self.emit(burst);
            }
        }
        Ok(())
    }

    fn emit(&mut self, burst: Burst) {
        let (balls, space) = (&self.balls, &self.model.space);
        let disc = |index: usize| {
            (balls.position(index, space), f64::from(balls.bank.records[index].place.radius) * space.quantum)
        };
        let new = burst.admit(&self.model, (0..balls.count).filter(|&index| balls.is_present(index)).map(disc));
        self.tally.emitted += new.len() as u64;
        self.add(&new);
    }

    fn add(&mut self, balls: &[Ball]) {
        if !balls.is_empty() {
            self.readback.note_arrivals(&self.model, self.step, balls);
            self.balls.extend(balls, &self.model);
            self.is_stale = true;
        }
    }

    fn edit(&mut self, edits: &Edits) {
        let (model, tags) = (self.model.clone(), &self.balls.tags);
        let meant: Vec<usize> =
            self.present().filter(|&it| tags[it].body.is_none() && edits.may_touch(tags[it].id)).collect();
        let watched =
            if model.least_impact.is_some() && edits.upset_lists() { self.heard_by_regions(edits) } else { Vec::new() };
        let mut removed = self.bodies.edit(edits, &mut self.balls, &model);
        for index in meant {
            let mut ball = self.balls.get(index, &model.space);
            let position = ball.position;
            removed.extend(edits.apply(&mut ball, &model).then_some(index));
            self.balls.set_motion_and_extras(index, &ball);
            if ball.position != position {
                self.balls.put(index, ball.position, &model.space);
                self.is_stale = true;
            }
        }
        removed.into_iter().for_each(|index| drop(self.lose(index, Loss::Removed)));
        self.is_stale |= self.bodies.seat(&mut self.balls, &model, self.lists.skin.width());
        let jumps = watched.iter().flat_map(|(index, ball)| {
            let after = self.balls.is_present(*index).then(|| self.balls.position(*index, &model.space));
            RawEvent::of_jump(&model, self.step, ball, [Some(ball.position), after])
        });
        self.readback.note(&model, jumps.collect());
    }

    /// The balls that some edits may put into a sensor's region or out of one, as they are before.
    fn heard_by_regions(&self, edits: &Edits) -> Vec<(usize, Ball)> {
        let (balls, has_sensors) = (&self.balls, !self.model.zones.sensors.is_empty());
        let may_move =
            |&it: &usize| has_sensors && (balls.tags[it].body.is_some() || edits.may_touch(balls.tags[it].id));
        self.present().filter(may_move).map(|index| (index, balls.get(index, &self.model.space))).collect()
    }

    fn index_of(&mut self, id: u32) -> Option<usize> {
        let (tags, known) = (&self.balls.tags, self.by_id.len());
        if known < self.balls.count {
            // Balls that have come since have higher ids, so only they need sorting.
            self.by_id.extend((known..self.balls.count).map(|index| (tags[index].id, index as u32)));
            self.by_id[known..].par_sort_unstable();
        }
        let rank = self.by_id.binary_search_by_key(&id, |&(id, _)| id).ok()?;
        Some(self.by_id[rank].1 as usize).filter(|&index| self.balls.is_present(index))
    }

    fn answer(&mut self, query: Query) {
        match query {
            Query::Watch { ids, time } => {
                let found = |&id: &u32| self.index_of(id).map(|index| self.balls.get(index, &self.model.space));
                let balls = ids.iter().filter_map(found).collect();
                self.readback.watched =
                    Some(WatchedBalls { ids, time, balls, step: self.step, model: self.model.clone() });
            }
            Query::Pick { point, slack } => {
                let (balls, space) = (&self.balls, &self.model.space);
                let ranks =
                    self.present().filter_map(|it| Query::pick_rank(space, (point, slack), &balls.get(it, space)));
                let lowest = ranks.min().map(|(_, id)| id);
                self.readback.note_pick(&self.model, point, lowest);
            }
            Query::Survey => {
                let survey = self.survey();
                self.readback.surveys.push((self.step, survey));
            }
            Query::Measure => self.readback.reading = Some(measure::read(&self.model, &self.export())),
        }
    }
}
