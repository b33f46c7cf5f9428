//! How a free ball moves under a force and a torque. `accelerate` in `shaders/step/step.wgsl` is the twin.

use glam::DQuat;

use super::walls;
use crate::contact::Load;
use crate::model::{Ball, Influence, Model, Walls, floor::turned, wrap_angle};

impl Ball {
    pub fn moment_of_inertia(&self, model: &Model) -> f64 {
        model.material(self).inertia * self.mass * self.radius * self.radius
    }

    /// How it is turned, in a side view too.
    pub fn attitude(&self, model: &Model) -> DQuat {
        if model.floor.is_some() { self.orientation } else { DQuat::from_rotation_z(self.angle) }
    }

    pub fn accelerate(&mut self, load: Load, model: &Model, dt: f64) {
        let material = model.material(self);
        let slip_before = self.velocity - self.roll;
        let Influence { acceleration, wind } = model.influence_at(self.position);
        let mut change = (model.gravity + acceleration + load.force * self.inverse_mass) * dt;
        if model.air_density > 0.0 {
            // Drag is taken at the new velocity, which is stable however light the ball is.
            let airspeed = self.velocity - wind;
            let drag = model.drag(material) * self.radius * self.radius * self.inverse_mass * airspeed.length() * dt;
            change = (change - drag * airspeed) / (1.0 + drag);
        }
        self.velocity += change;
        self.spin += load.torque / self.moment_of_inertia(model) * dt;
        if let Some(floor) = &model.floor {
            self.roll += load.tumble * self.inverse_roll_mass * dt;
            floor.rub(self, slip_before, material.inertia, dt);
        }
    }

    /// The ball a part of a step later, if nothing acted on it. It stays put if it would run into a wall.
    pub fn coasted(mut self, seconds: f64, walls: &Walls, model: &Model) -> Self {
        let travel = self.velocity * seconds;
        if walls::sweep(&self, (travel, seconds), 0.0, walls, model).is_none() {
            self.position = model.space.wrap(self.position + travel);
        }
        self.angle = wrap_angle(self.angle + self.spin * seconds);
        self.orientation = turned(self.orientation, self.angular_velocity() * seconds);
        self
    }
}
