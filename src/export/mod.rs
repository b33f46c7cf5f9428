//! Writes snapshots, measurements and pictures to files.

mod balls;
mod csv;
mod earlier_frames;
mod gif;
mod image;
mod lammps;
mod mp4;
mod scene;
mod tables;

pub use balls::BallFile;
pub use image::Image;
pub use mp4::Mp4;
pub use scene::write_scene;
pub use tables::{SeriesFile, write_contacts, write_table};

pub use self::{
    csv::{CsvFile, extension},
    gif::Gif,
};
