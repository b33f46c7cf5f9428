//! The numbers in which the GPU and the CPU stepper both hold a ball.

use std::f64::consts::TAU;

use glam::{DVec2, I64Vec2};

use crate::model::{Ball, wrap_angle};

/// 2³² steps of an angle make a turn.
const RADIANS_PER_UNIT: f64 = TAU / (1u64 << 32) as f64;

pub fn in_quanta(point: DVec2, quantum: f64) -> I64Vec2 {
    // `round` is a call into the C library where SSE4.1 cannot be assumed.
    (point / quantum + DVec2::splat(0.5).copysign(point)).as_i64vec2()
}

pub fn radius_in_quanta(radius: f64, quantum: f64) -> u32 {
    (radius / quantum).round() as u32
}

pub fn angle_in_units(angle: f64) -> u32 {
    (angle / RADIANS_PER_UNIT).round() as i64 as u32
}

pub fn angle_in_radians(units: u32) -> f64 {
    wrap_angle(f64::from(units as i32) * RADIANS_PER_UNIT)
}

/// The velocity, the spin and the inverse mass.
pub fn motion_of(ball: &Ball) -> [f32; 4] {
    [ball.velocity.x, ball.velocity.y, ball.spin, ball.inverse_mass].map(|value| value as f32)
}

/// The roll and the lever.
pub fn second_of(ball: &Ball) -> [f32; 4] {
    [ball.roll.x, ball.roll.y, ball.lever.x, ball.lever.y].map(|value| value as f32)
}

/// The force, and the colour with a last byte that says whether there is one.
pub fn extras_of(ball: &Ball) -> [u32; 4] {
    let color = ball.color.map_or(0, |[red, green, blue]| u32::from_le_bytes([red, green, blue, 1]));
    [(ball.force.x as f32).to_bits(), (ball.force.y as f32).to_bits(), color, 0]
}

pub fn extras_in([x, y, color, _]: [u32; 4]) -> (DVec2, Option<[u8; 3]>) {
    let [red, green, blue, is_given] = color.to_le_bytes();
    (DVec2::new(f32::from_bits(x).into(), f32::from_bits(y).into()), (is_given != 0).then_some([red, green, blue]))
}
