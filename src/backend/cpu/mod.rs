//! The fast CPU stepper: `f32` in SIMD lanes, on the threads of the current rayon pool. It gives the
//! same bits for any number of threads and with any instruction set.

mod advance;
mod balls;
mod bodies;
mod changes;
mod contacts;
mod export;
mod floor;
mod lanes;
mod law;
mod lists;
mod pairs;
mod params;
mod passages;
mod picks;
mod rounding;
mod search;
mod skin;
mod step;
mod sums;
mod surroundings;
mod survey;
mod task;
mod tiling;

use std::{sync::Arc, time::Instant};

use balls::{Balls, Bank};
use bodies::Bodies;
use fearless_simd::Level;
use lanes::Row;
use lists::Lists;
use params::Params;
use rayon::prelude::*;
use rounding::Dither;
use task::{Outcome, Share, Step};

use super::{Change, Costs, Pace, Readback, Stepper, runaway, units::in_quanta};
use crate::model::{Model, Walls};
use crate::state::{State, Tally};
use crate::{Error, Instance, Result, dynamics::IdAllocator};

/// Fewer balls than this are not worth handing to another thread, in a light pass over them.
const LEAST_TASK: usize = 2048;
/// A slice of work ends after this many ball-steps, which take some hundredths of a second.
const BALL_STEPS_PER_SLICE: u64 = 2_000_000;

pub struct CpuStepper {
    model: Arc<Model>,
    params: Params,
    level: Level,
    /// The walls as they are in the next step.
    walls: Walls,
    balls: Balls,
    /// The bank that the next step writes.
    spare: Bank,
    /// The loads on bodies' parts, as [`Share::loads`] describes them.
    loads: Vec<Row>,
    bodies: Bodies,
    lists: Lists,
    /// Each ball's id and index, in the order of the ids. It is made when a ball is first looked up.
    by_id: Vec<(u32, u32)>,
    /// The lists may miss a neighbour, so the next step begins with a rebuild.
    is_stale: bool,
    /// The step at which the lists were made.
    listed_in: u64,
    tally: Tally,
    ids: IdAllocator,
    readback: Readback,
    step: u64,
    pending: u64,
    rebuilds: u64,
    ball_steps: u64,
    /// The seconds spent in all, and in rebuilds alone.
    seconds: [f64; 2],
    /// Once the run has failed, every later call says why.
    failure: Option<Error>,
}

/// The widest instruction set that the processor has, or with `TRUNDLE_SIMD=baseline` the narrowest.
fn level() -> Level {
    if std::env::var_os("TRUNDLE_SIMD").is_some_and(|name| name == "baseline") {
        Level::baseline()
    } else {
        Level::new()
    }
}

/// The name of the instruction set that the stepper uses.
pub fn instruction_set() -> &'static str {
    let level = level();
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    let sets = [(level.as_avx512().is_some(), "AVX-512"), (level.as_avx2().is_some(), "AVX2"), (true, "SSE")];
    #[cfg(not(any(target_arch = "x86", target_arch = "x86_64")))]
    let sets = [(cfg!(target_arch = "aarch64") && !level.is_fallback(), "NEON")];
    sets.into_iter().find(|&(is_there, _)| is_there).map_or("no SIMD", |(_, name)| name)
}

impl CpuStepper {
    /// Takes up a state, history included.
    pub fn new(model: Arc<Model>, state: &State) -> Self {
        let level = level();
        let (mut balls, bodies, walls) = (Balls::default(), Bodies::new(state, &model), model.walls_at(state.step));
        balls.extend(&state.balls, &model);
        bodies.seat(&mut balls, &model, 0.0);
        let mut stepper = Self {
            params: Params::new(&model),
            lists: Lists::new(level, &model, &walls, state, &mut balls),
            walls,
            spare: Bank::default(),
            loads: Vec::new(),
            by_id: Vec::new(),
            is_stale: false,
            listed_in: state.step,
            tally: state.tally.clone(),
            ids: state.ids,
            readback: Readback::default(),
            step: state.step,
            pending: 0,
            rebuilds: 0,
            ball_steps: 0,
            seconds: [0.0; 2],
            failure: None,
            model,
            level,
            balls,
            bodies,
        };
        stepper.follow_reordering();
        stepper
    }

    fn follow_reordering(&mut self) {
        self.by_id.clear();
        self.spare.records.resize(self.balls.bank.records.len(), Default::default());
        self.spare.seconds.resize(self.balls.bank.seconds.len(), Default::default());
        if !self.bodies.is_empty() {
            self.loads.resize(self.balls.cold.len(), Row::default());
            self.bodies.find_parts(&self.balls);
        }
    }

    fn rebuild(&mut self) {
        let started = Instant::now();
        if self.lists.rebuild(self.level, &self.model, &self.walls, &mut self.balls) {
            self.follow_reordering();
        }
        (self.is_stale, self.listed_in) = (false, self.step);
        self.rebuilds += 1;
        self.seconds[1] += started.elapsed().as_secs_f64();
    }

    fn step(&mut self) -> Result<()> {
        if self.is_stale {
            self.rebuild();
        }
        let frame_end = self.model.frame_end(self.step, self.model.law.time_step);
        let mut outcome = self.step_tiles(frame_end);
        std::mem::swap(&mut self.balls.bank, &mut self.spare);
        let origins = self.origins(&outcome);
        let Self { model, balls, bodies, .. } = self;
        for &(index, travel) in &outcome.leaps {
            let (tag, place) = (&mut balls.tags[index], &mut balls.bank.records[index].place);
            tag.set_anchor(tag.quanta(place) + in_quanta(travel, model.space.quantum), place, &mut balls.cold[index]);
        }
        let mut has_body_strayed = false;
        if !bodies.is_empty() {
            outcome = outcome.merge(bodies.advance(model, &self.walls, frame_end, &self.loads));
            has_body_strayed = bodies.seat(balls, model, self.lists.skin.width());
        }
        outcome.has_strayed |= has_body_strayed;
        self.pass_zones(origins, has_body_strayed, &mut outcome.events);
        self.readback.note(&self.model, outcome.events);
        self.step += 1;
        self.ball_steps += (self.balls.count - self.balls.gone) as u64;
        self.lists.skin.note_step(outcome.has_strayed);
        self.is_stale = outcome.has_strayed || self.lists.skin.is_too_wide();
        if !self.walls.live.is_empty() {
            self.walls = self.model.walls_at(self.step);
            self.is_stale |= self.model.walls_outrun([self.listed_in, self.step], 0.98 * self.model.space.skin());
        }
        outcome.culprit.map_or(Ok(()), |id| Err(runaway(id, self.step)))?;
        self.run_emitters()
    }

    fn step_tiles(&mut self, frame_end: Option<crate::scene::Arcade>) -> Outcome {
        let Balls { bank, cold, tags, orientations, extras, gone, .. } = &mut self.balls;
        let (dither, length) = (Dither::of_step(self.step), self.lists.tile_length);
        let step = Step {
            model: &self.model,
            params: &self.params,
            bank,
            tags,
            extras,
            walls: &self.walls,
            number: self.step,
            has_gone: *gone > 0,
            skin: self.lists.skin.width(),
            dither,
            frame_end,
        };
        let [mut seconds, mut orientations, mut loads] =
            [&mut self.spare.seconds, orientations, &mut self.loads].map(|rows| rows.chunks_mut(length));
        let tiles = self.lists.tiles.iter_mut().zip(self.spare.records.chunks_mut(length)).zip(cold.chunks_mut(length));
        let mut shares = tiles.enumerate().map(|(number, ((tile, records), cold))| Share {
            first: number * length,
            tile,
            records,
            cold,
            seconds: seconds.next().unwrap_or_default(),
            orientations: orientations.next().unwrap_or_default(),
            loads: loads.next().unwrap_or_default(),
        });
        let take = |share| step.take(self.level, share);
        if shares.len() <= 1 {
            return shares.next().map(take).unwrap_or_default();
        }
        Vec::from_iter(shares).into_par_iter().with_max_len(1).map(take).reduce(Outcome::default, Outcome::merge)
    }
}

impl Stepper for CpuStepper {
    fn backend(&self) -> crate::Backend {
        crate::Backend::Cpu
    }

    fn queue(&mut self, steps: u64) {
        self.pending += steps;
    }

    fn change(&mut self, change: Change) -> Result<()> {
        self.finish()?;
        self.apply(change)
    }

    fn cancel(&mut self) -> u64 {
        std::mem::take(&mut self.pending)
    }

    fn restart(&mut self, model: Arc<Model>, state: &State) -> Result<()> {
        let (rebuilds, seconds, readback) = (self.rebuilds, self.seconds, std::mem::take(&mut self.readback));
        *self = Self { ball_steps: self.ball_steps, rebuilds, seconds, readback, ..Self::new(model, state) };
        Ok(())
    }

    fn readback(&mut self) -> &mut Readback {
        &mut self.readback
    }

    fn work(&mut self, pace: Pace) -> Result<()> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let (started, has_many_tiles) = (Instant::now(), self.lists.tiles.len() > 1 && self.pending > 0);
        let mut run = || {
            // Counted as it goes, since an emitter can multiply the balls within a slice.
            let mut spent = 0;
            while self.pending > 0 && (pace == Pace::Submit || spent < BALL_STEPS_PER_SLICE) {
                self.step()?;
                (self.pending, spent) = (self.pending - 1, spent + self.balls.count as u64 + 32);
            }
            Ok(())
        };
        // The steps run inside the pool, so that no step has to wake it.
        let outcome: Result<()> = if has_many_tiles { rayon::scope(|_| run()) } else { run() };
        self.seconds[0] += started.elapsed().as_secs_f64();
        outcome.inspect_err(|error| self.failure = Some(error.clone()))
    }

    fn pending(&self) -> u64 {
        self.pending
    }

    fn population(&self) -> u64 {
        (self.balls.count - self.balls.gone) as u64
    }

    fn state(&mut self) -> Result<State> {
        self.work(Pace::Submit)?;
        Ok(self.export())
    }

    fn instances(&mut self, _: &Model) -> Result<Vec<Instance>> {
        self.work(Pace::Submit)?;
        Ok(self.export_instances())
    }

    fn costs(&self) -> Costs {
        let Balls { bank, cold, tags, orientations, extras, .. } = &self.balls;
        let banks = 2 * (size_of_val(&*bank.records) + size_of_val(&*bank.seconds));
        let own =
            size_of_val(&**cold) + size_of_val(&**tags) + size_of_val(&**orientations) + size_of_val(&*self.loads);
        let [all, rebuilding] = self.seconds;
        Costs {
            bytes: (banks + own + size_of_val(&**extras) + self.lists.bytes() + self.bodies.bytes()) as u64,
            stages: vec![("step", Some(all - rebuilding)), ("rebuild", Some(rebuilding))],
            rebuilds: Some(self.rebuilds),
            ball_steps: self.ball_steps,
            ..Costs::default()
        }
    }
}
