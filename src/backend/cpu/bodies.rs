//! Rigid bodies. Their parts' contacts are worked out in lanes, like those of any ball. Each body
//! then moves by the reference's own functions, in `f64`, and its parts follow.

use glam::DVec2;
use rayon::prelude::*;

use super::{LEAST_TASK, balls::Balls, lanes::Row, task::Outcome};
use crate::backend::is_sound;
use crate::backend::units::{angle_in_units, in_quanta};
use crate::model::{Ball, Body, Model, Walls};
use crate::{contact::Load, dynamics::edit::Edits, scene::Arcade, state::State};

struct Carrier {
    body: Body,
    /// The cosine and sine of its angle.
    facing: DVec2,
    /// Where its parts begin in [`Bodies::parts`].
    first_part: usize,
    material: u8,
    is_gone: bool,
}

pub struct Bodies {
    /// The bodies, indexed by number. One that has left keeps its place.
    carriers: Vec<Carrier>,
    /// The index of each part among the balls.
    parts: Vec<u32>,
}

impl Carrier {
    fn parts<'a>(&self, all: &'a [u32], model: &Model) -> impl Iterator<Item = usize> + use<'a> {
        all[self.first_part..][..model.shape(&self.body).parts.len()].iter().map(|&index| index as usize)
    }

    /// Fills `parts` with as much of each of its balls as the functions of `Body` read.
    fn gather(&self, model: &Model, parts: &mut Vec<Ball>) {
        let (body, shape) = (&self.body, model.shape(&self.body));
        parts.resize(shape.parts.len(), Ball::default());
        for ((ball, part), id) in parts.iter_mut().zip(&shape.parts).zip(body.first_id..) {
            let arm = self.facing.rotate(part.offset);
            (ball.position, ball.velocity) = (model.space.wrap(body.position + arm), body.velocity_at(arm));
            (ball.radius, ball.inverse_mass, ball.id, ball.material) =
                (part.radius, 1.0 / shape.mass, id, self.material);
        }
    }
}

impl Bodies {
    pub fn new(state: &State, model: &Model) -> Self {
        let mut bodies = Self { carriers: Vec::new(), parts: Vec::new() };
        for &body in &state.bodies {
            let (facing, first_part) = (DVec2::from_angle(body.angle), bodies.parts.len());
            let material = state.balls[state.parts_of(&body).start].material;
            let carrier = |is_gone| Carrier { body, facing, first_part, material, is_gone };
            bodies.carriers.resize_with(body.number as usize, || carrier(true));
            bodies.carriers.push(carrier(false));
            bodies.parts.resize(first_part + model.shape(&body).parts.len(), 0);
        }
        bodies
    }

    pub fn is_empty(&self) -> bool {
        self.carriers.is_empty()
    }

    pub fn present(&self) -> impl Iterator<Item = Body> {
        self.carriers.iter().filter(|carrier| !carrier.is_gone).map(|carrier| carrier.body)
    }

    /// Marks a body as gone, and returns the indices of its parts. It returns none if it had gone already.
    pub fn remove(&mut self, number: u32, model: &Model) -> Vec<usize> {
        let carrier = &mut self.carriers[number as usize];
        if std::mem::replace(&mut carrier.is_gone, true) {
            Vec::new()
        } else {
            carrier.parts(&self.parts, model).collect()
        }
    }

    /// Call this when the balls have changed places.
    pub fn find_parts(&mut self, balls: &Balls) {
        for (index, tag) in balls.tags.iter().enumerate() {
            if let Some(carrier) = tag.body.map(|number| &self.carriers[number as usize]) {
                self.parts[carrier.first_part + (tag.id - carrier.body.first_id) as usize] = index as u32;
            }
        }
    }

    /// Moves each body under the `loads` that [`super::task::Share`] describes.
    pub fn advance(&mut self, model: &Model, walls: &Walls, frame_end: Option<Arcade>, loads: &[Row]) -> Outcome {
        let (dt, longest_move) = (model.law.time_step, model.space.longest_move());
        let advance_some = |carriers: &mut [Carrier]| {
            let mut outcome = Outcome::default();
            let (mut parts, mut pushes, mut clearances) = (Vec::new(), Vec::new(), Vec::new());
            for carrier in carriers.iter_mut().filter(|carrier| !carrier.is_gone) {
                carrier.gather(model, &mut parts);
                pushes.clear();
                clearances.clear();
                for [x, y, torque, clearance] in carrier.parts(&self.parts, model).map(|it| loads[it].map(f64::from)) {
                    pushes.push(Load { force: DVec2::new(x, y), torque, tumble: DVec2::ZERO });
                    clearances.push(clearance);
                }
                let body = &mut carrier.body;
                let before = *body;
                body.accelerate(&parts, &pushes, model, dt);
                if !is_sound(body.velocity * dt, body.spin, longest_move) {
                    outcome.blame(body.first_id);
                    *body = before;
                }
                body.travel(&parts, &clearances, walls, model, dt);
                if let Some((floor, arcade)) = model.floor.as_ref().zip(frame_end) {
                    body.slow(arcade.slowing(body.rim_speed(model.shape(body)), floor.grip(&parts[0])));
                }
                carrier.facing = DVec2::from_angle(body.angle);
            }
            outcome
        };
        self.carriers.par_chunks_mut(LEAST_TASK / 8).map(advance_some).reduce(Outcome::default, Outcome::merge)
    }

    /// Applies edits, and returns the index of one part of each body to remove. [`Bodies::seat`] must follow.
    pub fn edit(&mut self, edits: &Edits, balls: &mut Balls, model: &Model) -> Vec<usize> {
        let mut removed = Vec::new();
        for carrier in self.carriers.iter_mut().filter(|carrier| !carrier.is_gone) {
            let indices = || carrier.parts(&self.parts, model);
            if !indices().any(|index| edits.may_touch(balls.tags[index].id)) {
                continue;
            }
            let indices = Vec::from_iter(indices());
            let mut parts = Vec::from_iter(indices.iter().map(|&index| balls.get(index, &model.space)));
            removed.extend(edits.apply_to_body(&mut carrier.body, &mut parts, model).then_some(indices[0]));
            indices.into_iter().zip(&parts).for_each(|(index, part)| balls.set_motion_and_extras(index, part));
        }
        removed
    }

    /// Puts each part where its body is, and gives it that motion. Returns whether one has strayed.
    pub fn seat(&self, balls: &mut Balls, model: &Model, skin: f64) -> bool {
        let space = &model.space;
        let each = (&mut balls.tags, &mut balls.bank.records, &mut balls.bank.seconds, &mut balls.cold);
        let strays = each.into_par_iter().with_min_len(LEAST_TASK).map(|(tag, record, second, own)| {
            let Some(Carrier { body, facing, .. }) = tag.body.map(|number| &self.carriers[number as usize]) else {
                return false;
            };
            let shape = model.shape(body);
            let arm = facing.rotate(shape.parts[(tag.id - body.first_id) as usize].offset);
            let (velocity, lever) = (body.velocity_at(arm).as_vec2(), (arm / shape.inertia.sqrt()).as_vec2());
            record.motion = [velocity.x, velocity.y, body.spin as f32, record.motion[3]];
            *second = [0.0, 0.0, lever.x, lever.y];
            own.angle = angle_in_units(body.angle);

            let quanta = in_quanta(space.wrap(body.position + arm), space.quantum);
            let drift = space.offset(tag.anchor.as_dvec2() * space.quantum, quanta.as_dvec2() * space.quantum);
            let has_strayed = drift.length_squared() > (0.5 * skin).powi(2);
            if has_strayed {
                tag.set_anchor(quanta, &mut record.place, own);
            } else {
                record.place.low = (tag.anchor + (drift / space.quantum).as_i64vec2()).as_ivec2().to_array();
            }
            has_strayed
        });
        strays.reduce(|| false, |a, b| a || b)
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.carriers) + size_of_val(&*self.parts)
    }
}
