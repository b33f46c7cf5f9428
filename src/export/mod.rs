//! Writes snapshots, measurements and scenes to files.

mod balls;
#[doc(hidden)]
pub mod csv;
mod earlier_frames;
mod lammps;
mod scene;
mod tables;

pub use balls::BallFile;
pub use tables::{ContactFile, SeriesFile};
