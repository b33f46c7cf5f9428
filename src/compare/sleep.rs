//! Holds a stepper's sleep to the reference's. A short run may never come to rest, so a state is made in which balls are
//! about to fall asleep, stay asleep and wake.

use std::sync::Arc;

use super::lockstep::{Lockstep, motions_if_awake};
use crate::backend::Stepper;
use crate::model::{Holder, Model, Rest, Sleep};
use crate::{Result, state::State};

/// The rule's limits are put this far above a ball's own numbers, so that rounding does not decide for that ball.
const ASIDE: f64 = 1.3;

/// The worst error of a lockstep from that state, as a share of what rounding allows. It is `None` if nothing can sleep.
pub fn error(model: &Model, tested: &mut dyn Stepper, state: &State) -> Result<Option<f64>> {
    let (dt, mut state) = (model.law.time_step, state.clone());
    let Some((usual, limits)) = model.sleep.zip(model.sleep_limits(state.step, dt)) else { return Ok(None) };
    // A body's parts share their rest.
    let rest_of =
        |number: u32| [Rest::Asleep, Rest::Asleep, Rest::Calm, Rest::Calm, Rest::Stirring][number as usize % 5];
    for ball in state.balls.iter_mut().filter(|ball| !ball.fixed && model.machine.member_of(ball).is_none()) {
        ball.rest = rest_of(ball.body.unwrap_or(ball.id));
        if ball.is_asleep() {
            (ball.velocity, ball.spin, ball.roll) = Default::default();
        }
    }
    for body in state.bodies.iter_mut().filter(|body| {
        rest_of(body.number) == Rest::Asleep && model.machine.member(Holder::Body(body.number)).is_none()
    }) {
        (body.velocity, body.spin) = Default::default();
    }

    let motions = motions_if_awake(model, &state)?;
    let share_of_limit = |kind: usize, limit: f64| {
        let mut values = Vec::from_iter(motions.iter().map(|(_, motion)| motion[kind]));
        values.sort_unstable_by(f64::total_cmp);
        values.get(3 * values.len() / 4).map_or(1.0, |value| (ASIDE * value / limit).max(1.0))
    };
    let (speed, imbalance) =
        (usual.speed * share_of_limit(0, limits.speed), usual.imbalance * share_of_limit(1, limits.change));
    // With so short a period, each step is a bedtime.
    let model = Arc::new(Model { sleep: Some(Sleep { speed, imbalance, period: 1e-12 }), ..model.clone() });
    tested.restart(model.clone(), &state)?;
    let (mut lockstep, mut state) = (Lockstep::default(), tested.state()?);
    for steps in [1, 1, 3] {
        tested.queue(steps);
        let after = tested.state()?;
        lockstep.sample(&model, &state, steps, &after)?;
        state = after;
    }
    // Balls that only just touch, as in a lattice, stay so while they sleep. So here any number of those may be skipped.
    let errors = lockstep.checks().into_iter().filter(|check| check.name != "skipped");
    Ok(Some(errors.map(|check| check.error / check.limit).fold(0.0, super::worse)))
}
