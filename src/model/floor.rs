//! The floor under a view from above. `shaders/step/floor.wgsl` is the twin.

use glam::{DQuat, DVec2, DVec3};

use super::{Ball, Shape};
use crate::contact::Grip;
use crate::scene::{Arcade, Outline, Patch, Surface};

#[derive(Clone, Debug)]
pub struct Floor {
    /// The part of gravity that presses the balls on to it, in m/s².
    pub pressing: f64,
    pub arcade: Option<Arcade>,
    pub base: Surface,
    /// The patches, measured from the world's corner. Later ones lie on top.
    pub patches: Vec<Patch>,
    /// A row for each ball material: the base, and then each patch.
    pub grips: Vec<Grip>,
}

impl Floor {
    /// The surface under a point: zero for the base, and otherwise one more than the index of the patch.
    pub fn surface_at(&self, point: DVec2) -> usize {
        self.patches.iter().rposition(|patch| covers(&patch.outline, point)).map_or(0, |index| index + 1)
    }

    pub fn grip_on(&self, surface: usize, material: u8) -> Grip {
        self.grips[usize::from(material) * (self.patches.len() + 1) + surface]
    }

    pub fn grip(&self, ball: &Ball) -> Grip {
        self.grip_on(self.surface_at(ball.position), ball.material)
    }

    /// The arcade rule, if one of its frames ends between two times.
    pub fn frame_end(&self, from: f64, to: f64) -> Option<Arcade> {
        // A step that is meant to end on a frame does so whatever the rounding, given this share of a frame.
        const SLACK: f64 = 1e-6;
        self.arcade.filter(|it| (to * it.frame_rate + SLACK).floor() > (from * it.frame_rate + SLACK).floor())
    }

    /// Rubs a ball that other forces have just acted on, and that had `slip_before` until they did.
    /// Each friction is an impulse that is capped at what would stop the motion, so stops are exact.
    pub fn rub(&self, ball: &mut Ball, slip_before: DVec2, inertia: f64, dt: f64) {
        if self.arcade.is_some() {
            return ball.roll_perfectly();
        }
        let grip = self.grip(ball);
        let weight = self.pressing * dt;
        let cap = grip.friction * weight;
        let to_grip = inertia / (1.0 + inertia);

        // Rolling friction acts for the part of the step in which the ball no longer slips.
        let rolling_share = (1.0 - to_grip * slip_before.length() / cap.max(1e-30)).max(0.0);
        let momentum = ball.velocity + inertia * ball.roll;
        let brake = momentum.clamp_length_max(rolling_share * grip.rolling_friction * weight);
        ball.roll -= brake / inertia;

        let to_stick = to_grip * (ball.roll - ball.velocity);
        if to_stick.length() <= cap {
            ball.velocity = (momentum - brake) / (1.0 + inertia);
            ball.roll = ball.velocity;
        } else {
            let push = to_stick * (cap / to_stick.length());
            ball.velocity += push;
            ball.roll -= push / inertia;
        }

        let most = grip.spin_friction * weight / (inertia * ball.radius);
        ball.spin -= ball.spin.clamp(-most, most);
    }
}

impl Arcade {
    /// What a speed is multiplied by at a frame's end.
    pub fn slowing(&self, speed: f64, grip: Grip) -> f64 {
        if speed * grip.resistance < self.stop_speed { 0.0 } else { grip.resistance }
    }
}

/// Whether an outline holds a point, by the even-odd rule.
fn covers(outline: &Outline, point: DVec2) -> bool {
    match outline {
        Outline::Circle { center, radius } => point.distance(*center) < *radius,
        Outline::Polyline(corners) => {
            let crosses = |edge: &&[DVec2]| {
                let (a, b) = (edge[0] - point, edge[1] - point);
                (a.y > 0.0) != (b.y > 0.0) && (a.perp_dot(b) > 0.0) == (b.y > 0.0)
            };
            corners.windows(2).filter(crosses).count() % 2 == 1
        }
    }
}

/// The distance from a point to an outline, and the outline's size.
pub fn distance_and_size(outline: &Outline, point: DVec2) -> (f64, f64) {
    match *outline {
        Outline::Circle { center, radius } => (Shape::Circle { center, radius }.distance(point), radius),
        Outline::Polyline(ref corners) => corners.windows(2).fold((f64::MAX, 0.0), |(distance, size), edge| {
            let segment = Shape::Segment { start: edge[0], end: edge[1] };
            (distance.min(segment.distance(point)), size.max(edge[1].distance(corners[0])))
        }),
    }
}

/// Turns an orientation by a rotation vector. The series for the tangent needs no `sin` or `cos`,
/// and is good to 1e-7 up to a quarter of a radian in a step.
pub fn turned(orientation: DQuat, rotation: DVec3) -> DQuat {
    let square = 0.25 * rotation.length_squared();
    let half = 0.5 * rotation * (1.0 + square * (1.0 / 3.0 + square * (2.0 / 15.0)));
    if square == 0.0 { orientation } else { (DQuat::from_vec4(half.extend(1.0)) * orientation).normalize() }
}
