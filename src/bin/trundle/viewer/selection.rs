//! The ball or the body that is being studied.

use std::collections::VecDeque;

use glam::DVec2;
use trundle::{BallState, BodyState, Simulation};

const LONGEST_TRAIL: usize = 1500;

pub struct Selection {
    pub ball: BallState,
    pub body: Option<BodyState>,
    /// The time of `ball` and `body`.
    pub time: f64,
    /// The sum of all forces, as the mean since the reading before.
    pub force: Option<DVec2>,
    /// The path of the centre of mass.
    pub trail: VecDeque<DVec2>,
}

impl Selection {
    /// Selects a ball that [`Simulation::latest_drawn`] has just given.
    pub fn of((ball, time): (BallState, f64), simulation: &Simulation) -> Self {
        Self { ball, body: simulation.body_of(&ball), time, force: None, trail: VecDeque::new() }
    }

    pub fn update(&mut self, (ball, now): (BallState, f64), simulation: &Simulation) {
        let (center, velocity, time) = (self.center(), self.velocity(), self.time);
        (self.ball, self.body, self.time) = (ball, simulation.body_of(&ball), now);
        if self.time > time {
            self.force = Some(self.mass() * (self.velocity() - velocity) / (self.time - time));
        }
        if self.trail.back().is_none_or(|last| last.distance(center) > 0.05 * ball.radius) {
            self.trail.push_back(center);
            self.trail.drain(..self.trail.len().saturating_sub(LONGEST_TRAIL));
        }
    }

    /// The centre of mass.
    pub fn center(&self) -> DVec2 {
        self.body.map_or(self.ball.position, |body| body.center_of_mass)
    }

    pub fn velocity(&self) -> DVec2 {
        self.body.map_or(self.ball.velocity, |body| body.velocity)
    }

    pub fn mass(&self) -> f64 {
        self.body.map_or(self.ball.mass, |body| body.mass)
    }

    /// What to add to its place to make up for the age of the reading.
    pub fn drift(&self, simulation: &Simulation) -> DVec2 {
        self.velocity() * (simulation.time_at(simulation.steps()) - self.time)
    }

    /// Spin times radius, which equals the speed while it rolls. On a floor, only the spin about level axes counts.
    pub fn rim_speed(&self, has_floor: bool) -> f64 {
        self.ball.radius
            * if has_floor && self.body.is_none() { self.ball.spin_xy.length() } else { self.ball.spin.abs() }
    }
}
