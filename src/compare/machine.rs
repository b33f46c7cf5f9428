//! The machine's share of a lockstep: what rounding can explain for each member, its errors, and where its laws jump.

use std::collections::HashSet;

use glam::DVec2;

use super::rounding::{arm_slack, is_on_a_jump, overlap_slack, through_contact};
use super::{ROUNDINGS, worse};
use crate::contact::Touch;
use crate::dynamics::bar_contacts::{meetings, near_pieces};
use crate::dynamics::joint::{JOINT_SPRING, MENDING_TIME, MOST_MENDING, Pose};
use crate::model::{JointKind, Model, Walls, wrap_angle};
use crate::state::State;

/// What stands for a member among the ids of balls.
pub fn key(member: usize) -> u32 {
    u32::MAX - member as u32
}

/// The speed that a unit of impulse at its rim gives its rim, and how fast that rim can be.
fn mobility_and_speed(pose: &Pose) -> [f64; 2] {
    let Pose { inverse_mass, inverse_inertia, extent, velocity, spin, .. } = *pose;
    [inverse_mass + inverse_inertia * extent * extent, velocity.length() + extent * spin.abs()]
}

/// Each place where a bar comes within some slack of a wall or another bar: the members, and the contact.
fn bar_touches(model: &Model, state: &State, walls: &Walls, slack: f64) -> Vec<([Option<usize>; 2], Touch)> {
    let mut touches = Vec::new();
    for [segment, piece] in near_pieces(model, walls, slack) {
        let bar = &walls.bars[segment as usize];
        let old = Vec::from_iter(state.machine.contacts.iter().filter(|it| it.segment == segment).copied());
        let members = [Some(bar), walls.bar(piece as usize)].map(|bar| bar.map(|it| it.member as usize));
        for meeting in meetings(bar, walls, piece as usize, slack) {
            touches.extend(
                meeting.give(bar, walls, model).map(|give| (members, meeting.touch(bar, walls, model, give, &old))),
            );
        }
    }
    touches
}

/// For each member, the error in the velocity of its rim that rounding can explain. This adds to what is `allowed` to the balls of the
/// first state, where the machine passes an error on to them.
pub fn allowances(model: &Model, states: &[State], allowed: &mut [f64]) -> Vec<f64> {
    let (machine, first, dt) = (&model.machine, &states[0], model.law.time_step);
    let mut of_members = vec![0.0; machine.members()];
    let members = Vec::from_iter(first.balls.iter().map(|ball| machine.member_of(ball).map(|it| it as usize)));
    members.iter().zip(&*allowed).for_each(|(member, &own)| member.iter().for_each(|&it| of_members[it] = own));
    for (taken, state) in states[..states.len() - 1].iter().enumerate().filter(|_| !machine.is_empty()) {
        let (poses, walls, earlier) = (state.poses(model), state.walls(model), of_members.clone());
        let (slack, of) = (overlap_slack(model, taken as u64), |member: usize| {
            poses[member].as_ref().map_or([0.0; 2], mobility_and_speed)
        });
        for ball in &state.balls {
            for (found, touch) in
                state.wall_touches(model, ball, &walls).filter(|(it, _)| walls.bar(it.piece).is_some())
            {
                let member = walls.bar(found.piece).map_or(0, |bar| bar.member as usize);
                let speeds = of(member)[1] + ball.velocity.length() + ball.radius * ball.spin.abs();
                of_members[member] += through_contact(model, &touch, of(member)[0], speeds, slack);
                first.index_of(ball.id).into_iter().for_each(|index| allowed[index] += earlier[member]);
            }
        }
        for (members, touch) in bar_touches(model, state, &walls, 0.0) {
            let both = || members.into_iter().flatten();
            let (speeds, passed) = (both().map(|it| of(it)[1]).sum::<f64>(), both().map(|it| earlier[it]).sum::<f64>());
            // A peg is found in `f32`, from its centre.
            let slack = slack + ROUNDINGS * model.space.size.length() * f64::from(members[1].is_none()) / 16.0;
            let speeds = speeds + touch.slide_speed.abs();
            both().for_each(|it| of_members[it] += through_contact(model, &touch, of(it)[0], speeds, slack) + passed);
        }
        for (index, (joint, past)) in machine.joints.iter().zip(&state.machine.joints).enumerate() {
            let Some((ends, span)) = model.span(index, &poses).filter(|_| !past.is_gone) else { continue };
            let both = || machine.ends[index].into_iter().flatten().map(|it| it as usize).zip(0..);
            let gap = 2.0 * slack
                + 2.0 * model.space.quantum
                + ROUNDINGS * (span.gap.length() + joint.reach * (1.0 + past.angle.abs()));
            let speeds = ends.iter().map(|it| it.velocity.length() + joint.reach * it.spin.abs()).sum::<f64>();
            let passed =
                ROUNDINGS * (speeds + joint.motor_speed(dt)) + both().map(|(member, _)| earlier[member]).sum::<f64>();
            let (loads, _) = joint.act(&mut past.clone(), ends, &span, dt);
            for (member, end) in both() {
                let (mobility, count) = (of(member)[0], f64::from(machine.joint_counts[member]));
                let leverage = mobility / ends[end].inverse_mass.max(f64::MIN_POSITIVE);
                let by_gap = match joint.kind {
                    JointKind::Spring { stiffness, .. } | JointKind::Bond { stiffness, .. } => {
                        stiffness * gap * mobility * dt
                    }
                    _ => JOINT_SPRING * (dt / MENDING_TIME).min(MOST_MENDING) * gap / dt * leverage,
                };
                let arm = joint.at[end].length() / ends[end].extent;
                let load =
                    (loads[end].truncate().length() + past.load) * (1.0 + arm) + loads[end].z.abs() / ends[end].extent;
                of_members[member] += by_gap + passed * leverage.sqrt() / count + ROUNDINGS * load * mobility * dt;
            }
        }
        for (member, pose) in poses.iter().enumerate().filter_map(|(member, pose)| Some((member, pose.as_ref()?))) {
            let thrust = machine.bodies.get(member).map_or(0.0, |own| model.shapes[own.shape as usize].thrust());
            // The CPU stepper rounds each load to a small share of the force of one quantum.
            let grain = 1e-3 * model.law.stiffness * model.space.quantum;
            let [mobility, speed] = mobility_and_speed(pose);
            of_members[member] += ROUNDINGS * (0.25 * speed + (4.0 * model.steady_pull() + thrust * mobility) * dt)
                + grain * mobility * dt;
        }
    }
    members.iter().zip(allowed).for_each(|(member, own)| member.iter().for_each(|&it| *own += of_members[it]));
    of_members
}

/// For each member, its errors in velocity, spin, position, angle and what it remembers, over what is allowed.
pub fn errors(model: &Model, steps: u64, [expected, tested]: [&State; 2], allowed: &[f64]) -> Vec<[f64; 6]> {
    let (machine, dt, steps) = (&model.machine, model.law.time_step, steps as f64);
    let (poses, found) = (expected.poses(model), tested.poses(model));
    let of_member = |(member, &allowed): (usize, &f64)| match (poses[member], found[member]) {
        (Some(a), Some(b)) if member < machine.bodies.len() => {
            let [gauge, other] = [expected, tested].map(|it| it.machine.gauges[member]);
            let of_load = (gauge.load - other.load)
                * glam::DVec3::new(a.inverse_mass, a.inverse_mass, a.inverse_inertia * a.extent);
            let turned = wrap_angle(a.angle - b.angle).abs()
                + if gauge.laps == other.laps || a.angle * b.angle < 0.0 { 0.0 } else { 1.0 };
            let moved = model.space.offset(a.position, b.position).length();
            [
                a.velocity.distance(b.velocity) / allowed,
                a.extent * (a.spin - b.spin).abs() / allowed,
                moved / (1.5 * steps * model.space.quantum + arm_slack(model) + allowed * steps * dt),
                turned / (2e-9 * steps + allowed * steps * dt / a.extent),
                0.0,
                of_load.length() * dt / allowed,
            ]
        }
        (a, b) => [if a.is_some() == b.is_some() { 0.0 } else { f64::INFINITY }; 6],
    };
    let mut errors = Vec::from_iter(allowed.iter().enumerate().map(of_member));
    // An error in a joint's force counts by the error in velocity that it would cause in the next step.
    for (ends, (a, b)) in machine.ends.iter().zip(expected.machine.joints.iter().zip(&tested.machine.joints)) {
        for (member, pose) in ends.iter().flatten().filter_map(|&it| Some((it as usize, poses[it as usize]?))) {
            let torque = (a.motor - b.motor).abs() + (a.stop - b.stop).abs();
            let force = a.force.distance(b.force) + (a.load - b.load).abs() + torque / pose.extent;
            let error = if a.is_gone == b.is_gone {
                force * pose.inverse_mass * dt / (2.0 * allowed[member] + 1e-30)
            } else {
                f64::INFINITY
            };
            errors[member][5] = worse(errors[member][5], error);
        }
    }
    errors
}

/// Adds to the `marked` ids those of the members whose laws may jump in the next step, and of all that the machine connects to the
/// ones that were marked `earlier`.
pub fn mark(model: &Model, state: &State, slack: f64, earlier: &HashSet<u32>, marked: &mut HashSet<u32>) {
    let (machine, poses, walls) = (&model.machine, state.poses(model), state.walls(model));
    let was_marked = |member: usize| earlier.contains(&key(member));
    for ball in &state.balls {
        for bar in (walls.first_bar()..walls.len()).filter(|&it| walls.reaches(it, ball.position, ball.radius + slack))
        {
            let member = walls.bar(bar).map_or(0, |bar| bar.member as usize);
            if marked.contains(&ball.id) || was_marked(member) {
                marked.extend([ball.id, key(member)]);
            }
        }
    }
    for (members, touch) in bar_touches(model, state, &walls, slack) {
        if touch.overlap < slack || is_on_a_jump(model, &touch, slack) || members.into_iter().flatten().any(was_marked)
        {
            marked.extend(members.into_iter().flatten().map(key));
        }
    }
    for (index, (joint, past)) in machine.joints.iter().zip(&state.machine.joints).enumerate() {
        let Some((ends, span)) = model.span(index, &poses).filter(|_| !past.is_gone) else { continue };
        let (mut next, members) = (*past, machine.ends[index].into_iter().flatten().map(|it| it as usize));
        let (_, stress) = joint.act(&mut next, ends, &span, model.law.time_step);
        let is_at = |limit: &f64| past.stop == 0.0 && (next.angle - limit).abs() < ROUNDINGS * (1.0 + limit.abs());
        let meets_limit = matches!(joint.kind, JointKind::Pin { limits: Some(limits), .. } if limits.iter().any(is_at));
        if meets_limit
            || joint.strength.is_some_and(|it| (stress / it - 1.0).abs() < 1e-3)
            || members.clone().any(was_marked)
        {
            marked.extend(members.map(key));
        }
    }
    for (member, body) in state.member_bodies(model).into_iter().enumerate() {
        let is_at_edge = |point: DVec2| model.fields.iter().any(|it| it.distance_from_edge(point) < slack);
        marked.extend(body.filter(|it| is_at_edge(it.position)).map(|_| key(member)));
    }
    // A member and its balls are marked together.
    let balls =
        Vec::from_iter(state.balls.iter().filter_map(|ball| Some([ball.id, key(machine.member_of(ball)? as usize)])));
    for _ in 0..2 {
        let more =
            Vec::from_iter(balls.iter().filter(|keys| keys.iter().any(|it| marked.contains(it))).flatten().copied());
        marked.extend(more);
    }
}
