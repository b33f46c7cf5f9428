//! What a stepper notes for a host that listens. `shaders/shared/events.wgsl` is the twin.

use glam::DVec2;

use super::walls::Bounce;
use crate::model::zones::{Set, members};
use crate::model::{Ball, Model};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An impact with the ball of this id.
    Impact(u32),
    /// An impact with the wall of this wall id.
    WallImpact(u32),
    /// The index of a sensor, and the way as `Zones::passages` gives it.
    Passage(u32, bool),
    Gone,
}

#[derive(Clone, Copy, Debug)]
pub struct RawEvent {
    /// How many steps were done before the one in which it happened.
    pub step: u64,
    pub ball: u32,
    pub cause: Cause,
    /// An impact's point and its speed of approach. Other events leave them zero.
    pub point: DVec2,
    pub speed: f64,
}

/// What a ball has just met.
pub struct Encounter {
    pub cause: Cause,
    /// The unit normal, which points to the ball.
    pub normal: DVec2,
    pub overlap: f64,
    pub velocity: DVec2,
}

impl From<&Bounce> for Encounter {
    fn from(&Bounce { normal, velocity, wall_id, .. }: &Bounce) -> Self {
        Self { cause: Cause::WallImpact(wall_id), normal, overlap: 0.0, velocity }
    }
}

impl RawEvent {
    pub fn new(step: u64, ball: u32, cause: Cause) -> Self {
        Self { step, ball, cause, point: DVec2::ZERO, speed: 0.0 }
    }

    /// The event of a contact's first step, if it is hard enough to report or the two were put on each other.
    pub fn of_impact(model: &Model, step: u64, ball: &Ball, met: Encounter) -> Option<Self> {
        let (least_speed, approach) = (model.least_impact?, (met.velocity - ball.velocity).dot(met.normal));
        let (point, speed) = (ball.position - ball.radius * met.normal, approach.max(0.0));
        let was_put = met.overlap > model.least_reported_overlap() + 2.0 * approach.abs() * model.law.time_step;
        (speed >= least_speed || was_put).then_some(Self { step, ball: ball.id, cause: met.cause, point, speed })
    }

    pub fn between(model: &Model, step: u64, [first, second]: [&Ball; 2]) -> Option<Self> {
        let offset = model.space.offset(second.position, first.position);
        let (normal, overlap) = (offset.normalize_or(DVec2::X), first.radius + second.radius - offset.length());
        let met = Encounter { cause: Cause::Impact(second.id), normal, overlap, velocity: second.velocity };
        Self::of_impact(model, step, first, met)
    }

    /// The regions that a ball leaves and enters when it is put from one place to another. `None` is
    /// nowhere: before it is added, or after it has gone.
    pub fn of_jump(
        model: &Model,
        step: u64,
        ball: &Ball,
        places: [Option<DVec2>; 2],
    ) -> impl Iterator<Item = Self> + use<> {
        let is_heard = model.least_impact.is_some() && !ball.fixed;
        let [before, after]: [Set; 2] =
            places.map(|it| it.filter(|_| is_heard).map_or(0, |it| model.zones.regions_at(it)));
        let id = ball.id;
        members(before ^ after)
            .map(move |sensor| Self::new(step, id, Cause::Passage(sensor as u32, after >> sensor & 1 != 0)))
    }

    /// A ball that a step takes away first leaves the regions that it is in.
    pub fn of_loss(model: &Model, step: u64, ball: &Ball) -> impl Iterator<Item = Self> + use<> {
        let gone = model.least_impact.map(|_| Self::new(step, ball.id, Cause::Gone));
        Self::of_jump(model, step, ball, [Some(ball.position), None]).chain(gone)
    }

    /// Sorts a ball's impacts among themselves, since threads note them in any order. One thread
    /// notes the rest, in the order in which they happen.
    pub fn order(&self) -> (u32, u8, u32) {
        match self.cause {
            Cause::Impact(other) => (self.ball, 0, other),
            Cause::WallImpact(wall_id) => (self.ball, 1, wall_id),
            Cause::Passage(..) | Cause::Gone => (self.ball, 2, 0),
        }
    }
}
