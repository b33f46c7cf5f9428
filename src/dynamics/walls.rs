//! Where a ball touches the walls, and the swept test. `shaders/shared/walls.wgsl` is the twin.

use glam::{DVec2, DVec3};

use crate::contact::{History, Load, MaterialPair, SurfaceMotion, Touch};
use crate::model::{AGAINST_BALLS, Ball, Model, Shape, Walls, at};

/// A touch within this many radii of a deeper one's tangent counts as lying on it.
pub const COPLANAR: f64 = 1e-5;
/// The cosine of 20°: a touch continues an old contact whose normal was within that.
pub const SAME_CONTACT: f64 = 0.94;
/// The swept test takes two walls for one if the cosine between their normals is above this.
pub const PARALLEL: f64 = 0.9999;
/// A wall that is slower than this share of one that crushes a ball against it counts as still.
pub const NEARLY_STILL: f64 = 1e-3;
/// The swept test keeps a centre this many radii away from a wall.
pub const GUARD: f64 = 1.0 / 64.0;

/// Where the swept test stops a ball.
pub struct Bounce {
    pub normal: DVec2,
    pub restitution: f64,
    pub kick: f64,
    /// The wall's velocity. The wall takes the ball along for this step.
    pub velocity: DVec2,
    pub wall_id: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct WallOverlap {
    pub piece: usize,
    /// The unit normal, from the wall to the ball.
    pub normal: DVec2,
    pub overlap: f64,
    pub surface: SurfaceMotion,
}

/// A ball's contact with the walls. It is known by its normal, so that it outlasts a joint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct WallContact {
    pub normal: DVec2,
    pub history: History,
}

impl WallContact {
    /// How deep it is among a ball's overlaps with the walls, or zero if none continues it.
    pub fn overlap_among(&self, found: &[WallOverlap]) -> f64 {
        let likeness = |it: &WallOverlap| it.normal.dot(self.normal);
        let same = found.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        same.filter(|it| likeness(it) > SAME_CONTACT).map_or(0.0, |it| it.overlap)
    }
}

impl Shape {
    /// If moving `point` by `step` would take it through the shape or within `guard` of it: how far
    /// along the step that happens, and the normal that faces the point.
    fn crossing(&self, point: DVec2, step: DVec2, guard: f64) -> Option<(f64, DVec2)> {
        match *self {
            Self::Segment { start, end } => {
                let direction = (end - start).normalize();
                let height = (point - start).dot(direction.perp());
                let normal = if height < 0.0 { -direction.perp() } else { direction.perp() };
                let approach = -step.dot(normal);
                let when = (height.abs() / approach).min(1.0);
                let along = (point - start + when * step).dot(direction);
                let is_hit = approach > 0.0 && height.abs() - approach < guard;
                (is_hit && along >= -guard && along <= start.distance(end) + guard).then_some((when, normal))
            }
            Self::Circle { center, radius } => {
                let offset = point - center;
                let when = ((offset.length() - radius).abs() / step.length()).min(1.0);
                let (is_hit, normal) = if offset.length() < radius {
                    ((offset + step).length() > radius - guard, -(offset + step).normalize_or_zero())
                } else {
                    let closest = offset + step * (-offset.dot(step) / step.length_squared()).clamp(0.0, 1.0);
                    (closest.length() < radius + guard, offset.normalize_or_zero())
                };
                (is_hit && step.dot(normal) < 0.0).then_some((when, normal))
            }
        }
    }
}

/// A ball's contacts with the `near` pieces, as the contact law sees them. `old` holds those of the last step.
pub fn contacts<'a>(
    model: &Model,
    ball: &Ball,
    (walls, near): (&Walls, impl Iterator<Item = usize>),
    old: impl Iterator<Item = &'a WallContact> + Clone,
) -> impl Iterator<Item = (WallOverlap, Touch)> {
    let mut found = Vec::new();
    find_overlaps(ball.position, ball.radius, walls, near.filter(|&it| model.can_meet(ball, &walls[it])), &mut found);
    found.into_iter().map(move |it| (it, it.touch(model, ball, walls, continued(it.normal, old.clone()))))
}

impl WallOverlap {
    pub fn touch(&self, model: &Model, ball: &Ball, walls: &Walls, before: Option<History>) -> Touch {
        let (materials, geometry) =
            (model.against(ball, &walls[self.piece]), (self.normal, self.overlap, self.surface));
        match walls.bar(self.piece) {
            Some(bar) => {
                let give = bar.give(walls.seen_by(self.piece, ball.position).0, self.normal, AGAINST_BALLS);
                model.law.bar_touch(model.side(ball), geometry, give, materials, before)
            }
            None => model.law.wall_touch(model.side(ball), geometry, materials, before),
        }
    }

    /// The force on the piece, and its torque about the pivot, from the `load` on a ball at some `center`.
    pub fn reaction(&self, walls: &Walls, center: DVec2, load: &Load) -> DVec3 {
        -at(walls.seen_by(self.piece, center).0 - walls[self.piece].pivot, load.force) - DVec3::Z * load.torque
    }
}

/// Finds where a ball overlaps the `near` pieces. An overlap that lies on or behind a deeper one's tangent is
/// left out, so that a joint acts as one wall while a V still gives two. Where several walls are
/// touched at one point, the overlap belongs to the last of them.
pub fn find_overlaps(
    center: DVec2,
    radius: f64,
    walls: &Walls,
    near: impl Iterator<Item = usize>,
    found: &mut Vec<WallOverlap>,
) {
    let touch = |piece: usize| {
        let (seen, thickness) = walls.seen_by(piece, center);
        let (normal, distance) = walls[piece].shape.nearest(seen);
        (distance < radius + thickness && !walls[piece].is_absent).then(|| WallOverlap {
            piece,
            normal,
            overlap: radius + thickness - distance,
            surface: walls[piece].surface(seen, normal, radius, walls.time_step),
        })
    };
    found.clear();
    found.extend(near.filter_map(touch));
    let hides = |deeper: &WallOverlap, touch: &WallOverlap| {
        let is_deeper =
            deeper.overlap > touch.overlap || (deeper.overlap == touch.overlap && deeper.piece < touch.piece);
        let height = (radius - deeper.overlap) - (radius - touch.overlap) * touch.normal.dot(deeper.normal);
        is_deeper && height <= COPLANAR * radius
    };
    if found.len() > 1 {
        let all = found.clone();
        found.retain(|touch| !all.iter().any(|other| hides(other, touch)));
        for touch in found {
            let shown = *touch;
            for other in all.iter().filter(|it| hides(&shown, it) && shown.overlap - it.overlap <= COPLANAR * radius) {
                if walls[other.piece].layer > walls[touch.piece].layer {
                    let seen = walls.seen_by(other.piece, center).0;
                    (touch.piece, touch.surface) =
                        (other.piece, walls[other.piece].surface(seen, shown.normal, radius, walls.time_step));
                }
            }
        }
    }
}

/// The history of the old contact that a touch continues, if there is one.
pub fn continued<'a>(normal: DVec2, old: impl IntoIterator<Item = &'a WallContact>) -> Option<History> {
    let mut best = (SAME_CONTACT, None);
    for contact in old {
        if contact.normal.dot(normal) > best.0 {
            best = (contact.normal.dot(normal), Some(contact.history));
        }
    }
    best.1
}

/// The first wall that the ball's centre would run into on a `step` that takes `dt`.
/// No wall is nearer to that centre than `clearance`.
pub fn sweep(ball: &Ball, (step, dt): (DVec2, f64), clearance: f64, walls: &Walls, model: &Model) -> Option<Bounce> {
    if step.length() + walls.top_speed * dt + 4.0 * GUARD * ball.radius <= clearance {
        return None;
    }
    let bounce = first_hit(ball, (step, dt), walls, model, f64::INFINITY)?;
    // A ball that already touches a bumper gets its kick from that contact.
    let kick = if clearance < (1.0 - COPLANAR) * ball.radius { 0.0 } else { bounce.kick };
    crush(ball, (bounce.velocity * dt, dt), walls, model).or(Some(Bounce { kick, ..bounce }))
}

/// The still wall that a ball would be pushed through, if a moving wall `carried` it along for a step.
/// Such a ball goes through the moving wall instead, and so never out of a closed box.
pub fn crush(ball: &Ball, (carried, dt): (DVec2, f64), walls: &Walls, model: &Model) -> Option<Bounce> {
    let fastest = NEARLY_STILL * carried.length() / dt;
    let bounce = (carried != DVec2::ZERO).then(|| first_hit(ball, (carried, dt), walls, model, fastest))??;
    Some(Bounce { kick: 0.0, ..bounce })
}

/// The first piece in a ball's way, among those whose outlines are no faster than `fastest`.
fn first_hit(ball: &Ball, (step, dt): (DVec2, f64), walls: &Walls, model: &Model, fastest: f64) -> Option<Bounce> {
    let is_short = step.length() < model.space.largest_radius;
    let pieces: Vec<usize> = if is_short { walls.near(ball.position).collect() } else { (0..walls.len()).collect() };
    // A bar is thick and gives way, and so like a ball needs no swept test.
    let pieces = pieces.into_iter().map(|piece| &walls[piece]);
    let hits = pieces.filter(|piece| !piece.is_absent && piece.member().is_none()).filter_map(|piece| {
        let velocity = Some(piece.outline_velocity(ball.position)).filter(|it| it.length() <= fastest)?;
        let (when, normal) = piece.shape.crossing(ball.position, step - velocity * dt, GUARD * ball.radius)?;
        let MaterialPair { restitution, kick, collide, .. } = model.against(ball, piece);
        collide.then_some((when, piece.layer, Bounce { normal, restitution, kick, velocity, wall_id: piece.wall_id }))
    });
    let first = hits.reduce(|best, next| {
        let coincide = (next.0 - best.0).abs() * step.length() <= GUARD * ball.radius
            && next.2.normal.dot(best.2.normal) > PARALLEL;
        let is_better = if coincide && next.1 != best.1 { next.1 > best.1 } else { next.0 < best.0 };
        if is_better { next } else { best }
    });
    first.map(|(.., bounce)| bounce)
}

impl Bounce {
    /// How fast a point with this velocity comes towards the wall.
    pub fn approach(&self, velocity: DVec2) -> f64 {
        (self.velocity - velocity).dot(self.normal)
    }

    pub fn rebound(&self, velocity: DVec2) -> DVec2 {
        velocity + ((1.0 + self.restitution) * self.approach(velocity) + self.kick) * self.normal
    }
}
