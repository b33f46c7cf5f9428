//! The time series, and the contacts of a moment, as CSV.

use glam::DVec3;

use super::csv::{CsvFile, as_text};
use crate::{Result, Scene, Snapshot, formats::staged_file::StagedFile, measure::Reading};

const TOTALS: [&str; 14] = [
    "time",
    "step",
    "balls",
    "emitted",
    "removed",
    "escaped",
    "kinetic",
    "rotational",
    "potential",
    "elastic",
    "momentum_x",
    "momentum_y",
    "force_on_walls_x",
    "force_on_walls_y",
];
const OF_CONTACT: [&str; 11] =
    ["time", "id", "other", "wall", "x", "y", "normal_x", "normal_y", "overlap", "normal_force", "tangential_force"];

pub struct SeriesFile {
    file: CsvFile,
    header: Vec<String>,
}

impl SeriesFile {
    pub fn new(file: CsvFile, scene: &Scene) -> Self {
        let names = scene.walls.iter().filter_map(|wall| wall.name.as_ref());
        let of_walls = names.flat_map(|name| ["force_x", "force_y", "torque"].map(|it| (name, it)));
        let of_sensors = scene.sensors.iter().flat_map(|sensor| ["count", "mass"].map(|it| (&sensor.name, it)));
        let named = of_walls.chain(of_sensors).map(|(name, quantity)| format!("{}.{quantity}", as_text(name)));
        Self { file, header: TOTALS.map(String::from).into_iter().chain(named).collect() }
    }

    /// Keeps the rows that an old file has from before this time, and returns their times. Call this first.
    pub fn begin(&mut self, time: f64) -> Result<Vec<f64>> {
        self.file.begin(&self.header, time)
    }

    pub fn add(&mut self, time: f64, reading: &Reading) -> Result<()> {
        let Reading { step, balls, tally, energy, momentum, wall_loads, sensors } = reading;
        let (counts, on_walls) =
            ([*step, *balls, tally.emitted, tally.removed, tally.escaped], wall_loads.iter().sum::<DVec3>());
        let walls = Vec::from_iter(wall_loads[1..].iter().map(DVec3::to_array));
        let sensors = Vec::from_iter(sensors.iter().map(|amount| (amount.count, amount.mass)));
        self.file.write(|writer| {
            writer.serialize((time, counts, energy, momentum.to_array(), [on_walls.x, on_walls.y], walls, sensors))
        })?;
        self.file.end_frame()
    }

    pub fn staged(&self) -> &StagedFile {
        self.file.staged()
    }
}

pub fn write_contacts(mut file: CsvFile, snapshot: &Snapshot) -> Result<()> {
    file.write(|writer| writer.write_record(OF_CONTACT))?;
    for it in snapshot.contacts() {
        let values =
            [it.point.x, it.point.y, it.normal.x, it.normal.y, it.overlap, it.normal_force, it.tangential_force];
        file.write(|writer| {
            writer.serialize((snapshot.time(), it.ball, it.other, it.wall.as_deref().map(as_text), values))
        })?;
    }
    file.finish()
}

/// Rows in which some values are missing.
pub fn write_table(mut file: CsvFile, header: &[&str], rows: impl Iterator<Item = Vec<Option<f64>>>) -> Result<()> {
    file.write(|writer| writer.write_record(header))?;
    for row in rows {
        file.write(|writer| writer.serialize(row))?;
    }
    file.finish()
}
