//! What can be done to a ball or a body from outside. `shaders/edit.wgsl` is the twin.

use glam::DVec2;

use super::{
    ball::Ball,
    body::{Body, at},
    model::Model,
};

/// What is done to one ball. A part passes all but a colour and a force on to its body.
#[derive(Clone, Copy, Debug)]
pub enum Edit {
    /// An impulse, `at` an offset from its centre.
    Kick {
        impulse: DVec2,
        at: DVec2,
    },
    Place(DVec2),
    Launch {
        velocity: DVec2,
        spin: f64,
    },
    Force(DVec2),
    Color(Option<[u8; 3]>),
    Remove,
}

/// A change of velocity for every ball within `reach` of a point, struck at that point. An
/// `outward` one is turned to lead away from the point, as a cue would send the ball.
#[derive(Clone, Copy, Debug)]
pub struct Blast {
    pub point: DVec2,
    pub reach: f64,
    pub velocity: DVec2,
    pub outward: bool,
}

/// Edits to many balls at one moment.
#[derive(Debug)]
pub enum Edits {
    /// In rising order of id, and for each id in the order in which they were asked for.
    ById(Vec<(u32, Edit)>),
    Blast(Blast),
}

impl Edits {
    /// False for a ball that they certainly leave alone.
    pub fn may_touch(&self, id: u32) -> bool {
        let Self::ById(list) = self else { return true };
        list.binary_search_by_key(&id, |&(id, _)| id).is_ok()
    }

    /// Whether they move or remove a ball, so that lists of neighbours no longer hold.
    pub fn upset_lists(&self) -> bool {
        matches!(self, Self::ById(list) if list.iter().any(|(_, edit)| matches!(edit, Edit::Place(_) | Edit::Remove)))
    }

    fn on(&self, ball: Ball) -> impl Iterator<Item = Edit> {
        let (listed, blow) = match self {
            Self::ById(list) => (&list[list.partition_point(|&(id, _)| id < ball.id)..], None),
            Self::Blast(blast) => (&[][..], blast.on(&ball)),
        };
        listed.iter().take_while(move |&&(id, _)| id == ball.id).map(|&(_, edit)| edit).chain(blow)
    }

    /// For a ball that is no part. Returns whether it is to be removed.
    pub fn apply(&self, ball: &mut Ball, model: &Model) -> bool {
        for edit in self.on(*ball) {
            match edit {
                Edit::Kick { .. } | Edit::Launch { .. } if ball.fixed => {}
                Edit::Kick { impulse, at } => {
                    ball.velocity += impulse * ball.inverse_mass;
                    ball.spin += at.perp_dot(impulse) / ball.moment_of_inertia(model);
                }
                Edit::Launch { velocity, spin } => (ball.velocity, ball.spin) = (velocity, spin),
                Edit::Place(position) => ball.position = position,
                Edit::Force(force) => ball.force = force,
                Edit::Color(color) => ball.color = color,
                Edit::Remove => return true,
            }
        }
        false
    }

    /// Returns whether the body is to be removed. Its `parts` are still to be seated.
    pub fn apply_to_body(&self, body: &mut Body, parts: &mut [Ball], model: &Model) -> bool {
        let shape = model.shape(body);
        for (part, arm) in parts.iter_mut().zip(body.arms(shape)) {
            for edit in self.on(*part) {
                match edit {
                    Edit::Kick { impulse, at: offset } => body.take(at(arm + offset, impulse), shape),
                    Edit::Launch { velocity, spin } => {
                        (body.velocity, body.spin) = (velocity - spin * arm.perp(), spin)
                    }
                    Edit::Place(position) => body.position = model.space.wrap(position - arm),
                    Edit::Force(force) => part.force = force,
                    Edit::Color(color) => part.color = color,
                    Edit::Remove => return true,
                }
                // A blast strikes a body once.
                if matches!(self, Self::Blast(_)) {
                    return false;
                }
            }
        }
        false
    }
}

impl Blast {
    fn on(&self, ball: &Ball) -> Option<Edit> {
        let offset = self.point - ball.position;
        let away = (-offset).try_normalize().filter(|_| self.outward);
        let change = away.map_or(self.velocity, |away| away * self.velocity.length());
        let at = offset * ball.radius / (ball.radius + self.reach);
        (offset.length() <= ball.radius + self.reach).then(|| Edit::Kick { impulse: change / ball.inverse_mass, at })
    }
}
