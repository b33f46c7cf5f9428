//! What happens to the CPU stepper between two steps: arrivals, edits and questions.

use std::sync::Arc;

use rayon::prelude::*;

use super::{CpuStepper, params::Params};
use crate::{
    Result, measure, memory,
    physics::{ball::Ball, edit::Edits, emission::Burst, zones::Loss},
    stepper::{Change, Question},
};

impl CpuStepper {
    pub(super) fn apply(&mut self, change: Change) -> Result<()> {
        match change {
            Change::Model(model) => {
                (self.params, self.walls) = (Params::new(&model, self.params.fault), model.walls_at(self.step));
                (self.model, self.is_stale) = (model, true);
            }
            Change::Add(balls) => {
                self.ledger.deal(balls.len() as u64)?;
                self.tally.added += balls.len() as u64;
                self.add(&balls);
            }
            Change::Emit(burst) => {
                self.ledger.deal(burst.balls.len() as u64)?;
                self.emit(Arc::unwrap_or_clone(burst));
            }
            Change::Edit(edits) => self.edit(&edits),
            Change::Ask(question) => self.answer(question),
        }
        Ok(())
    }

    pub(super) fn run_emitters(&mut self) -> Result<()> {
        for emitter in self.model.emitting(self.step) {
            if let Some(burst) = self.ledger.burst(&self.model, self.step, emitter)? {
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
            self.balls.extend(balls, &self.model);
            self.is_stale = true;
        }
    }

    fn edit(&mut self, edits: &Edits) {
        let (model, tags) = (self.model.clone(), &self.balls.tags);
        let meant: Vec<usize> =
            self.present().filter(|&it| tags[it].body.is_none() && edits.may_touch(tags[it].id)).collect();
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
    }

    fn answer(&mut self, question: Question) {
        let (balls, space) = (&self.balls, &self.model.space);
        match question {
            Question::Watch(ids) => {
                let watched = self.present().filter(|&index| ids.binary_search(&balls.tags[index].id).is_ok());
                let watched = watched.map(|index| balls.get(index, space)).collect();
                self.news.watched = Some((ids, watched, self.model.time_at(self.step)));
            }
            Question::Pick { point, slack } => {
                let ranks =
                    self.present().filter_map(|it| Question::pick_rank(space, (point, slack), &balls.get(it, space)));
                let lowest = ranks.min().map(|(_, id)| id);
                self.news.note_pick(&self.model, point, lowest);
            }
            Question::Measure => self.news.reading = Some(measure::read(&self.model, &self.export())),
        }
    }
}
