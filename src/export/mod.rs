//! Writes snapshots and measurements to files.

mod balls;
mod csv;
mod lammps;
mod tables;

pub use balls::BallFile;
pub use tables::{SeriesFile, write_contacts};

pub use self::csv::CsvFile;
