//! What a host may ask of a stepper, and hears back some time later.

use std::sync::Arc;

use glam::DVec2;

use crate::{
    Event,
    measure::Reading,
    physics::{
        ball::Ball,
        incident::Incident,
        model::{Model, Space},
    },
};

/// A host that listens and never collects loses events past this many, and not its memory.
const MOST_EVENTS: usize = 1 << 20;

#[derive(Clone, Debug)]
pub enum Question {
    /// How these balls are, in rising order of id.
    Watch(Arc<[u32]>),
    /// Which ball covers a point.
    Pick(DVec2),
    Measure,
}

#[derive(Default)]
pub struct News {
    pub events: Vec<Event>,
    /// How many more there were.
    pub missed: u64,
    /// The ids last asked about, and those of the balls that are present.
    pub watched: Option<(Arc<[u32]>, Vec<Ball>)>,
    pub reading: Option<Reading>,
}

impl News {
    /// Takes the incidents of some whole steps, in any order.
    pub fn note(&mut self, model: &Model, mut incidents: Vec<Incident>) {
        incidents.sort_by_key(|it| (it.step, it.ball, it.cause));
        let kept = incidents.len().min(MOST_EVENTS.saturating_sub(self.events.len()));
        self.missed += (incidents.len() - kept) as u64;
        self.events.extend(incidents[..kept].iter().map(|incident| Event::of(incident, model)));
    }

    pub fn note_pick(&mut self, model: &Model, point: DVec2, ball: Option<u32>) {
        self.events.push(Event::Picked { point: model.space.origin + point, ball });
    }
}

impl Question {
    /// The lowest id among the balls that cover a point.
    pub fn pick(space: &Space, point: DVec2, balls: impl Iterator<Item = Ball>) -> Option<u32> {
        balls.filter(|ball| space.offset(point, ball.position).length() <= ball.radius).map(|ball| ball.id).min()
    }
}
