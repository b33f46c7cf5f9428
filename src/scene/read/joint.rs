//! Reads `[[joint]]`, a body's `hold` and a fill's `bond`.

use super::name;
use crate::Result;
use crate::scene::field::{Field, Table};
use crate::scene::{limits, machine::*};

pub const KEYS: &str = "kind between at motor limits length stiffness damping strength";

#[derive(Clone, Copy)]
enum Kind {
    Pin,
    Rod,
    Bond,
}

fn positive(field: Field) -> Result<f64> {
    field.within(limits::JOINT_VALUE)
}

pub fn joint(table: Table) -> Result<Joint> {
    let kind = table.need("kind")?.choice(&[("pin", Kind::Pin), ("rod", Kind::Rod), ("bond", Kind::Bond)])?;
    let (noun, foreign) = match kind {
        Kind::Pin => ("pin", "length stiffness damping"),
        Kind::Rod => ("rod", "motor limits"),
        Kind::Bond => ("bond", "at motor limits length damping"),
    };
    if let Some(field) = foreign.split(' ').find_map(|key| table.get(key)) {
        return Err(field.error(format!("does not go with a {noun}")));
    }
    let (between, wanted) = (table.need("between")?, "a list of one or two names of balls or bodies");
    let (first, second) = match between.list(wanted)?[..] {
        [first] if !matches!(kind, Kind::Bond) => (target(first)?, None),
        [first, second] => (target(first)?, Some(target(second)?)),
        _ if matches!(kind, Kind::Bond) => return Err(between.expected("a list of two balls")),
        _ => return Err(between.expected(wanted)),
    };
    let coupling = match kind {
        Kind::Pin => Coupling::Pin {
            at: table.maybe("at", Field::vector)?,
            motor: table.maybe("motor", motor)?,
            limits: table.maybe("limits", angle_limits)?,
        },
        Kind::Rod => rod(table, second.is_none())?,
        Kind::Bond => Coupling::Bond { stiffness: positive(table.need("stiffness")?)? },
    };
    let strength = table.maybe("strength", positive)?;
    Ok(Joint { name: name(table)?, first, second, coupling, strength, place: table.place() })
}

fn target(field: Field) -> Result<Target> {
    let id = || field.whole(limits::IDS - 1).map(|id| Target::Id(id as u32));
    field.text().map(Target::from).or_else(|_| id()).map_err(|_| field.expected("a name in quotes, or a ball's id"))
}

fn rod(table: Table, is_to_world: bool) -> Result<Coupling> {
    let at = match table.get("at") {
        None if is_to_world => {
            return Err(table.place().error("a rod with one name needs `at`, to say where it ends in the world"));
        }
        None => [None; 2],
        Some(at) if is_to_world && at.vector().is_ok() => [None, Some(at.vector()?)],
        Some(at) if at.vector().is_ok() => {
            return Err(at.error("must be two points, [[x, y], [x, y]], since the rod has two names"));
        }
        Some(at) => {
            let wanted = "two points, [[x, y], [x, y]]";
            let ends = at.two(wanted)?.map(|end| end.list(wanted).and_then(|_| end.vector()));
            let [first, second] = ends;
            [Some(first?), Some(second?)]
        }
    };
    let stiffness = table.maybe("stiffness", positive)?;
    if let Some(damping) = table.get("damping").filter(|_| stiffness.is_none())
        && damping.not_negative()? > 0.0
    {
        return Err(damping.error("needs a `stiffness`, since a rigid rod does not stretch"));
    }
    let (length, damping) =
        (table.maybe("length", Field::not_negative)?, table.or("damping", 0.0, Field::not_negative)?);
    Ok(Coupling::Rod { at, length, stiffness, damping })
}

pub fn motor(field: Field) -> Result<Motor> {
    let table = field.table("spin max_torque")?;
    let max_torque = table.maybe("max_torque", |field| field.within(0.0..=*limits::JOINT_VALUE.end()))?;
    Ok(Motor { spin: table.need("spin")?.number()?, max_torque })
}

fn angle_limits(field: Field) -> Result<[f64; 2]> {
    let [low, high] = field.two("two angles in radians, [low, high]")?.map(|it| it.within(-1e4..=1e4));
    let [low, high] = [low?, high?];
    if low > 0.0 || high < 0.0 {
        return Err(field.error(format!("count from the angle at the start, so 0 must lie from {low} to {high}")));
    }
    Ok([low, high])
}

pub fn hold(field: Field) -> Result<Hold> {
    let table = field.table("vx vy spin")?;
    Ok([table.maybe("vx", Field::number)?, table.maybe("vy", Field::number)?, table.maybe("spin", Field::number)?])
}

pub fn bond(field: Field) -> Result<Bond> {
    let table = field.table("stiffness strength")?;
    Ok(Bond { stiffness: positive(table.need("stiffness")?)?, strength: table.maybe("strength", positive)? })
}
