//! Every ball and contact at one step, in no backend's layout.

pub mod checkpoint;
pub mod control;
pub mod instance;
pub mod masses;
pub mod measure;
pub mod readout;
pub mod survey;
mod tally;

pub use tally::{Amount, Tally};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

use crate::contact::{History, Touch};
use crate::dynamics::IdAllocator;
use crate::dynamics::walls::{self, WallContact, WallOverlap};
use crate::model::{Ball, Body, Model, Rest, Walls};
use crate::scene::Material;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct State {
    pub step: u64,
    /// In rising order of id.
    #[serde(with = "checkpoint::v2")]
    pub balls: Vec<Ball>,
    /// In rising order of number. Their parts are among the balls.
    pub bodies: Vec<Body>,
    /// The pairs that touched in the last step, in rising order of their ids.
    #[serde(with = "checkpoint::v2")]
    pub pairs: Vec<([u32; 2], History)>,
    /// The wall contacts of the last step, in rising order of the ball's id.
    #[serde(with = "checkpoint::v2")]
    pub walls: Vec<(u32, WallContact)>,
    pub tally: Tally,
    pub ids: IdAllocator,
}

impl State {
    pub fn index_of(&self, id: u32) -> Option<usize> {
        match self.balls.get(id as usize) {
            Some(ball) if ball.id == id => Some(id as usize),
            _ => self.balls.binary_search_by_key(&id, |ball| ball.id).ok(),
        }
    }

    /// Where a body's parts are among the balls.
    pub fn parts_of(&self, body: &Body) -> std::ops::Range<usize> {
        let first = self.index_of(body.first_id).expect("a body's parts leave with it");
        first..first + self.balls[first..].iter().take_while(|ball| ball.body == Some(body.number)).count()
    }

    pub fn pair_history(&self, ids: [u32; 2]) -> Option<History> {
        let index = self.pairs.binary_search_by_key(&ids, |&(other, _)| other).ok()?;
        Some(self.pairs[index].1)
    }

    pub fn wall_contacts(&self, id: u32) -> impl Iterator<Item = &WallContact> + Clone {
        let first = self.walls.partition_point(|&(other, _)| other < id);
        self.walls[first..].iter().take_while(move |&&(other, _)| other == id).map(|(_, contact)| contact)
    }

    /// A ball's contacts with the walls, as the next step will find them.
    pub fn wall_touches(
        &self,
        model: &Model,
        ball: &Ball,
        walls: &Walls,
    ) -> impl Iterator<Item = (WallOverlap, Touch)> {
        walls::contacts(model, ball, (walls, walls.near(ball.position)), self.wall_contacts(ball.id))
    }

    /// Gives each ball the radius and the mass that users see.
    pub fn restore_sizes(&mut self, model: &Model) {
        self.balls.iter_mut().for_each(|ball| (ball.radius, ball.mass) = model.size_of(ball));
    }

    /// Keeps each contact's force as it is when the stiffness changes by a factor. Otherwise a loaded pile would burst or slump.
    pub fn rescale(&mut self, model: &Model, factor: f64) {
        if factor == 1.0 {
            return;
        }
        let (of_pairs, of_walls) = self.overlaps(model);
        self.pairs.iter_mut().zip(of_pairs).for_each(|((_, history), overlap)| history.rescale(overlap, factor));
        self.walls.iter_mut().zip(of_walls).for_each(|((_, it), overlap)| it.history.rescale(overlap, factor));
    }

    /// How deep each of the last step's `pairs` and `walls` is now.
    pub fn overlaps(&self, model: &Model) -> (Vec<f64>, Vec<f64>) {
        let (walls, mut found) = (model.walls_at(self.step), Vec::new());
        let of_pairs = self.pairs.iter().map(|(ids, _)| {
            let [a, b] = ids.map(|id| self.ball(id));
            a.radius + b.radius - model.space.offset(a.position, b.position).length()
        });
        let of_walls = self.walls.iter().map(|(id, contact)| {
            let Ball { position, radius, .. } = *self.ball(*id);
            walls::find_overlaps(position, radius, &walls, walls.near(position), &mut found);
            contact.overlap_among(&found)
        });
        (of_pairs.collect(), of_walls.collect())
    }

    pub fn asleep(&self) -> usize {
        self.balls.iter().filter(|ball| ball.is_asleep()).count()
    }

    pub fn wake_all(&mut self) {
        self.balls.iter_mut().for_each(|ball| ball.rest = Rest::Stirring);
    }

    /// A ball that a contact names.
    pub fn ball(&self, id: u32) -> &Ball {
        &self.balls[self.index_of(id).expect("a contact leaves with its ball")]
    }

    /// A digest of all that a run has come to, but for colours. A ball's material counts by its name and its values.
    pub fn hash(&self, model: &Model) -> u64 {
        let digest = |it: &Material| {
            let frictions = [it.friction, it.rolling_friction, it.spin_friction];
            let values = frictions.into_iter().chain([it.density, it.restitution, it.inertia, it.drag_coefficient]);
            let digest = xxh3_64(&Vec::from_iter(values.flat_map(f64::to_le_bytes).chain(it.name.bytes())));
            [digest as u32, (digest >> 32) as u32]
        };
        let materials = Vec::from_iter(model.materials.iter().map(digest));
        let mut hasher = Xxh3::new();
        let mut add = |ids: &[u32], values: &[f64]| {
            ids.iter().for_each(|id| hasher.update(&id.to_le_bytes()));
            values.iter().for_each(|value| hasher.update(&value.to_le_bytes()));
        };
        let Tally { emitted, added, escaped, removed, ref crossings } = self.tally;
        add(&[], &[self.step, self.ids.next_id, emitted, added, escaped, removed].map(|count| count as f64));
        crossings.iter().for_each(|amount| add(&[], &[amount.count as f64]));
        for body in &self.bodies {
            let shape = model.shape(body);
            add(&[body.number, body.first_id], &[shape.mass, shape.inertia]);
        }
        for ball in &self.balls {
            let Ball { position, velocity, angle, spin, radius, mass, .. } = *ball;
            add(&[ball.id], &[position.x, position.y, velocity.x, velocity.y, angle, spin, radius, mass]);
            add(
                &[u32::from(ball.fixed) | (ball.rest as u32) << 1, ball.body.unwrap_or(u32::MAX)],
                &[ball.roll.x, ball.roll.y, ball.force.x, ball.force.y],
            );
            add(&materials[usize::from(ball.material)], &ball.orientation.to_array());
        }
        for (ids, history) in &self.pairs {
            add(ids, &history.words());
        }
        for &(id, WallContact { normal, history }) in &self.walls {
            add(&[id], &normal.to_array());
            add(&[], &history.words());
        }
        hasher.digest()
    }
}
