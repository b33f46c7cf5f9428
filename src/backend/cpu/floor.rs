//! The floor under a view from above. `src/model/floor.rs` is the twin.

use fearless_simd::prelude::*;

use super::lanes::{Floats, Mask, Vectors};
use super::rounding::Dither;

pub struct Grip<S: Simd> {
    pub friction: Floats<S>,
    pub rolling_friction: Floats<S>,
    pub spin_friction: Floats<S>,
    pub resistance: Floats<S>,
}

/// How balls move, or a change in that.
#[derive(Clone, Copy)]
pub struct Rates<S: Simd> {
    pub velocity: Vectors<S>,
    pub spin: Floats<S>,
    /// The spin about x and y, as a velocity of rolling.
    pub roll: Vectors<S>,
}

impl<S: Simd> Rates<S> {
    #[inline(always)]
    pub fn select(mask: Mask<S>, if_true: Self, if_false: Self) -> Self {
        Self {
            velocity: Vectors::select(mask, if_true.velocity, if_false.velocity),
            spin: mask.select(if_true.spin, if_false.spin),
            roll: Vectors::select(mask, if_true.roll, if_false.roll),
        }
    }

    /// The square of the difference from other rates, with spin as a speed at some radius.
    #[inline(always)]
    pub fn square_from(&self, other: &Self, radius: Floats<S>) -> Floats<S> {
        let (velocity, roll, rim) =
            (self.velocity - other.velocity, self.roll - other.roll, (self.spin - other.spin) * radius);
        velocity.dot(velocity) + roll.dot(roll) + rim * rim
    }
}

/// `weight` is the speed that the pressing would give in a step. `change` is what other forces do
/// in it, kept apart until the end so that a small friction is not lost beside a large velocity.
#[inline(always)]
pub fn rub<S: Simd>(
    grip: &Grip<S>,
    weight: f32,
    [inertia, radius]: [Floats<S>; 2],
    [before, change]: [Rates<S>; 2],
    dither: Dither,
) -> Rates<S> {
    let zero = Floats::splat(inertia.token(), 0.0);
    let cap = grip.friction * weight;
    let (to_grip, per_inertia) = (inertia / (inertia + 1.0), inertia.recip());
    let slip_before = before.velocity - before.roll;

    let rolling_share = (-to_grip * slip_before.length() / cap.max(1e-20) + 1.0).max(0.0);
    let momentum = before.velocity + change.velocity + (before.roll + change.roll) * inertia;
    let most_brake = rolling_share * grip.rolling_friction * weight;
    let roll_change = change.roll - momentum.capped(most_brake) * per_inertia;

    let to_stick = (roll_change - change.velocity - slip_before) * to_grip;
    let push = to_stick.capped(cap);
    let sticks = to_stick.length().simd_le(cap);
    let stops = sticks & momentum.length().simd_le(most_brake);
    let velocity = dither.add_vectors(before.velocity, change.velocity + push);
    let velocity = Vectors::select(stops, Vectors::new(zero, zero), velocity);
    let roll = dither.add_vectors(before.roll, roll_change - push * per_inertia);

    let most_twist = grip.spin_friction * weight * per_inertia / radius;
    let spin = before.spin + change.spin;
    let slowed = dither.add(before.spin, change.spin - most_twist.copysign(spin));
    Rates {
        velocity,
        spin: spin.abs().simd_le(most_twist).select(zero, slowed),
        roll: Vectors::select(sticks, velocity, roll),
    }
}

/// What the arcade rule multiplies a speed by at a frame's end.
#[inline(always)]
pub fn slowing<S: Simd>(speed: Floats<S>, resistance: Floats<S>, stop_speed: f32) -> Floats<S> {
    (speed * resistance).simd_lt(stop_speed).select(Floats::splat(speed.token(), 0.0), resistance)
}

/// Turns quaternions by rotation vectors.
#[inline(always)]
pub fn turned<S: Simd>([x, y, z, w]: [Floats<S>; 4], [a, b, c]: [Floats<S>; 3], dither: Dither) -> [Floats<S>; 4] {
    let square = (a * a + b * b + c * c) * 0.25;
    let to_half = (square * (square * (2.0 / 15.0) + 1.0 / 3.0) + 1.0) * 0.5;
    let [a, b, c] = [a * to_half, b * to_half, c * to_half];
    let new = [
        dither.add(x, w * a + (b * z - c * y)),
        dither.add(y, w * b + (c * x - a * z)),
        dither.add(z, w * c + (a * y - b * x)),
        dither.add(w, -(a * x + b * y + c * z)),
    ];
    let length = (new[0] * new[0] + new[1] * new[1] + new[2] * new[2] + new[3] * new[3]).sqrt();
    let mut orientation = [x, y, z, w];
    for (part, new) in orientation.iter_mut().zip(new) {
        *part = square.simd_eq(0.0).select(*part, new / length);
    }
    orientation
}
