//! Finds bars that start on or across a wall or each other. Contacts push on the ends of segments, so such a bar has no side to go to.

use glam::DVec2;

use crate::dynamics::bar_contacts::{Meeting, near_pieces};
use crate::model::{Bar, Model, Shape};
use crate::state::State;

/// How every warning of a tangle begins.
pub const HEADING: &str = "bars are tangled";

/// The number of a body, and that of the body which its bar crosses, unless that is a wall.
pub struct Tangle(pub u32, pub Option<u32>);

/// A tangle with a wall if there is one, or else any.
pub fn find(model: &Model, state: &State) -> Option<Tangle> {
    if model.machine.segments() == 0 {
        return None;
    }
    let walls = state.walls(model);
    let number = |bar: &Bar| model.machine.bodies[bar.member as usize].number;
    let tangle = |[segment, piece]: [u32; 2]| {
        let (bar, piece) = (&walls.bars[segment as usize], piece as usize);
        let (shift, shape) = (walls.seen_by(piece, bar.ends[0]).0 - bar.ends[0], walls[piece].shape);
        let point = crossing(bar.ends.map(|end| end + shift), shape, 1e-3 * bar.radius)?;
        let (centers, normal) = ([point - shift, point], shape.nearest(point).0);
        // Where neither can give way, as at a hinge in a wall, there is no contact to go wrong.
        Meeting { piece, along: 0.0, centers, normal, overlap: bar.radius }.give(bar, &walls, model)?;
        Some(Tangle(number(bar), walls.bar(piece).map(number)))
    };
    near_pieces(model, &walls, 0.0).into_iter().filter_map(tangle).min_by_key(|it| it.1.is_some())
}

/// A point at which a segment comes within some `slack` of a shape.
fn crossing([start, end]: [DVec2; 2], shape: Shape, slack: f64) -> Option<DVec2> {
    let way = end - start;
    let share_of = |point: DVec2| (point - start).dot(way) / way.length_squared();
    let shares = match shape {
        Shape::Segment { start: from, end: to } => {
            [share_of(from), share_of(to), (from - start).perp_dot(to - from) / way.perp_dot(to - from)]
        }
        Shape::Circle { center, radius } => {
            let middle = share_of(center);
            let half = (radius * radius - center.distance_squared(start + middle * way)).sqrt() / way.length();
            [middle, middle - half, middle + half]
        }
    };
    let on_segment = [0.0, 1.0].into_iter().chain(shares).filter(|share| (0.0..=1.0).contains(share));
    on_segment.map(|share| start + share * way).find(|&point| shape.distance(point) < slack)
}

impl Tangle {
    pub fn cause(&self, model: &Model) -> String {
        let name = |number: u32| {
            let own = model.machine.bodies.iter().find(|own| own.number == number);
            own.and_then(|own| own.name.as_ref()).map_or(format!("body {number}"), |name| format!("{name:?}"))
        };
        match self.1 {
            None => format!(
                "the centre line of {} lies on or across a wall or an edge, so it is on neither side; move it clear by its radius",
                name(self.0)
            ),
            Some(other) => format!(
                "those of {} and {} cross, and may stay hooked together; move them apart, or pin them",
                name(self.0),
                name(other)
            ),
        }
    }

    pub fn warning(&self, model: &Model) -> String {
        format!("{HEADING}: {}", self.cause(model))
    }
}
