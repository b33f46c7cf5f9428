//! The count of the balls that have come, gone and crossed.

use crate::dynamics::{Cause, RawEvent};
use crate::model::zones::{Loss, Path, Set};
use crate::model::{Ball, Model};
use crate::scene::Scope;

/// A number of balls, and their mass.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Amount {
    pub count: i64,
    pub mass: f64,
}

impl Amount {
    pub fn add(&mut self, count: i64, mass: f64) {
        self.count += count;
        self.mass += mass;
    }
}

/// The balls that have come, gone and crossed so far.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Tally {
    pub emitted: u64,
    pub added: u64,
    /// The balls that have left over an open edge.
    pub escaped: u64,
    /// The balls that a sink has taken, or the host has removed.
    pub removed: u64,
    /// For each sensor with a line: those from its left to its right, less those the other way.
    pub crossings: Vec<Amount>,
}

impl Tally {
    pub fn lose(&mut self, loss: Loss) {
        *(if loss == Loss::Escaped { &mut self.escaped } else { &mut self.removed }) += 1;
    }

    /// Counts which of some `sensors` a ball sets off, on the `path` that has brought it to where it is.
    pub fn follow(
        &mut self,
        model: &Model,
        step: u64,
        ball: &Ball,
        (path, sensors): (&Path, Set),
        events: &mut Vec<RawEvent>,
    ) {
        for (sensor, is_forward) in model.zones.passages(path, sensors) {
            if matches!(model.zones.sensors[sensor].scope, Scope::Line(_)) {
                let sign = if is_forward { 1 } else { -1 };
                self.crossings[sensor].add(sign, sign as f64 * ball.mass);
            }
            let cause = Cause::Passage(sensor as u32, is_forward);
            events.extend(model.least_impact.map(|_| RawEvent::new(step, ball.id, cause)));
        }
    }
}
