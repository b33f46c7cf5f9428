//! The workshop's tools, and the entry that each makes.

use std::f64::consts::{PI, TAU};

use glam::DVec2;
use trundle::internal::{Material, Node};
use trundle::{Result, Scene};

use super::draft::{Draft, Item, Kind};
use super::figure::{closed, corners};
use super::keys::{Keys, table};
use super::reshape::{Rounding, significant};
use crate::bad_input;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Tool {
    #[default]
    Select,
    Ball,
    Wall,
    Curve,
    Peg,
    Bar,
    Pin,
    Rod,
    Spring,
    Emitter,
    Sink,
    Sensor,
    Fill,
    Patch,
}

/// Each with how to use it. The first nine have the digits as their keys.
pub const TOOLS: [(Tool, &str); 14] = [
    (Tool::Select, "Click a thing, or drag a box round several; Shift adds. Then drag them, or their handles."),
    (Tool::Ball, "Click to place a ball, or drag out its radius."),
    (Tool::Wall, "Drag to make a straight wall."),
    (Tool::Curve, "Drag to draw a wall by hand."),
    (Tool::Peg, "Click to place a round wall, or drag out its radius. Inside, it is a bowl."),
    (Tool::Bar, "Drag to make a plank that can move."),
    (Tool::Pin, "Click a bar or a ball to pin it there. Where two overlap, it pins them to each other."),
    (Tool::Rod, "Drag from a ball or a bar to another, or to a place in the world."),
    (Tool::Spring, "Drag from a ball or a bar to another, or to a place in the world."),
    (Tool::Emitter, "Drag a box, in which new balls will appear."),
    (Tool::Sink, "Drag a box, which will remove the balls that come into it."),
    (Tool::Sensor, "Drag a line that counts the balls which cross it; with Shift, a box that counts those inside."),
    (Tool::Fill, "Drag a box to fill with balls. Then type their number and size in the panel."),
    (Tool::Patch, "Drag a box of another surface on the table."),
];

const SIDE_VIEW: &str = "world = { min = [0, 0], max = [4, 3] }";
const TABLE: &str = "world = { min = [0, 0], max = [4, 3] }\nfloor.material = 'wood'";
/// The share of its area that a new fill's balls cover, which leaves room for walls.
const FILLED_SHARE: f64 = 0.35;

/// A new bar's radius, over a new ball's.
pub const BAR_SHARE: f64 = 0.6;

pub fn empty(is_table: bool) -> Result<Draft> {
    Ok(Draft::of(Node::parse(if is_table { TABLE } else { SIDE_VIEW }, "the new scene")?, "".as_ref()))
}

/// What the user has done with a tool.
pub struct Stroke {
    /// From the press to the release. A click has one point.
    pub points: Vec<DVec2>,
    /// The balls and bodies under its first point and under its last, the top one first.
    pub holders: [Vec<Item>; 2],
    pub is_shifted: bool,
    /// That of the last ball which was made.
    pub radius: f64,
    pub rounding: Rounding,
}

impl Tool {
    /// A ball or a bar that snapped on to a wall would be on neither side of it.
    pub fn snaps_to_things(self) -> bool {
        !matches!(self, Self::Ball | Self::Bar)
    }

    /// Adds what it makes to a draft. `scene` has the materials.
    pub fn make(self, draft: &mut Draft, stroke: &Stroke, scene: &Scene) -> Result<Item> {
        let Stroke { ref points, radius, rounding, .. } = *stroke;
        let (start, end) = (points[0], points[points.len() - 1]);
        let drawn_radius = if start == end { radius } else { significant(start.distance(end), 3) };
        let [min, max] = [start.min(end), start.max(end)];
        let in_box = || match (max - min).min_element() > 0.0 {
            true => Ok(table().and("min", min).and("max", max)),
            false => Err(bad_input("drag from one corner of the box to the other")),
        };
        let (kind, entry) = match self {
            Self::Ball => {
                // It is put against an edge, and not into it.
                let [low, high] = scene.bounds();
                let position = rounding.point(start.max(low + drawn_radius).min(high - drawn_radius));
                if draft.items_of(Kind::Ball).any(|ball| draft[ball].point("position") == Some(position)) {
                    return Err(bad_input("there is a ball just there already"));
                }
                (Kind::Ball, table().and("position", position).and("radius", drawn_radius))
            }
            Self::Peg => (Kind::Wall, table().and("circle.center", start).and("circle.radius", drawn_radius)),
            Self::Pin => (Kind::Joint, pin(draft, stroke)?),
            _ if points.iter().all(|&point| point == start) => {
                return Err(bad_input("this tool needs a drag, not a click"));
            }
            Self::Select | Self::Wall | Self::Curve => (Kind::Wall, table().and("points", points.clone())),
            Self::Bar => {
                let center = rounding.point(start.midpoint(end));
                let ends = Vec::from([start, end].map(|point| rounding.point(point - center)));
                let bar = table().and("points", ends).and("radius", significant(BAR_SHARE * radius, 2));
                (Kind::Body, table().and("position", center).and("parts", vec![bar]))
            }
            Self::Rod | Self::Spring => (Kind::Joint, rod(draft, stroke, (self == Self::Spring).then_some(scene))?),
            Self::Emitter => {
                let radius = radius.min(significant(0.4 * (max - min).min_element(), 1));
                (Kind::Emitter, in_box()?.and("rate", 5.0).and("radius", radius))
            }
            Self::Sink => (Kind::Sink, in_box()?),
            Self::Sensor => {
                let scope = if stroke.is_shifted { in_box()? } else { table().and("line", vec![start, end]) };
                (Kind::Sensor, scope.and("name", &*draft.names().unused("sensor")))
            }
            Self::Fill => {
                let radius = radius.min(significant(0.2 * (max - min).min_element(), 1));
                let count =
                    significant((FILLED_SHARE * (max - min).element_product() / (PI * radius * radius)).floor(), 2);
                (Kind::Fill, in_box()?.and("count", count).and("radius", radius))
            }
            Self::Patch => {
                draft.check_floor()?;
                let patch =
                    in_box().map(|_| table().and("points", corners([min, max]).to_vec()).and("material", "sand"))?;
                let is_arcade = draft.setting.text("floor.model") == Some("arcade");
                (Kind::Patch, if is_arcade { patch.and("resistance", 0.9) } else { patch })
            }
        };
        Ok(draft.add(kind, entry))
    }
}

fn joint(draft: &mut Draft, kind: &str, holders: &[Item]) -> Node {
    let names = Vec::from_iter(holders.iter().map(|&holder| draft.name_of(holder)));
    table().and("kind", kind).and("between", Vec::from_iter(names.iter().map(String::as_str)))
}

fn pin(draft: &mut Draft, Stroke { points, holders: [held, _], .. }: &Stroke) -> Result<Node> {
    if held.is_empty() {
        return Err(bad_input("a pin goes on a ball or a bar"));
    }
    Ok(joint(draft, "pin", &held[..held.len().min(2)]).and("at", points[0]))
}

/// With a scene to weigh its holders in, it is a spring on which the lighter swings once a second.
fn rod(draft: &mut Draft, Stroke { points, holders, .. }: &Stroke, spring: Option<&Scene>) -> Result<Node> {
    let (first, mut at) = (holders[0].first(), vec![points[0], points[points.len() - 1]]);
    let second = holders[1].iter().find(|&holder| Some(holder) != first);
    let held = Vec::from_iter(first.into_iter().chain(second).copied());
    if held.is_empty() {
        return Err(bad_input("one end at least must be on a ball or a bar"));
    }
    if first.is_none() {
        at.reverse();
    }
    let mut rod = joint(draft, "rod", &held).and("at", at);
    if let Some(scene) = spring {
        let lightest = held.iter().map(|&holder| mass(&draft[holder], scene)).fold(f64::MAX, f64::min);
        rod.put("stiffness", significant(lightest * TAU * TAU, 2));
    }
    Ok(rod)
}

pub fn material_of<'a>(entry: &Node, scene: &'a Scene) -> &'a Material {
    let materials = scene.materials();
    materials.iter().find(|it| Some(&*it.name) == entry.text("material")).unwrap_or(&materials[0])
}

/// Of a ball, or of a part of a body.
pub fn part_mass(part: &Node, material: &Material) -> f64 {
    let (radius, points) = (part.number("radius").unwrap_or_default(), closed(part));
    let length: f64 = points.windows(2).map(|ends| ends[0].distance(ends[1])).sum();
    part.number("mass").unwrap_or(if points.is_empty() {
        material.mass_of(radius)
    } else {
        length * material.mass_of_bar(radius)
    })
}

fn mass(holder: &Node, scene: &Scene) -> f64 {
    let parts = if holder.get("parts").is_some() { holder.items("parts") } else { std::slice::from_ref(holder) };
    parts.iter().map(|part| part_mass(part, material_of(holder, scene))).sum()
}
