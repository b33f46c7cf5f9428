//! The bounds on a scene. Most keep every product in the force law within the range of `f32`.

use std::ops::RangeInclusive;

/// The most balls: a neighbour's index has 26 bits on the GPU.
pub const BALLS: u64 = 1 << 26;
/// A ball's material has 8 bits on the GPU. Six of these are built in.
pub const MATERIALS: usize = 256;
/// Segments and circles, the world's edges included.
pub const WALL_PIECES: usize = 200_000;
/// Bytes in a scene file.
pub const FILE_SIZE: u64 = 256 << 20;
/// Metres.
pub const RADIUS: RangeInclusive<f64> = 1e-6..=1e6;
/// Kilograms.
pub const MASS: RangeInclusive<f64> = 1e-18..=1e24;
/// The largest coordinate, speed or acceleration.
pub const MAGNITUDE: f64 = 1e12;
/// The largest radius over the smallest: leaves the smallest 17 bits of position.
pub const SIZE_RATIO: f64 = 1000.0;
/// The world's side in smallest radii: keeps every position exact in an `f64`.
pub const WORLD_SPAN: f64 = 1e8;
/// A circle's radius or a segment's length in smallest radii: keeps the `f32` error of the swept
/// test well inside its guard band. Longer segments are cut up; larger circles are refused.
pub const WALL_SPAN: f64 = 30_000.0;
/// Steps in a run: the count stays exact in an `f64`.
pub const STEPS: u64 = 1 << 52;
/// Balls in one body: keeps the loops of the one GPU thread that moves it short.
pub const PARTS: usize = 1000;
/// A body's reach from its centre of mass in smallest radii: keeps the `f32` error in where its
/// parts are well under their overlaps.
pub const BODY_SPAN: f64 = 2000.0;
/// A body's moment of inertia, in kg·m².
pub const INERTIA: RangeInclusive<f64> = 1e-30..=1e30;
/// Every ball tests the bounds of every patch in every step.
pub const PATCHES: usize = 250;
/// The corners of all patches. With the floor's own, they fill the smallest uniform buffer that GL may have.
pub const PATCH_CORNERS: usize = 1000;
/// The segments and circles that move, come or go: every ball tests each in every rebuild.
pub const LIVE_PIECES: usize = 2000;
/// The emitters, the fields, the sinks and the sensors, each by themselves: every ball tests each of the last three in every step.
pub const ZONES: usize = 64;
/// An id has 32 bits, and the last stands for no ball.
pub const IDS: u64 = u32::MAX as u64;
/// Bytes in a file that is imported.
pub const IMPORT_SIZE: u64 = 2 << 30;
/// The straight pieces of all bars: every ball tests each in every rebuild, and on a GPU each tests all others in every step.
pub const BAR_SEGMENTS: usize = 2000;
/// Joints and bonds together: their tables fit a GPU's smallest binding.
pub const JOINTS: usize = 1_000_000;
/// A joint's stiffness, strength or torque.
pub const JOINT_VALUE: RangeInclusive<f64> = 1e-18..=1e30;
