//! What two surfaces do to each other when they touch, as pure functions in `f64`.

pub mod law;
mod materials;

pub use law::{
    Give, HELD_SHARE, HISTORY_WORDS, History, Law, Load, PackedHistory, PackedLaw, Side, SurfaceMotion, Touch,
};
pub use materials::{Grip, MaterialPair, PairTable, Surfaces};
