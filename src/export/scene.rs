//! Writes a moment of a run as a scene that begins there.

use std::{io::Write, path::Path};

use glam::DVec2;
use serde::Serialize;

use crate::formats::staged_file::{StagedFile, write_error};
use crate::model::{Ball, Body, BodyShape, Model};
use crate::scene::definitions::{BallKeys, Spin};
use crate::scene::{limits, to_toml};
use crate::setup::stiffness::steps_for_bounces;
use crate::{BallState, Error, Result, Simulation};

#[derive(Default, Serialize)]
struct Entry {
    ball: Option<[BallKeys; 1]>,
    body: Option<[BodyKeys; 1]>,
}

#[derive(Serialize)]
struct BodyKeys {
    position: DVec2,
    velocity: DVec2,
    angle: f64,
    spin: f64,
    material: String,
    parts: Vec<Item>,
    forces: Vec<Item>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Item {
    Part { at: DVec2, radius: Option<f64>, mass: f64 },
    Force { at: DVec2, force: DVec2, frame: &'static str },
}

impl Simulation {
    /// Waits for the steps asked for so far, and writes a scene that begins with the balls as they are. Unlike a
    /// checkpoint it is TOML that can be edited, and its time and its contacts start afresh.
    pub fn save_scene(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let mut file = StagedFile::create(path.as_ref())?;
        let (state, model) = (self.state()?, &*self.model);
        let time = model.time_at(state.step);
        let mut text = format!("# Saved from a run at {time:.4} s.");
        let mut solver = Vec::new();
        if self.control.is_none() {
            text += " The stiffness is that run's, since the overlaps follow from it.";
            solver.extend([("stiffness", model.law.stiffness), ("max_speed", model.top_speed)]);
            solver.extend(steps_for_bounces(&self.scene.solver, model).map(|steps| ("steps_per_contact", steps)));
        }
        let creeps = self.control.is_none().then_some(model.law.creep_rate > 0.0);
        text.extend(["\n", &self.scene.setting_from(time, &solver, creeps)?]);
        let balls = state.balls.iter().filter(|ball| ball.body.is_none()).map(|ball| ball_entry(ball, model));
        let bodies = state.bodies.iter().map(|body| body_entry(body, &state.balls[state.parts_of(body).start], model));
        for entry in balls.chain(bodies) {
            text.extend(["\n", &to_toml(&entry)?]);
            if text.len() as u64 > limits::FILE_SIZE {
                let cause = format!("a scene file holds {} MiB, too little for these balls", limits::FILE_SIZE >> 20);
                return Err(Error::input(format!("{cause}; save a checkpoint")));
            }
        }
        file.write_all(text.as_bytes()).map_err(|cause| write_error(path.as_ref(), cause))?;
        file.publish()
    }
}

fn ball_entry(ball: &Ball, model: &Model) -> Entry {
    let BallState { position, velocity, angle, spin, spin_xy, radius, mass, .. } = BallState::of(ball, model);
    let keys = BallKeys {
        position,
        radius,
        velocity: Some(velocity),
        angle: Some(angle),
        spin: Some(if model.floor.is_some() { Spin::OnFloor(spin_xy.extend(spin)) } else { Spin::AboutZ(spin) }),
        mass: Some(mass),
        material: Some(model.material(ball).name.clone()),
        fixed: ball.fixed.then_some(true),
        force: Some(ball.force).filter(|&force| force != DVec2::ZERO),
        color: ball.color.map(Into::into),
    };
    Entry { ball: Some([keys]), ..Entry::default() }
}

/// A body's entry, with its centre of mass as the origin of its parts.
fn body_entry(body: &Body, first_part: &Ball, model: &Model) -> Entry {
    let (shape, material) = (model.shape(body), model.material(first_part));
    let balls = shape.parts.iter().map(|it| Item::Part { at: it.offset, radius: Some(it.radius), mass: it.mass });
    let weights = point_masses(shape, material.inertia).map(|(at, mass)| Item::Part { at, radius: None, mass });

    // For each frame, the sum at the centre and a couple that gives the torque.
    let couples =
        [DVec2::new(-shape.torque.z, shape.torque.y), DVec2::new(0.0, shape.torque.x)].map(|it| it / shape.extent);
    let frames = [("world", shape.world_force, couples[0]), ("body", shape.body_force, couples[1])];
    let forces = frames.into_iter().flat_map(|(frame, sum, couple)| {
        let both = [(DVec2::ZERO, sum - couple), (shape.extent * DVec2::X, couple)];
        let acting = both.into_iter().filter(|(_, force)| *force != DVec2::ZERO);
        acting.map(move |(at, force)| Item::Force { at, force, frame })
    });
    let (Body { velocity, angle, spin, .. }, position) = (*body, model.space.origin + body.position);
    let (material, parts, forces) = (material.name.clone(), balls.chain(weights).collect(), forces.collect());
    Entry { body: Some([BodyKeys { position, velocity, angle, spin, material, parts, forces }]), ..Entry::default() }
}

/// Up to two point masses that make up the mass, centre and moment of inertia that a shape's balls leave over.
fn point_masses(shape: &BodyShape, inertia: f64) -> impl Iterator<Item = (DVec2, f64)> {
    const ROUNDING: f64 = 1e-12;
    let (mut mass, mut moment, mut second_moment) = (shape.mass, DVec2::ZERO, shape.inertia);
    for part in &shape.parts {
        mass -= part.mass;
        moment -= part.mass * part.offset;
        second_moment -= part.mass * (part.offset.length_squared() + inertia * part.radius * part.radius);
    }
    let center = moment / mass;
    let spread = second_moment - mass * center.length_squared();
    let count = if mass > ROUNDING * shape.mass { 1 + usize::from(spread > ROUNDING * shape.inertia) } else { 0 };
    let apart = if count == 2 { (spread / mass).sqrt() * DVec2::X } else { DVec2::ZERO };
    [center + apart, center - apart].into_iter().take(count).map(move |at| (at, mass / count as f64))
}
