//! One step of one tile. It reads the old state of all balls, and writes the new one of its own.

use std::cell::RefCell;

use fearless_simd::{Level, Simd, dispatch};
use glam::DVec2;

use super::{
    advance::advance,
    balls::{Bank, Own, Record, Tag},
    contacts::{WallTouches, touch_balls, touch_walls},
    lanes::Row,
    law::APART,
    lists::Tile,
    params::Params,
    rounding::Dither,
    sums::{Sum, Sums},
};
use crate::{
    physics::{ball::Ball, incident::Incident, model::Model, wall_set::Walls},
    scene::Arcade,
    stepper::Fault,
};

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
    /// That of the lists, in metres.
    pub skin: f64,
    pub dither: Dither,
    /// The arcade rule, if one of its frames ends with this step.
    pub frame_end: Option<Arcade>,
    /// The id of the ball that a fault strikes.
    pub victim: u32,
}

/// What one tile writes. The slices that a scene does not use are empty.
pub struct Share<'a> {
    /// The index of its first ball.
    pub first: usize,
    pub tile: &'a mut Tile,
    pub records: &'a mut [Record],
    pub seconds: &'a mut [Row],
    pub owns: &'a mut [Own],
    pub orientations: &'a mut [Row],
    /// For the bodies: the force and the torque on each ball, and how near a wall may be to its centre.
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
    pub incidents: Vec<Incident>,
}

impl Outcome {
    pub fn blame(&mut self, id: u32) {
        self.culprit = Some(self.culprit.map_or(id, |other| other.min(id)));
    }

    pub fn merge(mut self, other: Self) -> Self {
        self.has_strayed |= other.has_strayed;
        other.culprit.into_iter().for_each(|id| self.blame(id));
        self.leaps.extend(other.leaps);
        self.incidents.extend(other.incidents);
        self
    }
}

thread_local! {
    static SCRATCH: RefCell<(Sums, WallTouches)> = RefCell::default();
}

impl Step<'_> {
    /// One of the balls, as far as the swept test and an impact look at it.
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

    pub fn take(&self, level: Level, mut share: Share) -> Outcome {
        SCRATCH.with_borrow_mut(|(sums, touches)| {
            let is_rich = !share.seconds.is_empty();
            let range = share.first..share.first + share.records.len();
            sums.begin(self.params.force_grain);
            touches.find(self, &share.tile.surroundings);
            let victim = self.params.fault.and_then(|_| range.into_iter().find(|&it| self.tags[it].id == self.victim));
            if let Some(victim) = victim.filter(|_| self.params.fault == Some(Fault::Contact)) {
                drop_contact(victim as u32, share.tile, touches);
            }
            if is_rich {
                dispatch!(level, simd => self.in_lanes::<_, true>(simd, &mut share, sums, touches, victim))
            } else {
                dispatch!(level, simd => self.in_lanes::<_, false>(simd, &mut share, sums, touches, victim))
            }
        })
    }

    #[inline(always)]
    fn in_lanes<S: Simd, const RICH: bool>(
        &self,
        simd: S,
        share: &mut Share,
        sums: &mut Sums,
        touches: &mut WallTouches,
        victim: Option<usize>,
    ) -> Outcome {
        let mut incidents = std::mem::take(&mut touches.impacts);
        touch_balls::<S, RICH>(simd, self, share.first, &mut share.tile.pairs, sums, &mut incidents);
        touch_walls::<S, RICH>(simd, self, share.first, touches, &mut share.tile.surroundings, sums);
        match victim.map(|index| index - share.first).zip(self.params.fault) {
            Some((rank, Fault::Nan)) => sums.main[rank].0[0] = f64::NAN,
            Some((rank, Fault::Torque)) => {
                sums.main[rank].0[2] = 0.0;
                sums.tumbles[rank] = Sum::default();
            }
            _ => {}
        }
        advance::<S, RICH>(simd, self, share, sums, Outcome { incidents, ..Outcome::default() })
    }
}

/// The fault that loses one of a ball's contacts. A pair stays lost until the next rebuild.
#[cold]
fn drop_contact(victim: u32, tile: &mut Tile, touches: &mut WallTouches) {
    let pairs = &mut tile.pairs;
    let is_its = |pair: &usize| pairs.ends(*pair).contains(&victim) && pairs.history(*pair)[2] != APART;
    if !touches.drop_one_of(victim)
        && let Some(pair) = (0..pairs.len()).find(is_its)
    {
        pairs.lose(pair);
    }
}

/// The fault that makes the floor's coefficients too small, for balls and bodies alike.
pub fn spoil_floor(model: &mut Model) {
    for grip in model.floor.iter_mut().flat_map(|floor| &mut floor.grips) {
        for value in [&mut grip.friction, &mut grip.rolling_friction, &mut grip.spin_friction, &mut grip.resistance] {
            *value *= 0.9;
        }
    }
}
