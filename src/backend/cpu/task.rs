//! What the task that steps one tile reads, what it may write, and what it reports.

use glam::DVec2;

use super::balls::{Bank, Cold, Record, Tag};
use super::{lanes::Row, lists::Tile, params::Params, rounding::Dither};
use crate::model::{Ball, Model, Walls};
use crate::{dynamics::RawEvent, scene::Arcade};

/// What all tiles read.
pub struct Step<'a> {
    pub model: &'a Model,
    pub params: &'a Params,
    pub bank: &'a Bank,
    pub tags: &'a [Tag],
    pub extras: &'a [Row],
    pub walls: &'a Walls,
    /// How many steps came before.
    pub number: u64,
    /// Whether some of the listed balls are gone.
    pub has_gone: bool,
    /// The skin that the lists were made with, in metres.
    pub skin: f64,
    pub dither: Dither,
    /// The arcade rule, if one of its frames ends with this step.
    pub frame_end: Option<Arcade>,
}

/// What one tile writes. The slices that a scene does not use are empty.
pub struct Share<'a> {
    /// The index of its first ball.
    pub first: usize,
    pub tile: &'a mut Tile,
    pub records: &'a mut [Record],
    pub seconds: &'a mut [Row],
    pub cold: &'a mut [Cold],
    pub orientations: &'a mut [Row],
    /// In a scene with bodies: the force and the torque on each ball, and how near a wall may be to its centre.
    pub loads: &'a mut [Row],
}

/// What a step leaves for the stepper to do.
#[derive(Default)]
pub struct Outcome {
    /// The lists may now miss a neighbour.
    pub has_strayed: bool,
    /// The lowest id among the balls that have run away.
    pub culprit: Option<u32>,
    /// The indices and travels of the balls that go too far for their low words, and have yet to be moved.
    pub leaps: Vec<(usize, DVec2)>,
    pub events: Vec<RawEvent>,
}

impl Outcome {
    pub fn blame(&mut self, id: u32) {
        self.culprit = Some(self.culprit.map_or(id, |other| other.min(id)));
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.has_strayed |= other.has_strayed;
        other.culprit.into_iter().for_each(|id| self.blame(id));
        self.leaps.extend(other.leaps);
        self.events.extend(other.events);
        self
    }
}

impl Step<'_> {
    /// As much of one ball as the swept test and an impact read.
    pub fn ball(&self, index: usize) -> Ball {
        let (space, tag, Record { place, motion }) = (&self.model.space, &self.tags[index], &self.bank.records[index]);
        Ball {
            position: space.wrap(tag.position(place, space)),
            radius: f64::from(place.radius) * space.quantum,
            velocity: DVec2::new(motion[0].into(), motion[1].into()),
            id: tag.id,
            material: tag.material,
            ..Ball::default()
        }
    }
}
