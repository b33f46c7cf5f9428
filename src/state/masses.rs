//! Bounds on the masses of balls, by id. A kick is an impulse, and the solver must know the speed that it gives without asking the GPU.

use serde::{Deserialize, Serialize};

use crate::model::{Ball, BodyShape};

/// Balls with consecutive ids share a run while their masses are within this factor.
const SPREAD: f64 = 4.0;
/// Past this many runs the older ones are joined in twos, so that memory does not grow with the balls that have come and gone.
const MOST_RUNS: usize = 1 << 14;

/// The most that any of some balls has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Bounds {
    /// The speed that a unit of impulse can give it.
    pub mobility: f64,
    pub mass: f64,
    /// As in a survey.
    pub heft: f64,
    /// How far away another part of its body can be.
    pub reach: f64,
}

impl Bounds {
    pub fn of(ball: &Ball, body: Option<&BodyShape>) -> Self {
        let (mobility, reach) = body.map_or((ball.inverse_mass, 0.0), |it| (1.0 / it.spring_mass(), 2.0 * it.extent));
        let mass = body.map_or(ball.mass, |shape| shape.mass);
        let radius = body.iter().flat_map(|shape| &shape.parts).fold(ball.radius, |least, part| least.min(part.radius));
        if ball.fixed { Self::default() } else { Self { mobility, mass, heft: mass.sqrt() / radius, reach } }
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            mobility: self.mobility.max(other.mobility),
            mass: self.mass.max(other.mass),
            heft: self.heft.max(other.heft),
            reach: self.reach.max(other.reach),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Masses {
    /// The first id of each run, the id after its last, and its bounds.
    runs: Vec<(u32, u32, Bounds)>,
    /// The bounds of emitted balls, which are in no run.
    pub emitted: Bounds,
}

impl Masses {
    /// Notes some ids, which must be higher than all so far.
    pub fn note(&mut self, ids: std::ops::Range<u32>, bounds: Bounds) {
        let spread = |it: Bounds| it.mobility * it.mass;
        match self.runs.last_mut() {
            Some((_, end, old)) if *end == ids.start && spread(old.or(bounds)) <= SPREAD.max(spread(bounds)) => {
                (*end, *old) = (ids.end, old.or(bounds))
            }
            _ => self.runs.push((ids.start, ids.end, bounds)),
        }
        if self.runs.len() > MOST_RUNS {
            let join = |two: &[(u32, u32, Bounds)]| (two[0].0, two[1].1, two[0].2.or(two[1].2).or(self.emitted));
            let joined = Vec::from_iter(self.runs[..MOST_RUNS / 2].chunks(2).map(join));
            self.runs.splice(..MOST_RUNS / 2, joined);
        }
    }

    /// Lets the bounds of an id cover some more.
    pub fn widen(&mut self, id: u32, bounds: Bounds) {
        let rank = self.runs.partition_point(|&(_, end, _)| end <= id);
        let run = self.runs.get_mut(rank).filter(|(first, ..)| *first <= id);
        let old = run.map_or(&mut self.emitted, |(.., bounds)| bounds);
        *old = old.or(bounds);
    }

    pub fn of(&self, id: u32) -> Bounds {
        let run = self.runs.get(self.runs.partition_point(|&(_, end, _)| end <= id));
        run.filter(|&&(first, ..)| first <= id).map_or(self.emitted, |&(.., bounds)| bounds)
    }
}
