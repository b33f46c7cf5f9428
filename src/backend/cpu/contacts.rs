//! The first half of a tile's step: its contacts. `shaders/step/contacts.wgsl` is the twin.

use fearless_simd::prelude::*;

use super::lanes::{Floats, Ints, LANES, Mask, Row, Vectors, columns, group};
use super::law::{APART, Contact, NO_HISTORY, against_wall, between_balls, pair_row};
use super::pairs::{Group, NO_HISTORIES, Pairs};
use super::{picks::Picks, rounding::exact_square_gap, sums::Sums, surroundings::Surroundings, task::Step};
use crate::contact::{HISTORY_WORDS, History, PackedHistory};
use crate::dynamics::walls::{self, WallContact, WallOverlap};
use crate::dynamics::{Cause, Encounter, RawEvent};

#[inline(always)]
pub fn touch_balls<S: Simd, const RICH: bool>(
    simd: S,
    step: &Step,
    first: usize,
    pairs: &mut Pairs,
    sums: &mut Sums,
    impacts: &mut Vec<RawEvent>,
) {
    let (params, zero) = (step.params, Floats::splat(simd, 0.0));
    let (of_tile, of_all) = (step.bank.from(first), step.bank.from(0));
    let [a, b, c, _] = params.one_pair.unwrap_or_default();
    let one_pair = [Floats::splat(simd, a), Floats::splat(simd, b), Floats::splat(simd, c), zero];
    for (number, Group { histories, owners, others, other_ranks }) in pairs.groups.iter_mut().enumerate() {
        let (own_place, own) = of_tile.picked::<S, RICH>(simd, params.quantum, owners);
        let (other_place, other) = of_all.picked::<S, RICH>(simd, params.quantum, others);
        let mut offset = [own_place[0] - other_place[0], own_place[1] - other_place[1]];
        if let Some([x, y]) = pairs.shifts.get(number) {
            offset = [offset[0] + Ints::load_array_ref(simd, x), offset[1] + Ints::load_array_ref(simd, y)];
        }
        if let Some([x, y]) = params.narrow_period {
            offset = [nearest_image(offset[0], x), nearest_image(offset[1], y)];
        }
        let reach = own_place[2] + other_place[2];
        let gap = exact_square_gap(reach, offset);
        let mut touches = gap.simd_gt(0.0);
        if step.has_gone {
            touches &= own_place[2].simd_gt(0) & other_place[2].simd_gt(0);
        }
        if touches.all_false() {
            *histories = NO_HISTORIES;
            continue;
        }

        let offset = Vectors::new(offset[0].to_float(), offset[1].to_float());
        let apart = offset.length();
        let mut normal = offset * apart.recip();
        let coincide = offset.dot(offset).simd_eq(0.0);
        if coincide.any_true() {
            let way = Vectors::new(Floats::load_array(simd, by_id(step, first, owners, others)), zero);
            normal = Vectors::select(coincide, way, normal);
            touches &= way.x.simd_ne(0.0);
        }
        let materials = if pairs.pair_table.is_empty() {
            one_pair
        } else {
            columns(simd, |lane| group(&pairs.pair_table, number * LANES)[lane])
        };
        let mut before = [zero; HISTORY_WORDS];
        for (word, lanes) in before.iter_mut().zip(&*histories) {
            *word = Floats::load_array_ref(simd, lanes);
        }
        let contact = Contact {
            counts: touches,
            normal,
            overlap: gap / (reach.to_float::<Floats<S>>() + apart) * params.quantum,
            materials,
            before: History::from_words(before),
        };
        if step.model.least_impact.is_some() {
            let are_new = (touches & contact.before.relaxed.simd_eq(APART)).to_bitmask();
            if are_new != 0 {
                note_impacts(step, first, [owners, others], are_new, impacts);
            }
        }
        let (push, after) = between_balls::<S, RICH>(simd, &params.law, [&own, &other], &contact);
        for ((word, lanes), apart) in after.words().into_iter().zip(histories).zip(NO_HISTORY) {
            touches.select(word, Floats::splat(simd, apart)).store_array(lanes);
        }
        sums.add::<S, RICH>(simd, &[owners, other_ranks], push, touches);
    }
}

/// In a narrow period, the image that was nearest when a pair was listed may no longer be the nearest.
#[inline(always)]
fn nearest_image<S: Simd>(offset: Ints<S>, period: i32) -> Ints<S> {
    let lowered = offset.simd_gt(period / 2).select(offset - period, offset);
    offset.simd_lt(-(period / 2)).select(offset + period, lowered)
}

#[cold]
fn note_impacts(step: &Step, first: usize, [owners, others]: [&Picks; 2], lanes: u64, impacts: &mut Vec<RawEvent>) {
    let pairs =
        (0..LANES).filter(|lane| lanes >> lane & 1 != 0).map(|lane| [first + owners.index(lane), others.index(lane)]);
    // A pair across a border is in both tiles.
    for [a, b] in pairs.filter(|[owner, other]| owner < other).map(|pair| pair.map(|index| step.ball(index))) {
        impacts.extend(RawEvent::between(step.model, step.number, if a.id < b.id { [&a, &b] } else { [&b, &a] }));
    }
}

/// The x of the normal of two balls at the very same point: the lower id goes to +x. A ball and itself get zero.
#[cold]
fn by_id(step: &Step, first: usize, owners: &Picks, others: &Picks) -> [f32; LANES] {
    let id = |index: usize| step.tags[index].id;
    std::array::from_fn(|lane| f32::from(id(others.index(lane)).cmp(&id(first + owners.index(lane))) as i8))
}

/// The touches of a tile's balls on walls, in the order of the balls.
#[derive(Default)]
pub struct WallTouches {
    of_one_ball: Vec<WallOverlap>,
    contacts: Vec<(u32, WallContact)>,
    /// Each contact's geometry, materials and wall motion as three rows, and its history.
    rows: Vec<([Row; 3], PackedHistory)>,
    pub impacts: Vec<RawEvent>,
}

impl WallTouches {
    /// The geometry is that of the reference, in `f64`: few balls are near a wall.
    pub fn find(&mut self, step: &Step, around: &Surroundings) {
        let model = step.model;
        self.contacts.clear();
        self.rows.clear();
        let mut old = &around.wall_contacts[..];
        for near in around.near_walls.chunk_by(|a, b| a.0 == b.0) {
            let index = near[0].0;
            let (place, tag) = (&step.bank.records[index as usize].place, &step.tags[index as usize]);
            let (position, radius) = (tag.position(place, &model.space), f64::from(place.radius) * model.space.quantum);
            let pieces = near.iter().map(|&(_, piece)| piece as usize);
            walls::find_overlaps(position, radius, step.walls, pieces, &mut self.of_one_ball);
            let own;
            (own, old) = old.split_at(old.iter().take_while(|&&(ball, _)| ball == index).count());
            for &WallOverlap { piece, normal, overlap, surface } in &self.of_one_ball {
                let before = walls::continued(normal, own.iter().map(|(_, contact)| contact));
                let column = model.pair_table.wall_column(step.walls[piece].material);
                if before.is_none() && model.least_impact.is_some() {
                    let (ball, cause) = (step.ball(index as usize), Cause::WallImpact(step.walls[piece].wall_id));
                    let met = Encounter { cause, normal, overlap, velocity: surface.velocity };
                    self.impacts.extend(RawEvent::of_impact(model, step.number, &ball, met));
                }
                self.contacts.push((index, WallContact { normal, history: History::default() }));
                let rows = [
                    [normal.x as f32, normal.y as f32, overlap as f32, 0.0],
                    pair_row(model.pair_table.get(tag.material.into(), column)),
                    [surface.velocity.x as f32, surface.velocity.y as f32, surface.spin as f32, 0.0],
                ];
                self.rows.push((rows, before.map_or(NO_HISTORY, History::packed)));
            }
        }
    }
}

#[inline(always)]
pub fn touch_walls<S: Simd, const RICH: bool>(
    simd: S,
    step: &Step,
    first: usize,
    touches: &mut WallTouches,
    around: &mut Surroundings,
    sums: &mut Sums,
) {
    for (contacts, found) in touches.contacts.chunks_mut(LANES).zip(touches.rows.chunks(LANES)) {
        let last = found.len().min(contacts.len()) - 1;
        let ranks = Picks::new(std::array::from_fn(|lane| contacts[lane.min(last)].0 - first as u32));
        let (_, side) = step.bank.from(first).picked::<S, RICH>(simd, step.params.quantum, &ranks);
        let [normal_x, normal_y, overlap, _] = columns(simd, |lane| found[lane.min(last)].0[0]);
        let mut before = [overlap; HISTORY_WORDS];
        for (index, word) in before.iter_mut().enumerate() {
            *word = Floats::from_fn(simd, |lane| found[lane.min(last)].1[index]);
        }
        let contact = Contact {
            counts: Mask::from_bitmask(simd, (2 << last) - 1),
            normal: Vectors::new(normal_x, normal_y),
            overlap,
            materials: columns(simd, |lane| found[lane.min(last)].0[1]),
            before: History::from_words(before),
        };
        let [x, y, spin, _] = columns(simd, |lane| found[lane.min(last)].0[2]);
        let (push, after) =
            against_wall::<S, RICH>(simd, &step.params.law, &side, (Vectors::new(x, y), spin), &contact);
        sums.add::<S, RICH>(simd, &[&ranks], push, contact.counts);
        for (lane, (index, contact)) in contacts.iter_mut().enumerate() {
            contact.history = History::unpacked(after.words().map(|word| word[lane]));
            sums.note_overlap(*index as usize - first, overlap[lane]);
        }
    }
    around.wall_contacts.clone_from(&touches.contacts);
}
