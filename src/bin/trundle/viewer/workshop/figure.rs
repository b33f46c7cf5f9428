//! Where an entry lies in the scene: its outline, and the grips by which it can be reshaped.

use std::collections::HashMap;

use glam::{DAffine2, DVec2};
use trundle::internal::{Node, Outline};

use super::draft::{Draft, Item, Kind};
use super::keys::Keys;

/// A curve with more points than this has no grips. It is still moved, turned and resized as a whole.
const MOST_GRIPS: usize = 48;

pub enum Shape {
    /// All within `radius` of a polyline. With one point, it is a ball.
    Stroke {
        points: Vec<DVec2>,
        radius: f64,
    },
    Ring {
        center: DVec2,
        radius: f64,
    },
}

#[derive(Clone)]
pub enum Grip {
    /// The point under a key. `frame` takes that to the scene's coordinates.
    Point {
        path: String,
        frame: DAffine2,
    },
    /// A corner of `min` and `max`, across from this one.
    Corner {
        opposite: DVec2,
    },
    Radius {
        path: &'static str,
        center: DVec2,
    },
}

#[derive(Default)]
pub struct Figure {
    pub shapes: Vec<Shape>,
    pub grips: Vec<(Grip, DVec2)>,
    /// The points that others snap to.
    pub anchors: Vec<DVec2>,
    /// Whether its one shape is the edge of an area.
    pub is_area: bool,
}

/// The coordinates in which a body's parts, or a wall's points, are given.
pub fn frame(kind: Kind, entry: &Node) -> DAffine2 {
    let angle = entry.number("angle").unwrap_or_default();
    match kind {
        Kind::Wall => {
            let balance = || entry.point("circle.center").unwrap_or_else(|| Outline::Polyline(closed(entry)).center());
            let pivot = entry.point("pivot").unwrap_or_else(balance);
            let moved = pivot + entry.point("offset").unwrap_or_default();
            DAffine2::from_angle_translation(angle, moved) * DAffine2::from_translation(-pivot)
        }
        Kind::Body => DAffine2::from_angle_translation(angle, entry.point("position").unwrap_or_default()),
        _ => DAffine2::IDENTITY,
    }
}

/// Its `points`, with the first one again if it is closed.
pub fn closed(entry: &Node) -> Vec<DVec2> {
    let mut points = entry.points("points");
    points.extend(points.first().copied().filter(|_| entry.is_true("closed")));
    points
}

/// The two ends of a joint, which are one point for a pin. `None` for a ball that the draft does not list.
pub fn joint_ends(draft: &Draft, holders: &HashMap<&str, Item>, joint: &Node) -> Option<[DVec2; 2]> {
    let center = |end: &str| draft[*holders.get(joint.text(end)?)?].point("position");
    match (joint.text("kind"), joint.point("at"), &joint.points("at")[..]) {
        (_, _, &[first, second]) => Some([first, second]),
        (Some("pin"), at, _) => Some([at.or_else(|| center("between.0"))?; 2]),
        (_, at, _) => Some([center("between.0")?, at.or_else(|| center("between.1"))?]),
    }
}

impl Figure {
    pub fn all(draft: &Draft, items: impl Iterator<Item = Item>) -> Vec<(Item, Self)> {
        let holders = draft.holders();
        items.map(|item| (item, Self::of(draft, &holders, item))).collect()
    }

    fn of(draft: &Draft, holders: &HashMap<&str, Item>, item: Item) -> Self {
        let (entry, mut figure) = (&draft[item], Self::default());
        let frame = frame(item.0, entry);
        match item.0 {
            Kind::Ball => {
                let (center, radius) = (entry.point("position").unwrap_or_default(), entry.number("radius"));
                figure.disc(center, radius.unwrap_or_default());
                figure.radius_grip("radius", center, radius.unwrap_or_default());
            }
            Kind::Body => {
                for (index, part) in entry.items("parts").iter().enumerate() {
                    let at = part.point("at").unwrap_or_default();
                    let radius = part.number("radius").unwrap_or_default();
                    if part.get("points").is_some() {
                        let frame = frame * DAffine2::from_translation(at);
                        figure.polyline(
                            &format!("parts.{index}.points"),
                            entry,
                            frame,
                            (radius, part.is_true("closed")),
                        );
                    } else {
                        figure.disc(frame.transform_point2(at), radius);
                    }
                }
            }
            Kind::Joint => {
                let ends = joint_ends(draft, holders, entry).into_iter().flatten();
                let mut points = Vec::from_iter(ends);
                points.dedup();
                let paths: &[&str] = if entry.points("at").is_empty() { &["at"] } else { &["at.0", "at.1"] };
                let grip = |path: &&str| Some((Grip::Point { path: (*path).into(), frame }, entry.point(path)?));
                figure.grips.extend(paths.iter().filter_map(grip).filter(|_| points.len() == 2));
                figure.anchors.extend(&points);
                figure.shapes.push(Shape::Stroke { points, radius: 0.0 });
            }
            _ if entry.get("line").is_some() => figure.polyline("line", entry, frame, (0.0, false)),
            _ if entry.get("points").is_some() => {
                figure.is_area = item.0 == Kind::Patch;
                figure.polyline("points", entry, frame, (0.0, figure.is_area || entry.is_true("closed")));
            }
            _ if entry.get("circle").is_some() => {
                let center = frame.transform_point2(entry.point("circle.center").unwrap_or_default());
                let radius = entry.number("circle.radius").unwrap_or_default();
                figure.shapes.push(Shape::Ring { center, radius });
                figure.radius_grip("circle.radius", center, radius);
                (figure.is_area, figure.anchors) = (true, vec![center]);
            }
            _ => figure.rectangle(region(draft, entry)),
        }
        if figure.grips.len() > MOST_GRIPS {
            figure.grips.clear();
        }
        figure
    }

    fn disc(&mut self, center: DVec2, radius: f64) {
        self.shapes.push(Shape::Stroke { points: vec![center], radius });
        self.anchors.push(center);
    }

    fn radius_grip(&mut self, path: &'static str, center: DVec2, radius: f64) {
        self.grips.push((Grip::Radius { path, center }, center + radius * DVec2::X));
    }

    fn polyline(&mut self, path: &str, entry: &Node, frame: DAffine2, (radius, is_closed): (f64, bool)) {
        let mut points = Vec::from_iter(entry.points(path).into_iter().map(|point| frame.transform_point2(point)));
        let grip = |(index, &point)| (Grip::Point { path: format!("{path}.{index}"), frame }, point);
        self.grips.extend(points.iter().enumerate().map(grip));
        match points[..] {
            // The middle of a plank is where its pin goes.
            [start, end] => self.anchors.extend([start, end, start.midpoint(end)]),
            [start, .., end] if points.len() > MOST_GRIPS => self.anchors.extend([start, end]),
            _ => self.anchors.extend(&points),
        }
        points.extend(points.first().copied().filter(|_| is_closed));
        self.shapes.push(Shape::Stroke { points, radius });
    }

    fn rectangle(&mut self, bounds: [DVec2; 2]) {
        let corners = corners(bounds);
        self.grips.extend((0..4).map(|at| (Grip::Corner { opposite: corners[(at + 2) % 4] }, corners[at])));
        self.shapes.push(Shape::Stroke { points: [&corners[..], &corners[..1]].concat(), radius: 0.0 });
        (self.is_area, self.anchors) = (true, corners.into());
    }

    /// How far a point is from its outline, or from the ball or bar that it is. Inside those, that is zero.
    pub fn distance(&self, point: DVec2) -> f64 {
        let to_segment = |[start, end]: [DVec2; 2]| {
            let share = (point - start).dot(end - start) / start.distance_squared(end).max(f64::MIN_POSITIVE);
            point.distance(start.lerp(end, share.clamp(0.0, 1.0)))
        };
        let to_shape = |shape: &Shape| match shape {
            Shape::Ring { center, radius } => (point.distance(*center) - radius).abs(),
            Shape::Stroke { points, radius } => {
                let segments = points.iter().zip(points.iter().skip(1).chain(points.last()));
                (segments.map(|(&start, &end)| to_segment([start, end])).fold(f64::MAX, f64::min) - radius).max(0.0)
            }
        };
        self.shapes.iter().map(to_shape).fold(f64::MAX, f64::min)
    }

    pub fn encloses(&self, point: DVec2) -> bool {
        match &self.shapes[..] {
            [Shape::Ring { center, radius }] if self.is_area => point.distance(*center) < *radius,
            [Shape::Stroke { points, .. }] if self.is_area => {
                let is_crossed = |ends: &&[DVec2]| {
                    let [a, b] = [ends[0] - point, ends[1] - point];
                    (a.y > 0.0) != (b.y > 0.0) && (a.perp_dot(b) > 0.0) == (b.y > 0.0)
                };
                points.windows(2).filter(is_crossed).count() % 2 == 1
            }
            _ => false,
        }
    }

    /// The low corner and the high one.
    pub fn bounds<'a>(figures: impl IntoIterator<Item = &'a Self>) -> Option<[DVec2; 2]> {
        let discs = figures.into_iter().flat_map(|figure| &figure.shapes).flat_map(|shape| {
            let (points, radius) = match shape {
                Shape::Ring { center, radius } => (std::slice::from_ref(center), *radius),
                Shape::Stroke { points, radius } => (&points[..], *radius),
            };
            points.iter().map(move |point| [point - radius, point + radius])
        });
        discs.reduce(|[low, high], [min, max]| [low.min(min), high.max(max)])
    }
}

/// An entry's `min` and `max`, which by default are the world's.
pub fn region(draft: &Draft, entry: &Node) -> [DVec2; 2] {
    ["min", "max"].map(|key| entry.point(key).or(draft.setting.point(&format!("world.{key}"))).unwrap_or_default())
}

/// Counter-clockwise from the low one.
pub fn corners([low, high]: [DVec2; 2]) -> [DVec2; 4] {
    [low, DVec2::new(high.x, low.y), high, DVec2::new(low.x, high.y)]
}
