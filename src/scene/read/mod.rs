//! Turns a document into a [`Scene`], checking each value on the way.

pub mod body;
mod contacts;
mod fill;
mod floor;
mod import;
pub mod joint;
mod material;
mod molecules;
pub mod wall;
mod zones;

use std::{path::Path, sync::Arc};

use glam::{DVec2, DVec3};

use super::field::{Field, Table};
use super::{Scene, Start, document::Node, limits, solver, types::*};
use crate::Result;

const FORMAT: u64 = 1;

/// The lists that make balls, and the joints and contacts between them. What is left of a document without them is its setting.
pub const POPULATION: [&str; 6] = ["ball", "body", "import", "fill", "joint", "contacts"];
const SETTING: &str = "format world view solver material pair wall floor field emitter sink sensor";
const WORLD_KEYS: &str = "min max edges gravity air_density seed units_per_meter mass";
pub const BALL_KEYS: &str = "position radius velocity spin angle mass material fixed force color";

/// Imports are looked for in `folder`.
pub fn scene(document: &Node, folder: &Path) -> Result<Scene> {
    // The format is checked before the keys, since a newer format's keys are no typing errors.
    if let Some(node) = document.get("format") {
        let format = Field { key: "format", node };
        if format.whole(u64::MAX)? != FORMAT {
            return Err(format.expected(format!("{FORMAT}, the only one that this version of Trundle reads")));
        }
    }
    let root = Field { key: "scene", node: document }.table(&format!("{SETTING} {}", POPULATION.join(" ")))?;
    let has_floor = root.get("floor").is_some();
    let world_table = root.need("world")?.table(WORLD_KEYS)?;
    let meter = world_table.or("units_per_meter", 1.0, |field| field.within(1e-6..=1e6))?;
    let disc_depth = world_table.or("mass", None, |field| field.choice(&[("sphere", None), ("disc", Some(meter))]))?;
    let materials = material::all(root.get("material"), has_floor, meter, disc_depth)?;
    let floor = root.maybe("floor", |field| floor::floor(field, &materials, meter))?;
    let world = world(world_table, floor.as_ref(), meter)?;
    let import = |table: Table| import::read(table, folder, &world, &materials, has_floor);
    let mut start = Start::default();
    for mut import in root.entries("import", import::KEYS, import)? {
        // The first list is taken whole, since a copy of a large one would double the memory.
        if start.imported.is_empty() {
            std::mem::swap(&mut start.imported, &mut import.listed);
        }
        start.imported.extend(import.listed);
        start.notes.extend(import.notes);
        start.sources.push(import.path);
    }
    let walls = root.entries("wall", wall::KEYS, |table| wall::wall(table, &materials))?;
    Ok(Scene {
        view: root.or("view", world.region, |view| region(view.table("min max")?, Some(world.region)))?,
        solver: solver::read(root.get("solver"))?,
        pairs: root.entries("pair", material::PAIR_KEYS, |table| material::pair(table, &materials))?,
        start: Arc::new(Start {
            balls: root.entries("ball", BALL_KEYS, |table| ball(table, &world, &materials, has_floor))?,
            bodies: root.entries("body", body::KEYS, |table| body::body(table, &world, &materials))?,
            fills: root.entries("fill", fill::KEYS, |table| fill::fill(table, &world, &materials))?,
            joints: root.entries("joint", joint::KEYS, joint::joint)?,
            contacts: root.or("contacts", ListedContacts::default(), contacts::contacts)?,
            ..start
        }),
        wall_indices: indices_by_name(&walls),
        walls,
        emitters: zones::emitters(root, &world, &materials)?,
        fields: zones::fields(root, &world)?,
        sinks: zones::sinks(root, &world)?,
        sensors: zones::sensors(root, &world)?,
        setting: document.without(&POPULATION),
        world,
        floor,
        materials,
    })
}

pub fn name(table: Table) -> Result<Option<Arc<str>>> {
    table.maybe("name", |field| Ok(field.text()?.into()))
}

pub fn region(table: Table, default: Option<Region>) -> Result<Region> {
    let corner = |key, default: Option<DVec2>| match default {
        Some(default) => table.or(key, default, Field::vector),
        None => table.need(key)?.vector(),
    };
    let min = corner("min", default.map(|region| region.min))?;
    let max = corner("max", default.map(|region| region.max))?;
    if max.cmple(min).any() {
        let place = table.get("max").map_or(table.place(), |max| max.node.place.clone());
        return Err(place.error(format!("`max` {max} must lie above and to the right of `min` {min}")));
    }
    Ok(Region { min, max })
}

/// A floor's tilt adds to the gravity in the plane.
fn world(table: Table, floor: Option<&Floor>, meter: f64) -> Result<World> {
    let kinds = [("wall", Edge::Wall), ("open", Edge::Open), ("periodic", Edge::Periodic)];
    Ok(World {
        region: region(table, None)?,
        edges: table.or("edges", [Edge::Wall; 2], |edges| {
            let [x, y] = edges.one_or_two()?;
            Ok([x.choice(&kinds)?, y.choice(&kinds)?])
        })?,
        gravity: match floor {
            Some(floor) => table.or("gravity", DVec2::ZERO, Field::vector)? + floor.downhill,
            None => table.or("gravity", DVec2::new(0.0, -9.81 * meter), Field::vector)?,
        },
        air_density: table.or("air_density", 0.0, |field| field.within(0.0..=1e6))? / meter.powi(3),
        units_per_meter: meter,
        seed: table.or("seed", 0, |field| field.whole(u64::MAX))?,
        place: table.place(),
    })
}

fn color(field: Field) -> Result<[u8; 3]> {
    let digits = field.text().ok().and_then(|text| text.strip_prefix('#'));
    let digits = digits.filter(|digits| digits.len() == 6 && digits.bytes().all(|digit| digit.is_ascii_hexdigit()));
    let rgb = digits.and_then(|digits| u32::from_str_radix(digits, 16).ok());
    let [_, red, green, blue] = rgb.ok_or_else(|| field.expected("a colour such as \"#d9412b\""))?.to_be_bytes();
    Ok([red, green, blue])
}

pub fn material_index(field: Field, materials: &Materials) -> Result<usize> {
    let name = field.text()?;
    materials.find(name).map_err(|nearest| {
        field.error(format!("names {name:?}, which no [material.NAME] table defines; the nearest is {nearest:?}"))
    })
}

pub fn ball(table: Table, world: &World, materials: &Materials, has_floor: bool) -> Result<Ball> {
    let position = table.need("position")?;
    let ball = Ball {
        name: name(table)?,
        position: position.vector()?,
        radius: table.need("radius")?.within(limits::RADIUS)?,
        velocity: table.or("velocity", DVec2::ZERO, Field::vector)?,
        spin: table.or("spin", DVec3::ZERO, |field| match field.vector_or_last()? {
            [x, y, _] if !has_floor && (x != 0.0 || y != 0.0) => Err(field.error("about x or y needs a [floor]")),
            spin => Ok(spin.into()),
        })?,
        angle: table.or("angle", 0.0, Field::number)?,
        mass: table.maybe("mass", |field| field.within(limits::MASS))?,
        material: table.or("material", 0, |field| material_index(field, materials))?,
        fixed: table.or("fixed", false, Field::flag)?,
        orientation: None,
        force: table.or("force", DVec2::ZERO, Field::vector)?,
        color: table.maybe("color", color)?,
        place: table.place(),
    };
    let Region { min, max } = world.region;
    if !world.region.contains(ball.position) {
        return Err(position.error(format!("{} lies outside the world, {min} to {max}", ball.position)));
    }
    if ball.fixed && (ball.velocity != DVec2::ZERO || ball.spin != DVec3::ZERO) {
        return Err(table.need("fixed")?.error("pins the ball, so it cannot have a `velocity` or a `spin`"));
    }
    Ok(ball)
}

/// Reads one radius or two, as the smallest and the largest.
pub fn radii(field: Field) -> Result<[f64; 2]> {
    let [smallest, largest] = field.one_or_two()?;
    let range = [smallest.within(limits::RADIUS)?, largest.within(limits::RADIUS)?];
    if range[0] > range[1] { Err(field.error("must give the smaller radius first")) } else { Ok(range) }
}

pub fn region_within(table: Table, world: &World, default: Option<Region>) -> Result<Region> {
    let region = region(table, default)?;
    for (key, corner) in [("min", region.min), ("max", region.max)] {
        if !world.region.contains(corner) {
            let Region { min, max } = world.region;
            return Err(table.need(key)?.error(format!("{corner} lies outside the world, {min} to {max}")));
        }
    }
    Ok(region)
}

/// The times under two keys, of which the first is by default `earliest`.
pub fn span(table: Table, [first, last]: [&'static str; 2], earliest: f64) -> Result<Span> {
    let span = [table.or(first, earliest, Field::not_negative)?, table.or(last, f64::INFINITY, Field::not_negative)?];
    if span[1] < span[0] {
        return Err(table.need(last)?.error(format!("must not come before `{first}`, {}", span[0])));
    }
    Ok(span)
}

pub fn outline(table: Table, closed: bool) -> Result<Outline> {
    Ok(match (table.get("points"), table.get("circle")) {
        (Some(field), None) => {
            let points = field.list("a list of points, [[x, y], [x, y], ...]")?;
            let mut points = points.into_iter().map(Field::vector).collect::<Result<Vec<_>>>()?;
            points.dedup();
            if points.len() < 2 {
                return Err(field.error("needs at least two different points"));
            }
            if closed && points.last() != points.first() {
                points.push(points[0]);
            }
            Outline::Polyline(points)
        }
        (None, Some(field)) => {
            let circle = field.table("center radius")?;
            Outline::Circle {
                center: circle.need("center")?.vector()?,
                radius: circle.need("radius")?.within(1e-9..=limits::MAGNITUDE)?,
            }
        }
        _ => return Err(table.place().error("this entry needs either `points` or `circle`")),
    })
}
