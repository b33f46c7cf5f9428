//! Moves a tile's rigid bodies. `shaders/step/move_bodies.wgsl` is the twin.
//!
//! The floor, the air and the swept test take one body at a time, through the reference's own functions.

use fearless_simd::prelude::*;
use glam::DVec2;

use super::advance::Moved;
use super::balls::{ASLEEP, GONE, Record, record_at};
use super::bodies::{BodyGroup, Lanes};
use super::floor::{Rates, slowing};
use super::lanes::{Floats, Ints, LANES, Mask, Vectors, columns, first_lanes, lanes_in, rows};
use super::local::{Local, low_words};
use super::rounding::{facing_of, low_word};
use super::task::{Outcome, Share, Step, World};
use super::{sleep, sums::Sums, tile::Tile};
use crate::backend::is_sound;
use crate::contact::Load;
use crate::dynamics::walls::GUARD;
use crate::model::{Ball, Body};

#[inline(always)]
pub fn move_bodies<S: Simd>(
    simd: S,
    step: &Step,
    tile: &mut Tile,
    local: &Local,
    sums: &Sums,
    share: &mut Share,
    outcome: &mut Outcome,
) -> Moved {
    // The parts are moved in place, which leaves the blanks and those that are gone as they were.
    let (bank, own, singles) = (step.world.bank, &tile.slots.own, tile.singles);
    share.blocks[singles / LANES..].copy_from_slice(&bank.blocks[(own.start + singles) / LANES..own.end / LANES]);
    for group in &mut tile.bodies {
        let (flags, travel) = advance(simd, step, group, (local, sums), outcome);
        seat(simd, step, group, (flags, travel), share);
    }
    let (mut furthest, mut asleep) = (Floats::splat(simd, 0.0), 0);
    for (block, mark) in share.blocks.iter().zip(&tile.surroundings.marks).skip(singles / LANES) {
        let drift = mark.drift(low_words(simd, &block.low));
        furthest = furthest.max(drift.dot(drift));
        asleep += (Ints::load_array_ref(simd, &block.flags) & ASLEEP).simd_gt(0).to_bitmask().count_ones() as usize;
    }
    Moved { square_drift: furthest.reduce_max(), asleep }
}

/// Gives the bodies their new motion and angle. Returns their new flags, and their travel in quanta.
#[inline(always)]
fn advance<S: Simd>(
    simd: S,
    step: &Step,
    group: &mut BodyGroup,
    (local, sums): (&Local, &Sums),
    outcome: &mut Outcome,
) -> (Ints<S>, [Ints<S>; 2]) {
    let (World { model, params, walls, .. }, dither) = (step.world, step.dither);
    let (dt, zero) = (params.law.time_step, Floats::splat(simd, 0.0));
    let (none, extent) = (Vectors::new(zero, zero), Floats::load_array_ref(simd, &group.extent));
    let mut flags = first_lanes(simd, group.count()).select(local.flags(simd, &group.firsts), Ints::splat(simd, GONE));
    let is_present = (flags & GONE).simd_eq(0);

    let (mut change, room) = accelerate(simd, &step.world, group, sums);
    if model.air_density > 0.0 || model.floor.as_ref().is_some_and(|floor| floor.arcade.is_none()) {
        let mut changes = [[0.0; 4]; LANES];
        lanes_in(is_present.to_bitmask())
            .for_each(|lane| changes[lane] = accelerate_one(&step.world, group, lane, sums));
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
    if let Some(limits) = step.sleep.as_ref().filter(|limits| sleep::is_at_stake(limits, flags)) {
        let squares = [rates.square_from(&still, extent), rates.square_from(&before, extent)];
        flags = is_present.select(sleep::next(limits, flags, squares), flags);
    }
    rates = Rates::select(is_present & flags.simd_ge(0), rates, still);
    (group.velocity, group.spin) = (rates.velocity.to_arrays(), rates.spin.to_array());

    // Comparisons with a NaN are false, so this takes in any body that has run away.
    let rim_speed = rates.velocity.length() + rates.spin.abs() * extent;
    let unusual = is_present & !((rim_speed + walls.top_speed as f32) * dt).simd_le(room);
    let jumps = lanes_in(unusual.to_bitmask()).filter(|&lane| outcome.sweep_body(step, group, lane, sums));
    let jumps = Mask::from_bitmask(simd, jumps.fold(0, |lanes, lane| lanes | 1 << lane));
    (rates, flags) = (Rates::select(jumps, still, rates), jumps.select(Ints::splat(simd, 0), flags));
    group.angle = (Ints::load_array_ref(simd, &group.angle) + dither.whole_turn(rates.spin * dt)).to_array();

    if let Some((floor, arcade)) = model.floor.as_ref().zip(step.frame_end) {
        let resistance: Lanes =
            std::array::from_fn(|lane| floor.grip(&step.world.ball(group.parts_of(lane).start)).resistance as f32);
        let factor = slowing(rim_speed, Floats::load_array(simd, resistance), arcade.stop_speed as f32);
        (group.velocity, group.spin) = ((rates.velocity * factor).to_arrays(), (rates.spin * factor).to_array());
    }
    (flags, dither.whole_quanta(rates.velocity * dt * (1.0 / params.quantum)))
}

/// The change in the bodies' motion from all but the floor and the air, and how far each part can go with no swept test.
#[inline(always)]
fn accelerate<S: Simd>(simd: S, world: &World, group: &BodyGroup, sums: &Sums) -> (Rates<S>, Floats<S>) {
    let (params, zero) = (world.params, Floats::splat(simd, 0.0));
    let (mut force, mut torque, mut room) = (Vectors::new(zero, zero), zero, Floats::splat(simd, f32::MAX));
    for (number, part) in group.parts.iter().enumerate() {
        let (mut load, deepest) = sums.of_parts(simd, &group.firsts, number);
        if !world.extras.is_empty() {
            let [x, y, ..] = columns(simd, |lane| world.extras[group.parts_of(lane).start + number]);
            load.force = load.force + Vectors::new(x, y);
        }
        let radius = Ints::load_array_ref(simd, &part.radius).to_float::<Floats<S>>() * params.quantum;
        force = force + load.force;
        torque += (Vectors::load(simd, &part.arm) * params.quantum).perp().dot(load.force) + load.twist * radius;
        room = room.min(radius * (1.0 - 4.0 * GUARD as f32) - deepest);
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

/// Moves each part by its body's travel and by the change in its arm.
#[inline(always)]
fn seat<S: Simd>(
    simd: S,
    step: &Step,
    group: &mut BodyGroup,
    (flags, travel): (Ints<S>, [Ints<S>; 2]),
    share: &mut Share,
) {
    let (facing, present) =
        (facing_of(Ints::load_array_ref(simd, &group.angle)), (flags & GONE).simd_eq(0).to_bitmask());
    let zero = Floats::splat(simd, 0.0);
    for number in 0..group.parts.len() {
        let part = &mut group.parts[number];
        let (old, new) = (Vectors::load(simd, &part.arm), part.arm_when(facing));
        part.arm = new.to_arrays();
        let shifts = [travel[0] + low_word(new.x) - low_word(old.x), travel[1] + low_word(new.y) - low_word(old.y)];
        let [velocity, lever] = group.motion_of(simd, number, step.world.params.quantum);
        let ([x, y], flags) = ([shifts[0].to_array(), shifts[1].to_array()], flags.to_array());
        let ([along_x, along_y], seconds) = (velocity.to_arrays(), rows([lever.x, lever.y, zero, zero + 1.0]));
        for lane in lanes_in(present) {
            let slot = group.firsts.index(lane) + number;
            let [from_x, from_y] = record_at(share.blocks, slot).low;
            let (low, velocity) =
                ([from_x.wrapping_add(x[lane]), from_y.wrapping_add(y[lane])], [along_x[lane], along_y[lane]]);
            share.blocks[slot / LANES].set(
                slot % LANES,
                Record { low, velocity, spin: group.spin[lane], flags: flags[lane], angle: group.angle[lane] },
            );
            share.seconds[slot] = seconds[lane];
        }
    }
}

fn body_and_parts(world: &World, group: &BodyGroup, lane: usize) -> (Body, Vec<Ball>) {
    let first = group.parts_of(lane).start;
    let body = group.body(lane, world.tags[first].quanta(&world.record(first)), &world.model.space);
    (body, group.parts_of(lane).map(|index| world.ball(index)).collect())
}

/// The change in one body's velocity and spin.
fn accelerate_one(world: &World, group: &BodyGroup, lane: usize, sums: &Sums) -> [f32; 4] {
    let ((before, parts), slots) = (body_and_parts(world, group, lane), group.firsts.index(lane)..);
    let loads = Vec::from_iter(group.parts_of(lane).zip(slots).map(|(index, slot)| {
        let ([x, y, twist, _], [own_x, own_y, ..]) =
            (sums.of_one(slot), world.extras.get(index).copied().unwrap_or_default());
        let force = DVec2::new(x + f64::from(own_x), y + f64::from(own_y));
        Load { force, torque: twist * world.radius(index), tumble: DVec2::ZERO }
    }));
    let mut body = before;
    body.accelerate(&parts, &loads, world.model, world.model.law.time_step);
    (body.velocity - before.velocity).extend(body.spin - before.spin).extend(0.0).as_vec4().to_array()
}

impl Outcome {
    /// Runs the swept test on a body that may cross a wall, go further than its low words can tell, or have run away.
    /// Returns whether the lanes must leave it where it is.
    #[cold]
    fn sweep_body(&mut self, step: &Step, group: &BodyGroup, lane: usize, sums: &Sums) -> bool {
        let (World { model, walls, .. }, (mut body, parts)) = (step.world, body_and_parts(&step.world, group, lane));
        let (dt, shape) = (model.law.time_step, model.shape(&body));
        if !is_sound(body.velocity * dt, body.spin, model.space.longest_move()) {
            self.blame(body.first_id);
            return true;
        }
        let is_leap = body.rim_speed(shape) * dt > model.space.largest_radius;
        let clearances = Vec::from_iter(
            parts.iter().zip(group.firsts.index(lane)..).map(|(it, slot)| it.radius - sums.of_one(slot)[3]),
        );
        if !(body.travel(&parts, &clearances, walls, model, dt) || is_leap) {
            return false;
        }
        if let Some((floor, arcade)) = model.floor.as_ref().zip(step.frame_end) {
            body.slow(arcade.slowing(body.rim_speed(shape), floor.grip(&parts[0])));
        }
        self.jumps.push((group.parts_of(lane).start, body));
        true
    }
}
