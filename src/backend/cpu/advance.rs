//! The second half of a tile's step: moves its free balls. `advance` in `shaders/step/step.wgsl` is the twin.

use fearless_simd::prelude::*;
use glam::{DVec2, Vec2};

use super::balls::{ASLEEP, Block};
use super::floor::{Grip, Rates, rub, slowing, turned};
use super::lanes::{Floats, Ints, LANES, Mask, Row, Vectors, columns, group, lanes_in, rows};
use super::law::Load;
use super::local::{low_words, turning};
use super::task::{Outcome, Share, Step, World};
use super::{sleep, sums::Sums, tile::Tile};
use crate::backend::is_sound;
use crate::dynamics::walls::{self, GUARD};
use crate::dynamics::{Encounter, RawEvent};
use crate::model::{Ball, Influence, floor::Floor};

/// What has become of some of a tile's balls.
#[derive(Clone, Copy, Default)]
pub struct Moved {
    /// The square of the furthest that one is from its mark, in quanta.
    pub square_drift: f32,
    pub asleep: usize,
}

impl Moved {
    pub fn and(self, other: Self) -> Self {
        Self { square_drift: self.square_drift.max(other.square_drift), asleep: self.asleep + other.asleep }
    }
}

#[inline(always)]
pub fn advance<S: Simd, const RICH: bool>(
    simd: S,
    shared: &Step,
    tile: &Tile,
    sums: &mut Sums,
    share: &mut Share,
    outcome: &mut Outcome,
) -> Moved {
    // With copies of its own, the compiler knows that the stores below change none of these.
    let params = *shared.world.params;
    let step = &Step { world: World { params: &params, ..shared.world }, ..*shared };
    let (model, dither) = (step.world.model, step.dither);
    let (dt, zero) = (params.law.time_step, Floats::splat(simd, 0.0));
    let (floor, none) = (model.floor.as_ref().filter(|_| RICH), Vectors::new(zero, zero));
    let wall_travel = step.world.walls.top_speed as f32 * dt;
    let (mut furthest, mut asleep, mut totals) = (zero, 0, sums.totals());
    let blocks = share.first / LANES..(share.first + tile.singles) / LANES;
    let old =
        step.world.bank.blocks[blocks.clone()].iter().zip(&step.world.constants[blocks]).zip(&tile.surroundings.marks);
    for (number, (((block, constants), mark), new)) in old.zip(&mut *share.blocks).enumerate() {
        let (slot, first) = (number * LANES, share.first + number * LANES);
        let (lanes, mut flags) = (slot..slot + LANES, Ints::load_array_ref(simd, &block.flags));
        let radius = Ints::load_array_ref(simd, &constants.radius).to_float::<Floats<S>>() * params.quantum;
        let turning = turning::<S, RICH>(simd, |lane| group(&step.world.bank.seconds, first)[lane]);
        let [inverse_mass, inertia] =
            [Floats::load_array_ref(simd, &constants.inverse_mass), Floats::load_array_ref(simd, &constants.inertia)];
        let (mut load, deepest) = totals.take::<S, RICH>(simd, number);
        if let Some(extras) = step.world.extras.get(first..first + LANES) {
            let [x, y, ..] = columns(simd, |lane| extras[lane]);
            load.force = load.force + Vectors::new(x, y);
        }

        let is_free = inertia.simd_gt(0.0);
        let grip = grips(simd, &step.world, floor, tile.surroundings.one_surface, first);
        let before = Rates {
            velocity: Vectors::load(simd, &block.velocity),
            spin: Floats::load_array_ref(simd, &block.spin),
            roll: turning.roll,
        };
        let mut rates = accelerate::<S, RICH>(
            step,
            (first, tile.surroundings.one_influence),
            before,
            &load,
            [radius, inverse_mass, turning.inverse_roll_mass, inertia],
            &grip,
        );
        rates = Rates::select(is_free, rates, before);
        let has_rest = step.sleep.as_ref().filter(|limits| sleep::is_at_stake(limits, flags));
        if let Some(limits) = has_rest {
            let still = Rates { velocity: none, spin: zero, roll: none };
            let squares = [rates.square_from(&still, radius), rates.square_from(&before, radius)];
            flags = is_free.select(sleep::next(limits, sleep::woken(flags, totals.struck[number]), squares), flags);
            rates = Rates::select(is_free & flags.simd_lt(0), still, rates);
        }
        let mut travel = Vectors::select(is_free, rates.velocity * dt, none);

        // Comparisons with a NaN are false, so these take in any ball that has run away.
        let room = radius * (1.0 - 4.0 * GUARD as f32) - deepest - wall_travel;
        let is_usual = travel.dot(travel).simd_le(room * room.abs()) & rates.spin.abs().simd_le(f32::MAX);
        let unusual = (is_free & !is_usual).to_bitmask();
        if unusual != 0 {
            let (mut moves, mut bounced) = (rows([rates.velocity.x, rates.velocity.y, travel.x, travel.y]), 0);
            let [spins, clearances] = [rates.spin.to_array(), (radius - deepest).to_array()];
            for lane in lanes_in(unusual) {
                bounced |=
                    u64::from(outcome.sweep(shared, first + lane, &mut moves[lane], spins[lane], clearances[lane]))
                        << lane;
            }
            [rates.velocity.x, rates.velocity.y, travel.x, travel.y] = columns(simd, |lane| moves[lane]);
            flags = Mask::from_bitmask(simd, bounced).select(Ints::splat(simd, 0), flags);
        }
        if has_rest.is_some() {
            asleep += (flags & ASLEEP).simd_gt(0).to_bitmask().count_ones() as usize;
        }

        let travel = dither.whole_quanta(travel * (1.0 / params.quantum));
        let [x, y] = low_words(simd, &block.low);
        let (x, y) = (x + travel[0], y + travel[1]);
        let drift = mark.drift([x, y]);
        furthest = furthest.max(drift.dot(drift));
        let turn = is_free.select(rates.spin * dt, zero);
        let angle = (Ints::load_array_ref(simd, &block.angle) + dither.whole_turn(turn)).to_array();

        if floor.is_some() {
            let orientations = &mut share.orientations[lanes.clone()];
            let level = Vectors::select(is_free, rates.roll.perp() * (radius.recip() * dt), none);
            let after = turned(columns(simd, |lane| orientations[lane]), [level.x, level.y, turn], dither);
            orientations.copy_from_slice(&rows(after));
        }
        if RICH && let Some(arcade) = step.frame_end {
            let slowed = rates.velocity * slowing(rates.velocity.length(), grip.resistance, arcade.stop_speed as f32);
            rates = Rates::select(is_free, Rates { velocity: slowed, roll: slowed, ..rates }, rates);
        }

        let (low, velocity) = ([x.to_array(), y.to_array()], rates.velocity.to_arrays());
        *new = Block { low, velocity, spin: rates.spin.to_array(), flags: flags.to_array(), angle };
        if RICH {
            let second = [rates.roll.x, rates.roll.y, turning.inverse_roll_mass, zero];
            share.seconds[lanes].copy_from_slice(&rows(second));
        }
    }
    Moved { square_drift: furthest.reduce_max(), asleep }
}

#[inline(always)]
fn accelerate<S: Simd, const RICH: bool>(
    step: &Step,
    (first, one_influence): (usize, Option<Influence>),
    before: Rates<S>,
    load: &Load<S>,
    [radius, inverse_mass, inverse_roll_mass, inertia]: [Floats<S>; 4],
    grip: &Grip<S>,
) -> Rates<S> {
    let (World { model, params, tags, .. }, dither) = (step.world, step.dither);
    let (simd, dt) = (inertia.token(), params.law.time_step);
    let (mut pull, mut airspeed) = (Vectors::splat(simd, params.gravity), before.velocity);
    if !model.fields.is_empty() {
        let rows = influences(&step.world, first, one_influence);
        let [x, y, wind_x, wind_y] = columns(simd, |lane| rows[lane]);
        (pull, airspeed) = (pull + Vectors::new(x, y), airspeed - Vectors::new(wind_x, wind_y));
    }
    let mut change = Rates {
        velocity: (pull + load.force * inverse_mass) * dt,
        spin: load.twist * inverse_mass / (inertia * radius) * dt,
        roll: load.tumble * inverse_roll_mass * dt,
    };
    if model.air_density > 0.0 {
        let material = |lane: usize| &model.materials[usize::from(tags[first + lane].material)];
        let drag = Floats::from_fn(simd, |lane| model.drag(material(lane)) as f32);
        let drag = drag * radius * radius * inverse_mass * airspeed.length() * dt;
        change.velocity = (change.velocity - airspeed * drag) * (drag + 1.0).recip();
    }
    let floor = model.floor.as_ref().filter(|_| RICH);
    if let Some(floor) = floor.filter(|floor| floor.arcade.is_none()) {
        return rub(grip, floor.pressing as f32 * dt, [inertia, radius], [before, change], dither);
    }
    let velocity = dither.add_vectors(before.velocity, change.velocity);
    match floor {
        Some(_) => Rates { velocity, spin: Floats::splat(simd, 0.0), roll: velocity },
        None => Rates { velocity, spin: dither.add(before.spin, change.spin), roll: before.roll },
    }
}

/// The acceleration and the wind that fields give each of the balls from `first` on.
fn influences(world: &World, first: usize, of_all: Option<Influence>) -> [Row; LANES] {
    let row = |Influence { acceleration, wind }| [acceleration.x, acceleration.y, wind.x, wind.y].map(|it| it as f32);
    let at = |lane: usize| row(world.model.influence_at(world.model.space.wrap(world.position(first + lane))));
    of_all.map_or_else(|| std::array::from_fn(at), |it| [row(it); LANES])
}

/// What the floor does to each of the balls from `first` on.
#[inline(always)]
fn grips<S: Simd>(simd: S, world: &World, floor: Option<&Floor>, one_surface: Option<usize>, first: usize) -> Grip<S> {
    let of_ball = |floor: &Floor, index: usize| -> Row {
        let surface = one_surface.unwrap_or_else(|| floor.surface_at(world.model.space.wrap(world.position(index))));
        let grip = floor.grip_on(surface, world.tags[index].material);
        [grip.friction, grip.rolling_friction, grip.spin_friction, grip.resistance].map(|value| value as f32)
    };
    let [friction, rolling_friction, spin_friction, resistance] = match floor {
        None => [Floats::splat(simd, 0.0); 4],
        Some(floor) => {
            let are_alike = one_surface.is_some() && world.params.one_pair.is_some();
            let rows = if are_alike {
                [of_ball(floor, first); LANES]
            } else {
                std::array::from_fn(|lane| of_ball(floor, first + lane))
            };
            columns(simd, |lane| rows[lane])
        }
    };
    Grip { friction, rolling_friction, spin_friction, resistance }
}

impl Outcome {
    /// Runs the swept test on a ball that may cross a wall, go further than its low words can tell, or have run away.
    /// `motion` holds its velocity and its travel. Returns whether it has bounced.
    #[cold]
    fn sweep(&mut self, step: &Step, index: usize, motion: &mut Row, spin: f32, clearance: f32) -> bool {
        let World { model, walls, .. } = step.world;
        let (space, dt, mut bounce) = (&model.space, model.law.time_step, None);
        let [mut velocity, mut travel] = [&motion[..2], &motion[2..]].map(|half| Vec2::from_slice(half).as_dvec2());
        let ball = Ball { velocity, ..step.world.ball(index) };
        if is_sound(travel, spin.into(), space.longest_move()) {
            bounce = walls::sweep(&ball, (travel, dt), clearance.into(), walls, model);
        } else {
            self.blame(ball.id);
            travel = DVec2::ZERO;
        }
        if let Some(bounce) = &bounce {
            let impact = RawEvent::of_impact(model, step.number, &ball, Encounter::of_bounce(bounce, &ball));
            self.events.extend(impact.filter(|_| clearance == ball.radius as f32));
            (velocity, travel) = (bounce.rebound(velocity), bounce.velocity * dt);
        }
        if travel.length() > space.largest_radius {
            self.leaps.push((index, std::mem::take(&mut travel)));
        }
        *motion = [velocity.x, velocity.y, travel.x, travel.y].map(|value| value as f32);
        bounce.is_some()
    }
}
