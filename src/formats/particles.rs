//! Balls as a file gives them, before they are checked against a scene.

use glam::{DQuat, DVec3};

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
    /// The type, as LAMMPS counts them from 1.
    pub kind: Option<u64>,
    pub material: Option<String>,
    /// Balls that share a molecule's number are one rigid body.
    pub molecule: Option<u64>,
    /// What the file says to add to the position, to undo its wrapping over periodic edges.
    pub unwrap: DVec3,
    /// Whether the file says how it was wrapped, or gives it unwrapped.
    pub is_unwrapped: bool,
}

#[derive(Default)]
pub struct Particles {
    /// The balls, in the order of their ids if they have any.
    pub list: Vec<Particle>,
    /// The names of the columns that mean nothing to Trundle.
    pub ignored: Vec<String>,
    /// The names of a data file's sections that mean nothing to Trundle.
    pub skipped_sections: Vec<String>,
    /// Whether it is a data file in which nothing says that the atoms are spheres.
    pub lacks_style: bool,
    /// The sides of a dump's box along its periodic axes, and zero along the others.
    pub period: DVec3,
    /// How many frames the file has.
    pub frames: u64,
    /// The file's units, if it says what they are. Otherwise they are the scene's.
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
    pub(super) fn convert(&mut self, Units { length, mass, time }: Units, units_per_meter: f64) {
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
