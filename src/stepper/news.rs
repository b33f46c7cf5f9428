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
    /// Which ball covers a point, or failing that comes within some slack of it.
    Pick {
        point: DVec2,
        slack: f64,
    },
    Measure,
}

#[derive(Default)]
pub struct News {
    pub events: Vec<Event>,
    /// How many more there were.
    pub missed: u64,
    /// The ids last asked about, those of the balls that are present, and the time.
    pub watched: Option<(Arc<[u32]>, Vec<Ball>, f64)>,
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
    /// The least of these ranks over all balls holds the id of the one that is picked.
    pub fn pick_rank(space: &Space, (point, slack): (DVec2, f64), ball: &Ball) -> Option<(bool, u32)> {
        let gap = space.offset(point, ball.position).length() - ball.radius;
        (gap <= slack).then_some((gap > 0.0, ball.id))
    }

    pub fn pick(space: &Space, aim: (DVec2, f64), balls: &[Ball]) -> Option<u32> {
        balls.iter().filter_map(|ball| Self::pick_rank(space, aim, ball)).min().map(|(_, id)| id)
    }
}
