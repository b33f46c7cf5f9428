//! The contact law: a spring and a dashpot along the normal, and capped ones against sliding and
//! rolling (Luding, Granular Matter 10, 2008). `shaders/law.wgsl` is the twin.

use std::f64::consts::TAU;

use glam::DVec2;

use super::{
    ball::{Ball, Load},
    walls::WallTouch,
};

/// The sliding and rolling dashpots over √(k·m): a tenth of critical stops a ball rocking.
pub const FRICTION_DAMPING: f64 = 0.2;
/// The share of the vertical slip between two balls on a floor that a step removes, if friction
/// allows. It is no spring, which would give the spin back; six such contacts are still stable.
pub const LIFT_GRIP: f64 = 0.3;
/// In a step, as a share of the relaxed overlap: a few of its last bits in `f32`, which would swallow less.
pub const LEAST_PARTING: f64 = 1.0 / (1 << 22) as f64;
/// Gives a restitution of 0.009. More would only shorten the step.
const MOST_DAMPING_RATIO: f64 = 5.0;

/// The constants that all contacts share.
#[derive(Clone, Copy, Debug, Default)]
pub struct Law {
    /// N/m.
    pub stiffness: f64,
    /// N/m, against both sliding and rolling.
    pub tangential_stiffness: f64,
    /// 1/s; zero turns creep off.
    pub creep_rate: f64,
    /// Seconds.
    pub time_step: f64,
    /// Metres. A contact that begins deeper than this, beyond what its speed explains, was put there.
    pub deep_overlap: f64,
    /// Metres a second: the fastest that a relaxed overlap shrinks, and so the speed at which such a contact parts.
    pub parting_speed: f64,
}

/// What two surfaces do when they meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Coefficients {
    pub damping_ratio: f64,
    pub friction: f64,
    pub rolling_friction: f64,
    pub restitution: f64,
}

/// What a contact remembers from step to step.
#[derive(Clone, Copy, Debug, Default)]
pub struct History {
    /// The stretch of the sliding spring, in metres.
    pub slide: f64,
    /// The stretch of the rolling spring, in metres.
    pub roll: f64,
    /// The overlap that creep has relaxed, in metres; while the contact is young, minus its age in steps.
    pub creep: f64,
}

/// A contact at one moment.
#[derive(Clone, Copy, Debug)]
pub struct Touch {
    pub overlap: f64,
    /// Positive when parting.
    pub normal_speed: f64,
    pub slide_speed: f64,
    pub roll_speed: f64,
    /// On a floor: how fast the surfaces pass each other vertically.
    pub lift_speed: f64,
    /// The reduced mass.
    pub mass: f64,
    /// The sum of the two `Ball::inverse_roll_mass`.
    pub lift_mobility: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Response {
    pub normal: f64,
    pub slide: f64,
    pub roll: f64,
    pub lift: f64,
    pub history: History,
}

impl Law {
    /// `before` is `None` on a contact's first step.
    pub fn respond(&self, touch: Touch, coefficients: Coefficients, before: Option<History>) -> Response {
        let dt = self.time_step;
        let history = before.unwrap_or_default();
        let impedance = (self.stiffness * touch.mass).sqrt();
        let damping = 2.0 * coefficients.damping_ratio * impedance;

        let approach = touch.normal_speed.abs() * dt;
        // A deep one begins all relaxed, or its spring would shoot the two apart.
        let is_deep = before.is_none() && touch.overlap > self.deep_overlap + 2.0 * approach;
        // A collision must not creep, nor be damped more in friction than along its normal.
        let is_young = !is_deep && (before.is_none() || history.creep < 0.0);
        let relaxed = if is_deep { touch.overlap } else { history.creep.max(0.0) };
        let (creep, friction_damping) = if is_young {
            let age = 1.0 - history.creep;
            let creep = if self.maturity(age, touch.mass) < 1.0 { -age } else { 0.0 };
            (creep, (FRICTION_DAMPING * impedance).min(0.5 * damping))
        } else {
            let [creep_goal, creep_share] = self.creep();
            let change = (creep_goal * touch.overlap - relaxed) * creep_share;
            (
                relaxed + change.max(-(self.parting_speed * dt).max(LEAST_PARTING * relaxed)),
                FRICTION_DAMPING * impedance,
            )
        };

        // The first step's dashpot also stands for the part of the step before in which they touched.
        let onset = if before.is_some() {
            1.0
        } else {
            0.5 + (touch.overlap / approach.max(f64::MIN_POSITIVE)).clamp(0.0, 1.0)
        };
        let push =
            |share: f64| (self.stiffness * (touch.overlap - relaxed) - share * damping * touch.normal_speed).max(0.0);
        let normal = push(onset);

        // The onset stays out of the caps, or a stretch would remember where in a step they met.
        let steady = push(1.0);
        let stiffness = self.tangential_stiffness;
        // `beside` is a force at right angles that shares the cap.
        let rub = |stretch: f64, speed: f64, beside: f64, coefficient: f64| {
            let stretched = stretch + speed * dt;
            let trial = DVec2::new(-stiffness * stretched - friction_damping * speed, beside);
            let force = capped(trial, coefficient * steady);
            // At the cap the stretch is cut back to give that force. The bound keeps the dashpot of
            // a fast slip from winding the spring up the other way.
            let longest = stretched.abs().max(coefficient * steady / stiffness);
            let kept = (stretched + (trial.x - force.x) / stiffness).min(longest).max(-longest);
            (if before.is_some() { force } else { capped(onset * force, coefficient * normal) }, kept)
        };
        let lift =
            if touch.lift_mobility > 0.0 { -LIFT_GRIP * touch.lift_speed / (touch.lift_mobility * dt) } else { 0.0 };
        let (slide, slide_stretch) = rub(history.slide, touch.slide_speed, lift, coefficients.friction);
        let (roll, roll_stretch) = rub(history.roll, touch.roll_speed, 0.0, coefficients.rolling_friction);
        let history = History { slide: slide_stretch, roll: roll_stretch, creep };
        Response { normal, slide: slide.x, roll: roll.x, lift: slide.y, history }
    }

    /// The share of the overlap that is to relax, and the share of the way there that a step goes.
    pub fn creep(&self) -> [f64; 2] {
        if self.creep_rate > 0.0 { [0.5, (self.creep_rate * self.time_step).min(1.0)] } else { [0.0, 1.0] }
    }

    /// An age in steps over the period of the contact's spring. The half step keeps the usual
    /// time steps, which divide that period, away from a tie.
    pub fn maturity(&self, age: f64, mass: f64) -> f64 {
        (age + 0.5) * self.time_step * (self.stiffness / mass).sqrt() / TAU
    }

    /// The loads on two overlapping balls. `offset` leads from `second` to `first`, whose id is the lower.
    pub fn between_balls(
        &self,
        [first, second]: [&Ball; 2],
        offset: DVec2,
        coefficients: Coefficients,
        before: Option<History>,
    ) -> ([Load; 2], History) {
        let distance = offset.length();
        let normal = if distance > 0.0 { offset / distance } else { DVec2::X };
        let tangent = normal.perp();
        let velocity = first.velocity - second.velocity;
        let radius = first.radius * second.radius / (first.radius + second.radius);
        let touch = Touch {
            overlap: first.radius + second.radius - distance,
            normal_speed: velocity.dot(normal),
            slide_speed: velocity.dot(tangent) - (first.radius * first.spin + second.radius * second.spin),
            roll_speed: radius * (first.spin - second.spin),
            lift_speed: (first.roll + second.roll).dot(normal),
            mass: 1.0 / (first.mobility(normal) + second.mobility(normal)),
            lift_mobility: first.inverse_roll_mass + second.inverse_roll_mass,
        };
        let response = self.respond(touch, coefficients, before);
        let force = response.normal * normal + response.slide * tangent;
        let load = |ball: &Ball, sign: f64| Load {
            force: sign * force,
            torque: sign * radius * response.roll - (ball.radius - 0.5 * touch.overlap) * response.slide,
            tumble: response.lift * normal,
        };
        ([load(first, 1.0), load(second, -1.0)], response.history)
    }

    /// The load on a ball that overlaps a wall.
    pub fn against_wall(
        &self,
        ball: &Ball,
        &WallTouch { normal, overlap, glide, .. }: &WallTouch,
        coefficients: Coefficients,
        before: Option<History>,
    ) -> (Load, History) {
        let tangent = normal.perp();
        let velocity = ball.velocity - glide.velocity;
        let touch = Touch {
            overlap,
            normal_speed: velocity.dot(normal),
            slide_speed: velocity.dot(tangent) - ball.radius * ball.spin,
            roll_speed: ball.radius * (ball.spin - glide.spin),
            lift_speed: ball.roll.dot(normal),
            mass: 1.0 / ball.mobility(normal),
            lift_mobility: ball.inverse_roll_mass,
        };
        let response = self.respond(touch, coefficients, before);
        let force = response.normal * normal + response.slide * tangent;
        let torque = ball.radius * (response.roll - response.slide);
        (Load { force, torque, tumble: response.lift * normal }, response.history)
    }

    /// The energy in a contact's springs. Creep is a second normal spring, in series with the first.
    pub fn stored_energy(&self, overlap: f64, history: History) -> f64 {
        let relaxed = history.creep.clamp(0.0, overlap.max(0.0));
        0.5 * self.stiffness * ((overlap - relaxed).powi(2) + relaxed.powi(2))
            + 0.5 * self.tangential_stiffness * (history.slide.powi(2) + history.roll.powi(2))
    }
}

fn capped(force: DVec2, cap: f64) -> DVec2 {
    // The usual case, which needs no square root.
    if force.y == 0.0 { DVec2::new(force.x.min(cap).max(-cap), 0.0) } else { force.clamp_length_max(cap) }
}

/// The damping ratio that really returns `restitution`, given that a contact never pulls.
pub fn damping_ratio(restitution: f64) -> f64 {
    let returned = |ratio: f64| {
        let root = (1.0 - ratio * ratio).abs().sqrt();
        let phase = if ratio < 1.0 { ratio.acos() } else { ratio.acosh() };
        (-2.0 * ratio * if root > 0.0 { phase / root } else { 1.0 }).exp()
    };
    let (mut low, mut high) = (0.0, MOST_DAMPING_RATIO);
    for _ in 0..50 {
        let middle = 0.5 * (low + high);
        *(if returned(middle) > restitution { &mut low } else { &mut high }) = middle;
    }
    low
}
