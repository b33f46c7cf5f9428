//! What rounding can do to one contact.

use super::ROUNDINGS;
use crate::{contact::Touch, model::Model};

/// How far the two sides' overlaps may differ after so many steps. At first they have the same positions, though not quite the same
/// bars; then each ball's is rounded once a step.
pub fn overlap_slack(model: &Model, steps_taken: u64) -> f64 {
    let of_arms = if steps_taken > 0 { 2.0 * arm_slack(model) } else { bar_slack(model) };
    (0.125 + 3.0 * steps_taken as f64) * model.space.quantum + of_arms
}

/// How far a part may be misplaced because the GPU works out its arm in `f32`.
pub fn arm_slack(model: &Model) -> f64 {
    0.25 * ROUNDINGS * model.shapes.iter().map(|shape| shape.extent).fold(0.0, f64::max)
}

/// The same of a bar, which each side puts in place by itself.
pub fn bar_slack(model: &Model) -> f64 {
    if model.machine.segments() > 0 { 2.0 * arm_slack(model) + model.space.quantum } else { 0.0 }
}

/// The error in velocity that a contact can give something of some `mobility`. `speeds` is the sum of the two surfaces' speeds.
pub fn through_contact(model: &Model, touch: &Touch, mobility: f64, speeds: f64, slack: f64) -> f64 {
    let (&Touch { overlap, coefficients, before, .. }, dt) = (touch, model.law.time_step);
    let (stiffness, damping_ratio) = (coefficients.stiffness, coefficients.materials.damping_ratio);
    let spring = stiffness * dt * mobility;
    // A first step's dashpot is scaled by the overlap, and so is as unsure as that.
    let onset = if before.is_none() { 2.0 * damping_ratio * (stiffness * mobility).sqrt() } else { 0.0 };
    let dashpot = (spring * dt).sqrt() * (1.0 + damping_ratio) + f64::from(model.floor.is_some());
    (spring + onset) * slack + ROUNDINGS * (spring * overlap + dashpot * speeds + coefficients.materials.kick)
}

/// Whether a contact is within rounding of growing old, or of a bumper's kick.
pub fn is_on_a_jump(model: &Model, touch: &Touch, slack: f64) -> bool {
    let is_young = touch.before.is_some_and(|it| it.age().is_some());
    let doubt = slack + ROUNDINGS * (touch.overlap + touch.normal_speed.abs() * model.law.time_step);
    let [early, late] = [-doubt, doubt].map(|it| model.law.kicks(&Touch { overlap: touch.overlap + it, ..*touch }));
    early != late || (is_young && (model.law.maturity(touch) - 1.0).abs() < ROUNDINGS)
}
