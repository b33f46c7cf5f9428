//! Where a ball touches the walls, and the swept test. `shaders/walls.wgsl` is the twin.

use glam::DVec2;

use super::{ball::Ball, law::History, model::Model, wall_set::Walls};

/// In radii: a touch this close to a deeper one's tangent counts as lying on it.
const COPLANAR: f64 = 1e-5;
/// The cosine of 20°: a touch continues an old contact whose normal was within that.
const SAME_CONTACT: f64 = 0.94;
/// The swept test takes two walls for one if the cosine between their normals is above this.
const PARALLEL: f64 = 0.9999;
/// A wall that is slower than this share of one that crushes a ball against it counts as still.
const NEARLY_STILL: f64 = 1e-3;
/// In radii: how close to a wall the swept test lets a centre come.
pub const GUARD: f64 = 1.0 / 64.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    Segment { start: DVec2, end: DVec2 },
    Circle { center: DVec2, radius: f64 },
}

/// A segment or a circle, at one moment.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Piece {
    pub shape: Shape,
    pub material: Option<usize>,
    /// Zero, or one more than the index of its wall's name.
    pub gauge: u32,
    /// Its wall's rank among the edges and then the scene's walls. Where walls coincide, the highest counts.
    pub layer: u32,
    /// Its wall has not come yet, or has gone.
    pub is_absent: bool,
    pub pivot: DVec2,
    /// Of the pivot.
    pub velocity: DVec2,
    pub spin: f64,
    pub surface_speed: f64,
}

/// How a wall's surface moves where it is touched.
#[derive(Clone, Copy, Debug, Default)]
pub struct Glide {
    pub velocity: DVec2,
    pub spin: f64,
}

/// Where the swept test stops a ball.
pub struct Bounce {
    pub normal: DVec2,
    pub restitution: f64,
    /// That of the wall, which takes the ball along for this step.
    pub velocity: DVec2,
    pub gauge: u32,
}

impl Piece {
    pub fn velocity_at(&self, point: DVec2) -> DVec2 {
        self.velocity + self.spin * (point - self.pivot).perp()
    }

    /// For a ball that it pushes along `normal`. The wall's velocity is taken at the ball's rim, where
    /// friction acts. Otherwise a ball that turns with the wall would seem to slip.
    pub fn glide(&self, center: DVec2, normal: DVec2, radius: f64, time_step: f64) -> Glide {
        let forward = match self.shape {
            Shape::Segment { start, end } => end - start,
            Shape::Circle { center: middle, .. } => (center - middle).perp(),
        };
        let (rim, tangent) = (center - radius * normal, normal.perp());
        let belt = self.surface_speed * forward.dot(tangent).signum();
        // A ball's velocity is that of half a step ago, when a turning wall moved in a slightly other direction.
        let lag = 0.5 * time_step * self.spin * self.spin * (rim - self.pivot).dot(tangent);
        Glide { velocity: self.velocity_at(rim) + (belt + lag) * tangent, spin: self.spin }
    }

    /// No point of its surface moves faster.
    pub fn top_speed(&self) -> f64 {
        let reach = match self.shape {
            Shape::Segment { start, end } => self.pivot.distance(start).max(self.pivot.distance(end)),
            Shape::Circle { center, radius } => self.pivot.distance(center) + radius,
        };
        self.velocity.length() + self.spin.abs() * reach + self.surface_speed.abs()
    }

    /// How its outline moves as seen from a point. That of a circle does not show its spin.
    fn outline_velocity(&self, point: DVec2) -> DVec2 {
        self.velocity_at(if let Shape::Circle { center, .. } = self.shape { center } else { point })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct WallTouch {
    pub piece: usize,
    /// From the wall to the ball.
    pub normal: DVec2,
    pub overlap: f64,
    pub glide: Glide,
}

/// A ball's contact with the walls. It is known by its normal, so that it outlasts a joint.
#[derive(Clone, Copy, Debug)]
pub struct WallContact {
    pub normal: DVec2,
    pub history: History,
}

impl Shape {
    /// The direction from the shape's nearest point to `point`, and the distance.
    pub fn nearest(&self, point: DVec2) -> (DVec2, f64) {
        let from = |tip: DVec2| ((point - tip).normalize_or(DVec2::Y), point.distance(tip));
        let (normal, height) = match *self {
            Self::Segment { start, end } if (point - start).dot(end - start) < 0.0 => from(start),
            Self::Segment { start, end } if (point - end).dot(end - start) > 0.0 => from(end),
            Self::Segment { start, end } => {
                let normal = (end - start).normalize().perp();
                (normal, (point - start).dot(normal))
            }
            Self::Circle { center, radius } => (from(center).0, point.distance(center) - radius),
        };
        if height < 0.0 { (-normal, -height) } else { (normal, height) }
    }

    pub fn distance(&self, point: DVec2) -> f64 {
        self.nearest(point).1
    }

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

/// The ball's touches on the `near` pieces. One that lies on or behind a deeper one's tangent is
/// left out, so that a joint acts as one wall while a V still gives two. Where several walls are
/// touched at one point, the touch belongs to the last of them.
pub fn touches(ball: &Ball, walls: &Walls, near: impl Iterator<Item = usize>) -> Vec<WallTouch> {
    let mut found = Vec::new();
    find_touches(ball.position, ball.radius, walls, near, &mut found);
    found
}

/// As [`touches`], into a list that is used again and again.
pub fn find_touches(
    center: DVec2,
    radius: f64,
    walls: &Walls,
    near: impl Iterator<Item = usize>,
    found: &mut Vec<WallTouch>,
) {
    let touch = |piece: usize| {
        let (normal, distance) = walls[piece].shape.nearest(center);
        (distance < radius && !walls[piece].is_absent).then(|| WallTouch {
            piece,
            normal,
            overlap: radius - distance,
            glide: walls[piece].glide(center, normal, radius, walls.time_step),
        })
    };
    found.clear();
    found.extend(near.filter_map(touch));
    let hides = |deeper: &WallTouch, touch: &WallTouch| {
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
                    (touch.piece, touch.glide) =
                        (other.piece, walls[other.piece].glide(center, shown.normal, radius, walls.time_step));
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
    crush(ball, (bounce.velocity * dt, dt), walls, model).or(Some(bounce))
}

/// The still wall that a ball would be pushed through, if a moving wall `carried` it along for a step.
/// Such a ball goes through the moving wall instead, and so never out of a closed box.
pub fn crush(ball: &Ball, (carried, dt): (DVec2, f64), walls: &Walls, model: &Model) -> Option<Bounce> {
    let fastest = NEARLY_STILL * carried.length() / dt;
    (carried != DVec2::ZERO).then(|| first_hit(ball, (carried, dt), walls, model, fastest)).flatten()
}

/// Among the pieces whose outlines are no faster than `fastest`.
fn first_hit(ball: &Ball, (step, dt): (DVec2, f64), walls: &Walls, model: &Model, fastest: f64) -> Option<Bounce> {
    let is_short = step.length() < model.space.largest_radius;
    let pieces: Vec<usize> = if is_short { walls.near(ball.position).collect() } else { (0..walls.len()).collect() };
    let hits = pieces.into_iter().map(|piece| &walls[piece]).filter(|piece| !piece.is_absent).filter_map(|piece| {
        let velocity = Some(piece.outline_velocity(ball.position)).filter(|it| it.length() <= fastest)?;
        let (when, normal) = piece.shape.crossing(ball.position, step - velocity * dt, GUARD * ball.radius)?;
        let restitution = model.meetings.of_wall(ball, piece).restitution;
        Some((when, piece.layer, Bounce { normal, restitution, velocity, gauge: piece.gauge }))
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
        velocity + (1.0 + self.restitution) * self.approach(velocity) * self.normal
    }
}
