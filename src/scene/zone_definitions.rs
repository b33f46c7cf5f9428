//! Fields, sensors and emitters as code defines them. As in `definitions.rs`, their fields are the keys of a scene's file.

use glam::DVec2;
use serde::Serialize;

use super::definitions::setters;

#[derive(Clone, Debug, Default, Serialize)]
pub struct FieldKeys {
    min: Option<DVec2>,
    max: Option<DVec2>,
    acceleration: Option<DVec2>,
    center: Option<DVec2>,
    pull: Option<f64>,
    wind: Option<DVec2>,
}

/// A field to add to a [`Simulation`](crate::Simulation): a `[[field]]` in code.
///
/// ```
/// let fan = trundle::Field::acceleration([0.0, 12.0]).within([1.0, 0.0], [2.0, 3.0]);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Field(pub(crate) FieldKeys);

impl Field {
    /// One acceleration everywhere.
    pub fn acceleration(acceleration: impl Into<DVec2>) -> Self {
        Self(FieldKeys { acceleration: Some(acceleration.into()), ..FieldKeys::default() })
    }

    /// An acceleration of some size towards a point.
    pub fn pull(center: impl Into<DVec2>, pull: f64) -> Self {
        Self(FieldKeys { center: Some(center.into()), pull: Some(pull), ..FieldKeys::default() })
    }

    /// Air that moves at a velocity.
    pub fn wind(velocity: impl Into<DVec2>) -> Self {
        Self(FieldKeys { wind: Some(velocity.into()), ..FieldKeys::default() })
    }

    /// Confines it to a rectangle.
    pub fn within(self, min: impl Into<DVec2>, max: impl Into<DVec2>) -> Self {
        Self(FieldKeys { min: Some(min.into()), max: Some(max.into()), ..self.0 })
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct SensorKeys {
    min: Option<DVec2>,
    max: Option<DVec2>,
    line: Option<[DVec2; 2]>,
}

/// A sensor to add to a [`Simulation`](crate::Simulation): a `[[sensor]]` in code.
#[derive(Clone, Debug)]
#[must_use]
pub struct Sensor(pub(crate) SensorKeys);

impl Sensor {
    /// One that sees the balls in a rectangle.
    pub fn region(min: impl Into<DVec2>, max: impl Into<DVec2>) -> Self {
        Self(SensorKeys { min: Some(min.into()), max: Some(max.into()), line: None })
    }

    /// One that counts the balls that cross a line.
    pub fn line(start: impl Into<DVec2>, end: impl Into<DVec2>) -> Self {
        Self(SensorKeys { line: Some([start.into(), end.into()]), ..SensorKeys::default() })
    }
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct EmitterKeys {
    min: DVec2,
    max: DVec2,
    rate: f64,
    radius: [f64; 2],
    velocity: Option<DVec2>,
    material: Option<String>,
    pub from: f64,
}

/// An emitter to add to a [`Simulation`](crate::Simulation): an `[[emitter]]` in code.
#[derive(Clone, Debug)]
#[must_use]
pub struct Emitter(pub(crate) EmitterKeys);

impl Emitter {
    /// One that makes so many balls a second in a rectangle.
    pub fn new(min: impl Into<DVec2>, max: impl Into<DVec2>, rate: f64, radius: f64) -> Self {
        Self(EmitterKeys { min: min.into(), max: max.into(), rate, radius: [radius; 2], ..EmitterKeys::default() })
    }

    /// Gives its balls radii from the first one up to this.
    pub fn largest_radius(self, radius: f64) -> Self {
        Self(EmitterKeys { radius: [self.0.radius[0], radius], ..self.0 })
    }

    setters! {
        /// The velocity that its balls start with.
        velocity: impl Into<DVec2>,
        /// One of the scene's materials, by name.
        material: &str,
    }
}
