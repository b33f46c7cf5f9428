//! How the CPU stepper holds its balls.

use glam::{DQuat, DVec2, DVec4, I64Vec2, Quat, Vec2, Vec4};
use rayon::prelude::*;

use super::LEAST_TASK;
use super::lanes::{LANES, Row};
use crate::backend::units::{angle_in_radians, angle_in_units, extras_in, extras_of, in_quanta, radius_in_quanta};
use crate::model::{Ball, Model, Rest, Space};

/// The flags of a record. The lowest two bits are its [`Rest`].
pub const CALM: i32 = Rest::Calm as i32;
pub const ASLEEP: i32 = Rest::Asleep as i32;
pub const GONE: i32 = 4;
/// It is asleep, fixed or gone. This is the sign, so that one comparison finds it.
pub const STILL: i32 = i32::MIN;
/// Stands for a blank among the indices that [`Balls::reorder`] takes.
pub const BLANK: u32 = u32::MAX;

/// What a step changes of as many balls as there are lanes.
#[repr(C, align(32))]
#[derive(Clone, Copy)]
pub struct Block {
    /// The low words of the positions in quanta.
    pub low: [[i32; LANES]; 2],
    pub velocity: [[f32; LANES]; 2],
    pub spin: [f32; LANES],
    pub flags: [i32; LANES],
    /// In 2⁻³² turns.
    pub angle: [i32; LANES],
}

/// The same of one ball.
#[derive(Clone, Copy)]
pub struct Record {
    pub low: [i32; 2],
    pub velocity: [f32; 2],
    pub spin: f32,
    pub flags: i32,
    pub angle: i32,
}

/// What a step needs of a block's balls, and leaves as it is.
#[repr(C, align(32))]
#[derive(Clone, Copy, Default)]
pub struct Constants {
    /// In quanta.
    pub radius: [i32; LANES],
    pub inverse_mass: [f32; LANES],
    /// I/mR², or zero for a ball that does not move by itself.
    pub inertia: [f32; LANES],
}

/// Blanks, which touch nothing and never move.
impl Default for Block {
    fn default() -> Self {
        Self {
            low: [[0; LANES]; 2],
            velocity: [[0.0; LANES]; 2],
            spin: [0.0; LANES],
            flags: [GONE | STILL; LANES],
            angle: [0; LANES],
        }
    }
}

impl Block {
    #[inline(always)]
    pub fn is_still(&self) -> bool {
        self.flags.iter().fold(STILL, |all, flags| all & flags) != 0
    }

    #[inline(always)]
    pub fn get(&self, lane: usize) -> Record {
        let Self { low: [x, y], velocity: [along_x, along_y], spin, flags, angle } = self;
        Record {
            low: [x[lane], y[lane]],
            velocity: [along_x[lane], along_y[lane]],
            spin: spin[lane],
            flags: flags[lane],
            angle: angle[lane],
        }
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, Record { low, velocity, spin, flags, angle }: Record) {
        [self.low[0][lane], self.low[1][lane]] = low;
        [self.velocity[0][lane], self.velocity[1][lane]] = velocity;
        (self.spin[lane], self.flags[lane], self.angle[lane]) = (spin, flags, angle);
    }
}

/// One ball's record in a run of blocks.
#[inline(always)]
pub fn record_at(blocks: &[Block], index: usize) -> Record {
    blocks[index / LANES].get(index % LANES)
}

/// What the lists need of a block's balls.
#[repr(C, align(32))]
#[derive(Clone, Copy, Default)]
pub struct Roster {
    /// Where each ball was when the tiles' ghosts were found, in [coarse units](Balls::coarse_shift). It is never far
    /// from there, so a step moves the low words only.
    pub anchor: [[i32; LANES]; 2],
    pub id: [u32; LANES],
    /// Balls of one kin never touch: those that are fixed, the parts of a body, and a ball and its own image.
    pub kin: [u32; LANES],
}

impl Roster {
    /// A ball's position in quanta. It is not wrapped over an edge that the ball has crossed of late.
    #[inline(always)]
    pub fn quanta(&self, block: &Block, lane: usize, coarse_shift: u32) -> I64Vec2 {
        let along = |axis: usize| {
            let anchor = i64::from(self.anchor[axis][lane]) << coarse_shift;
            anchor + i64::from(block.low[axis][lane].wrapping_sub(anchor as i32))
        };
        I64Vec2::new(along(0), along(1))
    }

    /// Puts a ball at a point in quanta, and anchors it there.
    pub fn put(&mut self, block: &mut Block, lane: usize, quanta: I64Vec2, coarse_shift: u32) {
        for axis in 0..2 {
            (self.anchor[axis][lane], block.low[axis][lane]) =
                ((quanta[axis] >> coarse_shift) as i32, quanta[axis] as i32);
        }
    }

    /// The positions of all of a block's balls, in coarse units.
    #[inline(always)]
    pub fn centers(&self, block: &Block, coarse_shift: u32) -> [[i32; LANES]; 2] {
        let mut centers = self.anchor;
        for (center, low) in centers.as_flattened_mut().iter_mut().zip(block.low.as_flattened()) {
            *center = center.wrapping_add(low.wrapping_sub(*center << coarse_shift) >> coarse_shift);
        }
        centers
    }
}

/// What only a few balls need in a step.
#[derive(Clone, Copy, Default)]
pub struct Tag {
    pub mass: f64,
    pub id: u32,
    pub body: Option<u32>,
    pub material: u8,
    pub fixed: bool,
}

/// What a step reads of all balls, and writes to a second copy.
#[derive(Default)]
pub struct Bank {
    pub blocks: Vec<Block>,
    /// A free ball's roll or a part's lever, the inverse roll mass, and 1 for a part. Empty with neither a floor nor bodies.
    /// During a step, the last two words of a held part are negative where they give what its hold takes from its inverse mass.
    pub seconds: Vec<Row>,
}

/// The lists are in the order of the tiles. Blanks fill each tile up to whole lanes, and stand in for the balls that are gone.
#[derive(Default)]
pub struct Balls {
    pub bank: Bank,
    pub constants: Vec<Constants>,
    pub rosters: Vec<Roster>,
    pub tags: Vec<Tag>,
    /// Empty with no floor.
    pub orientations: Vec<Row>,
    /// Empty unless some ball has a force or a colour of its own.
    pub extras: Vec<Row>,
    pub population: usize,
    /// A position in quanta, shifted right by this, is in coarse units. All that a ball can reach fits 31 bits of those.
    pub coarse_shift: u32,
}

impl Record {
    pub fn is_present(&self) -> bool {
        self.flags & GONE == 0
    }
}

impl Balls {
    pub fn new(balls: &[Ball], model: &Model) -> Self {
        let reach = (model.space.size.max_element() + 1e4 * model.space.scale().radii[1]) / model.space.quantum;
        let mut all = Self { coarse_shift: (reach as u64).ilog2().saturating_sub(29), ..Self::default() };
        all.extend(balls, model);
        all
    }

    /// How many balls and blanks there are.
    pub fn len(&self) -> usize {
        self.tags.len()
    }

    /// Appends balls, which are in no tile until [`Balls::reorder`] follows.
    pub fn extend(&mut self, balls: &[Ball], model: &Model) {
        let (first, count) = (self.len(), self.len() + balls.len());
        let length = |is_used: bool| if is_used { count } else { 0 };
        self.population += balls.len();
        self.bank.blocks.resize(count.div_ceil(LANES), Block::default());
        self.constants.resize(count.div_ceil(LANES), Constants::default());
        self.rosters.resize(count.div_ceil(LANES), Roster::default());
        self.bank.seconds.resize(length(model.is_rich()), Row::default());
        self.orientations.resize(length(model.floor.is_some()), Row::default());
        self.extras.resize(length(model.stats.has_extras), Row::default());
        let tag = |&Ball { mass, id, body, material, fixed, .. }| Tag { mass, id, body, material, fixed };
        self.tags.extend(balls.iter().map(tag));
        let mut first_id = 0;
        for (index, ball) in (first..).zip(balls) {
            if ball.body.is_none() || index == first || ball.body != self.tags[index - 1].body {
                first_id = ball.id;
            }
            let roster = &mut self.rosters[index / LANES];
            (roster.id[index % LANES], roster.kin[index % LANES]) =
                (ball.id, if ball.fixed { u32::MAX } else { first_id });
            let (constants, lane) = (&mut self.constants[index / LANES], index % LANES);
            constants.radius[lane] = radius_in_quanta(ball.radius, model.space.quantum) as i32;
            constants.inverse_mass[lane] = ball.inverse_mass as f32;
            constants.inertia[lane] = if ball.is_free() { model.material(ball).inertia as f32 } else { 0.0 };
            self.orientations.get_mut(index).into_iter().for_each(|row| *row = ball.orientation.as_quat().to_array());
            self.put(index, in_quanta(ball.position, model.space.quantum));
            self.update(index, |record| Record { angle: angle_in_units(ball.angle) as i32, ..record });
            self.set_motion_and_extras(index, ball);
        }
    }

    #[inline(always)]
    pub fn record(&self, index: usize) -> Record {
        record_at(&self.bank.blocks, index)
    }

    /// In quanta.
    #[inline(always)]
    pub fn radius(&self, index: usize) -> i32 {
        self.constants[index / LANES].radius[index % LANES]
    }

    pub fn update(&mut self, index: usize, change: impl FnOnce(Record) -> Record) {
        let changed = change(self.record(index));
        self.bank.blocks[index / LANES].set(index % LANES, changed);
    }

    /// Puts a ball at a point, in quanta, and anchors it there.
    pub fn put(&mut self, index: usize, quanta: I64Vec2) {
        self.rosters[index / LANES].put(&mut self.bank.blocks[index / LANES], index % LANES, quanta, self.coarse_shift);
    }

    pub fn set_motion_and_extras(&mut self, index: usize, ball: &Ball) {
        let (velocity, flags) =
            (ball.velocity.as_vec2().to_array(), ball.rest as i32 | if ball.is_still() { STILL } else { 0 });
        self.update(index, |record| Record { velocity, spin: ball.spin as f32, flags, ..record });
        if let Some(row) = self.bank.seconds.get_mut(index) {
            let turning = if ball.body.is_some() { ball.lever } else { ball.roll };
            *row = [turning.x, turning.y, ball.inverse_roll_mass, ball.body.is_some().into()].map(|it| it as f32);
        }
        self.extras.get_mut(index).into_iter().for_each(|row| *row = bytemuck::cast(extras_of(ball)));
    }

    #[inline(always)]
    pub fn is_present(&self, index: usize) -> bool {
        self.record(index).is_present()
    }

    pub fn remove(&mut self, index: usize) {
        self.update(index, |record| Record { flags: GONE | STILL, ..record });
        self.constants[index / LANES].inertia[index % LANES] = 0.0;
        self.population -= 1;
    }

    pub fn wake_all(&mut self) {
        let all = self.bank.blocks.iter_mut().flat_map(|block| &mut block.flags);
        all.for_each(|flags| *flags = if *flags & (CALM | ASLEEP) != 0 { 0 } else { *flags });
    }

    pub fn quanta(&self, index: usize) -> I64Vec2 {
        self.rosters[index / LANES].quanta(&self.bank.blocks[index / LANES], index % LANES, self.coarse_shift)
    }

    pub fn position(&self, index: usize, space: &Space) -> DVec2 {
        space.wrap(self.quanta(index).as_dvec2() * space.quantum)
    }

    /// A ball's values, rounded as the stepper holds them.
    #[inline]
    pub fn get(&self, index: usize, space: &Space) -> Ball {
        let (record, Tag { mass, id, body, material, fixed }) = (self.record(index), self.tags[index]);
        let second = self.bank.seconds.get(index).map_or(DVec4::ZERO, |&row| Vec4::from(row).as_dvec4());
        let (turning, angle) = (DVec2::new(second.x, second.y), angle_in_radians(record.angle as u32));
        let orientation = match (body, self.orientations.get(index)) {
            (Some(_), _) => DQuat::from_rotation_z(angle),
            (None, row) => row.map_or(DQuat::IDENTITY, |&row| Quat::from_array(row).as_dquat()),
        };
        let (force, color) = extras_in(bytemuck::cast(self.extras.get(index).copied().unwrap_or_default()));
        Ball {
            force,
            color,
            position: self.position(index, space),
            radius: f64::from(self.radius(index)) * space.quantum,
            velocity: Vec2::from(record.velocity).as_dvec2(),
            spin: record.spin.into(),
            inverse_mass: self.constants[index / LANES].inverse_mass[index % LANES].into(),
            lever: if body.is_some() { turning } else { DVec2::ZERO },
            roll: if body.is_some() { DVec2::ZERO } else { turning },
            inverse_roll_mass: second.z,
            rest: Rest::from_number((record.flags & (CALM | ASLEEP)) as u32),
            id,
            material,
            fixed,
            mass,
            angle,
            body,
            orientation,
        }
    }

    /// Keeps the balls at these indices, in this order.
    pub fn reorder(&mut self, sources: &[u32]) {
        fn pick<T: Copy + Default + Send + Sync>(list: &mut Vec<T>, sources: &[u32]) {
            if !list.is_empty() {
                let sources = sources.par_iter().with_min_len(LEAST_TASK);
                *list = sources.map(|&from| list.get(from as usize).copied().unwrap_or_default()).collect();
            }
        }
        let gather = |sources: &[u32]| {
            let (mut block, mut constants, mut roster) = (Block::default(), Constants::default(), Roster::default());
            for (lane, &source) in sources.iter().enumerate().filter(|&(_, &source)| source != BLANK) {
                let (old, at) = (&self.constants[source as usize / LANES], source as usize % LANES);
                block.set(lane, self.record(source as usize));
                (constants.radius[lane], constants.inverse_mass[lane]) = (old.radius[at], old.inverse_mass[at]);
                constants.inertia[lane] = old.inertia[at];
                let Roster { anchor: [x, y], id, kin } = &self.rosters[source as usize / LANES];
                (roster.anchor[0][lane], roster.anchor[1][lane], roster.id[lane], roster.kin[lane]) =
                    (x[at], y[at], id[at], kin[at]);
            }
            (block, (constants, roster))
        };
        (self.bank.blocks, (self.constants, self.rosters)) =
            sources.par_chunks(LANES).with_min_len(LEAST_TASK / LANES).map(gather).unzip();
        pick(&mut self.extras, sources);
        pick(&mut self.bank.seconds, sources);
        pick(&mut self.tags, sources);
        pick(&mut self.orientations, sources);
    }

    /// The second bank is counted too.
    pub fn bytes(&self) -> usize {
        let rows = 2 * self.bank.seconds.len() + self.orientations.len() + self.extras.len();
        let blocks = 2 * size_of_val(&*self.bank.blocks) + size_of_val(&*self.constants) + size_of_val(&*self.rosters);
        blocks + size_of_val(&*self.tags) + rows * size_of::<Row>()
    }
}
