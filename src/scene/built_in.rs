//! The scenes in `scenes/`, and how each is resized to a number of balls.

use super::document::{Node, Place, Value};
use super::{field::nearest, limits};
use crate::{Error, Result};

pub struct BuiltIn {
    pub name: &'static str,
    pub toml: &'static str,
    /// How many balls the file has.
    pub balls: usize,
    /// Takes the number of balls, and the factor on lengths that keeps their density.
    resize: fn(&mut Node, usize, f64) -> Result<()>,
}

macro_rules! scene {
    ($name:ident, $balls:expr) => {
        BuiltIn {
            name: stringify!($name),
            toml: include_str!(concat!("../../scenes/", stringify!($name), ".toml")),
            balls: $balls,
            resize: $name,
        }
    };
}

pub static ALL: [BuiltIn; 25] = [
    scene!(avalanche, 200_000),
    scene!(pile, 50_000),
    scene!(gas, 10_000),
    scene!(mix, 5050),
    scene!(incline, 4),
    scene!(galton, 1500),
    scene!(kick, 1),
    scene!(surfaces, 6),
    scene!(billiards, 16),
    scene!(pinball, 3),
    scene!(crowd, 200_000),
    scene!(loaded, 3),
    scene!(clumps, 6000),
    scene!(hopper, 8000),
    scene!(heap, 6200),
    scene!(drum, 5000),
    scene!(shaker, 2005),
    scene!(fountain, 2000),
    scene!(wheel, 100_000),
    scene!(seesaw, 2),
    scene!(cradle, 5),
    scene!(bridge, 4500),
    scene!(rolling, 1),
    scene!(friction, 1),
    scene!(torque, 3),
];

pub fn find(name: &str) -> Result<&'static BuiltIn> {
    ALL.iter().find(|scene| scene.name == name).ok_or_else(|| {
        let names = ALL.each_ref().map(|scene| scene.name);
        let nearest = nearest(name, names.into_iter());
        Error::input(format!(
            "no built-in scene is called `{name}`; the nearest is `{nearest}`, of {}",
            names.join(", ")
        ))
    })
}

impl BuiltIn {
    /// What the scene shows, from the comment that its file begins with.
    pub fn description(&self) -> &'static str {
        self.toml.lines().next().unwrap_or_default().trim_start_matches("# ")
    }

    pub fn document(&self, balls: Option<usize>) -> Result<Node> {
        let mut document = Node::parse(self.toml, &format!("scene `{}`", self.name))?;
        if let Some(balls) = balls.filter(|&balls| balls != self.balls) {
            if balls as u64 > limits::BALLS {
                return Err(Error::input(format!("{balls} balls is more than the limit of {}", limits::BALLS)));
            }
            (self.resize)(&mut document, balls, (balls as f64 / self.balls as f64).sqrt())?;
        }
        Ok(document)
    }
}

fn pile(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    const PITCH: f64 = 1.02;
    const DEEPEST: usize = 200;
    let rows = ((0.8 * balls as f64).sqrt().round() as usize).clamp(1, DEEPEST);
    let columns = balls.div_ceil(rows).max(1);
    let (width, height) = (columns as f64 * PITCH, rows as f64 * PITCH);
    document.set(&format!("world.max=[{width}, {}]", height + 6.0))?;
    document.set(&format!("fill.balls.max=[{width}, {height}]"))?;
    document.set(&format!("fill.balls.count={balls}"))
}

fn gas(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    stretch(document, &["world"], factor.max(0.04))?;
    document.set(&format!("fill.balls.count={balls}"))
}

/// The scene gets wider and no deeper. One ball in 101 is a boulder.
fn mix(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    let boulders = balls.div_ceil(101);
    document.set(&format!("world.max=[{}, 4]", (40.0 * factor * factor).max(3.0)))?;
    document.set(&format!("fill.boulders.count={boulders}"))?;
    document.set(&format!("fill.sand.count={}", balls - boulders))
}

fn galton(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    stretch(document, &["world", "wall", "fill"], factor.max(1.0))?;
    document.set(&format!("fill.balls.count={balls}"))
}

/// The brink is at the origin, so the scouts and the view of it stay as they are.
fn avalanche(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    const LAYERS: [&str; 4] = ["first", "second", "third", "fourth"];
    let scouts = (balls / 4).min(24);
    document.set(&format!("fill.scouts.count={scouts}"))?;
    let factor = factor.max(0.07);
    stretch(document, &["world", "wall"], factor)?;
    for (index, layer) in LAYERS.iter().enumerate() {
        stretch(document, &[&format!("fill.{layer}")], factor)?;
        document.set(&format!("fill.{layer}.count={}", share(balls - scouts, index, LAYERS.len())))?;
    }
    Ok(())
}

/// Beyond the four racers, balls are dropped on to the ramps behind them.
fn incline(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    const LANES: [&str; 4] = ["sphere", "disc", "shell", "hoop"];
    let more = keep_first(document, "ball", balls)?;
    if more == 0 {
        return Ok(());
    }
    let fills = LANES.iter().enumerate().map(|(lane, material)| {
        let (count, top) = (share(more, lane, LANES.len()), 5.5 - lane as f64);
        let region = format!("min = [0, {top}], max = [3, {}]", top + 0.6);
        format!("{{ count = {count}, radius = 0.2, {region}, material = '{material}' }}")
    });
    document.set(&format!("fill=[{}]", fills.collect::<Vec<_>>().join(", ")))?;
    stretch(document, &["world", "wall", "ball", "fill"], 1.0 + (more as f64 / 32.0).sqrt())
}

fn kick(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    top_up(document, "ball", balls, "radius = 0.2, speed = 3", 30.0)
}

fn rolling(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    top_up(document, "ball", balls, "radius = 0.3, min = [0, 1], max = [7.5, 3]", 8.0)
}

fn friction(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    top_up(document, "ball", balls, "radius = 0.2, speed = 3", 50.0)
}

/// With fewer than the body's three, there are only loose balls.
fn torque(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    let loose = if balls < 3 { balls } else { balls - 3 };
    top_up(document, "body", loose + 1, "radius = 0.18, speed = 1", 50.0)?;
    if balls < 3 { document.set("body=[]") } else { Ok(()) }
}

fn surfaces(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    top_up(document, "ball", balls, "radius = 0.15, speed = 3", 100.0)
}

fn billiards(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    top_up(document, "ball", balls, "radius = 0.028575, min = [0, 0], max = [2.54, 1.27], material = 'red'", 150.0)
}

fn pinball(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    top_up(document, "ball", balls, "radius = 0.0135, min = [0.05, 0.3], max = [0.45, 0.6]", 40.0)
}

fn loaded(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    top_up(document, "body", balls, "parts = [{ radius = 0.3, mass = 1 }, { at = [0.2, 0], mass = 0.5 }]", 20.0)
}

fn crowd(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    stretch(document, &["world", "floor", "fill"], factor.max(0.02))?;
    document.set(&format!("fill.balls.count={balls}"))
}

/// Half the balls are in dumbbells and half in triangles, and single ones make up the number.
fn clumps(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    // A row and a column more than the area asks for, since a small region loses part of each.
    stretch(document, &["world", "wall", "fill"], (factor + 0.04).max(0.2))?;
    let triangles = balls / 6;
    let rest = balls - 3 * triangles;
    for (fill, count) in [("triangles", triangles), ("dumbbells", rest / 2), ("single", rest % 2)] {
        document.set(&format!("fill.{fill}.count={count}"))?;
    }
    Ok(())
}

fn hopper(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    // Any smaller, and the outlet would jam.
    stretch(document, &["world", "wall", "fill", "sensor"], factor.max(0.5))?;
    document.set(&format!("fill.balls.count={balls}"))
}

/// The base is one row of fixed balls, as long as the world is wide.
fn heap(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    const BASE: f64 = 200.0;
    let factor = (factor + 0.02).max(0.1);
    let base = ((BASE * factor) as usize).min(balls / 2);
    stretch(document, &["world", "wall", "fill"], factor)?;
    document.set("fill.base.min.1=-0.04")?;
    document.set("world.min.1=-0.04")?;
    document.set(&format!("fill.base.count={base}"))?;
    document.set(&format!("fill.balls.count={}", balls - base))
}

/// The drum turns so that its rim's acceleration stays the same.
fn drum(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    let factor = (factor + 0.02).max(0.1);
    stretch(document, &["world", "wall", "fill"], factor)?;
    document.set(&format!("wall.drum.spin={}", 0.5 / factor.sqrt()))?;
    document.set(&format!("fill.balls.count={balls}"))
}

/// The scene gets wider and no deeper. One ball in 401 is large.
fn shaker(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    let (large, width) = (balls.div_ceil(401), (1.2 * factor * factor).max(0.3));
    document.set(&format!("world.max.0={width}"))?;
    document.set(&format!("wall.base.points.1.0={width}"))?;
    for (fill, count) in [("large", large), ("small", balls - large)] {
        document.set(&format!("fill.{fill}.max.0={width}"))?;
        document.set(&format!("fill.{fill}.count={count}"))?;
    }
    Ok(())
}

/// The balls are those in the bowl at the start. The jets grow with them.
fn fountain(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    let factor = factor.max(0.3);
    stretch(document, &["world", "wall", "fill", "emitter", "sink", "sensor"], factor)?;
    for (jet, side) in [("left", -1.0), ("right", 1.0)] {
        document.set(&format!("emitter.{jet}.velocity=[{}, {}]", side * factor.sqrt(), 5.5 * factor.sqrt()))?;
        document.set(&format!("emitter.{jet}.rate={}", 400.0 * factor.powf(1.5)))?;
    }
    document.set(&format!("fill.balls.count={balls}"))
}

/// For scenes that have no single bounce to watch, even with a few balls.
const AS_A_CROWD: &str = "solver.expected_balls=2000";

/// The brake keeps in proportion to the load in the buckets.
fn wheel(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    // Any smaller, and the outlet would jam.
    let factor = (factor + 0.005).max(0.25);
    stretch(document, &["world", "view", "wall", "body", "fill"], factor)?;
    document.set(AS_A_CROWD)?;
    document.set(&format!("joint.axle.motor.max_torque={}", 30.0 * factor.powi(3)))?;
    document.set(&format!("fill.balls.count={balls}"))
}

fn seesaw(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    top_up(document, "ball", balls, "radius = 0.09, min = [0.2, 2], max = [2.8, 3.9]", 100.0)
}

/// The row gets longer.
fn cradle(document: &mut Node, balls: usize, _: f64) -> Result<()> {
    const PITCH: f64 = 0.101;
    if balls > limits::JOINTS {
        return Err(Error::input(format!(
            "a cradle of {balls} balls has more than the limit of {} joints",
            limits::JOINTS
        )));
    }
    for (list, key, height) in [("ball", "position", 0.2), ("joint", "at", 0.8)] {
        let entries = document.list_mut(list)?;
        let (known, last) = (entries.len(), entries[entries.len() - 1].clone());
        entries.truncate(balls);
        for id in known..balls {
            let entry = last.clone().with(key, [PITCH * id as f64, height])?;
            entries.push(if list == "joint" { entry.with("between", [id])? } else { entry });
        }
    }
    document.set(&format!("world.max.0={}", 0.6 + PITCH * balls as f64))
}

/// The weak link keeps in proportion to the sand's weight.
fn bridge(document: &mut Node, balls: usize, factor: f64) -> Result<()> {
    let factor = (factor + 0.02).max(0.6);
    stretch(document, &["world", "wall", "body", "joint", "fill"], factor)?;
    document.set(AS_A_CROWD)?;
    document.set(&format!("joint.weak link.strength={}", 500.0 * factor * factor))?;
    document.set(&format!("fill.balls.count={balls}"))
}

/// Cuts a list of entries of one ball each down to `balls`, and returns how many more are needed.
fn keep_first(document: &mut Node, list: &str, balls: usize) -> Result<usize> {
    let Value::List(entries) = &mut document.reach(list, &Place::named("--balls"))?.value else { return Ok(balls) };
    entries.truncate(balls);
    Ok(balls - entries.len())
}

/// Adds a fill to a scene of listed balls, and enlarges the scene if that has more than `room`.
fn top_up(document: &mut Node, list: &str, balls: usize, fill: &str, room: f64) -> Result<()> {
    let more = keep_first(document, list, balls)?;
    document.set(&format!("fill=[{{ count = {more}, {fill} }}]"))?;
    let present: Vec<&str> = ["world", "floor", "wall", "ball", "body", "joint", "fill"]
        .into_iter()
        .filter(|key| document.get(key).is_some())
        .collect();
    stretch(document, &present, (more as f64 / room).sqrt().max(1.0))
}

/// The `index`th of `parts` nearly equal shares of `total`.
fn share(total: usize, index: usize, parts: usize) -> usize {
    (total + parts - 1 - index) / parts
}

/// Scales the geometry under each path about the origin. The balls keep their size.
fn stretch(document: &mut Node, paths: &[&str], factor: f64) -> Result<()> {
    fn visit(node: &mut Node, factor: f64, is_length: bool) {
        match &mut node.value {
            Value::Integer(number) if is_length => node.value = Value::Real(*number as f64 * factor),
            Value::Real(number) if is_length => *number *= factor,
            Value::List(items) => items.iter_mut().for_each(|item| visit(item, factor, is_length)),
            Value::Table(entries) => {
                for (key, item) in entries {
                    let holds_lengths = ["min", "max", "points", "circle", "position", "line"].contains(&key.as_str());
                    visit(item, factor, is_length || holds_lengths);
                }
            }
            _ => {}
        }
    }
    for path in paths {
        let node = document.reach(path, &Place::named("--balls"))?;
        // A joint's `at` is in the world. A part's is in its body, which keeps its size.
        if let ("joint", Value::List(joints)) = (*path, &mut node.value) {
            let place = Place::named("--balls");
            joints
                .iter_mut()
                .filter(|it| it.get("at").is_some())
                .try_for_each(|it| it.child("at", &place).map(|at| visit(at, factor, true)))?;
        }
        visit(node, factor, false);
    }
    Ok(())
}
