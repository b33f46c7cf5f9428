//! What a stepper notes for a host that listens. `shaders/incidents.wgsl` is the twin.

use glam::DVec2;

use super::{ball::Ball, model::Model};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    /// With the ball of this id.
    Impact(u32),
    /// With the wall of this gauge.
    WallImpact(u32),
    /// The index of a sensor, and the way as `Zones::passages` gives it.
    Passage(u32, bool),
    Gone,
}

#[derive(Clone, Copy, Debug)]
pub struct Incident {
    /// How many steps were done before the one in which it happened.
    pub step: u64,
    pub ball: u32,
    pub cause: Cause,
    /// Of an impact, as is the speed of approach.
    pub point: DVec2,
    pub speed: f64,
}

impl Incident {
    pub fn new(step: u64, ball: u32, cause: Cause) -> Self {
        Self { step, ball, cause, point: DVec2::ZERO, speed: 0.0 }
    }

    /// For a contact's first step, if it is hard enough to tell of. The `normal` leads to the ball.
    pub fn of_impact(model: &Model, step: u64, ball: &Ball, cause: Cause, normal: DVec2, other: DVec2) -> Option<Self> {
        let (point, speed) = (ball.position - ball.radius * normal, (other - ball.velocity).dot(normal));
        (speed >= model.least_impact?).then_some(Self { step, ball: ball.id, cause, point, speed })
    }

    pub fn between(model: &Model, step: u64, [first, second]: [&Ball; 2]) -> Option<Self> {
        let normal = model.space.offset(second.position, first.position).normalize_or(DVec2::X);
        Self::of_impact(model, step, first, Cause::Impact(second.id), normal, second.velocity)
    }
}
