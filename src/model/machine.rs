//! A scene's machine: all of its joints, and the *members* that they hold or that have bars, holds or names.
//!
//! Members are numbered through the bodies and then the balls. Everything else in a scene costs what it would with no machine.

use std::collections::{BTreeMap, HashMap};

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::{Ball, BodyShape};
use crate::scene::{Hold, Motor};

/// All that there is to know of a machine. The rest of [`Machine`] follows from it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Blueprint {
    /// In rising order of number.
    pub bodies: Vec<MemberBody>,
    pub joints: Vec<Joint>,
    pub ball_names: BTreeMap<String, u32>,
    /// The members that are fixed balls, in rising order.
    pub fixed: Vec<u32>,
    /// The most that a rigid joint gives way, as a share of what it may, for each m/s² of gravity and each s² of the step squared.
    pub sag: f64,
    /// The highest frequency, in radians a second, that springs can ring at, and that bonds can.
    pub frequencies: [f64; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MemberBody {
    pub number: u32,
    pub shape: u32,
    pub first_id: u32,
    pub material: u8,
    pub name: Option<String>,
    pub hold: Hold,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Holder {
    World,
    /// By its number.
    Body(u32),
    /// By its id.
    Ball(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub enum JointKind {
    Pin {
        motor: Option<Motor>,
        limits: Option<[f64; 2]>,
    },
    Rod {
        length: f64,
    },
    Spring {
        length: f64,
        stiffness: f64,
        damping: f64,
    },
    /// The `radius` is half of its width.
    Bond {
        radius: f64,
        stiffness: f64,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Joint {
    pub name: Option<String>,
    pub kind: JointKind,
    /// Only the second can be the world.
    pub holders: [Holder; 2],
    /// Each end in its holder's own axes, from its centre of mass or from the world's corner.
    pub at: [DVec2; 2],
    /// The first holder's angle less the second's, when it was made.
    pub angle: f64,
    pub strength: Option<f64>,
    /// How far the larger holder reaches, and the sum of the inverses of their moments of inertia.
    pub reach: f64,
    pub agility: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub blueprint: Blueprint,
    /// The ids of the members that are balls, in rising order.
    pub balls: Vec<u32>,
    /// The members at the ends of each joint. `None` is the world.
    pub ends: Vec<[Option<u32>; 2]>,
    /// How many joints each member has.
    pub joint_counts: Vec<u32>,
    /// Each two members that are pinned together, both ways round and in rising order.
    pub pinned: Vec<[u32; 2]>,
    /// The index of each body and of each joint that has a name.
    pub body_names: HashMap<String, usize>,
    pub joint_names: HashMap<String, usize>,
    /// The indices of the pins that have motors.
    pub motors: Vec<usize>,
    /// For each body, a joint that pins it to the world.
    pub pivots: Vec<Option<u32>>,
    /// For each body, the number of the first segment of its bars; and at the end, how many there are in all.
    pub first_segments: Vec<u32>,
}

impl std::ops::Deref for Machine {
    type Target = Blueprint;

    fn deref(&self) -> &Blueprint {
        &self.blueprint
    }
}

impl Machine {
    /// Every body that a joint holds must be among the blueprint's.
    pub fn new(blueprint: Blueprint, shapes: &[BodyShape]) -> Self {
        let holders = blueprint.joints.iter().flat_map(|joint| joint.holders);
        let mut balls =
            Vec::from_iter(holders.filter_map(|it| if let Holder::Ball(id) = it { Some(id) } else { None }));
        balls.sort_unstable();
        balls.dedup();
        let mut machine = Self { blueprint, balls, first_segments: vec![0], ..Self::default() };
        machine.ends = machine.joints.iter().map(|joint| joint.holders.map(|it| machine.member(it))).collect();
        (machine.joint_counts, machine.pivots) = (vec![0; machine.members()], vec![None; machine.bodies.len()]);
        for ((joint, &ends), index) in machine.blueprint.joints.iter().zip(&machine.ends).zip(0..) {
            ends.into_iter().flatten().for_each(|member| machine.joint_counts[member as usize] += 1);
            machine
                .motors
                .extend(matches!(joint.kind, JointKind::Pin { motor: Some(_), .. }).then_some(index as usize));
            match (joint.kind, ends) {
                (JointKind::Pin { .. }, [Some(a), Some(b)]) => machine.pinned.extend([[a, b], [b, a]]),
                (JointKind::Pin { .. }, [Some(a), None]) if (a as usize) < machine.pivots.len() => {
                    machine.pivots[a as usize].get_or_insert(index);
                }
                _ => {}
            }
        }
        machine.pinned.extend(machine.at_one_hinge(shapes));
        machine.pinned.sort_unstable();
        machine.pinned.dedup();
        machine.body_names =
            machine.bodies.iter().zip(0..).filter_map(|(it, index)| Some((it.name.clone()?, index))).collect();
        machine.joint_names =
            machine.joints.iter().zip(0..).filter_map(|(it, index)| Some((it.name.clone()?, index))).collect();
        for (rank, body) in machine.blueprint.bodies.iter().enumerate() {
            machine.first_segments.push(machine.first_segments[rank] + shapes[body.shape as usize].bars.len() as u32);
        }
        machine
    }

    /// The pairs of bodies with bars that a chain of pins holds at one point, as at the node of a truss.
    fn at_one_hinge(&self, shapes: &[BodyShape]) -> Vec<[u32; 2]> {
        let has_bars =
            |member: u32| self.bodies.get(member as usize).is_some_and(|it| !shapes[it.shape as usize].bars.is_empty());
        let (mut hinges, mut hinge_at) = (Vec::<Vec<_>>::new(), HashMap::new());
        for (joint, &ends) in self.joints.iter().zip(&self.ends) {
            let (JointKind::Pin { .. }, [Some(first), Some(second)]) = (joint.kind, ends) else { continue };
            let sites = [(first, joint.at[0]), (second, joint.at[1])];
            let [mut few, mut many] = sites.map(|(member, at)| {
                let site = (member, at.to_array().map(f64::to_bits));
                *hinge_at.entry(site).or_insert_with(|| {
                    hinges.push(vec![site]);
                    hinges.len() - 1
                })
            });
            if hinges[few].len() > hinges[many].len() {
                (few, many) = (many, few);
            }
            if few != many {
                let moved = std::mem::take(&mut hinges[few]);
                hinge_at.extend(moved.iter().map(|&site| (site, many)));
                hinges[many].extend(moved);
            }
        }
        let mut pairs = Vec::new();
        for sites in hinges.iter().filter(|sites| sites.len() > 2) {
            let members = Vec::from_iter(sites.iter().map(|site| site.0).filter(|&member| has_bars(member)));
            pairs.extend(members.iter().flat_map(|&a| members.iter().map(move |&b| [a, b])));
        }
        pairs
    }

    pub fn members(&self) -> usize {
        self.bodies.len() + self.balls.len()
    }

    pub fn is_empty(&self) -> bool {
        self.members() == 0
    }

    pub fn segments(&self) -> usize {
        self.first_segments.last().map_or(0, |&count| count as usize)
    }

    /// Whether any member is a ball, or has some.
    pub fn has_balls(&self) -> bool {
        !self.balls.is_empty() || self.bodies.iter().any(|body| body.first_id != super::NO_BALL)
    }

    pub fn member(&self, holder: Holder) -> Option<u32> {
        let rank = match holder {
            Holder::World => return None,
            Holder::Body(number) => self.bodies.binary_search_by_key(&number, |body| body.number).ok()?,
            Holder::Ball(id) => self.bodies.len() + self.balls.binary_search(&id).ok()?,
        };
        Some(rank as u32)
    }

    /// The member that a ball is, or is a part of.
    pub fn member_of(&self, ball: &Ball) -> Option<u32> {
        self.member(Holder::of(ball))
    }

    /// A bar touches neither its own body, nor what is or was pinned to that. They overlap at the hinge.
    pub fn are_joined(&self, members: [u32; 2]) -> bool {
        members[0] == members[1] || self.pinned.binary_search(&members).is_ok()
    }

    /// The body that a segment belongs to.
    pub fn owner_of(&self, segment: u32) -> u32 {
        self.first_segments.partition_point(|&first| first <= segment) as u32 - 1
    }

    /// The longest step that suits its joints under some gravity, and the longest that they can bear.
    pub fn longest_steps(&self, gravity: f64) -> [f64; 2] {
        /// A spring's period is then 0.26% short.
        const FINE_PHASE: f64 = 0.25;
        /// This leaves room for the dashpots, and for the contacts between bonded balls.
        const STABLE_PHASE: f64 = 1.2;
        let [of_springs, of_bonds] = self.frequencies;
        let stable = STABLE_PHASE / of_springs.max(of_bonds);
        [stable.min(FINE_PHASE / of_springs).min((self.sag * gravity).powf(-0.5)), stable]
    }

    /// The share of the longest stable step that is left to contacts, if balls also have joints pulling on them.
    pub fn share_of_step(&self) -> f64 {
        let has_balls = |member: u32| self.bodies.get(member as usize).is_none_or(|it| it.first_id != super::NO_BALL);
        if !self.balls.is_empty() || self.ends.iter().flatten().flatten().any(|&it| has_balls(it)) { 0.75 } else { 1.0 }
    }
}

impl Joint {
    /// The fastest that its motor can move a point within some seconds, starting from rest.
    pub fn motor_speed(&self, seconds: f64) -> f64 {
        let JointKind::Pin { motor: Some(motor), .. } = self.kind else { return 0.0 };
        self.reach * motor.spin.abs().min(motor.max_torque.map_or(f64::MAX, |it| it * self.agility * seconds))
    }
}

impl Holder {
    pub fn of(ball: &Ball) -> Self {
        ball.body.map_or(Self::Ball(ball.id), Self::Body)
    }
}
