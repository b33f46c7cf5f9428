//! The fast CPU stepper: `f32` in SIMD lanes, on the threads of the current rayon pool. It gives the
//! same bits for any number of threads and with any instruction set.

mod advance;
mod balls;
mod bodies;
mod changes;
mod contacts;
mod export;
mod floor;
mod ghosts;
mod histories;
mod lanes;
mod law;
mod local;
mod machine;
mod machine_loads;
mod move_bodies;
mod pairs;
mod params;
mod passages;
mod picks;
mod prefetch;
mod pulls;
mod rounding;
mod sample;
mod scratch;
mod search;
mod skin;
mod sleep;
mod step;
mod sums;
mod surroundings;
mod survey;
mod task;
mod tile;
mod tiles;
mod tiling;
mod wall_contacts;

use std::sync::Arc;

use web_time::Instant;

use balls::{Balls, Bank};
use fearless_simd::Level;
use machine::Machinery;
use params::Params;
use rayon::prelude::*;
use rounding::Dither;
use task::{Outcome, Setting, Share, Step, World};
use tile::Tile;
use tiles::{Contents, Tiles};

use super::{Change, Costs, Pace, Readback, Stepper, runaway};
use crate::model::{Model, Piece, Walls};
use crate::state::{State, Tally, stroke::Stroke};
use crate::{Error, Instance, Result, dynamics::IdAllocator};

/// Fewer balls than this are not worth handing to another thread, in a light pass over them.
const LEAST_TASK: usize = 2048;
/// A slice of work ends after this many ball-steps, which take some hundredths of a second.
const BALL_STEPS_PER_SLICE: u64 = 2_000_000;

pub struct CpuStepper {
    model: Arc<Model>,
    params: Params,
    level: Level,
    /// The walls as they are in the next step, and the live pieces as they were in the last.
    walls: Walls,
    last_live_pieces: Vec<Piece>,
    /// The step at which all tiles last looked for walls.
    walls_listed_in: u64,
    balls: Balls,
    /// The bank that the next step writes.
    spare: Bank,
    tiles: Tiles,
    machinery: Machinery,
    /// The id and the index of each of the first balls, in the order of the ids. It is made when a ball is first looked up.
    by_id: Vec<(u32, u32)>,
    indexed: usize,
    /// Whether a tile may lack a ghost, or has far more than it needs.
    needs_ghosts: bool,
    /// Whether a ball has jumped or the model has changed, so that no list can be trusted.
    is_upset: bool,
    needs_tiling: bool,
    tally: Tally,
    ids: IdAllocator,
    readback: Readback,
    step: u64,
    pending: u64,
    /// A tile that lists its pairs anew counts as its share of one.
    rebuilds: f64,
    ball_steps: u64,
    /// The seconds spent in all, and in the rebuilds that concern all tiles.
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
    let sets = [(!level.is_fallback(), if cfg!(target_arch = "aarch64") { "NEON" } else { "SIMD128" })];
    sets.into_iter().find(|&(is_there, _)| is_there).map_or("no SIMD", |(_, name)| name)
}

impl CpuStepper {
    /// Takes up a state, history included.
    pub fn new(model: Arc<Model>, state: &State) -> Self {
        let (level, params, walls) = (level(), Params::new(&model), model.walls_at(state.step));
        let mut balls = Balls::new(&state.balls, &model);
        let setting = Setting { level, model: &model, params: &params, walls: &walls };
        let mut stepper = Self {
            tiles: Tiles::new(setting, &mut balls, Contents::of(state)),
            machinery: Machinery::new(&model, state),
            last_live_pieces: Vec::new(),
            walls_listed_in: state.step,
            spare: Bank::default(),
            by_id: Vec::new(),
            indexed: 0,
            needs_ghosts: false,
            is_upset: false,
            needs_tiling: false,
            tally: state.tally.clone(),
            ids: state.ids,
            readback: Readback::default(),
            step: state.step,
            pending: 0,
            rebuilds: 0.0,
            ball_steps: 0,
            seconds: [0.0; 2],
            failure: None,
            model,
            params,
            walls,
            level,
            balls,
        };
        stepper.follow_tiling();
        stepper.seat_machine();
        stepper
    }

    fn parts(&mut self) -> (Setting<'_>, &mut Balls, &mut Tiles) {
        let Self { level, model, params, walls, balls, tiles, .. } = self;
        (Setting { level: *level, model, params, walls }, balls, tiles)
    }

    fn follow_tiling(&mut self) {
        self.machinery.ties = None;
        self.by_id.clear();
        self.indexed = 0;
        self.spare.blocks.resize(self.balls.bank.blocks.len(), Default::default());
        self.spare.seconds.resize(self.balls.bank.seconds.len(), Default::default());
    }

    /// Finds the tiles' ghosts anew, or makes new tiles.
    fn rebuild(&mut self) {
        let (started, mut needs_tiling, is_upset) = (Instant::now(), self.needs_tiling, self.is_upset);
        let (setting, balls, tiles) = self.parts();
        if is_upset {
            tiles.all.iter_mut().for_each(Tile::distrust_lists);
        }
        if !needs_tiling {
            tiles.renew_ghosts(setting, balls);
            needs_tiling = tiles.are_untidy(balls);
        }
        if needs_tiling {
            let contents = std::mem::take(tiles).contents(balls, &setting.model.space);
            *tiles = Tiles::new(setting, balls, contents);
            self.follow_tiling();
            self.seat_machine();
        }
        (self.needs_ghosts, self.is_upset, self.needs_tiling) = (false, false, false);
        self.seconds[1] += started.elapsed().as_secs_f64();
        self.rebuilds += 1.0;
    }

    fn look_for_walls(&mut self) {
        self.tiles.all.iter_mut().for_each(|tile| tile.surroundings.is_stale = true);
        self.walls_listed_in = self.step;
    }

    fn step(&mut self) -> Result<()> {
        if self.is_upset || self.needs_ghosts {
            self.rebuild();
        }
        let (has_machine, mut events) = (!self.model.machine.is_empty(), Vec::new());
        if has_machine {
            self.load_machine(&mut events);
        }
        let mut outcome = self.step_tiles();
        outcome.events.append(&mut events);
        std::mem::swap(&mut self.balls.bank, &mut self.spare);
        self.finish_jumps(&mut outcome);
        self.pass_zones(&mut outcome);
        self.readback.note(&self.model, std::mem::take(&mut outcome.events));
        self.step += 1;

        let tiles = &self.tiles.all;
        let (asleep, drift) =
            tiles.iter().fold((0, 0.0), |sum, it| (sum.0 + it.asleep, it.surroundings.drift().max(sum.1)));
        self.ball_steps += self.balls.population.saturating_sub(asleep) as u64;
        self.rebuilds += outcome.new_lists as f64 / tiles.len().max(1) as f64;
        self.needs_ghosts = self.tiles.margin.is_spent_by(2.0 * drift / self.model.space.smallest_radius);
        if !self.walls.live.is_empty() {
            self.last_live_pieces = std::mem::replace(&mut self.walls, self.model.walls_at(self.step)).live;
            // A tile may have looked when a wall was as far off the other way, so a wall gets half of its leeway.
            if self.model.walls_outrun([self.walls_listed_in, self.step], 0.49 * self.model.space.skin()) {
                self.look_for_walls();
            }
        }
        if has_machine {
            self.move_machine(&mut outcome);
        }
        outcome.culprit.map_or(Ok(()), |id| Err(runaway(id, self.step)))?;
        self.run_emitters()
    }

    fn step_tiles(&mut self) -> Outcome {
        let Self { level, ref model, ref params, ref walls, step: number, .. } = *self;
        let Balls { bank, constants, rosters, tags, orientations, extras, coarse_shift, .. } = &mut self.balls;
        let step = Step {
            world: World {
                level,
                model,
                params,
                walls,
                bank,
                tags,
                constants,
                rosters,
                extras,
                coarse_shift: *coarse_shift,
            },
            number,
            dither: Dither::of_step(number),
            pulls: self.machinery.pulls(),
            frame_end: model.frame_end(number, model.law.time_step),
            sleep: model.sleep_limits(number, model.law.time_step),
            has_restless_walls: model.walls.top_belt_speed > 0.0
                || !walls.bars.is_empty()
                || walls.live != self.last_live_pieces
                || walls.live.iter().any(|piece| piece.top_speed() > 0.0),
        };
        let is_idle = |Tile { surroundings: around, .. }: &Tile| {
            !(around.is_stale || (step.has_restless_walls && around.is_near_driven_wall))
        };
        if self.tiles.all.iter().all(|tile| tile.is_quiet() && is_idle(tile)) {
            return Outcome::default();
        }
        let mut blocks = &mut self.spare.blocks[..];
        let [mut seconds, mut orientations] = [&mut self.spare.seconds[..], orientations];
        let mut tasks = self.tiles.all.iter_mut().map(|tile| {
            let (first, own) = (tile.slots.own.start, ..tile.slots.own.len());
            let share = Share {
                first,
                blocks: blocks.split_off_mut(..tile.slots.own_blocks().len()).unwrap_or_default(),
                seconds: seconds.split_off_mut(own).unwrap_or_default(),
                orientations: orientations.split_off_mut(own).unwrap_or_default(),
            };
            (tile, share)
        });
        let take = |(tile, share)| step.take(tile, share);
        if tasks.len() <= 1 {
            return tasks.next().map(take).unwrap_or_default();
        }
        Vec::from_iter(tasks).into_par_iter().with_max_len(1).map(take).reduce(Outcome::default, Outcome::merge)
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
        let (started, has_many_tiles) = (Instant::now(), self.tiles.all.len() > 1 && self.pending > 0);
        let mut run = || {
            // Counted as it goes, since an emitter can multiply the balls within a slice.
            let mut spent = 0;
            while self.pending > 0 && (pace == Pace::Submit || spent < BALL_STEPS_PER_SLICE) {
                self.step()?;
                (self.pending, spent) = (self.pending - 1, spent + self.balls.population as u64 + 32);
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
        self.balls.population as u64
    }

    fn state(&mut self) -> Result<State> {
        self.work(Pace::Submit)?;
        Ok(self.export())
    }

    fn instances(&mut self, _: &Model) -> Result<Vec<Instance>> {
        self.work(Pace::Submit)?;
        Ok(self.export_instances())
    }

    fn strokes(&mut self, model: &Model) -> Result<Vec<Stroke>> {
        self.work(Pace::Submit)?;
        Ok(Stroke::all(model, &self.poses(), &self.machinery.state))
    }

    fn costs(&self) -> Costs {
        let [all, rebuilding] = self.seconds;
        Costs {
            bytes: (self.balls.bytes() + self.machinery.bytes() + self.tiles.all.iter().map(Tile::bytes).sum::<usize>())
                as u64,
            stages: vec![("step", Some(all - rebuilding)), ("rebuild", Some(rebuilding))],
            rebuilds: Some(self.rebuilds as u64),
            ball_steps: self.ball_steps,
            ..Costs::default()
        }
    }
}
