//! All the walls of a scene, and where they are at any moment.

use std::{collections::BTreeSet, f64::consts::TAU, ops::Index, sync::Arc};

use glam::DVec2;

use super::{Bar, Piece, Shape, Space, WallGrid};
use crate::scene::{ALWAYS, Drive};

#[derive(Clone, Debug)]
pub struct WallSet {
    /// The pieces whose outlines never change, the world's edges among them, and their images over periodic edges.
    pub still: Arc<[Piece]>,
    pub grid: Arc<WallGrid>,
    /// The walls that move, come or go. They are in no grid.
    pub live: Arc<Vec<DrivenWall>>,
    pub names: Arc<[Arc<str>]>,
    /// The materials that walls name.
    pub materials: Arc<BTreeSet<usize>>,
    /// The fastest that the surface of a still piece moves, or kicks.
    pub top_belt_speed: f64,
}

/// A wall as the scene draws it, measured from the world's corner, with its drive.
#[derive(Clone, Debug)]
pub struct DrivenWall {
    pub shapes: Vec<Shape>,
    pub material: Option<usize>,
    pub wall_id: u32,
    pub layer: u32,
    pub drive: Drive,
    pub kick: f64,
}

/// The pieces at one moment. They are numbered through the still ones, the live ones and the bars.
#[derive(Clone, Debug)]
pub struct Walls {
    still: Arc<[Piece]>,
    grid: Arc<WallGrid>,
    pub live: Vec<Piece>,
    /// These follow from a state, and so are none until [`State::walls`](crate::state::State::walls) or the like has seated them.
    pub bars: Vec<Bar>,
    space: Space,
    /// No outline of a wall moves faster.
    pub top_speed: f64,
    /// The length of the step that they are there for.
    pub time_step: f64,
}

impl Drive {
    /// The velocity of its pivot, its spin and its surface speed.
    fn rates(&self, time: f64) -> (DVec2, f64, f64) {
        let surface_speed = if (self.runs[0]..self.runs[1]).contains(&time) { self.surface_speed } else { 0.0 };
        if !(self.moves[0]..self.moves[1]).contains(&time) {
            return (DVec2::ZERO, 0.0, surface_speed);
        }
        let pace = TAU * self.frequency;
        let shaking = self.amplitude * pace * (pace * self.seconds_moved(time)).cos();
        (self.velocity + shaking, self.spin, surface_speed)
    }
}

impl DrivenWall {
    /// How far from the pivot its outline's ends and centres lie, with `radii` times each circle's radius.
    fn reach(&self, radii: f64) -> f64 {
        let pivot = self.drive.pivot;
        let of_shape = |shape: &Shape| match *shape {
            Shape::Segment { start, end } => pivot.distance(start).max(pivot.distance(end)),
            Shape::Circle { center, radius } => pivot.distance(center) + radii * radius,
        };
        self.shapes.iter().map(of_shape).fold(0.0, f64::max)
    }

    /// The most that any point of its surface ever moves in a second. A bumper's kick counts as such a motion.
    pub fn top_surface_speed(&self) -> f64 {
        let Drive { velocity, amplitude, frequency, spin, surface_speed, .. } = self.drive;
        velocity.length()
            + TAU * frequency * amplitude.length()
            + spin.abs() * self.reach(1.0)
            + surface_speed.abs()
            + self.kick
    }

    /// The same, but zero if it stands still all through some span of time.
    pub fn surface_speed_within(&self, [from, to]: [f64; 2]) -> f64 {
        let meets = |span: [f64; 2]| span[0] <= to && from < span[1];
        let moving =
            if meets(self.drive.moves) { self.top_surface_speed() } else { self.drive.surface_speed.abs() + self.kick };
        if meets(self.drive.exists) { moving } else { 0.0 }
    }

    /// Whether its pieces differ from one moment to another. A belt's do not, nor those of a circle that only spins.
    pub fn is_live(&self) -> bool {
        let Drive { velocity, amplitude, spin, surface_speed, moves, runs, exists, .. } = self.drive;
        let travels = velocity != DVec2::ZERO || amplitude != DVec2::ZERO || spin * self.reach(0.0) != 0.0;
        travels || exists != ALWAYS || (spin != 0.0 && moves != ALWAYS) || (surface_speed != 0.0 && runs != ALWAYS)
    }

    /// How many still pieces it makes, and how many live ones.
    pub fn piece_counts(&self, space: &Space) -> [usize; 2] {
        let count = self.shapes.len() * space.images().count();
        if self.is_live() { [0, count] } else { [count, 0] }
    }

    /// Where its pivot is, and its angle.
    fn pose(&self, time: f64, space: &Space) -> (DVec2, f64) {
        let (offset, angle) = self.drive.pose(time);
        (if offset == DVec2::ZERO { self.drive.pivot } else { space.wrap(self.drive.pivot + offset) }, angle)
    }

    /// Each piece stands with its images and in one order, so that a ball meets the pieces in the
    /// same order from either side of a periodic edge.
    pub fn add_pieces(&self, time: f64, space: &Space, pieces: &mut Vec<Piece>) {
        let (pivot, angle) = self.pose(time, space);
        let (facing, (velocity, spin, surface_speed)) = (DVec2::from_angle(angle), self.drive.rates(time));
        let is_absent = !(self.drive.exists[0]..self.drive.exists[1]).contains(&time);
        let place = |point: DVec2| space.snap(pivot + facing.rotate(point - self.drive.pivot));
        for shape in &self.shapes {
            pieces.extend(space.images().map(|shift| Piece {
                shape: match *shape {
                    Shape::Segment { start, end } => {
                        Shape::Segment { start: place(start) + shift, end: place(end) + shift }
                    }
                    Shape::Circle { center, radius } => Shape::Circle { center: place(center) + shift, radius },
                },
                material: self.material,
                wall_id: self.wall_id,
                layer: self.layer,
                pivot: pivot + shift,
                is_absent,
                velocity,
                spin,
                surface_speed,
                kick: self.kick,
            }));
        }
    }
}

impl WallSet {
    pub fn at(&self, time: f64, time_step: f64, space: &Space) -> Walls {
        let mut live = Vec::new();
        self.live.iter().for_each(|wall| wall.add_pieces(time, space, &mut live));
        Walls {
            still: self.still.clone(),
            grid: self.grid.clone(),
            live,
            bars: Vec::new(),
            space: *space,
            top_speed: self.top_speed(time),
            time_step,
        }
    }

    pub fn live_pieces(&self, space: &Space) -> usize {
        self.live.iter().map(|wall| wall.shapes.len()).sum::<usize>() * space.images().count()
    }

    /// The most that any point of any surface ever moves in a second.
    pub fn top_surface_speed(&self) -> f64 {
        self.live.iter().map(DrivenWall::top_surface_speed).fold(self.top_belt_speed, f64::max)
    }

    /// No outline moves faster at that time.
    pub fn top_speed(&self, time: f64) -> f64 {
        let of_wall = |wall: &DrivenWall| {
            let (velocity, spin, _) = wall.drive.rates(time);
            velocity.length() + spin.abs() * wall.reach(0.0)
        };
        self.live.iter().map(of_wall).fold(0.0, f64::max)
    }

    /// No piece is further than this from where it was at another time.
    pub fn travel(&self, times: [f64; 2], space: &Space) -> f64 {
        let of_wall = |wall: &DrivenWall| {
            let [from, to] = times.map(|time| wall.pose(time, space));
            from.0.distance(to.0) + (to.1 - from.1).abs() * wall.reach(0.0)
        };
        self.live.iter().map(of_wall).fold(0.0, f64::max)
    }

    /// Whether any surface ever moves, or any wall comes or goes.
    pub fn is_driven(&self) -> bool {
        !self.live.is_empty() || self.top_belt_speed > 0.0
    }

    pub fn name(&self, wall_id: u32) -> Option<Arc<str>> {
        self.names.get((wall_id as usize).checked_sub(1)?).cloned()
    }
}

impl Walls {
    pub fn len(&self) -> usize {
        self.first_bar() + self.bars.len()
    }

    pub fn first_bar(&self) -> usize {
        self.still.len() + self.live.len()
    }

    #[inline]
    pub fn bar(&self, piece: usize) -> Option<&Bar> {
        self.bars.get(piece.wrapping_sub(self.first_bar()))
    }

    /// A point as a piece sees it, and half the piece's thickness. A wall has images over periodic edges, but a bar has none,
    /// and so sees the nearest image of the point.
    #[inline]
    pub fn seen_by(&self, piece: usize, point: DVec2) -> (DVec2, f64) {
        let nearest = |start: DVec2| start + self.space.offset(start, self.space.wrap(point));
        self.bar(piece).map_or((point, 0.0), |bar| (nearest(bar.ends[0]), bar.radius))
    }

    /// Whether a piece's surface comes within some reach of a point.
    #[inline]
    pub fn reaches(&self, piece: usize, point: DVec2, reach: f64) -> bool {
        let (point, thickness) = self.seen_by(piece, point);
        self[piece].shape.is_within(point, reach + thickness)
    }

    /// How far a point is from a piece's surface.
    pub fn distance(&self, piece: usize, point: DVec2) -> f64 {
        let (point, thickness) = self.seen_by(piece, point);
        self[piece].shape.distance(point) - thickness
    }

    /// The pieces of the walls, and not of the bars.
    pub fn iter(&self) -> impl Iterator<Item = &Piece> {
        self.still.iter().chain(&self.live)
    }

    pub fn is_live(&self, piece: usize) -> bool {
        piece >= self.still.len()
    }

    /// The pieces that a ball at a point might be near, in rising order.
    pub fn near(&self, point: DVec2) -> impl Iterator<Item = usize> {
        self.still_near(point).chain(self.still.len()..self.len())
    }

    pub fn still_near(&self, point: DVec2) -> impl Iterator<Item = usize> {
        self.grid.near(point)
    }

    /// The pieces that a ball somewhere in a rectangle might be near, some of them more than once.
    pub fn near_rectangle(&self, low: DVec2, high: DVec2) -> impl Iterator<Item = usize> {
        self.still_within(low, high).chain(self.still.len()..self.len())
    }

    pub fn still_within(&self, low: DVec2, high: DVec2) -> impl Iterator<Item = usize> {
        self.grid.within(low, high)
    }

    /// Whether a piece that is there comes within `distance` of a point. That may be a ball's radius at most.
    pub fn is_within(&self, point: DVec2, distance: f64) -> bool {
        self.near(point).any(|piece| !self[piece].is_absent && self.reaches(piece, point, distance))
    }

    /// Whether a piece comes within `distance` of a point, however far that is.
    pub fn has_any_within(&self, point: DVec2, distance: f64) -> bool {
        self.near_rectangle(point - distance, point + distance).any(|piece| self.reaches(piece, point, distance))
    }

    /// Why a ball could never come free from where it is, if it could not. Only the pieces that `stop` it count.
    pub fn trap(&self, center: DVec2, radius: f64, stop: impl Fn(&Piece) -> bool) -> Option<&'static str> {
        let shapes = || self.near(center).map(|it| &self[it]).filter(|it| !it.is_absent && stop(it)).map(|it| it.shape);
        let is_cage = |shape: Shape| match shape {
            Shape::Circle { center: middle, radius: room } => room < radius && middle.distance(center) < room,
            Shape::Segment { .. } => false,
        };
        if shapes().any(|shape| shape.distance(center) < 1e-3 * radius) {
            return Some("lies on a wall or an edge, so it is on neither side");
        }
        shapes().any(is_cage).then_some("lies inside a circle that is smaller than the ball")
    }

    /// Whether a ball somewhere in a rectangle might be within `reach` of a piece.
    pub fn has_any_near(&self, low: DVec2, high: DVec2, reach: f64) -> bool {
        self.still_within(low, high).chain(self.moving_near(low, high, reach)).next().is_some()
    }

    /// The live pieces and the bars for which that is so.
    pub fn moving_near(&self, low: DVec2, high: DVec2, reach: f64) -> impl Iterator<Item = usize> {
        let (middle, reach) = (low.midpoint(high), 0.5 * low.distance(high) + reach);
        (self.still.len()..self.len()).filter(move |&piece| self.may_reach(piece, middle, reach))
    }

    /// Like [`Walls::reaches`], for a reach that may be so long that the nearest image of a bar's start is not that of the bar.
    pub fn may_reach(&self, piece: usize, point: DVec2, reach: f64) -> bool {
        let is_vast = || self.space.period().to_array().iter().any(|&side| side > 0.0 && reach > 0.2 * side);
        self.reaches(piece, point, reach) || (piece >= self.first_bar() && is_vast())
    }
}

impl Index<usize> for Walls {
    type Output = Piece;

    fn index(&self, piece: usize) -> &Piece {
        let moving = |rank: usize| self.live.get(rank).unwrap_or_else(|| &self.bars[rank - self.live.len()].piece);
        self.still.get(piece).unwrap_or_else(|| moving(piece - self.still.len()))
    }
}
