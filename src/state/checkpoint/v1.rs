//! Reads format 1: little-endian values in a fixed order, with no names. This is frozen, as are the files
//! in `tests/format1/`. A field that a struct has gained since then gets its default.

use glam::{DQuat, DVec2, DVec3};

use super::Checkpoint;
use crate::contact::{History, Law};
use crate::dynamics::{IdAllocator, walls::WallContact};
use crate::model::{Ball, Body, BodyShape, PopulationStats, ShapePart};
use crate::state::{Amount, State, Tally};

pub fn read(mut bytes: &[u8]) -> Option<Checkpoint> {
    Checkpoint::read(&mut bytes).filter(|_| bytes.is_empty())
}

trait Stored: Sized {
    /// Takes it off the front. `None` if the bytes end too soon, or are no such value.
    fn read(bytes: &mut &[u8]) -> Option<Self>;
}

/// Each type, and how to read it from the `bytes`.
macro_rules! stored {
    ($bytes:ident: $($(for[$($generics:tt)*])? type $kind:ty = $read:expr;)*) => {
        $(impl<$($($generics)*)?> Stored for $kind {
            fn read($bytes: &mut &[u8]) -> Option<Self> {
                Some($read)
            }
        })*
    };
}

stored! { bytes:
    type u8 = *bytes.split_off_first()?;
    type u32 = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
    type u64 = u64::from_le_bytes(bytes.split_off(..8)?.try_into().ok()?);
    type i64 = u64::read(bytes)? as i64;
    type f64 = f64::from_bits(u64::read(bytes)?);
    type bool = u8::read(bytes)?.try_into().ok()?;
    type [u8; 3] = bytes.split_off(..3)?.try_into().ok()?;
    type WallContact = WallContact { normal: Stored::read(bytes)?, history: Stored::read(bytes)? };
    type Ball = read_ball(bytes)?;
    for[T: Stored] type [T; 2] = [T::read(bytes)?, T::read(bytes)?];
    for[A: Stored, B: Stored] type (A, B) = (A::read(bytes)?, B::read(bytes)?);
    for[T: Stored] type Option<T> = if bool::read(bytes)? { Some(T::read(bytes)?) } else { None };
    for[T: Stored] type Vec<T> = (0..u64::read(bytes)?).map(|_| T::read(bytes)).collect::<Option<_>>()?;
}

/// Structs whose fields stand in this order.
macro_rules! records {
    ($($kind:ident { $($field:ident),* })*) => {
        $(impl Stored for $kind {
            #[allow(clippy::needless_update)]
            fn read(bytes: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Stored::read(bytes)?,)* ..Self::default() })
            }
        })*
    };
}

records! {
    Checkpoint { time, radii, law, epoch, top_speed, least_impact, shapes, listed, stats, state }
    Law { stiffness, tangential_stiffness, creep_rate, time_step }
    BodyShape { mass, inertia, parts, extent, world_force, body_force, torque }
    ShapePart { offset, radius, mass, bearing }
    PopulationStats { newcomers, materials, has_extras, has_movers, lightest, heaviest, least_inertia, counts }
    State { step, balls, bodies, pairs, walls, tally, ids }
    Body { number, shape, first_id, position, velocity, angle, spin }
    History { slide, roll, relaxed }
    Tally { emitted, added, escaped, removed, crossings }
    Amount { count, mass }
    IdAllocator { next_id, emitted_until }
    DVec2 { x, y }
    DVec3 { x, y, z }
    DQuat { x, y, z, w }
}

/// What most balls lack is left out: first what a floor or a body gives, and then a force.
fn read_ball(bytes: &mut &[u8]) -> Option<Ball> {
    let mut ball = Ball::default();
    ((ball.id, ball.material), (ball.fixed, ball.color)) = Stored::read(bytes)?;
    ([ball.position, ball.velocity], [ball.angle, ball.spin]) = Stored::read(bytes)?;
    ([ball.radius, ball.mass], ball.inverse_mass) = Stored::read(bytes)?;
    if bool::read(bytes)? {
        (([ball.roll, ball.lever], ball.inverse_roll_mass), (ball.orientation, ball.body)) = Stored::read(bytes)?;
    }
    Some(Ball { force: Option::read(bytes)?.unwrap_or_default(), ..ball })
}
