//! The second half of a tile's step: moves its free balls. `advance` in `shaders/step/step.wgsl` is the twin.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;
use glam::{DVec2, Vec2};

use super::floor::{Grip, Rates, rub, slowing, turned};
use super::lanes::{Floats, Ints, LANES, Row, Vectors, columns, rows};
use super::law::{Load, Side};
use super::sums::Sums;
use super::task::{Outcome, Share, Step};
use crate::backend::is_sound;
use crate::dynamics::RawEvent;
use crate::dynamics::walls::{self, GUARD};
use crate::model::{Ball, floor::Floor};

/// 2³² units of an angle make a turn.
const WORD: f32 = 4_294_967_296.0;

#[inline(always)]
pub fn advance<S: Simd, const RICH: bool>(
    simd: S,
    step: &Step,
    share: &mut Share,
    sums: &mut Sums,
    mut outcome: Outcome,
) -> Outcome {
    let Step { params, dither, .. } = *step;
    let (dt, zero) = (params.law.time_step, Floats::splat(simd, 0.0));
    let floor = step.model.floor.as_ref().filter(|_| RICH);
    let wall_travel = step.walls.top_speed as f32 * dt;
    let mut furthest = zero;
    for rank in (0..share.records.len()).step_by(LANES) {
        let (first, lanes) = (share.first + rank, rank..rank + LANES);
        let ([x, y, radius], side) = step.bank.from(first).leading::<S, RICH>(simd, params.quantum);
        let cold = &mut share.cold[lanes.clone()];
        let [listed_x, listed_y, angle, inertia] = columns(simd, |lane| cold[lane]);
        let (mut load, deepest) = sums.take::<S, RICH>(simd, rank);
        if let Some(extras) = step.extras.get(first..first + LANES) {
            let [x, y, ..] = columns(simd, |lane| extras[lane]);
            load.force = load.force + Vectors::new(x, y);
        }
        let clearance = side.radius - deepest;
        if RICH && !share.loads.is_empty() {
            let loads = rows([load.force.x, load.force.y, load.twist * side.radius, clearance]);
            share.loads[lanes.clone()].copy_from_slice(&loads);
        }

        let is_free = inertia.simd_gt(0.0);
        let mut grip = Grip { friction: zero, rolling_friction: zero, spin_friction: zero, resistance: zero };
        if let Some(floor) = floor {
            let grips = grips(step, floor, share.tile.surroundings.one_surface, first);
            [grip.friction, grip.rolling_friction, grip.spin_friction, grip.resistance] =
                columns(simd, |lane| grips[lane]);
        }
        let mut rates = accelerate::<S, RICH>(step, first, &side, &load, inertia, &grip);
        let mut travel = Vectors::select(is_free, rates.velocity * dt, Vectors::new(zero, zero));

        // Comparisons with a NaN are false, so these take in any ball that has run away.
        let is_clear = (travel.length() + wall_travel + side.radius * (4.0 * GUARD) as f32).simd_le(clearance);
        let is_usual = is_clear & rates.spin.abs().simd_le(f32::MAX);
        let unusual = (is_free & !is_usual).to_bitmask();
        if unusual != 0 {
            let mut moves = rows([rates.velocity.x, rates.velocity.y, travel.x, travel.y]);
            for lane in (0..LANES).filter(|lane| unusual >> lane & 1 != 0) {
                outcome.sweep(step, first + lane, &mut moves[lane], rates.spin[lane], clearance[lane]);
            }
            [rates.velocity.x, rates.velocity.y, travel.x, travel.y] = columns(simd, |lane| moves[lane]);
        }

        let travel = travel * (1.0 / params.quantum);
        let (x, y) = (x + dither.round(travel.x).to_int::<Ints<S>>(), y + dither.round(travel.y).to_int::<Ints<S>>());
        let drift = Vectors::new(
            (x - listed_x.bitcast::<Ints<S>>()).to_float(),
            (y - listed_y.bitcast::<Ints<S>>()).to_float(),
        );
        furthest = furthest.max(drift.dot(drift));
        let turns = is_free.select(rates.spin * (dt / TAU), zero);
        let angle =
            angle.bitcast::<Ints<S>>() + dither.round((turns - turns.round_ties_even()) * WORD).to_int::<Ints<S>>();
        cold.iter_mut().zip(angle.to_array()).for_each(|(own, angle)| own.angle = angle as u32);

        if floor.is_some() {
            let orientations = &mut share.orientations[lanes.clone()];
            let level =
                Vectors::select(is_free, rates.roll.perp() * (side.radius.recip() * dt), Vectors::new(zero, zero));
            let rotation = [level.x, level.y, is_free.select(rates.spin * dt, zero)];
            let after = turned(columns(simd, |lane| orientations[lane]), rotation, dither);
            orientations.copy_from_slice(&rows(after));
        }
        if RICH && let Some(arcade) = step.frame_end {
            rates.velocity = rates.velocity * slowing(rates.velocity.length(), &grip, arcade.stop_speed as f32);
            rates.roll = rates.velocity;
        }

        let velocity = Vectors::select(is_free, rates.velocity, side.velocity);
        let places = rows([x.bitcast(), y.bitcast(), radius.bitcast(), side.inverse_roll_mass]);
        let motions = rows([velocity.x, velocity.y, is_free.select(rates.spin, side.spin), side.inverse_mass]);
        for (lane, record) in share.records[lanes.clone()].iter_mut().enumerate() {
            (record.place, record.motion) = (bytemuck::cast(places[lane]), motions[lane]);
        }
        if RICH {
            let roll = Vectors::select(is_free, rates.roll, side.roll);
            share.seconds[lanes].copy_from_slice(&rows([roll.x, roll.y, side.lever.x, side.lever.y]));
        }
    }
    outcome.has_strayed |= furthest.reduce_max() > (0.5 * step.skin / step.model.space.quantum).powi(2) as f32;
    outcome
}

#[inline(always)]
fn accelerate<S: Simd, const RICH: bool>(
    step: &Step,
    first: usize,
    side: &Side<S>,
    load: &Load<S>,
    inertia: Floats<S>,
    grip: &Grip<S>,
) -> Rates<S> {
    let Step { model, params, dither, .. } = *step;
    let (simd, dt) = (inertia.token(), params.law.time_step);
    let before = Rates { velocity: side.velocity, spin: side.spin, roll: side.roll };
    let mut change = Rates {
        velocity: (Vectors::splat(simd, params.gravity) + load.force * side.inverse_mass) * dt,
        spin: load.twist * side.inverse_mass / (inertia * side.radius) * dt,
        roll: load.tumble * side.inverse_roll_mass * dt,
    };
    if model.air_density > 0.0 {
        let material = |lane: usize| &model.materials[usize::from(step.tags[first + lane].material)];
        let drag = Floats::from_fn(simd, |lane| model.drag(material(lane)) as f32);
        let drag = drag * side.radius * side.radius * side.inverse_mass * side.velocity.length() * dt;
        change.velocity = (change.velocity - side.velocity * drag) * (drag + 1.0).recip();
    }
    let floor = model.floor.as_ref().filter(|_| RICH);
    if let Some(floor) = floor.filter(|floor| floor.arcade.is_none()) {
        return rub(grip, floor.pressing as f32 * dt, [inertia, side.radius], [before, change], dither);
    }
    let velocity = dither.add_vectors(before.velocity, change.velocity);
    match floor {
        Some(_) => Rates { velocity, spin: Floats::splat(simd, 0.0), roll: velocity },
        None => Rates { velocity, spin: dither.add(before.spin, change.spin), roll: before.roll },
    }
}

/// What the floor does to each of the balls from `first` on.
fn grips(step: &Step, floor: &Floor, one_surface: Option<usize>, first: usize) -> [Row; LANES] {
    let space = &step.model.space;
    std::array::from_fn(|lane| {
        let (tag, place) = (&step.tags[first + lane], &step.bank.records[first + lane].place);
        let surface = one_surface.unwrap_or_else(|| floor.surface_at(space.wrap(tag.position(place, space))));
        let grip = floor.grip_on(surface, tag.material);
        [grip.friction, grip.rolling_friction, grip.spin_friction, grip.resistance].map(|value| value as f32)
    })
}

impl Outcome {
    /// Runs the swept test on a ball that may cross a wall, go further than its low words can tell, or have run away.
    /// `motion` holds its velocity and its travel.
    #[cold]
    fn sweep(&mut self, step: &Step, index: usize, motion: &mut Row, spin: f32, clearance: f32) {
        let (model, space, dt) = (step.model, &step.model.space, step.model.law.time_step);
        let [mut velocity, mut travel] = [&motion[..2], &motion[2..]].map(|half| Vec2::from_slice(half).as_dvec2());
        let ball = Ball { velocity, ..step.ball(index) };
        if !is_sound(travel, spin.into(), space.longest_move()) {
            self.blame(ball.id);
            travel = DVec2::ZERO;
        } else if let Some(bounce) = walls::sweep(&ball, (travel, dt), clearance.into(), step.walls, model) {
            let impact = RawEvent::of_impact(model, step.number, &ball, (&bounce).into());
            self.events.extend(impact.filter(|_| clearance == ball.radius as f32));
            (velocity, travel) = (bounce.rebound(velocity), bounce.velocity * dt);
        }
        if travel.length() > space.largest_radius {
            self.leaps.push((index, std::mem::take(&mut travel)));
            self.has_strayed = true;
        }
        *motion = [velocity.x, velocity.y, travel.x, travel.y].map(|value| value as f32);
    }
}
