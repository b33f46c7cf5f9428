//! Reads `[floor]`.

use glam::DVec2;

use super::{material_index, outline};
use crate::Result;
use crate::scene::field::{Field, Table};
use crate::scene::{limits, types::*};

const ARCADE_KEYS: [&str; 3] = ["resistance", "frame_rate", "stop_speed"];

pub fn floor(field: Field, materials: &Materials, meter: f64) -> Result<Floor> {
    if let Some(stray) = field.members()?.into_iter().find(|member| member.key.ends_with("friction")) {
        return Err(stray
            .error("belongs to a material: put it under [material.NAME], and give the floor `material = \"NAME\"`"));
    }
    let table = field.table(&format!("material gravity tilt_degrees patch model {}", ARCADE_KEYS.join(" ")))?;
    let is_arcade = table.or("model", false, |field| field.choice(&[("physical", false), ("arcade", true)]))?;
    let surface = |table: Table, resistance: f64| {
        if let Some(stray) = ARCADE_KEYS.iter().find_map(|key| table.get(key)).filter(|_| !is_arcade) {
            return Err(stray.error("belongs to the arcade rule; add `model = \"arcade\"` to [floor]"));
        }
        Ok(Surface {
            material: table.maybe("material", |field| material_index(field, materials))?,
            resistance: table.or("resistance", resistance, |field| field.within(0.0..=1.0))?,
        })
    };
    let base = surface(table, 0.98)?;

    let patches = table.entries("patch", "points circle material resistance", |patch| {
        let outline = outline(patch, true)?;
        if matches!(&outline, Outline::Polyline(points) if points.len() < 4) {
            return Err(patch.need("points")?.error("needs at least three different points"));
        }
        if patch.get("material").or(patch.get("resistance")).is_none() {
            return Err(patch.place().error("a patch needs a `material`, or under the arcade rule a `resistance`"));
        }
        Ok(Patch { outline, surface: surface(patch, base.resistance)? })
    })?;
    let corners = patches.iter().map(|patch| match &patch.outline {
        Outline::Polyline(points) => points.len(),
        Outline::Circle { .. } => 1,
    });
    if patches.len() > limits::PATCHES || corners.sum::<usize>() > limits::PATCH_CORNERS {
        let cause = format!("may be at most {} patches with {} points in all", limits::PATCHES, limits::PATCH_CORNERS);
        return Err(table.need("patch")?.error(cause));
    }

    let gravity = table.or("gravity", 9.81 * meter, Field::not_negative)?;
    let slope = table.or("tilt_degrees", DVec2::ZERO, |field| {
        let degrees = field.vector_or_last::<2>()?;
        let slope = DVec2::from_array(degrees.map(|degrees| degrees.to_radians().sin()));
        let is_upright = degrees[0].abs() + degrees[1].abs() < 90.0;
        if is_upright { Ok(slope) } else { Err(field.error("must come to less than 90 in all")) }
    })?;
    let arcade = Arcade {
        frame_rate: table.or("frame_rate", 60.0, |field| field.within(1e-3..=1e6))?,
        stop_speed: table.or("stop_speed", 0.01 * meter, Field::not_negative)?,
    };
    Ok(Floor {
        base,
        patches,
        pressing: gravity * (1.0 - slope.length_squared()).sqrt(),
        downhill: -gravity * slope,
        arcade: is_arcade.then_some(arcade),
    })
}
