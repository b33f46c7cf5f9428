//! The keys that the panel offers for each thing, and what setting one does to a draft.

use trundle::{Result, internal::Node};

use super::draft::{Draft, Item, Kind};
use super::keys::{IntoNode, Keys};
use super::reshape::{Rounding, Similarity};
use super::{figure::joint_ends, rods::stretch_rod};
use crate::bad_input;

/// How a value is shown and typed.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Number,
    /// Typed in degrees, and kept in radians.
    Angle,
    Pair,
    /// The least and the most, or one number for both.
    Range,
    /// Two angles.
    Limits,
    Flag,
    Choice(&'static [&'static str]),
    Material,
    Color,
    Text,
    /// A list, typed as in a file.
    Toml,
}

/// Its key's path, its label, its form, and what it is when it is left empty.
pub type Property = (&'static str, &'static str, Form, &'static str);

use Form::*;

const NAME: Property = ("name", "Name", Text, "");
const MATERIAL: Property = ("material", "Material", Material, "default");
const POSITION: Property = ("position", "Position, m", Pair, "");
const VELOCITY: Property = ("velocity", "Velocity, m/s", Pair, "0");
const ANGLE: Property = ("angle", "Angle, °", Angle, "0");
const SPIN: Property = ("spin", "Spin, rad/s", Number, "0");
const FIXED: Property = ("fixed", "Fixed", Flag, "");
const RADII: Property = ("radius", "Radii, m", Range, "");
const POINTS: Property = ("points", "Points, m", Toml, "");
const CIRCLE: &[Property] = &[("circle.center", "Centre, m", Pair, ""), ("circle.radius", "Radius, m", Number, "")];
const REGION: &[Property] = &[("min", "From, m", Pair, ""), ("max", "To, m", Pair, "")];
const SPAN: &[Property] = &[("from", "There from, s", Number, "0"), ("until", "Until, s", Number, "always")];
const PARTS: &[Property] = &[("parts", "Parts", Toml, ""), ("forces", "Forces, N", Toml, "none")];
const STRENGTH: Property = ("strength", "Breaks at, N", Number, "never");

const BALL: &[Property] = &[
    POSITION,
    ("radius", "Radius, m", Number, ""),
    ("mass", "Mass, kg", Number, "by its density"),
    VELOCITY,
    SPIN,
    ANGLE,
    ("force", "Force, N", Pair, "0"),
    FIXED,
    ("color", "Colour", Color, "its material's"),
    MATERIAL,
];
const BAR: &[Property] =
    &[("parts.0.radius", "Half width, m", Number, ""), ("parts.0.mass", "Mass, kg", Number, "by its density")];
const BODY: &[Property] = &[
    VELOCITY,
    SPIN,
    ("hold.vx", "Hold vx, m/s", Number, "free"),
    ("hold.vy", "Hold vy, m/s", Number, "free"),
    ("hold.spin", "Hold spin, rad/s", Number, "free"),
    MATERIAL,
];
const WALL: &[Property] = &[
    ("material", "Material", Material, "the ball's"),
    ("kick", "Bumper, m/s", Number, "0"),
    ("surface_speed", "Conveyor, m/s", Number, "0"),
    VELOCITY,
    SPIN,
    ("pivot", "Pivot, m", Pair, "its middle"),
    ("shake.amplitude", "Shake by, m", Pair, "0"),
    ("shake.frequency", "Shake at, Hz", Number, "0"),
    ("start", "Moves from, s", Number, "0"),
    ("stop", "Stops at, s", Number, "never"),
    ("surface_start", "Conveys from, s", Number, "as it moves"),
    ("surface_stop", "Conveys until, s", Number, "as it moves"),
    ("offset", "Offset, m", Pair, "0"),
    ANGLE,
];
const PIN: &[Property] = &[
    ("at", "At, m", Pair, "the centre"),
    ("motor.spin", "Motor, rad/s", Number, "none"),
    ("motor.max_torque", "Its torque, N·m", Number, "any"),
    ("limits", "Limits, °", Limits, "none"),
];
const ROD: &[Property] = &[
    ("at", "Ends, m", Toml, "the centres"),
    ("length", "Length, m", Number, "as it lies"),
    ("stiffness", "Stiffness, N/m", Number, "rigid"),
    ("damping", "Damping, N·s/m", Number, "0"),
];
const FILL: &[Property] = &[
    ("pattern", "Pattern", Choice(&["grid", "hex", "random"]), "grid"),
    ("speed", "Speed, m/s", Number, "0"),
    FIXED,
    ("bond.stiffness", "Bonds, N/m", Number, "none"),
    ("bond.strength", "They break at, N", Number, "never"),
    MATERIAL,
];
const FIELD: &[Property] = &[
    ("acceleration", "Acceleration, m/s²", Pair, "0"),
    ("pull", "Pull, m/s²", Number, "0"),
    ("center", "Towards, m", Pair, ""),
    ("wind", "Wind, m/s", Pair, "0"),
];
const RESISTANCE: Property = ("resistance", "Resistance", Number, "0.98");
const WORLD: &[Property] = &[
    ("world.min", "From, m", Pair, ""),
    ("world.max", "To, m", Pair, ""),
    ("world.edges", "Edges", Choice(&["wall", "open", "periodic"]), "wall"),
    ("world.air_density", "Air, kg/m³", Number, "0"),
    ("world.seed", "Seed", Number, "0"),
    ("solver.preset", "Solver", Choice(&["balanced", "game", "research"]), "balanced"),
    ("solver.contact", "Contact law", Choice(&["linear", "hertz"]), "linear"),
];
const FLOOR: &[Property] = &[
    ("floor.gravity", "Gravity, m/s²", Number, "9.81"),
    ("floor.tilt_degrees", "Tilt, °", Pair, "0"),
    ("floor.material", "Surface", Material, "as the balls"),
    ("floor.model", "Rule", Choice(&["physical", "arcade"]), "physical"),
];
const ARCADE: &[Property] = &[
    ("floor.resistance", "Resistance", Number, "0.98"),
    ("floor.frame_rate", "Frames a second", Number, "60"),
    ("floor.stop_speed", "Stop speed, m/s", Number, "0.01"),
];
/// The panel fills in what these are when left empty, since that depends on the material.
const OF_MATERIAL: &[Property] = &[
    ("density", "Density, kg/m³", Number, ""),
    ("restitution", "Restitution", Number, ""),
    ("friction", "Friction", Number, ""),
    ("rolling_friction", "Rolling friction", Number, ""),
    ("spin_friction", "Spin friction", Number, ""),
    ("inertia", "Inertia", Choice(&["sphere", "disc", "shell", "hoop"]), ""),
    ("color", "Colour", Color, ""),
    ("drag_coefficient", "Drag coefficient", Number, ""),
    ("surface_energy", "Stickiness, J/m²", Number, ""),
    ("youngs_modulus", "Modulus, Pa", Number, ""),
    ("poisson_ratio", "Poisson's ratio", Number, ""),
];

/// What has properties.
#[derive(Clone, Debug, Hash)]
pub enum Subject {
    /// Of one kind. The first one's values are shown, and a new value goes to all.
    Items(Vec<Item>),
    Material(String),
    World,
}

impl Subject {
    pub fn table<'a>(&self, draft: &'a Draft) -> Option<&'a Node> {
        match self {
            Self::Items(items) => Some(&draft[items[0]]),
            Self::Material(name) => draft.setting.get("material")?.get(name),
            Self::World => Some(&draft.setting),
        }
    }

    pub fn properties(&self, draft: &Draft) -> Vec<Property> {
        let when = |holds: bool, properties: &'static [Property]| if holds { properties } else { &[] };
        let is_arcade = draft.setting.text("floor.model") == Some("arcade");
        let (kind, entry, is_sole) = match self {
            Self::Items(items) => (items[0].0, &draft[items[0]], items.len() == 1),
            Self::Material(_) => return OF_MATERIAL.into(),
            Self::World if draft.has_floor() => return [FLOOR, when(is_arcade, ARCADE), WORLD].concat(),
            Self::World => return [&[("world.gravity", "Gravity, m/s²", Pair, "0, -9.81")], WORLD].concat(),
        };
        let has = |path: &str| entry.at(path).is_some();
        let outline = if has("circle") { CIRCLE } else { &[POINTS] };
        let own = match kind {
            Kind::Ball => BALL.into(),
            Kind::Body => {
                [&[POSITION, ANGLE], when(has("parts.0.points") && !has("parts.1"), BAR), BODY, PARTS].concat()
            }
            Kind::Wall => [outline, when(has("points"), &[("closed", "Closed", Flag, "")]), WALL, SPAN].concat(),
            Kind::Patch => [outline, &[MATERIAL], when(is_arcade, &[RESISTANCE])].concat(),
            Kind::Emitter => {
                [REGION, &[("rate", "Balls a second", Number, ""), RADII, VELOCITY], SPAN, &[MATERIAL]].concat()
            }
            Kind::Sensor if has("line") => vec![("line", "Line, m", Toml, "")],
            Kind::Sensor | Kind::Sink => REGION.into(),
            Kind::Field => [REGION, FIELD].concat(),
            Kind::Fill => {
                let listed =
                    when(has("radii"), &[("radii", "Radii, m", Toml, ""), ("shares", "Shares", Toml, "equal")]);
                let count: &[Property] = &[("count", "Count", Number, "")];
                [count, when(has("radius"), &[RADII]), listed, when(has("parts"), PARTS), REGION, FILL].concat()
            }
            Kind::Joint => {
                let own = match entry.text("kind") {
                    Some("pin") => PIN,
                    Some("rod") => ROD,
                    _ => &[("stiffness", "Stiffness, N/m", Number, "")],
                };
                [&[("between", "Holds", Toml, "")], own, &[STRENGTH]].concat()
            }
        };
        // These would put several things on top of each other.
        let is_own =
            |key| ["position", "points", "circle.center", "min", "max", "line", "at", "between"].contains(&key);
        [when(is_sole, &[NAME]), &own].concat().into_iter().filter(|it| is_sole || !is_own(it.0)).collect()
    }

    /// With no value, the key goes back to its default.
    pub fn set(&self, old: &Draft, path: &str, value: Option<Node>) -> Result<Draft> {
        let mut draft = old.clone();
        match self {
            Self::Items(items) => {
                for &item in items {
                    if path == "name" && value.is_none() && old.is_held(item) {
                        return Err(bad_input("Name: a joint holds it by its name, so it must have one"));
                    }
                    carry_joints(&mut draft, item, path, value.as_ref());
                    if let Some(length) = value.as_ref().and_then(|it| it.number("")).filter(|_| path == "length") {
                        stretch_rod(&mut draft, item, length);
                    }
                    set_key(draft.edit(item), path, value.clone());
                    let names = old[item].name().zip(value.as_ref().and_then(|it| it.text("")));
                    if let Some((old, new)) = names.filter(|_| path == "name" && item.0.is_holder()) {
                        draft.redirect_joints(old, new);
                    }
                }
            }
            Self::Material(name) => {
                draft.material_mut(name).into_iter().for_each(|it| set_key(it, path, value.clone()))
            }
            Self::World => set_key(&mut draft.setting, path, value),
        }
        Ok(draft)
    }

    /// How far apart the ends of a joint lie.
    pub fn span(&self, draft: &Draft) -> Option<f64> {
        let joint = self.table(draft).filter(|it| it.get("between").is_some())?;
        joint_ends(draft, &draft.holders(), joint).map(|[first, second]| first.distance(second))
    }
}

/// Takes the joints of a ball or a body along to its new position or angle.
fn carry_joints(draft: &mut Draft, item: Item, path: &str, value: Option<&Node>) {
    let (entry, same) = (draft[item].clone(), Similarity::none(Rounding { decimals: 12 }));
    let about = entry.point("position").unwrap_or_default();
    let change = match path {
        "position" => Similarity { shift: value.and_then(|it| it.point("")).unwrap_or(about) - about, ..same },
        "angle" if item.0.is_holder() => {
            let [new, old] = [value, entry.get("angle")].map(|it| it.and_then(|it| it.number("")).unwrap_or_default());
            Similarity { about, angle: new - old, ..same }
        }
        _ => return,
    };
    *draft = change.apply(draft, &[item].into());
    *draft.edit(item) = entry;
}

/// Some keys make sense only together, and are typed one at a time.
fn set_key(table: &mut Node, path: &str, value: Option<Node>) {
    let middle = table.point("min").zip(table.point("max")).map(|(min, max)| min.midpoint(max));
    let Some(value) = value else {
        let gone: &[&str] = match path {
            "shake.amplitude" | "shake.frequency" => &["shake"],
            "motor.spin" => &["motor"],
            "bond.stiffness" => &["bond"],
            "pull" | "center" => &["pull", "center"],
            "stiffness" => &["stiffness", "damping"],
            _ => &[path],
        };
        return gone.iter().for_each(|path| _ = table.take(path));
    };
    let companion = match path {
        "shake.amplitude" => Some(("shake.frequency", 5.0.into_node())),
        "shake.frequency" => Some(("shake.amplitude", glam::DVec2::ZERO.into_node())),
        "motor.max_torque" => Some(("motor.spin", 0.0.into_node())),
        "center" => Some(("pull", 0.0.into_node())),
        "pull" => Some(("center", middle.unwrap_or_default().into_node())),
        _ => None,
    };
    companion.filter(|(path, _)| table.at(path).is_none()).into_iter().for_each(|(path, it)| table.put(path, it));
    if path == "fixed" {
        ["velocity", "spin", "speed"].iter().for_each(|path| _ = table.take(path));
    }
    table.put(path, value);
}
