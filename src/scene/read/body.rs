//! Reads `[[body]]`, and the parts of a fill of bodies.

use glam::DVec2;

use super::material_index;
use crate::Result;
use crate::scene::field::{Field, Table};
use crate::scene::{limits, types::*};

pub const KEYS: &str = "position angle velocity spin parts forces material";

pub fn body(table: Table, world: &World, materials: &Materials) -> Result<Body> {
    let position = table.need("position")?;
    let body = Body {
        position: position.vector()?,
        angle: table.or("angle", 0.0, Field::number)?,
        velocity: table.or("velocity", DVec2::ZERO, Field::vector)?,
        spin: table.or("spin", 0.0, Field::number)?,
        assembly: assembly(table, materials)?,
    };
    let centers = body.assembly.balls().map(|(at, _)| body.position + DVec2::from_angle(body.angle).rotate(at));
    for center in centers {
        let Region { min, max } = world.region;
        if (0..2).any(|axis| world.edges[axis] != Edge::Periodic && !(min[axis]..=max[axis]).contains(&center[axis])) {
            return Err(position.error(format!("puts a part at {center}, outside the world, {min} to {max}")));
        }
    }
    Ok(body)
}

pub fn assembly(table: Table, materials: &Materials) -> Result<Assembly> {
    let parts = table.need("parts")?;
    let assembly = Assembly {
        parts: table.entries("parts", "at radius mass", part)?,
        forces: table.entries("forces", "at force frame", force)?,
        material: table.or("material", 0, |field| material_index(field, materials))?,
        place: table.place(),
    };
    match assembly.balls().count() {
        0 => Err(parts.error("needs at least one part with a `radius`")),
        1..=limits::PARTS => Ok(assembly),
        _ => Err(parts.error(format!("has more than the limit of {} balls", limits::PARTS))),
    }
}

fn part(table: Table) -> Result<Part> {
    let part = Part {
        at: table.or("at", DVec2::ZERO, Field::vector)?,
        radius: table.maybe("radius", |field| field.within(limits::RADIUS))?,
        mass: table.maybe("mass", |field| field.within(limits::MASS))?,
    };
    match part.radius.or(part.mass) {
        Some(_) => Ok(part),
        None => Err(table.place().error("a part needs a `radius`, a `mass` or both")),
    }
}

fn force(table: Table) -> Result<Force> {
    Ok(Force {
        at: table.or("at", DVec2::ZERO, Field::vector)?,
        force: table.need("force")?.vector()?,
        turns_with_body: table.or("frame", true, |field| field.choice(&[("body", true), ("world", false)]))?,
    })
}
