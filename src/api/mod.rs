//! What users hold: a running simulation, and copies of its state.

mod simulation;
mod snapshot;

pub use simulation::{Checkpoint, Simulation};
pub use snapshot::{BallState, BodyState, Snapshot};
