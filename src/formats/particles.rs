//! A file of balls: CSV, or a LAMMPS data or dump file.

use glam::{DQuat, DVec3};

use super::{csv, input::error_at, lammps, lammps_data};
use crate::{Error, Result};

#[derive(Clone, Debug, Default)]
pub struct Particle {
    pub line: usize,
    pub id: Option<u64>,
    pub position: DVec3,
    pub radius: f64,
    pub velocity: DVec3,
    pub spin: DVec3,
    pub angle: f64,
    pub orientation: Option<DQuat>,
    pub mass: Option<f64>,
    /// LAMMPS's, from 1.
    pub kind: Option<u64>,
    pub material: Option<String>,
    /// Those that share a number are one rigid body.
    pub molecule: Option<u64>,
    /// What the file says to add to the position, to undo its wrapping over periodic edges.
    pub unwrap: DVec3,
    /// Whether the file says how it was wrapped, or gives it unwrapped.
    pub is_unwrapped: bool,
}

#[derive(Default)]
pub struct Particles {
    /// In the order of their ids, if they have any.
    pub list: Vec<Particle>,
    /// The names of the columns that mean nothing to Trundle.
    pub ignored: Vec<String>,
    /// The same for a data file's sections.
    pub skipped_sections: Vec<String>,
    /// Nothing in a data file says that its atoms are spheres.
    pub lacks_style: bool,
    /// The sides of a dump's box along its periodic axes, and zero along the others.
    pub period: DVec3,
    /// How many the file has.
    pub frames: u64,
    /// If the file says what they are. Otherwise they are the scene's.
    pub units: Option<Units>,
}

/// A file's units, in metres, kilograms and seconds.
#[derive(Clone, Copy)]
pub struct Units {
    pub length: f64,
    pub mass: f64,
    pub time: f64,
}

impl Particle {
    fn convert(&mut self, Units { length, mass, time }: Units, units_per_meter: f64) {
        let length = length * units_per_meter;
        (self.position, self.unwrap, self.radius) =
            (self.position * length, self.unwrap * length, self.radius * length);
        (self.velocity, self.spin) = (self.velocity * (length / time), self.spin / time);
        self.mass = self.mass.map(|it| it * mass);
    }
}

/// Keeps one frame of a file that may have many: the last, unless one is `wanted`.
pub struct Frames<T> {
    wanted: Option<u64>,
    pub(super) count: u64,
    kept: Option<T>,
}

impl<T> Frames<T> {
    pub(super) fn new(wanted: Option<u64>) -> Self {
        Self { wanted, count: 0, kept: None }
    }

    pub(super) fn offer(&mut self, frame: T) {
        if self.wanted.is_none_or(|wanted| wanted == self.count) {
            self.kept = Some(frame);
        }
        self.count += 1;
    }

    pub(super) fn finish(self, source: &str) -> Result<T> {
        let cause = format!("there is no frame {}; it has {}, counted from 0", self.wanted.unwrap_or(0), self.count);
        self.kept.ok_or_else(|| Error::input(format!("{source}: {cause}")))
    }
}

/// When LAMMPS turns a rigid body, even in 2D, it leaves rounding errors in the motion out of the plane.
fn drop_rounding_errors(list: &mut [Particle]) {
    let speeds = list.iter().map(|it| it.velocity.length() + it.spin.length() * it.radius.abs());
    let error = 1e-12 * speeds.filter(|speed| speed.is_finite()).fold(0.0, f64::max);
    for Particle { velocity, spin, radius, .. } in list {
        if velocity.z.abs() + spin.truncate().length() * radius.abs() < error {
            (velocity.z, spin.x, spin.y) = (0.0, 0.0, 0.0);
        }
    }
}

/// The kind of file is told from what is in it.
pub fn read(text: &str, source: &str, frame: Option<u64>, units_per_meter: f64) -> Result<Particles> {
    let mut particles = if lammps::is_dump(text) {
        lammps::read_dump(text, source, frame)?
    } else if lammps_data::is_data(text) {
        let mut frames = Frames::new(frame);
        frames.offer(lammps_data::read(text, source)?);
        frames.finish(source)?
    } else {
        csv::read(text, source, frame, units_per_meter)?
    };
    let list = &mut particles.list;
    if let Some(units) = particles.units {
        particles.period *= units.length * units_per_meter;
        list.iter_mut().for_each(|particle| particle.convert(units, units_per_meter));
    }
    list.sort_by_key(|particle| particle.id);
    if let Some([first, second]) = list.array_windows().find(|[a, b]| a.id.is_some() && a.id == b.id) {
        return Err(error_at(source, second.line, format!("this id is also that of line {}", first.line)));
    }
    drop_rounding_errors(list);
    let leaves_plane =
        |it: &&Particle| (it.position.z - list[0].position.z).abs() > 1e-9 * it.radius.abs() || it.velocity.z != 0.0;
    if let Some(stray) = list.iter().find(leaves_plane) {
        let cause =
            "this ball lies or moves out of the others' plane, so the file is 3D; Trundle simulates a plane only";
        return Err(error_at(source, stray.line, cause));
    }
    Ok(particles)
}
