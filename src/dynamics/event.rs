//! What a host hears of a running simulation.

use std::sync::Arc;

use glam::DVec2;

use super::{Cause, RawEvent};
use crate::{model::Model, scene::Scope};

/// Something that has happened: see [`Simulation::events`](crate::Simulation::events). Each `time` is
/// that of the start of its step, and each `ball` an id.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Event {
    /// Two balls have met at a `point`, at this `speed` of approach. `ball` is the lower id.
    #[non_exhaustive]
    Impact { time: f64, ball: u32, other: u32, point: DVec2, speed: f64 },
    /// A ball has met a `wall`, or a bar of the body of that name. Either may have no name.
    #[non_exhaustive]
    WallImpact { time: f64, ball: u32, wall: Option<Arc<str>>, point: DVec2, speed: f64 },
    /// A ball's centre has come into a `sensor`'s region: it has moved there, or was added, emitted or placed there.
    #[non_exhaustive]
    Entered { time: f64, ball: u32, sensor: Arc<str> },
    /// A ball's centre is no longer in a `sensor`'s region: it has moved out, or was placed elsewhere, or has gone.
    #[non_exhaustive]
    Left { time: f64, ball: u32, sensor: Arc<str> },
    /// A ball's centre has crossed a `sensor`'s line: `forward` if from its left to its right.
    #[non_exhaustive]
    Crossed { time: f64, ball: u32, sensor: Arc<str>, forward: bool },
    /// A ball has gone into a sink, or over an open edge.
    #[non_exhaustive]
    Gone { time: f64, ball: u32 },
    /// The answer to [`Simulation::pick`](crate::Simulation::pick): the lowest id that covers the `point`.
    #[non_exhaustive]
    Picked { point: DVec2, ball: Option<u32> },
    /// A ball that you [listen to](crate::Simulation::listen_to) has begun to touch an `other` ball, of which `ball` is the lower id, or
    /// else a `wall` or a bar. The unit `normal` points to `ball`. The `impulse` is that of the whole bounce, if nothing else interferes.
    #[non_exhaustive]
    Touched {
        time: f64,
        ball: u32,
        other: Option<u32>,
        wall: Option<Arc<str>>,
        point: DVec2,
        normal: DVec2,
        impulse: f64,
    },
    /// The two of an [`Event::Touched`] touch no more, or one has gone. That is looked for at the end of each advance, whose `time`
    /// this has. The `normal` is the last that they were seen with.
    #[non_exhaustive]
    Parted { time: f64, ball: u32, other: Option<u32>, wall: Option<Arc<str>>, normal: DVec2 },
    /// A `joint` or a bond has broken at a `point`. It may have no name.
    #[non_exhaustive]
    Broke { time: f64, joint: Option<Arc<str>>, point: DVec2 },
    /// So many events, a `count`, found no room: they came too fast, or were left too long.
    #[non_exhaustive]
    Missed { count: u64 },
}

impl Event {
    pub(crate) fn of(&RawEvent { step, ball, cause, point, size: speed, normal }: &RawEvent, model: &Model) -> Self {
        let (time, point) = (model.time_at(step), model.space.origin + model.space.wrap(point));
        match cause {
            Cause::Impact(other) => Self::Impact { time, ball, other, point, speed },
            Cause::WallImpact(wall_id) => Self::WallImpact { time, ball, wall: model.wall_name(wall_id), point, speed },
            Cause::Touch(other) => {
                Self::Touched { time, ball, other: Some(other), wall: None, point, normal, impulse: speed }
            }
            Cause::WallTouch(wall_id) => {
                Self::Touched { time, ball, other: None, wall: model.wall_name(wall_id), point, normal, impulse: speed }
            }
            Cause::Broke => {
                Self::Broke { time, joint: model.machine.joints[ball as usize].name.as_deref().map(Into::into), point }
            }
            Cause::Gone => Self::Gone { time, ball },
            Cause::Passage(index, forward) => {
                let crate::scene::Sensor { name: sensor, scope } = model.zones.sensors[index as usize].clone();
                match scope {
                    Scope::Line(_) => Self::Crossed { time, ball, sensor, forward },
                    Scope::Region(_) if forward => Self::Entered { time, ball, sensor },
                    Scope::Region(_) => Self::Left { time, ball, sensor },
                }
            }
        }
    }
}
