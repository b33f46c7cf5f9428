//! Bars, holds, joints and bonds, as a scene describes them.

use std::sync::Arc;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::Place;

/// The `vx`, `vy` and `spin` that a body keeps whatever pushes it. Where one is `None`, the body is free.
pub type Hold = [Option<f64>; 3];

/// A part of a body that is a smooth polyline.
#[derive(Clone, Debug)]
pub struct Bar {
    /// A closed one repeats its first point at the end.
    pub points: Vec<DVec2>,
    /// Half of its thickness.
    pub radius: f64,
    pub mass: Option<f64>,
}

/// What a joint holds: a ball or a body by its name, or a ball by its id. A part stands for its body.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Target {
    /// The name of a ball or a body.
    Name(String),
    /// The id of a ball.
    Id(u32),
}

impl From<&str> for Target {
    fn from(name: &str) -> Self {
        Self::Name(name.into())
    }
}

impl From<u32> for Target {
    fn from(id: u32) -> Self {
        Self::Id(id)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Motor {
    pub spin: f64,
    pub max_torque: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Bond {
    pub stiffness: f64,
    pub strength: Option<f64>,
}

/// Its points are in the scene's coordinates, at the moment when it is made. By default they are the centres.
#[derive(Clone, Copy, Debug)]
pub enum Coupling {
    Pin { at: Option<DVec2>, motor: Option<Motor>, limits: Option<[f64; 2]> },
    Rod { at: [Option<DVec2>; 2], length: Option<f64>, stiffness: Option<f64>, damping: f64 },
    Bond { stiffness: f64 },
}

#[derive(Clone, Debug)]
pub struct Joint {
    pub name: Option<Arc<str>>,
    pub first: Target,
    /// `None` for the world.
    pub second: Option<Target>,
    pub coupling: Coupling,
    pub strength: Option<f64>,
    pub place: Place,
}
