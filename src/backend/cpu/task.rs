//! What the task that steps one tile reads, what it may write, and what it reports.

use fearless_simd::Level;
use glam::{DVec2, DVec3, I64Vec2, Vec2};

use super::balls::{ASLEEP, Balls, Bank, Block, CALM, Constants, Record, Roster, Tag, record_at};
use super::{lanes::LANES, lanes::Row, params::Params, pulls::Pulls, rounding::Dither};
use crate::model::{Ball, Body, Model, Rest, Walls, sleep::SleepLimits, zones::Nearby};
use crate::{dynamics::RawEvent, scene::Arcade};

/// What no step changes, and the walls as they are in the next one.
#[derive(Clone, Copy)]
pub struct Setting<'a> {
    pub level: Level,
    pub model: &'a Model,
    pub params: &'a Params,
    pub walls: &'a Walls,
}

/// What all tiles read.
#[derive(Clone, Copy)]
pub struct World<'a> {
    pub level: Level,
    pub model: &'a Model,
    pub params: &'a Params,
    pub walls: &'a Walls,
    pub bank: &'a Bank,
    pub rosters: &'a [Roster],
    pub coarse_shift: u32,
    pub tags: &'a [Tag],
    pub constants: &'a [Constants],
    pub extras: &'a [Row],
}

pub struct Step<'a> {
    pub world: World<'a>,
    /// How many steps came before.
    pub number: u64,
    pub dither: Dither,
    pub pulls: Pulls<'a>,
    /// The arcade rule, if one of its frames ends with this step.
    pub frame_end: Option<Arcade>,
    pub sleep: Option<SleepLimits>,
    /// Whether some wall moves, or differs from what it was in the last step.
    pub has_restless_walls: bool,
}

/// The new state of one tile's balls. The slices that a scene does not use are empty.
pub struct Share<'a> {
    /// The index of its first ball.
    pub first: usize,
    pub blocks: &'a mut [Block],
    pub seconds: &'a mut [Row],
    pub orientations: &'a mut [Row],
}

/// What a step leaves for the stepper to do.
#[derive(Default)]
pub struct Outcome {
    /// How many tiles have listed their pairs anew.
    pub new_lists: usize,
    /// The lowest id among the balls that have run away.
    pub culprit: Option<u32>,
    /// The indices and travels of the balls that go too far for their low words, and have yet to be moved.
    pub leaps: Vec<(usize, DVec2)>,
    /// The bodies that do so or bounce off a wall, as they are to be, each with the index of its first part.
    pub jumps: Vec<(usize, Body)>,
    /// The balls that some zones act on: each one's index, where it was before the step, and those zones.
    pub passages: Vec<(usize, DVec2, Nearby)>,
    /// For each part of one of the machine's bodies: its index, the member, and the load that its contacts put on that.
    pub felt: Vec<(usize, usize, DVec3)>,
    pub events: Vec<RawEvent>,
}

impl Outcome {
    pub fn blame(&mut self, id: u32) {
        self.culprit = Some(self.culprit.map_or(id, |other| other.min(id)));
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.new_lists += other.new_lists;
        other.culprit.into_iter().for_each(|id| self.blame(id));
        self.leaps.extend(other.leaps);
        self.jumps.extend(other.jumps);
        self.passages.extend(other.passages);
        self.felt.extend(other.felt);
        self.events.extend(other.events);
        self
    }
}

impl<'a> World<'a> {
    pub fn new(Setting { level, model, params, walls }: Setting<'a>, balls: &'a Balls) -> Self {
        let Balls { bank, tags, constants, rosters, extras, coarse_shift, .. } = balls;
        Self { level, model, params, walls, bank, tags, constants, rosters, extras, coarse_shift: *coarse_shift }
    }

    #[inline(always)]
    pub fn record(&self, index: usize) -> Record {
        record_at(&self.bank.blocks, index)
    }

    /// Where a ball is. That is not wrapped over a periodic edge that it has crossed of late.
    #[inline(always)]
    pub fn quanta(&self, index: usize) -> I64Vec2 {
        self.rosters[index / LANES].quanta(&self.bank.blocks[index / LANES], index % LANES, self.coarse_shift)
    }

    #[inline]
    pub fn position(&self, index: usize) -> DVec2 {
        self.quanta(index).as_dvec2() * self.model.space.quantum
    }

    #[inline]
    pub fn radius(&self, index: usize) -> f64 {
        f64::from(self.constants[index / LANES].radius[index % LANES]) * self.model.space.quantum
    }

    /// As much of one ball as the swept test, the contact law and a body read.
    pub fn ball(&self, index: usize) -> Ball {
        let (tag, second) = (&self.tags[index], self.bank.seconds.get(index).copied().unwrap_or_default());
        let turning = Vec2::from_slice(&second).as_dvec2();
        Ball {
            position: self.model.space.wrap(self.position(index)),
            radius: self.radius(index),
            velocity: Vec2::from(self.record(index).velocity).as_dvec2(),
            spin: self.record(index).spin.into(),
            inverse_mass: self.constants[index / LANES].inverse_mass[index % LANES].into(),
            lever: if tag.body.is_some() { turning } else { DVec2::ZERO },
            roll: if tag.body.is_some() { DVec2::ZERO } else { turning },
            inverse_roll_mass: second[2].max(0.0).into(),
            rest: Rest::from_number((self.record(index).flags & (CALM | ASLEEP)) as u32),
            id: tag.id,
            material: tag.material,
            fixed: tag.fixed,
            body: tag.body,
            ..Ball::default()
        }
    }
}
