//! Moves, turns and resizes entries.

use std::f64::consts::FRAC_PI_2;

use glam::DVec2;
use trundle::internal::{Node, Value};

use super::draft::{Draft, Item, Items, Kind, holds_one_of};
use super::figure::{Grip, joint_ends, region};
use super::keys::Keys;

/// Rounds what arithmetic makes of a number, so that the file says 0.3 and not 0.30000000000000004.
#[derive(Clone, Copy)]
pub struct Rounding {
    pub decimals: i32,
}

impl Rounding {
    /// To the power of ten at or below some length.
    pub fn within(length: f64) -> Self {
        Self { decimals: -length.log10().floor() as i32 }
    }

    pub fn number(self, value: f64) -> f64 {
        let scale = 10f64.powi(self.decimals.abs());
        if self.decimals >= 0 { (value * scale).round() / scale } else { (value / scale).round() * scale }
    }

    pub fn point(self, point: DVec2) -> DVec2 {
        point.map(|value| self.number(value))
    }
}

/// To some significant digits.
pub fn significant(value: f64, digits: i32) -> f64 {
    if value == 0.0 { 0.0 } else { Rounding::within(value.abs() * 10f64.powi(1 - digits)).number(value) }
}

/// A turn and a scaling about a point, and then a shift.
#[derive(Clone, Copy)]
pub struct Similarity {
    pub about: DVec2,
    pub angle: f64,
    pub scale: f64,
    pub shift: DVec2,
    pub rounding: Rounding,
}

impl Similarity {
    pub fn none(rounding: Rounding) -> Self {
        Self { about: DVec2::ZERO, angle: 0.0, scale: 1.0, shift: DVec2::ZERO, rounding }
    }

    fn vector(&self, vector: DVec2) -> DVec2 {
        self.scale * DVec2::from_angle(self.angle).rotate(vector)
    }

    fn point(&self, point: DVec2) -> DVec2 {
        self.rounding.point(self.about + self.vector(point - self.about) + self.shift)
    }

    /// Changes the items, and the ends of the joints that hold them.
    pub fn apply(&self, old: &Draft, items: &Items) -> Draft {
        let (mut draft, holders) = (old.clone(), old.holders());
        for &item in items.iter().filter(|(kind, _)| *kind != Kind::Joint) {
            self.apply_to(item.0, draft.edit(item), region(old, &old[item]));
        }
        for joint in old.items_of(Kind::Joint) {
            let is_moved = |end: &str| old[joint].at(end).is_some_and(|end| holds_one_of(end, &holders, items));
            let [first, second] = ["between.0", "between.1"].map(is_moved);
            let (is_pin, is_to_world) = (old[joint].text("kind") == Some("pin"), old[joint].at("between.1").is_none());
            let ends = match items.contains(&joint) {
                true => [true; 2],
                false if is_pin => [first && (second || is_to_world); 2],
                false => [first, second],
            };
            if ends == [false; 2] || old[joint].text("kind") == Some("bond") {
                continue;
            }
            let entry = draft.edit(joint);
            // A joint that is moved by itself must say where it is.
            if let (Some(points), true) = (joint_ends(old, &holders, entry), items.contains(&joint) && !first) {
                if is_pin { entry.put("at", points[0]) } else { entry.put("at", points.to_vec()) }
            }
            for (path, _) in [("at.0", ends[0]), ("at.1", ends[1]), ("at", ends[1])].into_iter().filter(|it| it.1) {
                entry.point(path).into_iter().for_each(|point| entry.put(path, self.point(point)));
            }
            if ends == [true; 2] { self.scale_lengths(entry, "length") } else { free_length(entry) }
        }
        draft
    }

    fn apply_to(&self, kind: Kind, entry: &mut Node, [min, max]: [DVec2; 2]) {
        for path in ["position", "points", "circle.center", "pivot", "line", "center"] {
            map_points(entry, path, &|point| self.point(point));
        }
        if !matches!(kind, Kind::Field | Kind::Fill | Kind::Emitter | Kind::Sink | Kind::Sensor) {
            map_points(entry, "offset", &|offset| self.rounding.point(self.vector(offset)));
        } else if entry.get("line").is_none() {
            // A region stays upright, so it turns only by quarters.
            let quarters = Self { angle: (self.angle / FRAC_PI_2).round() * FRAC_PI_2, ..*self };
            let (center, half) = (self.point(min.midpoint(max)), quarters.vector(0.5 * (max - min)).abs());
            entry.put("min", self.rounding.point(center - half));
            entry.put("max", self.rounding.point(center + half));
        }
        if self.angle != 0.0 {
            let turn = |vector: DVec2| {
                Rounding::within(1e-6 * vector.length().max(1e-9)).point(self.vector(vector) / self.scale)
            };
            ["velocity", "acceleration", "wind", "shake.amplitude"]
                .iter()
                .for_each(|path| map_points(entry, path, &turn));
            if kind.is_holder() {
                entry.put(
                    "angle",
                    Rounding { decimals: 9 }.number(entry.number("angle").unwrap_or_default() + self.angle),
                );
            }
        }
        self.scale_lengths(entry, "circle.radius");
        if kind.is_holder() && self.scale != 1.0 {
            self.scale_lengths(entry, "radius");
            for list in ["parts", "forces"] {
                for index in 0..entry.items(list).len() {
                    self.scale_lengths(entry, &format!("{list}.{index}.radius"));
                    for key in ["at", "points"] {
                        map_points(entry, &format!("{list}.{index}.{key}"), &|it| self.rounding.point(self.scale * it));
                    }
                }
            }
        }
    }

    fn scale_lengths(&self, entry: &mut Node, path: &str) {
        if let Some(length) = entry.number(path).filter(|_| self.scale != 1.0) {
            entry.put(path, significant(self.scale * length, 7));
        }
    }
}

/// A rigid rod whose ends have been moved apart is as long as they are.
fn free_length(joint: &mut Node) {
    if joint.get("stiffness").is_none() {
        joint.take("length");
    }
}

/// Changes the point under a key, or each of the points there.
fn map_points(entry: &mut Node, path: &str, change: &dyn Fn(DVec2) -> DVec2) {
    match (entry.point(path), entry.at_mut(path)) {
        (Some(point), Some(node)) => node.put("", change(point)),
        (None, Some(Node { value: Value::List(items), .. })) => {
            items.iter_mut().for_each(|it| map_points(it, "", change))
        }
        _ => {}
    }
}

/// Takes one of an item's grips to a point.
pub fn pull(old: &Draft, item: Item, grip: &Grip, to: DVec2, rounding: Rounding) -> Draft {
    let mut draft = old.clone();
    let entry = draft.edit(item);
    match grip {
        Grip::Point { path, frame } => entry.put(path, rounding.point(frame.inverse().transform_point2(to))),
        Grip::Radius { path, center } => entry.put(path, rounding.number(center.distance(to))),
        Grip::Corner { opposite } => {
            entry.put("min", opposite.min(to));
            entry.put("max", opposite.max(to));
        }
    }
    if item.0 == Kind::Joint {
        free_length(entry);
    }
    draft
}
