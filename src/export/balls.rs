//! Snapshots as a row for each ball, with digits enough to read back unchanged.

use std::{
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use super::{
    csv::{CsvFile, as_text, extension},
    earlier_frames, lammps,
};
use crate::{
    Error, Result, Snapshot,
    formats::staged_file::{StagedFile, write_error},
    physics::model::Model,
};

const COLUMNS: [&str; 11] = ["time", "id", "x", "y", "vx", "vy", "angle", "spin", "radius", "mass", "material"];
const FLOOR_COLUMNS: [&str; 6] = ["spin_x", "spin_y", "qw", "qx", "qy", "qz"];

pub enum BallFile {
    Csv(Box<CsvFile>),
    Lammps { path: PathBuf, file: BufWriter<StagedFile>, is_dump: bool },
}

impl BallFile {
    /// The extension picks the format. A data file holds one frame only.
    pub fn create(path: &Path, has_frames: bool) -> Result<Self> {
        let lammps =
            |is_dump| Ok(Self::Lammps { path: path.into(), file: BufWriter::new(StagedFile::create(path)?), is_dump });
        match extension(path).as_str() {
            "csv" => Ok(Self::Csv(Box::new(CsvFile::create(path)?))),
            "dump" => lammps(true),
            "data" if !has_frames => lammps(false),
            _ => {
                let formats = if has_frames { ".csv or .dump" } else { ".csv, .dump or .data" };
                Err(Error::input(format!("{}: the extension picks the format, and must be {formats}", path.display())))
            }
        }
    }

    /// Keeps the frames that an old file has from before this time, and returns their times. Call this first.
    pub fn begin(&mut self, model: &Model, time: f64) -> Result<Vec<f64>> {
        match self {
            Self::Csv(file) => {
                let more = FLOOR_COLUMNS.into_iter().filter(|_| model.floor.is_some());
                let columns = COLUMNS.into_iter().chain(more).chain((!model.shapes.is_empty()).then_some("body"));
                file.begin(&Vec::from_iter(columns.map(String::from)), time)
            }
            Self::Lammps { path, file, .. } => {
                let times = earlier_frames::copy_dump(path, time, file)?;
                end_frame(file).map(|()| times).map_err(|cause| write_error(path, cause))
            }
        }
    }

    pub fn add(&mut self, snapshot: &Snapshot) -> Result<()> {
        match self {
            Self::Csv(file) => add_rows(file, snapshot).and_then(|()| file.end_frame()),
            Self::Lammps { path, file, is_dump } => {
                let write = if *is_dump { lammps::write_dump } else { lammps::write_data };
                write(file, snapshot).and_then(|()| end_frame(file)).map_err(|cause| write_error(path, cause))
            }
        }
    }

    /// It holds all that has been added.
    pub fn staged(&self) -> &StagedFile {
        match self {
            Self::Csv(file) => file.staged(),
            Self::Lammps { file, .. } => file.get_ref(),
        }
    }
}

fn end_frame(file: &mut BufWriter<StagedFile>) -> std::io::Result<()> {
    file.flush().and_then(|()| file.get_ref().mark_whole())
}

fn add_rows(file: &mut CsvFile, snapshot: &Snapshot) -> Result<()> {
    let (has_floor, has_bodies) = (snapshot.model.floor.is_some(), !snapshot.model.shapes.is_empty());
    for ball in snapshot.balls() {
        let motion = [ball.position.x, ball.position.y, ball.velocity.x, ball.velocity.y, ball.angle, ball.spin];
        let row = (snapshot.time(), ball.id, motion, ball.radius, ball.mass, as_text(snapshot.material_name(&ball)));
        let turn = ball.orientation;
        let on_floor = [ball.spin_xy.x, ball.spin_xy.y, turn.w, turn.x, turn.y, turn.z];
        let row = (row, Vec::from_iter(has_floor.then_some(on_floor)), Vec::from_iter(has_bodies.then_some(ball.body)));
        file.write(|writer| writer.serialize(row))?;
    }
    Ok(())
}
