//! What a stepper notes for a host that listens. `shaders/shared/events.wgsl` is the twin.

use glam::DVec2;

use super::walls::{Bounce, WallOverlap};
use crate::contact::{MaterialPair, Touch};
use crate::model::zones::{Set, members};
use crate::model::{Ball, Model, Walls};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An impact with the ball of this id.
    Impact(u32),
    /// An impact with the wall of this wall id.
    WallImpact(u32),
    /// The index of a sensor, and the way as `Zones::passages` gives it.
    Passage(u32, bool),
    Gone,
    /// A chosen ball's new contact, with the ball of this id or the wall of this wall id.
    Touch(u32),
    WallTouch(u32),
    /// A joint has broken. Its index stands in place of the ball's id.
    Broke,
}

#[derive(Clone, Copy, Debug)]
pub struct RawEvent {
    /// How many steps were done before the one in which it happened.
    pub step: u64,
    pub ball: u32,
    pub cause: Cause,
    /// Where it happened, if that matters.
    pub point: DVec2,
    /// An impact's speed of approach, or a touch's impulse.
    pub size: f64,
    pub normal: DVec2,
}

/// What a ball has just met.
pub struct Encounter {
    pub cause: Cause,
    /// The unit normal, which points to the ball.
    pub normal: DVec2,
    pub overlap: f64,
    pub velocity: DVec2,
    pub restitution: f64,
    pub kick: f64,
    /// The reduced mass.
    pub mass: f64,
    /// Whether what the ball has met is one of the chosen.
    pub is_chosen: bool,
}

impl Encounter {
    pub fn of_bounce(&Bounce { normal, velocity, wall_id, restitution, kick }: &Bounce, ball: &Ball) -> Self {
        let (cause, mass) = (Cause::WallImpact(wall_id), 1.0 / ball.inverse_mass);
        Self { cause, normal, overlap: 0.0, velocity, restitution, kick, mass, is_chosen: false }
    }

    fn of_touch(cause: Cause, touch: &Touch, velocity: DVec2, is_chosen: bool) -> Self {
        let (Touch { normal, overlap, mass, .. }, MaterialPair { restitution, kick, .. }) =
            (*touch, touch.coefficients.materials);
        Self { cause, normal, overlap, velocity, restitution, kick, mass, is_chosen }
    }

    pub fn of_wall(found: &WallOverlap, touch: &Touch, walls: &Walls) -> Self {
        Self::of_touch(Cause::WallImpact(walls[found.piece].wall_id), touch, found.surface.velocity, false)
    }
}

impl RawEvent {
    pub fn new(step: u64, ball: u32, cause: Cause) -> Self {
        Self { step, ball, cause, point: DVec2::ZERO, size: 0.0, normal: DVec2::ZERO }
    }

    /// The events of a contact's first step: an impact, if it is hard enough to report or the two were put on each other, and a
    /// touch, if either is chosen.
    pub fn of_impact(model: &Model, step: u64, ball: &Ball, met: Encounter) -> impl Iterator<Item = Self> + use<> {
        let events = model.least_impact.map(|least_speed| {
            let approach = (met.velocity - ball.velocity).dot(met.normal);
            let (point, speed) = (ball.position - ball.radius * met.normal, approach.max(0.0));
            let was_put = met.overlap > model.least_reported_overlap() + 2.0 * approach.abs() * model.law.time_step;
            let impact = Self { point, size: speed, ..Self::new(step, ball.id, met.cause) };
            let cause = match met.cause {
                Cause::WallImpact(wall_id) => Cause::WallTouch(wall_id),
                Cause::Impact(other) => Cause::Touch(other),
                other => other,
            };
            let touch = Self {
                cause,
                size: met.mass * ((1.0 + met.restitution) * speed + met.kick),
                normal: met.normal,
                ..impact
            };
            [
                (speed >= least_speed || was_put).then_some(impact),
                (met.is_chosen || model.chosen.has(ball)).then_some(touch),
            ]
        });
        events.into_iter().flatten().flatten()
    }

    pub fn between(model: &Model, step: u64, [first, second]: [&Ball; 2]) -> impl Iterator<Item = Self> + use<> {
        let (touch, is_chosen) = (model.pair_touch([first, second], None), model.chosen.has(second));
        Self::of_impact(
            model,
            step,
            first,
            Encounter::of_touch(Cause::Impact(second.id), &touch, second.velocity, is_chosen),
        )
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
            Cause::Touch(other) => (self.ball, 2, other),
            Cause::WallTouch(wall_id) => (self.ball, 3, wall_id),
            Cause::Passage(..) | Cause::Gone => (self.ball, 4, 0),
            Cause::Broke => (u32::MAX, 5, self.ball),
        }
    }
}
