//! The segments and circles that walls are cut into.

use glam::DVec2;

use crate::contact::SurfaceMotion;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Segment { start: DVec2, end: DVec2 },
    Circle { center: DVec2, radius: f64 },
}

/// A segment or a circle, at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    pub shape: Shape,
    pub material: Option<usize>,
    /// Its wall's id: zero for a wall with no name, and otherwise one more than the index of its name.
    pub wall_id: u32,
    /// Its wall's rank among the edges and then the scene's walls. Where walls coincide, the highest counts.
    pub layer: u32,
    /// Whether its wall has not come yet, or has gone.
    pub is_absent: bool,
    pub pivot: DVec2,
    /// The velocity of the pivot.
    pub velocity: DVec2,
    pub spin: f64,
    pub surface_speed: f64,
    /// The speed that it adds to a rebound.
    pub kick: f64,
}

impl Piece {
    pub fn velocity_at(&self, point: DVec2) -> DVec2 {
        self.velocity + self.spin * (point - self.pivot).perp()
    }

    /// How the surface moves under a ball that it pushes along `normal`. The velocity is taken at the ball's rim, where
    /// friction acts. Otherwise a ball that turns with the wall would seem to slip.
    pub fn surface(&self, center: DVec2, normal: DVec2, radius: f64, time_step: f64) -> SurfaceMotion {
        let forward = match self.shape {
            Shape::Segment { start, end } => end - start,
            Shape::Circle { center: middle, .. } => (center - middle).perp(),
        };
        let (rim, tangent) = (center - radius * normal, normal.perp());
        let belt = self.surface_speed * forward.dot(tangent).signum();
        // A ball's velocity is that of half a step ago, when a turning wall moved in a slightly other direction.
        let lag = 0.5 * time_step * self.spin * self.spin * (rim - self.pivot).dot(tangent);
        SurfaceMotion { velocity: self.velocity_at(rim) + (belt + lag) * tangent, spin: self.spin }
    }

    /// No point of its surface moves faster.
    pub fn top_speed(&self) -> f64 {
        let reach = match self.shape {
            Shape::Segment { start, end } => self.pivot.distance(start).max(self.pivot.distance(end)),
            Shape::Circle { center, radius } => self.pivot.distance(center) + radius,
        };
        self.velocity.length() + self.spin.abs() * reach + self.surface_speed.abs()
    }

    /// How its outline moves as seen from a point. That of a circle does not show its spin.
    pub fn outline_velocity(&self, point: DVec2) -> DVec2 {
        self.velocity_at(if let Shape::Circle { center, .. } = self.shape { center } else { point })
    }
}

impl Shape {
    /// The direction from the shape's nearest point to `point`, and the distance.
    pub fn nearest(&self, point: DVec2) -> (DVec2, f64) {
        let from = |tip: DVec2| ((point - tip).normalize_or(DVec2::Y), point.distance(tip));
        let (normal, height) = match *self {
            Self::Segment { start, end } if (point - start).dot(end - start) < 0.0 => from(start),
            Self::Segment { start, end } if (point - end).dot(end - start) > 0.0 => from(end),
            Self::Segment { start, end } => {
                let normal = (end - start).normalize().perp();
                (normal, (point - start).dot(normal))
            }
            Self::Circle { center, radius } => (from(center).0, point.distance(center) - radius),
        };
        if height < 0.0 { (-normal, -height) } else { (normal, height) }
    }

    pub fn distance(&self, point: DVec2) -> f64 {
        self.nearest(point).1
    }

    /// Whether its distance from a point is under `reach`. Most points are ruled out with no root.
    #[inline]
    pub fn is_within(&self, point: DVec2, reach: f64) -> bool {
        let [low, high] = self.bounds();
        (low - point).max(point - high).max_element() < reach && self.distance(point) < reach
    }

    pub fn bounds(&self) -> [DVec2; 2] {
        match *self {
            Self::Segment { start, end } => [start.min(end), start.max(end)],
            Self::Circle { center, radius } => [center - radius, center + radius],
        }
    }
}
