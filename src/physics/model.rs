//! Everything about a simulation that its steps leave unchanged.

use std::{collections::HashMap, f64::consts::PI, sync::Arc};

use glam::DVec2;

use super::{
    ball::Ball,
    body::{Body, BodyShape},
    floor::{Floor, Grip},
    law::{Coefficients, Law, damping_ratio},
    wall_set::{WallSet, Walls},
    walls::Piece,
    zones::Zones,
};
use crate::scene::{Arcade, Edge, Emitter, Material, Pair, Surface};

/// The world's extent and edges, and the range of sizes in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Space {
    /// The scene's coordinates of the point from which positions are measured.
    pub origin: DVec2,
    pub size: DVec2,
    pub edges: [Edge; 2],
    pub smallest_radius: f64,
    pub largest_radius: f64,
    /// The unit of fixed-point positions, a power of two. Walls and edges lie on whole quanta for
    /// every backend, so that all see the same ones.
    pub quantum: f64,
}

/// What walls, grids and buffers are laid out for. It changes in steps, so that most balls of a new
/// size leave all those as they are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Scale {
    pub quantum: f64,
    /// A little under the smallest radius, and a little over the largest.
    pub radii: [f64; 2],
}

impl Scale {
    /// The bounds on the radii keep this many bits after their leading one.
    const BITS: u32 = 4;
    /// No radius is more than this many times the bound below it.
    pub const STEP: f64 = 1.0 + 1.0 / (1 << Self::BITS) as f64;
}

impl Space {
    pub fn scale(&self) -> Scale {
        let dropped = u64::MAX >> (12 + Scale::BITS);
        let radii = [self.smallest_radius.to_bits(), self.largest_radius.to_bits() + dropped];
        Scale { quantum: self.quantum, radii: radii.map(|bits| f64::from_bits(bits & !dropped)) }
    }

    /// The period along the axes that are so short that a list of neighbours can reach two images of
    /// one ball, and zero along the others.
    pub fn narrow_period(&self) -> DVec2 {
        self.period().map(|side| if side < 6.0 * self.largest_radius { side } else { 0.0 })
    }

    /// The world's size along its periodic axes, and zero along the others.
    pub fn period(&self) -> DVec2 {
        DVec2::from_array([0, 1].map(|axis| if self.edges[axis] == Edge::Periodic { self.size[axis] } else { 0.0 }))
    }

    /// What to add to a point for each of its images over the periodic edges, itself among them.
    pub fn images(&self) -> impl Iterator<Item = DVec2> + use<> {
        let period = self.period();
        let shifts = |side: f64| [-side, 0.0, side].into_iter().take(if side > 0.0 { 3 } else { 1 });
        shifts(period.y).flat_map(move |y| shifts(period.x).map(move |x| DVec2::new(x, y) + 0.0))
    }

    /// The nearest point of whole quanta.
    pub fn snap(&self, point: DVec2) -> DVec2 {
        (point / self.quantum).round() * self.quantum
    }

    /// Once round the world, and back to the first.
    pub fn corners(&self) -> [DVec2; 5] {
        [DVec2::ZERO, DVec2::X, DVec2::ONE, DVec2::Y, DVec2::ZERO].map(|unit| unit * self.size)
    }

    /// The shortest way from one point to another, which may lead over a periodic edge.
    pub fn offset(&self, from: DVec2, to: DVec2) -> DVec2 {
        let mut offset = to - from;
        for axis in 0..2 {
            if self.edges[axis] == Edge::Periodic && offset[axis].abs() > 0.5 * self.size[axis] {
                offset[axis] -= self.size[axis].copysign(offset[axis]);
            }
        }
        offset
    }

    /// Brings a point back over the periodic edges.
    pub fn wrap(&self, mut point: DVec2) -> DVec2 {
        for axis in 0..2 {
            if self.edges[axis] == Edge::Periodic && !(0.0..self.size[axis]).contains(&point[axis]) {
                point[axis] = point[axis].rem_euclid(self.size[axis]);
            }
        }
        point
    }

    pub fn has_open_edge(&self) -> bool {
        self.edges.contains(&Edge::Open)
    }

    /// Beyond a wall's edge or an open one.
    pub fn is_outside(&self, point: DVec2) -> bool {
        (0..2).any(|axis| self.edges[axis] != Edge::Periodic && !(0.0..=self.size[axis]).contains(&point[axis]))
    }

    pub fn has_escaped(&self, point: DVec2) -> bool {
        (0..2).any(|axis| self.edges[axis] == Edge::Open && !(0.0..=self.size[axis]).contains(&point[axis]))
    }

    /// How far beyond touching the neighbour lists look. Under one radius leaves out a dense
    /// pile's second shell of neighbours.
    pub fn skin(&self) -> f64 {
        0.8 * self.smallest_radius
    }

    /// A ball that moves this far along an axis in one step has run away, and ends the run.
    pub fn longest_move(&self) -> f64 {
        let half_periods = self.period().to_array().into_iter().filter(|&side| side > 0.0).map(|side| 0.5 * side);
        half_periods.fold(self.size.max_element().max(1000.0 * self.largest_radius), f64::min)
    }
}

/// Restitution, friction, rolling friction and spin friction.
fn own(material: &Material) -> [f64; 4] {
    [material.restitution, material.friction, material.rolling_friction, material.spin_friction]
}

/// A scene's materials and its `[[pair]]` tables: what any two surfaces do when they meet.
pub struct Surfaces<'a> {
    materials: &'a [Material],
    /// By the lower material and the higher. A later table's values replace an earlier one's.
    overrides: HashMap<(usize, usize), [Option<f64>; 4]>,
}

impl<'a> Surfaces<'a> {
    pub fn new(materials: &'a [Material], pairs: &[Pair]) -> Self {
        let mut overrides = HashMap::<_, [Option<f64>; 4]>::new();
        for &Pair { materials: [a, b], restitution, friction, rolling_friction, spin_friction } in pairs {
            let (given, values) = (
                [restitution, friction, rolling_friction, spin_friction],
                overrides.entry((a.min(b), a.max(b))).or_default(),
            );
            *values = std::array::from_fn(|index| given[index].or(values[index]));
        }
        Self { materials, overrides }
    }

    fn overridden(&self, values: [f64; 4], [a, b]: [usize; 2]) -> [f64; 4] {
        let given = self.overrides.get(&(a.min(b), a.max(b))).copied().unwrap_or_default();
        std::array::from_fn(|index| given[index].unwrap_or(values[index]))
    }

    /// Two balls get the geometric mean of their values.
    fn mixed(&self, pair: [usize; 2]) -> [f64; 4] {
        let [a, b] = pair.map(|material| own(&self.materials[material]));
        self.overridden(std::array::from_fn(|index| (a[index] * b[index]).sqrt()), pair)
    }

    /// A wall or a floor imposes its material, or takes the ball's if it names none.
    fn imposed(&self, ball: usize, surface: Option<usize>) -> [f64; 4] {
        let of_surface = |surface: usize| self.overridden(own(&self.materials[surface]), [ball, surface]);
        surface.map_or(own(&self.materials[ball]), of_surface)
    }

    pub fn grip(&self, ball: usize, surface: Surface) -> Grip {
        let [_, friction, rolling_friction, spin_friction] = self.imposed(ball, surface.material);
        Grip { friction, rolling_friction, spin_friction, resistance: surface.resistance }
    }
}

/// The coefficients of every meeting: a row for each ball material, and in it a column for each
/// ball material, each wall material, and a wall that names none.
#[derive(Clone, Debug)]
pub struct Meetings {
    materials: usize,
    pub table: Vec<Coefficients>,
}

impl Meetings {
    /// Under the arcade rule nothing has friction.
    pub fn new(surfaces: &Surfaces, has_friction: bool) -> Self {
        let (materials, mut rows) = (surfaces.materials, Vec::new());
        for ball in 0..materials.len() {
            rows.extend((0..materials.len()).map(|other| surfaces.mixed([ball, other])));
            rows.extend((0..materials.len()).map(Some).chain([None]).map(|wall| surfaces.imposed(ball, wall)));
        }
        // Each takes a search, and most meetings share a few restitutions.
        let mut ratios = HashMap::new();
        let table = rows.into_iter().map(|[restitution, friction, rolling_friction, _]| Coefficients {
            damping_ratio: *ratios.entry(restitution.to_bits()).or_insert_with(|| damping_ratio(restitution)),
            friction: friction * f64::from(has_friction),
            rolling_friction: rolling_friction * f64::from(has_friction),
            restitution,
        });
        Self { materials: materials.len(), table: table.collect() }
    }

    pub fn columns(&self) -> usize {
        2 * self.materials + 1
    }

    pub fn wall_column(&self, material: Option<usize>) -> usize {
        self.materials + material.unwrap_or(self.materials)
    }

    pub fn get(&self, ball_material: usize, column: usize) -> Coefficients {
        self.table[ball_material * self.columns() + column]
    }

    pub fn of_balls(&self, a: &Ball, b: &Ball) -> Coefficients {
        self.get(a.material.into(), b.material.into())
    }

    pub fn of_wall(&self, ball: &Ball, piece: &Piece) -> Coefficients {
        self.get(ball.material.into(), self.wall_column(piece.material))
    }
}

/// What is known of the balls that have been in a run, and of those that may yet come.
#[derive(Clone, Debug, Default)]
pub struct Cast {
    /// The radius and mass of each id that the scene began with. The fast steppers hold them rounded.
    pub sizes: Arc<[(f64, f64)]>,
    /// The smallest and the largest radius of those that are emitted or added.
    pub newcomers: Option<[f64; 2]>,
    /// In rising order.
    pub materials: Vec<u8>,
    /// Whether any has a force or a colour of its own.
    pub has_extras: bool,
    /// Whether any can move. Until one can, the law is only a stand-in.
    pub has_movers: bool,
    /// The two least masses that a contact can feel.
    pub lightest: [f64; 2],
    pub heaviest: f64,
    /// The least I/mR².
    pub least_inertia: f64,
    /// How many there are, as far as the step's stability goes, and how many it is as fine as.
    pub counts: [u64; 2],
}

impl Cast {
    pub fn one_material(&self) -> Option<usize> {
        (self.materials.len() <= 1).then(|| self.materials.first().map_or(0, |&material| material.into()))
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    pub space: Space,
    pub gravity: DVec2,
    pub air_density: f64,
    pub units_per_meter: f64,
    pub law: Law,
    /// The step from which the steps have had their present length, and its time.
    pub epoch: (u64, f64),
    /// The fastest that the stiffness expects a ball to be, in m/s.
    pub top_speed: f64,
    /// The most that a pile at rest is expected to overlap.
    pub loaded_overlap: f64,
    pub materials: Vec<Material>,
    pub meetings: Arc<Meetings>,
    pub walls: WallSet,
    pub zones: Zones,
    /// Measured from the world's corner.
    pub emitters: Vec<Emitter>,
    pub burst_interval: u64,
    pub seed: u64,
    pub floor: Option<Floor>,
    pub shapes: Arc<[BodyShape]>,
    pub cast: Cast,
    /// If a host listens for events: the slowest impact that it wants to hear of.
    pub least_impact: Option<f64>,
}

impl Model {
    pub fn time_at(&self, step: u64) -> f64 {
        self.epoch.1 + (step as f64 - self.epoch.0 as f64) * self.law.time_step
    }

    /// As they are in the step that follows a number of steps.
    pub fn walls_at(&self, step: u64) -> Walls {
        self.walls.at(self.time_at(step), self.law.time_step, &self.space)
    }

    /// Whether the walls may have moved by more than their half of a skin between two steps.
    pub fn walls_outrun(&self, steps: [u64; 2], skin: f64) -> bool {
        self.walls.travel(steps.map(|step| self.time_at(step)), &self.space) > 0.5 * skin
    }

    /// Whether a step can end with fewer balls.
    pub fn has_losses(&self) -> bool {
        self.space.has_open_edge() || !self.zones.sinks.is_empty()
    }

    /// A listener that hears of any impacts also hears of a contact that begins this much deeper than its speed explains.
    pub fn least_reported_overlap(&self) -> f64 {
        let hears_impacts = self.least_impact.is_some_and(|speed| speed < f32::MAX.into());
        if hears_impacts { 0.01 * self.space.smallest_radius } else { f32::MAX.into() }
    }

    /// The radius and the mass that users see.
    pub fn size_of(&self, ball: &Ball) -> (f64, f64) {
        self.cast.sizes.get(ball.id as usize).copied().unwrap_or((ball.radius, ball.mass))
    }

    /// A ball that is emitted or added, rounded to what every backend can hold. So nothing need be
    /// kept for its id, and memory does not grow with the balls that have come and gone.
    pub fn newcomer(&self, mut ball: Ball) -> Ball {
        (ball.position, ball.radius) = (self.space.snap(ball.position), self.space.snap(DVec2::splat(ball.radius)).x);
        let material = self.material(&ball);
        ball.mass = if ball.fixed { 0.0 } else { 1.0 / f64::from((1.0 / ball.mass) as f32) };
        ball.prepared(material.inertia, self.floor.as_ref().map(|floor| floor.arcade.is_some()))
    }

    /// Whether balls need a roll and a lever: on a floor, or among bodies.
    pub fn is_rich(&self) -> bool {
        self.floor.is_some() || !self.shapes.is_empty()
    }

    pub fn material(&self, ball: &Ball) -> &Material {
        &self.materials[usize::from(ball.material)]
    }

    pub fn shape(&self, body: &Body) -> &BodyShape {
        &self.shapes[body.shape as usize]
    }

    /// The arcade rule, if one of its frames ends in the `duration` that follows a number of steps.
    pub fn frame_end(&self, steps: u64, duration: f64) -> Option<Arcade> {
        let start = self.time_at(steps);
        self.floor.as_ref()?.frame_end(start, start + duration)
    }

    /// The force of the air over R²v².
    pub fn drag(&self, material: &Material) -> f64 {
        0.5 * self.air_density * material.drag_coefficient * PI
    }
}
