//! What can be done to a ball or a body from outside. `shaders/step/edit.wgsl` is the twin.

use glam::{DVec2, DVec3};

use crate::model::{Ball, Body, Model, Rest, at};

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
        /// Whether a ball on a floor then rolls without slip. Otherwise it keeps its spin about x and y.
        rolls: bool,
    },
    /// Sets its spin about x, y and z.
    Spin(DVec3),
    Recast(Recast),
    Force(DVec2),
    Color(Option<[u8; 3]>),
    Remove,
}

/// Makes a ball that is no part of a body into another kind. Its contacts begin anew, so a new overlap is eased apart.
#[derive(Clone, Copy, Debug)]
pub enum Recast {
    Radius(f64),
    /// A fixed ball ignores this.
    Mass(f64),
    Material(u8),
    Fix,
    /// Sets a fixed ball free, with this mass.
    Free(f64),
}

impl Recast {
    fn apply(self, ball: &mut Ball, model: &Model) {
        match self {
            Self::Radius(radius) => ball.radius = radius,
            Self::Material(material) => ball.material = material,
            Self::Mass(mass) if !ball.fixed => ball.mass = mass,
            Self::Free(mass) if ball.fixed => (ball.fixed, ball.mass) = (false, mass),
            Self::Fix => {
                (ball.fixed, ball.velocity, ball.spin, ball.roll, ball.mass) =
                    (true, DVec2::ZERO, 0.0, DVec2::ZERO, 0.0)
            }
            Self::Mass(_) | Self::Free(_) => {}
        }
        *ball = ball.prepared(model.material(ball).inertia, model.floor.as_ref().map(|it| it.arcade.is_some()));
        ball.mass = model.size_of(ball).1;
    }
}

impl Edit {
    fn wakes(self) -> bool {
        !matches!(self, Self::Color(_))
    }
}

/// Acts on every ball that comes within `reach` of the line that leads from `point` by `sweep`.
#[derive(Clone, Copy, Debug)]
pub struct Brush {
    pub point: DVec2,
    pub sweep: DVec2,
    pub reach: f64,
    pub stroke: Stroke,
}

#[derive(Clone, Copy, Debug)]
pub enum Stroke {
    /// A change of velocity, struck at the brush. An `outward` one is turned to lead away from
    /// it, as a cue would send the ball.
    Blow {
        velocity: DVec2,
        outward: bool,
    },
    /// Takes a ball's velocity a `share` of the way to this one.
    Stir {
        velocity: DVec2,
        share: f64,
    },
    Erase,
}

/// Edits to many balls at one moment.
#[derive(Debug)]
pub enum Edits {
    /// In rising order of id, and for each id in the order in which they were asked for.
    ById(Vec<(u32, Edit)>),
    Brush(Brush),
}

impl Edits {
    /// False for a ball that they certainly leave alone.
    pub fn may_touch(&self, id: u32) -> bool {
        let Self::ById(list) = self else { return true };
        list.binary_search_by_key(&id, |&(id, _)| id).is_ok()
    }

    /// Whether they move or remove a ball, so that lists of neighbours no longer hold.
    pub fn upset_lists(&self) -> bool {
        match self {
            Self::ById(list) => {
                list.iter().any(|(_, edit)| matches!(edit, Edit::Place(_) | Edit::Remove | Edit::Recast(_)))
            }
            Self::Brush(brush) => matches!(brush.stroke, Stroke::Erase),
        }
    }

    /// Whether they recast balls. Those that do hold no other edits.
    pub fn recast(&self) -> bool {
        matches!(self, Self::ById(list) if matches!(list.first(), Some((_, Edit::Recast(_)))))
    }

    fn on(&self, ball: Ball) -> impl Iterator<Item = Edit> {
        let (listed, blow) = match self {
            Self::ById(list) => (&list[list.partition_point(|&(id, _)| id < ball.id)..], None),
            Self::Brush(brush) => (&[][..], brush.on(&ball)),
        };
        listed.iter().take_while(move |&&(id, _)| id == ball.id).map(|&(_, edit)| edit).chain(blow)
    }

    /// Applies them to a ball that is no part of a body. Returns whether it is to be removed.
    pub fn apply(&self, ball: &mut Ball, model: &Model) -> bool {
        for edit in self.on(*ball) {
            ball.rest = if edit.wakes() { Rest::Stirring } else { ball.rest };
            match edit {
                Edit::Kick { .. } | Edit::Launch { .. } | Edit::Spin(_) if ball.fixed => {}
                Edit::Spin(spin) => {
                    ball.spin = spin.z;
                    ball.roll =
                        if model.floor.is_some() { ball.radius * DVec2::new(spin.y, -spin.x) } else { ball.roll };
                }
                Edit::Recast(recast) => recast.apply(ball, model),
                Edit::Kick { impulse, at } => {
                    ball.velocity += impulse * ball.inverse_mass;
                    ball.spin += at.perp_dot(impulse) / ball.moment_of_inertia(model);
                }
                Edit::Launch { velocity, spin, rolls } => {
                    (ball.velocity, ball.spin) = (velocity, spin);
                    ball.roll = if rolls && model.floor.is_some() { velocity } else { ball.roll };
                }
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
        if parts.iter().any(|&part| self.on(part).any(Edit::wakes)) {
            parts.iter_mut().for_each(|part| part.rest = Rest::Stirring);
        }
        let shape = model.shape(body);
        for (part, arm) in parts.iter_mut().zip(body.arms(shape)) {
            for edit in self.on(*part) {
                match edit {
                    Edit::Kick { impulse, at: offset } => body.take(at(arm + offset, impulse), shape),
                    Edit::Launch { velocity, spin, .. } => {
                        (body.velocity, body.spin) = (velocity - spin * arm.perp(), spin)
                    }
                    Edit::Place(position) => body.position = model.space.wrap(position - arm),
                    Edit::Spin(spin) => body.spin = spin.z,
                    Edit::Recast(_) => {}
                    Edit::Force(force) => part.force = force,
                    Edit::Color(color) => part.color = color,
                    Edit::Remove => return true,
                }
                // A brush strikes a body once.
                if matches!(self, Self::Brush(_)) {
                    return false;
                }
            }
        }
        false
    }
}

impl Brush {
    fn on(&self, ball: &Ball) -> Option<Edit> {
        let to_start = self.point - ball.position;
        let along = -to_start.dot(self.sweep) / self.sweep.length_squared().max(f64::MIN_POSITIVE);
        let offset = to_start + along.clamp(0.0, 1.0) * self.sweep;
        (offset.length() <= ball.radius + self.reach).then(|| match self.stroke {
            Stroke::Blow { velocity, outward } => {
                let away = (-offset).try_normalize().filter(|_| outward);
                let change = away.map_or(velocity, |away| away * velocity.length());
                Edit::Kick {
                    impulse: change / ball.inverse_mass,
                    at: offset * ball.radius / (ball.radius + self.reach),
                }
            }
            Stroke::Stir { velocity, share } => {
                Edit::Launch { velocity: ball.velocity.lerp(velocity, share), spin: ball.spin, rolls: false }
            }
            Stroke::Erase => Edit::Remove,
        })
    }
}
