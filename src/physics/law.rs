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
        let is_deep = before.is_none() && self.is_deep(touch.overlap, touch.normal_speed);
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
        // Returns the force of a spring and its dashpot under a cap, and the stretch to keep.
        let rub = |stretch: f64, speed: f64, cap: f64| {
            let stretched = stretch + speed * dt;
            let trial = -stiffness * stretched - friction_damping * speed;
            let force = trial.min(cap).max(-cap);
            // At the cap the stretch is cut back to give that force. The bound keeps the dashpot of
            // a fast slip from winding the spring up the other way.
            let longest = stretched.abs().max(cap / stiffness);
            (force, (stretched + (trial - force) / stiffness).min(longest).max(-longest))
        };
        let (mut cap, mut lift) = (coefficients.friction * steady, 0.0);
        if touch.lift_mobility > 0.0 {
            // On a floor the surfaces slip sideways and vertically at once. At its cap, friction opposes
            // the whole slip, so each direction gets the share of the cap that it has of the slip.
            let slip = DVec2::new(touch.slide_speed, touch.lift_speed).length();
            let grip = (LIFT_GRIP / (touch.lift_mobility * dt)).min(cap / slip.max(f64::MIN_POSITIVE));
            (cap, lift) = ((cap - grip * (slip - touch.slide_speed.abs())).max(0.0), -grip * touch.lift_speed);
        }
        let (slide, slide_stretch) = rub(history.slide, touch.slide_speed, cap);
        let (roll, roll_stretch) = rub(history.roll, touch.roll_speed, coefficients.rolling_friction * steady);
        let (mut sliding, mut rolling) = (DVec2::new(slide, lift), DVec2::new(roll, 0.0));
        if before.is_none() {
            sliding = (onset * sliding).clamp_length_max(coefficients.friction * normal);
            rolling = (onset * rolling).clamp_length_max(coefficients.rolling_friction * normal);
        }
        let history = History { slide: slide_stretch, roll: roll_stretch, creep };
        Response { normal, slide: sliding.x, roll: rolling.x, lift: sliding.y, history }
    }

    /// Whether a contact that begins with this overlap is too deep for its speed to explain.
    fn is_deep(&self, overlap: f64, normal_speed: f64) -> bool {
        overlap > self.deep_overlap + 2.0 * normal_speed.abs() * self.time_step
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
        let overlap = first.radius + second.radius - distance;
        // The slip is taken where the force acts. Otherwise two balls that turn as one would seem to slip.
        let lever = |ball: &Ball| ball.radius - 0.5 * overlap;
        let touch = Touch {
            overlap,
            normal_speed: velocity.dot(normal),
            slide_speed: velocity.dot(tangent) - (lever(first) * first.spin + lever(second) * second.spin),
            roll_speed: radius * (first.spin - second.spin),
            lift_speed: (first.roll + second.roll).dot(normal),
            mass: 1.0 / (first.mobility(normal) + second.mobility(normal)),
            lift_mobility: first.inverse_roll_mass + second.inverse_roll_mass,
        };
        let response = self.respond(touch, coefficients, before);
        let force = response.normal * normal + response.slide * tangent;
        let load = |ball: &Ball, sign: f64| Load {
            force: sign * force,
            torque: sign * radius * response.roll - lever(ball) * response.slide,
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

    /// The energy in a contact's springs. Creep is a second normal spring in series with the first, and so
    /// carries no more than that. The rest of a relaxed overlap is being eased apart, and stores nothing.
    pub fn stored_energy(&self, overlap: f64, normal_speed: f64, before: Option<History>) -> f64 {
        let history = before.unwrap_or_default();
        let relaxed = history.creep.max(0.0);
        if overlap <= relaxed || (before.is_none() && self.is_deep(overlap, normal_speed)) {
            return 0.0;
        }
        let crept = if self.creep_rate > 0.0 { relaxed.min(overlap - relaxed) } else { 0.0 };
        0.5 * self.stiffness * ((overlap - relaxed).powi(2) + crept.powi(2))
            + 0.5 * self.tangential_stiffness * (history.slide.powi(2) + history.roll.powi(2))
    }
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
