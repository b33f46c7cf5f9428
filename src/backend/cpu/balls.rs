//! How the CPU stepper holds its balls.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use glam::{DQuat, DVec2, DVec4, I64Vec2, Quat, Vec2, Vec4};
use rayon::prelude::*;

use super::lanes::{Floats, Ints, LANES, Row, Vectors, columns, group};
use super::{LEAST_TASK, law::Side, picks::Picks};
use crate::backend::units::{
    angle_in_radians, angle_in_units, extras_in, extras_of, in_quanta, motion_of, radius_in_quanta, second_of,
};
use crate::model::{Ball, Model, Space};

#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Place {
    /// The low words of the position in quanta.
    pub low: [i32; 2],
    /// In quanta. Zero for a ball that is gone, which touches nothing until the next tiling drops it.
    pub radius: u32,
    pub inverse_roll_mass: f32,
}

/// What a ball's neighbours read, in half a cache line.
#[repr(C, align(32))]
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub place: Place,
    /// The velocity, the spin and the inverse mass.
    pub motion: Row,
}

/// What only the ball itself needs in a step.
#[repr(C)]
#[derive(Clone, Copy, Default, Pod, Zeroable)]
pub struct Cold {
    /// The low words of [`Tag::anchor`].
    pub listed_at: [i32; 2],
    pub angle: u32,
    /// I/mR², or zero for a ball that does not move by itself.
    pub inertia: f32,
}

/// What most steps do not need.
#[derive(Clone, Copy, Default)]
pub struct Tag {
    /// In quanta: where the ball was when its neighbours were listed. It is never far from there,
    /// so a step moves the low words only.
    pub anchor: I64Vec2,
    pub mass: f64,
    pub id: u32,
    pub body: Option<u32>,
    pub material: u8,
    pub fixed: bool,
}

/// What a step reads of all balls, and writes to a second copy.
#[derive(Default)]
pub struct Bank {
    pub records: Vec<Record>,
    /// The roll and the lever. Empty in a scene with neither a floor nor bodies.
    pub seconds: Vec<Row>,
}

/// Each list is filled up to a multiple of [`LANES`] with blanks, which never move.
#[derive(Default)]
pub struct Balls {
    pub count: usize,
    pub bank: Bank,
    pub cold: Vec<Cold>,
    pub tags: Vec<Tag>,
    /// Empty with no floor.
    pub orientations: Vec<Row>,
    /// Empty unless some ball has a force or a colour of its own.
    pub extras: Vec<Row>,
    /// How many of `count` are gone.
    pub gone: usize,
}

/// The balls of a bank from some index on.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    records: &'a [Record],
    seconds: &'a [Row],
}

impl Bank {
    #[inline(always)]
    pub fn from(&self, first: usize) -> Run<'_> {
        Run { records: &self.records[first..], seconds: self.seconds.get(first..).unwrap_or_default() }
    }
}

impl Run<'_> {
    #[inline(always)]
    pub fn picked<S: Simd, const RICH: bool>(self, simd: S, quantum: f32, picks: &Picks) -> Unpacked<S> {
        unpack::<S, RICH>(simd, quantum, |lane| picks.get(self.records, lane), |lane| *picks.get(self.seconds, lane))
    }

    #[inline(always)]
    pub fn leading<S: Simd, const RICH: bool>(self, simd: S, quantum: f32) -> Unpacked<S> {
        let records = group(self.records, 0);
        unpack::<S, RICH>(simd, quantum, |lane| &records[lane], |lane| group(self.seconds, 0)[lane])
    }
}

/// The low words of x and y and the radius, all in quanta, and the rest of what a contact needs.
pub type Unpacked<S> = ([Ints<S>; 3], Side<S>);

#[inline(always)]
fn unpack<'a, S: Simd, const RICH: bool>(
    simd: S,
    quantum: f32,
    record: impl Fn(usize) -> &'a Record,
    second: impl Fn(usize) -> Row,
) -> Unpacked<S> {
    let [x, y, radius, inverse_roll_mass] = columns(simd, |lane| record(lane).place);
    let [velocity_x, velocity_y, spin, inverse_mass] = columns(simd, |lane| record(lane).motion);
    let [roll_x, roll_y, lever_x, lever_y] = if RICH { columns(simd, second) } else { [Floats::splat(simd, 0.0); 4] };
    let radius: Ints<S> = radius.bitcast();
    let side = Side {
        radius: radius.to_float::<Floats<S>>() * quantum,
        velocity: Vectors::new(velocity_x, velocity_y),
        spin,
        inverse_mass,
        roll: Vectors::new(roll_x, roll_y),
        lever: Vectors::new(lever_x, lever_y),
        inverse_roll_mass,
    };
    ([x.bitcast(), y.bitcast(), radius], side)
}

impl Tag {
    /// Fixed balls never push each other, nor do the parts of one body.
    pub fn can_touch(&self, other: &Self) -> bool {
        !(self.fixed && other.fixed) && (self.body.is_none() || self.body != other.body)
    }

    /// The ball's position in quanta. It is not wrapped over an edge that the ball has crossed since it was listed.
    pub fn quanta(&self, place: &Place) -> I64Vec2 {
        self.anchor + I64Vec2::from([0, 1].map(|axis| place.low[axis].wrapping_sub(self.anchor[axis] as i32).into()))
    }

    pub fn position(&self, place: &Place, space: &Space) -> DVec2 {
        self.quanta(place).as_dvec2() * space.quantum
    }

    /// Puts the ball at a point, in quanta, and measures its drift from there.
    pub fn set_anchor(&mut self, quanta: I64Vec2, place: &mut Place, own: &mut Cold) {
        self.anchor = quanta;
        place.low = quanta.as_ivec2().to_array();
        own.listed_at = place.low;
    }
}

impl Balls {
    /// Appends balls. [`Balls::reorder`] must follow, to fill the lists up to whole lanes.
    pub fn extend(&mut self, balls: &[Ball], model: &Model) {
        let (first, count) = (self.count, self.count + balls.len());
        let length = |is_used: bool| if is_used { count } else { 0 };
        self.count = count;
        self.bank.records.resize(count, Record::default());
        self.bank.seconds.resize(length(model.is_rich()), Row::default());
        self.orientations.resize(length(model.floor.is_some()), Row::default());
        self.extras.resize(length(model.stats.has_extras), Row::default());
        self.cold.resize(count, Cold::default());
        self.tags.resize(count, Tag::default());
        for (index, ball) in (first..).zip(balls) {
            let Ball { mass, id, body, material, fixed, .. } = *ball;
            self.tags[index] = Tag { anchor: I64Vec2::ZERO, mass, id, body, material, fixed };
            let radius = radius_in_quanta(ball.radius, model.space.quantum);
            self.bank.records[index].place =
                Place { low: [0; 2], radius, inverse_roll_mass: ball.inverse_roll_mass as f32 };
            let inertia = if ball.is_free() { model.material(ball).inertia as f32 } else { 0.0 };
            self.cold[index] = Cold { listed_at: [0; 2], angle: angle_in_units(ball.angle), inertia };

            self.orientations.get_mut(index).into_iter().for_each(|row| *row = ball.orientation.as_quat().to_array());
            self.put(index, ball.position, &model.space);
            self.set_motion_and_extras(index, ball);
        }
    }

    pub fn put(&mut self, index: usize, position: DVec2, space: &Space) {
        self.tags[index].set_anchor(
            in_quanta(position, space.quantum),
            &mut self.bank.records[index].place,
            &mut self.cold[index],
        );
    }

    pub fn set_motion_and_extras(&mut self, index: usize, ball: &Ball) {
        self.bank.records[index].motion = motion_of(ball);
        self.bank.seconds.get_mut(index).into_iter().for_each(|row| *row = second_of(ball));
        self.extras.get_mut(index).into_iter().for_each(|row| *row = bytemuck::cast(extras_of(ball)));
    }

    pub fn is_present(&self, index: usize) -> bool {
        self.bank.records[index].place.radius > 0
    }

    pub fn remove(&mut self, index: usize) {
        (self.bank.records[index].place.radius, self.cold[index].inertia) = (0, 0.0);
        self.gone += 1;
    }

    pub fn position(&self, index: usize, space: &Space) -> DVec2 {
        space.wrap(self.tags[index].position(&self.bank.records[index].place, space))
    }

    /// A ball's values, rounded as the stepper holds them.
    #[inline]
    pub fn get(&self, index: usize, space: &Space) -> Ball {
        let (Record { place, motion }, Tag { mass, id, body, material, fixed, .. }) =
            (self.bank.records[index], self.tags[index]);
        let second = self.bank.seconds.get(index).map_or(DVec4::ZERO, |&row| Vec4::from(row).as_dvec4());
        let angle = angle_in_radians(self.cold[index].angle);
        let orientation = match (body, self.orientations.get(index)) {
            (Some(_), _) => DQuat::from_rotation_z(angle),
            (None, row) => row.map_or(DQuat::IDENTITY, |&row| Quat::from_array(row).as_dquat()),
        };
        let (force, color) = extras_in(bytemuck::cast(self.extras.get(index).copied().unwrap_or_default()));
        Ball {
            force,
            color,
            position: self.position(index, space),
            radius: f64::from(place.radius) * space.quantum,
            velocity: Vec2::from_slice(&motion).as_dvec2(),
            spin: motion[2].into(),
            inverse_mass: motion[3].into(),
            lever: DVec2::new(second.z, second.w),
            roll: DVec2::new(second.x, second.y),
            inverse_roll_mass: place.inverse_roll_mass.into(),
            id,
            material,
            fixed,
            mass,
            angle,
            body,
            orientation,
        }
    }

    /// Brings every ball back over the periodic edges, and measures its drift from there on.
    pub fn set_anchors(&mut self, space: &Space) {
        let period = in_quanta(space.period(), space.quantum);
        let balls = (&mut self.tags[..self.count], &mut self.bank.records[..], &mut self.cold[..]);
        balls.into_par_iter().with_min_len(LEAST_TASK).for_each(|(tag, record, own)| {
            let mut quanta = tag.quanta(&record.place);
            for axis in 0..2 {
                if period[axis] > 0 && !(0..period[axis]).contains(&quanta[axis]) {
                    quanta[axis] = quanta[axis].rem_euclid(period[axis]);
                }
            }
            tag.set_anchor(quanta, &mut record.place, own);
        });
    }

    /// Keeps the balls at these indices, in this order.
    pub fn reorder(&mut self, sources: &[u32]) {
        fn pick<T: Copy + Default + Send + Sync>(list: &mut Vec<T>, sources: &[u32]) {
            if !list.is_empty() {
                let padded = (0..sources.len().next_multiple_of(LANES)).into_par_iter().with_min_len(LEAST_TASK);
                *list = padded.map(|at| sources.get(at).map_or(T::default(), |&from| list[from as usize])).collect();
            }
        }
        (self.count, self.gone) = (sources.len(), 0);
        pick(&mut self.extras, sources);
        pick(&mut self.bank.records, sources);
        pick(&mut self.bank.seconds, sources);
        pick(&mut self.cold, sources);
        pick(&mut self.tags, sources);
        pick(&mut self.orientations, sources);
    }
}
