//! Writes a moment of a run as a scene that begins there.

use std::{collections::BTreeMap, io::Write, path::Path};

use glam::DVec2;
use serde::Serialize;

use crate::formats::staged_file::{StagedFile, write_error};
use crate::model::{Ball, Body, BodyShape, Holder, Joint, JointKind, Model, Segment};
use crate::scene::definitions::{BallKeys, Spin};
use crate::scene::machine_definitions::{HoldKeys, JointKeys, Points};
use crate::scene::{Node, Place, Preset, Target, limits};
use crate::setup::{contacts, stiffness::steps_for_bounces};
use crate::{BallState, Error, Result, Simulation, state::State, state::control::Control};

#[derive(Default, Serialize)]
struct Entry {
    ball: Option<[BallKeys; 1]>,
    body: Option<[BodyKeys; 1]>,
    joint: Option<[JointKeys; 1]>,
}

#[derive(Serialize)]
struct BodyKeys {
    name: Option<String>,
    position: DVec2,
    velocity: Option<DVec2>,
    angle: Option<f64>,
    spin: Option<f64>,
    material: String,
    parts: Vec<Item>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    forces: Vec<Item>,
    hold: Option<HoldKeys>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Item {
    Part { at: DVec2, radius: Option<f64>, mass: Option<f64> },
    Bar { points: Vec<DVec2>, radius: f64, mass: Option<f64> },
    Force { at: DVec2, force: DVec2, frame: &'static str },
}

impl Simulation {
    /// Waits for the steps asked for so far, and writes a scene that begins with the balls and their contacts as they are. Unlike a
    /// checkpoint it is TOML that can be edited, and its time starts afresh.
    pub fn save_scene(&mut self, path: impl AsRef<Path>) -> Result<()> {
        let mut file = StagedFile::create(path.as_ref())?;
        file.write_all(self.to_scene_text()?.as_bytes()).map_err(|cause| write_error(path.as_ref(), cause))?;
        file.publish()
    }

    /// Waits for the steps asked for so far, and returns what [`Simulation::save_scene`] would write.
    pub fn to_scene_text(&mut self) -> Result<String> {
        let (state, model) = (self.state()?, &*self.model);
        let time = model.time_at(state.step);
        let mut text = format!("# Saved from a run at {time:.4} s.");
        let mut solver = Vec::new();
        if self.control.is_none() && !model.law.is_hertz {
            text += " The stiffness is that run's, since the overlaps follow from it.";
            solver.extend([("stiffness", model.law.stiffness), ("max_speed", model.top_speed)]);
            solver.extend(steps_for_bounces(&self.scene.solver, model).map(|steps| ("steps_per_contact", steps)));
        }
        let creeps = self.control.is_none().then_some(model.law.creep_rate > 0.0);
        text.extend(["\n", &self.scene.setting_from(time, &solver, creeps)?.to_tidy()]);
        let (names, place) = (names(model), Place::named("the saved scene"));
        let name = |holder: Holder| names.get(&holder).cloned();
        let balls = state
            .balls
            .iter()
            .filter(|ball| ball.body.is_none())
            .map(|ball| ball_entry(ball, name(Holder::Ball(ball.id)), model));
        let bodies = state.bodies.iter().map(|body| body_entry(body, name(Holder::Body(body.number)), &state, model));
        let joints = model.machine.joints.iter().zip(&state.machine.joints).filter(|(_, it)| !it.is_gone);
        let joints = joints.filter_map(|(joint, past)| joint_entry(joint, past.angle, &names, &state, model));
        for entry in balls.chain(bodies).chain(joints) {
            text += &Node::of(entry, &place)?.to_tidy();
            if text.len() as u64 > limits::FILE_SIZE {
                let cause = format!("a scene file holds {} MiB, too little for these balls", limits::FILE_SIZE >> 20);
                return Err(Error::input(format!("{cause}; save a checkpoint")));
            }
        }
        let keeps_its_law = |it: &&Control| it.unit_mass.is_some() == (self.scene.solver.preset == Preset::Research);
        let frequency =
            self.control.as_ref().filter(keeps_its_law).filter(|_| !model.law.is_hertz).map(|it| it.frequency);
        // The balls alone are worth more than no file.
        text.extend(contacts_table(model, &state, frequency, limits::FILE_SIZE as usize - text.len()));
        Ok(text)
    }
}

/// `None` if there are no contacts, or they take more than some `room`.
fn contacts_table(model: &Model, state: &State, frequency: Option<f64>, room: usize) -> Option<String> {
    let mut touches = contacts::touches(model, state).flatten().peekable();
    touches.peek()?;
    let mut text =
        "\n# What each contact remembers, so that a pile opens as it lay. Without this table, contacts start afresh.\n"
            .to_owned();
    text += "[contacts]\n";
    text.extend(frequency.map(|frequency| format!("frequency = {frequency:?}\n")));
    text += "rows = [\n";
    let decimals = (5.0 - model.space.smallest_radius.log10()).max(0.0) as usize;
    for (ball, touch) in touches {
        let (DVec2 { x, y }, direction) = (model.space.origin + ball.position, (-touch.normal).to_angle());
        let words = touch.before?.words().map(|word| format!("{:e}", word as f32)).join(", ");
        let stiffness = touch.coefficients.stiffness;
        text += &format!("  [{x:.decimals$}, {y:.decimals$}, {direction:.4}, {stiffness:.6e}, {words}],\n");
        if text.len() + 2 > room {
            return None;
        }
    }
    Some(text + "]\n")
}

/// `None` for a value that is the default.
fn unless_zero<T: Default + PartialEq>(value: T) -> Option<T> {
    Some(value).filter(|value| *value != T::default())
}

/// `None` for a mass that follows from the density, so that it goes on doing so. An emitted ball's has been rounded to `f32`.
fn own_mass(mass: f64, by_density: f64) -> Option<f64> {
    Some(mass).filter(|mass| (mass / by_density - 1.0).abs() > 1e-6)
}

/// The name of all that has one, and a new one for all else that a joint holds, since ids and numbers will change.
fn names(model: &Model) -> BTreeMap<Holder, String> {
    let machine = &model.machine;
    let of_balls = machine.ball_names.iter().map(|(name, &id)| (Holder::Ball(id), name.clone()));
    let of_bodies = machine.bodies.iter().filter_map(|body| Some((Holder::Body(body.number), body.name.clone()?)));
    let mut names = BTreeMap::from_iter(of_balls.chain(of_bodies));
    for holder in machine.joints.iter().flat_map(|joint| joint.holders) {
        let mut name = match holder {
            Holder::Ball(id) => format!("ball {id}"),
            Holder::Body(number) => format!("body {number}"),
            Holder::World => continue,
        };
        while machine.ball_names.contains_key(&name) || machine.body_names.contains_key(&name) {
            name.push('_');
        }
        names.entry(holder).or_insert(name);
    }
    names
}

/// A pin's limits count from how far it has `turned`. A bond begins with no stress.
fn joint_entry(
    joint: &Joint,
    turned: f64,
    names: &BTreeMap<Holder, String>,
    state: &State,
    model: &Model,
) -> Option<Entry> {
    let end = |end: usize| {
        Some(model.space.origin + model.space.wrap(state.pose(model, joint.holders[end])?.point(joint.at[end])))
    };
    let (ends, between) =
        ([end(0)?, end(1)?], joint.holders.iter().filter_map(|it| names.get(it).cloned().map(Target::Name)));
    let plain = JointKeys {
        name: joint.name.clone(),
        between: between.collect(),
        strength: joint.strength,
        ..JointKeys::default()
    };
    let rod = |length| JointKeys { kind: "rod", at: Some(Points::Two(ends)), length: Some(length), ..plain.clone() };
    let keys = match joint.kind {
        JointKind::Pin { motor, limits } => {
            let limits = limits.map(|[low, high]| [(low - turned).min(0.0), (high - turned).max(0.0)]);
            JointKeys { kind: "pin", at: Some(Points::One(ends[1])), motor, limits, ..plain }
        }
        JointKind::Rod { length } => rod(length),
        JointKind::Spring { length, stiffness, damping } => {
            JointKeys { stiffness: Some(stiffness), damping: Some(damping), ..rod(length) }
        }
        JointKind::Bond { stiffness, .. } => JointKeys { kind: "bond", stiffness: Some(stiffness), ..plain },
    };
    Some(Entry { joint: Some([keys]), ..Entry::default() })
}

fn ball_entry(ball: &Ball, name: Option<String>, model: &Model) -> Entry {
    let BallState { position, velocity, angle, spin, spin_xy, radius, mass, .. } = BallState::of(ball, model);
    let keys = BallKeys {
        name,
        position,
        radius,
        velocity: unless_zero(velocity),
        angle: unless_zero(angle),
        spin: unless_zero(spin_xy).map(|it| Spin::OnFloor(it.extend(spin))).or(unless_zero(spin).map(Spin::AboutZ)),
        mass: own_mass(mass, model.material(ball).mass_of(radius)),
        material: (ball.material > 0).then(|| model.material(ball).name.clone()),
        fixed: ball.fixed.then_some(true),
        force: unless_zero(ball.force),
        color: ball.color.map(Into::into),
    };
    Entry { ball: Some([keys]), ..Entry::default() }
}

/// A body's entry, with its centre of mass as the origin of its parts.
fn body_entry(body: &Body, name: Option<String>, state: &State, model: &Model) -> Entry {
    let own = model.machine.member(Holder::Body(body.number)).map(|member| &model.machine.bodies[member as usize]);
    let material = own.map_or_else(|| state.ball(body.first_id).material, |own| own.material);
    let (shape, material) = (model.shape(body), &model.materials[usize::from(material)]);
    let hold =
        own.map(|own| own.hold).filter(|hold| *hold != [None; 3]).map(|[vx, vy, spin]| HoldKeys { vx, vy, spin });
    let is_one_bar = |a: &Segment, b: &Segment| {
        let [first, second] = [a, b].map(|it| it.mass / it.ends[0].distance(it.ends[1]));
        !b.owns_start
            && a.ends[1].distance(b.ends[0]) < 1e-9 * a.radius
            && a.radius == b.radius
            && (first / second - 1.0).abs() < 1e-9
    };
    let bars = shape.bars.chunk_by(is_one_bar).map(|segments| {
        let mut points = Vec::from_iter(segments.iter().map(|it| it.ends[0]));
        points.push(if segments[0].owns_start { segments[segments.len() - 1].ends[1] } else { points[0] });
        let (radius, length) =
            (segments[0].radius, segments.iter().map(|it| it.ends[0].distance(it.ends[1])).sum::<f64>());
        let mass = own_mass(segments.iter().map(|it| it.mass).sum(), length * material.mass_of_bar(radius));
        Item::Bar { points, radius, mass }
    });
    let balls = shape.parts.iter().map(|it| Item::Part {
        at: it.offset,
        radius: Some(it.radius),
        mass: own_mass(it.mass, material.mass_of(it.radius)),
    });
    let weights =
        point_masses(shape, material.inertia).map(|(at, mass)| Item::Part { at, radius: None, mass: Some(mass) });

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
    let (material, parts, forces) =
        (material.name.clone(), balls.chain(bars).chain(weights).collect(), forces.collect());
    let (velocity, angle, spin) = (unless_zero(velocity), unless_zero(angle), unless_zero(spin));
    Entry {
        body: Some([BodyKeys { name, position, velocity, angle, spin, material, parts, forces, hold }]),
        ..Entry::default()
    }
}

/// Up to two point masses that make up the mass, centre and moment of inertia that a shape's balls and bars leave over.
fn point_masses(shape: &BodyShape, inertia: f64) -> impl Iterator<Item = (DVec2, f64)> {
    const ROUNDING: f64 = 1e-12;
    let (mut mass, mut moment, mut second_moment) = (shape.mass, DVec2::ZERO, shape.inertia);
    for part in &shape.parts {
        mass -= part.mass;
        moment -= part.mass * part.offset;
        second_moment -= part.mass * (part.offset.length_squared() + inertia * part.radius * part.radius);
    }
    for segment in &shape.bars {
        mass -= segment.mass;
        moment -= segment.mass * segment.ends[0].midpoint(segment.ends[1]);
        second_moment -= segment.moment_of_inertia();
    }
    let center = moment / mass;
    let spread = second_moment - mass * center.length_squared();
    let count = if mass > ROUNDING * shape.mass { 1 + usize::from(spread > ROUNDING * shape.inertia) } else { 0 };
    let apart = if count == 2 { (spread / mass).sqrt() * DVec2::X } else { DVec2::ZERO };
    [center + apart, center - apart].into_iter().take(count).map(move |at| (at, mass / count as f64))
}
