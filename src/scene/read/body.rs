//! Reads `[[body]]`, and the parts of a fill of bodies.

use glam::DVec2;

use super::{joint, material_index, name};
use crate::Result;
use crate::scene::field::{Field, Table};
use crate::scene::{Bar, limits, types::*};

pub const KEYS: &str = "position angle velocity spin parts forces material hold";

pub fn body(table: Table, world: &World, materials: &Materials) -> Result<Body> {
    let position = table.need("position")?;
    let body = Body {
        name: name(table)?,
        hold: table.or("hold", [None; 3], joint::hold)?,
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
    let corners = body.assembly.bars.iter().flat_map(|bar| &bar.points);
    let corners =
        Outline::Polyline(corners.map(|&at| body.position + DVec2::from_angle(body.angle).rotate(at)).collect());
    let ([low, high], Region { min, max }) = (corners.bounds(), world.region);
    if !body.assembly.bars.is_empty() && (low.cmpgt(max).any() || high.cmplt(min).any()) {
        return Err(
            position.error(format!("puts the bars outside the world, {min} to {max}; their points count from it"))
        );
    }
    Ok(body)
}

pub fn assembly(table: Table, materials: &Materials) -> Result<Assembly> {
    let parts = table.need("parts")?;
    let (mut balls, mut bars) = (Vec::new(), Vec::new());
    for table in table.entries("parts", "at radius mass points closed", Ok)? {
        match table.get("points") {
            Some(points) => bars.push(bar(table, points)?),
            None => balls.push(part(table)?),
        }
    }
    let assembly = Assembly {
        parts: balls,
        bars,
        forces: table.entries("forces", "at force frame", force)?,
        material: table.or("material", 0, |field| material_index(field, materials))?,
        place: table.place(),
    };
    match assembly.balls().count() {
        0 if assembly.bars.is_empty() => Err(parts.error("needs at least one part with a `radius`")),
        0..=limits::PARTS => Ok(assembly),
        _ => Err(parts.error(format!("has more than the limit of {} balls", limits::PARTS))),
    }
}

fn bar(table: Table, field: Field) -> Result<Bar> {
    let (at, radius) = (table.or("at", DVec2::ZERO, Field::vector)?, table.need("radius")?.within(limits::RADIUS)?);
    let points = field.list("a list of points, [[x, y], [x, y], ...]")?.into_iter();
    let mut points = points.map(|it| Ok(at + it.vector()?)).collect::<Result<Vec<_>>>()?;
    if table.or("closed", false, Field::flag)? {
        points.extend(points.first().copied());
    }
    points.dedup_by(|a, b| a.distance(*b) < 1e-3 * radius);
    if points.len() < 2 {
        return Err(field.error("make a bar of no length; give two different points, or for a ball leave them out"));
    }
    Ok(Bar { points, radius, mass: table.maybe("mass", |field| field.within(limits::MASS))? })
}

fn part(table: Table) -> Result<Part> {
    if let Some(closed) = table.get("closed") {
        return Err(closed.error("needs the `points` of a bar"));
    }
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
