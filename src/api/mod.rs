//! What users hold: a running simulation, and copies of its state.

mod simulation;
mod snapshot;

pub use simulation::Simulation;
pub use snapshot::{BallState, BodyState, Snapshot};
