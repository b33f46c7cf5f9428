//! Reads the GPU's buffers back into a [`State`].

use std::collections::VecDeque;

use bytemuck::cast_slice;
use glam::{DQuat, DVec2, Vec2};

use super::page::{INDEX_MASK, LOWER_ID, ReadPage};
use super::{GpuStepper, abi::*, buffers::Lists, machine};
use crate::backend::units::{angle_in_radians, extras_in};
use crate::base::{device::Gpu, waiting::Download};
use crate::contact::History;
use crate::model::{Ball, Body, Model, Rest};
use crate::{Result, dynamics::walls::WallContact, state::State};

/// A state leaves out pairs whose gap is over this share of the widest skin. A rebuild may or may not have dropped such
/// a pair, which would make the state depend on when rebuilds came. The next step would end it anyway.
const FURTHEST_PAIR: f64 = 0.2;

impl GpuStepper {
    /// A ball's values, rounded as the GPU holds them. The slices begin with the ball's own records.
    pub(super) fn ball(&self, place: Place, motions: &[Motion], cold: &[Cold]) -> Ball {
        let model = &self.schedule.done.model;
        let widths = Widths::of(model);
        let ball = unpack(model, place, &motions[..widths.motions], &cold[..widths.cold]);
        let Some(body) = ball.body.map(|index| &self.bodies[index as usize]) else { return ball };
        Ball { body: Some(body.number), mass: model.shape(body).parts[(ball.id - body.first_id) as usize].mass, ..ball }
    }
}

/// In the result, a part's `body` is its body's index on the GPU and not yet its number.
fn unpack(model: &Model, place: Place, motions: &[Motion], cold: &[Cold]) -> Ball {
    let (space, motion, own) = (&model.space, motions[0], cold[0]);
    let inverse_mass = f64::from(motion.inverse_mass);
    let of_newcomer = if inverse_mass > 0.0 { 1.0 / inverse_mass } else { 0.0 };
    let (force, color) = extras_in(cold.get(motions.len()).map_or([0; 4], |&extras| bytemuck::cast(extras)));
    let mut ball = Ball {
        id: own.id,
        position: space.wrap(Fixed { low: place.low, high: own.high }.to_point(space.quantum)),
        velocity: Vec2::from(motion.velocity).as_dvec2(),
        angle: angle_in_radians(own.angle),
        spin: motion.spin.into(),
        radius: f64::from(place.radius) * space.quantum,
        mass: model.stats.sizes.get(own.id as usize).map_or(of_newcomer, |&(_, mass)| mass),
        material: place.flags as u8,
        fixed: inverse_mass == 0.0,
        rest: Rest::from_number(place.flags >> REST_SHIFT & 3),
        inverse_mass,
        force,
        color,
        ..Ball::default()
    };
    if let Some(&second) = motions.get(1) {
        let [roll_x, roll_y, lever_x, lever_y] = floats(bytemuck::cast(second));
        (ball.roll, ball.lever) = (DVec2::new(roll_x, roll_y), DVec2::new(lever_x, lever_y));
        let second: Row = bytemuck::cast(cold[1]);
        if place.flags & IS_PART != 0 {
            (ball.body, ball.orientation) = (Some(second[0] / 2), DQuat::from_rotation_z(ball.angle));
        } else {
            ball.orientation = DQuat::from_array(floats(second));
            if model.floor.as_ref().is_some_and(|floor| floor.arcade.is_none()) {
                ball.inverse_roll_mass = inverse_mass / model.material(&ball).inertia;
            }
        }
    }
    ball
}

/// Buffers come to the host together as long as they are smaller than this in all. Beyond it, memory matters more than the round trips.
const MOST_BYTES_COMING: u64 = 64 << 20;

/// The buffers of a state that have come to the host so far, and those on their way.
#[derive(Default)]
pub struct Fetch {
    arrived: Vec<Vec<u32>>,
    coming: VecDeque<Download>,
}

impl Fetch {
    /// If it may not wait, it goes on at the next call from where it was.
    fn all(&mut self, gpu: &Gpu, buffers: &[&wgpu::Buffer]) -> Result<Vec<Vec<u32>>> {
        while self.arrived.len() < buffers.len() {
            let bytes: u64 = self.coming.iter().map(|it| it.buffer.size()).sum();
            match buffers.get(self.arrived.len() + self.coming.len()) {
                Some(next) if self.coming.is_empty() || bytes + next.size() <= MOST_BYTES_COMING => {
                    self.coming.push_back(Download::of_buffer(gpu, next)?);
                }
                _ => {
                    self.arrived.push(self.coming[0].finish(gpu)?);
                    self.coming.pop_front();
                }
            }
        }
        Ok(std::mem::take(&mut self.arrived))
    }
}

/// Copies the whole state to the host. No submission may be in flight.
pub fn state(stepper: &mut GpuStepper) -> Result<State> {
    let GpuStepper { gpu, buffers, params, fetch, schedule, .. } = stepper;
    let (banks, has_bodies) = (schedule.done.banks, params.bodies + params.members > 0);
    let mut wanted = vec![&buffers.places[banks.state], &buffers.motions[banks.state], &buffers.cold[banks.lists]];
    wanted.extend(
        buffers.lists[banks.lists].iter().map(|page| &page.buffer).chain(has_bodies.then_some(&buffers.bodies)),
    );
    let mut words = fetch.all(gpu, &wanted)?.into_iter();
    let mut next = || words.next().unwrap_or_default();

    let GpuStepper { buffers, params, .. } = &*stepper;
    let (cursor, page_length) = (&stepper.schedule.done, params.page_length as usize);
    let (space, widths) = (&cursor.model.space, Widths::of(&cursor.model));
    let [places, motions, cold] = [next(), next(), next()];
    let (places, motions, cold): (&[Place], &[Motion], &[Cold]) =
        (cast_slice(&places), cast_slice(&motions), cast_slice(&cold));
    let read = |it: &Lists| ReadPage { words: next(), length: params.page_length, slots: it.slots, step: cursor.step };
    let pages = Vec::from_iter(buffers.lists[banks.lists].iter().map(read));

    let is_present = |index: &usize| places[*index].flags & GONE == 0;
    let id = |index: usize| cold[index * widths.cold].id;
    let mut order: Vec<usize> = (0..params.balls as usize).filter(is_present).collect();
    order.sort_unstable_by_key(|&index| id(index));

    let position = |index: usize| {
        space.wrap(Fixed { low: places[index].low, high: cold[index * widths.cold].high }.to_point(space.quantum))
    };
    let mut state = State { step: cursor.step, tally: stepper.tally.clone(), ids: cursor.ids, ..State::default() };
    for index in order {
        let (place, own) = (places[index], cold[index * widths.cold]);
        state.balls.push(stepper.ball(place, &motions[index * widths.motions..], &cold[index * widths.cold..]));

        let (page, rank) = (&pages[index / page_length], index % page_length);
        let is_wanted = |link: u32| {
            let other = (link & INDEX_MASK) as usize;
            let reach = f64::from(place.radius + places[other].radius) * space.quantum + FURTHEST_PAIR * space.skin();
            (link & LOWER_ID != 0 || places[other].flags & IS_FIXED != 0)
                && (place.flags | places[other].flags) & IS_RECAST == 0
                && is_present(&other)
                && space.offset(position(index), position(other)).length() < reach
        };
        for (link, history) in page.pairs(rank, is_wanted) {
            let other = id((link & INDEX_MASK) as usize);
            state.pairs.push(([own.id.min(other), own.id.max(other)], History::unpacked(history)));
        }
        for (normal, history) in page.walls(rank, usize::from((place.flags >> WALL_CONTACTS_SHIFT) as u16)) {
            state
                .walls
                .push((own.id, WallContact { normal: unpack_normal(normal), history: History::unpacked(history) }));
        }
    }
    state.pairs.sort_unstable_by_key(|&(ids, _)| ids);

    let rows: Vec<Row> = bytemuck::pod_collect_to_vec(&next());
    let machine = machine::Rows::new(&cursor.model, &rows[(params.machine_at as usize).min(rows.len())..]);
    for (body, &[motion, [_, first_part, _, member]]) in stepper.bodies.iter().zip(rows.as_chunks().0) {
        let of_first_part = || {
            let ([arm_x, arm_y, ..], index) =
                (floats(rows[first_part as usize]), rows[first_part as usize][2] as usize);
            // Once a body has gone, other balls may take the places of its parts.
            let is_there = is_present(&index) && id(index) == body.first_id;
            is_there.then(|| space.wrap(position(index) - DVec2::new(arm_x, arm_y) * space.quantum))
        };
        let (center, [x, y, spin, _]) =
            (if body.has_balls() { of_first_part() } else { machine.center(&cursor.model, member) }, floats(motion));
        let (velocity, angle) = (DVec2::new(x, y), angle_in_radians(motion[3]));
        state.bodies.extend(center.map(|position| Body { position, velocity, spin, angle, ..*body }));
    }
    state.machine = machine.state();
    Ok(state)
}
