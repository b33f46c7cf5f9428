//! Files, as bytes and as columns. Nothing here knows of scenes or of simulations.

mod columns;
mod csv;
pub mod envelope;
pub mod import;
pub mod input;
mod lammps;
mod lammps_data;
pub mod particles;
#[doc(hidden)]
#[cfg_attr(target_family = "wasm", path = "page_files.rs")]
pub mod staged_file;
pub mod vtk;
