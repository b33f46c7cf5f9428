//! What two materials do when they meet: their friction, and how much they bounce.

use std::collections::HashMap;

use crate::scene::{Material, Pair, Surface};

/// This gives a restitution of 0.009. More would only shorten the step.
const MOST_DAMPING_RATIO: f64 = 5.0;

/// What two surfaces do when they meet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MaterialPair {
    pub damping_ratio: f64,
    pub friction: f64,
    pub rolling_friction: f64,
    pub restitution: f64,
    /// If not, they pass through each other.
    pub collide: bool,
    /// The speed that a bumper adds to a rebound. It is a wall's own, and so zero in the table.
    pub kick: f64,
}

/// What a surface does to a ball of some material.
#[derive(Clone, Copy, Debug)]
pub struct Grip {
    pub friction: f64,
    pub rolling_friction: f64,
    pub spin_friction: f64,
    /// The share of its speed that a ball keeps in each frame, under the arcade rule.
    pub resistance: f64,
}

/// Restitution, friction, rolling friction and spin friction.
fn own(material: &Material) -> [f64; 4] {
    [material.restitution, material.friction, material.rolling_friction, material.spin_friction]
}

/// A scene's materials and its `[[pair]]` tables: what any two surfaces do when they meet.
pub struct Surfaces<'a> {
    materials: &'a [Material],
    /// The values of the `[[pair]]` tables, keyed by the lower material and the higher. A later table wins.
    overrides: HashMap<(usize, usize), [Option<f64>; 4]>,
    collide: HashMap<(usize, usize), bool>,
}

impl<'a> Surfaces<'a> {
    pub fn new(materials: &'a [Material], pairs: &[Pair]) -> Self {
        let (mut overrides, mut collide) = (HashMap::<_, [Option<f64>; 4]>::new(), HashMap::new());
        for &Pair { materials: [a, b], restitution, friction, rolling_friction, spin_friction, collide: does } in pairs
        {
            collide.extend(does.map(|it| ((a.min(b), a.max(b)), it)));
            let (given, values) = (
                [restitution, friction, rolling_friction, spin_friction],
                overrides.entry((a.min(b), a.max(b))).or_default(),
            );
            *values = std::array::from_fn(|index| given[index].or(values[index]));
        }
        Self { materials, overrides, collide }
    }

    /// A wall that names no material stops every ball.
    fn collide(&self, ball: usize, other: Option<usize>) -> bool {
        other.and_then(|it| self.collide.get(&(ball.min(it), ball.max(it)))) != Some(&false)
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

/// The coefficients of every two materials. Each ball material has a row, with a column for each ball material, each
/// wall material, and a wall that names none.
#[derive(Clone, Debug)]
pub struct PairTable {
    materials: usize,
    pub table: Vec<MaterialPair>,
    /// Whether any two do not collide.
    pub has_filters: bool,
}

impl PairTable {
    /// `has_friction` is false under the arcade rule.
    pub fn new(surfaces: &Surfaces, has_friction: bool) -> Self {
        let (materials, mut rows) = (surfaces.materials, Vec::new());
        for ball in 0..materials.len() {
            rows.extend((0..materials.len()).map(|it| (surfaces.mixed([ball, it]), surfaces.collide(ball, Some(it)))));
            rows.extend(
                (0..materials.len())
                    .map(Some)
                    .chain([None])
                    .map(|it| (surfaces.imposed(ball, it), surfaces.collide(ball, it))),
            );
        }
        // Finding a damping ratio takes a search, and most pairs share a few restitutions.
        let mut ratios = HashMap::new();
        let table = rows.into_iter().map(|([restitution, friction, rolling_friction, _], collide)| MaterialPair {
            damping_ratio: *ratios.entry(restitution.to_bits()).or_insert_with(|| damping_ratio(restitution)),
            friction: friction * f64::from(has_friction),
            rolling_friction: rolling_friction * f64::from(has_friction),
            restitution,
            collide,
            kick: 0.0,
        });
        Self {
            materials: materials.len(),
            table: table.collect(),
            has_filters: surfaces.collide.values().any(|it| !it),
        }
    }

    pub fn columns(&self) -> usize {
        2 * self.materials + 1
    }

    pub fn wall_column(&self, material: Option<usize>) -> usize {
        self.materials + material.unwrap_or(self.materials)
    }

    pub fn get(&self, ball_material: usize, column: usize) -> MaterialPair {
        self.table[ball_material * self.columns() + column]
    }
}

/// The damping ratio that really returns `restitution`, given that a contact never pulls.
pub fn damping_ratio(restitution: f64) -> f64 {
    let returned = |ratio: f64| {
        let root = (1.0 - ratio * ratio).abs().sqrt();
        let phase = if ratio < 1.0 { ratio.acos() } else { ratio.acosh() };
        (-2.0 * ratio * if root > 0.0 { phase / root } else { 1.0 }).exp()
    };
    let (mut low, mut high) = (0.0, MOST_DAMPING_RATIO);
    for _ in 0..50 {
        let middle = 0.5 * (low + high);
        *(if returned(middle) > restitution { &mut low } else { &mut high }) = middle;
    }
    low
}
