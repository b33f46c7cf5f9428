//! Moves a tile's rigid bodies. `shaders/step/move_bodies.wgsl` is the twin.
//!
//! The floor, the air, fields and the swept test take one body at a time, through the reference's own functions.

use fearless_simd::prelude::*;
use glam::DVec2;

use super::advance::Moved;
use super::balls::{ASLEEP, Block, GONE};
use super::bodies::{BodyGroup, Lanes};
use super::floor::{Rates, slowing};
use super::lanes::{Floats, Ints, LANES, Mask, Vectors, columns, group as lanes_of, lanes_in, rows};
use super::local::low_words;
use super::rounding::{facing_of, low_word};
use super::sums::{Sums, Totals};
use super::task::{Outcome, Share, Step, World};
use super::{sleep, tile::Tile};
use crate::backend::is_sound;
use crate::contact::Load;
use crate::dynamics::walls::GUARD;
use crate::model::{Ball, Body};

/// For one part of each body: its force in x and y, its torque, and how near a wall may be to its centre.
type PartLoads = [Lanes; 4];

#[inline(always)]
pub fn move_bodies<S: Simd>(
    simd: S,
    step: &Step,
    tile: &mut Tile,
    sums: &mut Sums,
    share: &mut Share,
    outcome: &mut Outcome,
) -> Moved {
    let (mut furthest, mut asleep) = (Floats::splat(simd, 0.0), 0);
    let (world, mut totals, mut loads) = (&step.world, sums.totals(), Vec::new());
    for group in &mut tile.bodies {
        let (first, first_own) = (group.first / LANES, (group.first - share.first) / LANES);
        let pushed = accelerate(simd, world, group, (&mut totals, first_own), &mut loads);
        let struck = totals.struck[first_own..][..group.parts.len()].iter().fold(0, |all, bits| all | bits);
        let (flags, travel) = advance(simd, step, group, pushed, (&loads, struck), outcome);
        asleep += group.parts.len() * (flags & ASLEEP).simd_gt(0).to_bitmask().count_ones() as usize;

        // Each part moves by its body's travel and by the change in its arm.
        let (facing, zero) = (facing_of(Ints::load_array_ref(simd, &group.angle)), Floats::splat(simd, 0.0));
        for number in 0..group.parts.len() {
            let (part, own) = (&mut group.parts[number], first_own + number);
            let (old, new) = (Vectors::load(simd, &part.arm), part.arm_when(facing));
            part.arm = new.to_arrays();
            let [x, y] = low_words(simd, &world.bank.blocks[first + number].low);
            let (x, y) =
                (x + travel[0] + low_word(new.x) - low_word(old.x), y + travel[1] + low_word(new.y) - low_word(old.y));
            let drift = tile.surroundings.marks[own].drift([x, y]);
            furthest = (flags & GONE).simd_eq(0).select(furthest.max(drift.dot(drift)), furthest);

            let [velocity, lever] = group.motion_of(simd, number, world.params.quantum);
            let (low, velocity) = ([x.to_array(), y.to_array()], velocity.to_arrays());
            share.blocks[own] = Block { low, velocity, spin: group.spin, flags: flags.to_array(), angle: group.angle };
            share.seconds[own * LANES..][..LANES].copy_from_slice(&rows([lever.x, lever.y, zero, zero + 1.0]));
        }
    }
    Moved { square_drift: furthest.reduce_max(), asleep }
}

/// Takes the `loads` on the parts from the totals, from some block on. Returns the change in the bodies' motion from all but
/// the floor, the air and fields, and how far each part can go with no swept test.
#[inline(always)]
fn accelerate<S: Simd>(
    simd: S,
    world: &World,
    group: &BodyGroup,
    (totals, first_own): (&mut Totals, usize),
    loads: &mut Vec<PartLoads>,
) -> (Rates<S>, Floats<S>) {
    let (params, zero) = (world.params, Floats::splat(simd, 0.0));
    let (mut force, mut torque, mut room) = (Vectors::new(zero, zero), zero, Floats::splat(simd, f32::MAX));
    loads.resize(group.parts.len(), PartLoads::default());
    for (number, (part, kept)) in group.parts.iter().zip(loads).enumerate() {
        let ((mut load, deepest), first) =
            (totals.take::<S, true>(simd, first_own + number), group.first + number * LANES);
        if !world.extras.is_empty() {
            let [x, y, ..] = columns(simd, |lane| lanes_of(world.extras, first)[lane]);
            load.force = load.force + Vectors::new(x, y);
        }
        let radius =
            Ints::load_array_ref(simd, &world.constants[first / LANES].radius).to_float::<Floats<S>>() * params.quantum;
        force = force + load.force;
        torque += load.force.across(Vectors::load(simd, &part.arm) * params.quantum) + load.twist * radius;
        room = room.min(radius * (1.0 - 4.0 * GUARD as f32) - deepest);
        *kept = [
            load.force.x.to_array(),
            load.force.y.to_array(),
            (load.twist * radius).to_array(),
            (radius - deepest).to_array(),
        ];
    }
    if let Some(&[world_x, world_y, own_x, own_y, steady, by_cosine, by_sine]) = group.thrust.as_deref() {
        let facing = facing_of(Ints::load_array_ref(simd, &group.angle));
        force = force + Vectors::load(simd, &[world_x, world_y]) + facing.rotate(Vectors::load(simd, &[own_x, own_y]));
        torque += Floats::load_array(simd, steady) + Vectors::load(simd, &[by_cosine, by_sine]).dot(facing);
    }
    let per_mass = force * Floats::load_array_ref(simd, &group.inverse_mass);
    let velocity = (Vectors::splat(simd, params.gravity) + per_mass) * params.law.time_step;
    let spin = torque * Floats::load_array_ref(simd, &group.inverse_inertia) * params.law.time_step;
    (Rates { velocity, spin, roll: Vectors::new(zero, zero) }, room)
}

/// Gives the bodies their new motion and angle. Returns their new flags, and their travel in quanta.
#[inline(always)]
fn advance<S: Simd>(
    simd: S,
    step: &Step,
    group: &mut BodyGroup,
    (mut change, room): (Rates<S>, Floats<S>),
    (loads, struck): (&[PartLoads], u8),
    outcome: &mut Outcome,
) -> (Ints<S>, [Ints<S>; 2]) {
    let (World { model, params, walls, bank, .. }, dither) = (step.world, step.dither);
    let (dt, zero) = (params.law.time_step, Floats::splat(simd, 0.0));
    let (none, extent) = (Vectors::new(zero, zero), Floats::load_array_ref(simd, &group.extent));
    let mut flags = Ints::load_array_ref(simd, &bank.blocks[group.first / LANES].flags);
    let is_present = (flags & GONE).simd_eq(0);
    if model.air_density > 0.0
        || !model.fields.is_empty()
        || model.floor.as_ref().is_some_and(|floor| floor.arcade.is_none())
    {
        let mut changes = [[0.0; 4]; LANES];
        lanes_in(is_present.to_bitmask())
            .for_each(|lane| changes[lane] = accelerate_one(&step.world, group, lane, loads));
        [change.velocity.x, change.velocity.y, change.spin, _] = columns(simd, |lane| changes[lane]);
    }
    let still = Rates { velocity: none, spin: zero, roll: none };
    let before = Rates {
        velocity: Vectors::load(simd, &group.velocity),
        spin: Floats::load_array_ref(simd, &group.spin),
        ..still
    };
    let velocity = dither.add_vectors(before.velocity, change.velocity);
    let mut rates = Rates { velocity, spin: dither.add(before.spin, change.spin), ..still };
    for (lane, hold) in step.pulls.holds(model, group.first..group.first + LANES) {
        let is_held = Mask::from_bitmask(simd, 1 << lane);
        for (rate, held) in [&mut rates.velocity.x, &mut rates.velocity.y, &mut rates.spin].into_iter().zip(hold) {
            *rate = held.map_or(*rate, |held| is_held.select(Floats::splat(simd, held as f32), *rate));
        }
    }
    if let Some(limits) = step.sleep.as_ref().filter(|limits| sleep::is_at_stake(limits, flags)) {
        let squares = [rates.square_from(&still, extent), rates.square_from(&before, extent)];
        flags = is_present.select(sleep::next(limits, sleep::woken(flags, struck), squares), flags);
    }
    rates = Rates::select(flags.simd_ge(0), rates, still);
    (group.velocity, group.spin) = (rates.velocity.to_arrays(), rates.spin.to_array());

    // Comparisons with a NaN are false, so this takes in any body that has run away.
    let rim_speed = rates.velocity.length() + rates.spin.abs() * extent;
    let unusual = is_present & !((rim_speed + walls.top_speed as f32) * dt).simd_le(room);
    if unusual.any_true() {
        let jumps = lanes_in(unusual.to_bitmask()).filter(|&lane| outcome.sweep_body(step, group, lane, loads));
        let jumps = Mask::from_bitmask(simd, jumps.fold(0, |lanes, lane| lanes | 1 << lane));
        (rates, flags) = (Rates::select(jumps, still, rates), jumps.select(Ints::splat(simd, 0), flags));
    }
    group.angle = (Ints::load_array_ref(simd, &group.angle) + dither.whole_turn(rates.spin * dt)).to_array();

    if let Some((floor, arcade)) = model.floor.as_ref().zip(step.frame_end) {
        let resistance: Lanes =
            std::array::from_fn(|lane| floor.grip(&step.world.ball(group.first + lane)).resistance as f32);
        let factor = slowing(rim_speed, Floats::load_array(simd, resistance), arcade.stop_speed as f32);
        (group.velocity, group.spin) = ((rates.velocity * factor).to_arrays(), (rates.spin * factor).to_array());
    }
    (flags, dither.whole_quanta(rates.velocity * dt * (1.0 / params.quantum)))
}

fn body_and_parts(world: &World, group: &BodyGroup, lane: usize) -> (Body, Vec<Ball>) {
    let body = group.body(lane, world.quanta(group.first + lane), &world.model.space);
    (body, group.parts_of(lane).map(|index| world.ball(index)).collect())
}

/// The change in one body's velocity and spin.
fn accelerate_one(world: &World, group: &BodyGroup, lane: usize, loads: &[PartLoads]) -> [f32; 4] {
    let (before, parts) = body_and_parts(world, group, lane);
    let loads = Vec::from_iter(loads.iter().map(|load| {
        let [x, y, torque, _] = load.each_ref().map(|lanes| f64::from(lanes[lane]));
        Load { force: DVec2::new(x, y), torque, tumble: DVec2::ZERO }
    }));
    let mut body = before;
    body.accelerate(&parts, &loads, world.model, world.model.law.time_step);
    (body.velocity - before.velocity).extend(body.spin - before.spin).extend(0.0).as_vec4().to_array()
}

impl Outcome {
    /// Runs the swept test on a body that may cross a wall, go further than its low words can tell, or have run away.
    /// Returns whether the lanes must leave it where it is.
    #[cold]
    fn sweep_body(&mut self, step: &Step, group: &BodyGroup, lane: usize, loads: &[PartLoads]) -> bool {
        let (World { model, walls, .. }, (mut body, parts)) = (step.world, body_and_parts(&step.world, group, lane));
        let (dt, shape) = (model.law.time_step, model.shape(&body));
        if !is_sound(body.velocity * dt, body.spin, model.space.longest_move()) {
            self.blame(body.first_id);
            return true;
        }
        let is_leap = body.rim_speed(shape) * dt > model.space.largest_radius;
        let clearances = Vec::from_iter(loads.iter().map(|[.., clearances]| f64::from(clearances[lane])));
        if !(body.travel(&parts, &clearances, walls, model, dt) || is_leap) {
            return false;
        }
        if let Some((floor, arcade)) = model.floor.as_ref().zip(step.frame_end) {
            body.slow(arcade.slowing(body.rim_speed(shape), floor.grip(&parts[0])));
        }
        self.jumps.push((group.first + lane, body));
        true
    }
}
