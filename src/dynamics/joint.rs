//! The forces of joints. `shaders/machine/joints.wgsl` is the twin.
//!
//! A rigid joint is a spring and a dashpot that are as stiff as the step allows, so that all joints can be worked out at once and in
//! any order. It keeps its force and not its stretch: each step adds what the ends' motion calls for, and only slowly takes in the
//! gap between them. So neither the rounding of positions nor a new length of the step gives it a jolt.

use std::f64::consts::TAU;

use glam::{DVec2, DVec3};
use serde::{Deserialize, Serialize};

use crate::model::{Ball, Body, Joint, JointKind, Model, at, wrap_angle};
use crate::scene::Motor;

/// A rigid joint's stiffness times dt², and its damping times dt, over the mass that it holds. This is critical damping.
pub const JOINT_SPRING: f64 = 0.25;
pub const JOINT_DASHPOT: f64 = 0.75;
/// The same of a motor, which may share its axis with a limit.
pub const MOTOR_SPRING: f64 = 0.0625;
pub const MOTOR_DASHPOT: f64 = 0.4375;
/// A gap is taken in within this many seconds, but by no more than this share in a step.
pub const MENDING_TIME: f64 = 0.05;
pub const MOST_MENDING: f64 = 0.015625;
/// The most that a bond's damping times dt may be, over the mass that it holds.
pub const BOND_DASHPOT: f64 = 0.4;

/// Where a ball or a body is, and how it moves.
#[derive(Clone, Copy, Debug)]
pub struct Pose {
    pub position: DVec2,
    pub velocity: DVec2,
    pub angle: f64,
    pub facing: DVec2,
    pub spin: f64,
    pub inverse_mass: f64,
    pub inverse_inertia: f64,
    /// How far it reaches from its centre of mass.
    pub extent: f64,
}

impl Pose {
    pub const WORLD: Self = Self {
        position: DVec2::ZERO,
        velocity: DVec2::ZERO,
        angle: 0.0,
        facing: DVec2::X,
        spin: 0.0,
        inverse_mass: 0.0,
        inverse_inertia: 0.0,
        extent: 0.0,
    };

    pub fn of_ball(ball: &Ball, model: &Model) -> Self {
        let Ball { position, velocity, angle, spin, inverse_mass, radius: extent, .. } = *ball;
        let inverse_inertia = inverse_mass / (model.material(ball).inertia * extent * extent);
        Self {
            position,
            velocity,
            angle,
            facing: DVec2::from_angle(angle),
            spin,
            inverse_mass,
            inverse_inertia,
            extent,
        }
    }

    pub fn of_body(body: &Body, model: &Model) -> Self {
        let (Body { position, velocity, angle, spin, .. }, shape) = (*body, model.shape(body));
        let (inverse_mass, inverse_inertia, extent) = (1.0 / shape.mass, 1.0 / shape.inertia, shape.extent);
        Self {
            position,
            velocity,
            angle,
            facing: DVec2::from_angle(angle),
            spin,
            inverse_mass,
            inverse_inertia,
            extent,
        }
    }

    pub fn point(&self, own: DVec2) -> DVec2 {
        self.position + self.facing.rotate(own)
    }
}

/// What a joint remembers from step to step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct JointState {
    /// It has broken, or lost what it held.
    pub is_gone: bool,
    /// The force of a rigid joint's spring on its first holder. A rod's is in x, and is positive when it pushes.
    pub force: DVec2,
    /// The torques of the springs of a pin's motor and of its limits.
    pub motor: f64,
    pub stop: f64,
    /// How far a pin's first holder has turned against its second.
    pub angle: f64,
    /// The size of the force that it bore in the last step, its dashpot aside.
    pub load: f64,
}

/// A joint's two ends at one moment.
pub struct Span {
    arms: [DVec2; 2],
    /// From the second end to the first, and how fast that changed in the last step.
    pub gap: DVec2,
    rate: DVec2,
    /// The holders' angle against each other, from that at the start, in (-π, π]; and how fast that changes.
    twist: f64,
    spin: f64,
    spins: [f64; 2],
    /// A holder shares its mass out among its joints. These are the inverses of this joint's shares.
    inverse_masses: [f64; 2],
    inverse_inertias: [f64; 2],
}

/// The force on the first holder, and the torque that it takes besides.
type Pull = (DVec2, f64);

impl Span {
    /// `counts` are the numbers of joints that the holders have.
    pub fn new(joint: &Joint, poses: [&Pose; 2], counts: [f64; 2], model: &Model) -> Self {
        let is_world = poses[1].extent == 0.0;
        let arms = [poses[0].facing.rotate(joint.at[0]), poses[1].facing.rotate(joint.at[1])];
        let points = [0, 1].map(|end| model.space.wrap(poses[end].position + arms[end]));
        let arms = [arms[0], if is_world { DVec2::ZERO } else { arms[1] }];
        // Velocities are those of half a step ago, when each arm pointed slightly elsewhere.
        let [first, second] = [0, 1].map(|end| {
            let (Pose { velocity, spin, .. }, arm) = (*poses[end], arms[end]);
            velocity + spin * (arm.perp() + 0.5 * model.law.time_step * spin * arm)
        });
        Self {
            arms,
            gap: model.space.offset(points[1], points[0]),
            rate: first - second,
            twist: wrap_angle(poses[0].angle - poses[1].angle - joint.angle),
            spin: poses[0].spin - poses[1].spin,
            spins: poses.map(|pose| pose.spin),
            inverse_masses: [0, 1].map(|end| counts[end] * poses[end].inverse_mass),
            inverse_inertias: [0, 1].map(|end| counts[end] * poses[end].inverse_inertia),
        }
    }

    /// The inverse of the mass that a pull meets, given how much of each arm, squared, lies across it.
    pub fn mobility(&self, across: impl Fn(DVec2) -> f64) -> f64 {
        (0..2).map(|end| self.inverse_masses[end] + self.inverse_inertias[end] * across(self.arms[end])).sum()
    }

    /// The direction of the gap, by how much it is too long, and how fast that grows.
    fn along(&self, length: f64, dt: f64) -> (DVec2, f64, f64) {
        let rate = self.rate.dot((self.gap - 0.5 * dt * self.rate).normalize_or_zero());
        (self.gap.normalize_or_zero(), self.gap.length() - length, rate)
    }

    /// A rigid joint's stiffness changes as its arms turn, and so must the force that it keeps, or a swing would gain energy.
    /// This is the rate of the gap that has the same effect. `turning` is that of the force's own direction.
    fn softening(&self, force: DVec2, turning: f64, dt: f64) -> DVec2 {
        let of_end = |end: usize| {
            let (arm, across) = (self.arms[end], self.arms[end].perp());
            self.inverse_inertias[end]
                * (turning - self.spins[end])
                * (arm * across.dot(force) + across * arm.dot(force))
        };
        (of_end(0) + of_end(1)) * dt * dt / JOINT_SPRING
    }

    fn rod(&self, state: &mut JointState, length: f64, dt: f64) -> (Pull, f64) {
        let (way, stretch, rate) = self.along(length, dt);
        let impedance = 1.0 / (dt * self.mobility(|arm| arm.perp_dot(way).powi(2)));
        let turning = way.perp_dot(self.rate) / self.gap.length().max(f64::MIN_POSITIVE);
        let softening = self.softening(state.force.x * way, turning, dt).dot(way);
        state.force.x = kept(state.force.x, impedance, rate + softening, stretch, dt);
        state.load = state.force.x.abs();
        (((state.force.x - JOINT_DASHPOT * impedance * rate) * way, 0.0), -state.force.x)
    }

    fn spring(&self, state: &mut JointState, [length, stiffness, damping]: [f64; 3], dt: f64) -> (Pull, f64) {
        let (way, stretch, rate) = self.along(length, dt);
        // The dashpot is eased so that it can never reverse the motion.
        let damping = damping / (1.0 + damping * dt * self.mobility(|arm| arm.perp_dot(way).powi(2)));
        state.load = stiffness * stretch.abs();
        ((-(stiffness * stretch + damping * rate) * way, 0.0), stiffness * stretch)
    }

    /// A parallel bond: a short beam as wide as the smaller ball.
    fn bond(&self, state: &mut JointState, [radius, stiffness]: [f64; 2], inverse_mass: f64, dt: f64) -> (Pull, f64) {
        let section = radius * radius / 3.0;
        let most_damping = BOND_DASHPOT / (dt * self.mobility(|arm| arm.length_squared() + section));
        let damping = (2.0 * (stiffness / inverse_mass).sqrt()).min(most_damping);
        let way = (self.arms[1] - self.arms[0]).normalize_or_zero();
        let stress = (self.gap.dot(way) + radius * self.twist.abs()).max(way.perp_dot(self.gap).abs());
        state.load = stiffness * self.gap.length();
        let torque = -section * (stiffness * self.twist + damping * self.spin);
        ((-stiffness * self.gap - damping * self.rate, torque), stiffness * stress)
    }

    fn pin(&self, state: &mut JointState, motor: Option<Motor>, limits: Option<[f64; 2]>, dt: f64) -> (Pull, f64) {
        // The matrix of mobilities is inverted by formulas whose terms are all positive, which `f32` needs for a long arm.
        let (inverse_mass, [a, b]) = (self.inverse_masses[0] + self.inverse_masses[1], self.arms);
        let [of_a, of_b] = self.inverse_inertias.map(|it| it / inverse_mass);
        let both = of_a * of_b * a.perp_dot(b);
        let determinant = 1.0 + of_a * a.length_squared() + of_b * b.length_squared() + both * a.perp_dot(b);
        let impedance = 1.0 / (inverse_mass * determinant * dt);
        let resisted = |motion: DVec2| motion + of_a * a.dot(motion) * a + of_b * b.dot(motion) * b;
        let [rate, softening, gap] = [self.rate, self.softening(state.force, 0.0, dt), self.gap].map(resisted);
        state.force =
            [0, 1].map(|axis| kept(state.force[axis], impedance, (rate + softening)[axis], gap[axis], dt)).into();

        // A torque about the pin comes with this force for each unit, which keeps the two ends together.
        let carry = -(of_a * a.perp() + of_b * b.perp() + both * (b - a)) / determinant;
        let spin = self.spin + carry.dot(self.rate);
        let turning = determinant / (inverse_mass * dt * (of_a + of_b + of_a * of_b * a.distance_squared(b)));
        state.angle = self.twist + TAU * ((state.angle - self.twist) / TAU).round();

        let Motor { spin: wanted, max_torque } = motor.unwrap_or(Motor { spin: 0.0, max_torque: Some(0.0) });
        let (most, lack) = (max_torque.unwrap_or(f64::INFINITY), turning * (wanted - spin));
        state.motor = (state.motor + MOTOR_SPRING * lack).max(-most).min(most);
        let mut torque = (state.motor + MOTOR_DASHPOT * lack).max(-most).min(most);

        let [low, high] = limits.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]);
        let is_high = state.angle > high || (state.angle >= low && state.stop < 0.0);
        if is_high || state.angle < low || state.stop > 0.0 {
            // A limit only pushes, unless both are the same.
            let pushing = |it: f64| if low == high || (it < 0.0) == is_high { it } else { 0.0 };
            state.stop = pushing(kept(state.stop, turning, spin, state.angle - if is_high { high } else { low }, dt));
            torque += pushing(state.stop - JOINT_DASHPOT * turning * spin);
        }
        state.load = (state.force + (state.motor + state.stop) * carry).length();
        ((state.force - JOINT_DASHPOT * impedance * rate + torque * carry, torque), state.load)
    }
}

/// The next force of a rigid joint's spring, whose ends have moved at some `rate` and are some `gap` apart.
fn kept(force: f64, impedance: f64, rate: f64, gap: f64, dt: f64) -> f64 {
    let mending = (dt / MENDING_TIME).min(MOST_MENDING);
    (1.0 - mending) * (force - JOINT_SPRING * impedance * rate) - mending * JOINT_SPRING * impedance * gap / dt
}

impl Joint {
    /// Moves its state on. Returns the loads on its holders, and the stress that its strength is measured against.
    pub fn act(&self, state: &mut JointState, poses: [&Pose; 2], span: &Span, dt: f64) -> ([DVec3; 2], f64) {
        let inverse_mass = poses[0].inverse_mass + poses[1].inverse_mass;
        let ((force, torque), stress) = match self.kind {
            // Both may have been fixed since it was made.
            _ if inverse_mass == 0.0 => Default::default(),
            JointKind::Pin { motor, limits } => span.pin(state, motor, limits, dt),
            JointKind::Rod { length } => span.rod(state, length, dt),
            JointKind::Spring { length, stiffness, damping } => span.spring(state, [length, stiffness, damping], dt),
            JointKind::Bond { radius, stiffness } => span.bond(state, [radius, stiffness], inverse_mass, dt),
        };
        // The force acts on both at one point, so that angular momentum is kept.
        let arms = [span.arms[0], span.arms[1] + span.gap];
        let [first, second] = arms.map(|arm| at(arm, force) + DVec3::Z * torque);
        ([first, -second], stress)
    }

    /// The energy in a spring or a bond. A rigid joint holds next to none.
    pub fn energy(&self, span: &Span) -> f64 {
        match self.kind {
            JointKind::Spring { length, stiffness, .. } => 0.5 * stiffness * (span.gap.length() - length).powi(2),
            JointKind::Bond { radius, stiffness } => {
                0.5 * stiffness * (span.gap.length_squared() + (radius * span.twist).powi(2) / 3.0)
            }
            JointKind::Pin { .. } | JointKind::Rod { .. } => 0.0,
        }
    }
}
