//! Files, as bytes and as columns. Nothing here knows of scenes or of simulations.

mod columns;
mod csv;
pub mod envelope;
pub mod input;
mod lammps;
mod lammps_data;
pub mod numbers;
pub mod particles;
pub mod staged_file;
