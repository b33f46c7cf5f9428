//! Reads `[[wall]]`.

use glam::DVec2;

use super::{material_index, name, outline, span};
use crate::Result;
use crate::scene::field::{Field, Table};
use crate::scene::types::*;

pub const KEYS: &str = "points closed circle material pivot offset angle velocity spin surface_speed shake start \
    stop surface_start surface_stop from until kick";

pub fn wall(table: Table, materials: &Materials) -> Result<Wall> {
    let outline = outline(table, table.or("closed", false, Field::flag)?)?;
    let (amplitude, frequency) = table.or("shake", (DVec2::ZERO, 0.0), |field| {
        let shake = field.table("amplitude frequency")?;
        Ok((shake.need("amplitude")?.vector()?, shake.need("frequency")?.within(0.0..=1e9)?))
    })?;
    let exists = span(table, ["from", "until"], 0.0)?;
    let moves = span(table, ["start", "stop"], exists[0])?;
    let runs = match table.get("surface_start").or(table.get("surface_stop")) {
        Some(_) => span(table, ["surface_start", "surface_stop"], exists[0])?,
        None => moves,
    };
    let drive = Drive {
        pivot: table.or("pivot", outline.center(), Field::vector)?,
        offset: table.or("offset", DVec2::ZERO, Field::vector)?,
        angle: table.or("angle", 0.0, Field::number)?,
        velocity: table.or("velocity", DVec2::ZERO, Field::vector)?,
        spin: table.or("spin", 0.0, Field::number)?,
        surface_speed: table.or("surface_speed", 0.0, Field::number)?,
        amplitude,
        frequency,
        moves,
        runs,
        exists,
    };
    Ok(Wall {
        name: name(table)?,
        outline,
        material: table.maybe("material", |field| material_index(field, materials))?,
        drive,
        kick: table.or("kick", 0.0, Field::not_negative)?,
        place: table.place(),
    })
}
