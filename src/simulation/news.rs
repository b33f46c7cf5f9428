//! What comes back from a simulation with no wait: chosen balls, and events.

use std::collections::BTreeMap;

use glam::DVec2;

use super::Simulation;
use crate::{
    Backend, BallState, BodyState, Error, Event, Result,
    measure::Reading,
    physics::{body::Body, model::Model},
    stepper::{Change, Pace, Question},
};

/// A ball is watched until it has not been asked about for this many advances.
const PATIENCE: u64 = 600;

#[derive(Default)]
pub struct Watched {
    /// The advance at which each was last asked about, and what is known of it.
    balls: BTreeMap<u32, (u64, Option<BallState>)>,
    advances: u64,
    /// That of what is known.
    time: f64,
}

impl Simulation {
    /// A ball as it was at a recent advance, without waiting. From the first call for an id, each
    /// advance sends for that ball. So on a GPU this is `None` for a frame or two, as it is once the ball has gone.
    pub fn latest(&mut self, id: u32) -> Option<BallState> {
        self.collect_watched();
        let is_new = !self.watched.balls.contains_key(&id);
        self.watched.balls.entry(id).or_default().0 = self.watched.advances;
        if is_new && self.backend() != Backend::Gpu {
            // A failure comes back from the next advance.
            self.ask(Question::Watch([id].into())).ok()?;
            self.collect_watched();
        }
        self.watched.balls[&id].1
    }

    /// The time of what [`Simulation::latest`] last gave.
    pub(crate) fn latest_time(&self) -> f64 {
        self.watched.time
    }

    /// The body that a ball is a part of, as it was at the same moment.
    pub(crate) fn body_of(&self, ball: &BallState) -> Option<BodyState> {
        let body = &self.bodies[self.bodies.binary_search_by_key(&ball.body?, |body| body.number).ok()?];
        let shape = self.model.shape(body);
        let arm = DVec2::from_angle(ball.angle).rotate(shape.parts[(ball.id - body.first_id) as usize].offset);
        let (position, velocity) =
            (ball.position - self.model.space.origin - arm, ball.velocity - ball.spin * arm.perp());
        Some(BodyState::of(&Body { position, velocity, angle: ball.angle, spin: ball.spin, ..*body }, &self.model))
    }

    pub(super) fn ask_after_watched(&mut self) -> Result<()> {
        self.collect_watched();
        let Watched { balls, advances, .. } = &mut self.watched;
        *advances += 1;
        balls.retain(|_, (asked, _)| *asked + PATIENCE >= *advances);
        let ids: std::sync::Arc<[u32]> = balls.keys().copied().collect();
        if ids.is_empty() { Ok(()) } else { self.ask(Question::Watch(ids)) }
    }

    fn collect_watched(&mut self) {
        let Some((ids, balls, time)) = self.stepper.news().watched.take() else { return };
        self.watched.time = time;
        let states = balls.iter().map(|ball| (ball.id, Some(BallState::of(ball, &self.model))));
        for (id, state) in ids.iter().map(|&id| (id, None)).chain(states) {
            self.watched.balls.entry(id).and_modify(|(_, known)| *known = state);
        }
    }

    /// From now on, notes what sensors see, the balls that go, and the impacts that are at least this
    /// fast. With `f64::INFINITY` it notes no impacts.
    pub fn listen(&mut self, least_impact_speed: f64) -> Result<()> {
        if least_impact_speed.is_nan() || least_impact_speed < 0.0 {
            return Err(Error::input(format!(
                "the least speed of an impact must be zero or more, not {least_impact_speed}"
            )));
        }
        self.adopt(Model { least_impact: Some(least_impact_speed.min(f32::MAX.into())), ..Model::clone(&self.model) })
    }

    /// Asks which ball covers a point. The answer is an [`Event::Picked`], whether or not you listen.
    pub fn pick(&mut self, point: impl Into<DVec2>) -> Result<()> {
        let point = point.into();
        if !point.is_finite() {
            return Err(Error::input(format!("a point must be finite, not {point}")));
        }
        self.pick_within(point, 0.0)
    }

    pub(crate) fn pick_within(&mut self, point: DVec2, slack: f64) -> Result<()> {
        self.ask(Question::Pick { point: point - self.model.space.origin, slack })
    }

    /// Takes the events that have arrived, in the order in which they happened, without waiting. On a
    /// GPU they are a frame or so late; after a [`Simulation::snapshot`], all are there.
    pub fn events(&mut self) -> Result<Vec<Event>> {
        self.stepper.work(Pace::Submit)?;
        let news = self.stepper.news();
        let (mut events, count) = (std::mem::take(&mut news.events), std::mem::take(&mut news.missed));
        events.extend((count > 0).then_some(Event::Missed { count }));
        Ok(events)
    }

    /// Waits for one row of measurements, of the last whole step. The state stays where it is.
    pub(crate) fn read(&mut self) -> Result<Reading> {
        self.flush()?;
        self.stepper.read()
    }

    pub(crate) fn ask(&mut self, question: Question) -> Result<()> {
        self.flush()?;
        self.stepper.change(Change::Ask(question))
    }
}
