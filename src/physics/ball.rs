//! A ball, and how it moves under a force or a torque.

use std::f64::consts::{PI, TAU};

use glam::{DQuat, DVec2, DVec3};

use super::{floor::turned, model::Model, wall_set::Walls, walls};

/// Positions are measured from the world's lower left corner, so that moving a scene changes nothing.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Ball {
    // What every neighbour reads comes first, in one cache line.
    pub position: DVec2,
    pub radius: f64,
    pub velocity: DVec2,
    /// About z.
    pub spin: f64,
    /// Zero for a fixed ball; that of its body for a part.
    pub inverse_mass: f64,
    pub id: u32,
    pub material: u8,
    pub fixed: bool,
    /// For a part: the offset from its body's centre of mass, over the root of its moment of inertia.
    pub lever: DVec2,
    /// On a floor: the spin about x and y, as the velocity at which that would roll the ball.
    pub roll: DVec2,
    /// R²/I for a ball that contacts can roll, and otherwise zero.
    pub inverse_roll_mass: f64,
    pub mass: f64,
    /// The integral of `spin`.
    pub angle: f64,
    /// The number of the body that it is a part of.
    pub body: Option<u32>,
    /// Kept only on a floor and for parts.
    pub orientation: DQuat,
    /// A steady one, on its centre.
    pub force: DVec2,
    /// In place of its material's.
    pub color: Option<[u8; 3]>,
}

/// The sum of what acts on a ball through its contacts.
#[derive(Clone, Copy, Debug, Default)]
pub struct Load {
    pub force: DVec2,
    pub torque: f64,
    /// The torque about x and y, as the force that changes `Ball::roll`.
    pub tumble: DVec2,
}

impl std::ops::AddAssign for Load {
    fn add_assign(&mut self, other: Self) {
        self.force += other.force;
        self.torque += other.torque;
        self.tumble += other.tumble;
    }
}

impl Ball {
    /// Fills in what follows from its mass and its material's `inertia`. `is_arcade` is `None` with no floor.
    pub fn prepared(mut self, inertia: f64, is_arcade: Option<bool>) -> Self {
        self.inverse_mass = if self.fixed { 0.0 } else { 1.0 / self.mass };
        match is_arcade {
            Some(true) => self.roll_perfectly(),
            Some(false) => self.inverse_roll_mass = self.inverse_mass / inertia,
            None => self.orientation = DQuat::IDENTITY,
        }
        self
    }

    pub fn has_extras(&self) -> bool {
        self.force != DVec2::ZERO || self.color.is_some()
    }

    /// Whether it moves by itself: neither fixed nor a part of a body.
    pub fn is_free(&self) -> bool {
        !self.fixed && self.body.is_none()
    }

    /// Fixed balls never push each other, nor do the parts of one body.
    pub fn can_touch(&self, other: &Self) -> bool {
        !(self.fixed && other.fixed) && (self.body.is_none() || self.body != other.body)
    }

    /// The inverse of the mass that a push along `normal` meets.
    pub fn mobility(&self, normal: DVec2) -> f64 {
        self.inverse_mass + self.lever.perp_dot(normal).powi(2)
    }

    pub fn moment_of_inertia(&self, model: &Model) -> f64 {
        model.material(self).inertia * self.mass * self.radius * self.radius
    }

    /// How it is turned, in a side view too.
    pub fn attitude(&self, model: &Model) -> DQuat {
        if model.floor.is_some() { self.orientation } else { DQuat::from_rotation_z(self.angle) }
    }

    pub fn angular_velocity(&self) -> DVec3 {
        (self.roll.perp() / self.radius).extend(self.spin)
    }

    pub fn accelerate(&mut self, load: Load, model: &Model, dt: f64) {
        let material = model.material(self);
        let slip_before = self.velocity - self.roll;
        let mut change = (model.gravity + load.force * self.inverse_mass) * dt;
        if model.air_density > 0.0 {
            // Drag is taken at the new velocity, which is stable however light the ball is.
            let drag =
                model.drag(material) * self.radius * self.radius * self.inverse_mass * self.velocity.length() * dt;
            change = (change - drag * self.velocity) / (1.0 + drag);
        }
        self.velocity += change;
        self.spin += load.torque / self.moment_of_inertia(model) * dt;
        if let Some(floor) = &model.floor {
            self.roll += load.tumble * self.inverse_roll_mass * dt;
            floor.rub(self, slip_before, material.inertia, dt);
        }
    }

    /// As it would be a part of a step later if nothing acted on it. Short of a wall that it would run into, it stays.
    pub fn coasted(mut self, seconds: f64, walls: &Walls, model: &Model) -> Self {
        let travel = self.velocity * seconds;
        if walls::sweep(&self, (travel, seconds), 0.0, walls, model).is_none() {
            self.position = model.space.wrap(self.position + travel);
        }
        self.angle = wrap_angle(self.angle + self.spin * seconds);
        self.orientation = turned(self.orientation, self.angular_velocity() * seconds);
        self
    }

    /// Under the arcade rule, the velocity alone says how a ball turns.
    pub fn roll_perfectly(&mut self) {
        (self.roll, self.spin) = (self.velocity, 0.0);
    }
}

/// The same angle in (-π, π].
pub fn wrap_angle(angle: f64) -> f64 {
    if angle > -PI && angle <= PI {
        return angle;
    }
    let turned = angle.rem_euclid(TAU);
    if turned > PI { turned - TAU } else { turned }
}
