//! The contact law. `src/contact/law.rs` is the twin, and says what each part is for.
//!
//! `RICH` is for scenes with a floor or with bodies; without it their terms are compiled out.

use std::f32::consts::TAU;

use fearless_simd::prelude::*;

use super::lanes::{Floats, Mask, Row, Vectors, bounded};
use crate::contact::law::{FRICTION_DAMPING, LEAST_AGEING, LEAST_PARTING, LIFT_GRIP};
use crate::contact::{HISTORY_WORDS, History, MaterialPair, PackedHistory, PackedLaw};

/// Two balls that did not touch in the last step have this in their history's `relaxed`.
pub const APART: f32 = f32::MAX;
pub const NO_HISTORY: PackedHistory = History { relaxed: APART, ..History::from_words([0.0; HISTORY_WORDS]) }.words();

struct Coefficients<S: Simd> {
    stiffness: Floats<S>,
    tangential_stiffness: Floats<S>,
    damping_ratio: Floats<S>,
    friction: Floats<S>,
    rolling_friction: Floats<S>,
}

#[inline(always)]
fn inverse_spring_mass<S: Simd, const RICH: bool>(law: &PackedLaw, inverse_mass: Floats<S>) -> Floats<S> {
    if RICH { inverse_mass.max((inverse_mass * law.body_ratio).min(law.inverse_part_mass)) } else { inverse_mass }
}

#[inline(always)]
fn pair_spring_mass<S: Simd, const RICH: bool>(law: &PackedLaw, first: &Side<S>, second: &Side<S>) -> Floats<S> {
    let smaller = first.radius.min(second.radius);
    let of_first = inverse_spring_mass::<S, RICH>(law, first.inverse_mass) * (first.radius + smaller);
    let of_second = inverse_spring_mass::<S, RICH>(law, second.inverse_mass) * (second.radius + smaller);
    (smaller + smaller) / (of_first + of_second)
}

#[inline(always)]
fn wall_spring_mass<S: Simd, const RICH: bool>(law: &PackedLaw, inverse_mass: Floats<S>) -> Floats<S> {
    inverse_spring_mass::<S, RICH>(law, inverse_mass).max(inverse_mass * law.inverse_wall_share).recip()
}

/// `materials` holds the columns of a `pair_row`.
#[inline(always)]
fn coefficients<S: Simd>(
    law: &PackedLaw,
    [damping_ratio, friction, rolling_friction, _]: [Floats<S>; 4],
    spring_mass: Floats<S>,
) -> Coefficients<S> {
    let one_for_all = Floats::splat(spring_mass.token(), law.stiffness);
    let stiffness = if law.square_frequency > 0.0 { spring_mass * law.square_frequency } else { one_for_all };
    let tangential_stiffness = stiffness * law.tangential_ratio;
    Coefficients { stiffness, tangential_stiffness, damping_ratio, friction, rolling_friction }
}

pub fn pair_row(it: MaterialPair) -> Row {
    [it.damping_ratio as f32, it.friction as f32, it.rolling_friction as f32, 0.0]
}

struct Touch<S: Simd> {
    overlap: Floats<S>,
    normal_speed: Floats<S>,
    slide_speed: Floats<S>,
    roll_speed: Floats<S>,
    lift_speed: Floats<S>,
    /// The inverse of the reduced mass.
    mobility: Floats<S>,
    lift_mobility: Floats<S>,
    coefficients: Coefficients<S>,
}

struct Response<S: Simd> {
    normal: Floats<S>,
    slide: Floats<S>,
    roll: Floats<S>,
    lift: Floats<S>,
    history: History<Floats<S>>,
}

/// One ball of a contact. The radius is in metres.
#[derive(Clone, Copy)]
pub struct Side<S: Simd> {
    pub radius: Floats<S>,
    pub velocity: Vectors<S>,
    pub spin: Floats<S>,
    pub inverse_mass: Floats<S>,
    pub roll: Vectors<S>,
    pub lever: Vectors<S>,
    pub inverse_roll_mass: Floats<S>,
}

/// Where and how two surfaces meet. The normal leads to the first ball.
pub struct Contact<S: Simd> {
    /// The lanes in which something touches. The results of the others mean nothing.
    pub counts: Mask<S>,
    pub normal: Vectors<S>,
    pub overlap: Floats<S>,
    pub materials: [Floats<S>; 4],
    pub before: History<Floats<S>>,
}

#[derive(Clone, Copy)]
pub struct Load<S: Simd> {
    pub force: Vectors<S>,
    /// The torque over the ball's radius, which makes it a force like the others.
    pub twist: Floats<S>,
    pub tumble: Vectors<S>,
}

/// The loads on both balls of a contact. The second one gets the opposite force.
pub struct Push<S: Simd> {
    pub force: Vectors<S>,
    pub twists: [Floats<S>; 2],
    pub tumble: Vectors<S>,
}

impl<S: Simd> Side<S> {
    #[inline(always)]
    fn mobility<const RICH: bool>(&self, tangent: Vectors<S>) -> Floats<S> {
        let turning = self.lever.dot(tangent);
        if RICH { self.inverse_mass + turning * turning } else { self.inverse_mass }
    }
}

#[inline(always)]
fn respond<S: Simd, const RICH: bool>(simd: S, law: &PackedLaw, touch: &Touch<S>, contact: &Contact<S>) -> Response<S> {
    let (coefficients, before) = (&touch.coefficients, contact.before);
    let Coefficients { stiffness, tangential_stiffness, .. } = *coefficients;
    let (dt, zero, one) = (law.time_step, Floats::splat(simd, 0.0), Floats::splat(simd, 1.0));
    let frequency = (stiffness * touch.mobility).sqrt();
    let impedance = stiffness / frequency;
    let damping = coefficients.damping_ratio * 2.0 * impedance;

    let is_first_step = before.relaxed.simd_eq(APART);
    let mut is_young = is_first_step | before.relaxed.simd_lt(0.0);
    let (mut approach, mut relaxed) = (zero, is_young.select(zero, before.relaxed));
    // In a pile at rest no contact is young, and the lanes are spared what only those need.
    let has_young = (is_young & contact.counts).any_true();
    if has_young {
        approach = touch.normal_speed.abs() * dt;
        let is_deep = is_first_step & touch.overlap.simd_gt(approach * 2.0 + law.deep_overlap);
        (is_young, relaxed) = (is_young & !is_deep, is_deep.select(touch.overlap, relaxed));
    }
    let tangential_stiffness = is_young.select(tangential_stiffness, tangential_stiffness * law.resting_share);
    let change = (touch.overlap * law.creep_goal - relaxed) * law.creep_share;
    let mut next_relaxed = relaxed + change.max((relaxed * -LEAST_PARTING as f32).min(-law.parting_speed * dt));
    let mut friction_damping = impedance * law.friction_damping;
    if has_young {
        let age = is_first_step.select(one, one - before.relaxed);
        let ageing = ageing(simd, law, coefficients.damping_ratio);
        let stays_young = ((age + 0.5) * ageing * dt * frequency).simd_lt(TAU);
        next_relaxed = is_young.select(stays_young.select(-age, zero), next_relaxed);
        friction_damping = is_young.select(friction_damping.min(damping * 0.5), friction_damping);
    }
    let spring = (touch.overlap - relaxed) * stiffness;
    let dashpot = damping * touch.normal_speed;
    let mut normal = (spring - dashpot).max(0.0);

    // Sliding in x, rolling in y.
    let speed = Vectors::new(touch.slide_speed, touch.roll_speed);
    let coefficient = Vectors::new(coefficients.friction, coefficients.rolling_friction);
    let stretched = Vectors::new(before.slide, before.roll) + speed * dt;
    let trial = stretched * -tangential_stiffness - speed * friction_damping;
    let mut cap = coefficient * normal;
    let mut lift = zero;
    if RICH {
        let slip = Vectors::new(touch.slide_speed, touch.lift_speed).length();
        let grip = ((touch.lift_mobility * dt).recip() * LIFT_GRIP as f32).min(cap.x / slip.max(1e-18));
        let grip = touch.lift_mobility.simd_gt(0.0).select(grip, zero);
        (cap.x, lift) = ((cap.x - grip * (slip - touch.slide_speed.abs())).max(0.0), -grip * touch.lift_speed);
    }
    let mut force = Vectors::new(bounded(trial.x, cap.x), bounded(trial.y, cap.y));
    let compliance = tangential_stiffness.recip();
    let (kept, slack) = (stretched + (trial - force) * compliance, cap * compliance);
    let history = History {
        slide: bounded(kept.x, stretched.x.abs().max(slack.x)),
        roll: bounded(kept.y, stretched.y.abs().max(slack.y)),
        relaxed: next_relaxed,
    };

    let mut rub = Vectors::new(force.x, lift);
    if has_young {
        let onset = is_first_step.select(touch.overlap / approach.max(touch.overlap) + 0.5, one);
        normal = (spring - onset * dashpot).max(0.0);
        force.y = bounded(onset * force.y, coefficient.y * normal);
        rub = if RICH {
            Vectors::select(is_first_step, (rub * onset).capped(coefficient.x * normal), rub)
        } else {
            Vectors::new(bounded(onset * rub.x, coefficient.x * normal), zero)
        };
    }
    Response { normal, slide: rub.x, roll: force.y, lift: rub.y, history }
}

#[inline(always)]
fn ageing<S: Simd>(simd: S, law: &PackedLaw, damping_ratio: Floats<S>) -> Floats<S> {
    let with_creep = (damping_ratio.max(LEAST_AGEING as f32) * (1.0 / FRICTION_DAMPING) as f32).min(1.0);
    if law.creep_goal > 0.0 { with_creep } else { Floats::splat(simd, 1.0) }
}

/// A pair on the border of two tiles is worked out in both, from opposite sides. Each expression
/// here gives the same bits when the sides are swapped, or the same with the other sign.
#[inline(always)]
pub fn between_balls<S: Simd, const RICH: bool>(
    simd: S,
    law: &PackedLaw,
    [first, second]: [&Side<S>; 2],
    contact: &Contact<S>,
) -> (Push<S>, History<Floats<S>>) {
    let Contact { normal, overlap, .. } = *contact;
    let tangent = normal.perp();
    let velocity = first.velocity - second.velocity;
    let radius = first.radius * second.radius / (first.radius + second.radius);
    let distance = first.radius + second.radius - overlap;
    let levers =
        [(first.radius - overlap * 0.5).max(0.0).min(distance), (second.radius - overlap * 0.5).max(0.0).min(distance)];
    let touch = Touch {
        overlap,
        normal_speed: velocity.dot(normal),
        slide_speed: velocity.dot(tangent) - (levers[0] * first.spin + levers[1] * second.spin),
        roll_speed: radius * (first.spin - second.spin),
        lift_speed: (first.roll + second.roll).dot(normal),
        mobility: first.mobility::<RICH>(tangent) + second.mobility::<RICH>(tangent),
        lift_mobility: first.inverse_roll_mass + second.inverse_roll_mass,
        coefficients: coefficients(law, contact.materials, pair_spring_mass::<S, RICH>(law, first, second)),
    };
    let mut response = respond::<S, RICH>(simd, law, &touch, contact);
    let is_buried = levers[0].min(levers[1]).simd_eq(0.0) & contact.counts;
    if is_buried.any_true() && law.buried_drag > 0.0 {
        let speed = Vectors::new(touch.normal_speed, touch.slide_speed);
        let drag = touch.coefficients.stiffness * law.buried_drag / speed.length().max(2.0 * law.parting_speed);
        response.normal = is_buried.select(response.normal - drag * speed.x, response.normal);
        response.slide = is_buried.select(response.slide - drag * speed.y, response.slide);
    }
    let force = normal * response.normal + tangent * response.slide;
    let (rolling, tumble) = (radius * response.roll, normal * response.lift);
    let twists = [
        (rolling - levers[0] * response.slide) / first.radius,
        (-rolling - levers[1] * response.slide) / second.radius,
    ];
    (Push { force, twists, tumble }, response.history)
}

#[inline(always)]
pub fn against_wall<S: Simd, const RICH: bool>(
    simd: S,
    law: &PackedLaw,
    ball: &Side<S>,
    (wall_velocity, wall_spin): (Vectors<S>, Floats<S>),
    contact: &Contact<S>,
) -> (Push<S>, History<Floats<S>>) {
    let Contact { normal, overlap, .. } = *contact;
    let tangent = normal.perp();
    let velocity = ball.velocity - wall_velocity;
    let touch = Touch {
        overlap,
        normal_speed: velocity.dot(normal),
        slide_speed: velocity.dot(tangent) - ball.radius * ball.spin,
        roll_speed: ball.radius * (ball.spin - wall_spin),
        lift_speed: ball.roll.dot(normal),
        mobility: ball.mobility::<RICH>(tangent),
        lift_mobility: ball.inverse_roll_mass,
        coefficients: coefficients(law, contact.materials, wall_spring_mass::<S, RICH>(law, ball.inverse_mass)),
    };
    let response = respond::<S, RICH>(simd, law, &touch, contact);
    let force = normal * response.normal + tangent * response.slide;
    (Push { force, twists: [response.roll - response.slide; 2], tumble: normal * response.lift }, response.history)
}
