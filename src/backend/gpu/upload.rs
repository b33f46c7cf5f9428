//! Packs a [`State`] into the GPU's records. `download.rs` undoes it.

use bytemuck::Zeroable;
use glam::DVec2;

use super::page::{COUNT_BITS, INDEX_MASK, LOWER_ID, NewPage, TOUCHING};
use super::{abi::*, machine};
use crate::backend::units::{angle_in_units, extras_of, motion_of, radius_in_quanta, second_of};
use crate::model::{Ball, Holder, Model};
use crate::{Error, ErrorKind, Result, state::State};

#[derive(Default)]
pub struct Records {
    pub places: Vec<Place>,
    pub motions: Vec<Motion>,
    pub cold: Vec<Cold>,
    pub bodies: Vec<Row>,
    /// Empty if nothing touches.
    pub pages: Vec<NewPage>,
}

/// A ball's records: its `Place`, each `Motion` and each `Cold`.
pub fn ball_rows(ball: &Ball, model: &Model) -> impl Iterator<Item = Row> + use<> {
    let (quantum, is_rich) = (model.space.quantum, model.is_rich());
    let Fixed { low, high } = Fixed::new(ball.position, quantum);
    let flags = u32::from(ball.material) | (ball.rest as u32) << REST_SHIFT | if ball.fixed { IS_FIXED } else { 0 };
    let rows = [
        Some([low[0], low[1], radius_in_quanta(ball.radius, quantum), flags]),
        Some(motion_of(ball).map(f32::to_bits)),
        is_rich.then(|| second_of(ball).map(f32::to_bits)),
        Some([high[0], high[1], angle_in_units(ball.angle), ball.id]),
        is_rich.then(|| ball.orientation.to_array().map(bits)),
        model.stats.has_extras.then(|| {
            let [x, y, color, _] = extras_of(ball);
            [x, y, color, model.machine.member_of(ball).map_or(0, |member| member + 1)]
        }),
    ];
    rows.into_iter().flatten()
}

/// `shape_rows` says where each shape is in the tables.
pub fn pack(model: &Model, state: &State, params: &Params, shape_rows: &[u32]) -> Result<Records> {
    let (widths, capacity, mut records) = (Widths::of(model), params.balls as usize, Records::default());
    for ball in &state.balls {
        let mut rows = ball_rows(ball, model);
        records.places.extend(rows.next().map(bytemuck::cast::<Row, Place>));
        records.motions.extend(rows.by_ref().take(widths.motions).map(bytemuck::cast::<Row, Motion>));
        records.cold.extend(rows.map(bytemuck::cast::<Row, Cold>));
    }
    records.places.resize(capacity, Place { flags: GONE, ..Place::zeroed() });
    records.motions.resize(capacity * widths.motions, Motion::zeroed());
    records.cold.resize(capacity * widths.cold, Cold::zeroed());
    pack_bodies(model, state, shape_rows, &mut records);
    if !(state.pairs.is_empty() && state.walls.is_empty()) {
        pack_contacts(state, params, &mut records)?;
    }
    Ok(records)
}

fn pack_bodies(model: &Model, state: &State, shape_rows: &[u32], records: &mut Records) {
    let (space, cold) = (&model.space, Widths::of(model).cold);
    let mut part_rows = Vec::new();
    for (row, body) in (0..).step_by(2).zip(&state.bodies) {
        let next_row = |rows: &Vec<Row>| (2 * state.bodies.len() + rows.len()) as u32;
        let (shape, center) = (model.shape(body), space.snap(body.position));
        let member = model.machine.member(Holder::Body(body.number)).unwrap_or(machine::NO_MEMBER);
        records.bodies.push([
            bits(body.velocity.x),
            bits(body.velocity.y),
            bits(body.spin),
            angle_in_units(body.angle),
        ]);
        records.bodies.push([shape_rows[body.shape as usize], next_row(&part_rows), shape.parts.len() as u32, member]);
        for (index, part) in state.parts_of(body).zip(&shape.parts) {
            // The GPU moves a part by the changes in its arm. So the arm is taken from where the part
            // is, and the part put exactly there; a state that came from the GPU is then left as it is.
            let nominal = space.snap(DVec2::from_angle(body.angle).rotate(part.offset));
            let arm = nominal + space.offset(space.wrap(center + nominal), state.balls[index].position);
            let arm = (arm / space.quantum).round().as_vec2();
            let Fixed { low, high } = Fixed::new(space.wrap(center + arm.as_dvec2() * space.quantum), space.quantum);
            records.places[index].low = low;
            records.places[index].flags |= IS_PART;
            records.cold[cold * index].high = high;
            records.cold[cold * index + 1] = bytemuck::cast([row, next_row(&part_rows), 0, 0]);
            part_rows.push([arm.x.to_bits(), arm.y.to_bits(), index as u32, 0]);
        }
    }
    records.bodies.extend(part_rows);
    records.bodies.extend(machine::pack(model, state));
}

fn pack_contacts(state: &State, params: &Params, records: &mut Records) -> Result<()> {
    let index_of = |id: u32| state.index_of(id).expect("a contact's balls are present");
    // Each ball that is not fixed, with its link to the other.
    let sides = state.pairs.iter().flat_map(|&(ids, history)| {
        let [first, second] = ids.map(index_of);
        [(first, second as u32 | TOUCHING | LOWER_ID, history), (second, first as u32 | TOUCHING, history)]
    });
    let mut sides: Vec<_> = sides.filter(|&(index, ..)| !state.balls[index].fixed).collect();
    sides.sort_unstable_by_key(|&(index, link, _)| (index, link & INDEX_MASK));

    let (length, mut sides, mut pairs, mut walls) = (params.page_length as usize, &sides[..], Vec::new(), Vec::new());
    for (number, balls) in state.balls.chunks(length).enumerate() {
        let mut page = NewPage::new(params.page_length);
        for (rank, ball) in balls.iter().enumerate() {
            let index = number * length + rank;
            let own;
            (own, sides) = sides.split_at(sides.iter().take_while(|side| side.0 == index).count());
            pairs.clear();
            pairs.extend(own.iter().map(|&(_, link, history)| {
                let other = (link & INDEX_MASK) as usize;
                (link, history.packed(), link & LOWER_ID != 0 || state.balls[other].fixed || other / length != number)
            }));
            walls.clear();
            walls.extend(state.wall_contacts(ball.id).map(|contact| {
                let [x, y] = (contact.normal * f64::from(i16::MAX)).round().as_i16vec2().as_u16vec2().to_array();
                (u32::from(x) | u32::from(y) << 16, contact.history.packed())
            }));
            if pairs.len().max(walls.len()) >= 1 << COUNT_BITS {
                return Err(crowded(ball.id, state.step));
            }
            records.places[index].flags |= (walls.len() as u32) << WALL_CONTACTS_SHIFT;
            page.push(rank, &pairs, &walls);
        }
        records.pages.push(page);
    }
    Ok(())
}

pub fn crowded(id: u32, step: u64) -> Error {
    let cause = "or its body has too many balls or wall segments close by for one GPU thread";
    let advice = "narrow the range of sizes, or use the cpu backend";
    Error::new(ErrorKind::Simulation, format!("at step {step}, ball {id} {cause}; {advice}"))
}
