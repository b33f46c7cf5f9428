//! Holds what a stepper does for the solver to the reference: its surveys, and the rescaling of its contacts.

use super::{ROUNDINGS, rounding::arm_slack, worse};
use crate::backend::{Change, Query, Stepper};
use crate::contact::History;
use crate::dynamics::walls;
use crate::state::{State, survey::Survey};
use crate::{Result, model::Model};

/// How unsure an overlap is, in metres.
fn overlap_slack(model: &Model, state: &State) -> f64 {
    let (of_pairs, of_walls) = state.overlaps(model);
    let deepest = of_pairs.into_iter().chain(of_walls).fold(0.0, f64::max);
    model.space.quantum + 2.0 * arm_slack(model) + ROUNDINGS * deepest
}

/// The error in a survey of a stepper's own state, as a share of what rounding allows.
pub fn survey_error(model: &Model, state: &State, tested: &mut dyn Stepper) -> Result<f64> {
    tested.change(Change::Ask(Query::Survey))?;
    tested.finish()?;
    let Some((_, found)) = tested.readback().surveys.pop() else { return Ok(f64::INFINITY) };
    let (expected, slack) = (Survey::of(model, state), overlap_slack(model, state));
    let unsure = slack / model.space.smallest_radius;
    // Rounding decides whether these pairs still touch.
    let pairs = state.overlaps(model).0.iter().filter(|overlap| overlap.abs() <= slack).count() as f64;
    let drop = model.gravity.length() * (ROUNDINGS * model.space.size.length() + slack);
    let more = Survey { pairs, pressed: unsure * (expected.pairs + pairs), deepest: unsure, drop, ..Survey::default() };
    let [expected, found, more] = [expected, found, more].map(|it| [&it.sums()[..], &it.peaks()].concat());
    let error = |at: usize| (expected[at] - found[at]).abs() / (4.0 * ROUNDINGS * expected[at] + more[at] + 1e-18);
    Ok((0..expected.len()).map(error).fold(0.0, worse))
}

/// The error in the histories after the stiffness has changed by a factor, as a share of what rounding allows.
pub fn rescale_error(model: &Model, tested: &mut dyn Stepper, factor: f64) -> Result<f64> {
    let state = &tested.state()?;
    let (mut expected, slack, (pair_overlaps, wall_overlaps)) =
        (state.clone(), overlap_slack(model, state), state.overlaps(model));
    expected.rescale(model, factor);
    tested.change(Change::Rescale(factor))?;
    let found = tested.state()?;
    let of_pairs = expected.pairs.iter().map(|&(ids, history)| (history, found.pair_history(ids)));
    let of_walls =
        expected.walls.iter().map(|(id, it)| (it.history, walls::continued(it.normal, found.wall_contacts(*id))));
    let error = |((expected, found), _): ((History, Option<History>), f64)| {
        let Some(found) = found else { return f64::INFINITY };
        let words = expected.words().into_iter().zip(found.words());
        words.map(|(a, b)| (a - b).abs() / (2.0 * slack + ROUNDINGS * a.abs())).fold(0.0, worse)
    };
    let all = of_pairs.zip(pair_overlaps).chain(of_walls.zip(wall_overlaps));
    Ok(all.filter(|&(_, overlap)| overlap > slack).map(error).fold(0.0, worse))
}
