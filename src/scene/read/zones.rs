//! Reads `[[emitter]]`, `[[field]]`, `[[sink]]` and `[[sensor]]`.

use glam::DVec2;

use super::{material_index, radii, region, region_within, span};
use crate::Result;
use crate::scene::field::{Field, Table};
use crate::scene::{limits, types::*};

fn zones<'a, T>(root: Table<'a>, key: &'a str, keys: &str, read: impl Fn(Table<'a>) -> Result<T>) -> Result<Vec<T>> {
    let entries = root.entries(key, keys, read)?;
    if entries.len() > limits::ZONES {
        return Err(root.need(key)?.error(format!("has more than the limit of {} entries", limits::ZONES)));
    }
    Ok(entries)
}

pub fn emitters(root: Table, world: &World, materials: &Materials) -> Result<Vec<Emitter>> {
    zones(root, "emitter", "min max rate radius velocity material from until", |table| {
        let emitter = Emitter {
            region: region_within(table, world, None)?,
            rate: table.need("rate")?.within(0.0..=1e9)?,
            radii: radii(table.need("radius")?)?,
            velocity: table.or("velocity", DVec2::ZERO, Field::vector)?,
            material: table.or("material", 0, |field| material_index(field, materials))?,
            span: span(table, ["from", "until"], 0.0)?,
            place: table.place(),
        };
        let (size, diameter) = (emitter.region.size(), 2.0 * emitter.radii[1]);
        if size.min_element() < diameter * (1.0 - 1e-9) {
            return Err(table
                .need("max")?
                .error(format!("makes a region of {size}, too small for a ball {diameter} across")));
        }
        Ok(emitter)
    })
}

/// Reads a region that may reach out of the world, but not lie all outside it.
fn region_meeting(table: Table, world: &World, default: Option<Region>) -> Result<Region> {
    let (region, Region { min, max }) = (region(table, default)?, world.region);
    if region.min.cmpgt(max).any() || region.max.cmplt(min).any() {
        return Err(table.place().error(format!("`min` and `max` lie outside the world, {min} to {max}")));
    }
    Ok(region)
}

pub fn fields(root: Table, world: &World) -> Result<Vec<ForceField>> {
    let everywhere = Region { min: DVec2::splat(-limits::MAGNITUDE), max: DVec2::splat(limits::MAGNITUDE) };
    zones(root, "field", "min max acceleration center pull wind", |table| {
        let (mut pull, mut center) = (0.0, world.region.min);
        if table.get("center").or(table.get("pull")).is_some() {
            (pull, center) = (table.need("pull")?.number()?, table.need("center")?.vector()?);
        } else if table.get("acceleration").or(table.get("wind")).is_none() {
            return Err(table.place().error("a field needs an `acceleration`, a `center` and a `pull`, or a `wind`"));
        }
        if !world.region.contains(center) {
            let Region { min, max } = world.region;
            return Err(table.need("center")?.error(format!("{center} lies outside the world, {min} to {max}")));
        }
        if let Some(wind) = table.get("wind").filter(|_| world.air_density == 0.0) {
            return Err(wind.error("needs air to blow: set `world.air_density`, which is 1.2 on Earth"));
        }
        Ok(ForceField {
            region: region_meeting(table, world, Some(everywhere))?,
            acceleration: table.or("acceleration", DVec2::ZERO, Field::vector)?,
            wind: table.or("wind", DVec2::ZERO, Field::vector)?,
            pull,
            center,
        })
    })
}

pub fn sinks(root: Table, world: &World) -> Result<Vec<Region>> {
    zones(root, "sink", "min max", |table| region_meeting(table, world, None))
}

pub fn sensors(root: Table, world: &World) -> Result<Vec<Sensor>> {
    let sensors = zones(root, "sensor", "min max line", |table| {
        let scope = match (table.get("line"), table.get("min").or(table.get("max"))) {
            (Some(field), None) => line(field, world)?,
            (None, Some(_)) => Scope::Region(region_meeting(table, world, None)?),
            _ => return Err(table.place().error("a sensor needs either a `line`, or `min` and `max`")),
        };
        Ok((table.maybe("name", Field::text)?, scope))
    })?;
    let named = |(index, (name, scope)): (usize, (Option<&str>, Scope))| Sensor {
        name: name.map_or_else(|| format!("sensor.{index}").into(), Into::into),
        scope,
    };
    Ok(sensors.into_iter().enumerate().map(named).collect())
}

fn line(field: Field, world: &World) -> Result<Scope> {
    let [start, end] = field.two("two points, [[x, y], [x, y]]")?;
    let (ends, Region { min, max }) = ([start.vector()?, end.vector()?], world.region);
    if let Some(end) = ends.iter().find(|end| !world.region.contains(**end)) {
        return Err(field.error(format!("ends at {end}, outside the world, {min} to {max}")));
    }
    if ends[0].distance(ends[1]) < 1e-9 {
        return Err(field.error("needs two different points"));
    }
    Ok(Scope::Line(ends))
}
