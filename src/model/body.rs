//! Rigid bodies made of balls, bars and point masses.

use glam::{DQuat, DVec2, DVec3, Vec3Swizzles};

use super::{Ball, Space};

/// The `first_id` of a body that has only bars.
pub const NO_BALL: u32 = u32::MAX;

/// What bodies of one kind share. Lengths are measured from the centre of mass, at angle zero.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct BodyShape {
    pub mass: f64,
    pub inertia: f64,
    pub parts: Vec<ShapePart>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bars: Vec<Segment>,
    /// The distance to the furthest point of any ball or bar.
    pub extent: f64,
    /// The sums of its steady forces that keep their direction, and that turn with it.
    pub world_force: DVec2,
    pub body_force: DVec2,
    /// Their torque is the dot product of this and (1, cos, sin) of the angle.
    pub torque: DVec3,
}

impl BodyShape {
    /// The mass that each part's springs are made for. With all parts in contact, the body then rings and rocks no faster
    /// than a solid ball among six.
    pub fn spring_mass(&self) -> f64 {
        const SOLID: f64 = 0.4;
        let reaches = self.parts.iter().map(|part| {
            let arm = part.offset.length();
            (arm * arm + SOLID * part.radius * part.radius).max(SOLID * (arm + part.radius).powi(2))
        });
        let longest_arm = self.parts.iter().map(|part| part.offset.length()).fold(0.0, f64::max);
        let at_a_tip = 1.0 / (1.0 / self.mass + longest_arm * longest_arm / self.inertia);
        at_a_tip.min(self.mass / self.parts.len() as f64).min(self.inertia / reaches.sum::<f64>())
    }

    /// The size of its own steady forces, with their torque as a force at its rim.
    pub fn thrust(&self) -> f64 {
        self.world_force.length() + self.body_force.length() + self.torque.length() / self.extent
    }
}

/// One of a body's balls.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShapePart {
    pub offset: DVec2,
    pub radius: f64,
    pub mass: f64,
    /// Its share of the body's weight on a floor.
    pub bearing: f64,
}

/// Its balls have the ids from `first_id` on, in the order of its shape's parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Body {
    pub number: u32,
    pub shape: u32,
    pub first_id: u32,
    /// The position and the velocity are those of the centre of mass.
    pub position: DVec2,
    pub velocity: DVec2,
    pub angle: f64,
    pub spin: f64,
}

impl Body {
    pub fn has_balls(&self) -> bool {
        self.first_id != NO_BALL
    }

    /// The arm from the centre of mass to each ball.
    pub fn arms<'a>(&self, shape: &'a BodyShape) -> impl Iterator<Item = DVec2> + use<'a> {
        let facing = DVec2::from_angle(self.angle);
        shape.parts.iter().map(move |part| facing.rotate(part.offset))
    }

    pub fn velocity_at(&self, arm: DVec2) -> DVec2 {
        self.velocity + self.spin * arm.perp()
    }

    /// Takes an impulse in x and y, and an angular one in z.
    pub fn take(&mut self, impulse: DVec3, shape: &BodyShape) {
        self.velocity += impulse.xy() / shape.mass;
        self.spin += impulse.z / shape.inertia;
    }

    /// Puts its balls where it is, and gives them its motion.
    pub fn seat(&self, shape: &BodyShape, balls: &mut [Ball], space: &Space) {
        for (ball, arm) in balls.iter_mut().zip(self.arms(shape)) {
            ball.position = space.wrap(self.position + arm);
            ball.velocity = self.velocity_at(arm);
            (ball.angle, ball.spin) = (self.angle, self.spin);
            ball.orientation = DQuat::from_rotation_z(self.angle);
            ball.lever = arm / shape.inertia.sqrt();
        }
    }

    pub fn slow(&mut self, factor: f64) {
        self.velocity *= factor;
        self.spin *= factor;
    }

    /// No point of the body is faster than this.
    pub fn rim_speed(&self, shape: &BodyShape) -> f64 {
        self.velocity.length() + self.spin.abs() * shape.extent
    }
}

/// A force, and its torque when it acts at the end of an arm.
pub fn at(arm: DVec2, force: DVec2) -> DVec3 {
    force.extend(arm.perp_dot(force))
}

/// A straight piece of a bar, in its body's own axes.
#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Segment {
    pub ends: [DVec2; 2],
    pub radius: f64,
    pub mass: f64,
    /// Whether no other segment ends where it starts. Each corner of a bar belongs to one segment.
    pub owns_start: bool,
}

impl Segment {
    /// The mean square of its points' distances from the centre of mass.
    pub fn square_arm(&self) -> f64 {
        let [start, end] = self.ends;
        (start.length_squared() + start.dot(end) + end.length_squared()) / 3.0
    }

    pub fn moment_of_inertia(&self) -> f64 {
        self.mass * self.square_arm()
    }
}
