//! What a checkpoint holds beside its scene's setting: the state, and all of the model that followed
//! from the balls. These lists of fields are format 1, and must never change; a later format gets its own.

use glam::DVec2;

use super::{
    Amount, State, Tally,
    codec::{Stored, record},
};
use crate::{
    physics::{
        ball::Ball,
        body::{Body, BodyShape, ShapePart},
        emission::Ledger,
        law::{History, Law},
        model::{Cast, Model},
        walls::WallContact,
    },
    scene::limits,
};

pub struct Checkpoint {
    /// It may lie between the state's step and the next.
    pub time: f64,
    /// The smallest and the largest.
    pub radii: [f64; 2],
    pub law: Law,
    pub epoch: (u64, f64),
    pub top_speed: f64,
    pub least_impact: Option<f64>,
    pub shapes: Vec<BodyShape>,
    /// How many ids the scene began with. Their sizes are those of the state's balls.
    pub listed: u64,
    pub cast: Cast,
    pub state: State,
}

record!(Checkpoint { time, radii, law, epoch, top_speed, least_impact, shapes, listed, cast, state });
record!(Law { stiffness, tangential_stiffness, creep_rate, time_step; ..Law::default() });
record!(BodyShape { mass, inertia, parts, extent, world_force, body_force, torque });
record!(ShapePart { offset, radius, mass, bearing });
record!(Cast { newcomers, materials, has_extras, has_movers, lightest, heaviest, least_inertia, counts; ..Cast::default() });
record!(State { step, balls, bodies, pairs, walls, tally, ledger });
record!(Body { number, shape, first_id, position, velocity, angle, spin });
record!(History { slide, roll, creep });
record!(WallContact { normal, history });
record!(Tally { emitted, added, escaped, removed, crossings });
record!(Amount { count, mass });
record!(Ledger { next_id, dealt_until });

/// What most balls lack is left out: first what a floor or a body gives, and then a force.
impl Stored for Ball {
    fn write(&self, bytes: &mut Vec<u8>) {
        let Self { id, material, fixed, position, velocity, angle, spin, radius, mass, inverse_mass, .. } = *self;
        ((id, material), (fixed, self.color)).write(bytes);
        ([position, velocity], [angle, spin, radius, mass, inverse_mass]).write(bytes);
        let is_plain = self.body.is_none()
            && [self.roll, self.lever] == [DVec2::ZERO; 2]
            && (self.inverse_roll_mass, self.orientation) == (0.0, glam::DQuat::IDENTITY);
        let rich = (([self.roll, self.lever], self.inverse_roll_mass), (self.orientation, self.body));
        ((!is_plain).then_some(rich), (self.force != DVec2::ZERO).then_some(self.force)).write(bytes);
    }

    fn read(bytes: &mut &[u8]) -> Option<Self> {
        let ((id, material), (fixed, color)) = Stored::read(bytes)?;
        let ([position, velocity], [angle, spin, radius, mass, inverse_mass]) = Stored::read(bytes)?;
        let (rich, force): (Option<_>, Option<_>) = Stored::read(bytes)?;
        let (([roll, lever], inverse_roll_mass), (orientation, body)) = rich.unwrap_or_default();
        Some(Self {
            position,
            radius,
            velocity,
            spin,
            inverse_mass,
            id,
            material,
            fixed,
            lever,
            roll,
            inverse_roll_mass,
            mass,
            angle,
            body,
            orientation,
            color,
            force: force.unwrap_or_default(),
        })
    }
}

impl Checkpoint {
    pub fn of(model: &Model, mut state: State, time: f64) -> Self {
        state.restore_sizes(model);
        let Model { law, epoch, top_speed, least_impact, .. } = *model;
        let (radii, shapes) = ([model.space.smallest_radius, model.space.largest_radius], model.shapes.to_vec());
        let (listed, cast) = (model.cast.sizes.len() as u64, model.cast.clone());
        Self { time, radii, law, epoch, top_speed, least_impact, shapes, listed, cast, state }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write(&mut bytes);
        bytes
    }

    /// `None` unless all of it makes sense in a scene with so many materials, and a world of this size.
    pub fn from_bytes(mut bytes: &[u8], materials: usize, size: DVec2) -> Option<Self> {
        let mut checkpoint = Self::read(&mut bytes).filter(|it| bytes.is_empty() && it.is_sound(materials, size))?;
        let mut sizes = vec![(0.0, 0.0); checkpoint.listed as usize];
        for ball in checkpoint.state.balls.iter().take_while(|ball| u64::from(ball.id) < checkpoint.listed) {
            sizes[ball.id as usize] = (ball.radius, ball.mass);
        }
        checkpoint.cast.sizes = sizes.into();
        Some(checkpoint)
    }

    /// The checksum finds damage. This keeps a file that was made to pass it from causing a panic.
    fn is_sound(&self, materials: usize, size: DVec2) -> bool {
        let Self { state, law, cast, radii: [smallest, largest], .. } = self;
        let is_radius = |radius: f64| (0.999 * smallest..=1.001 * largest).contains(&radius);
        let is_near = |point: DVec2| (point - 0.5 * size).abs().cmple(1.5 * size + 1e4 * largest).all();
        let is_ball = |ball: &Ball| {
            is_radius(ball.radius)
                && is_near(ball.position)
                && cast.materials.contains(&ball.material)
                && u64::from(ball.id) < state.ledger.next_id
                && (cast.has_extras || !ball.has_extras())
        };
        let is_body = |body: &Body| {
            let parts = self.shapes.get(body.shape as usize).map_or(0, |shape| shape.parts.len());
            let are_whole = |first: usize| {
                state.balls.get(first + parts - 1).is_some_and(|last| {
                    state.parts_of(body).len() == parts && (last.id - body.first_id) as usize == parts - 1
                })
            };
            parts > 0
                && u64::from(body.number) < self.listed
                && is_near(body.position)
                && state.index_of(body.first_id).is_some_and(are_whole)
        };
        let has = |id: u32| state.index_of(id).is_some();
        let elapsed = self.time - (self.epoch.1 + (state.step as f64 - self.epoch.0 as f64) * law.time_step);
        self.radii.iter().all(|radius| radius.is_normal() && smallest.min(*largest) > 0.0 && smallest <= largest)
            && [law.stiffness, law.tangential_stiffness, law.time_step].iter().all(|it| it.is_normal() && *it > 0.0)
            && (-1.0..2.0).contains(&(elapsed / law.time_step))
            && self.epoch.0 <= state.step
            && state.step <= limits::STEPS
            && self.listed <= limits::BALLS
            && cast.materials.iter().all(|&material| usize::from(material) < materials)
            && state.balls.is_sorted_by(|a, b| a.id < b.id)
            && state.balls.iter().all(is_ball)
            && state.bodies.is_sorted_by(|a, b| a.number < b.number)
            && state.bodies.iter().all(is_body)
            && state.balls.iter().filter(|ball| ball.body.is_some()).count()
                == state.bodies.iter().map(|body| state.parts_of(body).len()).sum::<usize>()
            && state.pairs.is_sorted_by(|a, b| a.0 < b.0)
            && state.pairs.iter().all(|&([a, b], _)| a < b && has(a) && has(b))
            && state.walls.is_sorted_by_key(|&(id, _)| id)
            && state.walls.iter().all(|&(id, _)| has(id))
    }
}
