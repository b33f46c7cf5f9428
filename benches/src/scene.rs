//! The scenes, and the starting state that Trundle gives for each.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use toml::{Table, Value};
use trundle_bench::{Ball, Case, Material};

use crate::{engines::trundle::Trundle, files};

#[derive(Clone, Copy, PartialEq, Eq, Hash, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Scene {
    Pile,
    Gas,
    Mix,
    /// No peer is given this one.
    #[value(skip)]
    Clumps,
}

impl Scene {
    pub fn name(self) -> &'static str {
        match self {
            Self::Pile => "pile",
            Self::Gas => "gas",
            Self::Mix => "mix",
            Self::Clumps => "clumps",
        }
    }

    pub fn balls(self) -> usize {
        match self {
            Self::Pile | Self::Clumps => 50_000,
            Self::Gas => 10_000,
            Self::Mix => 5_050,
        }
    }

    /// LAMMPS's one stiffness, over the first that Trundle has between its lightest balls. `README.md` gives the reasons.
    fn fixed_stiffness_share(self) -> f64 {
        match self {
            Self::Pile => 0.6,
            Self::Gas | Self::Clumps => 1.0,
            Self::Mix => 5.0,
        }
    }

    pub fn seconds(self) -> f64 {
        match self {
            Self::Pile | Self::Clumps => 15.0,
            Self::Gas => 3.0,
            Self::Mix => 2.0,
        }
    }
}

pub struct Start {
    /// What follows `trundle run` to get these balls.
    pub arguments: Vec<String>,
    pub case: Case,
    /// For LAMMPS.
    pub solver: Solver,
}

#[derive(Clone, Copy, Deserialize)]
pub struct Solver {
    pub time_step: f64,
    pub stiffness: f64,
}

/// Unknown keys are refused, so that no scene has walls or air for Trundle alone.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct World {
    min: [f64; 2],
    max: [f64; 2],
    gravity: Option<[f64; 2]>,
    #[serde(rename = "edges")]
    _edges: Option<Value>,
    #[serde(rename = "seed")]
    _seed: Option<Value>,
}

impl Start {
    pub fn load(trundle: &Trundle, scene: Scene, count: usize, work: &Path) -> Result<Self> {
        let (document, own_count) = trundle.scene(scene)?;
        let (world, material) =
            world_and_material(&document).with_context(|| format!("the peers cannot be given `{}`", scene.name()))?;
        // Box2D and Rapier have no periodic edges.
        let with_walls = |scene: &[&str]| {
            [scene, &["--set", "world.edges=wall"]].concat().iter().map(|word| word.to_string()).collect::<Vec<_>>()
        };
        let mut arguments = with_walls(&[scene.name(), "--balls", &count.to_string()]);
        let (mut balls, mut solver) = trundle.start(&arguments)?;
        let (mut min, mut max) = (world.min, world.max);
        if count != own_count {
            // Trundle does not print a resized world, so these balls get a box that is known.
            [min, max] = box_around(&balls, world.min);
            let path = work.join(format!("{}.toml", scene.name()));
            files::write(&path, &with_listed_balls(document, min, max, &balls)?)?;
            arguments = with_walls(&[&path.to_string_lossy()]);
            (balls, solver) = trundle.start(&arguments)?;
        }
        let fixed = format!("solver.stiffness={:e}", scene.fixed_stiffness_share() * solver.stiffness);
        let (_, solver) = trundle.start(&[&arguments[..], &["--set".into(), fixed]].concat())?;
        let gravity = world.gravity.unwrap_or([0.0, -9.81]);
        Ok(Self { arguments, case: Case { min, max, gravity, material, balls }, solver })
    }
}

fn world_and_material(document: &Table) -> Result<(World, Material)> {
    for key in ["wall", "floor", "body", "pair"] {
        ensure!(!document.contains_key(key), "it has a `{key}`");
    }
    let mut material = Material::default();
    for (name, table) in document.get("material").and_then(Value::as_table).into_iter().flatten() {
        ensure!(table.get("inertia").is_none(), "its balls are not solid spheres");
        if name == "default" {
            material = table.clone().try_into()?;
        } else {
            let only_colour = table.as_table().is_some_and(|table| table.keys().all(|key| key == "color"));
            ensure!(only_colour, "it has a second material, `{name}`");
        }
    }
    Ok((document.get("world").context("it has no world")?.clone().try_into()?, material))
}

/// From `corner` to just clear of the furthest balls.
fn box_around(balls: &[Ball], corner: [f64; 2]) -> [[f64; 2]; 2] {
    balls.iter().fold([corner, corner], |[min, max], &Ball { x, y, radius, .. }| {
        [[min[0].min(x - radius), min[1].min(y - radius)], [max[0].max(x + 1.1 * radius), max[1].max(y + 1.1 * radius)]]
    })
}

fn with_listed_balls(mut document: Table, min: [f64; 2], max: [f64; 2], balls: &[Ball]) -> Result<String> {
    let world = document.get_mut("world").and_then(Value::as_table_mut).context("the scene has no world")?;
    world.extend([("min".into(), min.to_vec().into()), ("max".into(), max.to_vec().into())]);
    let listed = balls.iter().map(|&Ball { x, y, vx, vy, spin, radius, mass }| {
        toml::toml! { position = [x, y] velocity = [vx, vy] spin = spin radius = radius mass = mass }
    });
    document.insert("ball".into(), listed.collect::<Vec<_>>().into());
    document.remove("fill");
    // Any others differ from the default in colour alone, and now no ball names them.
    if let Some(Value::Table(materials)) = document.get_mut("material") {
        materials.retain(|name, _| name == "default");
    }
    Ok(toml::to_string(&document)?)
}
