//! Holds the values and the force chains that a GPU works out for a picture to those of its state.

use std::f64::consts::PI;

use super::{ROUNDINGS, readings::deepest_relaxed, worse};
use crate::base::waiting::Download;
use crate::state::State;
use crate::state::readout::{self, ColorMode, Look, Readout};
use crate::{Instance, Result, backend::gpu::GpuStepper, model::Model};

/// A spoke keeps 13 bits of its force, and its direction to a 1,024th of a turn.
const SPOKE_ROUNDING: f64 = 0.01;
/// The share of the balls whose contacts may lie on the border between resting, rolling and slipping.
const MOST_BORDERLINE: f64 = 0.001;

/// The worst error in the readouts, as a share of what rounding allows.
pub fn error(model: &Model, state: &State, stepper: &mut GpuStepper) -> Result<f64> {
    let (space, mut worst) = (&model.space, 0.0);
    let unsure_overlap = space.quantum + super::rounding::bar_slack(model) + ROUNDINGS * deepest_relaxed(state);
    let stiffest_for = super::rounding::stiffest(model, state);
    for quantity in [ColorMode::Speed, ColorMode::Spin, ColorMode::Pressure, ColorMode::Slip] {
        let look = Look { mode: quantity, has_chains: true };
        let (expected, pages) = (readout::readouts(model, state, look), stepper.pages_to_draw(look, true)?);
        let (mut seen, mut misgraded) = (0, 0.0);
        for page in pages {
            let gpu = stepper.gpu();
            let instances: Vec<Instance> = Download::of_buffer(gpu, &page.instances)?.finish(gpu)?;
            let readouts: Vec<Readout> =
                page.readouts.map_or(Ok(Vec::new()), |it| Download::of_buffer(gpu, &it)?.finish(gpu))?;
            for (instance, found) in instances.iter().zip(readouts).filter(|(instance, _)| instance.radius > 0.0) {
                let Some(index) = state.index_of(instance.id) else { return Ok(f64::INFINITY) };
                let (radius, expected) = (state.balls[index].radius, expected[index]);
                let stiffest = stiffest_for((1.0 / state.balls[index].inverse_mass).min(model.stats.heaviest));
                let unsure_force = 6.0 * radius / space.smallest_radius * stiffest * unsure_overlap;
                let (strongest, apart) =
                    (f64::from(expected.strongest_force()), f64::from((expected.value - found.value).abs()));
                let unsure =
                    if quantity == ColorMode::Pressure { unsure_force / (4.0 * PI * radius * radius) } else { 1e-18 };
                match quantity {
                    ColorMode::Slip => {
                        misgraded +=
                            f64::from(apart > 0.0 && (model.floor.is_some() || strongest > 100.0 * unsure_force))
                    }
                    _ => worst = worse(worst, apart / (ROUNDINGS * f64::from(expected.value.abs()) + unsure)),
                }
                // Past six contacts, which of two that are as strong is left out is up to rounding.
                if expected.spokes[5] == 0 {
                    let allowed = 6.0 * SPOKE_ROUNDING * strongest + unsure_force;
                    worst = worse(worst, expected.resultant().distance(found.resultant()) / allowed);
                }
                seen += 1;
            }
        }
        let of_grades = misgraded / (1.0 + MOST_BORDERLINE * state.balls.len() as f64);
        worst = worse(worst, if seen == state.balls.len() { of_grades } else { f64::INFINITY });
    }
    Ok(worst)
}
