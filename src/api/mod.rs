//! What users hold: a running simulation, and copies of its state.

mod cast;
mod frame;
mod simulation;
mod snapshot;

pub use simulation::{Checkpoint, Simulation};
pub use snapshot::{BallState, BodyState, JointState, Snapshot};
pub use {cast::Hit, frame::Frame};
