//! What a simulation asks of the reference besides a step: changes, queries and slices of work.

use std::sync::Arc;

use super::{Reference, Surroundings};
use crate::Result;
use crate::backend::{Backend, Change, Costs, Pace, Query, Readback, Stepper, WatchedBalls};
use crate::model::{Model, Rest};
use crate::state::{State, measure, survey::Survey};

/// A slice of work ends after this many ball-steps, which take some hundredths of a second.
const BALL_STEPS_PER_SLICE: u64 = 500_000;

impl Stepper for Reference {
    fn backend(&self) -> Backend {
        Backend::Reference
    }

    fn queue(&mut self, steps: u64) {
        self.pending += steps;
    }

    fn change(&mut self, change: Change) -> Result<()> {
        self.finish()?;
        change.take_ids(&mut self.ids, &mut self.tally.added)?;
        match change {
            Change::Model(model) | Change::LiveWalls(model) | Change::Law(model) => {
                self.restart(model, &self.current())?
            }
            Change::Rescale(factor) => {
                let mut state = self.current();
                state.rescale(&self.model, factor);
                self.relist(&state);
            }
            Change::Wake => self.balls.iter_mut().for_each(|ball| ball.rest = Rest::Stirring),
            Change::Add(balls) => self.add(&balls),
            Change::Emit(burst) => self.emit(Arc::unwrap_or_clone(burst)),
            Change::Edit(edits) => self.edit(&edits),
            Change::Ask(Query::Watch { ids, time }) => {
                let found = |ids: &[u32]| {
                    ids.iter().filter_map(|&id| self.index_of(id)).map(|index| self.balls[index]).collect()
                };
                let (balls, bodies) = (ids.as_deref().map_or_else(|| self.balls.clone(), found), self.member_bodies());
                self.readback.note_watched(WatchedBalls {
                    ids,
                    time,
                    balls,
                    bodies,
                    step: self.step,
                    model: self.model.clone(),
                });
            }
            Change::Ask(Query::Pick { point, slack }) => {
                self.readback.note_pick(&self.model, point, Query::pick(&self.model.space, (point, slack), &self.balls))
            }
            Change::Ask(Query::Survey) => {
                self.readback.surveys.push((self.step, Survey::of(&self.model, &self.current())))
            }
            Change::Ask(query @ (Query::Measure | Query::Sample)) => {
                self.readback.note_reading(&query, &self.model, measure::read(&self.model, &self.current()))
            }
        }
        Ok(())
    }

    fn cancel(&mut self) -> u64 {
        std::mem::take(&mut self.pending)
    }

    fn restart(&mut self, model: Arc<Model>, state: &State) -> Result<()> {
        self.model = model;
        self.relist(state);
        Ok(())
    }

    fn readback(&mut self) -> &mut Readback {
        &mut self.readback
    }

    fn work(&mut self, pace: Pace) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let mut spent = 0;
        while self.pending > 0 && (pace == Pace::Submit || spent < BALL_STEPS_PER_SLICE) {
            spent += self.balls.len() as u64 + 1;
            self.step().inspect_err(|error| self.failure = Some(error.clone()))?;
            self.pending -= 1;
            self.ball_steps += self.balls.iter().filter(|ball| !ball.is_asleep()).count() as u64;
        }
        Ok(())
    }

    fn pending(&self) -> u64 {
        self.pending
    }

    fn population(&self) -> u64 {
        self.balls.len() as u64
    }

    fn state(&mut self) -> Result<State> {
        self.work(Pace::Submit)?;
        Ok(self.current())
    }

    fn costs(&self) -> Costs {
        let of_walls = |around: &Surroundings| size_of_val(&*around.near_walls) + size_of_val(&*around.wall_contacts);
        let of_lists = size_of_val(&*self.balls) + size_of_val(&*self.pairs) + size_of_val(&*self.surroundings);
        Costs {
            bytes: (of_lists + self.surroundings.iter().map(of_walls).sum::<usize>()) as u64,
            ball_steps: self.ball_steps,
            ..Costs::default()
        }
    }
}
