//! A moment of a run as a scene that begins there. Unlike a checkpoint it can be edited, and its
//! contacts start afresh.

use std::{io::Write, path::Path};

use glam::DVec2;

use crate::{
    BallState, Error, Result, Simulation,
    formats::staged_file::{StagedFile, write_error},
    physics::{
        ball::Ball,
        body::{Body, BodyShape},
        model::Model,
    },
    scene::{limits, quoted},
};

pub fn write_scene(path: &Path, simulation: &mut Simulation) -> Result<()> {
    let mut file = StagedFile::create(path)?;
    let (state, model) = (simulation.state()?, &*simulation.model);
    let time = model.time_at(state.step);
    let mut text =
        format!("# Saved from a run at {time:.4} s. The stiffness is that run's, since the overlaps follow from it.\n");
    text += &simulation.scene.setting_from(time, [model.law.stiffness, model.top_speed])?;
    let balls = state.balls.iter().filter(|ball| ball.body.is_none()).map(|ball| ball_entry(ball, model));
    let bodies = state.bodies.iter().map(|body| body_entry(body, &state.balls[state.parts_of(body).start], model));
    for entry in balls.chain(bodies) {
        text += &entry;
        if text.len() as u64 > limits::FILE_SIZE {
            let limit = limits::FILE_SIZE >> 20;
            return Err(Error::input(format!(
                "a scene file holds {limit} MiB, too little for these balls; save a checkpoint"
            )));
        }
    }
    file.write_all(text.as_bytes()).map_err(|cause| write_error(path, cause))?;
    file.publish()
}

fn pair(vector: DVec2) -> String {
    format!("{:?}", vector.to_array())
}

/// The keys that balls and bodies share.
fn entry(kind: &str, [position, velocity]: [DVec2; 2], angle: f64, material: &str) -> String {
    let (position, velocity, material) = (pair(position), pair(velocity), quoted(material));
    format!("\n[[{kind}]]\nposition = {position}\nvelocity = {velocity}\nangle = {angle:?}\nmaterial = {material}\n")
}

fn ball_entry(ball: &Ball, model: &Model) -> String {
    let BallState { position, velocity, angle, spin, spin_xy, radius, mass, .. } = BallState::of(ball, model);
    let spin =
        if model.floor.is_some() { format!("{:?}", spin_xy.extend(spin).to_array()) } else { format!("{spin:?}") };
    let more = [
        Some(format!("spin = {spin}\nradius = {radius:?}\nmass = {mass:?}\n")),
        ball.fixed.then(|| "fixed = true\n".into()),
        (ball.force != DVec2::ZERO).then(|| format!("force = {}\n", pair(ball.force))),
        ball.color.map(|[red, green, blue]| format!("color = \"#{red:02x}{green:02x}{blue:02x}\"\n")),
    ];
    entry("ball", [position, velocity], angle, &model.material(ball).name)
        + &String::from_iter(more.into_iter().flatten())
}

/// Its parts' origin is its centre of mass.
fn body_entry(body: &Body, first_part: &Ball, model: &Model) -> String {
    let (shape, material) = (model.shape(body), model.material(first_part));
    let balls = shape
        .parts
        .iter()
        .map(|it| format!("{{ at = {}, radius = {:?}, mass = {:?} }}", pair(it.offset), it.radius, it.mass));
    let weights =
        point_masses(shape, material.inertia).map(|(at, mass)| format!("{{ at = {}, mass = {mass:?} }}", pair(at)));
    let parts = Vec::from_iter(balls.chain(weights)).join(", ");

    // For each frame, the sum at the centre and a couple that gives the torque.
    let couples =
        [DVec2::new(-shape.torque.z, shape.torque.y), DVec2::new(0.0, shape.torque.x)].map(|it| it / shape.extent);
    let frames = [("world", shape.world_force, couples[0]), ("body", shape.body_force, couples[1])];
    let forces = frames.into_iter().flat_map(|(frame, sum, couple)| {
        let both = [(DVec2::ZERO, sum - couple), (shape.extent * DVec2::X, couple)];
        let acting = both.into_iter().filter(|(_, force)| *force != DVec2::ZERO);
        acting.map(move |(at, force)| format!("{{ at = {}, force = {}, frame = \"{frame}\" }}", pair(at), pair(force)))
    });
    let forces = Vec::from_iter(forces).join(", ");
    entry("body", [model.space.origin + body.position, body.velocity], body.angle, &material.name)
        + &format!("spin = {:?}\nparts = [{parts}]\nforces = [{forces}]\n", body.spin)
}

/// At most two that have the mass, the centre and the moment of inertia of all that a shape was made with.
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
