//! Builds a machine, or changes one. A draft holds a model and a state while members and joints come and go, and then numbers them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::{f64::consts::TAU, sync::Arc};

use glam::DVec2;

use super::contradictions;
use crate::dynamics::bar_contacts::BarContact;
use crate::dynamics::joint::{JOINT_SPRING, JointState, Pose};
use crate::dynamics::machine::{Gauge, MachineState};
use crate::dynamics::neighbours::close_pairs;
use crate::model::{Ball, Blueprint, Holder, Joint, JointKind, Machine, MemberBody, Model, wrap_angle};
use crate::scene::{self, Bond, Coupling, Hold, Place, Target, limits, unknown};
use crate::{Result, state::State};

/// A rigid joint may give way by this share of its length, or of the size of what it holds.
const MOST_SAG: f64 = 0.005;
/// A rigid rod's `length` may differ from the distance of its ends by this share, as it does when saved under load.
const MOST_MISFIT: f64 = 0.03;
/// Two balls of a fill are bonded if the gap between them is under this share of the smaller radius.
const BOND_GAP: f64 = 0.5;

pub struct Draft {
    pub model: Model,
    pub state: State,
    /// By their numbers.
    bodies: BTreeMap<u32, (MemberBody, Gauge)>,
    joints: Vec<(Joint, JointState, Place)>,
    ball_names: BTreeMap<String, u32>,
    body_names: HashMap<String, u32>,
    /// Each with its body's number. Its segment counts from that body's first.
    contacts: Vec<(u32, BarContact)>,
    /// What to blame for an error that is no one joint's.
    place: Place,
}

impl Draft {
    /// Takes a machine apart, and leaves out what has gone or broken. A broken pin between two bodies stays, with no name, since their bars
    /// may still overlap.
    pub fn of(model: &Model, mut state: State, place: Place) -> Self {
        let (machine, MachineState { joints, gauges, contacts }) = (&model.machine, std::mem::take(&mut state.machine));
        let bodies = machine.bodies.iter().zip(gauges).filter(|(own, _)| state.body(own.number).is_some());
        let bodies = BTreeMap::from_iter(bodies.map(|(own, gauge)| (own.number, (own.clone(), gauge))));
        let is_hinge =
            |it: &Joint| matches!((it.kind, it.holders), (JointKind::Pin { .. }, [Holder::Body(_), Holder::Body(_)]));
        let joints = machine.joints.iter().zip(joints).filter(|(joint, state)| !state.is_gone || is_hinge(joint));
        let kept = |(joint, state): (&Joint, JointState)| {
            (Joint { name: joint.name.clone().filter(|_| !state.is_gone), ..joint.clone() }, state, place.clone())
        };
        let contacts = contacts.into_iter().map(|contact| {
            let owner = machine.owner_of(contact.segment) as usize;
            let segment = contact.segment - machine.first_segments[owner];
            (machine.bodies[owner].number, BarContact { segment, ..contact })
        });
        let mut draft = Self {
            joints: joints.map(kept).collect(),
            body_names: bodies.values().filter_map(|(own, _)| Some((own.name.clone()?, own.number))).collect(),
            ball_names: machine.ball_names.clone(),
            contacts: contacts.collect(),
            model: model.clone(),
            bodies,
            state,
            place,
        };
        draft.forget_the_gone();
        draft
    }

    fn forget_the_gone(&mut self) {
        let joints = std::mem::take(&mut self.joints).into_iter();
        self.joints = joints.filter(|(joint, ..)| joint.holders.iter().all(|&it| self.pose(it).is_some())).collect();
        self.ball_names.retain(|_, id| self.state.index_of(*id).is_some());
        self.contacts.retain(|(number, _)| self.bodies.contains_key(number));
    }

    /// The names of its bodies, and of its joints.
    pub fn names(&self) -> [HashSet<&str>; 2] {
        let of_joints = self.joints.iter().filter_map(|(joint, ..)| joint.name.as_deref());
        [self.body_names.keys().map(String::as_str).collect(), of_joints.collect()]
    }

    pub fn name_ball(&mut self, name: &str, id: u32) {
        self.ball_names.insert(name.into(), id);
    }

    /// Makes a body of the state a member, unless it is one.
    fn enlist(&mut self, number: u32, material: u8) -> &mut (MemberBody, Gauge) {
        let body = self.state.body(number).copied().unwrap_or_default();
        let new = MemberBody { number, shape: body.shape, first_id: body.first_id, material, ..MemberBody::default() };
        self.bodies.entry(number).or_insert((new, Gauge::default()))
    }

    /// Takes up a body of the state, if it is one that a machine must know of.
    pub fn add_body(&mut self, number: u32, assembly: &scene::Assembly, listed: Option<&scene::Body>) -> Result<()> {
        let (name, hold) = listed.map_or((None, [None; 3]), |it| (it.name.as_deref().map(String::from), it.hold));
        if name.is_none() && hold == [None; 3] && assembly.bars.is_empty() {
            return Ok(());
        }
        if let Some(name) = &name
            && self.body_names.insert(name.clone(), number).is_some()
        {
            return Err(assembly.place.error(format!("a body is already called {name:?}")));
        }
        let angle = listed.map_or(0.0, |it| it.angle);
        let (own, gauge) = self.enlist(number, assembly.material as u8);
        (own.name, own.hold, gauge.laps) = (name, hold, ((angle - wrap_angle(angle)) / TAU).round() as i32);
        Ok(())
    }

    /// Takes a body away, with its balls and its joints.
    pub fn remove_body(&mut self, number: u32) {
        let state = &mut self.state;
        let parts = state.body(number).map_or(0..0, |body| state.parts_of(body));
        let ids = Vec::from_iter(state.balls.drain(parts).map(|ball| ball.id));
        state.tally.removed += ids.len() as u64;
        state.forget_contacts(|id| ids.binary_search(&id).is_ok());
        state.bodies.retain(|body| body.number != number);
        self.body_names.retain(|_, it| *it != number);
        self.bodies.remove(&number);
        self.forget_the_gone();
    }

    pub fn remove_joint(&mut self, name: &str) {
        self.joints.retain(|(joint, ..)| joint.name.as_deref() != Some(name));
    }

    fn pose(&self, holder: Holder) -> Option<Pose> {
        self.state.pose(&self.model, holder)
    }

    fn holder(&mut self, target: &Target) -> std::result::Result<Holder, String> {
        let id = match target {
            Target::Id(id) => *id,
            Target::Name(name) => match (self.ball_names.get(name), self.body_names.get(name)) {
                (Some(_), Some(_)) => return Err(format!("both a ball and a body are called {name:?}")),
                (Some(&id), None) => id,
                (None, Some(&number)) => return Ok(Holder::Body(number)),
                (None, None) => {
                    let cause = unknown("ball or body", name, self.ball_names.keys().chain(self.body_names.keys()));
                    return Err(format!("{cause}. To tie a thing to a wall or the world, name that thing alone"));
                }
            },
        };
        let ball = self.state.balls[self.state.index_of(id).ok_or_else(|| format!("no ball has the id {id}"))?];
        ball.body.into_iter().for_each(|number| _ = self.enlist(number, ball.material));
        Ok(Holder::of(&ball))
    }

    pub fn add_joint(&mut self, listed: &scene::Joint) -> Result<()> {
        let joint = self.joint(listed).map_err(|cause| listed.place.error(cause))?;
        self.joints.push((joint, JointState::default(), listed.place.clone()));
        Ok(())
    }

    fn joint(&mut self, listed: &scene::Joint) -> std::result::Result<Joint, String> {
        let holders =
            [self.holder(&listed.first)?, listed.second.as_ref().map_or(Ok(Holder::World), |it| self.holder(it))?];
        if holders[0] == holders[1] {
            return Err("a joint needs two different things, and these are one".into());
        }
        let (space, poses) = (self.model.space, holders.map(|it| self.pose(it).unwrap_or(Pose::WORLD)));
        let point = |at: Option<DVec2>, end: usize| at.map_or(poses[end].position, |at| at - space.origin);
        let (points, kind) = match listed.coupling {
            Coupling::Pin { at, motor, limits } => ([point(at, 0); 2], JointKind::Pin { motor, limits }),
            Coupling::Rod { at, length, stiffness, damping } => {
                let points = [0, 1].map(|end| point(at[end], end));
                let apart = space.offset(space.wrap(points[1]), space.wrap(points[0])).length();
                let length = length.unwrap_or(apart);
                if space.period().to_array().iter().any(|&side| side > 0.0 && length > 0.45 * side) {
                    return Err("a rod must be shorter than 0.45 of a periodic side of the world".into());
                }
                if stiffness.is_none() && length.min(apart) < 1e-3 * space.smallest_radius {
                    return Err("this rod has no length; to hold two things at one point, use a pin".into());
                }
                if stiffness.is_none() && (length - apart).abs() > MOST_MISFIT * length {
                    return Err(format!("a rigid rod of `length` {length} cannot join ends that are {apart} apart"));
                }
                (
                    points,
                    stiffness.map_or(JointKind::Rod { length }, |stiffness| JointKind::Spring {
                        length,
                        stiffness,
                        damping,
                    }),
                )
            }
            Coupling::Bond { stiffness } if holders.iter().all(|it| matches!(it, Holder::Ball(_))) => {
                let ([a, b], offset) = (poses.map(|it| it.extent), space.offset(poses[0].position, poses[1].position));
                ([poses[0].position + offset * a / (a + b); 2], JointKind::Bond { radius: a.min(b), stiffness })
            }
            Coupling::Bond { .. } => return Err("a bond joins two single balls; for bodies, use a pin".into()),
        };
        let at = [0, 1].map(|end| match holders[end] {
            Holder::World => space.snap(points[end]),
            _ => {
                DVec2::from_angle(-poses[end].angle).rotate(space.offset(poses[end].position, space.wrap(points[end])))
            }
        });
        let arm = if holders[1] == Holder::World { at[0].length() } else { at[0].length().max(at[1].length()) };
        let most = limits::BODY_SPAN * space.smallest_radius;
        if arm > most || at[1].abs().max_element() > limits::WORLD_SPAN * space.smallest_radius {
            return Err(format!(
                "`at` lies too far from what it holds; the limit is {} smallest radii",
                limits::BODY_SPAN
            ));
        }
        Ok(Joint {
            name: listed.name.as_deref().map(Into::into),
            angle: wrap_angle(poses[0].angle - poses[1].angle),
            strength: listed.strength,
            reach: poses[0].extent.max(poses[1].extent) + arm,
            agility: poses[0].inverse_inertia + poses[1].inverse_inertia,
            holders,
            kind,
            at,
        })
    }

    /// Bonds the neighbours among some balls of the state.
    pub fn add_bonds(&mut self, indices: std::ops::Range<usize>, bond: Bond, place: &Place) -> Result<()> {
        let (balls, space) = (&self.state.balls[indices], self.model.space);
        let margin = BOND_GAP * balls.iter().map(|ball| ball.radius).fold(0.0, f64::max);
        let are_near = |[a, b]: &[&Ball; 2]| {
            space.offset(a.position, b.position).length() - a.radius - b.radius < BOND_GAP * a.radius.min(b.radius)
        };
        let pairs = close_pairs(balls, &space, margin).into_iter().map(|pair| pair.map(|it| &balls[it as usize]));
        let pairs = Vec::from_iter(pairs.filter(are_near).map(|pair| pair.map(|ball| Target::Id(ball.id))));
        if pairs.is_empty() && balls.len() > 1 {
            return Err(
                place.error("no two balls of this fill are near enough to bond; pack them with pattern = \"hex\"")
            );
        }
        check_count(self.joints.len() + pairs.len(), place)?;
        let (coupling, strength) = (Coupling::Bond { stiffness: bond.stiffness }, bond.strength);
        pairs.into_iter().try_for_each(|[first, second]| {
            self.add_joint(&scene::Joint {
                name: None,
                first,
                second: Some(second),
                coupling,
                strength,
                place: place.clone(),
            })
        })
    }

    /// Numbers the members, and checks that all fits together. The joints from some index on are new.
    pub fn finish(self, first_new: usize) -> Result<(Model, State)> {
        let Self { mut model, mut state, bodies, joints, ball_names, contacts, place, .. } = self;
        check_count(joints.len(), joints.last().map_or(&place, |it| &it.2))?;
        let (bodies, gauges) = bodies.into_values().unzip();
        let (joints, (states, places)): (_, (Vec<_>, Vec<_>)) = joints.into_iter().map(|(a, b, c)| (a, (b, c))).unzip();
        let mut machine = Machine::new(Blueprint { bodies, joints, ball_names, ..Blueprint::default() }, &model.shapes);
        if let Some(index) = (0..places.len())
            .find(|&it| machine.joints[it].name.as_ref().is_some_and(|name| machine.joint_names[name] != it))
        {
            return Err(places[index].error("another joint has this name"));
        }
        if machine.segments() > limits::BAR_SEGMENTS {
            return Err(place.error(format!("the bars have more than the limit of {} segments", limits::BAR_SEGMENTS)));
        }
        let contacts = contacts.into_iter().filter_map(|(number, contact)| {
            let first = machine.first_segments[machine.member(Holder::Body(number))? as usize];
            Some(BarContact { segment: first + contact.segment, ..contact })
        });
        state.machine = MachineState { joints: states, gauges, contacts: contacts.collect() };
        let is_fixed = |&id: &u32| state.index_of(id).is_some_and(|index| state.balls[index].fixed);
        let balls = machine.balls.iter().zip(machine.bodies.len() as u32..);
        machine.blueprint.fixed = balls.filter(|(id, _)| is_fixed(id)).map(|(_, member)| member).collect();
        model.stats.has_extras |= machine.has_balls();
        model.machine = Arc::new(machine);

        let refusal = contradictions::between_fixed(&model, first_new).or_else(|| contradictions::find(&model));
        if let Some((joint, cause)) = refusal {
            return Err(places[joint].error(cause));
        }
        let (sag, frequencies) = demands(&model, &state.poses(&model));
        machine = Arc::unwrap_or_clone(std::mem::take(&mut model.machine));
        (machine.blueprint.sag, machine.blueprint.frequencies) = (sag, frequencies);
        model.machine = Arc::new(machine);
        Ok((model, state))
    }

    pub fn joint_count(&self) -> usize {
        self.joints.len()
    }
}

/// Gives the held bodies the motion that they are to keep.
pub fn start_held(model: &Model, state: &mut State, holds: impl Iterator<Item = (u32, Hold)>) {
    for (number, hold) in holds.filter(|(_, hold)| *hold != [None; 3]) {
        let rank = state.bodies.partition_point(|body| body.number < number);
        let parts = state.parts_of(&state.bodies[rank]);
        let body = &mut state.bodies[rank];
        body.keep(hold);
        body.seat(model.shape(body), &mut state.balls[parts], &model.space);
    }
}

fn check_count(joints: usize, place: &Place) -> Result<()> {
    if joints <= limits::JOINTS {
        return Ok(());
    }
    Err(place.error(format!("{joints} joints and bonds is more than the limit of {}", limits::JOINTS)))
}

/// What the joints ask of the step: [`Blueprint::sag`] and [`Blueprint::frequencies`].
fn demands(model: &Model, poses: &[Option<Pose>]) -> (f64, [f64; 2]) {
    let machine = &model.machine;
    // At worst, one joint bears all that hangs together with it.
    let islands = contradictions::islands(machine, |_| true);
    let mut masses = vec![0.0; poses.len() + 1];
    for (pose, &island) in poses.iter().zip(&islands) {
        masses[island] += pose.filter(|it| it.inverse_mass > 0.0).map_or(0.0, |it| 1.0 / it.inverse_mass);
    }
    let (mut sag, mut squares) = (0.0f64, [0.0f64; 2]);
    for (index, joint) in machine.joints.iter().enumerate() {
        let (Some((ends, span)), [Some(first), second]) = (model.span(index, poses), machine.ends[index]) else {
            continue;
        };
        let borne = masses[islands[first as usize]].max(second.map_or(0.0, |it| masses[islands[it as usize]]));
        let mut note_rigid =
            |size: f64| sag = sag.max(borne * span.mobility(|_| 0.0) / (JOINT_SPRING * MOST_SAG * size));
        match joint.kind {
            JointKind::Pin { .. } => {
                note_rigid(ends.iter().map(|it| it.extent).filter(|&it| it > 0.0).fold(f64::MAX, f64::min))
            }
            JointKind::Rod { length } => note_rigid(length),
            JointKind::Spring { stiffness, .. } => {
                squares[0] = squares[0].max(stiffness * span.mobility(DVec2::length_squared))
            }
            JointKind::Bond { radius, stiffness } => {
                squares[1] =
                    squares[1].max(stiffness * span.mobility(|arm| arm.length_squared() + radius * radius / 3.0))
            }
        }
    }
    (sag, squares.map(f64::sqrt))
}
