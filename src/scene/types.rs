//! The parts of a scene, as checked values in its own unit of length, kilograms and seconds.

use std::{collections::HashMap, f64::consts::PI, sync::Arc};

use glam::{DVec2, DVec3};

use super::{Bar, Bond, Hold, Place, field::nearest};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edge {
    Wall,
    Open,
    Periodic,
}

#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub min: DVec2,
    pub max: DVec2,
}

impl Region {
    pub fn size(&self) -> DVec2 {
        self.max - self.min
    }

    pub fn contains(&self, point: DVec2) -> bool {
        point.cmpge(self.min).all() && point.cmple(self.max).all()
    }
}

#[derive(Clone, Debug)]
pub struct World {
    pub region: Region,
    pub edges: [Edge; 2],
    pub gravity: DVec2,
    /// Like a material's, in kilograms to the cube of the scene's unit of length.
    pub air_density: f64,
    pub seed: u64,
    pub units_per_meter: f64,
    pub place: Place,
}

impl World {
    /// Its size along its periodic axes, and zero along the others.
    pub fn period(&self) -> DVec2 {
        DVec2::from(self.edges.map(|edge| f64::from(edge == Edge::Periodic))) * self.region.size()
    }
}

#[derive(Clone, Debug)]
pub struct Material {
    pub name: String,
    pub density: f64,
    pub restitution: f64,
    pub friction: f64,
    pub rolling_friction: f64,
    pub spin_friction: f64,
    /// I/mR².
    pub inertia: f64,
    pub drag_coefficient: f64,
    pub youngs_modulus: f64,
    pub poisson_ratio: f64,
    pub surface_energy: f64,
    /// How deep its balls are, if they weigh as discs do and not as spheres.
    pub disc_depth: Option<f64>,
    /// sRGB.
    pub color: [u8; 3],
}

/// A scene's materials in their order, which can also be found by name.
#[derive(Clone, Debug)]
pub struct Materials {
    list: Vec<Material>,
    indices: HashMap<String, usize>,
}

impl Materials {
    pub fn new(list: Vec<Material>) -> Self {
        Self { indices: list.iter().enumerate().map(|(index, it)| (it.name.clone(), index)).collect(), list }
    }

    /// The error is the name that comes nearest.
    pub fn find(&self, name: &str) -> Result<usize, &str> {
        self.indices.get(name).copied().ok_or_else(|| nearest(name, self.iter().map(|it| it.name.as_str())))
    }
}

impl std::ops::Deref for Materials {
    type Target = [Material];

    fn deref(&self) -> &[Material] {
        &self.list
    }
}

impl Material {
    /// The default of `youngs_modulus`, in pascals.
    pub const USUAL_MODULUS: f64 = 1e8;

    /// Which of a sphere, a disc, a shell and a hoop its inertia is nearest to, from 0 to 3. It is drawn as that.
    pub fn form(&self) -> u8 {
        [0.45, 0.58, 0.83].partition_point(|&border| border <= self.inertia) as u8
    }

    /// The mass of a ball.
    pub fn mass_of(&self, radius: f64) -> f64 {
        match self.disc_depth {
            Some(depth) => self.density * PI * radius * radius * depth,
            None => self.density * 4.0 / 3.0 * PI * radius * radius * radius,
        }
    }

    /// The mass of a unit length of a bar: a solid cylinder, or among discs a plate as deep as they are.
    pub fn mass_of_bar(&self, radius: f64) -> f64 {
        self.disc_depth.map_or(self.density * PI * radius * radius, |depth| self.density * 2.0 * radius * depth)
    }
}

/// What two materials get when they meet, in place of the usual rule.
#[derive(Clone, Debug)]
pub struct Pair {
    pub materials: [usize; 2],
    pub restitution: Option<f64>,
    pub friction: Option<f64>,
    pub rolling_friction: Option<f64>,
    pub spin_friction: Option<f64>,
    pub surface_energy: Option<f64>,
    pub collide: Option<bool>,
}

/// A `[[field]]`. It acts on what has its centre in the region.
#[derive(Clone, Copy, Debug)]
pub struct ForceField {
    pub region: Region,
    pub acceleration: DVec2,
    /// The acceleration towards the `center`.
    pub pull: f64,
    pub center: DVec2,
    pub wind: DVec2,
}

#[derive(Clone, Debug)]
pub struct Ball {
    pub name: Option<Arc<str>>,
    pub position: DVec2,
    pub radius: f64,
    pub velocity: DVec2,
    pub spin: DVec3,
    pub angle: f64,
    pub mass: Option<f64>,
    pub material: usize,
    pub fixed: bool,
    /// On a floor, an orientation in place of the one that `angle` gives.
    pub orientation: Option<glam::DQuat>,
    pub force: DVec2,
    pub color: Option<[u8; 3]>,
    pub place: Place,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pattern {
    Grid,
    Hex,
    Random,
}

#[derive(Clone, Debug)]
pub struct Fill {
    pub count: usize,
    pub filling: Filling,
    pub region: Region,
    pub pattern: Pattern,
    pub speed: f64,
    pub fixed: bool,
    pub bond: Option<Bond>,
    pub material: usize,
    pub place: Place,
}

#[derive(Clone, Debug)]
pub enum Outline {
    /// A closed one repeats its first point at the end.
    Polyline(Vec<DVec2>),
    Circle {
        center: DVec2,
        radius: f64,
    },
}

impl Outline {
    /// Where a wire of this shape would balance, however it is cut into segments.
    pub fn center(&self) -> DVec2 {
        match self {
            Self::Circle { center, .. } => *center,
            Self::Polyline(points) => {
                let first = points.first().copied().unwrap_or_default();
                let segments = || points.windows(2).map(|ends| (ends[0].distance(ends[1]), ends[0].midpoint(ends[1])));
                let moment: DVec2 = segments().map(|(length, middle)| length * (middle - first)).sum();
                first + moment / segments().map(|(length, _)| length).sum::<f64>().max(f64::MIN_POSITIVE)
            }
        }
    }

    /// The low corner and the high one.
    pub fn bounds(&self) -> [DVec2; 2] {
        match self {
            Self::Polyline(points) => {
                points.iter().fold([DVec2::MAX, DVec2::MIN], |[low, high], &point| [low.min(point), high.max(point)])
            }
            Self::Circle { center, radius } => [center - radius, center + radius],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Wall {
    pub name: Option<Arc<str>>,
    pub outline: Outline,
    pub material: Option<usize>,
    pub drive: Drive,
    /// The speed that it adds to a rebound.
    pub kick: f64,
    pub place: Place,
}

/// The times from which and until which something holds.
pub type Span = [f64; 2];
pub const ALWAYS: Span = [0.0, f64::INFINITY];

/// How a wall moves, and when it is there.
#[derive(Clone, Copy, Debug, Default)]
pub struct Drive {
    pub pivot: DVec2,
    /// How far it is moved and turned before it starts.
    pub offset: DVec2,
    pub angle: f64,
    pub velocity: DVec2,
    pub spin: f64,
    pub surface_speed: f64,
    pub amplitude: DVec2,
    pub frequency: f64,
    pub moves: Span,
    /// When its surface runs at `surface_speed`.
    pub runs: Span,
    pub exists: Span,
}

impl Drive {
    pub fn seconds_moved(&self, time: f64) -> f64 {
        time.clamp(self.moves[0], self.moves[1]) - self.moves[0]
    }

    /// How far it has been moved and turned.
    pub fn pose(&self, time: f64) -> (DVec2, f64) {
        let moved = self.seconds_moved(time);
        let shaken = self.amplitude * (std::f64::consts::TAU * self.frequency * moved).sin();
        (self.offset + self.velocity * moved + shaken, self.angle + self.spin * moved)
    }
}

#[derive(Clone, Debug)]
pub struct Emitter {
    pub region: Region,
    /// Balls a second.
    pub rate: f64,
    /// The smallest and the largest.
    pub radii: [f64; 2],
    pub velocity: DVec2,
    pub material: usize,
    pub span: Span,
    pub place: Place,
}

#[derive(Clone, Copy, Debug)]
pub enum Scope {
    Region(Region),
    Line([DVec2; 2]),
}

#[derive(Clone, Debug)]
pub struct Sensor {
    pub name: Arc<str>,
    pub scope: Scope,
}

#[derive(Clone, Debug)]
pub enum Filling {
    Balls(Sizes),
    Bodies(Assembly),
}

#[derive(Clone, Debug)]
pub struct Sizes {
    /// The smallest radius and the largest.
    pub range: [f64; 2],
    /// Radii, each with its share by number. If there are none, radii are drawn evenly from the range.
    pub list: Vec<(f64, f64)>,
}

impl Sizes {
    pub fn mean_square(&self) -> f64 {
        let [low, high] = self.range;
        match &self.list[..] {
            [] => (low * low + low * high + high * high) / 3.0,
            list => list.iter().map(|(radius, share)| share * radius * radius).sum(),
        }
    }
}

impl Fill {
    pub fn ball_count(&self) -> usize {
        match &self.filling {
            Filling::Balls(_) => self.count,
            Filling::Bodies(assembly) => self.count * assembly.balls().count(),
        }
    }
}

/// A ball if it has a radius, and otherwise a point mass.
#[derive(Clone, Copy, Debug)]
pub struct Part {
    pub at: DVec2,
    pub radius: Option<f64>,
    pub mass: Option<f64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Force {
    pub at: DVec2,
    pub force: DVec2,
    pub turns_with_body: bool,
}

/// What a body is made of.
#[derive(Clone, Debug)]
pub struct Assembly {
    pub parts: Vec<Part>,
    pub bars: Vec<Bar>,
    pub forces: Vec<Force>,
    pub material: usize,
    pub place: Place,
}

impl Assembly {
    /// Where each ball is, and its radius.
    pub fn balls(&self) -> impl Iterator<Item = (DVec2, f64)> {
        self.parts.iter().filter_map(|part| Some((part.at, part.radius?)))
    }
}

#[derive(Clone, Debug)]
pub struct Body {
    pub name: Option<Arc<str>>,
    pub hold: Hold,
    /// Where the origin of the parts' coordinates lies.
    pub position: DVec2,
    pub angle: f64,
    /// The velocity of the centre of mass.
    pub velocity: DVec2,
    pub spin: f64,
    pub assembly: Assembly,
}

/// A ball or a body that has a place of its own in a file, unlike those of a fill.
#[derive(Clone, Copy, Debug)]
pub enum Listed<B, R> {
    Ball(B),
    Body(R),
}

pub type Imported = Listed<Ball, Body>;

impl<'a> Listed<&'a Ball, &'a Body> {
    pub fn ball_count(self) -> usize {
        match self {
            Self::Ball(_) => 1,
            Self::Body(body) => body.assembly.balls().count(),
        }
    }

    pub fn material_and_place(self) -> (usize, &'a Place) {
        match self {
            Self::Ball(ball) => (ball.material, &ball.place),
            Self::Body(body) => (body.assembly.material, &body.assembly.place),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Surface {
    pub material: Option<usize>,
    pub resistance: f64,
}

#[derive(Clone, Debug)]
pub struct Patch {
    pub outline: Outline,
    pub surface: Surface,
}

#[derive(Clone, Copy, Debug)]
pub struct Arcade {
    pub frame_rate: f64,
    pub stop_speed: f64,
}

#[derive(Clone, Debug)]
pub struct Floor {
    pub base: Surface,
    pub patches: Vec<Patch>,
    /// The parts of its gravity across it and along it, in m/s².
    pub pressing: f64,
    pub downhill: DVec2,
    pub arcade: Option<Arcade>,
}

pub(super) fn indices_by_name(walls: &[Wall]) -> HashMap<Arc<str>, usize> {
    walls.iter().enumerate().filter_map(|(index, wall)| Some((wall.name.clone()?, index))).collect()
}

/// The `[contacts]` table: what the contacts of a saved moment remembered.
#[derive(Clone, Debug, Default)]
pub struct ListedContacts {
    /// The solver's Ω at that moment.
    pub frequency: Option<f64>,
    pub rows: Vec<ListedContact>,
}

#[derive(Clone, Debug)]
pub struct ListedContact {
    /// The centre of a ball, and the angle from there to what it touches.
    pub center: DVec2,
    pub direction: f64,
    pub stiffness: f64,
    pub history: [f64; 3],
}
