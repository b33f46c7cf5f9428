//! Rigid bodies made of balls and point masses. `shaders/move_bodies.wgsl` is the twin.

use glam::{DMat3, DQuat, DVec2, DVec3, Vec3Swizzles};

use super::{
    ball::{Ball, Load, wrap_angle},
    floor::Floor,
    model::Model,
    wall_set::Walls,
    walls,
};

/// Rounds of the search for the way in which a body on a floor gives most easily.
const FRICTION_ROUNDS: usize = 4;
/// In that search, a slip counts as at least this share of what friction takes in a step.
const LEAST_SLIP: f64 = 0.02;

/// What bodies of one kind share. Lengths are measured from the centre of mass, at angle zero.
#[derive(Clone, Debug)]
pub struct BodyShape {
    pub mass: f64,
    pub inertia: f64,
    pub parts: Vec<ShapePart>,
    /// The distance to the furthest point of any ball.
    pub extent: f64,
    /// The sums of its steady forces that keep their direction, and that turn with it.
    pub world_force: DVec2,
    pub body_force: DVec2,
    /// Their torque is the dot product of this and (1, cos, sin) of the angle.
    pub torque: DVec3,
}

/// One of a body's balls.
#[derive(Clone, Copy, Debug)]
pub struct ShapePart {
    pub offset: DVec2,
    pub radius: f64,
    pub mass: f64,
    /// Its share of the body's weight on a floor.
    pub bearing: f64,
}

/// Its balls have the ids from `first_id` on, in the order of its shape's parts.
#[derive(Clone, Copy, Debug)]
pub struct Body {
    pub number: u32,
    pub shape: u32,
    pub first_id: u32,
    /// Of the centre of mass, as is the velocity.
    pub position: DVec2,
    pub velocity: DVec2,
    pub angle: f64,
    pub spin: f64,
}

impl Body {
    /// From the centre of mass to each ball.
    pub fn arms<'a>(&self, shape: &'a BodyShape) -> impl Iterator<Item = DVec2> + use<'a> {
        let facing = DVec2::from_angle(self.angle);
        shape.parts.iter().map(move |part| facing.rotate(part.offset))
    }

    pub fn velocity_at(&self, arm: DVec2) -> DVec2 {
        self.velocity + self.spin * arm.perp()
    }

    /// Takes an impulse in x and y, and an angular one in z.
    pub fn take(&mut self, impulse: DVec3, shape: &BodyShape) {
        self.velocity += impulse.xy() / shape.mass;
        self.spin += impulse.z / shape.inertia;
    }

    /// Puts its balls where it is, and gives them its motion.
    pub fn seat(&self, shape: &BodyShape, balls: &mut [Ball], space: &super::model::Space) {
        for (ball, arm) in balls.iter_mut().zip(self.arms(shape)) {
            ball.position = space.wrap(self.position + arm);
            ball.velocity = self.velocity_at(arm);
            (ball.angle, ball.spin) = (self.angle, self.spin);
            ball.orientation = DQuat::from_rotation_z(self.angle);
            ball.lever = arm / shape.inertia.sqrt();
        }
    }

    pub fn accelerate(&mut self, balls: &[Ball], loads: &[Load], model: &Model, dt: f64) {
        let shape = model.shape(self);
        let facing = DVec2::from_angle(self.angle);
        let force = shape.mass * model.gravity + shape.world_force + facing.rotate(shape.body_force);
        let mut sum = force.extend(shape.torque.dot(DVec3::new(1.0, facing.x, facing.y)));
        for ((ball, load), arm) in balls.iter().zip(loads).zip(self.arms(shape)) {
            let drag = model.drag(model.material(ball)) * ball.radius * ball.radius * ball.velocity.length();
            // As for a lone ball, drag is eased so that it can never reverse the motion.
            let mobility = balls.len() as f64 * (1.0 / shape.mass + arm.length_squared() / shape.inertia);
            sum += at(arm, load.force - ball.velocity * drag / (1.0 + drag * dt * mobility)) + DVec3::Z * load.torque;
        }
        self.take(sum * dt, shape);
        if let Some(floor) = model.floor.as_ref().filter(|floor| floor.arcade.is_none()) {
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

    pub fn slow(&mut self, factor: f64) {
        self.velocity *= factor;
        self.spin *= factor;
    }

    /// No point of the body is faster than this.
    pub fn rim_speed(&self, shape: &BodyShape) -> f64 {
        self.velocity.length() + self.spin.abs() * shape.extent
    }

    /// Moves it, unless that would take a ball's centre through a wall: then it bounces where it is.
    pub fn travel(&mut self, balls: &[Ball], clearances: &[f64], walls: &Walls, model: &Model, dt: f64) {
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
                let walls::Bounce { normal, restitution, .. } = bounce;
                let approach = bounce.approach(self.velocity_at(arm));
                let mobility = 1.0 / shape.mass + arm.perp_dot(normal).powi(2) / shape.inertia;
                self.position = model.space.wrap(self.position + bounce.velocity * dt);
                // A ball can also swing into a wall that it is not yet moving towards.
                return if approach > 0.0 {
                    self.take(at(arm, normal * (1.0 + restitution) * approach / mobility), shape)
                } else {
                    self.slow(-restitution)
                };
            }
        }
        *self = Self { position: model.space.wrap(self.position + self.velocity * dt), ..moved };
    }
}

/// A force, and its torque when it acts at the end of an arm.
pub fn at(arm: DVec2, force: DVec2) -> DVec3 {
    force.extend(arm.perp_dot(force))
}
