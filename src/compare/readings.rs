//! Holds the measurements that a stepper takes by itself to those of its state, and its tally to the reference's.

use super::{ROUNDINGS, rounding::bar_slack, worse};
use crate::model::{Joint, JointKind, Model};
use crate::state::measure::{self, Reading};
use crate::state::{Amount, State, Tally};

/// A mass is summed from `f32` terms. A count must be exact.
fn amounts_error(model: &Model, expected: &[Amount], found: &[Amount]) -> f64 {
    let error = |(a, b): (&Amount, &Amount)| {
        let allowed = ROUNDINGS * (a.mass.abs() + 16.0 * model.stats.heaviest);
        if a.count == b.count { (a.mass - b.mass).abs() / allowed } else { f64::INFINITY }
    };
    expected.iter().zip(found).map(error).fold(0.0, worse)
}

/// The error in a tally, as a share of what rounding allows.
pub fn tally_error(model: &Model, expected: &Tally, found: &Tally) -> f64 {
    let counts = |it: &Tally| [it.emitted, it.added, it.escaped, it.removed];
    if counts(expected) == counts(found) {
        amounts_error(model, &expected.crossings, &found.crossings)
    } else {
        f64::INFINITY
    }
}

/// The most that any contact has relaxed. What its spring carries is the overlap less that, and so is only as sure as that.
pub fn deepest_relaxed(state: &State) -> f64 {
    let histories = state.pairs.iter().map(|(_, it)| it).chain(state.walls.iter().map(|(_, it)| &it.history));
    histories.map(|history| history.relaxed).fold(0.0, f64::max)
}

/// The error in a row of measurements, as a share of what rounding allows.
pub fn error(model: &Model, state: &State, found: &Reading) -> f64 {
    let (expected, space) = (measure::read(model, state), &model.space);
    let stiffness = model.law.stiffness_for(model.stats.heaviest);
    if (expected.step, expected.balls, &expected.bodies, &expected.joints)
        != (found.step, found.balls, &found.bodies, &found.joints)
    {
        return f64::INFINITY;
    }
    let [kinetic, rotational, _, elastic] = expected.energy;
    let of_machine: f64 = model.machine.bodies.iter().map(|own| model.shapes[own.shape as usize].mass).sum();
    let mass = model.stats.heaviest * state.balls.len() as f64 + of_machine;
    let walls = state.walls(model);
    let wall_speed = walls.iter().map(|piece| piece.top_speed()).fold(0.0, f64::max);
    // The most that so many contacts can push, given the energy; and how unsure a quantum makes that.
    let force = |contacts: usize| {
        let (count, stirred) = (contacts as f64 + 1.0, kinetic + rotational + elastic + mass * wall_speed * wall_speed);
        ROUNDINGS * 16.0 * (2.0 * stiffness * stirred * count).sqrt() + stiffness * space.quantum * count
    };
    let contacts = (state.pairs.len() + state.walls.len() + 1) as f64;
    let unsure_overlap = space.quantum + bar_slack(model) + ROUNDINGS * deepest_relaxed(state);
    let of_joint = |joint: &Joint| {
        let (length, stiffness) = match joint.kind {
            JointKind::Spring { length, stiffness, .. } => (length, stiffness),
            JointKind::Bond { radius, stiffness } => (radius, stiffness),
            _ => return 0.0,
        };
        let unsure = 2.0 * space.quantum + ROUNDINGS * (length + joint.reach);
        unsure * ((2.0 * stiffness * elastic / model.machine.joints.len() as f64).sqrt() + stiffness * unsure)
    };
    let unsure_in_joints: f64 = model.machine.joints.iter().map(of_joint).sum();
    let allowed = [
        ROUNDINGS * kinetic,
        ROUNDINGS * rotational,
        ROUNDINGS * mass * model.gravity.abs().dot(space.size + space.origin.abs()),
        ROUNDINGS * elastic
            + unsure_in_joints
            + unsure_overlap
                * ((2.0 * stiffness * elastic * contacts).sqrt()
                    + stiffness * unsure_overlap * state.balls.len() as f64),
    ];
    let share =
        |difference: f64, allowed: f64| if difference == 0.0 { 0.0 } else { difference.abs() / (allowed + 1e-30) };
    let energies = (0..4).map(|kind| share(expected.energy[kind] - found.energy[kind], allowed[kind]));
    let momentum = share(expected.momentum.distance(found.momentum), ROUNDINGS * (2.0 * mass * kinetic).sqrt());
    let arm =
        walls.iter().map(|piece| piece.pivot.distance(0.5 * space.size)).fold(0.0, f64::max) + space.size.length();
    let loads = expected.wall_loads.iter().zip(&found.wall_loads);
    let loads =
        loads.map(|(a, b)| share(((a - b) / glam::DVec3::new(1.0, 1.0, arm)).length(), force(state.walls.len())));
    energies.chain(loads).chain([momentum, amounts_error(model, &expected.sensors, &found.sensors)]).fold(0.0, worse)
}
