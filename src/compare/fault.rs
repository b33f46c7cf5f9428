//! Breaks the tested side on purpose, to show that the comparison notices. All of it happens here, so no
//! stepper carries test code: the tested one is given a wrong model, or its steps' results are spoiled.

use std::sync::Arc;

use glam::DVec2;

use crate::backend::{Change, Stepper};
use crate::dynamics::edit::{Edit, Edits};
use crate::model::{Model, floor::turned};
use crate::{Result, contact::Touch, state::State};

/// A way to break the tested side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(all(feature = "app", not(target_family = "wasm")), derive(clap::ValueEnum))]
pub enum Fault {
    /// Sliding friction is 1% too large.
    Friction,
    /// One ball ignores one of its contacts.
    Contact,
    /// One ball feels no torque.
    Torque,
    /// The force on one ball becomes NaN.
    Nan,
    /// The floor's coefficients are 10% too small.
    Floor,
    /// The torque on every body is 1% too large.
    BodyTorque,
    /// Balls on a floor turn 1% too far.
    Orientation,
}

impl Fault {
    /// Call this before the run.
    pub(super) fn spoil_model(self, model: &Model, tested: &mut dyn Stepper) -> Result<()> {
        let mut model = model.clone();
        if self == Self::Friction {
            model.law.tangential_stiffness *= 1.01;
            Arc::make_mut(&mut model.pair_table).table.iter_mut().for_each(|pair| pair.friction *= 1.01);
        }
        for grip in model.floor.iter_mut().flat_map(|floor| &mut floor.grips).filter(|_| self == Self::Floor) {
            for value in [&mut grip.friction, &mut grip.rolling_friction, &mut grip.spin_friction, &mut grip.resistance]
            {
                *value *= 0.9;
            }
        }
        tested.change(Change::Model(model.into()))
    }

    /// Spoils what some steps from `before` have led to.
    pub(super) fn spoil_steps(
        self,
        model: &Model,
        before: &State,
        after: &mut State,
        tested: &mut dyn Stepper,
    ) -> Result<()> {
        let seconds = (after.step - before.step) as f64 * model.law.time_step;
        let (victim, force) = most_rubbed(model, before).unzip();
        for ball in &mut after.balls {
            let Some(old) = before.index_of(ball.id).map(|index| &before.balls[index]) else { continue };
            match self {
                Self::BodyTorque if ball.body.is_some() => ball.spin += 0.01 * (ball.spin - old.spin),
                Self::Orientation => {
                    ball.orientation = turned(ball.orientation, 0.01 * seconds * ball.angular_velocity())
                }
                _ if victim != Some(ball.id) => {}
                Self::Contact => ball.velocity -= force.unwrap_or_default() * ball.inverse_mass * seconds,
                Self::Torque => (ball.spin, ball.roll) = (old.spin, old.roll),
                Self::Nan => {
                    let kick = Edit::Kick { impulse: DVec2::NAN, at: DVec2::ZERO };
                    tested.change(Change::Edit(Edits::ById(vec![(ball.id, kick)]).into()))?;
                    tested.queue(1);
                    tested.finish()?;
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// A fault in one ball shows only if that ball is in contact. So it strikes the one with the most
/// stretched sliding spring, which is returned with the force of that contact.
fn most_rubbed(model: &Model, state: &State) -> Option<(u32, DVec2)> {
    let (walls, ball) = (state.walls(model), |id: u32| Some(&state.balls[state.index_of(id)?]));
    let of_pairs = state.pairs.iter().filter_map(|&([a, b], history)| {
        let [a, b] = [ball(a)?, ball(b)?];
        Some(if a.fixed {
            (b, model.pair_touch([b, a], Some(history)))
        } else {
            (a, model.pair_touch([a, b], Some(history)))
        })
    });
    let at_walls = state.walls.iter().filter_map(|&(id, _)| ball(id));
    let of_walls =
        at_walls.flat_map(|ball| state.wall_touches(model, ball, &walls).map(move |(_, touch)| (ball, touch)));
    let stretch = |touch: &Touch| touch.before.map_or(0.0, |history| history.slide.abs());
    let touching = of_pairs.chain(of_walls).filter(|(_, touch)| touch.overlap > 0.0);
    let (ball, touch) = touching.max_by(|a, b| stretch(&a.1).total_cmp(&stretch(&b.1)))?;
    Some((ball.id, model.law.between_balls(&touch).0[0].force))
}
