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
    /// How these balls are, in rising order of id. The `time` of asking may lie between two steps.
    Watch {
        ids: Arc<[u32]>,
        time: f64,
    },
    /// Which ball covers a point, or failing that comes within some slack of it.
    Pick {
        point: DVec2,
        slack: f64,
    },
    Measure,
}

/// The answer to [`Question::Watch`].
pub struct Sighting {
    pub ids: Arc<[u32]>,
    pub time: f64,
    /// Those that were present after the last whole `step`, under that step's `model`, in the order of `ids`.
    pub balls: Vec<Ball>,
    pub step: u64,
    pub model: Arc<Model>,
}

#[derive(Default)]
pub struct News {
    pub events: Vec<Event>,
    /// How many more there were.
    pub missed: u64,
    pub watched: Option<Sighting>,
    pub reading: Option<Reading>,
}

impl News {
    /// Takes the incidents of one step, or of one change between steps.
    pub fn note(&mut self, model: &Model, mut incidents: Vec<Incident>) {
        incidents.sort_by_key(Incident::order);
        let kept = incidents.len().min(MOST_EVENTS.saturating_sub(self.events.len()));
        self.missed += (incidents.len() - kept) as u64;
        self.events.extend(incidents[..kept].iter().map(|incident| Event::of(incident, model)));
    }

    /// Notes the regions that new balls appear in.
    pub fn note_arrivals(&mut self, model: &Model, step: u64, balls: &[Ball]) {
        let entries = balls.iter().flat_map(|ball| Incident::of_jump(model, step, ball, [None, Some(ball.position)]));
        self.note(model, entries.collect());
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
