//! The time series, and the contacts of a moment, as CSV.

use std::{path::Path, sync::Arc};

use glam::DVec3;

use super::Frames;
use super::csv::{CsvFile, as_text};
use crate::{Error, Result, Scene, Simulation, Snapshot, formats::staged_file::StagedFile, state::measure::Reading};

const TOTALS: &str = "time step balls emitted removed escaped kinetic rotational potential elastic momentum_x \
    momentum_y force_on_walls_x force_on_walls_y";
const OF_BODY: [&str; 6] = ["x", "y", "angle", "force_x", "force_y", "torque"];
const OF_CONTACT: &str = "time id other wall x y normal_x normal_y overlap normal_force tangential_force";

/// A time series as CSV: energies, loads on walls and sensors' counts. `docs/files.md` gives the columns.
pub struct SeriesFile {
    pub(crate) file: CsvFile,
    /// The header, until it has been written.
    header: Option<Vec<String>>,
    /// The walls and the sensors that have columns.
    walls: Vec<Arc<str>>,
    sensors: Vec<Arc<str>>,
    /// The same of bodies and joints. A checkpoint's scene does not name them, so the first row does.
    bodies: Vec<String>,
    joints: Vec<String>,
}

impl SeriesFile {
    /// Begins a file with columns for a scene's named walls, sensors, bodies and joints. An old one stays until [`SeriesFile::finish`].
    pub fn create(path: impl AsRef<Path>, scene: &Scene) -> Result<Self> {
        let names = scene.walls.iter().filter_map(|wall| wall.name.as_ref());
        let of_walls = names.clone().flat_map(|name| ["force_x", "force_y", "torque"].map(|it| (name, it)));
        let of_sensors = scene.sensors.iter().flat_map(|sensor| ["count", "mass"].map(|it| (&sensor.name, it)));
        let columns = of_walls.chain(of_sensors).map(|(name, quantity)| format!("{}.{quantity}", as_text(name)));
        let header = Some(TOTALS.split(' ').map(String::from).chain(columns).collect());
        let sensors = scene.sensors.iter().map(|sensor| sensor.name.clone()).collect();
        Ok(Self {
            file: CsvFile::create(path.as_ref())?,
            header,
            walls: names.cloned().collect(),
            sensors,
            bodies: Vec::new(),
            joints: Vec::new(),
        })
    }

    /// Waits for the steps asked for so far, and adds a row for the last. On a GPU, only that row is copied back.
    pub fn add(&mut self, simulation: &mut Simulation) -> Result<()> {
        self.add_as(simulation.time(), simulation)
    }

    /// Gives the file its name. One that is dropped before this leaves nothing behind.
    pub fn finish(mut self) -> Result<()> {
        self.header.map_or(Ok(Vec::new()), |header| self.file.begin(&header, 0.0)).and_then(|_| self.file.finish())
    }
}

#[doc(hidden)]
impl Frames for SeriesFile {
    fn keep_before(&mut self, time: f64, simulation: &Simulation) -> Result<Vec<f64>> {
        let (Some(mut header), machine) = (self.header.take(), &simulation.model.machine) else {
            return Ok(Vec::new());
        };
        // A wall has had its columns for longer than a body of the same name.
        let is_no_wall = |name: &String| !simulation.scene.wall_indices.contains_key(name.as_str());
        self.bodies = machine.bodies.iter().filter_map(|body| body.name.clone()).filter(is_no_wall).collect();
        self.joints = machine.joints.iter().filter_map(|joint| joint.name.clone()).collect();
        let of_bodies = self.bodies.iter().flat_map(|name| OF_BODY.map(|it| (name, it)));
        let columns = of_bodies.chain(self.joints.iter().map(|name| (name, "force")));
        header.extend(columns.map(|(name, quantity)| format!("{}.{quantity}", as_text(name))));
        self.file.begin(&header, time)
    }

    fn add_as(&mut self, time: f64, simulation: &mut Simulation) -> Result<()> {
        let Reading { step, balls, tally, energy, momentum, wall_loads, sensors, bodies, joints } =
            &simulation.read()?;
        let names = simulation.scene.sensors.iter().map(|sensor| &sensor.name);
        if *simulation.model.walls.names != self.walls || names.ne(&self.sensors) {
            return Err(Error::input(
                "the named walls or the sensors are no longer those that the time series has columns for",
            ));
        }
        self.keep_before(0.0, simulation)?;
        let (counts, on_walls) =
            ([*step, *balls, tally.emitted, tally.removed, tally.escaped], wall_loads.iter().sum::<DVec3>());
        let walls = Vec::from_iter(wall_loads[1..].iter().map(DVec3::to_array));
        let sensors = Vec::from_iter(sensors.iter().map(|amount| (amount.count, amount.mass)));
        // The cells of what has gone or broken are empty.
        let of_body = |name| {
            bodies
                .get(name)
                .map_or([None; 6], |(at, angle, load)| [at.x, at.y, *angle, load.x, load.y, load.z].map(Some))
        };
        let machine = Vec::from_iter(
            self.bodies.iter().flat_map(of_body).chain(self.joints.iter().map(|name| joints.get(name).copied())),
        );
        self.file.write(|writer| {
            writer.serialize((
                time,
                counts,
                energy,
                momentum.to_array(),
                [on_walls.x, on_walls.y],
                walls,
                sensors,
                machine,
            ))
        })?;
        self.file.end_frame()
    }

    fn file(&self) -> &StagedFile {
        self.file.staged()
    }
}

/// A CSV file of contacts, with their points and forces. `docs/files.md` gives the columns.
pub struct ContactFile(CsvFile);

impl ContactFile {
    /// Begins a file. An old one stays until [`ContactFile::finish`].
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let mut file = CsvFile::create(path.as_ref())?;
        file.write(|writer| writer.write_record(OF_CONTACT.split(' '))).map(|()| Self(file))
    }

    /// Adds a row for each contact of a moment.
    pub fn add(&mut self, snapshot: &Snapshot) -> Result<()> {
        snapshot.contacts().into_iter().try_for_each(|it| {
            let forces = [it.overlap, it.normal_force, it.tangential_force];
            let row =
                (snapshot.time(), it.ball, it.other, it.wall.as_deref().map(as_text), it.point, it.normal, forces);
            self.0.write(|writer| writer.serialize(row))
        })
    }

    /// Gives the file its name. One that is dropped before this leaves nothing behind.
    pub fn finish(self) -> Result<()> {
        self.0.finish()
    }
}
