//! Sinks and sensors: what becomes of a ball by where its centre goes. `shaders/zones.wgsl` is the twin.

use glam::DVec2;

use super::{model::Space, walls::Shape};
use crate::scene::{Region, Scope, Sensor};

/// Measured from the world's corner, in whole quanta.
#[derive(Clone, Debug, Default)]
pub struct Zones {
    pub sinks: Vec<Region>,
    pub sensors: Vec<Sensor>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    /// Over an open edge.
    Escaped,
    /// By a sink, or on request.
    Removed,
}

/// A line's unit normal, which points to its left, has this many bits after the point on every backend.
pub const NORMAL_UNIT: f64 = (1 << 30) as f64;

pub fn line_normal([start, end]: [DVec2; 2]) -> DVec2 {
    ((end - start).normalize_or(DVec2::X).perp() * NORMAL_UNIT).round() / NORMAL_UNIT
}

impl Zones {
    /// What becomes of a ball that a step has brought to a point.
    pub fn loss(&self, space: &Space, point: DVec2) -> Option<Loss> {
        if space.has_escaped(point) {
            return Some(Loss::Escaped);
        }
        self.sinks.iter().any(|sink| sink.contains(point)).then_some(Loss::Removed)
    }

    /// The sensors that a move sets off, each with whether that is into its region, or over its line
    /// from left to right.
    pub fn passages(&self, space: &Space, from: DVec2, to: DVec2) -> impl Iterator<Item = (usize, bool)> {
        self.sensors.iter().enumerate().filter_map(move |(index, sensor)| match sensor.scope {
            Scope::Region(region) => {
                (region.contains(from) != region.contains(to)).then(|| (index, region.contains(to)))
            }
            Scope::Line(ends) => {
                let (middle, normal) = (space.snap(ends[0].midpoint(ends[1])), line_normal(ends));
                let before = space.offset(middle, from);
                let after = before + space.offset(from, to);
                let heights = [before, after].map(|offset| offset.dot(normal));
                let crossing = || space.offset(DVec2::ZERO, before.lerp(after, heights[0] / (heights[0] - heights[1])));
                let is_over = (heights[0] < 0.0) != (heights[1] < 0.0);
                (is_over && 2.0 * crossing().length() <= ends[0].distance(ends[1])).then_some((index, heights[1] < 0.0))
            }
        })
    }

    /// Whether anything can become of a ball that stays within a rectangle.
    pub fn may_act_within(&self, space: &Space, low: DVec2, high: DVec2) -> bool {
        let meets = |region: &Region| region.min.cmple(high).all() && region.max.cmpge(low).all();
        let may_set_off = |sensor: &Sensor| match sensor.scope {
            Scope::Region(region) => meets(&region) && !(region.contains(low) && region.contains(high)),
            Scope::Line([start, end]) => {
                Shape::Segment { start, end }.distance(low.midpoint(high)) <= low.distance(high)
            }
        };
        let has_zones = !(self.sinks.is_empty() && self.sensors.is_empty());
        space.has_escaped(low)
            || space.has_escaped(high)
            || has_zones && (space.wrap(low) != low || space.wrap(high) != high)
            || self.sinks.iter().any(meets)
            || self.sensors.iter().any(may_set_off)
    }
}
