//! The segments of bodies' bars, and where they are at one moment. `shaders/machine/bars.wgsl` is the twin.

use glam::{DVec2, DVec3};

use super::{Ball, Body, BodyShape, Model, Piece, Segment, Shape};
use crate::contact::Give;

/// A bar's wall id is this plus its body's number among the members.
pub const BAR_ID: u32 = 1 << 31;

/// A segment where its body now is. Balls meet it as they do a wall.
#[derive(Clone, Copy, Debug)]
pub struct Bar {
    /// Its centre line, whose pivot is the centre of mass.
    pub piece: Piece,
    pub ends: [DVec2; 2],
    pub radius: f64,
    pub owns_start: bool,
    pub member: u32,
    /// What a push turns it about: a pin in the world, or else its centre of mass.
    pub turning_point: DVec2,
    /// The inverses of what resists a push along x and along y, and a torque about that point. They are zero where it is held.
    pub mobilities: DVec3,
    /// The inverses of the masses that its springs are made for, against balls and against walls and other bars.
    pub inverse_spring_masses: [f64; 2],
}

impl Bar {
    /// How it gives way when it is pushed at a point.
    pub fn give(&self, point: DVec2, normal: DVec2, against: usize) -> Give {
        let push = super::at(point - self.turning_point, normal);
        Give { mobility: self.mobilities.dot(push * push), inverse_spring_mass: self.inverse_spring_masses[against] }
    }
}

pub const AGAINST_BALLS: usize = 0;
pub const AGAINST_WALLS: usize = 1;

impl Model {
    /// The masses that a body's bars have their springs made for, against balls and against walls. With every spring in contact,
    /// the body then rings and rocks no faster than a ball among six.
    pub fn bar_spring_masses(&self, shape: &BodyShape) -> [f64; 2] {
        const OF_SIX: f64 = 1.5;
        let (mut sites, mut square_arms, mut longest_arm) = (0.0, 0.0, 0.0f64);
        for segment @ &Segment { ends: [start, end], radius, .. } in &shape.bars {
            let room = (start.distance(end) + 2.0 * radius) / self.space.scale().radii[0] + 2.0;
            sites += room;
            square_arms += room * segment.square_arm();
            longest_arm = longest_arm.max(start.length_squared()).max(end.length_squared());
        }
        let thickest = shape.bars.iter().map(|it| it.radius).fold(0.0, f64::max);
        let at_a_tip = 1.0 / (1.0 / shape.mass + (longest_arm + thickest * thickest) / shape.inertia);
        let whole = OF_SIX * shape.mass.min(shape.inertia * sites / square_arms);
        // A power of two, so that few new balls change the stiffness.
        let balls = self.stats.counts[0].clamp(1, 1 << 32).next_power_of_two() as f64;
        [at_a_tip.min(whole / sites.min(balls)), (0.5 * at_a_tip).min(whole / (shape.bars.len() + 1) as f64)]
    }

    /// Puts the segments of all bars where their `bodies` are. `is_whole` tells whether a joint is unbroken.
    pub fn seat_bars(&self, bodies: &[Option<Body>], is_whole: impl Fn(u32) -> bool, bars: &mut Vec<Bar>) {
        bars.clear();
        for ((own, body), member) in self.machine.bodies.iter().zip(bodies).zip(0..) {
            let shape = &self.shapes[own.shape as usize];
            if shape.bars.is_empty() {
                continue;
            }
            let (is_absent, body) = (body.is_none(), body.unwrap_or_default());
            let (facing, masses) = (DVec2::from_angle(body.angle), self.bar_spring_masses(shape));
            let pivot = self.machine.pivots[member as usize].filter(|&joint| is_whole(joint));
            let to_pin = pivot.map(|joint| facing.rotate(self.machine.joints[joint as usize].at[0]));
            let mobilities = match to_pin {
                Some(arm) => DVec3::Z / (shape.inertia + shape.mass * arm.length_squared()),
                None => DVec3::new(shape.mass, shape.mass, shape.inertia).recip(),
            };
            bars.extend(shape.bars.iter().map(|segment| {
                let ends = segment.ends.map(|end| body.position + facing.rotate(end));
                // Each segment starts in the world, so that a ball finds it by one step over a periodic edge at most.
                let shift = self.space.wrap(ends[0]) - ends[0];
                let ([start, end], center) = (ends.map(|end| end + shift), body.position + shift);
                Bar {
                    piece: Piece {
                        shape: Shape::Segment { start, end },
                        material: Some(own.material.into()),
                        wall_id: BAR_ID + member,
                        layer: u32::MAX,
                        is_absent,
                        pivot: center,
                        velocity: body.velocity,
                        spin: body.spin,
                        surface_speed: 0.0,
                        kick: 0.0,
                    },
                    ends: [start, end],
                    radius: segment.radius,
                    owns_start: segment.owns_start,
                    member,
                    turning_point: center + to_pin.unwrap_or_default(),
                    mobilities: mobilities * DVec3::from(own.hold.map(|it| f64::from(it.is_none()))),
                    inverse_spring_masses: masses.map(f64::recip),
                }
            }));
        }
    }

    /// Whether a ball can touch a piece of a wall or a bar.
    pub fn can_meet(&self, ball: &Ball, piece: &Piece) -> bool {
        let is_joined = |owner| self.machine.member_of(ball).is_some_and(|it| self.machine.are_joined([it, owner]));
        self.against(ball, piece).collide && piece.member().map_or(!ball.fixed, |owner| !is_joined(owner))
    }

    /// The name of a wall, or of a bar's body.
    pub fn wall_name(&self, wall_id: u32) -> Option<std::sync::Arc<str>> {
        match wall_id.checked_sub(BAR_ID) {
            Some(member) => self.machine.bodies[member as usize].name.as_deref().map(Into::into),
            None => self.walls.name(wall_id),
        }
    }
}

impl Piece {
    /// The body that it belongs to, if it is a bar's.
    pub fn member(&self) -> Option<u32> {
        self.wall_id.checked_sub(BAR_ID)
    }
}
