//! The first half of a tile's step: its contacts. `touch_balls` and `touch_walls` in `shaders/step.wgsl` are the twins.

use fearless_simd::prelude::*;

use super::{
    lanes::{Floats, Ints, LANES, Mask, Row, Vectors, columns, group, rows},
    law::{APART, Coefficients, Contact, History, against_wall, between_balls},
    pairs::{Group, NO_HISTORIES, Pairs},
    params::meeting_row,
    picks::Picks,
    rounding::exact_square_gap,
    step::Step,
    sums::Sums,
    surroundings::Surroundings,
};
use crate::physics::{
    incident::{Cause, Incident, Met},
    law,
    walls::{self, WallContact, WallTouch},
};

#[inline(always)]
fn coefficients<S: Simd>([damping_ratio, friction, rolling_friction, _]: [Floats<S>; 4]) -> Coefficients<S> {
    Coefficients { damping_ratio, friction, rolling_friction }
}

#[inline(always)]
pub fn touch_balls<S: Simd, const RICH: bool>(
    simd: S,
    step: &Step,
    first: usize,
    pairs: &mut Pairs,
    sums: &mut Sums,
    impacts: &mut Vec<Incident>,
) {
    let (params, zero) = (step.params, Floats::splat(simd, 0.0));
    let (of_tile, of_all) = (step.bank.from(first), step.bank.from(0));
    let [a, b, c, _] = params.one_meeting.unwrap_or_default();
    let one_meeting = [Floats::splat(simd, a), Floats::splat(simd, b), Floats::splat(simd, c), zero];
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
        let meeting = if pairs.meetings.is_empty() {
            one_meeting
        } else {
            columns(simd, |lane| group(&pairs.meetings, number * LANES)[lane])
        };
        let [slides, rolls, creeps] = histories;
        let contact = Contact {
            counts: touches,
            normal,
            overlap: gap / (reach.to_float::<Floats<S>>() + apart) * params.quantum,
            coefficients: coefficients(meeting),
            before: History {
                slide: Floats::load_array_ref(simd, slides),
                roll: Floats::load_array_ref(simd, rolls),
                creep: Floats::load_array_ref(simd, creeps),
            },
        };
        if step.model.least_impact.is_some() {
            let are_new = (touches & contact.before.creep.simd_eq(APART)).to_bitmask();
            if are_new != 0 {
                note_impacts(step, first, [owners, others], are_new, impacts);
            }
        }
        let (push, after) = between_balls::<S, RICH>(simd, params, [&own, &other], &contact);
        touches.select(after.slide, zero).store_array(slides);
        touches.select(after.roll, zero).store_array(rolls);
        touches.select(after.creep, Floats::splat(simd, APART)).store_array(creeps);
        sums.add::<S, RICH>(simd, &[owners, other_ranks], push, touches);
    }
}

/// In a narrow period, the image that was nearest when a pair was listed may no longer be.
#[inline(always)]
fn nearest_image<S: Simd>(offset: Ints<S>, period: i32) -> Ints<S> {
    let lowered = offset.simd_gt(period / 2).select(offset - period, offset);
    offset.simd_lt(-(period / 2)).select(offset + period, lowered)
}

#[cold]
fn note_impacts(step: &Step, first: usize, [owners, others]: [&Picks; 2], lanes: u64, impacts: &mut Vec<Incident>) {
    let pairs =
        (0..LANES).filter(|lane| lanes >> lane & 1 != 0).map(|lane| [first + owners.index(lane), others.index(lane)]);
    // A pair across a border is in both tiles.
    for [a, b] in pairs.filter(|[owner, other]| owner < other).map(|pair| pair.map(|index| step.ball(index))) {
        impacts.extend(Incident::between(step.model, step.number, if a.id < b.id { [&a, &b] } else { [&b, &a] }));
    }
}

/// Of two balls at the very same point, the one with the lower id goes to +x. Zero for a ball and itself.
#[cold]
fn by_id(step: &Step, first: usize, owners: &Picks, others: &Picks) -> [f32; LANES] {
    let id = |index: usize| step.tags[index].id;
    std::array::from_fn(|lane| f32::from(id(others.index(lane)).cmp(&id(first + owners.index(lane))) as i8))
}

/// The touches of a tile's balls on walls, in the order of the balls.
#[derive(Default)]
pub struct WallTouches {
    of_one_ball: Vec<WallTouch>,
    contacts: Vec<(u32, WallContact)>,
    /// For each contact: its normal and overlap, its coefficients, its history, and how the wall moves.
    rows: Vec<[Row; 4]>,
    pub impacts: Vec<Incident>,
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
            walls::find_touches(position, radius, step.walls, pieces, &mut self.of_one_ball);
            let own;
            (own, old) = old.split_at(old.iter().take_while(|&&(ball, _)| ball == index).count());
            for &WallTouch { piece, normal, overlap, glide } in &self.of_one_ball {
                let before = walls::continued(normal, own.iter().map(|(_, contact)| contact));
                let column = model.meetings.wall_column(step.walls[piece].material);
                if before.is_none() && model.least_impact.is_some() {
                    let (ball, cause) = (step.ball(index as usize), Cause::WallImpact(step.walls[piece].gauge));
                    let met = Met { cause, normal, overlap, velocity: glide.velocity };
                    self.impacts.extend(Incident::of_impact(model, step.number, &ball, met));
                }
                self.contacts.push((index, WallContact { normal, history: law::History::default() }));
                self.rows.push([
                    [normal.x as f32, normal.y as f32, overlap as f32, 0.0],
                    meeting_row(model.meetings.get(tag.material.into(), column)),
                    before.map_or([0.0, 0.0, APART, 0.0], |it| [it.slide as f32, it.roll as f32, it.creep as f32, 0.0]),
                    [glide.velocity.x as f32, glide.velocity.y as f32, glide.spin as f32, 0.0],
                ]);
            }
        }
    }

    /// Leaves out a ball's first touch, and says whether it had one.
    pub fn drop_one_of(&mut self, ball: u32) -> bool {
        let found = self.contacts.iter().position(|&(index, _)| index == ball);
        found.map(|at| (self.contacts.remove(at), self.rows.remove(at))).is_some()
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
        let [normal_x, normal_y, overlap, _] = columns(simd, |lane| found[lane.min(last)][0]);
        let [slide, roll, creep, _] = columns(simd, |lane| found[lane.min(last)][2]);
        let contact = Contact {
            counts: Mask::from_bitmask(simd, (2 << last) - 1),
            normal: Vectors::new(normal_x, normal_y),
            overlap,
            coefficients: coefficients(columns(simd, |lane| found[lane.min(last)][1])),
            before: History { slide, roll, creep },
        };
        let [x, y, spin, _] = columns(simd, |lane| found[lane.min(last)][3]);
        let (push, after) = against_wall::<S, RICH>(simd, step.params, &side, (Vectors::new(x, y), spin), &contact);
        sums.add::<S, RICH>(simd, &[&ranks], push, contact.counts);
        let results = rows([after.slide, after.roll, after.creep, overlap]);
        for ((index, contact), [slide, roll, creep, overlap]) in contacts.iter_mut().zip(results) {
            contact.history = law::History { slide: slide.into(), roll: roll.into(), creep: creep.into() };
            sums.note_overlap(*index as usize - first, overlap);
        }
    }
    around.wall_contacts.clone_from(&touches.contacts);
}
