//! Lets the tested side, the reference, and a copy of the reference that is nudged by `f32`
//! rounding all run on by themselves. The copy shows how much difference chaos alone makes.

use std::{collections::BTreeMap, sync::Arc};

use glam::DVec2;

use super::{Check, worse};
use crate::model::{Model, wrap_angle};
use crate::state::State;
use crate::state::measure::{Measurements, contacts, measure};
use crate::{Result, backend::reference::Reference, base::random::Random};

/// How many times the copy's drift the tested side may have. Chaotic runs part at one rate, but not at one moment.
const DRIFT_LIMIT: f64 = 10.0;
/// A statistic may always differ by this share of its scale.
const STATISTIC_LIMIT: f64 = 0.01;
/// It may also differ by so many times what chaos explains: the copy's own difference, and the
/// scatter that the differences in its terms would give if their signs were random.
const CHAOS_LIMIT: f64 = 3.0;
const STATISTICS: [&str; 4] = ["energy", "momentum", "overlap", "shape"];

pub struct FreeRun {
    model: Arc<Model>,
    step: u64,
    reference: Reference,
    nudged: Reference,
    random: Random,
    /// At each sample, the logarithm of the tested side's drift over the copy's.
    drift_ratios: Vec<f64>,
    /// For each of [`STATISTICS`]: the tested side's largest difference, the most that chaos explains, and the scale.
    largest: [[f64; 3]; 4],
}

impl FreeRun {
    pub fn new(model: &Arc<Model>, state: &State) -> Self {
        Self {
            model: model.clone(),
            step: state.step,
            reference: Reference::new(model.clone(), state),
            nudged: Reference::new(model.clone(), state),
            random: Random::new(0, 0),
            drift_ratios: Vec::new(),
            largest: Default::default(),
        }
    }

    pub fn sample(&mut self, tested: &State) -> Result<()> {
        let steps = tested.step - std::mem::replace(&mut self.step, tested.step);
        let quantum = self.model.space.quantum;
        let (plain, nudged) = rayon::join(
            || (0..steps).try_for_each(|_| self.reference.step()),
            || {
                (0..steps).try_for_each(|_| {
                    let rounding = f64::from(f32::EPSILON);
                    self.nudged.disturb(|position, velocity, spin, extent| {
                        // The GPU works out a body's arms in `f32`.
                        *position += self.random.within(DVec2::splat(0.5 * (quantum + rounding * extent)));
                        *velocity += self.random.within(0.5 * rounding * velocity.abs());
                        *spin *= 1.0 + 0.5 * rounding * self.random.between(-1.0, 1.0);
                    });
                    self.nudged.step()
                })
            },
        );
        plain.and(nudged)?;

        let (expected, nudged) = (self.reference.current(), self.nudged.current());
        let chaos = self.drift(&expected, &nudged);
        self.drift_ratios.push(self.drift(&expected, tested) - chaos);
        let [expected, tested, nudged] = [&expected, tested, &nudged].map(|state| Summary::of(&self.model, state));
        let (scale, of_copy, scatter) = (expected.scale(), nudged.difference(&expected), tested.scatter(&expected));
        let explained = std::array::from_fn(|index| of_copy[index] + scatter[index]);
        let found = [tested.difference(&expected), explained, scale];
        for (statistic, largest) in self.largest.iter_mut().enumerate() {
            *largest = std::array::from_fn(|kind| worse(largest[kind], found[kind][statistic]));
        }
        Ok(())
    }

    /// The mean logarithm of the distance between the two places of each ball, and of each body that has none, which no one ball dominates.
    fn drift(&self, a: &State, b: &State) -> f64 {
        let space = &self.model.space;
        let distances = a.balls.iter().map(|ball| match b.index_of(ball.id) {
            Some(index) => space.offset(ball.position, b.balls[index].position).length(),
            None => ball.radius,
        });
        let of_bars = a.bodies.iter().filter(|body| !body.has_balls()).map(|body| {
            let (extent, Some(other)) = (self.model.shape(body).extent, b.body(body.number)) else {
                return space.largest_radius;
            };
            space.offset(body.position, other.position).length() + extent * wrap_angle(body.angle - other.angle).abs()
        });
        let all = Vec::from_iter(distances.chain(of_bars));
        all.iter().map(|distance| (distance + space.quantum).ln()).sum::<f64>() / all.len().max(1) as f64
    }

    /// The checks of a free run. One that took no sample passes none of them.
    pub fn checks(run: Option<&Self>) -> Vec<Check> {
        let run = run.filter(|run| !run.drift_ratios.is_empty());
        let drift = run.map(|run| (run.drift_ratios.iter().sum::<f64>() / run.drift_ratios.len() as f64).exp());
        let unit = "times the nudged reference's";
        let mut checks = vec![Check {
            group: "free_run",
            name: "drift",
            error: drift.unwrap_or(f64::NAN),
            limit: DRIFT_LIMIT,
            unit,
        }];
        for (index, name) in STATISTICS.into_iter().enumerate() {
            let [tested, explained, scale] = run.map_or([f64::NAN, 0.0, 1.0], |run| run.largest[index]);
            let share = |difference: f64| if difference == 0.0 { 0.0 } else { difference / scale };
            let limit = STATISTIC_LIMIT + CHAOS_LIMIT * share(explained);
            checks.push(Check { group: "statistics", name, error: share(tested), limit, unit: "of its scale" });
        }
        checks
    }
}

struct Summary {
    totals: Measurements,
    /// The root-mean-square distance of the mass from its centre, along each axis.
    spread: DVec2,
    radius: f64,
    gravity: DVec2,
    /// The summed overlap of all pairs, which unlike the mean does not jump with each collision.
    overlap: f64,
    /// What each of [`STATISTICS`] is a sum of, by the id of a ball or the two of a pair.
    terms: [BTreeMap<[u32; 2], DVec2>; 4],
}

impl Summary {
    fn of(model: &Model, state: &State) -> Self {
        let totals = measure(model, state);
        let center = totals.center_of_mass - model.space.origin;
        let moving = || state.balls.iter().filter(|ball| !ball.fixed);
        // A body moves as one, and so makes one term. A term is a function of a position, a velocity and the energy of spin, for each kilogram.
        let of_movers = |term: &dyn Fn(DVec2, DVec2, f64) -> DVec2| {
            let of_balls = moving().filter(|ball| ball.body.is_none()).map(|ball| {
                let spinning = 0.5 * ball.moment_of_inertia(model) * ball.angular_velocity().length_squared();
                ([ball.id, 0], ball.mass * term(ball.position, ball.velocity, spinning / ball.mass))
            });
            let of_bodies = state.bodies.iter().map(|body| {
                let shape = model.shape(body);
                let spinning = 0.5 * shape.inertia * body.spin * body.spin;
                ([body.number, 1], shape.mass * term(body.position, body.velocity, spinning / shape.mass))
            });
            of_balls.chain(of_bodies).collect()
        };
        let energy = |position: DVec2, velocity: DVec2, spinning: f64| {
            DVec2::X * (0.5 * velocity.length_squared() + spinning - model.gravity.dot(model.space.origin + position))
        };
        let radius = |id: u32| state.index_of(id).map_or(0.0, |index| state.balls[index].radius);
        let contacts = contacts(model, state);
        // A ball that a machine has jammed holds far more in its springs than in its motion.
        let mut energies: BTreeMap<_, DVec2> = of_movers(&energy);
        for contact in &contacts {
            energies.entry([contact.ball, 2]).or_default().x += 0.5 * contact.normal_force * contact.overlap;
        }
        let overlaps = contacts.iter().filter_map(|it| {
            let other = it.other?;
            Some(([it.ball, other], DVec2::X * it.overlap / (radius(it.ball) + radius(other))))
        });
        let terms = [
            energies,
            of_movers(&|_, velocity, _| velocity),
            overlaps.collect(),
            // A ball that is elsewhere moves both the centre and the spread.
            of_movers(&|position, _, _| 2.0 * (position - 0.5 * model.space.size) / totals.mass),
        ];
        let square: DVec2 = moving().map(|ball| ball.mass / totals.mass * (ball.position - center).powf(2.0)).sum();
        let overlap = totals.mean_overlap * totals.contacts as f64;
        Self {
            totals,
            spread: square.map(f64::sqrt),
            radius: model.space.largest_radius,
            gravity: model.gravity,
            overlap,
            terms,
        }
    }

    fn motion(&self) -> f64 {
        self.totals.kinetic_energy + self.totals.rotational_energy + self.totals.elastic_energy
    }

    fn difference(&self, other: &Self) -> [f64; 4] {
        let (a, b) = (&self.totals, &other.totals);
        [
            (self.motion() - other.motion() + a.potential_energy - b.potential_energy).abs(),
            a.momentum.distance(b.momentum),
            (self.overlap - other.overlap).abs(),
            a.center_of_mass.distance(b.center_of_mass) + self.spread.distance(other.spread),
        ]
    }

    /// Chaos makes the terms differ either way, so that the differences add up as a random walk does, to
    /// about this. A wrong law makes them differ one way, which among many terms adds up to far more.
    fn scatter(&self, other: &Self) -> [f64; 4] {
        std::array::from_fn(|index| {
            let mut differences = self.terms[index].clone();
            other.terms[index].iter().for_each(|(&key, term)| *differences.entry(key).or_default() -= term);
            differences.values().map(|difference| difference.length_squared()).sum::<f64>().sqrt()
        })
    }

    fn scale(&self) -> [f64; 4] {
        let energy = self.motion() + self.totals.mass * self.gravity.abs().dot(self.spread + self.radius);
        // A twentieth is the overlap of one hard collision, which either side may be in the midst of.
        [energy, (2.0 * self.totals.mass * energy).sqrt(), self.overlap + 0.05, self.spread.length() + self.radius]
    }
}
