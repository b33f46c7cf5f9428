//! How a rigid body moves. `shaders/step/move_bodies.wgsl` is the twin.

use glam::{DMat3, DVec2, DVec3, Vec3Swizzles};

use super::walls;
use crate::contact::Load;
use crate::model::{Ball, Body, BodyShape, Model, Walls, at, floor::Floor, wrap_angle};

/// Rounds of the search for the way in which a body on a floor gives most easily.
pub const FRICTION_ROUNDS: usize = 4;
/// In that search, a slip counts as at least this share of what friction takes in a step.
pub const LEAST_SLIP: f64 = 0.02;

impl Body {
    pub fn accelerate(&mut self, balls: &[Ball], loads: &[Load], model: &Model, dt: f64) {
        let shape = model.shape(self);
        let facing = DVec2::from_angle(self.angle);
        let pull = model.gravity + model.influence_at(self.position).acceleration;
        let force = shape.mass * pull + shape.world_force + facing.rotate(shape.body_force);
        let mut sum = force.extend(shape.torque.dot(DVec3::new(1.0, facing.x, facing.y)));
        for ((ball, load), arm) in balls.iter().zip(loads).zip(self.arms(shape)) {
            let airspeed = ball.velocity - model.influence_at(ball.position).wind;
            let drag = model.drag(model.material(ball)) * ball.radius * ball.radius * airspeed.length();
            // As for a lone ball, drag is eased so that it can never reverse the motion.
            let mobility = balls.len() as f64 * (1.0 / shape.mass + arm.length_squared() / shape.inertia);
            sum += at(arm, load.force - airspeed * drag / (1.0 + drag * dt * mobility)) + DVec3::Z * load.torque;
        }
        self.take(sum * dt, shape);
        if let Some(floor) = model.floor.as_ref().filter(|floor| floor.arcade.is_none() && self.has_balls()) {
            self.rub(shape, balls, floor, dt);
        }
    }

    /// Each ball slides on the floor under its share of the weight, and resists spin about itself.
    /// Friction is taken at the new motion, so that a body can stop, or pivot about a part that grips.
    fn rub(&mut self, shape: &BodyShape, balls: &[Ball], floor: &Floor, dt: f64) {
        // With spin as the speed at this radius, the energy per unit of mass is half a square.
        let gyration = (shape.inertia / shape.mass).sqrt();
        let before = self.velocity.extend(self.spin * gyration);
        // For a motion: the dashpots that would rub it as hard as friction does, and the work of that.
        let resist = |motion: DVec3| {
            let (mut dashpots, mut work) = (DMat3::ZERO, 0.0);
            for ((ball, part), arm) in balls.iter().zip(&shape.parts).zip(self.arms(shape)) {
                let (grip, lever) = (floor.grip(ball), arm.perp() / gyration);
                // Sliding in x, spinning in y.
                let caps = floor.pressing * dt * DVec2::new(grip.friction, grip.spin_friction * ball.radius / gyration);
                let slips = DVec2::new((motion.xy() + motion.z * lever).length(), motion.z.abs());
                let rates = part.bearing * caps / slips.max(LEAST_SLIP * caps).max(DVec2::splat(1e-20));
                let last = lever.extend(lever.length_squared());
                dashpots +=
                    DMat3::from_cols(DVec3::new(1.0, 0.0, lever.x), DVec3::new(0.0, 1.0, lever.y), last) * rates.x;
                dashpots.z_axis.z += rates.y;
                work += part.bearing * caps.dot(slips);
            }
            (dashpots, work)
        };
        let mut change = DVec3::ZERO;
        for _ in 0..FRICTION_ROUNDS {
            let (dashpots, _) = resist(before + change);
            change = -((DMat3::IDENTITY + dashpots).inverse() * (dashpots * before));
        }
        // Along the way that was found, friction is exact. It never adds energy, and it can leave none.
        let way = before + change;
        let left = 1.0 - (change.dot(way) + resist(way).1) / way.length_squared().max(1e-36);
        let after = way * left.max(0.0);
        (self.velocity, self.spin) = (after.xy(), after.z / gyration);
    }

    /// Moves it, unless that would take a ball's centre through a wall: then it bounces where it is, and this returns true.
    pub fn travel(&mut self, balls: &[Ball], clearances: &[f64], walls: &Walls, model: &Model, dt: f64) -> bool {
        let shape = model.shape(self);
        let moved = Self { angle: wrap_angle(self.angle + self.spin * dt), ..*self };
        for (((ball, &clearance), arm), new_arm) in
            balls.iter().zip(clearances).zip(self.arms(shape)).zip(moved.arms(shape))
        {
            let step = self.velocity * dt + new_arm - arm;
            if let Some(bounce) = walls::sweep(ball, (step, dt), clearance, walls, model) {
                // A moving wall takes the whole body along, so any of its balls may be crushed.
                let crush = |(ball, arm)| Some((walls::crush(ball, (bounce.velocity * dt, dt), walls, model)?, arm));
                let (bounce, arm) = balls.iter().zip(self.arms(shape)).find_map(crush).unwrap_or((bounce, arm));
                let walls::Bounce { normal, restitution, kick, .. } = bounce;
                let approach = bounce.approach(self.velocity_at(arm));
                let mobility = 1.0 / shape.mass + arm.perp_dot(normal).powi(2) / shape.inertia;
                self.position = model.space.wrap(self.position + bounce.velocity * dt);
                // A ball can also swing into a wall that it is not yet moving towards.
                if approach > 0.0 {
                    self.take(at(arm, normal * ((1.0 + restitution) * approach + kick) / mobility), shape);
                } else {
                    self.slow(-restitution);
                }
                return true;
            }
        }
        *self = Self { position: model.space.wrap(self.position + self.velocity * dt), ..moved };
        false
    }
}
