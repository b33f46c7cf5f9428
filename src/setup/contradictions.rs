//! Finds holds and joints that cannot all be obeyed. Each finding is the index of a joint, and the cause.

use std::collections::HashMap;

use crate::model::{Holder, JointKind, Machine, Model};
use crate::scene::Hold;

type Finding = Option<(usize, String)>;

/// For each member, the lowest that some of the joints connect it with.
pub fn islands(machine: &Machine, connects: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut parents = Vec::from_iter(0..machine.members());
    let root = |parents: &mut [usize], mut member: usize| {
        while parents[member] != member {
            parents[member] = parents[parents[member]];
            member = parents[member];
        }
        member
    };
    for (_, ends) in machine.ends.iter().enumerate().filter(|&(joint, _)| connects(joint)) {
        if let [Some(a), Some(b)] = *ends {
            let [a, b] = [a, b].map(|member| root(&mut parents, member as usize));
            parents[a.max(b)] = a.min(b);
        }
    }
    (0..parents.len()).map(|member| root(&mut parents, member)).collect()
}

/// What an end of a joint keeps to. The world and a fixed ball are held still.
fn hold_of(model: &Model, end: Option<u32>) -> Hold {
    let Some(member) = end else { return [Some(0.0); 3] };
    let is_fixed = model.machine.fixed.binary_search(&member).is_ok();
    model.machine.bodies.get(member as usize).map_or([is_fixed.then_some(0.0); 3], |body| body.hold)
}

/// A joint, from some index on, neither of whose ends it could move.
pub fn between_fixed(model: &Model, first: usize) -> Finding {
    let is_fixed = |end| !hold_of(model, end).contains(&None);
    let joint = (first..model.machine.ends.len()).find(|&joint| model.machine.ends[joint].into_iter().all(is_fixed))?;
    Some((joint, "this joint is between fixed things, so it could move nothing".into()))
}

pub fn find(model: &Model) -> Finding {
    pulled_apart(model).or_else(|| twisted_apart(model, |_| true))
}

/// The same, where only one joint's motor is new.
pub fn of_motor(model: &Model, joint: usize) -> Finding {
    let holders = model.machine.joints[joint].holders;
    twisted_apart(model, |others| others == holders || others == [holders[1], holders[0]])
}

/// Rigid joints that cannot break keep things within reach of each other. So those cannot be held to different velocities.
fn pulled_apart(model: &Model) -> Finding {
    let machine = &model.machine;
    let is_rigid = |joint: usize| {
        let joint = &machine.joints[joint];
        joint.strength.is_none() && matches!(joint.kind, JointKind::Pin { .. } | JointKind::Rod { .. })
    };
    let (islands, mut velocities) = (islands(machine, is_rigid), HashMap::new());
    for (joint, ends) in machine.ends.iter().enumerate().filter(|&(joint, _)| is_rigid(joint)) {
        let island = islands[ends[0]? as usize];
        for (hold, (axis, key)) in
            ends.iter().flat_map(|&end| hold_of(model, end).into_iter().zip(["vx", "vy"].iter().enumerate()))
        {
            let Some(held) = hold else { continue };
            let other = *velocities.entry((island, axis)).or_insert(held);
            if other != held {
                let cause =
                    format!("this joint ties together things that are held to `{key}` = {other} and `{key}` = {held}");
                return Some((joint, format!("{cause}; free one, or give the joint a `strength`")));
            }
        }
    }
    None
}

/// Pins whose motors or limits forbid the spins that holds and other pins enforce.
fn twisted_apart(model: &Model, counts: impl Fn([Holder; 2]) -> bool) -> Finding {
    let machine = &model.machine;
    let pins = machine.joints.iter().zip(&machine.ends).enumerate();
    let pins = pins.filter(|(_, (joint, _))| joint.strength.is_none() && counts(joint.holders));
    // For each two holders: where the first is pinned, and the spin against the second that they must have.
    let mut known = HashMap::<[Holder; 2], (glam::DVec2, Option<f64>)>::new();
    for (index, (joint, ends)) in pins {
        let JointKind::Pin { motor, limits } = joint.kind else { continue };
        let [first, second] = ends.map(|end| hold_of(model, end));
        let lower = usize::from(joint.holders[1] != Holder::World && joint.holders[1] < joint.holders[0]);
        let (at, sign) = (joint.at[lower], [1.0, -1.0][lower]);
        let (first_pin, enforced) = known.entry([joint.holders[lower], joint.holders[1 - lower]]).or_insert((at, None));
        let is_apart = |offset: glam::DVec2| offset.length() > 1e-6 * joint.reach;
        let is_held_in_place = joint.holders[1] == Holder::World && !first[..2].contains(&None);
        let demands = [
            (first[2].zip(second[2]).map(|(a, b)| a - b), "the holds"),
            (is_apart(at - *first_pin).then_some(0.0), "a second pin"),
            ((is_held_in_place && is_apart(at)).then_some(0.0), "a pin beside a held centre"),
            (motor.filter(|it| it.max_torque.is_none_or(|it| it > 0.0)).map(|it| it.spin), "its motor"),
        ];
        for (spin, what) in demands.into_iter().filter_map(|(spin, what)| Some((sign * spin?, what))) {
            let other = *enforced.get_or_insert(spin);
            if other != spin {
                let [spin, other] = [spin, other].map(|it| sign * it + 0.0);
                return Some((
                    index,
                    format!("{what} would turn this pin at {spin} rad/s, but it is already bound to {other} rad/s"),
                ));
            }
        }
        let is_forced = demands[0].0.is_some_and(|it| it != 0.0)
            || motor.is_some_and(|it| it.max_torque.is_none() && it.spin != 0.0);
        if limits.is_some() && is_forced {
            return Some((
                index,
                "a held spin, or a motor with no `max_torque`, would force this pin past its `limits`".into(),
            ));
        }
    }
    None
}
