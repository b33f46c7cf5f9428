//! What the solver asks of the CPU stepper between two steps: a survey, and the rescaling of its contacts.
//! `shaders/query/survey.wgsl` and `shaders/step/rescale.wgsl` are the twins.

use fearless_simd::{dispatch, prelude::*};
use rayon::prelude::*;

use super::balls::GONE;
use super::contacts::{Geometry, select};
use super::lanes::{Floats, Ints, LANES, Mask, Vectors, columns, group, lanes_in};
use super::law::{APART, pressed, rescaled};
use super::surroundings::Surroundings;
use super::{CpuStepper, local::Local, local::turning, pairs::Group, task::World};
use super::{scratch::SCRATCH, tile::Tile};
use crate::contact::History;
use crate::state::survey::{PEAKS, RIM_SHARE, Survey, Surveyor};

impl CpuStepper {
    pub(super) fn survey(&mut self) -> Survey {
        self.for_unsurveyed_tiles(|world, tile, local| {
            let mut surveyor = Surveyor::default();
            dispatch!(world.level, simd => {
                survey_balls(simd, world, tile, &mut surveyor);
                survey_pairs(simd, world, tile, local, &mut surveyor);
            });
            visit_walls(world, tile, |history, overlap, radius| surveyor.add_wall(history.pressed(overlap), radius));
            tile.survey = Some(Box::new(surveyor));
        });
        self.tiles
            .all
            .iter()
            .filter_map(|tile| tile.survey.as_deref())
            .fold(Surveyor::default(), Surveyor::merge)
            .finish()
            .or(&Survey::of_bars(&self.model, &self.machinery.bodies, &self.machinery.state))
    }

    pub(super) fn rescale(&mut self, factor: f64) {
        self.tiles.disturb_all();
        self.for_unsurveyed_tiles(|world, tile, local| {
            dispatch!(world.level, simd => for group in &mut tile.pairs.groups {
                let (before, (overlap, is_contact)) = (group.history(simd), contacts_in(simd, world, group, local));
                group.set_history(select(is_contact, rescaled(before, overlap, factor as f32), before));
            });
            visit_walls(world, tile, |history, overlap, _| {
                history.rescale(overlap, factor);
                *history = History::unpacked(history.packed());
            });
        });
    }

    /// The lists of the last step serve, since only its contacts count.
    fn for_unsurveyed_tiles(&mut self, work: impl Fn(&World, &mut Tile, &Local) + Sync) {
        if self.is_upset {
            self.rebuild();
        }
        let (setting, balls, tiles) = self.parts();
        let world = World::new(setting, balls);
        let take = |tile: &mut Tile| {
            tile.look_around_if_stale(&world);
            SCRATCH.with_borrow_mut(|scratch| {
                tile.gather(&world, &mut scratch.local);
                work(&world, tile, &scratch.local);
            });
        };
        match &mut Vec::from_iter(tiles.all.iter_mut().filter(|tile| tile.survey.is_none()))[..] {
            [] => {}
            [tile] => take(tile),
            tiles => tiles.par_iter_mut().for_each(|tile| take(tile)),
        }
    }
}

#[inline(always)]
fn survey_balls<S: Simd>(simd: S, world: &World, tile: &Tile, surveyor: &mut Surveyor) {
    let (model, zero) = (world.model, Floats::splat(simd, 0.0));
    let (mut peaks, mut count, mut drop, lowest) = ([zero; PEAKS], 0, 0.0, model.lowest_corner());
    for first in tile.slots.own.clone().step_by(LANES) {
        let (block, constants, seconds) =
            (&world.bank.blocks[first / LANES], &world.constants[first / LANES], &world.bank.seconds);
        let (inverse_mass, velocity) =
            (Floats::load_array_ref(simd, &constants.inverse_mass), Vectors::load(simd, &block.velocity));
        let moves = inverse_mass.simd_gt(0.0) & (Ints::load_array_ref(simd, &block.flags) & GONE).simd_eq(0);
        let radius = Ints::load_array_ref(simd, &constants.radius).to_float::<Floats<S>>() * world.params.quantum;
        let (mass, mut roll) = (inverse_mass.recip(), Vectors::new(zero, zero));
        if !seconds.is_empty() {
            roll = turning::<S, true>(simd, |lane| group(seconds, first)[lane]).roll;
        }
        let mut thrust = zero;
        if let Some(extras) = world.extras.get(first..first + LANES) {
            let [x, y, ..] = columns(simd, |lane| extras[lane]);
            thrust = (Vectors::new(x, y) * inverse_mass).length();
        }
        let (square_speed, rim) = (velocity.dot(velocity), radius * Floats::load_array_ref(simd, &block.spin));
        let speed = square_speed.max((roll.dot(roll) + rim * rim) * (RIM_SHARE * RIM_SHARE) as f32).sqrt();
        let heft = mass.sqrt() / radius;
        for (peak, value) in
            peaks.iter_mut().zip([speed, heft, heft * speed, mass, inverse_mass, radius.recip(), thrust])
        {
            *peak = moves.select(peak.max(value), *peak);
        }
        let [masses, square_speeds] = [mass.to_array(), square_speed.to_array()];
        for lane in lanes_in(moves.to_bitmask()) {
            surveyor.add(1, masses[lane]);
            surveyor.add(2, square_speeds[lane]);
            let own = model.gravity.dot(lowest - model.space.wrap(world.position(first + lane)));
            (count, drop) = (count + 1, if own > drop { own } else { drop });
        }
    }
    let mut highest = [0.0; PEAKS];
    for (highest, peak) in highest.iter_mut().zip(peaks) {
        *highest = peak.reduce_max().into();
    }
    surveyor.add(0, count as f32);
    surveyor.add_drop(drop);
    surveyor.raise(highest);
}

#[inline(always)]
fn survey_pairs<S: Simd>(simd: S, world: &World, tile: &Tile, local: &Local, surveyor: &mut Surveyor) {
    let (mut deepest, mut count) = (Floats::splat(simd, 0.0), 0);
    for group in &tile.pairs.groups {
        let ((overlap, is_contact), history) = (contacts_in(simd, world, group, local), group.history(simd));
        // A pair across a border is in both tiles.
        let is_own = Ints::from_fn(simd, |lane| group.slots[0].index(lane) as i32).simd_lt(tile.slots.own.len() as i32);
        let (counts, [first, second]) = (is_contact & is_own & history.relaxed.simd_ge(0.0), group.radii(simd));
        let in_quanta = pressed(history, overlap) * world.params.quantum.recip();
        deepest = counts.select(deepest.max(in_quanta / first.min(second).to_float::<Floats<S>>()), deepest);
        let shares = (in_quanta / (first + second).to_float::<Floats<S>>()).to_array();
        lanes_in(counts.to_bitmask()).for_each(|lane| surveyor.add(4, shares[lane]));
        count += counts.to_bitmask().count_ones();
    }
    surveyor.add(3, count as f32);
    surveyor.add_wall(Some(deepest.reduce_max().into()), 1.0);
}

/// The overlaps of a group's pairs, and which of them touched in the last step and still do.
#[inline(always)]
fn contacts_in<S: Simd>(simd: S, world: &World, group: &Group, local: &Local) -> (Floats<S>, Mask<S>) {
    let overlap = Geometry::of(simd, group, local, world.params.quantum).0.overlap(simd);
    let flags = local.flags(simd, &group.slots[0]) | local.flags(simd, &group.slots[1]);
    (overlap, overlap.simd_gt(0.0) & group.history(simd).relaxed.simd_lt(APART) & (flags & GONE).simd_eq(0))
}

/// `visit` gets the history and the overlap of each wall contact of the last step, and its ball's radius.
fn visit_walls(world: &World, tile: &mut Tile, mut visit: impl FnMut(&mut History, f64, f64)) {
    let (around, mut found) = (&mut tile.surroundings, Vec::new());
    for (index, contact) in &mut around.wall_contacts {
        let near = &around.near_walls[around.near_walls.partition_point(|it| it.ball < *index)..];
        let near = &near[..near.iter().take_while(|it| it.ball == *index).count()];
        if !near.is_empty() && Surroundings::find_overlaps(world, near, &mut found) {
            let overlap = contact.overlap_among(&found);
            visit(&mut contact.history, overlap, world.radius(*index as usize));
        }
    }
}
